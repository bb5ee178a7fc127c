"""Lays a run out in lanes. Places along a lane are percentages, so that it fits any width."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from factory.lab.audit.finding import Finding
from factory.report.places import EVENTS_A_PAGE, Places
from factory.wording import clock, counted, duration, gist
from factory.world import events as e
from factory.world.ledger import CATEGORIES

# A log longer than one page keeps one mark of a kind in each of this many columns of a lane.
COLUMNS = 200
MAX_ROWS = 4
_TICK_SECONDS = (1, 10, 60, 300, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400)
_ROWED = ("session", "need")


@dataclass(frozen=True)
class Mark:
    """A moment, or with an `end` a stretch of time."""

    kind: str
    lane: str
    t: float
    seq: int
    label: str
    end: float | None = None
    # A mail's recipient, and the name written on a need's bar.
    to: str = ""
    name: str = ""
    # Empty where the log does not say. The agent's latest turn then does.
    session: str = ""


@dataclass(frozen=True)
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
    marks: list[Placed] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    ticks: list[tuple[float, str]]
    kinds: set[str]
    is_thinned: bool


def marks_of(log: Sequence[e.Stamped], findings: Iterable[Finding], places: Places) -> list[Mark]:
    """In the order of time."""
    times = {event.seq: event.t for event in log}
    found = [
        Mark("finding", f.agent, times[f.events[-1]], f.events[-1], f"{f.id} {f.kind}: {gist(f.detail)}")
        for f in findings
        if f.events
    ]
    moments = (mark for event in log if (mark := _moment(event)))
    return sorted([*_stretches(log, places), *moments, *found], key=lambda mark: mark.t)


def lay_out(
    marks: Iterable[Mark], team: Sequence[str], places: Places, start: float, end: float, events: int
) -> Timeline:
    """The part from `start` to `end`, in which the log has that many `events`."""
    scale, is_thinned = 100 / ((end - start) or 1), events > EVENTS_A_PAGE
    lanes = {name: Lane(name) for name in ("customer", *team, "learner")}
    row_ends: defaultdict[str, list[float]] = defaultdict(list)
    # Each session's row, and that of each lane's latest turn.
    rows: dict[str, int] = {}
    busy_rows: dict[str, int] = {}
    taken: set[tuple[str, str, int]] = set()
    for mark in marks:
        if mark.t > end:
            break
        if (until := mark.t if mark.end is None else mark.end) < start:
            continue
        x = (max(mark.t, start) - start) * scale
        width = (min(until, end) - start) * scale - x
        if is_thinned and width < 100 / COLUMNS:
            cell = _cell_of(mark, x)
            if cell in taken:
                continue
            taken.add(cell)
            width = min(100 / COLUMNS, 100 - x)
        lane = lanes.get(mark.lane) or lanes.setdefault(mark.lane, Lane(mark.lane))
        if mark.kind in _ROWED:
            rows[mark.session] = row = _free_row(row_ends[mark.lane], mark.t, until)
        elif mark.session and mark.end is not None:
            row = busy_rows[mark.lane] = rows.get(mark.session, 0)
        else:
            row = rows.get(mark.session, 0) if mark.session else busy_rows.get(mark.lane, 0)
        lane.rows = max(lane.rows, row + 1)
        lane.marks.append(Placed(mark, places.of(mark.seq), round(x, 3), round(max(width, 0.08), 3), row))
    kinds = {placed.mark.kind for lane in lanes.values() for placed in lane.marks}
    return Timeline(
        [lane for lane in lanes.values() if lane.marks or lane.name in team], _ticks(start, end), kinds, is_thinned
    )


def _moment(event: e.Stamped) -> Mark | None:
    def mark(kind: str, lane: str, label: str, to: str = "") -> Mark:
        return Mark(kind, lane, event.t, event.seq, label, to=to, session=getattr(event, "session", ""))

    match event:
        case e.MailSent():
            return mark(
                "mail", event.sender, f"Mail from {event.sender} to {event.to}: {gist(event.subject)}", event.to
            )
        case e.Pushed():
            return mark("push", event.agent, f"{event.agent} pushes {event.new[:7]}")
        case e.Compacted():
            return mark(
                "compaction", event.agent, f"{event.tokens_before:,} tokens compacted to {event.tokens_after:,}"
            )
        case e.SessionEnded(lost=True):
            return mark("loss", event.agent, f"Session {event.session} is lost ({event.reason})")
        case e.HazardHit():
            return mark("hazard", event.agent, f"{event.agent} hits the hazard {event.hazard}")
        case e.LessonChanged() if event.change != "updated":
            label = f"{event.lesson_kind.capitalize()} {event.change} for {event.owner or 'all'}: {gist(event.text)}"
            return mark("lesson", "learner", label)
    return None


def _stretches(log: Sequence[e.Stamped], places: Places) -> Iterator[Mark]:
    """What is still open when the log ends runs to its end."""
    last = log[-1].t if log else 0.0
    for session, stretches in places.stretches.items():
        first = stretches[0].events[0]
        end = next((event.t for event in stretches[-1].events if isinstance(event, e.SessionEnded)), last)
        label = f"Session {session}, {duration(end - first.t)}"
        yield Mark("session", first.agent, first.t, first.seq, label, end, session=session)
    delivered = {event.need: event.t for event in log if isinstance(event, e.NeedDelivered)}
    turns: dict[str, e.TurnStarted] = {}
    learning: e.LearnerStarted | None = None
    for event in log:
        if isinstance(event, e.TurnStarted):
            turns[event.session] = event
            if waited := event.queued_seconds:
                yield Mark("queueing", event.agent, event.t - waited, event.seq, f"Queued for {waited:.0f}s", event.t)
        elif isinstance(event, e.TurnEnded):
            turn = turns.pop(event.session, event)
            label = f"Turn ({event.category}), {event.prompt_tokens:,} tokens in context"
            yield Mark(event.category, event.agent, turn.t, turn.seq, label, event.t, session=event.session)
        elif isinstance(event, e.LearnerStarted):
            learning = event
        elif isinstance(event, e.LearnerEnded) and learning:
            label = f"The learner reads {counted(len(event.batches), 'batch', 'batches')}"
            yield Mark("learning", "learner", learning.t, event.seq, label, event.t)
        elif isinstance(event, e.NeedArrived):
            fate = f"closed at {clock(delivered[event.need])}" if event.need in delivered else "never closed"
            label = f"Need {event.need}, {fate}: {gist(event.title)}"
            yield Mark("need", "customer", event.t, event.seq, label, delivered.get(event.need, last), name=event.need)


def _cell_of(mark: Mark, x: float) -> tuple[str, str, int]:
    """A glyph is three columns wide. Turns of every category share a strip, where the first stands for its column."""
    column = int(x * COLUMNS / 100)
    if mark.end is None:
        return mark.lane, mark.kind, column // 3
    return mark.lane, "turn" if mark.kind in CATEGORIES else mark.kind, column


def _free_row(ends: list[float], start: float, end: float) -> int:
    row = next((row for row, taken_until in enumerate(ends) if taken_until <= start), len(ends))
    if row == MAX_ROWS:
        row = ends.index(min(ends))
    ends[row : row + 1] = [end]
    return row


def _ticks(start: float, end: float) -> list[tuple[float, str]]:
    span = (end - start) or 1
    step = next((step for step in _TICK_SECONDS if span / step <= 9), 86_400 * int(span / 86_400 / 8 + 1))
    moments = range(-int(-start // step) * step, int(start + span * 0.97) + 1, step)
    return [(round((t - start) / span * 100, 3), _tick_label(t, step)) for t in moments]


def _tick_label(t: int, step: int) -> str:
    if step >= 3600:
        return f"{t // 86_400}d" if step >= 86_400 else f"{t // 3600}h"
    return clock(t)[:-3] if step >= 60 else clock(t)
