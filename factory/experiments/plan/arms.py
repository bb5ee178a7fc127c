"""Turns what an arm sets into a checked recipe, with its inputs staged."""

import logging
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from factory.errors import BadInput, unknown
from factory.experiments.analyse.metrics import AUDITED
from factory.experiments.plan.controls import idle_lessons
from factory.experiments.plan.factors import plain_key
from factory.experiments.plan.plan import PlannedArm
from factory.experiments.plan.spec import ExperimentFile, Setup
from factory.experiments.plan.staging import Stage, localised
from factory.experiments.plan.trial import Recipe
from factory.memory.files.skills import SkillFile
from factory.memory.teaching import as_step
from factory.scenario.scenario import Scenario, load_scenario
from factory.scenario.tables import Teammate
from factory.settings import Settings
from factory.simulation.minds import is_simulated, mind_label, warn_of_default_prices
from factory.simulation.record import inputs
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.unread import given_by_scenario, given_rules, given_skills
from factory.transcript.mail import need_of
from factory.userfiles import validate
from factory.world.events import TaskClosed

# All that an arm can set.
KEYS = (*Settings.model_fields, *Setup.model_fields)


def name_of(levels: Iterable[str]) -> str:
    return ", ".join(levels)


class ArmMaker:
    def __init__(self, spec: ExperimentFile, stage: Stage, *, is_bundled: bool) -> None:
        self._stage = stage
        self._is_bundled = is_bundled
        self._load = cache(lambda name: load_scenario(stage.folder / name))
        self._warn = cache(logging.getLogger(__name__).warning)
        self._ships = cache(stage.is_bundled)
        self._parent, self._at = _parent_of(spec, stage)
        self._staged_parent = stage.run(self._parent.path, self._parent.log_sha256) if self._parent else ""
        self._stop_after_tasks = spec.until_closed and self._closed_so_far() + spec.until_closed
        metrics = (*spec.metrics, *(headline.metric for headline in spec.headlines))
        self._audit = spec.audit or not AUDITED.isdisjoint(map(plain_key, metrics))

    def arm(self, levels: Mapping[str, str], table: Mapping[str, Any]) -> PlannedArm:
        name = name_of(levels.values())
        source = f"the arm {name!r}"
        if "seed" in table:
            raise BadInput("seed: every arm gets the same seeds; use `seeds` and `first_seed`")
        setup = validate({key: table[key] for key in table if key in Setup.model_fields}, Setup, source)
        changes = self._stage.settings({key: table[key] for key in table if key in Settings.model_fields})
        if self._stop_after_tasks:
            changes["stop_after_tasks"] = self._stop_after_tasks
        _check_setup(setup, source, is_fork=bool(self._parent))

        staged = self._staged(setup)
        scenario = self._load(staged.scenario or f"{self._staged_parent}/inputs/scenario")
        idle = idle_lessons([mate.name for mate in scenario.spec.team], setup.idle_lessons)
        staged = staged.model_copy(update={"lessons": (*setup.lessons, *idle)})
        before = self._parent.settings_at(self._at) if self._parent else scenario.default_settings()
        settings = before.changed(localised(changes, self._stage.folder), source)
        inputs.check_settings(settings, scenario, self._parent.manifest.copies if self._parent else ())
        warn_of_default_prices(settings, scenario)
        _check_lessons(setup, scenario, source)
        for name in _unread(setup, scenario) if is_simulated(settings) else ():
            self._warn(f"the simulated mind cannot act on {name!r}")

        recipe = Recipe(
            setup=staged,
            settings=changes,
            parent=self._staged_parent,
            at=self._at,
            audit=self._audit,
            is_harmless=self._is_harmless(setup, settings),
        )
        given = settings.model_dump() | setup.model_dump()
        given |= {"team_size": setup.team_size, "idle_lessons": setup.idle_lessons}
        inherited = before.shape_options.items() if self._parent else ()
        return PlannedArm(
            name,
            levels,
            recipe,
            scenario.spec.name,
            mind_label(settings),
            is_simulated(settings),
            given,
            shapes=frozenset(settings.shape_of(mate.name, mate.role) for mate in scenario.spec.team),
            shape_options=frozenset(key for key, _ in settings.shape_options.items() - inherited),
        )

    def _staged(self, setup: Setup) -> Setup:
        stage, team = self._stage, _team_of(setup.team_size) if setup.team_size else setup.team
        copies = {
            "scenario": "" if self._parent else stage.scenario(setup.scenario, setup.needs, team),
            "trained_on": setup.trained_on and stage.scenario(setup.trained_on),
            "memory": setup.memory and stage.memory(setup.memory),
        }
        return setup.model_copy(update=copies)

    def _is_harmless(self, setup: Setup, settings: Settings) -> bool:
        if self._parent or setup.memory or settings.extractor or not is_simulated(settings):
            return False
        has_own_commands = not self._is_bundled and (setup.lessons or setup.planted or setup.team)
        return not has_own_commands and all(self._ships(name) for name in (setup.scenario, setup.trained_on) if name)

    def _closed_so_far(self) -> int:
        past = self._parent.events[: self._at] if self._parent else []
        return sum(isinstance(event, TaskClosed) and event.task == need_of(event.task) for event in past)


