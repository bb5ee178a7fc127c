"""An experiment's plots, as SVG text. The same results give the same bytes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from itertools import cycle
from textwrap import fill

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from factory.experiments.analyse.results import Headline, Interval, Metric, Results, Sweep, WinnerMap
from factory.experiments.analyse.sentences import arm_label, shown
from factory.report.plots import NARROW_INCHES
from factory.wording import counted

# Okabe and Ito's, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
_GREY = "#666666"
_WIDTH_INCHES = 7.5
# What fits on a line of a narrow plot.
_NARROW_CHARACTERS = 48
_STYLE = {
    "svg.hashsalt": "factory",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# By unit: the factor to plot a figure with, and the name of the result.
_SCALES = {
    "dollars": (1, ", dollars"),
    "share": (100, ", %"),
    "seconds": (1 / 3600, ", hours"),
    "tokens": (1e-3, ", thousands"),
    "count": (1, ""),
}

# A label, a figure, its interval and a colour.
_Row = tuple[str, float, Interval, str]


def means_plot(results: Results, metric: str, *, is_narrow: bool = False) -> str:
    """Each arm's mean and its 95% interval."""
    first_factor = next(iter(results.factors))
    colours = dict(zip(results.factors[first_factor], cycle(COLOURS)))
    rows = [
        (arm_label(arm), arm.means[metric].mean, arm.means[metric].ci95, colours[arm.levels[first_factor]])
        for arm in results.arms
    ]
    with _drawing(results, _height_of(rows, is_narrow), is_narrow) as (axes, svg):
        _draw_intervals(axes, rows, results.metrics[metric], is_narrow)
    return svg.getvalue()


def contrasts_plot(results: Results, metric: str, *, is_narrow: bool = False) -> str:
    """Each difference and its 95% interval. Those that are not detectable after correction are grey."""
    rows = [
        (f"{c.a}  vs  {c.b}", c.difference, c.ci95, COLOURS[0] if c.detectable else _GREY)
        for c in results.contrasts
        if c.metric == metric
    ]
    with _drawing(results, _height_of(rows, is_narrow), is_narrow) as (axes, svg):
        axes.axvline(0, color=_GREY, linewidth=0.8)
        _draw_intervals(axes, rows, results.metrics[metric], is_narrow)
        axes.set_xlabel(_fitted(f"difference in {axes.get_xlabel()}; grey: not detectable", is_narrow))
    return svg.getvalue()


def curves_plot(results: Results, metric: str, *, is_narrow: bool = False) -> str:
    """A line for each arm over the scenario's needs, in a band of its 95% interval."""
    scale, unit = _SCALES[results.metrics[metric].unit]
    curves = [curve for curve in results.curves if curve.metric == metric]
    with _drawing(results, 3.4 + 0.2 * len(curves) * is_narrow, is_narrow) as (axes, svg):
        for curve, colour, marker in zip(curves, cycle(COLOURS), cycle("os^Dv")):
            needs = range(1, len(curve.points) + 1)
            lows, highs = ([max(point.ci95[end], 0) * scale for point in curve.points] for end in (0, 1))
            axes.fill_between(needs, lows, highs, color=colour, alpha=0.12, linewidth=0)
            means = [point.mean * scale for point in curve.points]
            axes.plot(needs, means, color=colour, marker=marker, markersize=3.5, label=curve.arm)
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.set(xlabel="need", ylabel=f"{results.metrics[metric].label} for each need{unit}", ylim=(0, None))
        axes.legend(frameon=False, ncols=1 if is_narrow else 4, loc="lower center", bbox_to_anchor=(0.5, 1))
    return svg.getvalue()


def winners_plot(results: Results, winners: WinnerMap) -> str:
    """A cell for each setting of the other factors: its winner and that one's mean. Pale where the lead is unclear."""
    colours = dict(zip(winners.cells[0].means, cycle(COLOURS)))
    places = [cell.place for cell in winners.cells]
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
    metric = results.metrics[winners.metric]
    with _drawing(results, 1.3 + 0.5 * len(rows)) as (axes, svg):
        for cell, (row, column) in zip(winners.cells, places, strict=True):
            x, y, mean = columns.index(column), rows.index(row), cell.means[cell.winner]
            colour = _GREY if cell.is_tie else colours[cell.winner]
            axes.add_patch(Rectangle((x - 0.49, y - 0.47), 0.98, 0.94, color=colour, alpha=0.6 if cell.clear else 0.18))
            axes.text(x, y, f"{cell.verdict}\n{shown(mean, metric)}", ha="center", va="center")
        axes.set_xticks(range(len(columns)), columns)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
        axes.set_xlabel(f"best in {metric.label}; ?: not detectably ahead of all the others")
        key = [Patch(color=colour, alpha=0.6, label=level) for level, colour in colours.items()]
        axes.legend(handles=key, frameon=False, ncols=6, loc="lower center", bbox_to_anchor=(0.5, 1))
    return svg.getvalue()


