"""Reads outside session files for an import. A reply is one message, and stands once however many files repeat it."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from factory.errors import BadInput
from factory.transcript.formats import fullest_first, open_transcript
from factory.transcript.formats.contents import StoredMessage
from factory.transcript.formats.turns import Turn
from factory.transcript.messages import Message, Part, ToolCall
from factory.transcript.text import clip
from factory.wording import counted

MAX_OUTPUT = 8_000


@dataclass(frozen=True)
class Entry:
    """A message, with the call of a model that wrote it if the file records one."""

    line: int
    message: Message
    turn: Turn | None = None


@dataclass
class SessionFile:
    path: Path
    # Their messages are numbered from 1.
    entries: list[Entry] = field(default_factory=list)
    # Whether it goes on from turns that another file holds, as a fork does.
    is_continued: bool = False


def read_files(paths: Sequence[Path]) -> list[SessionFile]:
    """The files in their order. What several of them hold stays with the fullest, as in `factory calibrate`."""
    contents = dict(_readable(fullest_first(paths)))
    owners: dict[str, Turn] = {}
    every_turn = (turn for _, turns in contents.values() for turn in turns)
    for turn in sorted(every_turn, key=lambda turn: turn.is_echo):
        owners.setdefault(turn.id, turn)

    files: dict[Path, SessionFile] = {}
    marks: set[str] = set()
    for path, (messages, turns) in contents.items():
        copied = {line for turn in turns if owners[turn.id] is not turn and not turn.is_echo for line in turn.lines}
        # Only a file that repeats a turn is a copy. Two agents may well be told the same words.
        new = [s for s in messages if not (copied and (s.message.number in copied or s.mark in marks))]
        entries = _entries([stored.message for stored in new], [turn for turn in turns if owners[turn.id] is turn])
        files[path] = SessionFile(path, entries, is_continued=bool(copied))
        marks.update(stored.mark for stored in messages)
    return [files[path] for path in paths if path in files]


def _readable(paths: Sequence[Path]) -> Iterator[tuple[Path, tuple[list[StoredMessage], list[Turn]]]]:
    """A stray file among sessions is named and skipped. One that stands alone is bad input."""
    for path in paths:
        try:
            yield path, _contents_of(path)
        except BadInput as problem:
            if len(paths) == 1:
                raise
            logging.getLogger(__name__).warning("skipped %s", problem)


def _contents_of(path: Path) -> tuple[list[StoredMessage], list[Turn]]:
    """Long tool outputs of an outside file are cut, to keep the log small."""
    transcript = open_transcript(path)
    if transcript.segment:
        return list(transcript.messages), []
    messages = [
        replace(stored, message=replace(stored.message, parts=tuple(map(_cut, stored.message.parts))))
        for stored in transcript.messages
    ]
    turns = [replace(turn, calls=[replace(call, output=None) for call in turn.calls]) for turn in transcript.turns]
    if lines := transcript.unreadable():
        logging.getLogger(__name__).warning("%s: skipped %s that cannot be read", path, counted(lines, "line"))
    return messages, turns


def _cut(part: Part) -> Part:
    return replace(part, output=clip(part.output, MAX_OUTPUT)) if isinstance(part, ToolCall) and part.output else part


def _entries(messages: list[Message], turns: list[Turn]) -> list[Entry]:
    """A turn that left no message, as on an abandoned branch, gets an empty one, since it was paid for."""
    turn_at = {line: turn.id for turn in turns for line in turn.lines}
    pieces: defaultdict[str, list[Message]] = defaultdict(list)
    entries = []
    for message in messages:
        if message.role == "assistant" and message.number in turn_at:
            pieces[turn_at[message.number]].append(message)
        else:
            entries.append(Entry(message.number, message))
    for turn in turns:
        parts = tuple(part for piece in pieces[turn.id] for part in piece.parts)
        last = pieces[turn.id][-1] if parts else Message("assistant", ())
        entries.append(Entry(turn.lines[-1], replace(last, parts=parts), turn))
    entries.sort(key=lambda entry: entry.line)
    return [replace(entry, message=replace(entry.message, number=n)) for n, entry in enumerate(entries, 1)]
