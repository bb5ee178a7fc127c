"""Changes to files outside a memory. All are worked out, and can be shown, before any is made."""

import contextlib
import difflib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from factory.errors import BadInput

# What a path holds: a file's bytes, where a link points, or nothing.
Content = bytes | Path | None


@dataclass(frozen=True)
class Change:
    path: Path
    before: Content
    after: Content
    # The file whose permissions it takes, so that a skill's script can still be run.
    like: Path | None = None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    @property
    def diff(self) -> str:
        before, after = (_shown(content).splitlines() for content in (self.before, self.after))
        return "\n".join(list(difflib.unified_diff(before, after, lineterm="", n=1))[2:])


def content_of(path: Path) -> Content:
    if path.is_symlink():
        return path.readlink()
    return path.read_bytes() if path.exists() else None


def change_to(path: Path, after: Content, like: Path | None = None) -> list[Change]:
    """The change that gives a path this content, or none if it has it."""
    before = content_of(path)
    return [] if before == after else [Change(path, before, after, like)]


def text_of(path: Path) -> str:
    """A user's file with its own line ends, or nothing if there is none."""
    try:
        return path.read_bytes().decode() if path.exists() else ""
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None


def rewrite(path: Path, text: str) -> list[Change]:
    """The change to a user's file. If it is a link, as into their dotfiles, it stays one."""
    if text == text_of(path):
        return []
    return change_to(path.resolve(), text.encode()) if path.is_symlink() else change_to(path, text.encode() or None)


def make(changes: Iterable[Change], root: Path) -> None:
    """Replaces each file whole. Folders under `root` that a deletion leaves empty go too."""
    changes = list(changes)
    if moved := next((change for change in changes if content_of(change.path) != change.before), None):
        raise BadInput(f"{moved.path}: changed since it was read; nothing was written, so run this again")
    for change in changes:
        if change.after is None:
            change.path.unlink()
            with contextlib.suppress(OSError):
                for folder in change.path.parents:
                    if root in folder.parents:
                        folder.rmdir()
        else:
            _replace(change, change.after)


def _replace(change: Change, content: bytes | Path) -> None:
    change.path.parent.mkdir(parents=True, exist_ok=True)
    partial = change.path.with_name(f".{change.path.name}.{os.getpid()}.partial")
    try:
        if isinstance(content, Path):
            partial.symlink_to(content)
        else:
            # Settings may hold keys, so the permissions come before the content.
            partial.touch()
            if like := change.like or (change.path if isinstance(change.before, bytes) else None):
                shutil.copymode(like, partial)
                partial.chmod(partial.stat().st_mode | 0o200)
            partial.write_bytes(content)
        partial.replace(change.path)
    finally:
        partial.unlink(missing_ok=True)


def _shown(content: Content) -> str:
    return f"a link to {content}" if isinstance(content, Path) else (content or b"").decode(errors="replace")
