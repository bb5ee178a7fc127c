"""The tax of forgetting: the turns that go on getting back what an agent once had, after a boundary or with none."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from factory.audit.evidence import Evidence, cost_of
from factory.audit.finding import Cost
from factory.audit.steps import command_in
from factory.scenario.tables import Hazard
from factory.transcript.commands import orients
from factory.transcript.messages import Message, ToolCall
from factory.world import events as e

# Each item's key, and its name for a reader.
ITEMS = {
    "rederiving_context": "re-deriving context",
    "remaking_decisions": "re-making decisions",
    "redoing_work": "re-doing work",
    "reasking_teammates": "re-asking teammates",
}
# The items that an imported run cannot show, each with what it lacks.
_NOT_IN_IMPORTS = {"remaking_decisions": "a scenario's hazards", "reasking_teammates": "the frame's own mail tool"}
# Shorter lines are alike by chance, and a shorter output is a question of state, such as `git status`.
MIN_LINE_CHARACTERS = 12
MIN_OUTPUT_CHARACTERS = 100

_OWN_RECORDS = re.compile(r"\.\./(?:skills|notes|mail)\b")
# What `cat -n`, `grep -n` and a harness's own reader put before a line.
_LINE_NUMBER = re.compile(r"^\s*(?:[\w./-]+:)?\d+[:\t\u2192-]")


@dataclass(frozen=True)
class Boundary:
    """A session's start, other than an agent's first, or a compaction."""

    event: int
    agent: str
    session: str
    kind: str
    tax: dict[str, Cost]


Charges = defaultdict[str, list[e.TurnEnded]]


@dataclass
class _Stretch:
    """A session from one boundary to the next."""

    start: e.SessionStarted | e.Compacted
    # The boundary, or the taking of the mail in hand if that came later. What is had since is not "got back".
    since: int
    charged: Charges = field(default_factory=lambda: defaultdict(list))
    open_hazard: Hazard | None = None
    # Work that is written again after a conflict is the collision's cost, not the boundary's.
    had_conflict: bool = False


def unchecked_items(evidence: Evidence) -> dict[str, str]:
    """The items for which the run has no evidence, each with the reason."""
    return {item: f"needs {lack}" for item, lack in _NOT_IN_IMPORTS.items() if evidence.run.manifest.imported}


def taxes(evidence: Evidence) -> tuple[list[Boundary] | None, dict[str, Cost]]:
    """The tax of each boundary, and of what was forgotten within sessions. A record without usage has neither."""
    priced = {turn.session for turn in evidence.of(e.TurnEnded) if _is_chargeable(turn)}
    is_imported = evidence.run.manifest.imported
    if is_imported and not any(turn.outside and not turn.outside["is_estimate"] for turn in evidence.of(e.TurnEnded)):
        return None, {}
    collector = _Collector(evidence)
    for event in evidence.events:
        collector.notice(event)
    stretches = [stretch for stretch in collector.stretches if not is_imported or stretch.start.session in priced]
    firsts = {stretch.start.agent: stretch for stretch in reversed(stretches)}
    boundaries = [
        Boundary(s.start.seq, s.start.agent, s.start.session, s.start.kind, _priced(s.charged))
        for s in stretches
        if s is not firsts[s.start.agent]
    ]
    return boundaries, _priced(collector.forgotten)


def _priced(charges: Charges) -> dict[str, Cost]:
    return {item: cost_of(charges[item]) for item in ITEMS}


def _is_chargeable(turn: e.TurnEnded) -> bool:
    """Whether a turn has real counts and is the agent's own. A subagent never had the context, so it lost none."""
    return not (turn.outside and (turn.outside["is_estimate"] or turn.outside["subagent"]))


def _lines_of(text: str) -> Iterator[str]:
    lines = (_LINE_NUMBER.sub("", line).strip() for line in text.split("\n"))
    return (line for line in lines if len(line) >= MIN_LINE_CHARACTERS)


