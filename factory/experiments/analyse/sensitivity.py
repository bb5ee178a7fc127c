"""Whether a difference holds across plausible minds, and which assumption flips it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy import signal, stats

from factory.experiments.analyse.results import Influence, Sensitivity
from factory.experiments.analyse.statistics import ALPHA
from factory.experiments.plan.plan import Plan, PlannedArm
from factory.experiments.plan.trial import Trial
from factory.settings import merged

# docs/validity.md gives the source of each range.
PLAUSIBLE = {
    "slip_rate": (0.05, 0.35),
    "coding_error_rate": (0.05, 0.3),
    "recall_near": (0.71, 0.97),
    "recall_drop_per_doubling": (0.02, 0.093),
    "distractor_confusion": (0.0, 0.05),
    "rules_half_obeyed": (58.0, 440.0),
    "compaction_keeps": (0.4, 0.95),
    "thinking_tokens": (150.0, 600.0),
    "compaction_keeps_rules": (0.1, 0.9),
}
# How many of them the first release swept. Later ones are drawn after these, which so keep their values.
_FIRST_RELEASED = 8
_HARMONICS = 2
# Apart from the seeds that found the difference, so that its luck is not counted twice.
SEED_OFFSET = 2_000_000


def is_swept(plan: Plan) -> bool:
    return bool(plan.spec.sensitivity.profiles) and plan.is_simulated


def profiles(count: int) -> list[dict[str, float]]:
    return [{name: round(float(v), 4) for name, v in zip(PLAUSIBLE, row, strict=True)} for row in _hypercube(count)]


def trials_of(plan: Plan, arm: PlannedArm, *, audit: bool) -> list[list[Trial]]:
    """The trials of each profile, one to a seed. A parameter that the arm itself sets stays as set."""
    sweep, recipe = plan.spec.sensitivity, arm.recipe
    trials = []
    for index, profile in enumerate(profiles(sweep.profiles)):
        swept = recipe.changed(settings=merged({"profile": profile}, recipe.settings), audit=audit)
        first = SEED_OFFSET + plan.spec.first_seed + index * sweep.seeds
        trials.append([Trial(swept, seed, keep=False) for seed in range(first, first + sweep.seeds)])
    return trials


def analyse(differences: Sequence[float], default_difference: float, seeds_per_profile: int) -> Sensitivity:
    """How a difference varies over the profiles. `differences` has one for each."""
    outcomes = np.asarray(differences, dtype=float).round(9)
    return Sensitivity(
        profiles=len(outcomes),
        seeds_per_profile=seeds_per_profile,
        sign_holds=float(np.mean(np.sign(outcomes) == np.sign(default_difference))),
        ties=float(np.mean(outcomes == 0)),
        differences=tuple(differences),
        influences=tuple(_influences(outcomes)) if np.ptp(outcomes) else (),
    )


def _influences(outcomes: Any) -> list[Influence]:
    influences = []
    for (name, (low, high)), column in zip(PLAUSIBLE.items(), _hypercube(len(outcomes)).T, strict=True):
        line = stats.linregress(column, outcomes)
        crossing = -line.intercept / line.slope if line.pvalue < ALPHA / len(PLAUSIBLE) else None
        influences.append(
            Influence(
                parameter=name,
                first_order=_first_order_share(column, outcomes),
                swing=float(line.slope * (high - low)),
                flips_at=float(crossing) if crossing is not None and low < crossing < high else None,
            )
        )
    return sorted(influences, key=lambda influence: -influence.first_order)


def _first_order_share(parameter: Any, outcomes: Any) -> float:
    """RBD-FAST (Plischke 2010), with the correction for small samples of Tissot and Prieur (2012).

    The outcomes are ordered so that the parameter rises and falls once. What it explains is then in the slowest waves.
    """
    ascending = outcomes[np.argsort(parameter)]
    power = signal.periodogram(np.r_[ascending[::2], ascending[1::2][::-1]])[1][1:]
    by_chance = 2 * _HARMONICS / len(outcomes)
    return float(np.clip((power[:_HARMONICS].sum() / power.sum() - by_chance) / (1 - by_chance), 0, 1))


@cache
def _hypercube(count: int) -> Any:
    """A Latin hypercube over the plausible ranges. A stored experiment relies on these very draws."""
    chance, (low, high) = np.random.default_rng(1), np.transpose([*PLAUSIBLE.values()])

    def columns(number: int) -> Any:
        return chance.permuted((np.arange(count)[:, None] + chance.random((count, number))) / count, axis=0)

    return low + np.hstack([columns(_FIRST_RELEASED), columns(len(PLAUSIBLE) - _FIRST_RELEASED)]) * (high - low)
