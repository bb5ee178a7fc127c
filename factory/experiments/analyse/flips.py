"""How a headline's difference changes over a sweep, and where it changes sign."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from factory.experiments.analyse.metrics import METRICS
from factory.experiments.analyse.results import Contrast, Flip, Sweep, SweepPoint
from factory.experiments.analyse.sentences import joined
from factory.experiments.analyse.statistics import ALPHA, Sample, within


def analyse(name: str, headline: Contrast, samples: Mapping[str, Sample], contrasts: int = 1) -> Sweep:
    """`samples` has the paired differences at each level. The test is never laxer than that of the `contrasts`."""
    family = max(len(samples), contrasts)
    values = {level: _number_in(level) for level in samples}
    is_ordered = None not in values.values()
    levels = sorted(samples, key=lambda level: values[level] or 0) if is_ordered else list(samples)
    most = METRICS[headline.metric].most
    points = [
        SweepPoint(
            level=level,
            value=values[level] if is_ordered else None,
            difference=samples[level].mean,
            ci95=within(samples[level].interval(), -most, most),
            detectable=samples[level].p * family < ALPHA,
        )
        for level in levels
    ]
    flips = tuple(_flips(points))
    return Sweep(name=name, points=tuple(points), flips=flips, sentence=_sentence(name, headline, points, flips))


def value_in(level: str) -> str:
    """The `2` of `slots=2`. A level with a name of its own is all value."""
    return level.split("=", 1)[-1]


def _number_in(level: str) -> float | None:
    try:
        number = float(value_in(level))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _flips(points: Sequence[SweepPoint]) -> Iterator[Flip]:
    """A flip counts only where runs on both sides show it."""
    for first, last in pairwise(index for index, point in enumerate(points) if point.detectable):
        if points[first].difference * points[last].difference < 0:
            yield Flip(before=points[first].level, after=points[last].level, near=_crossing(points[first : last + 1]))


def _crossing(points: Sequence[SweepPoint]) -> float | None:
    """Where the straight lines between the means first cross zero."""
    left, right = next(pair for pair in pairwise(points) if pair[1].difference * points[0].difference <= 0)
    if left.value is None or right.value is None:
        return None
    return left.value + (right.value - left.value) * left.difference / (left.difference - right.difference)


def _sentence(name: str, headline: Contrast, points: Sequence[SweepPoint], flips: Sequence[Flip]) -> str:
    sides: dict[str, list[str]] = {}
    for point in points:
        side = ("higher" if point.difference > 0 else "lower") if point.detectable else "unsettled"
        sides.setdefault(side, []).append(value_in(point.level))
    verdicts = "; ".join(f"{side} at {joined(values)}" for side, values in sides.items())
    parts = [f"By {name}, {METRICS[headline.metric].label} of '{headline.a}' against '{headline.b}' is {verdicts}."]
    for flip in flips if points[0].value is not None else ():
        near = "" if flip.near is None else f", near {float(f'{flip.near:.2g}'):,.10g}"
        parts.append(f"It flips between {value_in(flip.before)} and {value_in(flip.after)}{near}.")
    return " ".join(parts)
