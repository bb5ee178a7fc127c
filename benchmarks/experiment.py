"""How long `shapes` takes, whether memory grows with the runs, and how often A/A raises a false alarm.

Usage: python benchmarks/experiment.py [SEEDS]. With fewer than 30 seeds, the time is scaled up to 30.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from factory.lab.experiment.results import read_rows
from factory.lab.experiment.statistics import ALPHA, Sample

SPLITS = 2_000


def _experiment(name: str, seeds: int, workers: int, out: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    command = [sys.executable, "-m", "factory", "experiment", name, f"--seeds={seeds}", f"--workers={workers}"]
    environment = os.environ | {"FACTORY_CACHE": f"{out}-cache"}
    started = time.monotonic()
    process = subprocess.Popen([*command, f"--out={out}"], stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"the experiment {name} failed")
    return time.monotonic() - started, usage.ru_maxrss / 1024


def _false_alarms(folder: Path) -> float:
    """Deals the runs of an A/A experiment out again and again, to two arms of 30."""
    times, dealer = [row.metrics["sim_seconds"] for row in read_rows(folder)], random.Random(1)
    hands = (dealer.sample(times, 60) for _ in range(SPLITS))
    samples = (Sample.of([a - b for a, b in zip(hand[:30], hand[30:], strict=True)]) for hand in hands)
    return sum(sample.p < ALPHA for sample in samples) / SPLITS


def _engine(folder: Path) -> list[tuple[str, str, str]]:
    few, many = (_experiment("a-a", seeds, 1, folder / f"a-a-{seeds}")[1] for seeds in (10, 50))
    return [
        ("Peak memory of an experiment, 20 runs and 100", f"{few:.0f} MB, {many:.0f} MB", "flat"),
        (f"False alarms in {SPLITS:,} A/A splits of those runs", f"{_false_alarms(folder / 'a-a-50'):.1%}", "about 5%"),
    ]


def measure(seeds: int = 3) -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        seconds, _ = _experiment("shapes", seeds, 2, Path(scratch, "shapes"))
        how = "" if seeds == 30 else f", scaled from {seeds}"
        return [
            (f"`shapes`, 30 seeds an arm on two workers{how}", f"{seconds * 30 / seeds / 60:.1f} min", "15 min"),
            *_engine(Path(scratch)),
        ]


if __name__ == "__main__":
    for row in measure(*map(int, sys.argv[1:2])):
        print(*row, sep="  |  ")
