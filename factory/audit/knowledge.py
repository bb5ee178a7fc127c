"""Where a fact stood for an agent at a turn: in its context, lost at a boundary, or never seen."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from factory.audit.evidence import Evidence, seq_of
from factory.transcript.messages import Message
from factory.world import events as e

LOSSES = ("masked", "compacted", "session-ended", "other-session")


@dataclass(frozen=True)
class Fact:
    """Something that an agent needed to know. Two facts with the same words are the same."""

    words: str
    # Whether a system or user message gives it, and whether a text in a tool call or its output does.
    is_told: Callable[[Message], object] = field(compare=False)
    is_in: Callable[[str], object] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Sighting:
    seq: int
    session: str
    message: int
    # The call whose output showed it, which a mask can hide.
    call: str = ""


@dataclass(frozen=True)
class Whereabouts:
    # `in-context`, `never-seen`, or one of `LOSSES`.
    fate: str
    # Where the agent had last seen the fact, and the event that took it out of view.
    seen: Sighting | None = None
    dropped_at: int | None = None


class Knowledge:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._sightings: dict[tuple[str, Fact], list[Sighting]] = {}

    def turn_at(self, agent: str, seq: int) -> e.TurnStarted | None:
        is_own = self._evidence.in_lane(agent, seq)
        return self._evidence.before(seq, e.TurnStarted, lambda turn: is_own(turn) and turn.purpose == "work")

    def whereabouts(self, fact: Fact, turn: e.TurnStarted) -> Whereabouts:
        evidence = self._evidence
        if (turn.agent, fact) not in self._sightings:
            self._sightings[turn.agent, fact] = sorted(self._find(turn.agent, fact), key=lambda seen: seen.seq)
        sightings = [seen for seen in self._sightings[turn.agent, fact] if seen.seq < turn.seq]
        held = [seen for seen in sightings if seen.session == turn.session and _has(turn, seen.message)]
        if in_view := [seen for seen in held if not self._mask_of(seen, turn)]:
            return Whereabouts("in-context", in_view[-1])
        if not sightings:
            return Whereabouts("never-seen")
        if (seen := sightings[-1]) in held:
            return Whereabouts("masked", seen, seq_of(self._mask_of(seen, turn)))
        if seen.session == turn.session:
            without = evidence.after(
                seen.seq + 1, e.TurnStarted, lambda t: not _has(t, seen.message), session=turn.session
            )
            cut = evidence.before((without or turn).seq, e.Compacted, session=turn.session)
            return Whereabouts("compacted", seen, seq_of(cut))
        ended = evidence.after(seen.seq, e.SessionEnded, session=seen.session)
        if ended and ended.seq < turn.seq:
            return Whereabouts("session-ended", seen, ended.seq)
        return Whereabouts("other-session", seen)

    def _find(self, agent: str, fact: Fact) -> Iterator[Sighting]:
        for seq, session, message in self._told[agent]:
            if fact.is_told(message):
                yield Sighting(seq, session, message.number)
        for tool in self._evidence.of(e.ToolRan):
            if fact.is_in and tool.agent == agent:
                if fact.is_in("\n".join(map(str, tool.arguments.values()))):
                    yield Sighting(tool.seq, tool.session, tool.message)
                elif fact.is_in(tool.output):
                    yield Sighting(tool.seq, tool.session, tool.message, tool.call)

    def _mask_of(self, seen: Sighting, turn: e.TurnStarted) -> e.Masked | None:
        if not seen.call:
            return None
        return self._evidence.before(turn.seq, e.Masked, lambda mask: seen.call in mask.calls, session=turn.session)

    @cached_property
    def _told(self) -> dict[str, list[tuple[int, str, Message]]]:
        told = defaultdict(list)
        for added in self._evidence.of(e.MessageAdded):
            told[added.agent].append((added.seq, added.session, Message.from_json(added.message)))
        return told


def _has(turn: e.TurnStarted, message: int) -> bool:
    return any(first <= message <= last for first, last in turn.context)
