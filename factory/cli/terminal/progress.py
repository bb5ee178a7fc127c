"""One line on stderr that follows a run, an experiment or the reading of files, when stderr is a terminal."""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from factory.cli.terminal.narration import reply_in
from factory.cli.terminal.output import inert
from factory.scenario.scenario import Scenario
from factory.simulation.host import Host
from factory.wording import clock, counted, duration, gist
from factory.world.events import NeedDelivered, SessionEnded, Stamped, TurnEnded, TurnStarted

if TYPE_CHECKING:
    from rich.console import Console


class _Progress:
    def __init__(self) -> None:
        self._started_at = time.monotonic()
        self._needs = 0
        self._delivered: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._sim_seconds = 0.0
        self._doing = "starting"

    def start(self, scenario: Scenario) -> None:
        self._needs = len(scenario.spec.needs)

    def notice(self, event: Stamped) -> None:
        self._counts[event.kind] += 1
        self._sim_seconds = event.t
        if isinstance(event, TurnStarted):
            self._doing = f"{event.agent} is thinking"
        elif isinstance(event, TurnEnded):
            self._doing = f"{event.agent}: {gist(reply_in(event))}"
        elif isinstance(event, NeedDelivered):
            self._delivered.add(event.need)
        elif isinstance(event, SessionEnded) and event.reason == "run-end":
            self._doing = "scoring"

    def line(self) -> str:
        closed = f"{len(self._delivered)}/{self._needs} needs closed"
        figures = f"{closed}, {counted(self._counts['turn-end'], 'turn')}, {duration(self._sim_seconds)} simulated"
        return inert(f"{clock(time.monotonic() - self._started_at)}  {figures}  {self._doing}")


@contextmanager
def with_progress(host: Host) -> Iterator[Host]:
    if not sys.stderr.isatty():
        yield host
        return
    from rich.live import Live
    from rich.text import Text

    progress = _Progress()
    with Live(
        get_renderable=lambda: Text(progress.line(), no_wrap=True, overflow="ellipsis"),
        console=_console(),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=8,
    ):
        yield replace(host, on_start=progress.start, on_event=progress.notice)


@contextmanager
def reading_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function that is told the bytes that have been read, and how many there are."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = "reading", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def runs_bar() -> Iterator[Callable[[int, int, int], None]]:
    """Gives a function that is told the runs that are done, how many there are, and how many have failed."""
    if not sys.stderr.isatty():
        yield lambda _done, _total, _failed: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), "runs, {task.fields[failed]} failed", TimeRemainingColumn()
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, failed=0)
        yield lambda done, total, failed: bar.update(task, completed=done, total=total, failed=failed)


def _console() -> "Console":
    from rich.console import Console

    # rich would draw nothing where TERM is `dumb`, as in an editor's shell, though one line can be redrawn there.
    return Console(stderr=True, _environ={**os.environ, "TERM": "ansi"})
