"""What a push changed on origin."""

from dataclasses import dataclass
from itertools import islice

import pygit2

from factory.world.events import Pushed
from factory.world.git.repos import Origin

MAX_LINES = 3_000
MAX_LINE_CHARACTERS = 2_000
MAX_COMMITS = 50
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int
    removed: int
    # Each line's kind and text.
    lines: list[tuple[str, str]]
    lines_left_out: int


@dataclass(frozen=True)
class Commit:
    # The first seven digits.
    id: str
    author: str
    message: str
    # Unix time. A rebase keeps it.
    authored: int


@dataclass(frozen=True)
class Change:
    # Newest first.
    commits: list[Commit]
    files: list[FileChange]


def change_of(origin: Origin | None, push: Pushed) -> Change | None:
    """What a push changed, or None if the repository no longer has the commits."""
    if origin is None:
        return None
    try:
        new, old = origin.commit(push.new), origin.commit(push.old) if push.old else None
        walker = origin.repository.walk(new.id)
        if old:
            walker.hide(old.id)
        commits = [
            Commit(str(c.id)[:7], _text(c.author.raw_name), _text(c.raw_message), c.author.time)
            for c in islice(walker, MAX_COMMITS)
        ]
        diff = old.tree.diff_to_tree(new.tree) if old else new.tree.diff_to_tree(swap=True)
    except (KeyError, ValueError, pygit2.GitError):
        return None
    files, room = [], MAX_LINES
    for patch in filter(None, diff):
        _, found, hunks = _text(patch.data).partition("\n@@")
        lines = f"@@{hunks}".removesuffix("\n").split("\n") if found else []
        shown = [(_LINE_KINDS.get(line[:1], ""), line[:MAX_LINE_CHARACTERS]) for line in lines[:room]]
        room -= len(shown)
        _, added, removed = patch.line_stats
        files.append(FileChange(_text(patch.delta.new_file.raw_path), added, removed, shown, len(lines) - len(shown)))
    return Change(commits, files)


def _text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")