class _Collector:
    def __init__(self, evidence: Evidence) -> None:
        self._roles = evidence.roles
        self._steps = evidence.steps
        self._tasks = {mail.number: mail.task for mail in evidence.mails}
        hazards = {hazard.id: hazard for hazard in evidence.hazards}
        self._hits = {hit.tool_event: hazards.get(hit.hazard) for hit in evidence.of(e.HazardHit)}
        self._calls: defaultdict[tuple[str, int], list[e.ToolRan]] = defaultdict(list)
        for tool in evidence.of(e.ToolRan):
            self._calls[tool.session, tool.message].append(tool)
        # By agent: where it last saw a line, made a change or got past a hazard, and where it first read of a task.
        self._had: defaultdict[str, dict[Hashable, e.InSession]] = defaultdict(dict)
        self._first_mails: dict[str, e.MailTaken] = {}
        self._current: dict[str, _Stretch] = {}
        self.stretches: list[_Stretch] = []
        self.forgotten: Charges = defaultdict(list)

    def notice(self, event: e.Stamped) -> None:
        if isinstance(event, e.SessionStarted | e.Compacted):
            self.stretches.append(_Stretch(event, event.seq))
            self._current[event.session] = self.stretches[-1]
        elif not isinstance(event, e.InSession) or not (stretch := self._current.get(event.session)):
            return
        elif isinstance(event, e.MailTaken):
            stretch.had_conflict, stretch.since = False, event.seq
            self._first_mails.setdefault(event.agent, event)
            for number in event.mails:
                self._had[event.agent].setdefault(("task", self._tasks.get(number)), event)
        elif isinstance(event, e.MessageAdded) and event.message["role"] == "user":
            self._had[event.agent] |= dict.fromkeys(_lines_of(Message.from_json(event.message).text), event)
        elif isinstance(event, e.TurnEnded) and _is_chargeable(event):
            calls = self._calls[event.session, event.message["number"]]
            item, source = self._item(stretch, event, calls)
            if source and (source.seq < stretch.since or source.session != event.session):
                is_across = source.session != event.session or source.seq < stretch.start.seq
                (stretch.charged if is_across else self.forgotten)[item].append(event)
            for call in calls:
                self._follow(stretch, call)

    def _item(self, stretch: _Stretch, turn: e.TurnEnded, calls: list[e.ToolRan]) -> tuple[str, e.InSession | None]:
        """The item under which a turn would fall, and where the agent last had what the turn gets."""
        had = self._had[turn.agent]
        if stretch.open_hazard:
            return "remaking_decisions", had.get(stretch.open_hazard)
        written = [had.get((step.path, step.text)) for call in calls for step in self._steps[call.seq] if step.path]
        if written and not stretch.had_conflict and self._roles.get(turn.agent) != "validator":
            return "redoing_work", written[0] if all(written) else None
        if asked := [call.arguments.get("task") for call in calls if call.arguments.get("status") == "question"]:
            return "reasking_teammates", had.get(("task", str(asked[0])))
        is_look = calls and all(orients(ToolCall(call.call, call.name, call.arguments)) for call in calls)
        return "rederiving_context", self._source_of(stretch, calls) if is_look else None

    def _source_of(self, stretch: _Stretch, looks: list[e.ToolRan]) -> e.InSession | None:
        """Where the agent had seen most of what these calls show. Its own notes, mail and memory it had before."""
        sizes: Counter[e.InSession | None] = Counter()
        for call in looks:
            is_own = call.name == "recall" or _OWN_RECORDS.search(" ".join(map(str, call.arguments.values())))
            for line in _lines_of(call.output):
                source = self._had[call.agent].get(line)
                is_earlier = source and (source.seq < stretch.since or source.session != call.session)
                sizes[source if is_earlier else self._first_mails.get(call.agent) if is_own else None] += len(line)
        fresh = sizes.pop(None, 0)
        return sizes.most_common(1)[0][0] if sizes.total() > max(fresh, MIN_OUTPUT_CHARACTERS) else None

    def _follow(self, stretch: _Stretch, call: e.ToolRan) -> None:
        had = self._had[call.agent]
        had |= dict.fromkeys(_lines_of(call.output), call)
        had |= {(step.path, step.text): call for step in self._steps[call.seq] if step.path}
        stretch.had_conflict |= "CONFLICT" in call.output
        hazard = stretch.open_hazard = self._hits.get(call.seq, stretch.open_hazard)
        if hazard and hazard.command in command_in(call) and not hazard.is_shown_in(call.output):
            had[hazard] = call
            stretch.open_hazard = None
        elif call.name == "send_mail":
            stretch.open_hazard = None
