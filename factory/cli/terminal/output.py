"""Writing to the terminal. Text from users and models cannot move the cursor or recolour the screen."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(inert(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def ask(question: str) -> str:
    """The line typed in answer. Ctrl-D raises EOFError."""
    return input(inert(question)).strip()


def say_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def complain(message: str) -> None:
    for line in inert(message).split("\n"):
        print(f"factory: {line}", file=sys.stderr)


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Aligned columns: the first `text_columns` to the left, the figures after them to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    heading, *lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([heading, "|---" * len(rows[0]) + "|", *lines])


def short_path(path: Path) -> str:
    """Relative to where the user is, if it lies below."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
