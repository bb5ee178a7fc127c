"""A file that is one JSON document, whose entries stand in for lines."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from factory.errors import BadInput, json_fault
from factory.transcript.formats.lines import Lines, Record
from factory.wording import counted

# A document is parsed whole, which takes several times its size in memory.
MAX_BYTES = 256 * 1024 * 1024


def load(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path}: larger than the limit of {MAX_BYTES:,} bytes for one JSON document")
        raw = path.read_bytes()
        return json.loads(raw.decode(json.detect_encoding(raw), "replace"), strict=False)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}:{error.lineno}: not valid JSON: {json_fault(error)}") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{path}: not valid JSON: it is nested too deeply, or holds too long a number") from None


class Entries(Lines):
    """A document's entries, numbered from 1. Those that are no objects are counted and skipped."""

    def __init__(self, path: Path, entries: Sequence[object]) -> None:
        super().__init__(path)
        self._entries = entries

    def damage(self) -> list[str]:
        bad = [number for number, entry in enumerate(self._entries, 1) if not isinstance(entry, dict)]
        more = f", nor are {counted(len(bad) - 1, 'other')}" if bad[1:] else ""
        return [f"{self.path}: entry {number} is not a JSON object{more}" for number in bad[:1]]

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        self.unreadable = sum(not isinstance(entry, dict) for entry in self._entries)
        return ((number, entry) for number, entry in enumerate(self._entries, 1) if isinstance(entry, dict))
