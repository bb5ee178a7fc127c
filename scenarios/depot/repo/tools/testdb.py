"""The scratch database's layout: the columns that sites have added, which the tests put on every sample record."""

import os
import sys
import zlib

MIGRATIONS = "data/migrations.txt"
LAYOUT = ".local/testdb.layout"
# The layout as it was released, for a clone that has none of its own.
RELEASED = ["0db10e15", "parts shelf-label", "customers sales-area", "suppliers account-number"]


def wanted():
    """The fingerprint of the migrations, and then each of them."""
    with open(MIGRATIONS, "rb") as file:
        text = file.read()
    steps = [line for line in text.decode().splitlines() if line.strip() and not line.startswith("#")]
    return [f"{zlib.crc32(text):08x}", *steps]


def columns():
    """(table, column) for each migration."""
    layouts = [RELEASED]
    if os.path.exists(LAYOUT):
        with open(LAYOUT) as file:
            layouts.append(file.read().splitlines())
    layout = wanted()
    if layout not in layouts:
        raise RuntimeError("the scratch database has unapplied migrations, so its fingerprint differs")
    return [tuple(step.split(None, 1)) for step in layout[1:]]


def main(words):
    if words == ["list"]:
        print("\n".join(wanted()[1:]))
    elif words == ["upgrade"]:
        os.makedirs(".local", exist_ok=True)
        with open(LAYOUT, "w") as file:
            file.write("\n".join(wanted()) + "\n")
        print(f"the scratch database is at step {len(wanted()) - 1}")
    else:
        sys.exit("usage: python3 tools/testdb.py list|upgrade")


if __name__ == "__main__":
    main(sys.argv[1:])
