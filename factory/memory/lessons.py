"""The values that go into a memory and come out of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Kind = Literal["episode", "summary", "fact", "decision", "correction", "pattern", "skill", "rule", "preference"]
# `tentative`: seen once, not yet acted on. `removed`: a person deleted the skill's folder, or rejected the lesson.
Status = Literal["active", "tentative", "superseded", "retired", "removed"]
# `read`: nothing showed whether the skill works. `contradicted`: it failed, and another remedy worked.
Outcome = Literal["read", "helped", "failed", "contradicted"]
ChangeKind = Literal["added", "updated", "retired"]

LESSON_KINDS = ("skill", "rule", "preference")
# The relations of a correction that ends other items: anyone's, or only its own speaker's. Its value names them.
# With no value, they are those that its first source gave.
RETRACTS, TAKES_BACK = "retracts", "takes-back"
NOTHING_RELEVANT = "Nothing relevant is in this memory."


@dataclass(frozen=True)
class Lesson:
    """A skill (a trigger and steps) or a rule."""

    trigger: str = ""
    steps: tuple[str, ...] = ()
    rule: str = ""


@dataclass(frozen=True)
class Source:
    session: str
    message: int
    quote: str = ""
    # ISO 8601 with an offset, or empty.
    time: str = ""
    # Tells apart sessions that have the same name.
    run: str = ""
    # The agent whose session it was, or empty.
    agent: str = ""
    # The folder in which the session worked. Known only while it is being learned; see `Item.project`.
    project: str = field(default="", compare=False)

    def is_before(self, time: str) -> bool:
        return bool(self.time and time) and datetime.fromisoformat(self.time) < datetime.fromisoformat(time)


@dataclass(frozen=True)
class Claim:
    """Something that may be worth keeping, before it is compared with what is known."""

    kind: Kind
    # For a skill, its trigger.
    text: str
    sources: tuple[Source, ...]
    # Who said it, or whose preference it is.
    person: str = ""
    steps: tuple[str, ...] = ()
    # Commands that were tried and did not help.
    tried: tuple[str, ...] = ()
    # A fact's parts. A later fact with the same subject and relation can replace it.
    subject: str = ""
    relation: str = ""
    value: str = ""
    # Counts only once it has been seen a second time.
    tentative: bool = False
    # Stays tentative however often it is seen, until the person accepts it: a risky step, or a model's own words.
    needs_review: bool = False


@dataclass(frozen=True)
class LessonChange:
    id: str
    kind: Kind
    owner: str | None
    change: ChangeKind
    text: str
    # Who said it, or whose preference it is.
    person: str = ""


@dataclass(frozen=True)
class Diff:
    changes: tuple[LessonChange, ...] = ()

    @classmethod
    def of(cls, changes: Iterable[LessonChange]) -> "Diff":
        """The net changes. An item that was added or retired shows no update, and one that was both shows twice."""
        distinct = {(change.id, change.change): change for change in changes}.values()
        came_or_went = {change.id for change in distinct if change.change != "updated"}
        return cls(tuple(c for c in distinct if c.change != "updated" or c.id not in came_or_went))

    @property
    def added(self) -> int:
        return sum(change.change == "added" for change in self.changes)

    @property
    def updated(self) -> int:
        return sum(change.change == "updated" for change in self.changes)

    @property
    def retired(self) -> int:
        return sum(change.change == "retired" for change in self.changes)

    @property
    def lessons(self) -> tuple[LessonChange, ...]:
        return tuple(change for change in self.changes if change.kind in LESSON_KINDS)


@dataclass(frozen=True)
class Revision:
    change: ChangeKind
    reason: str
    source: Source


@dataclass(frozen=True)
class Use:
    source: Source
    outcome: Outcome


@dataclass(frozen=True)
class Link:
    relation: str
    target: str


@dataclass(frozen=True)
class Item:
    """All that is known of one thing in a memory."""

    id: str
    kind: Kind
    text: str
    owner: str | None
    person: str
    status: Status
    standing: int
    valid_from: str
    valid_to: str
    # A skill's name and steps.
    name: str = ""
    steps: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    revisions: tuple[Revision, ...] = ()
    uses: tuple[Use, ...] = ()
    links: tuple[Link, ...] = ()
    # A summary's sections.
    sections: Mapping[str, str | list[str]] = field(default_factory=dict, hash=False)
    # The one project in which it was met. Empty if it is the person's: met in several, or in none that is known.
    project: str = ""


@dataclass(frozen=True)
class Hit:
    id: str
    kind: Kind
    text: str
    sources: tuple[Source, ...]
    person: str = ""
    status: Status = "active"
    # The command, file, error or symbol that led to it from a better hit, if the query's own words did less.
    through: str = ""

    def to_json(self) -> dict[str, object]:
        sources = [{"session": source.session, "message": source.message} for source in self.sources]
        return {**vars(self), "sources": sources}

    def render(self) -> str:
        places = ", ".join(f"{source.session}:{source.message}" for source in self.sources)
        day = f", {self.sources[-1].time[:10]}" if self.sources and self.sources[-1].time else ""
        way = f", through {self.through[:80]}" if self.through else ""
        return f"{self.text}\n  {self.id}, {f'from {places}' if places else 'written by hand'}{day}{way}"
