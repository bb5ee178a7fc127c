"""The tax of each boundary: the turns after it that went on getting back what was lost at it."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from factory.audit.evidence import Evidence, command_in, cost_of
from factory.audit.finding import Cost
from factory.scenario.tables import Hazard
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


@dataclass(frozen=True)
class Boundary:
    """A session's start, other than an agent's first, or a compaction."""

    event: int
    agent: str
    session: str
    kind: str
    tax: dict[str, Cost]


@dataclass
class _Stretch:
    """A session from one boundary to the next."""

    start: e.SessionStarted | e.Compacted
    charged: defaultdict[str, list[e.TurnEnded]] = field(default_factory=lambda: defaultdict(list))
    open_hazard: Hazard | None = None
    # Work that is written again after a conflict is the collision's cost, not the boundary's.
    had_conflict: bool = False


def unchecked_items(evidence: Evidence) -> dict[str, str]:
    """The items for which the run has no evidence, each with the reason."""
    return {item: f"needs {lack}" for item, lack in _NOT_IN_IMPORTS.items() if evidence.run.manifest.imported}


def boundaries(evidence: Evidence) -> list[Boundary] | None:
    """Each turn is charged to the latest boundary in its session, under one item at most. None without usage."""
    priced = {turn.session for turn in evidence.of(e.TurnEnded) if _is_chargeable(turn)}
    is_imported = evidence.run.manifest.imported
    if is_imported and not any(turn.outside and not turn.outside["is_estimate"] for turn in evidence.of(e.TurnEnded)):
        return None
    collector = _Collector(evidence)
    for event in evidence.events:
        collector.notice(event)
    stretches = [stretch for stretch in collector.stretches if not is_imported or stretch.start.session in priced]
    firsts = {stretch.start.agent: stretch for stretch in reversed(stretches)}
    return [
        Boundary(s.start.seq, s.start.agent, s.start.session, s.start.kind, {i: cost_of(s.charged[i]) for i in ITEMS})
        for s in stretches
        if s is not firsts[s.start.agent]
    ]


def _is_chargeable(turn: e.TurnEnded) -> bool:
    """Whether a turn has real counts and is the agent's own. A subagent never had the context, so it lost none."""
    return not (turn.outside and (turn.outside["is_estimate"] or turn.outside["subagent"]))


class _Collector:
    def __init__(self, evidence: Evidence) -> None:
        self._roles = evidence.roles
        self._edits = evidence.edits
        self._tasks = {mail.number: mail.task for mail in evidence.mails}
        hazards = {hazard.id: hazard for hazard in evidence.run.scenario.spec.hazards} if evidence.run.scenario else {}
        self._hits = {hit.tool_event: hazards.get(hit.hazard) for hit in evidence.of(e.HazardHit)}
        self._calls: defaultdict[tuple[str, int], list[e.ToolRan]] = defaultdict(list)
        for tool in evidence.of(e.ToolRan):
            self._calls[tool.session, tool.message].append(tool)
        # When each agent last made a change to a file or got past a hazard, and when it first read of a task.
        self._done: dict[tuple[str, Hashable], int] = {}
        self._current: dict[str, _Stretch] = {}
        self.stretches: list[_Stretch] = []

    def notice(self, event: e.Stamped) -> None:
        if isinstance(event, e.SessionStarted | e.Compacted):
            self.stretches.append(_Stretch(event))
            self._current[event.session] = self.stretches[-1]
        elif isinstance(event, e.MailTaken) and event.session in self._current:
            self._current[event.session].had_conflict = False
            for number in event.mails:
                self._done.setdefault((event.agent, self._tasks.get(number)), event.seq)
        elif isinstance(event, e.TurnEnded) and event.session in self._current:
            stretch, calls = self._current[event.session], self._calls[event.session, event.message["number"]]
            if _is_chargeable(event) and (item := self._item(stretch, event, calls)):
                stretch.charged[item].append(event)
            for call in calls:
                self._follow(stretch, call)

    def _item(self, stretch: _Stretch, turn: e.TurnEnded, calls: list[e.ToolRan]) -> str | None:
        def was_before(what: Hashable) -> bool:
            return self._done.get((turn.agent, what), stretch.start.seq) < stretch.start.seq

        if stretch.open_hazard:
            return "remaking_decisions" if was_before(stretch.open_hazard) else None
        written = [(edit.path, edit.text) for call in calls if (edit := self._edits.get(call.seq))]
        is_excused = stretch.had_conflict or self._roles.get(turn.agent) == "validator"
        if written and all(map(was_before, written)) and not is_excused:
            return "redoing_work"
        if any(was_before(str(c.arguments.get("task"))) for c in calls if c.arguments.get("status") == "question"):
            return "reasking_teammates"
        return "rederiving_context" if turn.category == "reorienting" else None

    def _follow(self, stretch: _Stretch, call: e.ToolRan) -> None:
        if edit := self._edits.get(call.seq):
            self._done[call.agent, (edit.path, edit.text)] = call.seq
        stretch.had_conflict |= "CONFLICT" in call.output
        hazard = stretch.open_hazard = self._hits.get(call.seq, stretch.open_hazard)
        if hazard and hazard.command in command_in(call) and hazard.error not in call.output:
            self._done[call.agent, hazard] = call.seq
            stretch.open_hazard = None
        elif call.name == "send_mail":
            stretch.open_hazard = None
