"""The plain files of a memory. Whatever lies under `agents/NAME/` belongs to that agent."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from factory.errors import BadInput
from factory.memory.files import rules, skills
from factory.memory.files.skills import SkillFile

if TYPE_CHECKING:
    from factory.memory.files.verdicts import Verdict

REVIEWS = "reviews.toml"
_SKIPPED = (".git", ".venv", "node_modules", "__pycache__")
_MAX_DEPTH = 12
_MAX_PLAIN_BYTES = 65536


def home_of(owner: str) -> str:
    """The folder of an owner's files, as a prefix of paths within the memory."""
    return f"agents/{quote(owner, safe='').replace('.', '%2E')}/" if owner else ""


def owner_of(relative: str) -> str | None:
    parts = relative.split("/")
    in_home = parts[0] == "agents" and (parts[2:3] == ["skills"] or parts[2:] == [rules.FILE])
    return unquote(parts[1]) if in_home else None


def require_folder(path: Path) -> None:
    if not path.is_dir():
        cause = "is not a folder" if path.exists() else "no such memory; `factory learn` makes one"
        raise BadInput(f"{path}: {cause}")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._skills: dict[str, tuple[tuple[int, ...], SkillFile]] = {}

    def files(self, owners: frozenset[str] | None = None) -> list[str]:
        """Every SKILL.md and AGENTS.md that a reader of `owners` may see, as sorted relative paths."""
        found = self._walk("", 0)
        return sorted(f for f in found if owners is None or (owner := owner_of(f)) is None or owner in owners)

    def skills(self, files: list[str] | None = None) -> dict[str, SkillFile]:
        files = self.files() if files is None else files
        found = {file: self._skill(file) for file in files if file.endswith(f"/{skills.FILE}")}
        return {file: skill for file, skill in found.items() if skill}

    def hand_written_rules(self, files: list[str]) -> list[str]:
        texts = (self.read(file) or "" for file in files if file.endswith(rules.FILE))
        return [bullet for text in texts for bullet in rules.hand_written(text)]

    def verdicts(self) -> tuple["Verdict", ...]:
        if not (self.path / REVIEWS).exists():
            return ()
        # Its parser is slow to import.
        from factory.memory.files import verdicts

        return verdicts.read(self.path / REVIEWS)

    def read(self, relative: str) -> str | None:
        path = self.path / relative
        try:
            with path.open("rb") as file:
                raw = file.read(_MAX_PLAIN_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            return None
        # The files that we write are plain, and the general reader is slow to import.
        if len(raw) < _MAX_PLAIN_BYTES and raw.isascii() and b"\r" not in raw and b"\0" not in raw:
            return raw.decode()
        from factory.userfiles import read_text

        return read_text(path)

    def write(self, relative: str, content: str | None) -> None:
        """Replaces the file whole. No content deletes it, and any folders that this leaves empty."""
        path = self.path / relative
        if not content:
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                for parent in Path(relative).parents[:-1]:
                    with contextlib.suppress(FileNotFoundError):
                        (self.path / parent).rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        partial.write_bytes(content.encode())
        partial.replace(path)

    def _walk(self, prefix: str, depth: int) -> Iterator[str]:
        try:
            entries = list(os.scandir(f"{self.path}/{prefix}"))
        except FileNotFoundError:
            return
        for entry in entries:
            if entry.name in (skills.FILE, rules.FILE) and entry.is_file():
                yield prefix + entry.name
            elif depth < _MAX_DEPTH and entry.name not in _SKIPPED and entry.is_dir():
                loops = entry.is_symlink() and Path(entry).parent.resolve().is_relative_to(Path(entry).resolve())
                if not loops:
                    yield from self._walk(f"{prefix}{entry.name}/", depth + 1)

    def _skill(self, relative: str) -> SkillFile | None:
        try:
            stat = (self.path / relative).stat()
        except FileNotFoundError:
            return None
        stamp = (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)
        if relative not in self._skills or self._skills[relative][0] != stamp:
            markdown = self.read(relative) or ""
            self._skills[relative] = (stamp, skills.parse(markdown, relative.split("/")[-2], owner_of(relative)))
        return self._skills[relative][1]
