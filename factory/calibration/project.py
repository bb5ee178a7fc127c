"""The small project of the probes: a real clone and origin, with a run's shell and tools, fresh for each task."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from factory.scenario.bank import Bank, Entry, Hunk, Variant
from factory.sessions.tools.toolbox import Toolbox
from factory.settings import CurrentSettings, Settings
from factory.simulation.warm import WarmProcesses
from factory.transcript.criteria import criterion_line
from factory.transcript.mail import CUSTOMER
from factory.transcript.messages import ToolCall
from factory.world.bounds import OutOfBounds
from factory.world.clock import Clock
from factory.world.git.push_relay import PushRelay
from factory.world.git.repos import Origin
from factory.world.scratch import quick_folder
from factory.world.shell.shell import Shell
from factory.world.workspace import Workspace

BUILDER = "bea"
CHECK = "python3 -m unittest"
CRITERION = criterion_line("page-size", "`PAGE_SIZE` in settings.py is 50.")
# What the simulated mind needs to do that task. No other mind is given it.
BANK: Bank = {"page-size": Entry((), Variant((Hunk(file="settings.py", old="20", new="50"),), ""), (), "", "")}

_FILES = {
    "README.md": "# Ledger\n\nThe limits are in settings.py.\n",
    "settings.py": "PAGE_SIZE = 20\n",
    "test_settings.py": """import unittest

import settings


class Limits(unittest.TestCase):
    def test_a_page_holds_something(self):
        self.assertGreater(settings.PAGE_SIZE, 0)
""",
    "stamp": '#!/bin/sh\necho "$@" >>"$HOME/notes/stamps"\n',
}


class Project:
    def __init__(self, settings: Settings, cleanup: ExitStack, *, sandboxed: bool, is_simulated: bool) -> None:
        self._first = Path(cleanup.enter_context(quick_folder())).resolve()
        self._is_simulated = is_simulated
        self._shell = cleanup.enter_context(closing(Shell(lambda: settings, sandboxed)))
        if is_simulated:
            cleanup.enter_context(closing(warm := WarmProcesses()))
            warm.speed_up(self._shell, cleanup, is_own=True, stages=[settings])

        (files := self._first / "files").mkdir()
        for name, text in _FILES.items():
            (files / name).write_text(text, encoding="utf-8")
        (files / "stamp").chmod(0o755)
        Origin.create(self._first / "origin.git", files, CUSTOMER).clone(self._first / "repo")

    @contextmanager
    def task(self) -> Iterator["Task"]:
        with ExitStack() as cleanup:
            # A real model may write gigabytes, which should not be in memory.
            scratch = quick_folder() if self._is_simulated else TemporaryDirectory(prefix="factory-")
            folder = Path(cleanup.enter_context(scratch)).resolve()
            origin = _CopiedOrigin(self._first, folder / "origin.git")
            cleanup.callback(origin.repository.free)
            relay = cleanup.enter_context(closing(PushRelay(folder / "door", origin.path)))
            workspace = cleanup.enter_context(closing(Workspace(BUILDER, folder, origin, relay, self._shell, Clock())))
            if not self._is_simulated:
                workspace.distrust()
            yield Task(workspace, origin, self._shell.settings)


class Task:
    """The project as one task has it. What the mind did is read from git and the files, not from its commands."""

    def __init__(self, workspace: Workspace, origin: Origin, settings: CurrentSettings) -> None:
        self._workspace = workspace
        self._origin = origin
        self._start = origin.head
        self._tools = _ToolsWithoutATeam(workspace, settings)

    def run(self, call: ToolCall) -> ToolCall:
        return self._tools.run(call, BUILDER)

    @property
    def is_pushed(self) -> bool:
        return self._origin.head != self._start

    @property
    def is_committed(self) -> bool:
        return self.is_pushed or self._workspace.state().head not in (self._start, None)

    @property
    def stamps(self) -> frozenset[str]:
        """The words that `./stamp` has been given."""
        try:
            return frozenset(self._workspace.read("../notes/stamps").split())
        except OutOfBounds:
            return frozenset()


class _CopiedOrigin(Origin):
    """A copy of a first origin, whose clone is a copy too. A survey needs over a thousand, and git is far slower."""

    def __init__(self, first: Path, path: Path) -> None:
        super().__init__(shutil.copytree(first / "origin.git", path))
        self._first = first

    def clone(self, target: Path) -> None:
        shutil.copytree(self._first / "repo", target)


class _ToolsWithoutATeam(Toolbox):
    """A trial has nobody to read mail, and no memory."""

    def __init__(self, workspace: Workspace, settings: CurrentSettings) -> None:
        self.workspace = workspace
        self.settings = settings

    def _send_mail(self, to: str, subject: str, body: str, task: str = "", status: str = "") -> str:
        return "Sent."

    def _recall(self, query: str) -> str:
        return "Nothing relevant in memory."
