"""Sets each claim beside our figure for it, with an interval from resampling the seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from factory.calibration.scorecard.claims import Claim, Published, Quantity, Row, Unit

RESAMPLES = 2_000

# Each run's figures, by arm and then by seed.
Runs = Mapping[str, Mapping[int, Mapping[str, float]]]


@dataclass(frozen=True)
class ScoredClaim:
    what: str
    unit: Unit
    published: Published
    # None if the runs held no case, which is a miss.
    ours: float | None
    ci95: tuple[float, float] | None
    is_hit: bool


@dataclass(frozen=True)
class ScoredRow:
    id: str
    source: str
    role: str
    is_hit: bool
    claims: list[ScoredClaim]


def score(rows: Sequence[Row], runs: Runs) -> list[ScoredRow]:
    scored = []
    for row in rows:
        claims = [_scored(claim, runs, row.within) for claim in row.claims]
        scored.append(ScoredRow(row.id, row.source, row.role, all(claim.is_hit for claim in claims), claims))
    return scored


def _scored(claim: Claim, runs: Runs, within: float) -> ScoredClaim:
    """Every arm is resampled on the same seeds, which keeps the pairs together."""
    arms = {arm for quantity in claim.quantities for arm in quantity.arms}
    seeds = sorted(set.intersection(*(set(runs.get(arm, ())) for arm in arms)))
    unmeasured = ScoredClaim(claim.what, claim.unit, claim.published, None, None, is_hit=False)
    if not seeds:
        return unmeasured
    resamples = np.random.default_rng(0).multinomial(len(seeds), np.full(len(seeds), 1 / len(seeds)), RESAMPLES)
    weights = np.vstack([np.ones(len(seeds)), resamples])
    with np.errstate(divide="ignore", invalid="ignore"):
        values, *others = (_values(quantity, runs, seeds, weights) for quantity in claim.quantities)
        for other in others:
            values = values / other - 1 if claim.unit == "change" else values - other
    if not np.isfinite(ours := float(values[0])):
        return unmeasured
    low, high = map(float, np.quantile(values[np.isfinite(values)], [0.025, 0.975]))
    return ScoredClaim(
        claim.what, claim.unit, claim.published, ours, (low, high), claim.is_hit(ours, (low, high), within)
    )


def _values(quantity: Quantity, runs: Runs, seeds: Sequence[int], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """A quantity under each row of weights. Without `per` it is a mean, over the runs that have a case."""
    above, below = np.zeros((2, len(seeds)))
    for arm in quantity.arms:
        for place, figures in enumerate(runs[arm][seed] for seed in seeds):
            above[place] += sum(figures.get(name, 0) for name in quantity.figures)
            below[place] += sum(figures.get(name, 0) for name in quantity.per)
            below[place] += not quantity.per and any(name in figures for name in quantity.figures)
    return np.asarray(weights @ above / (weights @ below))
