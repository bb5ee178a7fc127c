"""The figures that are compared. A failed run is never dropped, and never counts as cheap."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from factory.experiments.analyse.metrics import METRICS, REPORTED_DOLLARS
from factory.experiments.plan.trial import Measured

Column = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """One arm's runs, in the order of their seeds."""

    # Not a number where a run has no such figure.
    columns: Mapping[str, Column]
    failed: NDArray[np.bool_]
    outcomes: Counter[str]
    frame_faults: Sequence[bool]
    frames: Sequence[Mapping[str, str]]
    # By metric: each cause's sum over the runs. A metric is absent unless every run with figures has its split.
    causes: Mapping[str, Counter[str]]

    @classmethod
    def of(cls, runs: Iterable[Measured]) -> "Scores":
        rows, failed, outcomes, faults, frames = [], [], Counter[str](), [], list[Mapping[str, str]]()
        causes = {"sim_seconds": Counter[str](), "dollars": Counter[str]()}
        for run in runs:
            causes = causes if run.causes or not run.metrics else {}
            for metric, sums in causes.items():
                sums.update(run.causes.get(metric, {}))
            rows.append(np.array([run.metrics.get(name, np.nan) for name in METRICS]))
            failed.append(run.failed)
            outcomes[run.outcome] += 1
            faults.append(bool(run.frame_faults))
            frames.append(frames[-1] if frames and frames[-1] == run.frame else run.frame)
        return cls(
            dict(zip(METRICS, np.array(rows).T, strict=True)), np.array(failed), outcomes, faults, frames, causes
        )


def charged(metric: str, arms: Sequence[Scores]) -> list[list[float]] | None:
    """Each arm's values, or None if the runs lack the figure."""
    # A sound run whose server gave no count must not be charged another's bill.
    if metric == REPORTED_DOLLARS and any((np.isnan(arm.columns[metric]) & ~arm.failed).any() for arm in arms):
        return None
    return charge(metric, [arm.columns[metric] for arm in arms], [arm.failed for arm in arms])


def charge(metric: str, columns: Sequence[Column], failed: Sequence[NDArray[np.bool_]]) -> list[list[float]] | None:
    """A failed run costs as much as the dearest run of any arm. One that left no figures also gains nothing."""
    known = np.concatenate(columns)
    if not (known := known[~np.isnan(known)]).size:
        return None
    better = METRICS[metric].better
    worst = {"lower": known.max(), "higher": 0.0, None: np.median(known)}[better]
    return [
        np.where(np.isnan(column) | (has_failed & (better == "lower")), worst, column).tolist()
        for column, has_failed in zip(columns, failed, strict=True)
    ]
