"""One execution of a run's folder, from its inputs to the last event."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from factory.errors import BadInput, unknown
from factory.learner.service.client import ExtractorSpec
from factory.memory.lessons import Lesson
from factory.memory.memory import Memory
from factory.scenario.scenario import load_scenario
from factory.scenario.tables import Need
from factory.scoring.scorer import Scorer
from factory.sessions.boundaries.archiving import Archiver
from factory.sessions.budget import Budget
from factory.sessions.replies import ReplyBook
from factory.sessions.roster import Roster
from factory.sessions.team_memory import TeamMemory
from factory.settings import Settings
from factory.simulation.circles import CircleWatch
from factory.simulation.customer import Customer
from factory.simulation.hazards import HazardWatch, triggers_for
from factory.simulation.host import Host
from factory.simulation.learning import Learning
from factory.simulation.minds import Minds, is_simulated, mind_label
from factory.simulation.record import inbox
from factory.simulation.record.inputs import starter_rules, starting_memory
from factory.simulation.record.manifest import Amendment, read_amendments, read_manifest
from factory.simulation.relearning import restore_lessons
from factory.simulation.team import Team
from factory.simulation.warm import WarmProcesses
from factory.transcript.mail import CUSTOMER, address_of, need_of
from factory.transcript.prompts import Prompts
from factory.userfiles import inside
from factory.world import events
from factory.world.guards import Guards
from factory.world.ledger import LEARNER, Ledger
from factory.world.past import Past
from factory.world.timesheet import CATEGORIES, Timesheet
from factory.world.world import World


@dataclass(frozen=True)
class Rerun:
    """What a replay, a fork or a resume follows, and where it builds."""

    past: Past
    # The memory that was stored with that past.
    stored_memory: Path
    # False in a replay, which asks no model, starts no learner and writes nothing to the run's folder.
    live: bool = True
    # Where the repositories, mail, archive and memory are made, if not in the run's folder.
    site: Path | None = None
    # Called once all of the past has been reproduced.
    on_caught_up: Callable[[], None] = lambda: None


def execute(folder: Path, host: Host, rerun: Rerun | None = None) -> tuple[list[events.Stamped], dict[str, str]]:
    """Executes a run, and returns its events and why each unmet criterion is. Only a new run is the user's own."""
    with ExitStack() as cleanup:
        simulation = Simulation(folder, host, rerun, cleanup)
        return simulation.run(), simulation.objections


