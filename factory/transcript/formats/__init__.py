"""Finds session files and reads them, telling from its content which format each has.

A format is a module in `FORMATS`. It has a `NAME` for error messages, `recognises(record)`, which is asked of
each line until a format says yes, and `read(lines, record)`, which is then given that line and returns a `Transcript`.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from factory.errors import BadInput
from factory.transcript.formats import chat, claude_code, codex, pi, segments
from factory.transcript.formats.contents import SessionId, Transcript
from factory.transcript.formats.lines import Lines

# Plain chat is last, because its test is the loosest.
FORMATS = (pi, claude_code, codex, segments, chat)
NAMES = f"{', '.join(known.NAME for known in FORMATS[:-1])} or {FORMATS[-1].NAME}"

# Claude Code can write this many lines of bookkeeping before the first message.
_LINES_TO_DETECT = 2000


def open_transcript(path: Path, on_read: Callable[[int], None] | None = None) -> Transcript:
    lines, is_empty = Lines(path, on_read), True
    for _, record in islice(lines, _LINES_TO_DETECT):
        for known in FORMATS:
            if known.recognises(record):
                transcript: Transcript = known.read(lines, record)
                return transcript
        is_empty = is_empty and record.get("type") in claude_code.BOOKKEEPING
    if is_empty and not lines.unreadable:
        return Transcript(SessionId(lines.name, ""), (), damage=lines.damage)
    raise BadInput("\n".join([f"{path}: not a session: expected the JSON lines of {NAMES}", *lines.damage()]))


def session_files(paths: Iterable[Path], of_a_run: str = "sessions/*.jsonl") -> list[Path]:
    """The files themselves, those of a run that match `of_a_run`, and the `.jsonl` files under other folders."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path}: no such file or folder")
        if not path.is_dir() and not path.is_file():
            raise BadInput(f"{path}: neither a file nor a folder; save the session to a file first")
        for file in _under(path, of_a_run) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def fullest_first(files: Iterable[Path]) -> list[Path]:
    """An order in which a session's fullest record comes before its earlier copies, however the files were named."""
    return sorted(files, key=lambda file: (-file.stat().st_size, file))


def _under(folder: Path, of_a_run: str) -> Iterator[Path]:
    if (folder / "manifest.json").is_file() and (folder / "sessions").is_dir():
        yield from sorted(folder.glob(of_a_run))
        return
    for child in sorted(folder.iterdir()):
        if child.is_dir() and not child.is_symlink():
            yield from _under(child, of_a_run)
        elif child.suffix.lower() == ".jsonl" and child.is_file():
            yield child