def _team_of(size: int) -> list[Teammate]:
    validators = max(size // 4, 1)
    names = ["lead", *(f"builder-{number}" for number in range(1, size - validators))]
    names += [f"validator-{number}" if number > 1 else "validator" for number in range(1, validators + 1)]
    return [Teammate(name=name, role=name.partition("-")[0]) for name in names]


def _parent_of(spec: ExperimentFile, stage: Stage) -> tuple[RunFolder | None, int]:
    if not spec.start:
        return None, 0
    folder, _, event = spec.start.rpartition("@")
    if not folder or not event.isdecimal():
        raise BadInput(f"start: {spec.start!r} must be RUN@EVENT, such as runs/hub-per-task-1@250")
    parent = RunFolder(stage.locate(folder))
    if parent.manifest.imported:
        raise BadInput(f"start: {folder} was imported, so it cannot be executed")
    if int(event) > len(parent.events):
        raise BadInput(f"start: the run's events go from 1 to {len(parent.events)}")
    return parent, int(event)


def _check_setup(setup: Setup, source: str, *, is_fork: bool) -> None:
    if is_fork and (setup.needs or setup.team or setup.team_size or setup.trained_on):
        raise BadInput(f"{source}: a fork keeps its parent's needs and team, and cannot be trained first")
    if not is_fork and not setup.scenario:
        raise BadInput("needs a `scenario`, or a run to start from: --from RUN@EVENT")
    if setup.team and setup.team_size:
        raise BadInput(f"{source}: give `team` or `team_size`, not both")
    if setup.memory and setup.trained_on:
        raise BadInput(f"{source}: give `memory` or `trained_on`, not both")
    if setup.without and not (setup.memory or setup.trained_on):
        raise BadInput(f"{source}: `without` needs a `memory` or `trained_on` to forget from")


def _check_lessons(setup: Setup, scenario: Scenario, source: str) -> None:
    team = [teammate.name for teammate in scenario.spec.team]
    for lesson in (*setup.lessons, *setup.planted):
        if bool(lesson.trigger) != bool(lesson.steps) or not (lesson.trigger or lesson.rule):
            raise BadInput(f"{source}: a lesson is a rule, or a trigger with at least one step")
        if lesson.owner and lesson.owner not in team:
            raise BadInput(f"{source}: {unknown('agent', lesson.owner, team)}")


def _unread(setup: Setup, scenario: Scenario) -> list[str]:
    lessons = (*setup.lessons, *setup.planted)
    bodies = {lesson.trigger: "\n\n".join(map(as_step, filter(None, lesson.steps))) for lesson in lessons}
    skills = (SkillFile(trigger, trigger, body, "", None) for trigger, body in bodies.items() if trigger)
    given = [*given_rules((lesson.rule for lesson in lessons if lesson.rule), scenario)]
    given += [*given_skills(skills, scenario), *(each for _, each in given_by_scenario(scenario))]
    return [each.name for each in given if each.is_unread]
