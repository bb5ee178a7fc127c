"""A `hub` run: by the command, inside an experiment, and against the bare operations that it is made of."""

import time
from pathlib import Path

from benchmarks.bench import bench, spent_on
from benchmarks.parts import PARTS, experiment, timing_parts
from factory.simulation.host import Host

EXPERIMENT = Path(__file__).with_name("hub.toml")
SHAPES = ("per-mail", "per-task", "long-running")
WARM_UP_SEEDS = 20
MEASURED_SEEDS = 6
UNCACHED_SEEDS = 2


def measure() -> list[tuple[str, str, str]]:
    with bench() as b:
        command = spent_on("run", "hub", f"--out={b.folder / 'command'}")
        help_seconds = min(spent_on("--help").seconds for _ in range(5))
        experiment(EXPERIMENT, WARM_UP_SEEDS, b.folder, workers=2)
        with timing_parts(runs=MEASURED_SEEDS * len(SHAPES)) as parts:
            experiment(EXPERIMENT, WARM_UP_SEEDS + MEASURED_SEEDS, b.folder, workers=1)
        with timing_parts(runs=UNCACHED_SEEDS * len(SHAPES)) as slow_parts:
            started = time.perf_counter()
            for seed in range(WARM_UP_SEEDS + 1, WARM_UP_SEEDS + 1 + UNCACHED_SEEDS):
                for shape in SHAPES:
                    b.run("hub", seed=seed, shape=shape, host=Host(cache=False))
            slow = (time.perf_counter() - started) / (UNCACHED_SEEDS * len(SHAPES))
    fast, floor = sum(parts.values()), slow_parts["git itself"] + slow_parts["SMTP"]
    sandboxed = f"{command.seconds:.1f} s, {command.peak_megabytes:.0f} MB"
    return [
        ("factory run hub, sandboxed, empty cache", sandboxed, "15 s, 300 MB"),
        ("a hub run with --no-cache", f"{slow:.2f} s", f"floor: its bare SMTP, git and tests take {floor:.2f} s"),
        ("a hub run in an experiment, fresh seed", f"{fast:.2f} s, {slow / fast:.1f} times faster", "1 s, 8 times"),
        *((f"  of which {name}", f"{parts[name]:.2f} s", "") for name in PARTS),
        ("factory --help", f"{help_seconds * 1000:.0f} ms", "150 ms"),
    ]
