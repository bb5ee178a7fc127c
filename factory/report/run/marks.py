"""What a timeline shows of a log."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from factory.audit.finding import Finding
from factory.report.run.places import Places
from factory.report.run.verdict import closings_of
from factory.wording import clock, counted, duration, gist
from factory.world import events as e


# Not frozen, which would triple the cost of making one.
@dataclass(slots=True)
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
    # For a session's bar and its turns, which share a row.
    session: str = ""

    @property
    def until(self) -> float:
        return self.t if self.end is None else self.end


def marks_of(log: Sequence[e.Stamped], findings: Iterable[Finding], places: Places) -> list[Mark]:
    """A log's marks, in the order of time."""
    found = [_finding(finding, log[finding.events[-1] - 1]) for finding in findings if finding.events]
    moments = [mark for event in log if (mark := _moment(event))]
    return sorted([*_stretches(log, places), *moments, *found], key=lambda mark: mark.t)


def marks_in_each(spans: Iterable[tuple[float, float]], marks: Sequence[Mark]) -> Iterator[list[Mark]]:
    """The marks that touch each of some consecutive spans of time."""
    touching: list[Mark] = []
    seen = 0
    for start, end in spans:
        begun = bisect_right(marks, end, lo=seen, key=lambda mark: mark.t)
        touching = [mark for mark in (*touching, *marks[seen:begun]) if mark.until >= start]
        seen = begun
        yield touching


def _finding(finding: Finding, event: e.Stamped) -> Mark:
    label = f"{finding.id} {finding.kind}{' (uncertain)' * finding.uncertain}: {gist(finding.detail)}"
    return Mark("uncertain" if finding.uncertain else "finding", finding.agent, event.t, event.seq, label)


def _moment(event: e.Stamped) -> Mark | None:
    match event:
        case e.MailSent():
            label = f"Mail from {event.sender} to {event.to}: {gist(event.subject)}"
            return Mark("mail", event.sender, event.t, event.seq, label, to=event.to)
        case e.Pushed():
            return Mark("push", event.agent, event.t, event.seq, f"{event.agent} pushes {event.new[:7]}")
        case e.Compacted():
            return _in_session(
                "compaction", event, f"{event.tokens_before:,} tokens compacted to {event.tokens_after:,}"
            )
        case e.SessionEnded(lost=True):
            return _in_session("loss", event, f"Session {event.session} is lost ({event.reason})")
        case e.HazardHit():
            return _in_session("hazard", event, f"{event.agent} hits the hazard {event.hazard}")
        case e.LessonChanged() if event.change != "updated":
            label = f"{event.lesson_kind.capitalize()} {event.change} for {event.owner or 'all'}: {gist(event.text)}"
            return Mark("lesson", "learner", event.t, event.seq, label)
    return None


def _in_session(kind: str, event: e.InSession, label: str) -> Mark:
    return Mark(kind, event.agent, event.t, event.seq, label)


def _stretches(log: Sequence[e.Stamped], places: Places) -> Iterator[Mark]:
    """What is still open when the log ends runs to its end."""
    last = log[-1].t if log else 0.0
    for session, stretches in places.stretches.items():
        first = stretches[0].events[0]
        end = next((event.t for event in stretches[-1].events if isinstance(event, e.SessionEnded)), last)
        label = f"Session {session}, {duration(end - first.t)}"
        yield Mark("session", first.agent, first.t, first.seq, label, end, session=session)
    delivered = {need: closing.t for need, closing in closings_of(log).items()}
    turns: dict[str, e.TurnStarted] = {}
    learning: e.LearnerStarted | None = None
    for event in log:
        if isinstance(event, e.TurnStarted):
            turns[event.session] = event
            if waited := event.queued_seconds:
                start, label = event.t - waited, f"Queued for {waited:.0f}s"
                yield Mark("queueing", event.agent, start, event.seq, label, event.t, session=event.session)
        elif isinstance(event, e.TurnEnded):
            turn = turns.pop(event.session, event)
            label = f"Turn ({event.category}), {event.prompt_tokens:,} tokens in context"
            yield Mark(event.category, event.agent, turn.t, turn.seq, label, event.t, session=event.session)
        elif isinstance(event, e.LearnerStarted):
            learning = event
        elif isinstance(event, e.LearnerEnded) and learning:
            label = f"The learner reads {counted(len(event.batches), 'segment')}"
            yield Mark("learning", "learner", learning.t, event.seq, label, event.t)
            learning = None  # what is left at the run's end is read with no start, and in no time
        elif isinstance(event, e.NeedArrived):
            fate = f"closed at {clock(delivered[event.need])}" if event.need in delivered else "never closed"
            label = f"Need {event.need}, {fate}: {gist(event.title)}"
            yield Mark("need", "customer", event.t, event.seq, label, delivered.get(event.need, last), name=event.need)