class Simulation:
    def __init__(self, folder: Path, host: Host, rerun: Rerun | None, cleanup: ExitStack) -> None:
        manifest = read_manifest(folder)
        self._folder = folder
        self._host = host
        self._rerun = rerun
        self._is_live = not rerun or rerun.live
        self._cleanup = cleanup
        self._scenario = scenario = load_scenario(folder / "inputs/scenario")
        self._amendments = read_amendments(folder)
        self._minds = Minds(folder / "inputs", manifest.copies, manifest.base_urls, scenario.bank)
        self._given = Settings().amended(manifest.settings, str(folder / "manifest.json"))
        self._settings = self._localised(self._given)
        self._events: list[events.Stamped] = []
        self._closed_needs = 0
        self.objections: dict[str, str] = {}

        self._world = world = World(
            (rerun and rerun.site) or folder,
            scenario.folder / "repo",
            lambda: self._settings,
            cleanup,
            sandboxed=host.sandbox,
            log_file=folder / "events.jsonl" if self._is_live else None,
            past=rerun.past if rerun else None,
        )
        settings, clock, log = world.settings, world.clock, world.log
        world.shell.install(scenario.spec.python_path, scenario.spec.node_modules)
        warm = host.warm or cleanup.enter_context(closing(WarmProcesses()))
        learner, memory = warm.learner if self._is_live else None, world.folder / "memory"
        self._learning = Learning(
            learner, self._extractor, memory, scenario.lead, world.server, world.faults, settings, clock, log
        )
        cleanup.callback(self._learning.release_memory)
        self._team = self._build_team()
        self._hazards = HazardWatch(scenario.spec.hazards, log)
        self._scorer = scorer = Scorer(scenario, world.origin, world.shell)
        self._customer = Customer(
            scenario, scorer, self._before_need, world.post, world.origin, world.ending, settings, clock, log
        )
        world.delivery.recipients[CUSTOMER] = self._customer.receive
        self._circles = CircleWatch(scenario, scorer, world.origin, world.ending, settings, log)
        self._team.guards.set_push_hook()
        # A real model's code is not covered by the scenario's word that its commands are hermetic.
        stages = [self._given, *(self._given.amended(amendment.settings) for amendment in self._amendments)]
        if host.cache and scenario.spec.hermetic and all(map(is_simulated, stages)):
            warm.speed_up(world.shell, cleanup, is_own=not rerun, stages=stages)
        for listener in filter(None, (self._events.append, self._catch_up, host.on_event, self._notice)):
            log.listen(listener)

    def run(self) -> list[events.Stamped]:
        world, spec = self._world, self._scenario.spec
        roles = {teammate.name: teammate.role for teammate in spec.team}
        mind = mind_label(self._given)
        if self._host.on_start:
            self._host.on_start(self._scenario)
        if self._rerun and not self._rerun.past.events:
            self._rerun.on_caught_up()
        world.log.emit(events.RunStarted(scenario=spec.name, mind=mind, team=roles, origin=world.origin.head))
        self._team.hire_founders()
        world.clock.process(self._learning.live())
        world.clock.process(self._customer.watch(is_quiet=lambda: self._team.is_idle and not world.delivery.in_transit))

        seen_seq = 0
        while not (world.ending.outcome and self._team.is_idle):
            if world.log.seq > seen_seq:
                world.log.copy_recorded()
                seen_seq = world.log.seq
                self._take_amendments()
            world.clock.step()
        self._wind_up()
        return self._events

    def _build_team(self) -> Team:
        world, scenario, inputs, roster = self._world, self._scenario, self._folder / "inputs", Roster()
        (world.folder / "sessions").mkdir()
        return Team(
            world=world,
            scenario=scenario,
            role_prompts=inputs / "agents",
            roster=roster,
            replies=self._cleanup.enter_context(closing(ReplyBook(self._folder, live=self._is_live))),
            prompts=Prompts(inputs / "agents/prompts", scenario.spec.checks, starter_rules(self._folder, scenario)),
            memory=TeamMemory(
                self._open_memory(world.folder / "memory", inputs / "memory"), roster, world.settings, world.log
            ),
            archiver=Archiver(world.folder / "sessions", world.log, self._learning.enqueue),
            guards=Guards(scenario.spec, world.origin, world.relay, world.shell, world.settings, world.log),
            budget=Budget(world.settings, world.ending),
            mind_of=lambda member: self._minds.named(self._given.mind_of(member.name, member.role), self._settings),
            cleanup=self._cleanup,
        )

    def _before_need(self, need: Need) -> None:
        self._team.change_for(need)
        if need.upstream or need.upstream_removes:
            world, folder = self._world, self._scenario.folder / need.upstream if need.upstream else None
            message = "Update the project's conventions"
            world.origin.commit_files(folder, CUSTOMER, message, world.clock.now, need.upstream_removes)
            world.pushes.note(CUSTOMER)
        if lines := triggers_for(need.id, self._scenario.spec.hazards, self._settings):
            self._world.origin.append(lines, CUSTOMER, "Record this week's changes", self._world.clock.now)
            self._world.pushes.note(CUSTOMER)

    def _wind_up(self) -> None:
        world = self._world
        for agent in self._team.agents:
            agent.retire()
        self._learning.finish()
        met = self._customer.score()
        self.objections = {name: self._scorer.objections[name] for name in met if not met[name]}
        world.log.emit(
            events.Scored(origin=world.origin.head, met=met, exit_code_only=self._scorer.exit_code_only(met))
        )
        timesheets: dict[str, Timesheet] = {agent.name: agent.timesheet for agent in self._team.agents}
        timesheets[LEARNER] = self._learning.timesheet
        processed = Ledger(self._events).processed
        world.log.emit(
            events.RunEnded(
                outcome=world.ending.outcome,
                reason=world.ending.reason,
                seconds={name: timesheet.seconds for name, timesheet in timesheets.items()},
                tokens={name: {c: processed[name][c] for c in CATEGORIES} for name in timesheets},
            )
        )

    def _catch_up(self, event: events.Stamped) -> None:
        if (rerun := self._rerun) and event.seq == len(rerun.past.events):
            if self._learning.differs_from_record:
                restore_lessons(rerun.past, rerun.stored_memory, self._team.memory.store)
            rerun.on_caught_up()

    def _notice(self, event: events.Stamped) -> None:
        world, settings = self._world, self._settings
        self._circles.notice(event)
        if isinstance(event, events.ToolRan):
            self._hazards.notice(event)
        elif isinstance(event, events.MailSent):
            need, limit = need_of(event.task), settings.max_mails_per_need
            if len(world.post.threads[need]) >= limit:
                world.ending.settle("budget", f"{need or 'no task'} has had its {limit} mails (max_mails_per_need)")
        elif isinstance(event, events.TaskClosed):
            if event.task == need_of(event.task):
                self._closed_needs += 1
            if 0 < settings.stop_after_tasks <= self._closed_needs:
                world.ending.settle("stopped", f"the lead closed {self._closed_needs} of its tasks (stop_after_tasks)")
            for agent in self._team.agents:
                agent.wake()

    def _take_amendments(self) -> None:
        seq = self._world.log.seq
        if self._is_live and not self._amendments and seq > len(self._world.log.past.events):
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
            self._given = self._given.amended(amendment.settings)
            self._settings = self._localised(self._given)
            self._minds.forget()
            self._team.guards.set_push_hook()
            for agent in self._team.agents:
                agent.follow_settings()
        if self._is_live:
            self._amend_memory(amendment)
        world.log.copy_recorded()
        for mail in amendment.mails:
            if mail.to not in self._team.roster.everyone:
                raise BadInput(f"at event {amendment.at}: {unknown('agent', mail.to, self._team.roster.everyone)}")
            task = mail.task if mail.task in world.board.tasks else ""
            world.post.send(CUSTOMER, address_of(mail.to), mail.subject, mail.body, task)

    def _amend_memory(self, amendment: Amendment) -> None:
        memory = self._team.memory
        if amendment.memory:
            self._learning.release_memory()
            memory.store.close()
            shutil.rmtree(folder := memory.store.path.resolve())
            memory.store = self._open_memory(folder, inside(self._folder / "inputs", amendment.memory))
        for name in amendment.forget:
            # In the past it was there to forget, though today's learner may not have found it.
            with suppress(BadInput) if self._world.log.next_recorded() else nullcontext():
                memory.store.forget(name)
        for lesson in amendment.lessons:
            memory.teach(Lesson(lesson.trigger, lesson.steps, lesson.rule), lesson.owner)

    def _localised(self, settings: Settings) -> Settings:
        shapes = {who: self._minds.local(shape) for who, shape in settings.shapes.items()}
        single = {key: self._minds.local(getattr(settings, key)) for key in ("shape", "context_policy")}
        return settings.model_copy(update={**single, "shapes": shapes})

    def _extractor(self) -> ExtractorSpec | None:
        if not (extractor := self._settings.extractor):
            return None
        replies = self._folder / "learner-replies.jsonl"
        return ExtractorSpec(self._minds.local(extractor), replies)

    def _open_memory(self, folder: Path, start: Path) -> Memory:
        return self._cleanup.enter_context(starting_memory(folder, self._scenario, start))
