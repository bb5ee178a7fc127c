"""What a session file holds, whatever its format."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from factory.transcript.formats.turns import Turn, Usage
from factory.transcript.messages import Message
from factory.transcript.text import one_line


@dataclass(frozen=True)
class SessionId:
    """The identity of a session. `run` tells apart sessions of one name, and `agent` is empty for an outside file."""

    session: str
    run: str
    agent: str = ""
    # The folder in which it worked, if its file says.
    project: str = ""


@dataclass(frozen=True)
class StoredMessage:
    """A message as its file has it, with nothing cut or redacted."""

    message: Message
    # The same wherever this message is met again: in a grown file, a rewritten one or a fork.
    mark: str
    # The line that holds each call's output, by call id, where that is not the message's own.
    output_lines: Mapping[str, int] = field(default_factory=dict)
    # Whether its format flags each call that failed, so that one with no flag is known to have exited with 0.
    flags_failures: bool = True


@dataclass(frozen=True)
class Transcript:
    """An open session file. Each iterable reads the file as it is consumed, and can be consumed once."""

    id: SessionId
    messages: Iterable[StoredMessage]
    # Apart from the messages, because a reply may be several of them, or none if it only thought or was abandoned.
    turns: Iterable[Turn] = ()
    # Which of its session's segments the file is, from 1. An outside file holds a whole session, and has 0.
    segment: int = 0
    # All of the session's messages from before this file.
    earlier: Iterable[StoredMessage] = ()
    # How many lines were skipped, once the messages or the turns have been read.
    unreadable: Callable[[], int] = lambda: 0
    # Where they are, with a last line that is cut short, once the turns have been read.
    damage: Callable[[], list[str]] = list
    # What of the file was not understood, once the messages have been read.
    notes: Callable[[], list[str]] = list

    @property
    def usage(self) -> Iterable[Usage]:
        return (turn.usage for turn in self.turns if turn.usage and not turn.is_echo)


def project_at(folder: str) -> str:
    """The project that a folder belongs to: its repository, or for one that is gone what its path suggests."""
    folder = re.sub(r"[/\\](?:\.claude[/\\]|\.)worktrees[/\\].*|(?<=.)[/\\]+$", "", one_line(folder))
    return _repository_of(Path(folder)) or re.sub(r"(/(?:worktrees|conductor/workspaces)/[^/]+)/.+", r"\1", folder)


def _repository_of(folder: Path) -> str:
    """The main working tree of the repository that holds a folder. One for the home folder's dotfiles is none."""
    with suppress(OSError, ValueError):
        for place in (folder, *folder.parents) if folder.is_absolute() and folder.is_dir() else ():
            if (git := place / ".git").exists() and place != Path.home():
                link = re.match(r"gitdir: (.+)/\.git/worktrees/", git.read_text()) if git.is_file() else None
                return os.path.normpath(place / link[1]) if link else str(place)
    return ""


def without_worktree(path: str) -> str:
    """Where a file of a worktree that lies inside its repository is in the repository itself."""
    return re.sub(r"/(?:\.claude/|\.)worktrees/[^/]+", "", path)


def time_of(timestamp: str | None) -> datetime | None:
    """A timestamp in UTC, which is also assumed where it names no zone. None if it cannot be read."""
    try:
        time = datetime.fromisoformat(timestamp or "")
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def seconds_of(timestamp: object) -> float | None:
    """A timestamp as Unix time. None if it cannot be read."""
    time = time_of(timestamp) if isinstance(timestamp, str) else None
    return time.timestamp() if time else None
