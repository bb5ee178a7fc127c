"""Context size over time, a panel for each agent: the signature of a shape."""

from collections import defaultdict
from collections.abc import Sequence
from io import StringIO
from itertools import pairwise

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import FuncFormatter

from factory.report.run.timeline import ticks_between
from factory.wording import compact, gist
from factory.world import events as e

# Past this many turns of an agent, each column shows its largest context.
COLUMNS = 900
MAX_PANELS = 12
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "factory",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#cccccc",
    "grid.color": "#dddddd",
    "ytick.left": False,
}


def context_svg(
    log: Sequence[e.Stamped], mind: str, *, seconds: float, tokens: int, inches: float = 11.5
) -> str | None:
    """The axes reach to `seconds` and `tokens`, so that several runs can share a scale. None with no turns."""
    turns: defaultdict[str, list[e.TurnEnded]] = defaultdict(list)
    for event in log:
        if isinstance(event, e.TurnEnded):
            turns[event.agent].append(event)
    if not turns:
        return None
    team = list(log[0].team) if isinstance(log[0], e.RunStarted) else []
    agents = [agent for agent in dict.fromkeys([*team, *turns]) if agent in turns][:MAX_PANELS]
    height = 0.5 + 0.82 * len(agents)
    # At full width, the axes line up with the timeline's.
    left = max(0.078, 0.5 / inches)
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(inches, height))
        figure.subplots_adjust(left, 0.45 / height, 1 - 0.09 / inches, 1 - 0.2 / height, hspace=0.42)
        for agent, axes in zip(agents, figure.subplots(len(agents), sharex=True, squeeze=False)[:, 0], strict=True):
            for points in _outlines(turns[agent], seconds):
                # `fill` would walk every segment for limits, which are set below.
                axes.add_artist(Polygon(points, facecolor="#0072b255", edgecolor="#0072b2", linewidth=0.8))
            axes.set(xlim=(0, max(seconds, 1)), ylim=(0, max(tokens, 1) * 1.04), yticks=(0, max(tokens, 1)))
            axes.set_title(gist(ascii(agent)[1:-1], 40), loc="left", fontsize=9, fontweight="bold", pad=3)
            axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
            axes.grid(axis="y", linewidth=0.6)
        ticks = ticks_between(0, seconds)[:: 1 if inches > 5 else 2]
        axes.set_xticks([x * max(seconds, 1) / 100 for x, _ in ticks], [label for _, label in ticks])
        axes.set_xlabel(f"time (mind: {gist(ascii(mind)[1:-1], 50)})")
        svg = StringIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    return svg.getvalue()


def _outlines(turns: Sequence[e.TurnEnded], seconds: float) -> list[list[tuple[float, float]]]:
    """One outline for an agent, or one for each of its sessions where they work at once."""
    if len(turns) > COLUMNS or all(turn.t - turn.seconds >= before.t for before, turn in pairwise(turns)):
        return [_outline(turns, seconds)]
    sessions = dict.fromkeys(turn.session for turn in turns)
    return [_outline([turn for turn in turns if turn.session == session], seconds) for session in sessions]


def _outline(turns: Sequence[e.TurnEnded], seconds: float) -> list[tuple[float, float]]:
    """The line of an agent's context size. It falls to nothing where the agent changes session."""
    points: list[tuple[float, float]] = []
    if len(turns) > COLUMNS:
        width, peaks = max(seconds, 1) / COLUMNS, defaultdict[int, int](int)
        for turn in turns:
            peaks[int(turn.t / width)] = max(peaks[int(turn.t / width)], turn.prompt_tokens)
        points = [((column + side) * width, peaks[column]) for column in range(COLUMNS + 1) for side in (0, 1)]
    else:
        for before, turn in zip([None, *turns], turns, strict=False):
            start = turn.t - turn.seconds
            if before and before.session == turn.session:
                points.append((start, before.prompt_tokens))
            elif before:
                points += [(before.t, 0), (start, 0)]
            points += [(start, turn.prompt_tokens), (turn.t, turn.prompt_tokens)]
    return [(points[0][0], 0), *points, (points[-1][0], 0)]
