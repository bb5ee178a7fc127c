"""One execution of a run's folder, from its inputs to the last event."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from factory.errors import BadInput, unknown
from factory.lab import inbox
from factory.lab.customer import Customer
from factory.lab.guards import push_guard
from factory.lab.hazards import HazardWatch
from factory.lab.inputs import starter_rules, starting_memory
from factory.lab.learning import Learning
from factory.lab.manifest import Amendment, read_amendments, read_manifest
from factory.lab.scenario import load_scenario
from factory.lab.scoring import Scorer
from factory.lab.standby import Standby
from factory.lab.team import Team
from factory.lab.voices import Voices, is_simulated, mind_label
from factory.learner.client import ExtractorSpec
from factory.memory.lessons import Lesson
from factory.memory.store import Memory
from factory.sessions.frame import Frame, Member, Voice
from factory.sessions.keeping import teach
from factory.sessions.prompts import Prompts
from factory.sessions.replies import ReplyBook
from factory.settings import Settings
from factory.transcript.mail import address_of, need_of
from factory.userfiles import inside
from factory.world import events
from factory.world.clock import step
from factory.world.fast.hermetic import has_usual_limits
from factory.world.post import CUSTOMER
from factory.world.world import World


@dataclass(frozen=True)
class Execution:
    """How a folder is executed. None of this may change the log."""

    sandboxed: bool = True
    cached: bool = True
    # False in a replay, which may ask no model.
    live: bool = True
    # The run whose replies and outputs are used again where they fit.
    earlier: Path | None = None
    earlier_outputs: Mapping[tuple[str, str], str] = field(default_factory=dict)
    # Mail from a person is taken only past this event, which a resumed run had already reached.
    past_seq: int = 0
    # Processes that outlive the run, in place of its own.
    standby: Standby | None = None
    on_event: Callable[[events.Stamped], None] | None = None


def execute(folder: Path, execution: Execution) -> list[events.Stamped]:
    """Returns the events that it logged."""
    with ExitStack() as cleanup:
        return Simulation(folder, execution, cleanup).run()


class Simulation:
    def __init__(self, folder: Path, execution: Execution, cleanup: ExitStack) -> None:
        manifest = read_manifest(folder)
        self._folder = folder
        self._execution = execution
        self._cleanup = cleanup
        self._scenario = scenario = load_scenario(folder / "inputs/scenario")
        self._amendments = read_amendments(folder)
        self._voices = Voices(folder / "inputs", manifest.copies, scenario.bank)
        self._given = Settings().changed(manifest.settings, str(folder / "manifest.json"))
        self._events: list[events.Stamped] = []
        self._closed_needs = 0

        settings, standby = self._localised(self._given), execution.standby or cleanup.enter_context(closing(Standby()))
        self._world = world = World(folder, scenario.folder / "repo", settings, cleanup, sandboxed=execution.sandboxed)
        self._learning = Learning(world, scenario.lead, standby.learner, self._extractor)
        self._frame = self._build_frame()
        self._team = Team(self._frame, scenario, cleanup)
        self._hazards = HazardWatch(scenario.spec.hazards, world.log)
        self._customer = Customer(world, scenario, Scorer(scenario, world.origin, world.shell), self._team.change_for)
        self._set_guards()
        self._allow_fast_path(standby)
        for listener in filter(None, (self._events.append, execution.on_event, self._notice)):
            world.log.listen(listener)

    def run(self) -> list[events.Stamped]:
        world, spec = self._world, self._scenario.spec
        roles = {teammate.name: teammate.role for teammate in spec.team}
        mind = mind_label(self._given)
        world.log.emit(events.RunStarted(scenario=spec.name, mind=mind, team=roles, origin=world.origin.head))
        self._team.hire_founders()
        world.clock.process(self._learning.live())
        world.clock.process(self._customer.watch(is_quiet=lambda: self._team.is_idle and not world.mails_in_transit))

        seen_seq = 0
        while not (world.ending and self._team.is_idle):
            if world.log.seq > seen_seq:
                seen_seq = world.log.seq
                self._take_amendments()
            step(world.clock)
        self._wind_up()
        return self._events

    def _build_frame(self) -> Frame:
        inputs, scenario, execution = self._folder / "inputs", self._scenario, self._execution
        (self._folder / "sessions").mkdir()
        inherited = execution.earlier / "replies.jsonl" if execution.earlier else None
        replies = ReplyBook(self._folder / "replies.jsonl", live=execution.live, inherited=inherited)
        return Frame(
            world=self._world,
            replies=self._cleanup.enter_context(closing(replies)),
            prompts=Prompts(inputs / "agents/prompts", scenario.spec.checks, starter_rules(self._folder, scenario)),
            memory=self._open_memory(inputs / "memory"),
            voice_of=self._voice_of,
            on_commit=self._learning.enqueue,
            earlier_outputs=execution.earlier_outputs,
        )

    def _allow_fast_path(self, standby: Standby) -> None:
        # A real model's code is not covered by the scenario's word that its commands are hermetic.
        stages = [self._given, *(self._given.changed(amendment.settings) for amendment in self._amendments)]
        if self._execution.cached and self._scenario.spec.hermetic and all(map(is_simulated, stages)):
            standby.speed_up(self._world.shell, self._cleanup, is_own=self._execution.earlier is None)
            self._world.has_routine_git = all(map(has_usual_limits, stages))

    def _wind_up(self) -> None:
        world = self._world
        assert world.ending
        for agent in self._team:
            agent.retire()
        self._learning.finish()
        world.log.emit(events.Scored(origin=world.origin.head, met=self._customer.score()))
        timesheets = {agent.name: agent.desk.timesheet for agent in self._team}
        timesheets["learner"] = self._learning.timesheet
        world.log.emit(
            events.RunEnded(
                outcome=world.ending[0],
                reason=world.ending[1],
                seconds={name: timesheet.seconds for name, timesheet in timesheets.items()},
                tokens={name: timesheet.tokens for name, timesheet in timesheets.items()},
            )
        )

    def _notice(self, event: events.Stamped) -> None:
        world, settings = self._world, self._world.settings
        if isinstance(event, events.ToolRan):
            self._hazards.notice(event)
        elif isinstance(event, events.MailSent):
            need, limit = need_of(event.task), settings.max_mails_per_need
            if len(world.post.threads[need]) >= limit:
                world.end("budget", f"mail on {need or 'no task'} went in circles: {limit} (max_mails_per_need)")
        elif isinstance(event, events.TaskClosed):
            if event.task == need_of(event.task):
                self._closed_needs += 1
            if 0 < settings.stop_after_tasks <= self._closed_needs:
                world.end("stopped", f"the lead closed {self._closed_needs} of its tasks (stop_after_tasks)")
            for agent in self._team:
                agent.wake()

    def _take_amendments(self) -> None:
        seq = self._world.log.seq
        if self._execution.live and not self._amendments and seq > self._execution.past_seq:
            self._amendments = inbox.collect(self._folder, seq)
        while self._amendments and self._amendments[0].at <= seq:
            self._amend(self._amendments.pop(0))

    def _amend(self, amendment: Amendment) -> None:
        world = self._world
        changes = [
            *amendment.settings,
            *(n for n in ("memory", "lessons", "forget") if getattr(amendment, n)),
        ]
        if changes:
            world.log.emit(events.Amended(changes=changes))
        if amendment.settings:
            self._given = self._given.changed(amendment.settings)
            world.settings = self._localised(self._given)
            self._voices.forget()
            self._set_guards()
            for agent in self._team:
                agent.reshape()
        if amendment.memory:
            self._learning.release_memory()
            self._frame.memory.close()
            shutil.rmtree(self._folder / "memory")
            self._frame.memory = self._open_memory(inside(self._folder / "inputs", amendment.memory))
        for name in amendment.forget:
            self._frame.memory.forget(name)
        for lesson in amendment.lessons:
            teach(self._frame, Lesson(lesson.trigger, lesson.steps, lesson.rule), lesson.owner)
        for mail in amendment.mails:
            if mail.to not in self._frame.members:
                raise BadInput(f"at event {amendment.at}: {unknown('agent', mail.to, self._frame.members)}")
            task = mail.task if mail.task in world.board.tasks else ""
            world.post.send(CUSTOMER, address_of(mail.to), mail.subject, mail.body, task)

    def _set_guards(self) -> None:
        is_on = "push-needs-green" in self._world.settings.guards
        self._world.door.guard(push_guard(self._scenario, self._world.shell) if is_on else None)

    def _voice_of(self, member: Member) -> Voice:
        return self._voices.named(self._given.mind_of(member.name, member.role), self._world.settings)

    def _localised(self, settings: Settings) -> Settings:
        shapes = {who: self._voices.local(shape) for who, shape in settings.shapes.items()}
        return settings.model_copy(update={"shape": self._voices.local(settings.shape), "shapes": shapes})

    def _extractor(self) -> ExtractorSpec | None:
        if not (extractor := self._world.settings.extractor):
            return None
        replies = self._folder / "learner-replies.jsonl"
        return ExtractorSpec(self._voices.local(extractor), replies, self._execution.live)

    def _open_memory(self, start: Path) -> Memory:
        return self._cleanup.enter_context(starting_memory(self._folder, self._scenario, start))
