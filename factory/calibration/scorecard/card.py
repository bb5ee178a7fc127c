"""Runs the scorecard's experiments, and scores what came of them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from factory.calibration.scorecard import figures
from factory.calibration.scorecard.claims import Evidence
from factory.calibration.scorecard.scoring import ScoredRow, score
from factory.experiments.analyse.rows import read_rows
from factory.experiments.execute.running import Resources, run_plan
from factory.experiments.plan.planning import Overrides, planned


@dataclass(frozen=True)
class Scorecard:
    minds: list[str]
    seeds: list[int]
    runs: int
    # Runs that stalled or used up a budget count as they ended. One that ended in an error has no figures.
    failed: int
    rows: list[ScoredRow]

    @property
    def predictions(self) -> list[ScoredRow]:
        return [row for row in self.rows if row.role == "predicted"]


def make_scorecard(evidence: Evidence, out: Path, overrides: Overrides, resources: Resources) -> Scorecard:
    """Each experiment gets a folder in `out`, and goes on from there if it was interrupted."""
    rows = []
    runs: defaultdict[str, dict[int, dict[str, float]]] = defaultdict(dict)
    for name in evidence.experiments:
        with planned(name, overrides) as plan:
            run_plan(plan, folder := out / plan.name, resources)
        for row in read_rows(folder):
            rows.append(row)
            if row.metrics:
                runs[row.arm][row.seed] = figures.measure(folder / row.folder) | dict(row.metrics)
    return Scorecard(
        minds=sorted({row.mind for row in rows}),
        seeds=sorted({row.seed for row in rows}),
        runs=len(rows),
        failed=sum(row.failed for row in rows),
        rows=score(evidence.rows, runs),
    )
