"""Copies a memory's skills to where coding agents look for them."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from factory.memory.files.folder import Folder
from factory.memory.files.skills import FILE
from factory.memory.memory import Memory
from factory.memory.store import projects
from factory.transcript.formats.contents import project_at
from factory.transcript.text import digest

# Within a project, and within the home folder.
PLACES = {"pi": (".pi/skills", ".pi/agent/skills"), "claude-code": (".claude/skills", ".claude/skills")}
# Says which memory put the skill there, and what it wrote.
_RECEIPT = ".factory-installed"


@dataclass(frozen=True)
class Installed:
    folder: Path
    # `kept`: a skill of that name is there that we did not write, or that was edited since.
    outcome: Literal["installed", "kept", "removed"]


def places(tools: Sequence[str], project: Path | None) -> list[Path]:
    return [project / PLACES[tool][0] if project else Path.home() / PLACES[tool][1] for tool in tools]


def install(
    memory: Memory, place: Path, owners: frozenset[str] | None = None, project: Path | None = None
) -> list[Installed]:
    """Copies the skills to a place, and removes those that this memory installed there and no longer holds.

    A project that the memory knows gets no skill that is another project's alone.
    """
    target, sender = Folder(place), digest(memory.path.resolve())

    def is_ours(name: str) -> bool:
        return target.read(f"{name}/{_RECEIPT}") == f"{sender} {digest(target.read(f'{name}/{FILE}'))}"

    files = {skill.id: memory.path / file for file, skill in memory.folder.skills().items()}
    here = project_at(str(project.resolve())) if project else ""
    learned = memory.items(["skill"]) if projects.is_known(memory.db, here) else []
    foreign = {item.id for item in learned if item.project not in (here, "")}
    current = {skill.name: skill for skill in memory.briefing(owners).skills if skill.id not in foreign}
    done = []
    for name, skill in current.items():
        if (place / name).exists() and not is_ours(name):
            done.append(Installed(place / name, "kept"))
            continue
        shutil.copytree(files[skill.id].parent, place / name, dirs_exist_ok=True)
        target.write(f"{name}/{FILE}", skill.markdown)
        target.write(f"{name}/{_RECEIPT}", f"{sender} {digest(skill.markdown)}")
        done.append(Installed(place / name, "installed"))
    for receipt in sorted(place.glob(f"*/{_RECEIPT}")):
        if (name := receipt.parent.name) not in current and is_ours(name):
            target.write(f"{name}/{_RECEIPT}", None)
            target.write(f"{name}/{FILE}", None)
            done.append(Installed(place / name, "removed"))
    return done
