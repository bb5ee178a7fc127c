"""An agent: it waits for mail, gives it to the session that the shape names, and ends sessions on time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from factory.errors import BadInput
from factory.sessions.boundaries.carryover import Carryover
from factory.sessions.budget import RunStopped
from factory.sessions.faults import SessionFaults
from factory.sessions.harness import TurnLoop
from factory.sessions.mailbox import Mailbox
from factory.sessions.open_sessions import OpenSessions
from factory.sessions.roster import Member, Roster
from factory.sessions.session import Session, SessionOver
from factory.sessions.shapes.options import watched
from factory.sessions.shapes.shapes import SessionState, shape_named
from factory.settings import CurrentSettings
from factory.transcript.mail import Mail, need_of
from factory.transcript.messages import Part, Text
from factory.transcript.prompts import Prompts
from factory.world.clock import Clock, Process, Signal
from factory.world.ending import Ending
from factory.world.events import MailHandled, MailTaken
from factory.world.log import EventLog
from factory.world.mail.tasks import TaskBoard
from factory.world.timesheet import AgentTimesheet
from factory.world.workspace import Workspace


@dataclass
class Agent:
    member: Member
    mailbox: Mailbox
    sessions: OpenSessions
    harness: Callable[[], TurnLoop]
    carryover: Carryover
    faults: SessionFaults
    workspace: Workspace
    timesheet: AgentTimesheet
    roster: Roster
    board: TaskBoard
    prompts: Prompts
    ending: Ending
    settings: CurrentSettings
    clock: Clock
    log: EventLog

    def __post_init__(self) -> None:
        self.name = self.member.name
        self._woken = Signal(self.clock)
        # A lane works on one session at a time. There is one for each of `parallel_sessions`.
        self._lanes = 0
        self._resting_lanes = 0
        # The sessions at work, by key, each with the worktrees that it holds.
        self._at_work: dict[str, set[str]] = {}

    @property
    def is_idle(self) -> bool:
        return self._resting_lanes == self._lanes

    def follow_settings(self) -> None:
        """Starts the agent, or has it go on under a fork's settings."""
        settings = self.settings()
        self._shape = shape_named(settings.shape_of(self.name, self.member.role))(watched(settings.shape_options))
        while self._lanes < settings.parallel_sessions:
            self._lanes += 1
            self.clock.process(self._live())

    def receive(self, mail: Mail) -> None:
        self.mailbox.waiting.append(mail)
        self.wake()

    def wake(self) -> None:
        if self._resting_lanes and not self.ending.outcome:
            self._resting_lanes = 0
            self._woken.fire()

    def tell(self, notice: Part) -> None:
        """Gives the open sessions news, which reaches each with its next mail."""
        for session in self.sessions.by_key.values():
            session.news.append(notice)

    def retire(self) -> None:
        self.timesheet.count_at_work(0)
        self.sessions.end_with_the_run()

    def _live(self) -> Process[None]:
        with suppress(RunStopped):
            while not self.ending.outcome:
                may_work = len(self._at_work) < self.settings().parallel_sessions
                if not (may_work and ((yield from self._tend_sessions()) or (yield from self._take_mail()))):
                    self._rest()
                    yield self._woken.wait()
        self._rest()

    def _rest(self) -> None:
        self._resting_lanes += 1
        if self.is_idle:
            self.ending.may_be_due.fire()

    def _working_on(self, key: str, work: Process[None], worktrees: Iterable[str] = ()) -> Process[bool]:
        self._at_work[key] = set(worktrees)
        self.timesheet.count_at_work(len(self._at_work))
        self.wake()  # another lane may find something too
        try:
            yield from work
        finally:
            del self._at_work[key]
            self.timesheet.count_at_work(len(self._at_work))
        return True

    def _tend_sessions(self) -> Process[bool]:
        """Ends one session that is over, or takes a checkpoint of one whose task has closed. False if neither."""
        for session in (session for key, session in self.sessions.by_key.items() if key not in self._at_work):
            state = self._state_of(session)
            has_left = self.name not in self.roster.active and not state.open_tasks
            if self._shape.is_over(state) or has_left:
                ending = self.sessions.end(session, "left" if has_left else "shape")
                return (yield from self._working_on(session.key, ending))
            seen, session.closed_tasks = session.closed_tasks, state.tasks - state.open_tasks
            if session.closed_tasks > seen:
                return (yield from self._working_on(session.key, self.sessions.checkpoint(session)))
        return False

    def _take_mail(self) -> Process[bool]:
        """Handles a batch: the oldest mail whose session and worktrees are free, with all else that waits for it."""
        waiting = [(self._key_of(mail), mail) for mail in self.mailbox.waiting]
        for key in dict.fromkeys(key for key, _ in waiting if key not in self._at_work):
            batch = [mail for other, mail in waiting if other == key]
            worktrees = set(map(self._worktree_of, batch))
            if all(map(worktrees.isdisjoint, self._at_work.values())):
                self.mailbox.waiting = [mail for other, mail in waiting if other != key]
                return (yield from self._working_on(key, self._work_through(key, batch), worktrees))
        return False

    def _work_through(self, key: str, batch: Sequence[Mail]) -> Process[None]:
        session = self.sessions.get_or_start(key)
        session.batches += 1
        # A worktree belongs to one task, so there a batch is worked through task by task.
        groups = [list(group) for _, group in groupby(batch, self._worktree_of)]
        session.planned_loss = self.faults.plan_loss(self.name)
        try:
            while groups:
                session.folder = self.workspace.enter(self._worktree_of(groups[0][0]))
                yield from self._handle(session, groups[0])
                groups.pop(0)
        except SessionOver as over:
            yield from self.faults.recover(session, over, groups)
        else:
            yield from self.faults.after_batch(session)

    def _handle(self, session: Session, mails: Sequence[Mail]) -> Process[None]:
        numbers = [mail.number for mail in mails]
        self.log.emit(MailTaken(agent=self.name, session=session.name, mails=numbers))
        known_needs = {"", *map(need_of, session.tasks)}
        for need in dict.fromkeys(mail.need for mail in mails if mail.need not in known_needs):
            session.news += [part for part in self.carryover.carried(need) if part not in session.news]
        if self.mailbox.redelivered.intersection(numbers):
            session.news.append(self.prompts.context("redelivered"))
        session.news += self.sessions.system_prompt.lessons_for(session)
        if session.news:
            session.add("user", *session.news)
            session.news.clear()
        session.in_hand = [session.add("user", Text(mail.render()), name=mail.sender) for mail in mails]
        session.tasks |= dict.fromkeys(filter(None, map(self._task_of, mails)))
        session.mails, session.is_oriented = mails, False
        for mail in mails:
            self.mailbox.file(mail)
        yield from self.harness().handle(session)
        if session.planned_loss:
            raise session.planned_loss.loss
        self.log.emit(MailHandled(agent=self.name, session=session.name, mails=numbers))

    def _task_of(self, mail: Mail) -> str:
        return self.board.held_by(self.name, mail.task)

    def _worktree_of(self, mail: Mail) -> str:
        settings = self.settings()
        return self._task_of(mail) if settings.workspace == "worktree" or settings.parallel_sessions > 1 else ""

    def _key_of(self, mail: Mail) -> str:
        if not isinstance(key := self._shape.session_for(self._task_of(mail)), Hashable):
            raise BadInput(f"{type(self._shape).__name__}.session_for gave {key!r:.60}; it must give a string")
        return key

    def _state_of(self, session: Session) -> SessionState:
        return SessionState(
            age_seconds=self.clock.now - session.started_at,
            context_tokens=session.context_tokens,
            batches=session.batches,
            tasks=len(session.tasks),
            open_tasks=sum(self.board.tasks[task].is_open for task in session.tasks),
        )
