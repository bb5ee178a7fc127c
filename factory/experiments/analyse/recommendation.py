"""Which arm to choose, which cannot be told from it, and what it trades in time, dollars and correctness."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from factory.experiments.analyse.metrics import METRICS
from factory.experiments.analyse.results import Recommendation
from factory.experiments.analyse.sentences import because_of, listed, shown
from factory.experiments.analyse.statistics import ALPHA, Sample, holm

TRADED = ("delivery", "sim_seconds", "total_dollars")
# A smaller share of the best arm's figure is no reason to choose, however sure it is.
MIN_SHARE_THAT_MATTERS = 0.02

# By metric, then by arm, in the order of seeds.
Values = Mapping[str, Mapping[str, Sequence[float]]]


def ranked(metric: str, values: Mapping[str, Sequence[float]]) -> tuple[str, ...]:
    """The arms from best to worst. Where neither more nor less is better, the lowest comes first."""
    sign = -1 if METRICS[metric].better == "higher" else 1
    return tuple(sorted(values, key=lambda arm: sign * fmean(values[arm])))


@dataclass(frozen=True)
class Adviser:
    values: Values
    # The arms that could be deployed.
    candidates: Sequence[str]
    # The metric and the arms of each planned contrast that was detectable.
    apart: Sequence[tuple[str, set[str]]]
    # The causes of a metric's difference between two arms.
    causes: Callable[[str, str, str], Mapping[str, float]]

    def recommend(self, wanted: Sequence[str], differs_in: Sequence[str]) -> Recommendation | None:
        """Goes by the first of the wanted metrics on which the arms can be told apart."""
        metrics = [metric for metric in dict.fromkeys(wanted) if metric in self.values and METRICS[metric].better]
        if not metrics or len(self.candidates) < 2:
            return None
        telling = (metric for metric in metrics if self.behind(metric, self._order(metric)[0]))
        metric = next(telling, "sim_seconds" if "sim_seconds" in metrics else metrics[0])
        best, *others = self._order(metric)
        behind = self.behind(metric, best)
        tied = [arm for arm in others if arm not in behind]
        sentences = [self._opening(metric, best, tied), *self._margin(metric, best, behind)]
        sentences += self._trade(metric, best) if behind else ["More seeds may tell them apart."]
        return Recommendation(
            metric=metric, best=best, tied=tuple(tied), differs_in=tuple(differs_in), sentences=tuple(sentences)
        )

    def _order(self, metric: str) -> tuple[str, ...]:
        return ranked(metric, {arm: self.values[metric][arm] for arm in self.candidates})

    def _difference(self, metric: str, a: str, b: str) -> Sample:
        return Sample.of(np.subtract(self.values[metric][a], self.values[metric][b]).tolist())

    def behind(self, metric: str, best: str) -> list[str]:
        """The arms that are detectably worse than the best, the nearest first.

        The best is picked after the fact, so the correction is for every pair that it could have been in.
        """
        others = [arm for arm in self._order(metric) if arm != best]
        pairs = len(self.candidates) * len(others) // 2
        ps = holm([*(self._difference(metric, arm, best).p for arm in others), *[1.0] * (pairs - len(others))])
        return [arm for arm, p in zip(others, ps, strict=False) if p < ALPHA or (metric, {arm, best}) in self.apart]

    def _mean(self, metric: str, arm: str) -> str:
        return shown(fmean(self.values[metric][arm]), METRICS[metric])

    def _opening(self, metric: str, best: str, tied: Sequence[str]) -> str:
        label, mean = METRICS[metric].label, self._mean(metric, best)
        if len(tied) == len(self.candidates) - 1:
            return f"'{best}' has the best mean in {label}, {mean}, but these runs cannot tell any other arm from it."
        figures = {arm: f" ({self._mean(metric, arm)})" for arm in tied}
        others = f", though these runs cannot tell {listed(tied, figures)} from it" if tied else ""
        return f"'{best}' is best in {label}, at {mean}{others}."

    def _margin(self, metric: str, best: str, behind: Sequence[str]) -> Iterator[str]:
        for arm in behind[:1]:
            sample, unit = self._difference(metric, arm, best), METRICS[metric]
            low, high = sorted(map(abs, sample.interval()))
            gap = shown(abs(sample.mean), unit, is_difference=True).lstrip("+")
            interval = " to ".join(shown(end, unit, is_difference=True).lstrip("+") for end in (low, high))
            why = because_of(self.causes(metric, arm, best), unit)
            yield f"'{arm}' is behind by {gap} (95% interval {interval}){why}."
            if abs(sample.mean) < MIN_SHARE_THAT_MATTERS * abs(fmean(self.values[metric][best])):
                yield f"That is under {MIN_SHARE_THAT_MATTERS:.0%}, which is too little to choose by."

    def _trade(self, chief: str, best: str) -> Iterator[str]:
        free = []
        for metric in (metric for metric in TRADED if metric != chief and metric in self.values):
            leader, label = self._order(metric)[0], METRICS[metric].label
            if best in self.behind(metric, leader):
                figures = f"{self._mean(metric, leader)} against {self._mean(metric, best)}"
                cost = f"{METRICS[chief].label} of {self._mean(chief, leader)}"
                yield f"The trade: '{leader}' is better in {label}, {figures}, with {cost}."
            else:
                free.append(label)
        if free:
            yield f"No arm is detectably better than '{best}' in {' or in '.join(free)}."