def sensitivity_plot(results: Results, headline: Headline, *, is_narrow: bool = False) -> str:
    """A headline's difference under each plausible profile, in order of size. It needs a `sensitivity`."""
    assert headline.sensitivity
    contrast = headline.contrast
    scale, unit = _SCALES[results.metrics[contrast.metric].unit]
    differences = sorted(difference * scale for difference in headline.sensitivity.differences)
    with _drawing(results, 2.8, is_narrow) as (axes, svg):
        colours = [COLOURS[0] if difference * contrast.difference > 0 else COLOURS[1] for difference in differences]
        axes.bar(range(len(differences)), differences, color=colours)
        axes.axhline(0, color=_GREY, linewidth=0.8)
        axes.axhline(contrast.difference * scale, color="black", linestyle="--", label="default profile")
        axes.set(xticks=[], xlabel="plausible profiles", title=_fitted(f"{contrast.a}  vs  {contrast.b}", is_narrow))
        axes.set_ylabel(f"difference in {results.metrics[contrast.metric].label}{unit}")
        axes.legend(frameon=False)
    return svg.getvalue()


def sweep_plot(results: Results, headline: Headline, sweep: Sweep, *, is_narrow: bool = False) -> str:
    """A headline's difference at each level of a sweep, coloured by its sign, or grey if it is not detectable."""
    contrast = headline.contrast
    rows = [(p.level, p.difference, p.ci95, COLOURS[p.difference > 0] if p.detectable else _GREY) for p in sweep.points]
    with _drawing(results, _height_of(rows, is_narrow) + 0.3, is_narrow) as (axes, svg):
        axes.axvline(0, color=_GREY, linewidth=0.8)
        _draw_intervals(axes, rows, results.metrics[contrast.metric], is_narrow)
        axes.set_title(_fitted(f"{contrast.a}  vs  {contrast.b}", is_narrow))
        axes.set_xlabel(_fitted(f"difference in {axes.get_xlabel()}; grey: not detectable", is_narrow))
    return svg.getvalue()


def _fitted(text: str, is_narrow: bool) -> str:
    return fill(text, _NARROW_CHARACTERS, break_on_hyphens=False) if is_narrow else text


def _height_of(rows: Sequence[_Row], is_narrow: bool) -> float:
    lines = max(_fitted(label, is_narrow).count("\n") + 1 for label, *_ in rows)
    return 1 + (0.24 + 0.16 * lines * is_narrow) * len(rows)


def _draw_intervals(axes: Axes, rows: Sequence[_Row], metric: Metric, is_narrow: bool) -> None:
    """A narrow plot has each label above its interval, which leaves the whole width to the data."""
    scale, unit = _SCALES[metric.unit]
    for y, (_, middle, (low, high), colour) in enumerate(rows):
        axes.plot([low * scale, high * scale], [y, y], color=colour)
        axes.plot(middle * scale, y, "o", color=colour)
    if is_narrow:
        axes.set_yticks([])
        axes.locator_params(axis="x", nbins=4)
        for y, (label, *_) in enumerate(rows):
            place = axes.get_yaxis_transform()
            axes.text(0.02, y - 0.15, _fitted(label, True), transform=place, va="bottom", fontsize=8, in_layout=False)
    else:
        axes.set_yticks(range(len(rows)), [label for label, *_ in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.9 if is_narrow else -0.6), xlabel=f"{metric.label}{unit}")
    axes.grid(axis="x", alpha=0.25)


@contextmanager
def _drawing(results: Results, height_inches: float, is_narrow: bool = False) -> Iterator[tuple[Axes, StringIO]]:
    """The SVG is written as the block ends. Every plot says which mind it shows."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        width = NARROW_INCHES if is_narrow else _WIDTH_INCHES
        figure, svg = Figure((width, height_inches + 0.2), layout="constrained"), StringIO()
        yield figure.add_subplot(), svg
        source = f"Mind: {results.mind}. {', '.join(results.scenarios)}, {counted(len(results.seeds), 'seed')} an arm."
        figure.supxlabel(_fitted(source, is_narrow), x=0.99, ha="right", fontsize=8, color=_GREY)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
