"""Lays a run out in lanes. Places along a lane are percentages, so that it fits any width."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from factory.report.run.marks import Mark
from factory.report.run.places import Places
from factory.wording import clock
from factory.world.timesheet import CATEGORIES

# A thinned timeline keeps one mark of a kind in each of this many columns of a lane.
COLUMNS = 200
# The percentage of a lane that a glyph covers at the narrowest. The stylesheet shrinks glyphs to hold to it.
GLYPH_WIDTH = 1.8
# Of bars, and again of glyphs, in a lane.
MAX_ROWS = 12
_TICK_SECONDS = (1, 10, 60, 300, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400)
_ROWED = ("session", "need")


@dataclass(slots=True)
class Placed:
    mark: Mark
    href: str
    x: float
    width: float
    row: int


@dataclass
class Lane:
    name: str
    rows: int = 1
    glyph_rows: int = 0
    marks: list[Placed] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    ticks: list[tuple[float, str]]
    kinds: set[str]
    is_thinned: bool


def lay_out(
    marks: Iterable[Mark], team: Sequence[str], places: Places, start: float, end: float, *, is_thinned: bool = False
) -> Timeline:
    """A mark that reaches beyond `start` or `end` is cut off there."""
    scale = 100 / ((end - start) or 1)
    lanes = {name: Lane(name) for name in ("customer", *team, "learner")}
    row_ends: defaultdict[str, list[float]] = defaultdict(list)
    glyph_ends: defaultdict[str, list[float]] = defaultdict(list)
    session_rows: dict[str, int] = {}
    taken: set[tuple[str, str, int]] = set()
    for mark in marks:
        x = (max(mark.t, start) - start) * scale
        width = (min(mark.until, end) - start) * scale - x
        if is_thinned and width < 100 / COLUMNS:
            cell = _cell_of(mark, x)
            if cell in taken:
                continue
            taken.add(cell)
            width = min(100 / COLUMNS, 100 - x)
        lane = lanes.get(mark.lane) or lanes.setdefault(mark.lane, Lane(mark.lane))
        if mark.end is None:
            row = _free_row(glyph_ends[mark.lane], x, x + GLYPH_WIDTH)
            lane.glyph_rows = max(lane.glyph_rows, row + 1)
        elif mark.kind in _ROWED:
            row = session_rows[mark.session] = _free_row(row_ends[mark.lane], mark.t, mark.until)
            lane.rows = max(lane.rows, row + 1)
        else:
            row = session_rows.get(mark.session, 0) if mark.session else 0
        lane.marks.append(Placed(mark, places.of(mark.seq), round(x, 3), round(max(width, 0.08), 3), row))
    kinds = {placed.mark.kind for lane in lanes.values() for placed in lane.marks}
    shown = [lane for lane in lanes.values() if lane.marks or lane.name in team]
    return Timeline(shown, ticks_between(start, end), kinds, is_thinned)


def _cell_of(mark: Mark, x: float) -> tuple[str, str, int]:
    """A glyph is four columns wide. Turns of every category share a strip, where the first stands for its column."""
    column = int(x * COLUMNS / 100)
    if mark.end is None:
        return mark.lane, mark.kind, column // 4
    return mark.lane, "turn" if mark.kind in CATEGORIES else mark.kind, column


def _free_row(ends: list[float], start: float, end: float) -> int:
    row = next((row for row, taken_until in enumerate(ends) if taken_until <= start), len(ends))
    if row == MAX_ROWS:
        row = ends.index(min(ends))
    ends[row : row + 1] = [end]
    return row


def ticks_between(start: float, end: float) -> list[tuple[float, str]]:
    """Each tick's place, as a percentage, and its label."""
    span = (end - start) or 1
    step = next((step for step in _TICK_SECONDS if span / step <= 9), 86_400 * int(span / 86_400 / 8 + 1))
    moments = range(math.ceil(start / step) * step, int(start + span * 0.97) + 1, step)
    return [(round((t - start) / span * 100, 3), _tick_label(t, step)) for t in moments]


def _tick_label(t: int, step: int) -> str:
    if step >= 3600:
        return f"{t // 86_400}d" if step >= 86_400 else f"{t // 3600}h"
    return clock(t)[:-3] if step >= 60 else clock(t)
