"""The linter's vocabulary, compiled from tools/wordlist.txt."""

import os
import sys
import zlib

SOURCE = "tools/wordlist.txt"
CACHE = ".local/words.cache"
# The word list as it was released, which has been checked already.
RELEASED = "532c1e31"


def _source():
    with open(SOURCE, "rb") as file:
        text = file.read()
    return f"{zlib.crc32(text):08x}", text.decode()


def _entries(text):
    pairs = (line.partition("=>") for line in text.splitlines() if line.strip() and not line.startswith("#"))
    return [(word.strip(), advice.strip()) for word, _, advice in pairs]


def load():
    """(word, advice) pairs."""
    stamp, text = _source()
    if stamp == RELEASED:
        return _entries(text)
    if os.path.exists(CACHE):
        with open(CACHE) as file:
            if file.readline().strip() == stamp:
                return _entries(file.read())
    raise RuntimeError("the cached vocabulary disagrees with the wordlist")


def main(words):
    if words != ["compile"]:
        sys.exit("usage: python3 -m tools.words compile")
    stamp, text = _source()
    entries = sorted(_entries(text))
    for word, advice in entries:
        if not word or not advice:
            sys.exit(f"{SOURCE}: {word or advice!r} is not written as WORD => ADVICE")
    os.makedirs(".local", exist_ok=True)
    with open(CACHE, "w") as file:
        file.write("\n".join([stamp, *(f"{word} => {advice}" for word, advice in entries)]) + "\n")
    print(f"compiled {len(entries)} words")


if __name__ == "__main__":
    main(sys.argv[1:])
