"""Where a forgotten item's words still stand, in places that `forget` may not change."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from factory.memory.install.target import TOOLS, Target
from factory.memory.memory import Memory
from factory.memory.store import database, projects
from factory.memory.store.traces import Traces


@dataclass(frozen=True)
class Leftovers:
    # The ids of items that stand by themselves, such as another skill with the same step.
    items: list[str]
    # The memory's own: those written by hand, and a model's recorded replies.
    files: list[str]
    installed: list[str]


def leftovers(memory: Memory, traces: Traces) -> Leftovers:
    items = [item.id for item in memory.items() if item.sources and traces.are_in(" ".join((item.text, *item.steps)))]
    home = memory.path.resolve()
    own = {file for file in home.rglob("*") if not file.name.startswith(database.FILE)}
    return Leftovers(items, _holding(own, traces), _holding(set(_installed(memory)) - own, traces))


def _holding(files: set[Path], traces: Traces) -> list[str]:
    return [str(file) for file in sorted(files) if traces.are_in(_text_of(file))]


def _text_of(file: Path) -> str:
    """Whatever can be read of it, since the item is gone by now and no stray file should fail the command."""
    try:
        text = file.read_text("utf-8", "replace") if file.is_file() else ""
    except OSError:
        return ""
    # A recorded reply is JSON.
    return text.replace('\\"', '"')


def _installed(memory: Memory) -> Iterator[Path]:
    """A memory does not record its installs, so this looks in its projects, in this folder and in the person's."""
    known = {Path(project) for *_, project in projects.of_sessions(memory.db) if project}
    for project in (None, Path.cwd(), *known):
        folders = [Target(memory, project).folder_of(tool) for tool in TOOLS]
        for folder in (*folders, *filter(None, [project])):
            yield from (folder / name for name in ("AGENTS.md", "CLAUDE.md", "rules/factory.md"))
        for folder in folders:
            try:
                yield from folder.glob("skills/*/SKILL.md")
            except OSError:
                continue  # A project may lie where this user cannot read.
