"""Runs an experiment in this process, and times each part of its runs."""

import io
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

from git import Git

from factory.cli.main import main
from factory.experiments.execute.worker import Worker
from factory.learner.service.client import LearnerProcess
from factory.minds.simulated.mind import SimulatedMind
from factory.world.fast.git import routine
from factory.world.fast.hermetic import HermeticPython
from factory.world.mail.smtp import MailServer
from factory.world.shell.shell import Shell

PARTS: dict[str, list[tuple[Any, str]]] = {
    "git itself": [(Shell, "run"), (Git, "execute")],
    "git in process": [(routine, "_run_routine")],
    "tests, cached or forked": [(HermeticPython, "outcome_of")],
    "SMTP": [(MailServer, "send")],
    "the learner": [(LearnerProcess, "learn")],
    "the mind": [(SimulatedMind, "respond")],
    "the frame": [(Worker, "make")],
}


def experiment(file: Path, seeds: int, folder: Path, workers: int) -> None:
    """With one worker the runs are made in this process. Seeds that the folder already has are not made again."""
    options = [f"--seeds={seeds}", f"--workers={workers}", f"--out={folder / 'experiment'}"]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), mock.patch("signal.signal"):
        assert main(["experiment", str(file), *options]) == 0


@contextmanager
def timing_parts(runs: int) -> Iterator[Counter[str]]:
    """The mean seconds of each part. Time in a part within another counts for the inner one."""
    spent: Counter[str] = Counter()
    within = [""]

    def timing(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            within.append(name)
            try:
                return function(*arguments, **keywords)
            finally:
                share = (time.perf_counter() - started) / runs
                spent[within.pop()] += share
                spent[within[-1]] -= share

        return timed

    with ExitStack() as patches:
        for name, places in PARTS.items():
            for owner, attribute in places:
                patches.enter_context(mock.patch.object(owner, attribute, timing(name, getattr(owner, attribute))))
        yield spent
    del spent[""]
