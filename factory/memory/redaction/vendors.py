"""Keys in the formats of hundreds of services, by Kingfisher's rules. It only scans: no key is tried anywhere."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_IN_A_WORD = bytes(chr(byte).isalnum() or chr(byte) in "_-" for byte in range(256))
_MIN_WORD = b"\1" * 20
# A rule may need the service's name nearby, or the rest of a key that has dots in it.
_AROUND = 300
_OPAQUE = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{10}")
_COMMIT_OR_UUID = re.compile(r"[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")


def keys_in(text: str) -> set[str]:
    """The rules take most of a second to load, so they see only what lies around a word that could be a key."""
    return {found.secret for piece in _suspect(text) for found in _scanner().scan(piece) if found.visible}


def _suspect(text: str) -> Iterator[bytes]:
    raw = text.encode("ascii", "replace")
    mask = raw.translate(_IN_A_WORD) + b"\0"
    first = last = 0
    start = mask.find(_MIN_WORD)
    while start >= 0:
        end = mask.find(b"\0", start)
        if _OPAQUE.search(text, start, end) and not _COMMIT_OR_UUID.fullmatch(text, start, end):
            if start - _AROUND > last:
                yield from filter(None, [raw[first:last]])
                first = start - _AROUND
            last = end + _AROUND
        start = mask.find(_MIN_WORD, end)
    yield from filter(None, [raw[first:last]])


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
