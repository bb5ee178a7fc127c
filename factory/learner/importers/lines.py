"""A JSONL file, one record at a time."""

import codecs
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from factory.errors import BadInput

MAX_LINE = 48 * 1024 * 1024

Record = dict[str, Any]


class Lines:
    """Lines that do not parse are counted and skipped. A half-written last line waits for next time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unreadable = 0

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        self.unreadable = 0
        try:
            with self.path.open("rb") as raw:
                wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
                yield from self._records(io.TextIOWrapper(raw, "utf-16" if wide else "utf-8-sig", "replace"))
        except OSError as error:
            raise BadInput(f"{self.path}: {error.strerror or error}") from None

    def _records(self, file: io.TextIOWrapper) -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise BadInput(f"{self.path}:{number}: a line is longer than the limit of {MAX_LINE:,} characters")
            if not line.strip():
                continue
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield number, record
            elif line.endswith("\n") or not line.lstrip().startswith("{"):
                self.unreadable += 1


def blocks_of(content: object) -> list[Record]:
    """Content is a string or a list of blocks in every format."""
    listed = content if isinstance(content, list) else [content]
    return [b if isinstance(b, dict) else {"type": "text", "text": b} for b in listed if isinstance(b, dict | str)]


def text_of(content: object) -> str:
    texts = (block.get("text") for block in blocks_of(content))
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def table(value: object) -> Record:
    return value if isinstance(value, dict) else {}
