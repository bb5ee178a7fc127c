"""The copies of a memory's skills in each tool's folder."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from factory.memory.files.folder import Folder
from factory.memory.files.skills import FILE, SkillFile
from factory.memory.install.changes import Change, change_to, content_of
from factory.memory.install.target import AGENTS, PI, Target
from factory.transcript.text import digest

# Says which memory put the skill there, and what it wrote.
_RECEIPT = ".factory-installed"


@dataclass(frozen=True)
class Copy:
    tool: str
    folder: Path
    # `kept`: a skill of that name is there that we did not write, or that was edited since.
    outcome: Literal["installed", "kept", "removed"]
    changes: tuple[Change, ...] = ()


def copies(target: Target, remove: bool = False) -> list[Copy]:
    """The skills that belong in each place, and those that this memory put there and no longer holds."""
    memory = target.memory
    foreign = {item.id for item in memory.items(["skill"]) if not target.takes(item)}
    offered = () if remove else memory.briefing(target.owners).skills
    current = {skill.name: skill for skill in offered if skill.id not in foreign}
    homes = {skill.id: (memory.path / file).parent for file, skill in memory.folder.skills().items()}
    by_name = {home.name: home for home in homes.values()}
    found, done = [], set()
    for tool in target.tools:
        place = target.folder_of(tool) / "skills"
        # People link one tool's folder to another's.
        if place.resolve() not in done:
            done.add(place.resolve())
            found += [_copy(target, tool, place / name, skill, homes[skill.id]) for name, skill in current.items()]
            there = (receipt.parent for receipt in sorted(place.glob(f"*/{_RECEIPT}")))
            gone = (old for old in there if old.name not in current and _is_ours(target, old))
            found += [_removal(tool, old, by_name.get(old.name)) for old in gone]
    return found


def _copy(target: Target, tool: str, folder: Path, skill: SkillFile, home: Path) -> Copy:
    if not _may_write(target, folder):
        return Copy(tool, folder, "kept")
    # Pi reads both its own folder and the shared one, and warns of a name in both unless it is the same file.
    shared = (target.folder_of(AGENTS) / "skills").resolve() / skill.name
    is_shared = tool == PI and AGENTS in target.tools and shared != folder.resolve() and _may_write(target, shared)
    content = Path(os.path.relpath(shared / FILE, folder.resolve())) if is_shared else skill.markdown.encode()
    changes = (
        *change_to(folder / _RECEIPT, f"{target.sender} {digest(skill.markdown)}".encode()),
        *change_to(folder / FILE, content),
        *(c for name, file in _beside(home).items() for c in change_to(folder / name, file.read_bytes(), file)),
    )
    return Copy(tool, folder, "installed", changes)


def _removal(tool: str, folder: Path, home: Path | None) -> Copy:
    """A script or a reference goes too, if the memory still has the same."""
    beside = {folder / name: file.read_bytes() for name, file in _beside(home).items()} if home else {}
    files = (*(file for file, same in beside.items() if content_of(file) == same), folder / FILE, folder / _RECEIPT)
    return Copy(tool, folder, "removed", tuple(change for file in files for change in change_to(file, None)))


def _beside(home: Path) -> dict[Path, Path]:
    """A skill's other files, by their path within its folder."""
    files = (file for file in sorted(home.rglob("*")) if file.is_file() and file.name not in (FILE, _RECEIPT))
    return {file.relative_to(home): file for file in files}


def _may_write(target: Target, folder: Path) -> bool:
    return not folder.exists() or _is_ours(target, folder)


def _is_ours(target: Target, folder: Path) -> bool:
    receipt, markdown = (Folder(folder).read(name) for name in (_RECEIPT, FILE))
    sender, _, written = (receipt or "").partition(" ")
    # With no file, an install was cut short, or a link has lost what it pointed to.
    return sender == target.sender and (markdown is None or written == digest(markdown))


def is_receipt(change: Change) -> bool:
    return change.path.name == _RECEIPT
