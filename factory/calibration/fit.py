"""From counts to parameters: the likeliest values on a grid of the profile's own curves, with posterior intervals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from factory.calibration.trials import Count
from factory.profile import NEAR_TOKENS, Profile

Grid = NDArray[np.float64]

_CHANCES = np.linspace(0, 1, 201)
_SMALL_CHANCES = np.linspace(0, 0.3, 121)
# The last stands for a mind that no number of rules troubles.
_RULE_COUNTS = np.append(np.geomspace(4, 4_000, 91), 1e6)


@dataclass(frozen=True)
class Estimate:
    value: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class Condition:
    """All the trials of one probe at one level."""

    probe: str
    level: int
    hits: int
    chances: int
    depth_tokens: int
    rules: int
    # How much more the trials vary than independent chances would. A mind that fails a trial whole has
    # shown less than its number of chances suggests.
    dispersion: float

    @property
    def rate(self) -> Estimate:
        return _marginal(self.log_likelihood(_CHANCES), 0, _CHANCES)

    def log_likelihood(self, chance: Grid) -> Grid:
        chance = np.clip(chance, 1e-9, 1 - 1e-9)
        whole: Grid = self.hits * np.log(chance) + (self.chances - self.hits) * np.log1p(-chance)
        return whole / self.dispersion


def conditions_of(counts: Iterable[Count]) -> list[Condition]:
    grouped = defaultdict(list)
    for count in counts:
        grouped[count.probe, count.level].append(count)
    return [_pooled(trials) for _, trials in sorted(grouped.items())]


def fit(conditions: Sequence[Condition]) -> dict[str, Estimate]:
    """A parameter that the trials say nothing of is left out."""
    pushes = [condition for condition in conditions if condition.probe == "push"]
    estimates = _attention([condition for condition in conditions if condition.probe in ("recall", "rules")])
    for condition in conditions:
        if (condition.probe, condition.level) == ("push", 0):
            estimates["slip_rate"] = _marginal(condition.log_likelihood(1 - _CHANCES), 0, _CHANCES)
        elif condition.probe == "summary":
            # The trial is of rules. It is the only evidence for the task's state too.
            estimates["compaction_keeps"] = estimates["compaction_keeps_rules"] = condition.rate
    return estimates | _confusion([condition for condition in pushes if condition.level])


def mean_of(values: Sequence[float]) -> Estimate:
    mean = fmean(values)
    margin = float(stats.t.ppf(0.975, len(values) - 1)) * stdev(values) / len(values) ** 0.5
    return Estimate(mean, (mean - margin, mean + margin))


def _attention(conditions: Sequence[Condition]) -> dict[str, Estimate]:
    """An order is carried out if it is both recalled and obeyed, so the two curves are fitted together."""
    if not conditions:
        return {}
    curves = [
        [Profile.model_construct(recall_near=near, recall_drop_per_doubling=drop) for drop in _SMALL_CHANCES]
        for near in _CHANCES
    ]
    surface = np.zeros((len(_CHANCES), len(_SMALL_CHANCES), len(_RULE_COUNTS)))
    for condition in conditions:
        recall = np.array([[curve.recall(condition.depth_tokens) for curve in row] for row in curves])
        obedience = [Profile(rules_half_obeyed=half).obedience(condition.rules) for half in _RULE_COUNTS]
        surface += condition.log_likelihood(np.multiply.outer(recall, obedience))
    estimates = {"recall_near": _marginal(surface, 0, _CHANCES)}
    if not any(condition.hits for condition in conditions):
        return estimates  # nothing can be seen to fall from zero
    if any(c.probe == "recall" and c.depth_tokens > 1.5 * NEAR_TOKENS for c in conditions):
        estimates["recall_drop_per_doubling"] = _marginal(surface, 1, _SMALL_CHANCES)
    if sum(condition.probe == "rules" for condition in conditions) > 1:
        estimates["rules_half_obeyed"] = _marginal(surface, 2, _RULE_COUNTS)
    return estimates


def _confusion(conditions: Sequence[Condition]) -> dict[str, Estimate]:
    """An earlier push is also a reminder, so the rate with no confusion is fitted too."""
    if len(conditions) < 2 or not any(condition.hits for condition in conditions):
        return {}
    surface = np.zeros((len(_SMALL_CHANCES), len(_CHANCES)))
    for condition in conditions:
        clear = [1 - Profile(distractor_confusion=c).confusion(condition.level) for c in _SMALL_CHANCES]
        surface += condition.log_likelihood(np.multiply.outer(clear, _CHANCES))
    return {"distractor_confusion": _marginal(surface, 0, _SMALL_CHANCES)}


def _marginal(log_likelihood: Grid, axis: int, values: Grid) -> Estimate:
    """The likeliest value, and an interval that holds it, rounded outward by one step of the grid.

    The posterior's median would be the prior's doing: it gives a mind that never slipped in nine trials a rate of 0.07.
    """
    others = tuple(other for other in range(log_likelihood.ndim) if other != axis)
    mass = np.cumsum(np.exp(log_likelihood - log_likelihood.max()).sum(axis=others))
    best = np.unravel_index(log_likelihood.argmax(), log_likelihood.shape)[axis]
    low, _, high = sorted([best, *np.searchsorted(mass / mass[-1], [0.025, 0.975])])
    ends = float(values[max(low - 1, 0)]), float(values[min(high + 1, len(values) - 1)])
    return Estimate(float(values[best]), ends)


def _pooled(trials: Sequence[Count]) -> Condition:
    first = trials[0]
    hits, chances = sum(trial.hits for trial in trials), sum(trial.chances for trial in trials)
    rate = hits / chances
    if 0 < rate < 1 and len(trials) > 1:
        expected = first.chances * rate * (1 - rate)
        dispersion = min(max(1.0, stdev(trial.hits for trial in trials) ** 2 / expected), first.chances)
    else:
        dispersion = first.chances
    depth_tokens = round(fmean(trial.depth_tokens for trial in trials))
    return Condition(first.probe, first.level, hits, chances, depth_tokens, first.rules, dispersion)
