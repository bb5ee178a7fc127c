"""A fitted value with its 95% interval, from resampling whole sessions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from factory.calibration.sessions.table import Column, Table

RESAMPLES = 200
# With fewer sessions than this, stretches of turns are resampled in their place.
MIN_SESSIONS = 5
_STRETCH_TURNS = 20
_FEW_GROUPS = 10
# Beyond this many rows the resampling takes a sample of them, which can only widen an interval.
_MAX_ROWS = 20_000


@dataclass(frozen=True)
class Estimate:
    value: Any
    basis: Literal["measured", "fitted", "default"]
    # One sentence of our own words and figures, which becomes a comment in the profile.
    how: str
    ci95: tuple[float, float] | None = None


def groups_of(table: Table) -> Column:
    """For each turn, what it is resampled with."""
    session = table.turns.session
    return session if resamples_sessions(table) else np.arange(len(session)) // _STRETCH_TURNS


def resamples_sessions(table: Table) -> bool:
    return len(np.unique(table.turns.session[table.is_own])) >= MIN_SESSIONS


def interval(statistic: Callable[[Column], float], rows: Column, groups: Column) -> tuple[float, float] | None:
    """`statistic` is given rows, with repeats. One row gives no interval."""
    if len(rows) < 2:
        return None
    ends, random = [statistic(rows)], np.random.default_rng(0)
    rows = random.choice(rows, _MAX_ROWS, replace=False) if len(rows) > _MAX_ROWS else rows
    names, group = np.unique(groups[rows], return_inverse=True)
    # A few groups can agree by luck, so their interval is never narrower than that of single rows.
    for unit in [group, np.arange(len(rows))] if len(names) < _FEW_GROUPS else [group]:
        units = unit.max() + 1
        draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
        ends += np.quantile([statistic(np.repeat(rows, counts[unit])) for counts in draws], [0.025, 0.975]).tolist()
    return min(ends), max(ends)


def line_through(target: Column, terms: Column, rows: Column) -> Column:
    """The least-squares coefficients of `terms`, which has a column for each."""
    return np.asarray(np.linalg.lstsq(terms[rows], target[rows], rcond=None)[0])


def without_outliers(target: Column, terms: Column, rows: Column, share: float) -> Column:
    """The rows but for the share that lies farthest from the line."""
    kept = rows
    for _ in range(3):
        distance = np.abs(target[rows] - terms[rows] @ line_through(target, terms, kept))
        kept = rows[distance <= np.quantile(distance, 1 - share)]
    return kept


def rounded(value: float) -> float:
    """Three digits, which is more than any of these is known to. A whole number has no point."""
    short = float(f"{value:.3g}")
    return int(short) if short.is_integer() else short


def estimate(
    value: float, basis: Literal["measured", "fitted"], how: str, ci95: tuple[float, float] | None
) -> Estimate:
    return Estimate(rounded(value), basis, how, (rounded(ci95[0]), rounded(ci95[1])) if ci95 else None)
