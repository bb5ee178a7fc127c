"""A timeline's lanes as SVG in which every mark is a link. Marks are too many to go through a template."""

from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from factory.report.run.timeline import Placed, Timeline
from factory.wording import clock

_AXIS_PIXELS = 20
_GLYPH_PIXELS = 14
_BAR_PIXELS = 13
_TURN_PIXELS = 6
# A bar with its turns below it.
_ROW_PIXELS = _BAR_PIXELS + _TURN_PIXELS + 2
_MARGIN_PIXELS = 4
_BARS = ("session", "need", "learning")


@dataclass(frozen=True)
class Drawing:
    height: int
    # The height at which each lane's first row of bars runs.
    middles: dict[str, float]
    svg: Markup


def drawn(timeline: Timeline, base: str) -> Drawing:
    """A lane has its moments on top, stacked where they are close, and below them a row for each concurrent bar."""
    top, middles, svg = _AXIS_PIXELS, {}, []
    for lane in timeline.lanes:
        svg.append(f'<line class="grid" x2="100%" y1="{top}" y2="{top}"/>')
        top += _MARGIN_PIXELS + _GLYPH_PIXELS * lane.glyph_rows
        middles[lane.name] = top + _BAR_PIXELS / 2
        top += _ROW_PIXELS * lane.rows + _MARGIN_PIXELS
    for lane in () if timeline.is_thinned else timeline.lanes:
        svg += (
            f'<line class="sent" x1="{mail.x}%" x2="{mail.x}%" '
            f'y1="{_glyph_y(mail, middles[lane.name])}" y2="{middles[mail.mark.to]}"/>'
            for mail in lane.marks
            if mail.mark.to in middles
        )
    for lane in timeline.lanes:
        svg.append(f'<g class="lane" role="group" aria-label="{escape(lane.name)}">')
        for placed in lane.marks:
            mark, shape = placed.mark, _shape(placed, middles[lane.name])
            svg.append(
                f'<a class="{escape(mark.kind)}" href="{base}{placed.href}" tabindex="-1">'
                f"<title>{clock(mark.t)}  {escape(mark.label)}</title>{shape}</a>"
            )
        svg.append("</g>")
    return Drawing(top, middles, Markup("\n".join(svg)))


def _glyph_y(placed: Placed, middle: float) -> float:
    return middle - _BAR_PIXELS / 2 - _GLYPH_PIXELS * (placed.row + 0.5)


def _shape(placed: Placed, middle: float) -> str:
    mark, x = placed.mark, f'x="{placed.x}%"'
    if mark.end is None:
        return f'<use href="#glyph-{mark.kind}" {x} y="{_glyph_y(placed, middle)}"/>'
    top = middle - _BAR_PIXELS / 2 + _ROW_PIXELS * placed.row
    if mark.kind not in _BARS:
        return f'<rect {x} y="{top + _BAR_PIXELS}" width="{placed.width}%" height="{_TURN_PIXELS}"/>'
    box = f'{x} y="{top}" width="{placed.width}%" height="{_BAR_PIXELS}"'
    name = f'<svg {box}><text x="9" y="10">{escape(mark.name)}</text></svg>' if mark.name else ""
    return f'<rect {box} rx="3"/>{name}'
