"""A run's record, indexed for the questions that checks ask."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from factory.audit.finding import Cost, Finding
from factory.audit.hidden_tests import HiddenTests
from factory.audit.prose.assignments import assigned_in
from factory.audit.prose.clauses import named
from factory.audit.steps import Clone, Step
from factory.simulation.record.attribution import calls_behind
from factory.simulation.record.folder import RunFolder
from factory.transcript.criteria import criteria_in
from factory.transcript.mail import CUSTOMER, need_of
from factory.transcript.messages import Message
from factory.transcript.pipelines import pipelines_of
from factory.world import events as e
from factory.world.ledger import usage_of

E = TypeVar("E", bound=e.Stamped)

_SEQ = attrgetter("seq")
_START = attrgetter("start")


@dataclass
class Batch:
    """The mails that an agent took together, and what it did about them."""

    agent: str
    session: str
    start: int
    mails: list[e.MailSent]
    # Whether the frame had given it some of this mail before, by a loss or a doubling.
    is_repeat: bool
    tools: list[e.ToolRan] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    sent: list[e.MailSent] = field(default_factory=list)
    # None if the session was lost, or the run ended, first.
    end: int | None = None

    @property
    def need(self) -> str:
        return next((need_of(mail.task) for mail in self.mails if mail.task), "")

    @property
    def edits(self) -> list[Step]:
        return [step for step in self.steps if step.act == "edit"]


class Evidence:
    def __init__(self, run: RunFolder, hidden_tests: HiddenTests | None = None) -> None:
        self.run = run
        self.events = run.events
        self._hidden_tests = hidden_tests
        # What the checks so far have found.
        self.findings: list[Finding] = []
        self._by_kind: defaultdict[type, list[e.Stamped]] = defaultdict(list)
        for event in self.events:
            self._by_kind[type(event)].append(event)
        start = self.of(e.RunStarted)[:1]
        joined = {change.agent: change.role for change in self.of(e.TeamChanged) if change.joined}
        self.roles = (start[0].team if start else {}) | joined
        self._first_origin = start[0].origin if start else ""
        self.mails = self.of(e.MailSent)
        self._threads: defaultdict[str, list[e.MailSent]] = defaultdict(list)
        self.assignments: dict[str, e.MailSent] = {}
        self._assigned: dict[int, dict[str, bool]] = {}
        self._asked: defaultdict[str, list[e.MailSent]] = defaultdict(list)
        for mail in self.mails:
            self._threads[need_of(mail.task)].append(mail)
            if mail.status == "assign":
                self.assignments.setdefault(mail.task, mail)
            if mail.sender == CUSTOMER:
                self._asked[mail.task].append(mail)
        self._added: defaultdict[str, dict[int, e.MessageAdded]] = defaultdict(dict)
        for added in self.of(e.MessageAdded):
            self._added[added.session][added.message["number"]] = added
        self.checks = run.scenario.spec.checks if run.scenario else ()
        self.hazards = run.scenario.spec.hazards if run.scenario else ()

    def of(self, kind: type[E]) -> list[E]:
        return self._by_kind[kind]  # type: ignore[return-value]

    def thread_of(self, need: str) -> list[e.MailSent]:
        """The mail on a need and its tasks."""
        return self._threads[need]

    def after(self, seq: int, kind: type[E], test: Callable[[E], object] = bool, **fields: object) -> E | None:
        """The first event of a kind after `seq` that has the `fields` and passes the test."""
        events = self.of(kind)
        later = range(bisect_left(events, seq + 1, key=_SEQ), len(events))
        return _first((events[index] for index in later), test, fields)

    def before(self, seq: int, kind: type[E], test: Callable[[E], object] = bool, **fields: object) -> E | None:
        events = self.of(kind)
        earlier = reversed(range(bisect_left(events, seq, key=_SEQ)))
        return _first((events[index] for index in earlier), test, fields)

    @cached_property
    def available(self) -> set[str]:
        tools = self.of(e.ToolRan)
        is_own = not self.run.manifest.imported
        has = {
            "mail": is_own or self.mails,
            "tasks": is_own or any(mail.task and mail.status for mail in self.mails),
            "tools": is_own or tools,
            "origin": self.run.origin,
            "clones": self.run.origin and (is_own or any(tool.head for tool in tools)),
            "contexts": is_own,
            "hidden-tests": self._hidden_tests,
        }
        return {name for name, is_there in has.items() if is_there}

    @cached_property
    def steps(self) -> dict[int, list[Step]]:
        """What each tool call did to the code, by the number of its event."""
        keys = [pipeline.key for check in self.checks for pipeline in pipelines_of(check)]
        clones: dict[tuple[str, str], Clone] = defaultdict(lambda: Clone(self.run.origin, self.origin_at, keys))
        steps = {}
        for event in self.events:
            if isinstance(event, e.MailTaken):
                clones[self._lane(event.agent, event.seq)].fresh_copy = ""
            elif isinstance(event, e.ToolRan):
                steps[event.seq] = clones[self._lane(event.agent, event.seq)].follow(event)
        return steps

    @cached_property
    def batches(self) -> list[Batch]:
        batches: list[Batch] = []
        current: dict[tuple[str, str], Batch] = {}
        taken: set[int] = set()
        by_number = {mail.number: mail for mail in self.mails}
        for event in self.events:
            if isinstance(event, e.MailTaken):
                is_repeat = bool(taken.intersection(event.mails)) or len(set(event.mails)) < len(event.mails)
                taken.update(event.mails)
                mails = [by_number[number] for number in event.mails if number in by_number]
                batches.append(Batch(event.agent, event.session, event.seq, mails, is_repeat))
                current[self._lane(event.agent, event.seq)] = batches[-1]
            elif isinstance(event, e.ToolRan) and (batch := current.get(self._lane(event.agent, event.seq))):
                batch.tools.append(event)
                batch.steps += self.steps[event.seq]
            elif isinstance(event, e.MailSent) and (batch := current.get(self._lane(event.sender, event.seq))):
                batch.sent.append(event)
            elif isinstance(event, e.MailHandled) and (batch := current.pop(self._lane(event.agent, event.seq), None)):
                batch.end = event.seq
        return batches

    def in_lane(self, agent: str, seq: int) -> Callable[[e.InSession | Batch], bool]:
        """A test for the agent's own events. Where sessions work at once, only those of the one at `seq` pass."""
        session = self._lane(agent, seq)[1]
        return lambda event: event.agent == agent and session in ("", event.session)

    def _lane(self, agent: str, seq: int) -> tuple[str, str]:
        event = self._calls_behind.get(seq) or self.events[seq - 1] if self._is_parallel and seq else None
        return agent, event.session if isinstance(event, e.InSession) and event.agent == agent else ""

    @cached_property
    def _is_parallel(self) -> bool:
        moments = (-1, *(amended.seq for amended in self.of(e.Amended)))
        return any(self.run.settings_at(seq).parallel_sessions > 1 for seq in moments)

    @cached_property
    def _calls_behind(self) -> dict[int, e.ToolRan]:
        return calls_behind(self.events)

    def batch_at(self, agent: str, seq: int) -> Batch | None:
        earlier = reversed(range(bisect_left(self.batches, seq + 1, key=_START)))
        return next(filter(self.in_lane(agent, seq), (self.batches[index] for index in earlier)), None)

    def need_at(self, agent: str, seq: int) -> str:
        batch = self.batch_at(agent, seq)
        return batch.need if batch else ""

    def batches_after(self, seq: int) -> Iterator[Batch]:
        later = range(bisect_left(self.batches, seq + 1, key=_START), len(self.batches))
        return (self.batches[index] for index in later)

    def batch_that_handled(self, mail: e.MailSent) -> Batch | None:
        return next((batch for batch in self.batches_after(mail.seq) if batch.end and mail in batch.mails), None)

    def sent_back(self, agent: str, need: str, seq: int) -> int | None:
        """The first mail after `seq` that returns the agent's work on a need to it."""
        return next(
            (m.seq for m in self.thread_of(need) if m.seq > seq and (m.to, m.status) == (agent, "rework")), None
        )

    def origin_at(self, seq: int) -> str:
        push = self.before(seq + 1, e.Pushed)
        return push.new if push else self._first_origin

    def contains(self, tip: str, commit: str) -> bool:
        """Whether `commit`, which may be abbreviated, is in the history of `tip`. Only origin's commits can be."""
        origin = self.run.origin
        return bool(origin and (full := origin.resolve(commit)) and origin.resolve(tip) and origin.contains(full, tip))

    def clone_at(self, agent: str, seq: int) -> e.ToolRan | None:
        """The last record of the agent's clone before `seq`."""
        is_own = self.in_lane(agent, seq)
        return self.before(seq, e.ToolRan, lambda tool: is_own(tool) and tool.head)

    def met(self, seq: int, criteria: Iterable[str]) -> dict[str, bool]:
        """The hidden tests' verdicts on origin as it was at `seq`."""
        return self._hidden_tests.met(self.origin_at(seq), criteria) if self._hidden_tests else {}

    def broke_the_checks(self, push: e.Pushed) -> bool:
        """Whether the project's checks fail on a push, and passed before it."""
        tests = self._hidden_tests
        return bool(tests and not tests.checks_pass(push.new) and tests.checks_pass(push.old))

    def criteria_of_need(self, need: str, seq: int) -> list[str]:
        """The criteria that the customer had asked for by `seq`, and not withdrawn."""
        scenario = self.run.scenario
        known = [c for n in scenario.spec.needs if n.id == need for c in n.all_criteria] if scenario else []
        quoted = {name for mail in self._asked[need] if mail.seq <= seq for name in criteria_in(mail.body)}
        asked = [criterion for criterion in known if criterion.id in quoted]
        return [criterion.id for criterion in asked if criterion.id not in {other.replaces for other in asked}]

    def wordings(self, need: str, seq: int) -> dict[str, str]:
        scenario = self.run.scenario
        return {name: scenario.criteria[name].text for name in self.criteria_of_need(need, seq)} if scenario else {}

    def assigned_by(self, mail: e.MailSent) -> dict[str, bool]:
        """The criteria that a mail hands to its reader, each with whether that is clear."""
        if mail.seq not in self._assigned:
            # A validator is told who built what, and is still to check it all.
            others = [] if self.roles.get(mail.to) == "validator" else self.builders(but=mail.to)
            self._assigned[mail.seq] = assigned_in(mail.body, self.wordings(need_of(mail.task), mail.seq), others)
        return self._assigned[mail.seq]

    def criteria_of_piece(self, task: str, seq: int) -> list[str]:
        """The criteria that had been handed out on a task by `seq`, and that still count."""
        first, need = self.assignments.get(task), need_of(task)
        on_it = (m for m in self.thread_of(need) if first and (m.task, m.to) == (task, first.to) and m.seq <= seq)
        handed = {name for mail in on_it if mail.status in ("assign", "rework") for name in self.assigned_by(mail)}
        return [name for name in self.criteria_of_need(need, seq) if name in handed]

    def criteria_of(self, mail: e.MailSent) -> list[str]:
        """What a mail is about: its task's criteria, or those of them that it names."""
        own = self.criteria_of_piece(mail.task, mail.seq) or self.criteria_of_need(need_of(mail.task), mail.seq)
        return named(mail.body, own) or own

    def builders(self, but: str = "") -> list[str]:
        return [name for name, role in self.roles.items() if role not in ("lead", "validator") and name != but]

    def told_at(self, turn: e.TurnStarted) -> list[Message]:
        """The system and user messages of a turn's context. The agent's own are most of a log, and are not parsed."""
        added = self._added[turn.session]
        numbers = (number for first, last in turn.context for number in range(first, last + 1))
        return [Message.from_json(added[number].message) for number in numbers if number in added]

    def cost(self, agent: str, start: int, end: int) -> Cost:
        between, is_own = self.events[start:end], self.in_lane(agent, start)
        return cost_of(turn for turn in between if isinstance(turn, e.TurnEnded) and is_own(turn))


def cost_of(turns: Iterable[e.TurnEnded]) -> Cost:
    spent = [(turn.seconds, usage_of(turn).processed) for turn in turns]
    return Cost(len(spent), sum(seconds for seconds, _ in spent), sum(tokens for _, tokens in spent))


def seq_of(event: e.Stamped | None) -> int | None:
    return event.seq if event else None


def _first(events: Iterable[E], test: Callable[[E], object], fields: dict[str, object]) -> E | None:
    having = (event for event in events if all(getattr(event, name) == value for name, value in fields.items()))
    return next(filter(test, having if fields else events), None)
