"""A session's pages. Each holds every message that any of its turns had in context."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from factory.report.run.places import Stretch
from factory.simulation.record.summary import of_kind
from factory.transcript.messages import Message
from factory.wording import counted
from factory.world import events as e


@dataclass(slots=True)
class Entry:
    """A message with the events that made it, or a note between messages."""

    events: list[e.InSession] = field(default_factory=list)
    message: Message | None = None
    turn: e.TurnStarted | None = None
    reply: e.TurnEnded | None = None
    note: str = ""
    mails: Sequence[int] = ()
    hazards: list[str] = field(default_factory=list)

    @property
    def context(self) -> str:
        ranges = self.turn.context if self.turn else ()
        numbers = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in ranges)
        return f"{numbers} ({self.reply.prompt_tokens:,} tokens)" if self.reply else numbers


@dataclass(frozen=True)
class Outline:
    first: e.InSession
    end: e.SessionEnded | None
    turns: int
    peak_tokens: int


def outline_of(stretches: Sequence[Stretch]) -> Outline:
    events = [event for stretch in stretches for event in stretch.events]
    sizes = [turn.prompt_tokens for turn in of_kind(events, e.TurnEnded)]
    return Outline(events[0], next(iter(of_kind(events, e.SessionEnded)), None), len(sizes), max(sizes, default=0))


def entries_of(stretch: Stretch, messages: Mapping[int, Message]) -> list[Entry]:
    """Messages from earlier pages come first, and have no events."""
    entries = list(_own_entries(stretch, messages))
    own = {entry.message.number for entry in entries if entry.message}
    reach: defaultdict[int, int] = defaultdict(int)
    for entry in entries:
        for first, last in entry.turn.context if entry.turn else ():
            reach[first] = max(reach[first], last)
    earlier = {number for first, last in reach.items() for number in range(first, last + 1)} - own
    return [*(Entry(message=messages[number]) for number in sorted(earlier) if number in messages), *entries]


def _own_entries(stretch: Stretch, messages: Mapping[int, Message]) -> Iterator[Entry]:
    turn: Entry | None = None
    for event in stretch.events:
        match event:
            case e.ToolRan() if turn:
                turn.events.append(event)
            case e.HazardHit() if turn:
                turn.events.append(event)
                turn.hazards.append(event.hazard)
            case e.TurnStarted():
                turn = Entry([event], turn=event, note="This turn got no reply.")
                yield turn
            case e.TurnEnded():
                if turn is None or turn.reply:
                    turn = Entry()
                    yield turn
                turn.events.append(event)
                turn.message, turn.reply, turn.note = messages[event.message["number"]], event, ""
            case e.MessageAdded():
                yield Entry([event], messages[event.message["number"]])
            case e.MailTaken():
                yield Entry([event], note="Takes up", mails=event.mails)
            case e.MailHandled():
                yield Entry([event], note="Is finished with", mails=event.mails)
            case e.TurnQueued():
                pass
            case _:
                yield Entry([event], note=_note(event))


def _note(event: e.InSession) -> str:
    match event:
        case e.SessionStarted():
            return "The session starts."
        case e.SessionEnded():
            return f"The session {'is lost' if event.lost else 'ends'} ({event.reason})."
        case e.Compacted():
            return f"Compacted from {event.tokens_before:,} to {counted(event.tokens_after, 'token')}."
        case e.Masked():
            return f"From here on, the context has a stub in place of {counted(len(event.calls), 'more output')}."
        case e.Archived():
            return f"Archived as {event.batch}."
    return event.kind
