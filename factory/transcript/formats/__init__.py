"""Finds session files and reads them, telling from its content which format each has.

A format is a module in `FORMATS`. It has a `NAME` for error messages, `recognises(record)`, which is asked of
each line until a format says yes, and `read(lines, record)`, which is then given that line and returns a `Transcript`.
ATIF and a team's inbox are each one JSON document, and their modules are given the whole of it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path

from factory.errors import BadInput, NotASession
from factory.transcript.formats import atif, chat, claude_code, codex, documents, inboxes, pi, segments
from factory.transcript.formats.contents import SessionId, Transcript
from factory.transcript.formats.lines import Lines

# Plain chat is last, because its test is the loosest.
FORMATS = (pi, claude_code, codex, segments, chat)
NAMES = f"{', '.join(known.NAME for known in FORMATS)} or {atif.NAME}"

# Claude Code can write this many lines of bookkeeping before the first message.
_LINES_TO_DETECT = 2000
# A line gives its time after its message, and a first message can be long.
_BYTES_TO_DATE = 1 << 18
_TIMESTAMP = re.compile(rb'"timestamp": ?"(\d{4}-[^"]{5,40})"')


def open_transcript(path: Path, on_read: Callable[[int], None] | None = None) -> Transcript:
    if path.suffix.lower() == ".json" and (transcript := _as_document(path)):
        return transcript
    lines, is_empty = Lines(path, on_read), True
    for _, record in islice(lines, _LINES_TO_DETECT):
        if atif.recognises(record):
            return atif.read(path, documents.load(path))
        for known in FORMATS:
            if known.recognises(record):
                found: Transcript = known.read(lines, record)
                return found
        is_empty = is_empty and record.get("type") in claude_code.BOOKKEEPING
    if is_empty and not lines.unreadable:
        return Transcript(SessionId(lines.name, ""), (), damage=lines.damage)
    if transcript := _as_document(path):
        return transcript
    # A file with no record at all may be a session that was damaged.
    problem = BadInput if is_empty else NotASession
    raise problem("\n".join([_not_a_session(path), *lines.damage()]))


def _as_document(path: Path) -> Transcript | None:
    """None if the file is to be read line by line, as a `.json` file may be too."""
    try:
        document = documents.load(path)
    except BadInput:
        if inboxes.holds(path) or atif.holds(path):
            raise
        return None
    if atif.recognises(document):
        return atif.read(path, document)
    if inboxes.holds(path) or inboxes.recognises(document):
        return inboxes.read(path, document)
    if not isinstance(document, dict) or any(known.recognises(document) for known in FORMATS):
        return None
    raise NotASession(_not_a_session(path))


def _not_a_session(path: Path) -> str:
    return f"{path}: not a session: expected one of {NAMES}"


def session_files(paths: Iterable[Path], of_a_run: str = "sessions/*.jsonl") -> list[Path]:
    """The files themselves, those of a run that match `of_a_run`, and the session files under other folders."""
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


def oldest_first(files: Iterable[Path]) -> list[Path]:
    """The order in which sessions began, since a later one may take back what an earlier one said.

    A run's segments, and files that give no time, come first and keep their order.
    """
    return sorted(files, key=lambda file: _began(file, min(file.stat().st_size, _BYTES_TO_DATE)))


@lru_cache(maxsize=100_000)
def _began(file: Path, size: int) -> float:
    with suppress(OSError, ValueError, OverflowError), file.open("rb") as stream:
        stamp = _TIMESTAMP.search(stream.read(size))
        if stamp and not (file.parent.parent / "manifest.json").is_file():
            return datetime.fromisoformat(stamp[1].decode()).timestamp()
    return 0


def _under(folder: Path, of_a_run: str) -> Iterator[Path]:
    if (folder / "manifest.json").is_file() and (folder / "sessions").is_dir():
        yield from sorted(folder.glob(of_a_run))
        return
    for child in sorted(folder.iterdir()):
        if child.is_dir() and not child.is_symlink():
            # Harbor keeps the agent's own record beside the trajectory that it made of it.
            if child.name != "sessions" or not _is_session_file(folder / "trajectory.json"):
                yield from _under(child, of_a_run)
        elif _is_session_file(child):
            yield child


def _is_session_file(path: Path) -> bool:
    """Most `.json` files are no sessions, so only those that look like one count."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".jsonl") or not path.is_file():
        return False
    return suffix == ".jsonl" or inboxes.holds(path) or atif.holds(path)
