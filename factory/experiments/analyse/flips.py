"""How a headline's difference changes over a sweep, and where it changes sign."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from factory.experiments.analyse.metrics import METRICS
from factory.experiments.analyse.results import Contrast, Flip, Sweep, SweepPoint, WinnerMap
from factory.experiments.analyse.sentences import joined
from factory.experiments.analyse.statistics import ALPHA, Sample, within


def analyse(name: str, headline: Contrast, samples: Mapping[str, Sample], contrasts: int = 1) -> Sweep:
    """`samples` has the paired differences at each level. The test is never laxer than that of the `contrasts`."""
    family = max(len(samples), contrasts)
    values = in_order(samples)
    most = METRICS[headline.metric].most
    points = [
        SweepPoint(
            level=level,
            value=values[level],
            difference=samples[level].mean,
            ci95=within(samples[level].interval(), -most, most),
            detectable=samples[level].p * family < ALPHA,
        )
        for level in values
    ]
    flips = tuple(_flips(points))
    return Sweep(name=name, points=tuple(points), flips=flips, sentence=_sentence(name, headline, points, flips))


def in_order(levels: Iterable[str]) -> dict[str, float | None]:
    """The levels with their numbers, the least first. Unless all are numbers they stay as given, with none."""
    numbers = {level: _number_in(level) for level in levels}
    if None in numbers.values():
        return dict.fromkeys(numbers)
    return dict(sorted(numbers.items(), key=lambda entry: entry[1] or 0))


def who_wins(winners: WinnerMap, rivals: Iterable[str] = ()) -> str:
    """The best arm at each level of a sweep, and where one clear winner gives way to another.

    If some of the `rivals` were not swept, it names the arms that were.
    """
    (name,) = winners.cells[0].levels
    cells = {cell.levels[name]: cell for cell in winners.cells}
    values, places = in_order(cells), dict[str, list[str]]()
    for level, cell in cells.items():
        places.setdefault(f"'{cell.winner}'" if cell.clear else "unsettled", []).append(value_in(level))
    swept = winners.cells[0].means
    among = "" if set(rivals) <= set(swept) else f" of {joined([repr(arm) for arm in swept])}"
    parts = [f"By {name}, the best{among} is {'; '.join(f'{who} at {joined(at)}' for who, at in places.items())}."]
    for before, after in pairwise(level for level, cell in cells.items() if cell.clear):
        old, new = cells[before].winner, cells[after].winner
        between = list(cells)[list(cells).index(before) : list(cells).index(after) + 1]
        gaps = [(values[level], cells[level].means[new] - cells[level].means[old]) for level in between]
        if old != new and (near := _crossing(gaps)) is not None:
            parts.append(f"'{new}' overtakes '{old}' near {_roughly(near)}.")
    return " ".join(parts)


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
            near = _crossing([(point.value, point.difference) for point in points[first : last + 1]])
            yield Flip(before=points[first].level, after=points[last].level, near=near)


def _crossing(points: Sequence[tuple[float | None, float]]) -> float | None:
    """Where the straight lines between a difference's means first cross zero."""
    for (left, before), (right, after) in pairwise(points):
        if left is not None and right is not None and before * after <= 0 and before:
            return left + (right - left) * before / (before - after)
    return None


def _roughly(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.10g}"


def _sentence(name: str, headline: Contrast, points: Sequence[SweepPoint], flips: Sequence[Flip]) -> str:
    sides: dict[str, list[str]] = {}
    for point in points:
        side = ("higher" if point.difference > 0 else "lower") if point.detectable else "unsettled"
        sides.setdefault(side if any(point.ci95) else "the same", []).append(value_in(point.level))
    verdicts = "; ".join(f"{side} at {joined(values)}" for side, values in sides.items())
    parts = [f"By {name}, {METRICS[headline.metric].label} of '{headline.a}' against '{headline.b}' is {verdicts}."]
    for flip in flips if points[0].value is not None else ():
        near = "" if flip.near is None else f", near {_roughly(flip.near)}"
        parts.append(f"It flips between {value_in(flip.before)} and {value_in(flip.after)}{near}.")
    return " ".join(parts)
