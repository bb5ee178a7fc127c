"""A `hub` run: by the command, inside an experiment, and against the bare operations that it is made of."""

import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

from benchmarks.bench import Bench, bench
from factory.lab.running import Host
from factory.learner.client import LearnerProcess
from factory.minds.simulated.mind import SimulatedMind
from factory.world.fast.hermetic import HermeticPython
from factory.world.shell import Shell
from factory.world.smtp import MailServer

SHAPES = ("per-mail", "per-task", "long-running")
WARM_UP_RUNS = 12
MEASURED_RUNS = 9
_PARTS = {
    "processes": (Shell, "run"),
    "warm or cached tests": (HermeticPython, "__call__"),
    "SMTP": (MailServer, "send"),
    "the learner": (LearnerProcess, "learn"),
    "the mind": (SimulatedMind, "respond"),
}


def measure() -> list[tuple[str, str, str]]:
    with bench() as b:
        command_seconds, megabytes = _command("run", "hub", "--out", str(b.folder / "command"))
        help_seconds = min(_command("--help")[0] for _ in range(5))
        _timed(b, range(WARM_UP_RUNS), b.host)
        seeds = range(100, 100 + MEASURED_RUNS)
        fast, parts, disk = _timed(b, seeds, b.host)
        slow, slow_parts, _ = _timed(b, seeds, Host(cache=False))
    floor = slow_parts["processes"] + slow_parts["SMTP"]
    shares = {"git": parts.pop("processes"), **parts}
    shares["the frame"] = fast - sum(shares.values())
    return [
        ("factory run hub, sandboxed, empty cache", f"{command_seconds:.1f} s, {megabytes:.0f} MB", "15 s, 300 MB"),
        (
            "a hub run with --no-cache, sandboxed",
            f"{slow:.2f} s",
            f"floor: its bare SMTP, git and tests take {floor:.2f} s",
        ),
        ("a hub run in an experiment, fresh seed", f"{fast:.2f} s, {slow / fast:.1f} times faster", "1 s, 8 times"),
        *((f"  of which {name}", f"{seconds:.2f} s", "") for name, seconds in shares.items()),
        (
            "1,000 such runs, worked out for two cores",
            f"{fast * 500 / 60:.0f} min, {disk / 1e6:.1f} GB",
            "10 min, 2 GB",
        ),
        ("factory --help", f"{help_seconds * 1000:.0f} ms", "150 ms"),
    ]


def _timed(b: Bench, seeds: range, host: Host) -> tuple[float, dict[str, float], float]:
    """The mean seconds of a run and of its parts, and the median bytes that it keeps without its clones."""
    spent: Counter[str] = Counter()
    sizes = []

    def timing(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            try:
                return method(*arguments, **keywords)
            finally:
                spent[name] += time.perf_counter() - started

        return timed

    with ExitStack() as patches:
        for name, (owner, method) in _PARTS.items():
            patches.enter_context(mock.patch.object(owner, method, timing(name, getattr(owner, method))))
        for seed in seeds:
            run = timing("all", b.run)("hub", seed=seed, shape=SHAPES[seed % len(SHAPES)], host=host)
            shutil.rmtree(run.path / "agents")
            sizes.append(sum(path.lstat().st_blocks * 512 for path in run.path.rglob("*")))
    return spent["all"] / len(seeds), {name: spent[name] / len(seeds) for name in _PARTS}, median(sizes)


def _command(*arguments: str) -> tuple[float, float]:
    """Seconds, and the megabytes of the largest process."""
    started = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("factory"), *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024
