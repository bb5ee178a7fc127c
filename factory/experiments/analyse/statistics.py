"""Intervals and tests for paired runs."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from factory.experiments.analyse.results import Estimate, Interval

ALPHA = 0.05
POWER = 0.8
MAX_SEEDS = 100_000


@dataclass(frozen=True)
class Sample:
    size: int
    mean: float
    deviation: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Sample":
        array = np.asarray(values, dtype=float)
        is_constant = np.allclose(array, array[0], rtol=1e-9, atol=1e-12)
        mean = float(array[0] if is_constant else array.mean())
        return cls(len(array), mean if abs(mean) > 1e-12 else 0.0, 0.0 if is_constant else float(array.std(ddof=1)))

    def interval(self, family: int = 1) -> Interval:
        """Student's interval for the mean. With `family`, it holds for that many intervals at once."""
        if not self.deviation:
            return self.mean, self.mean
        half = float(stats.t.isf(ALPHA / family / 2, self.size - 1)) * self.deviation / math.sqrt(self.size)
        return self.mean - half, self.mean + half

    def estimate(self, most: float = math.inf) -> Estimate:
        """The mean of a figure that lies between 0 and `most`."""
        return Estimate(mean=self.mean, ci95=within(self.interval(), 0, most))

    @property
    def effect_size(self) -> float | None:
        return self.mean / self.deviation if self.deviation else None

    @property
    def p(self) -> float:
        """The p-value of a true mean of zero. Values that never vary get the sign test, not the t test."""
        if self.effect_size is None:
            return 0.5 ** (self.size - 1) if self.mean else 1.0
        return float(2 * stats.t.sf(abs(self.effect_size) * math.sqrt(self.size), self.size - 1))

    def seeds_to_settle(self, family: int) -> int | None:
        """The seeds that would detect this difference. None with nothing to go on, or if too many are needed."""
        alpha, effect = ALPHA / family, self.effect_size
        if not self.mean or self.size < 2:
            return None
        if effect is None:
            return max(math.floor(-math.log2(alpha)) + 2, self.size + 1)

        def is_enough(seeds: int) -> bool:
            critical = stats.t.isf(alpha / 2, seeds - 1)
            return not stats.nct.sf(critical, seeds - 1, abs(effect) * math.sqrt(seeds)) < POWER

        seeds = bisect_left(range(MAX_SEEDS), True, lo=min(self.size + 1, MAX_SEEDS), key=is_enough)
        return seeds if seeds < MAX_SEEDS else None


def within(interval: Interval, least: float, most: float) -> Interval:
    return max(interval[0], least), min(interval[1], most)


def holm(ps: Sequence[float]) -> list[float]:
    """The p-values, corrected so that the chance of any false alarm among them is at most ALPHA."""
    corrected, highest = [1.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        highest = corrected[index] = max(highest, min(1.0, ps[index] * (len(ps) - rank)))
    return corrected
