"""A lesson across its copies: its history, who knows it, and from whom."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from factory.memory.lessons import LESSON_KINDS, Item, Source, Use
from factory.report.run.lesson_traces import LessonTraces


@dataclass(frozen=True)
class Step:
    """One thing that happened to a lesson."""

    what: str
    source: Source


@dataclass(frozen=True)
class Reader:
    """An agent that had a copy from the memory, in its prompt or by reading it."""

    agent: str
    briefed: Source | None
    uses: list[Use]


@dataclass(frozen=True)
class Family:
    """The items that say the same thing. With private memories, each agent has a copy of its own."""

    page: str
    items: list[Item]
    traces: LessonTraces | None

    @property
    def steps(self) -> list[Step]:
        """The steps of its history, in the order of time. Those of earlier runs come first."""
        uses = [use for item in self.items for use in item.uses]
        # A use that helped is also a revision, and is told once.
        used = {use.source for use in uses}
        steps = [
            Step({"added": "learned", "updated": "confirmed"}.get(r.change, r.change), r.source)
            for item in self.items
            for r in item.revisions
            if r.change != "updated" or r.source not in used
        ]
        steps += [Step(use.outcome, use.source) for use in uses]

        def moment(step: Step) -> tuple[float, str]:
            cited = self.traces.cite(step.source) if self.traces else None
            return cited.seconds if cited else -1, step.source.time

        return sorted(steps, key=moment)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(use.outcome for item in self.items for use in item.uses)

    @cached_property
    def origins(self) -> dict[tuple[str, str], list[tuple[Item, list[Reader]]]]:
        """The copies with their readers, by where they came from: `said` with the speaker, `found` or `given`."""
        origins: defaultdict[tuple[str, str], list[tuple[Item, list[Reader]]]] = defaultdict(list)
        briefings = self._briefings()
        for item in self.items:
            uses: defaultdict[str, list[Use]] = defaultdict(list)
            for use in item.uses:
                uses[use.source.agent].append(use)
            briefed = briefings[item.id]
            readers = [Reader(agent, briefed.get(agent), uses[agent]) for agent in dict.fromkeys([*briefed, *uses])]
            is_given = all(source.session == "taught" for source in item.sources)
            person = item.person or (self.traces.teller_of(item) if self.traces else "")
            origins["said" if person else "given" if is_given else "found", person].append((item, readers))
        return origins

    def _briefings(self) -> defaultdict[str, dict[str, Source]]:
        """By copy and agent. A prompt names no copy, so it is the one that the agent read, its own, or the first."""
        briefings: defaultdict[str, dict[str, Source]] = defaultdict(dict)
        first = self.items[0]
        for source in self.traces.first_briefings(first) if self.traces and first.kind in LESSON_KINDS else ():
            read = [item for item in self.items if any(use.source.agent == source.agent for use in item.uses)]
            own = [item for item in self.items if item.owner == source.agent]
            briefings[(read or own or self.items)[0].id][source.agent] = source
        return briefings


def families_of(items: Iterable[Item], traces: LessonTraces | None) -> list[Family]:
    alike: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        # Two people who prefer the same thing have a preference each.
        whose = (item.person,) if item.kind == "preference" else ()
        digest = sha256(ascii((item.kind, item.text.casefold(), *whose)).encode()).hexdigest()[:12]
        alike[digest].append(_with_reads(item, traces) if traces else item)
    return [Family(f"item-{digest}.html", members, traces) for digest, members in alike.items()]


def _with_reads(item: Item, traces: LessonTraces) -> Item:
    """An item with the reads that its run's log shows and its memory lacks."""
    known = {(use.source.session, use.source.message) for use in item.uses if traces.cite(use.source)}
    reads = (Use(read, "read") for read in traces.reads_of(item) if (read.session, read.message) not in known)
    return replace(item, uses=(*item.uses, *reads))
