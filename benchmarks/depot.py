"""A `depot` run inside an experiment."""

from pathlib import Path

from benchmarks.bench import bench, spent_on
from benchmarks.parts import PARTS, experiment, timing_parts

EXPERIMENT = Path(__file__).with_name("depot.toml")
SHAPES = 3
WARM_UP_SEEDS = 2
MEASURED_SEEDS = 2


def measure() -> list[tuple[str, str, str]]:
    with bench() as b:
        options = f"--seeds={WARM_UP_SEEDS}", "--workers=1", f"--out={b.folder / 'experiment'}"
        megabytes = spent_on("experiment", str(EXPERIMENT), *options).peak_megabytes
        with timing_parts(runs=MEASURED_SEEDS * SHAPES) as parts:
            experiment(EXPERIMENT, WARM_UP_SEEDS + MEASURED_SEEDS, b.folder, workers=1)
    return [
        ("a depot run in an experiment, fresh seed", f"{sum(parts.values()):.1f} s, {megabytes:.0f} MB", "6 s, 300 MB"),
        *((f"  of which {name}", f"{parts[name]:.2f} s", "") for name in PARTS),
    ]
