"""The past: the stored log that a replay, a fork or a resume follows.

Commands, mail and git are executed again, and what comes of them is compared with the record. Durations, the
learner's output and the frame's own wording are taken from it, so that a later release is free to change those.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any, TypeVar

from factory.world import events as e

E = TypeVar("E", bound=e.Stamped)

# What the frame made of an event is copied from the record, however many of them today's code would write.
COPIED = (e.LessonChanged, e.HazardHit)
# Fields that hold the frame's wording or its bookkeeping.
_NOT_COMPARED: dict[type[e.Stamped], tuple[str, ...]] = {
    e.RunStarted: ("version", "mind"),
    e.RunEnded: ("reason", "seconds", "tokens"),
    e.Amended: ("changes",),
    e.MailRefused: ("reason",),
    e.TurnEnded: ("cached_tokens", "written_tokens"),
    e.Compacted: ("tokens_before", "tokens_after"),
    e.LearnerEnded: ("tokens", "output_tokens", "failed"),
}


@dataclass(frozen=True)
class Difference:
    seq: int
    detail: str
    # The event in each log, or None where that log has ended.
    recorded: dict[str, Any] | None
    replayed: dict[str, Any] | None

    def fields(self) -> list[str]:
        """Lines that show each field which differs, from shortly before the place where it does."""
        old, new, lines = self.recorded or {}, self.replayed or {}, []
        if old.get("kind") != new.get("kind"):
            return [f"  recorded: {json.dumps(self.recorded):.400}", f"  replayed: {json.dumps(self.replayed):.400}"]
        for key in (key for key in old | new if old.get(key) != new.get(key)):
            then, now = json.dumps(old.get(key)), json.dumps(new.get(key))
            start = max(sum(1 for _ in takewhile(bool, map(eq, then, now))) - 100, 0)
            lines += [f"  {key}", f"    recorded: {then[start:]:.400}", f"    replayed: {now[start:]:.400}"]
        return lines


class Diverged(Exception):
    """Executing a run again gave something other than its record."""

    def __init__(self, difference: Difference) -> None:
        super().__init__(f"at event {difference.seq}, {difference.detail}")
        self.difference = difference


class Past:
    def __init__(
        self,
        lines: Sequence[bytes] = (),
        events: Sequence[e.Stamped] = (),
        *,
        compares_outputs: bool = False,
        compares_scores: bool = False,
    ) -> None:
        """`events` are the `lines`, parsed. What is not compared is taken from the record, and noted if it differs."""
        self.lines = lines
        self.events = events
        # For a fork that changes nothing: the calls that came after the past in its parent, by event.
        self.expected_calls: dict[int, e.ToolRan] = {}
        self.compares_outputs = compares_outputs
        self._compares_scores = compares_scores
        # For the user: where today's execution differed in a way that does not stop it.
        self.notes: list[str] = []
        self.changed_outputs: list[int] = []
        self._by_kind: defaultdict[type, list[Any]] = defaultdict(list)
        for event in events:
            self._by_kind[type(event)].append(event)
        self.messages = {(added.session, added.message["number"]): added for added in self.of(e.MessageAdded)}
        self.turns = {(turn.session, turn.message["number"]): turn for turn in self.of(e.TurnEnded)}
        self.calls = {(ran.session, ran.call): ran for ran in self.of(e.ToolRan)}
        self.mails = {mail.number: mail for mail in self.of(e.MailSent)}
        self.learner_jobs = {ended.batches[0]: ended for ended in self.of(e.LearnerEnded)}
        # Such a run goes on by the rules of its own release, which its recorded replies rely on.
        self.is_version_1 = any(start.version == 1 for start in self.of(e.RunStarted))

    def of(self, kind: type[E]) -> list[E]:
        return self._by_kind[kind]

    @property
    def ends_at(self) -> float:
        return self.events[-1].t if self.events else 0.0

    def overhang(self, now: float) -> float:
        """How much longer something must last whose end is not on record, so as to end after the record does."""
        return self.ends_at - now + 1 if now < self.ends_at else 0

    def check(self, seq: int, line: bytes) -> None:
        """Raises `Diverged` unless a line that today's code would log says what the recorded one does."""
        if line == self.lines[seq - 1]:
            return
        recorded, today = json.loads(self.lines[seq - 1]), json.loads(line)
        if recorded["kind"] != today["kind"]:
            detail = f"the record has `{recorded['kind']}` and the execution `{today['kind']}`"
            raise Diverged(Difference(seq, detail, recorded, today))
        event = self.events[seq - 1]
        free = set(_NOT_COMPARED.get(type(event), ()))
        if isinstance(event, e.Scored) and not self._compares_scores:
            free = recorded.keys() - {"seq", "t", "origin"}
            if changed := [name for name, is_met in event.met.items() if today["met"].get(name) != is_met]:
                self.notes.append(f"scored today, the verdict on {', '.join(changed)} would be the opposite")
        # A field that the record lacks was added by a later release.
        if fields := [key for key in recorded if key not in free and recorded[key] != today.get(key)]:
            raise Diverged(Difference(seq, f"they differ in {', '.join(fields)}", recorded, today))
