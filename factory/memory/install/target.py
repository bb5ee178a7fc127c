"""Where a memory is installed, and what of it belongs there."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from factory.memory.lessons import Item
from factory.memory.memory import Memory
from factory.memory.store import projects
from factory.transcript.formats.contents import project_at
from factory.transcript.text import digest

PI, CLAUDE_CODE, AGENTS = TOOLS = ("pi", "claude-code", "agents")
# Each tool's folder in a project, in the home folder, and the variable that moves the second.
_FOLDERS = {
    PI: (".pi", ".pi/agent", "PI_CODING_AGENT_DIR"),
    CLAUDE_CODE: (".claude", ".claude", "CLAUDE_CONFIG_DIR"),
    AGENTS: (".agents", ".agents", ""),
}


@dataclass(frozen=True)
class Target:
    memory: Memory
    # None is the person's home folder, which serves every project.
    project: Path | None
    tools: tuple[str, ...] = TOOLS
    owners: frozenset[str] | None = None

    @property
    def root(self) -> Path:
        return self.project or Path.home()

    @cached_property
    def sender(self) -> str:
        """Tells what this memory installed from what another did."""
        return digest(self.memory.path.resolve())

    def folder_of(self, tool: str) -> Path:
        in_project, in_home, variable = _FOLDERS[tool]
        if self.project:
            return self.project / in_project
        return Path(os.environ.get(variable) or Path.home() / in_home).expanduser()

    def takes(self, item: Item) -> bool:
        """A project that the memory knows gets nothing that is another project's alone."""
        if self.owners is not None and item.owner not in (None, *self.owners):
            return False
        if not self.project or not item.project or Path(item.project).is_relative_to(self._here):
            return True
        # A strange folder may be a clone of the memory's one project. Of several, their rules would only clash here.
        return not self._is_known and (item.kind == "skill" or not projects.has_several(self.memory.db))

    def label_of(self, item: Item) -> str:
        """The project to name beside a rule, where it could be taken for another's."""
        return (
            item.project
            if not self.project or (projects.has_several(self.memory.db) and item.project != self._here)
            else ""
        )

    @cached_property
    def _here(self) -> str:
        return project_at(str(self.project.resolve())) if self.project else ""

    @cached_property
    def _is_known(self) -> bool:
        return projects.is_known(self.memory.db, self._here)
