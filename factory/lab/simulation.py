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
from factory.lab.learning import Learning
from factory.lab.manifest import Amendment, read_amendments, read_manifest
from factory.lab.scenario import Need, Scenario, Teammate, load_scenario
from factory.lab.scoring import Scorer
from factory.lab.standby import Standby
from factory.lab.voices import Voices, is_simulated, mind_label
from factory.learner.client import ExtractorSpec
from factory.memory.lessons import Lesson
from factory.memory.snapshot import copy_store
from factory.memory.store import Memory
from factory.sessions.agent import Agent
from factory.sessions.frame import Frame, Member
from factory.sessions.keeping import teach
from factory.sessions.prompts import Prompts
from factory.sessions.replies import ReplyBook
from factory.settings import Settings
from factory.transcript.mail import address_of, need_of
from factory.userfiles import inside, read_text
from factory.world import events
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


def execute(folder: Path, execution: Execution) -> None:
    with ExitStack() as cleanup:
        Simulation(folder, execution, cleanup).run()


class Simulation:
    def __init__(self, folder: Path, execution: Execution, cleanup: ExitStack) -> None:
        manifest, inputs = read_manifest(folder), folder / "inputs"
        self._folder = folder
        self._execution = execution
        self._cleanup = cleanup
        self._scenario = scenario = load_scenario(inputs / "scenario")
        self._amendments = read_amendments(folder)
        self._voices = Voices(inputs, manifest.copies, scenario.bank)
        self._agents: dict[str, Agent] = {}
        self._closed_tasks = 0
        self._given = Settings().changed(manifest.settings, str(folder / "manifest.json"))

        self._world = world = World(
            folder,
            scenario.folder / "repo",
            self._localised(self._given),
            cleanup,
            sandboxed=execution.sandboxed,
        )
        lead = next(teammate.name for teammate in scenario.spec.team if teammate.role == "lead")
        standby = execution.standby or cleanup.enter_context(closing(Standby()))
        # A real model's code is not covered by the scenario's word that its commands are hermetic.
        stages = [self._given, *(self._given.changed(amendment.settings) for amendment in self._amendments)]
        if execution.cached and scenario.spec.hermetic and all(map(is_simulated, stages)):
            standby.speed_up(world.shell, cleanup, is_own=execution.earlier is None)
        self._learning = Learning(world, lead, standby.learner, self._extractor)
        (folder / "sessions").mkdir()
        inherited = execution.earlier / "replies.jsonl" if execution.earlier else None
        replies = ReplyBook(folder / "replies.jsonl", live=execution.live, inherited=inherited)
        self._frame = Frame(
            world=world,
            prompts=Prompts(inputs / "agents/prompts", scenario.spec.checks, _starter_rules(scenario, inputs)),
            memory=self._open_memory(inputs / "memory"),
            replies=cleanup.enter_context(closing(replies)),
            voice_of=lambda member: self._voices.named(self._given.mind_of(member.name, member.role), world.settings),
            on_commit=self._learning.enqueue,
            earlier_outputs=execution.earlier_outputs,
        )
        self._hazards = HazardWatch(scenario.spec.hazards, world.log)
        self._scorer = Scorer(scenario, world.origin, world.shell)
        self._customer = Customer(world, scenario, self._scorer, self._change_team)
        self._set_guards()
        if execution.on_event:
            world.log.listen(execution.on_event)
        world.log.listen(self._notice)

    def run(self) -> None:
        world, spec = self._world, self._scenario.spec
        team = {teammate.name: teammate.role for teammate in spec.team}
        mind = mind_label(self._given)
        world.log.emit(events.RunStarted(scenario=spec.name, mind=mind, team=team, origin=world.origin.head))
        for teammate in spec.team:
            if not teammate.joins_with:
                self._hire(teammate)
        world.clock.process(self._learning.live())
        world.clock.process(self._customer.watch(self._is_quiet))

        seen_seq = 0
        while not (world.ending and all(agent.is_idle for agent in self._agents.values())):
            if world.log.seq > seen_seq:
                seen_seq = world.log.seq
                self._take_amendments()
            try:
                world.clock.step()
            except Exception as error:
                # simpy raises a copy for each process that the error went through. The first has the trace.
                while type(error.__cause__) is type(error):
                    error = error.__cause__
                raise error from error.__cause__
        self._wind_up()

    def _wind_up(self) -> None:
        world = self._world
        assert world.ending
        for agent in self._agents.values():
            agent.retire()
        self._learning.finish()
        world.log.emit(events.Scored(origin=world.origin.head, met=self._customer.score()))
        ledgers = {name: agent.desk.ledger for name, agent in self._agents.items()}
        ledgers["learner"] = self._learning.ledger
        world.log.emit(
            events.RunEnded(
                outcome=world.ending[0],
                reason=world.ending[1],
                seconds={name: ledger.seconds for name, ledger in ledgers.items()},
                tokens={name: ledger.tokens for name, ledger in ledgers.items()},
            )
        )

    def _is_quiet(self) -> bool:
        return not self._world.mails_in_transit and all(agent.is_idle for agent in self._agents.values())

    def _notice(self, event: events.Stamped) -> None:
        world, settings = self._world, self._world.settings
        if isinstance(event, events.ToolRan):
            self._hazards.notice(event)
        elif isinstance(event, events.MailSent):
            need, limit = need_of(event.task), settings.max_mails_per_need
            if len(world.post.threads[need]) >= limit:
                world.end("budget", f"mail on {need or 'no task'} went in circles: {limit} (max_mails_per_need)")
        elif isinstance(event, events.TaskClosed):
            self._closed_tasks += event.task == need_of(event.task)
            if 0 < settings.stop_after_tasks <= self._closed_tasks:
                world.end("stopped", f"the lead closed {self._closed_tasks} of its tasks (stop_after_tasks)")
            for agent in self._agents.values():
                agent.wake()

    def _hire(self, teammate: Teammate) -> None:
        prompt = self._scenario.prompt_of(teammate, self._folder / "inputs/agents")
        member = Member(teammate.name, teammate.role, prompt)
        self._frame.roster[member.name] = self._frame.members[member.name] = member
        self._world.smtp.add_mailbox(member.name)
        agent = self._agents[member.name] = Agent(self._frame, member)
        self._cleanup.callback(agent.abandon)
        self._world.doorbells[member.name] = agent.receive
        self._world.clock.process(agent.live())

    def _change_team(self, need: Need) -> None:
        """One who leaves takes no new work, but still answers for the work that it has."""
        changed = [t for t in self._scenario.spec.team if need.id in (t.joins_with, t.leaves_with)]
        for teammate in changed:
            if joins := teammate.joins_with == need.id:
                self._hire(teammate)
            else:
                self._frame.roster.pop(teammate.name, None)
            self._world.log.emit(events.TeamChanged(agent=teammate.name, role=teammate.role, joined=joins))
        for agent in self._agents.values() if changed else ():
            agent.tell(self._frame.prompts.context("roster", roster=self._frame.roster.values()))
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
            for agent in self._agents.values():
                agent.reshape()
        if amendment.memory:
            self._frame.memory.close()
            shutil.rmtree(self._folder / "memory")
            self._frame.memory = self._open_memory(inside(self._folder / "inputs", amendment.memory))
        for name in amendment.forget:
            self._frame.memory.forget(name)
        for lesson in amendment.lessons:
            teach(self._frame, Lesson(lesson.trigger, lesson.steps, lesson.rule), lesson.owner)
        for mail in amendment.mails:
            if mail.to not in self._agents:
                raise BadInput(f"at event {amendment.at}: {unknown('agent', mail.to, self._agents)}")
            task = mail.task if mail.task in world.board.tasks else ""
            world.post.send(CUSTOMER, address_of(mail.to), mail.subject, mail.body, task)

    def _set_guards(self) -> None:
        is_on = "push-needs-green" in self._world.settings.guards
        self._world.door.guard(push_guard(self._scenario, self._world.shell) if is_on else None)

    def _localised(self, settings: Settings) -> Settings:
        shapes = {who: self._voices.local(shape) for who, shape in settings.shapes.items()}
        return settings.model_copy(update={"shape": self._voices.local(settings.shape), "shapes": shapes})

    def _extractor(self) -> ExtractorSpec | None:
        if not (extractor := self._world.settings.extractor):
            return None
        replies = self._folder / "learner-replies.jsonl"
        return ExtractorSpec(self._voices.local(extractor), replies, self._execution.live)

    def _open_memory(self, start: Path) -> Memory:
        memory = self._folder / "memory"
        if start.exists():
            copy_store(start, memory)
        for skills in (self._folder / "inputs/agents/skills", self._scenario.folder / "skills"):
            if skills.is_dir():
                shutil.copytree(skills, memory / "starter-skills", dirs_exist_ok=True)
        return self._cleanup.enter_context(Memory.open(memory, create=True))


def _starter_rules(scenario: Scenario, inputs: Path) -> str:
    own = scenario.folder / "AGENTS.md"
    return read_text(own if own.exists() else inputs / "agents/AGENTS.md")
