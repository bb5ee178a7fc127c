"""A JSONL file, one record at a time."""

import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from factory.errors import BadInput
from factory.transcript.messages import Part, Text, ToolCall
from factory.transcript.text import one_line
from factory.wording import counted

MAX_LINE = 48 * 1024 * 1024
# No call has more tokens than this, or costs more dollars, so a larger figure is damage.
MAX_FIGURE = 10**8

Record = dict[str, Any]

# `json.loads` would build a lenient decoder anew for each line.
_decode = json.JSONDecoder(strict=False).decode


class Lines:
    """A file's records, each with its line number. Bad lines are counted and skipped; a half-written last one waits."""

    def __init__(self, path: Path, on_read: Callable[[int], None] | None = None) -> None:
        """`on_read` is told now and then how many bytes have been read."""
        self.path = path
        self.on_read = on_read
        self.name = one_line(path.stem)
        self.folder = path.parent.name
        self.unreadable = 0
        # What a format met and did not understand.
        self.notes: set[str] = set()
        # The first line that is no record, and a half-written last one. 0 if there is none.
        self._bad_line = self._cut_line = 0

    def damage(self) -> list[str]:
        """Where lines were skipped and why, once the records have been read."""
        more = f", nor {counted(self.unreadable - 1, 'later line')}" if self.unreadable > 1 else ""
        reasons = (self._bad_line, f"not a JSON object{more}"), (self._cut_line, "the last line is cut short")
        return [f"{self.path}:{number}: {reason}" for number, reason in reasons if number]

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        self.unreadable = self._bad_line = self._cut_line = 0
        try:
            with self.path.open("rb") as raw:
                yield from self._records(raw)
        except OSError as error:
            raise BadInput(f"{self.path}: {error.strerror or error}") from None

    def _records(self, raw: io.BufferedReader) -> Iterator[tuple[int, Record]]:
        # Three bytes hold a byte-order mark. From four, a NUL in damaged UTF-8 would be taken for UTF-16.
        file = io.TextIOWrapper(raw, json.detect_encoding(raw.peek()[:3]), "replace")
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise BadInput(f"{self.path}:{number}: a line is longer than the limit of {MAX_LINE:,} characters")
            if self.on_read and number % 256 == 0:
                self.on_read(raw.tell())
            if line.isspace():
                continue
            try:
                record = _decode(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield number, record
            elif line.endswith("\n") or not line.lstrip().startswith("{"):
                self.unreadable += 1
                self._bad_line = self._bad_line or number
            else:
                self._cut_line = number


def blocks_of(content: object) -> list[Record]:
    """The blocks of a message's content, which in every format is a string or a list of them."""
    listed = content if isinstance(content, list) else [content]
    return [b if isinstance(b, dict) else {"type": "text", "text": b} for b in listed if isinstance(b, dict | str)]


def text_of(content: object) -> str:
    texts = (block.get("text") for block in blocks_of(content))
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def table(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def count(value: object) -> int:
    """A recorded count, which some writers give as `12.0`, or 0."""
    return int(value) if (type(value) is int or type(value) is float) and 0 < value < MAX_FIGURE else 0


def amount(value: object) -> float | None:
    """A recorded cost, or None."""
    return float(value) if isinstance(value, int | float) and 0 <= value < MAX_FIGURE else None


def characters_said(content: object) -> int:
    """The length of a message's text and reasoning."""
    return sum(len(string(block.get("text") or block.get("thinking"))) for block in blocks_of(content))


def has_image(content: object) -> bool:
    return any(block.get("type") == "image" for block in blocks_of(content))


def calls_in(content: object, call_type: str, arguments_key: str) -> Iterator[ToolCall]:
    """A message's tool calls, which are the blocks of one type."""
    for block in blocks_of(content):
        if block.get("type") == call_type:
            yield ToolCall(string(block.get("id")), string(block.get("name")), table(block.get(arguments_key)))


def said_and_called(content: object, call_type: str, arguments_key: str) -> tuple[Part, ...]:
    """A message's text and then its tool calls."""
    text = text_of(content)
    return (*([Text(text)] if text else []), *calls_in(content, call_type, arguments_key))
