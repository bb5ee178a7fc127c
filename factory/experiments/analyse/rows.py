"""`results.csv`, which has one row for each run of an experiment."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from factory.errors import BadInput
from factory.experiments.plan.trial import SOUND_OUTCOMES

TABLE = "results.csv"

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_TEXT_COLUMNS = ("arm", "seed", "mind", "outcome", "reason", "folder", "log_sha256")
_FACTOR = "factor_"


@dataclass(frozen=True)
class Row:
    arm: str
    seed: int
    mind: str
    # `done` or `stopped`; for a failed run `stalled`, `budget` or `error`.
    outcome: str
    reason: str
    # Relative to the experiment's folder. Empty if the run was not kept.
    folder: str
    log_sha256: str
    levels: Mapping[str, str]
    # As measured. A run that ended in an error has none.
    metrics: Mapping[str, float]

    @property
    def failed(self) -> bool:
        return self.outcome not in SOUND_OUTCOMES

    def flat(self, metrics: Iterable[str]) -> dict[str, object]:
        """The row by its columns' names. A metric that the run lacks is None."""
        levels = {_FACTOR + factor: level for factor, level in self.levels.items()}
        return (
            {name: getattr(self, name) for name in _TEXT_COLUMNS} | levels | {m: self.metrics.get(m) for m in metrics}
        )


def read_rows(folder: Path) -> Iterator[Row]:
    with (folder / TABLE).open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        try:
            for cells in reader:
                arm, seed, *texts = (cells.pop(name).removeprefix("'") for name in _TEXT_COLUMNS)
                mind, outcome, reason, kept, log_sha256 = texts
                factors = [name for name in cells if name.startswith(_FACTOR)]
                levels = {name.removeprefix(_FACTOR): cells.pop(name).removeprefix("'") for name in factors}
                metrics = {name: float(cell) for name, cell in cells.items() if cell}
                yield Row(arm, int(seed), mind, outcome, reason, kept, log_sha256, levels, metrics)
        except (KeyError, ValueError, AttributeError, csv.Error) as error:
            raise BadInput(f"{folder / TABLE}:{reader.line_num}: not as `factory` wrote it: {error}") from None


def write_rows(folder: Path, rows: Iterable[Row], factors: Sequence[str], metrics: Sequence[str]) -> None:
    partial = folder / f"{TABLE}.partial"
    with partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*_TEXT_COLUMNS, *(_FACTOR + factor for factor in factors), *metrics])
        for row in rows:
            cells = [*(getattr(row, name) for name in _TEXT_COLUMNS), *(row.levels[name] for name in factors)]
            figures = (f"{row.metrics[name]:.12g}" if name in row.metrics else "" for name in metrics)
            writer.writerow([*map(_never_a_formula, cells), *figures])
    partial.replace(folder / TABLE)


def _never_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" \n").startswith(_FORMULA_STARTS) else cell
