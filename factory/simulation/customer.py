"""The customer: mails needs, answers questions, complains, chases a silent team, and in the end gives up."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil

from factory.scenario.scenario import Scenario
from factory.scenario.tables import Change, Criterion, Need
from factory.scoring.scorer import Scorer
from factory.settings import CurrentSettings
from factory.simulation.answers import answer_to
from factory.transcript.criteria import criterion_line, flag_line, flagged_in, with_round
from factory.transcript.mail import CUSTOMER, Mail, address_of, need_of
from factory.world.clock import Clock, Process, ticks
from factory.world.ending import Ending
from factory.world.events import MailSent, NeedArrived, NeedDelivered, Scored, Stamped
from factory.world.git.repos import Origin
from factory.world.log import EventLog
from factory.world.mail.post import Post

REPLY_SECONDS = 300
MAX_COMPLAINTS_PER_CRITERION = 2
_NOT_CLOSED = "I have your last mail, but I try the work only once you close this need, with the status `closed`."


@dataclass
class Customer:
    scenario: Scenario
    scorer: Scorer
    before_need: Callable[[Need], None]
    post: Post
    origin: Origin
    ending: Ending
    settings: CurrentSettings
    clock: Clock
    log: EventLog

    def __post_init__(self) -> None:
        scenario = self.scenario
        self._needs = {need.id: need for need in scenario.spec.needs}
        self._over = {need: self.clock.event() for need in self._needs}
        # By need and status: the first such mail on it, which another need may wait for.
        self._first = {(need, status): self.clock.event() for need in self._needs for status in ("assign", "done")}
        self._arrived: set[str] = set()
        self._outstanding: dict[str, None] = {}
        self._abandoned: list[str] = []
        self._delivered_as: dict[str, str] = {}
        self._read: set[int] = set()
        self._complaints: Counter[str] = Counter()
        self._reminders: Counter[str] = Counter()
        self._rounds: Counter[str] = Counter()
        # Mail that the customer has yet to write: needs, changes and replies.
        self._intentions = 0
        # The criteria that count: those of every need, as changed so far.
        self.criteria = {c.id: need.id for need in scenario.spec.needs for c in need.criteria}
        for criterion in (c for need in scenario.spec.needs for c in need.criteria if c.replaces):
            self.criteria.pop(criterion.replaces or "", None)
        for need in scenario.spec.needs:
            self._intend(self._ask(need))
        self.log.listen(self._notice)

    def watch(self, is_quiet: Callable[[], bool]) -> Process[None]:
        """Ends the run when nothing is left to wait for."""
        while not self.ending.outcome:
            if not is_quiet() or (self._intentions and not self._outstanding):
                yield self.ending.may_be_due.wait()
            elif self._outstanding:
                seq = self.log.seq
                yield self.clock.timeout(ticks(self.settings().patience_seconds)) | self.ending.may_be_due.wait()
                if self.log.seq == seq and not self.ending.outcome:
                    self._chase()
            elif self._abandoned:
                self.ending.settle(
                    "stalled", f"the team fell silent on {', '.join(self._abandoned)}, despite reminders"
                )
            else:
                self.ending.settle("done", "the lead closed every need")

    def score(self) -> dict[str, bool]:
        """The hidden tests' verdict on every criterion that counts."""
        head, met = self.origin.head, {}
        delivered = self._delivered_as if self.scenario.spec.scored_at == "delivery" else {}
        criteria = self._asked_for()
        for commit, names in groupby(criteria, lambda name: delivered.get(criteria[name], head)):
            met.update(self.scorer.met(commit, names))
        return met

    def _asked_for(self) -> dict[str, str]:
        """The criteria that count, as if the needs that never arrived did not exist."""
        absent = [c for need in self._needs.values() if need.id not in self._arrived for c in need.criteria]
        # An earlier release scored those too, and its runs keep their figures.
        if not absent or any(c.id in score.met for score in self.log.past.of(Scored) for c in absent):
            return self.criteria
        unreplaced = {criterion.replaces for criterion in absent}
        restored = {c.id: need.id for need in self._needs.values() for c in need.criteria if c.id in unreplaced}
        return {name: need for name, need in (self.criteria | restored).items() if need in self._arrived}

    def _notice(self, event: Stamped) -> None:
        first = self._first.get((need_of(event.task), event.status)) if isinstance(event, MailSent) else None
        if first and not first.triggered:
            first.succeed()

    def _intend(self, plan: Process[None]) -> None:
        def carry_out() -> Process[None]:
            yield from plan
            self._intentions -= 1
            self.ending.may_be_due.fire()

        self._intentions += 1
        self.clock.process(carry_out())

    def _ask(self, need: Need) -> Process[None]:
        if need.after:
            yield self._over[need.after]
        is_paced = self.settings().arrivals == "scenario"
        for other, status in ((need.once_assigned, "assign"), (need.once_done, "done")):
            if other and is_paced:
                yield self._first[other, status] | self._over[other]
        yield from self._wait_within_limit(ticks(need.at_seconds) if is_paced else 0)
        if self.ending.outcome:
            return
        self._arrived.add(need.id)
        self.before_need(need)
        self.log.emit(NeedArrived(need=need.id, title=need.title, criteria=[c.id for c in need.criteria]))
        self._write(need, "need", [need.request.strip(), "", *_quoted(need.criteria)])
        for change in need.changes:
            self._intend(self._change(need, change))

    def _wait_within_limit(self, seconds: float) -> Process[None]:
        """Waits, but ends the run at max_sim_seconds, where in version 1 of the log only a turn did."""
        clock, due = self.clock, self.clock.now + seconds
        while not self.log.past.is_version_1 and due > (limit := self.settings().max_sim_seconds):
            if clock.now >= limit:
                self.ending.run_out_of_time(limit)
                return
            yield clock.timeout(ceil(limit - clock.now))  # a fork may raise the limit meanwhile
        yield clock.timeout(max(due - clock.now, 0))

    def _change(self, need: Need, change: Change) -> Process[None]:
        yield self.clock.timeout(ticks(change.after_seconds))
        for criterion in change.criteria:
            self.criteria.pop(criterion.replaces or "", None)
            self.criteria[criterion.id] = need.id
        dropped = [flag_line("dropped", c.replaces) for c in change.criteria if c.replaces]
        self._write(need, "rework", [change.request.strip(), "", *_quoted(change.criteria), *dropped])

    def receive(self, mail: Mail) -> None:
        if mail.number in self._read or mail.need not in self._needs:
            return
        self._read.add(mail.number)
        need = self._needs[mail.need]
        if mail.status == "closed" and mail.task in self._outstanding:
            del self._outstanding[need.id]
            self._delivered_as[need.id] = self.origin.head
            self.log.emit(NeedDelivered(need=need.id, origin=self.origin.head))
            self._try_out(need)
        elif mail.status == "question" or (not mail.status and "?" in mail.body):
            lines = answer_to(mail.body, need.answers, [c for c in need.all_criteria if c.id in self.criteria])
            self._intend(self._write_later(need, "answer", lines, mail.sender))

    def _try_out(self, need: Need) -> None:
        """The customer notices only what it has a complaint for. The hidden tests are no oracle for the team."""
        felt = [c for c in need.all_criteria if c.complaint and c.id in self.criteria]
        felt = [c for c in felt if self._complaints[c.id] < MAX_COMPLAINTS_PER_CRITERION]
        if unmet := self._unmet(need, felt):
            self._complaints.update(criterion.id for criterion in unmet)
            lines = [*dict.fromkeys(c.complaint for c in unmet), "", *(flag_line("wrong", c.id) for c in unmet)]
            self._intend(self._write_later(need, "rework", lines, self.scenario.lead))
        else:
            self._let_go(need.id)

    def _unmet(self, need: Need, criteria: Sequence[Criterion]) -> list[Criterion]:
        """The criteria that fail. In the past, those that the customer did complain of, whatever is true today."""
        past, due_at = self.log.past, self.clock.now + REPLY_SECONDS
        if criteria and past.ends_at > due_at:
            wrote = (m for m in past.mails.values() if (m.t, m.sender, m.task) == (due_at, CUSTOMER, need.id))
            flagged = {name for mail in wrote for name in flagged_in(mail.body, "wrong")}
            return [criterion for criterion in criteria if criterion.id in flagged]
        met = self.scorer.met(self.origin.head, (criterion.id for criterion in criteria))
        return [criterion for criterion in criteria if not met.get(criterion.id, True)]

    def _chase(self) -> None:
        for name in list(self._outstanding):
            self._reminders[name] += 1
            if self._reminders[name] <= self.settings().max_reminders:
                last = [mail for mail in self.post.threads[name] if CUSTOMER in (mail.sender, mail.to)][-1]
                opening = "I have not heard from you." if last.sender == CUSTOMER else _NOT_CLOSED
                self._write(self._needs[name], "question", [f"{opening} Where does this stand?"])
            else:
                del self._outstanding[name]
                self._abandoned.append(name)
                self._let_go(name)

    def _let_go(self, need: str) -> None:
        if not self._over[need].triggered:
            self._over[need].succeed()

    def _write_later(self, need: Need, status: str, lines: Sequence[str], to: str) -> Process[None]:
        yield self.clock.timeout(REPLY_SECONDS)
        self._write(need, status, lines, to)

    def _write(self, need: Need, status: str, lines: Sequence[str], to: str = "") -> None:
        if status != "answer":
            self._outstanding[need.id] = None
        self._rounds[need.id] += 1
        subject = need.title if status == "need" else with_round(f"Re: {need.title}", self._rounds[need.id])
        body = "\n".join([*lines, "", f"-- {CUSTOMER}"]).strip()
        self.post.send(CUSTOMER, address_of(to or self.scenario.lead), subject, body, need.id, status)


def _quoted(criteria: Sequence[Criterion]) -> list[str]:
    return [criterion_line(criterion.id, criterion.text) for criterion in criteria]
