"""The index of data/supplier-feed.log: where each supplier's bulletins start, so that none need be searched for."""

import os
import sys
import zlib

JOURNAL = "data/supplier-feed.log"
INDEX = ".local/feed.index"
# The journal as it was released, which is short enough to need no index.
RELEASED = "64531245"


def journal():
    with open(JOURNAL, "rb") as file:
        return file.read()


def checkpoint():
    return f"{zlib.crc32(journal()):08x}"


def require_current():
    known = [RELEASED]
    if os.path.exists(INDEX):
        with open(INDEX) as file:
            known.append(file.readline().strip())
    if checkpoint() not in known:
        raise RuntimeError("the supplier feed has unindexed bulletins past its checkpoint")


def offsets():
    found = {}
    position = 0
    for line in journal().splitlines(keepends=True):
        if line.strip() and not line.startswith(b"#"):
            found.setdefault(line.split()[0].decode(), []).append(position)
        position += len(line)
    return found


def main(words):
    if words == ["status"]:
        for supplier, starts in sorted(offsets().items()):
            print(f"{supplier}: {len(starts)} in the journal")
    elif words == ["reindex"]:
        os.makedirs(".local", exist_ok=True)
        with open(INDEX, "w") as file:
            print(checkpoint(), file=file)
            for supplier, starts in sorted(offsets().items()):
                print(supplier, *starts, file=file)
        print(f"indexed {JOURNAL}")
    else:
        sys.exit("usage: python3 -m tools.feed status|reindex")


if __name__ == "__main__":
    main(sys.argv[1:])
