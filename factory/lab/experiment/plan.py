"""From an experiment's file to its arms, each with a checked recipe for a run."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations, islice, product
from pathlib import Path
from typing import Any

from factory.bundled import EXPERIMENTS
from factory.errors import BadInput, nearest, unknown
from factory.lab import inputs
from factory.lab.experiment.metrics import AUDITED, METRICS
from factory.lab.experiment.spec import MAX_ARMS, MAX_RUNS, ExperimentFile, Setup, find_experiment
from factory.lab.experiment.staging import Stage, digest_of, localised
from factory.lab.folder import RunFolder
from factory.lab.scenario import load_scenario
from factory.lab.voices import is_simulated, mind_label
from factory.settings import Settings, merged
from factory.transcript.mail import need_of
from factory.userfiles import Record, load, placed, validate
from factory.world.events import TaskClosed


class Recipe(Record):
    """All that makes a run but its seed. The folders that it names are staged."""

    setup: Setup
    settings: dict[str, Any]
    # The run to fork in place of a scenario, and the event.
    parent: str = ""
    at: int = 0
    audit: bool = False
    # Only code that ships with the product would run, so the sandbox can be spared.
    is_harmless: bool = False

    @cached_property
    def digest(self) -> str:
        return digest_of(self.model_dump(mode="json", exclude={"is_harmless"}))

    def changed(self, **changes: Any) -> "Recipe":
        """`model_copy` would carry the digest over."""
        return Recipe.model_validate(self.model_dump() | changes)


MAX_PROBLEMS = 20


@dataclass(frozen=True)
class PlannedArm:
    name: str
    levels: Mapping[str, str]
    recipe: Recipe
    scenario: str
    mind: str
    is_simulated: bool
    # Every setting and every key of the setup, as the run will have them.
    given: Mapping[str, Any]


@dataclass(frozen=True)
class Pair:
    a: PlannedArm
    b: PlannedArm
    factor: str


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in the file."""

    file: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    profiles: int | None = None


@dataclass(frozen=True)
class Plan:
    path: Path
    spec: ExperimentFile
    staged: Path
    factors: Mapping[str, tuple[str, ...]]
    arms: Mapping[str, PlannedArm]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def seeds(self) -> range:
        return range(self.spec.first_seed, self.spec.first_seed + self.spec.seeds)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The arms that are compared: those that differ in one factor, and any that a headline names."""
        compare = self.spec.compare or dict.fromkeys(self.factors, "pairs")
        pairs: dict[frozenset[str], Pair] = {}
        for earlier, later in combinations(self.arms.values(), 2):
            factor, *others = _differing(earlier, later)
            how = None if others else compare.get(factor)
            if how == "pairs" or (how == "first" and earlier.levels[factor] == self.factors[factor][0]):
                pairs[frozenset((later.name, earlier.name))] = Pair(later, earlier, factor)
        for headline in reversed(self.spec.headlines):
            a, b = self.arms[headline.a], self.arms[headline.b]
            pairs[frozenset((a.name, b.name))] = Pair(a, b, " and ".join(_differing(a, b)))
        return list(pairs.values())


def make_plan(name: str | Path, staged: Path, overrides: Overrides) -> Plan:
    """Finds everything that can be known to be wrong before a run starts."""
    path = find_experiment(name)
    spec = load(path, ExperimentFile)
    changes = dict(overrides.file)
    if overrides.profiles is not None:
        changes["sensitivity"] = {"profiles": overrides.profiles, "seeds": spec.sensitivity.seeds}
    spec = validate(spec.model_dump() | changes, ExperimentFile, "the command line")
    try:
        factors = {factor: _levels(factor, levels) for factor, levels in _undotted(spec.factors)}
        _check_size(spec, math.prod(map(len, factors.values())))
        planner = _Planner(spec, Stage(staged, path.parent), path.parent == EXPERIMENTS)
        arms = {arm.name: arm for arm in planner.arms(factors, overrides.settings)}
        problems = planner.problems
        spec = _respelled(spec, list(factors), [", ".join(names) for names in product(*factors.values())], problems)
    except BadInput as error:
        problems = [str(error)]
    if problems:
        lines = dict.fromkeys(line for problem in problems for line in problem.split("\n"))
        raise BadInput("\n".join(placed(line, path) for line in islice(lines, MAX_PROBLEMS)))
    return Plan(path, spec, staged, {factor: tuple(levels) for factor, levels in factors.items()}, arms)


class _Planner:
    """Turns each combination of levels into a recipe."""

    def __init__(self, spec: ExperimentFile, stage: Stage, is_bundled: bool) -> None:
        self.problems: list[str] = []
        self._spec = spec
        self._stage = stage
        self._is_bundled = is_bundled
        self._load = cache(lambda name: load_scenario(stage.folder / name))
        self._ships = cache(stage.is_bundled)
        self._parent, self._at = _parent_of(spec, stage)
        self._staged_parent = stage.run(self._parent.path, self._parent.log_sha256) if self._parent else ""

    def arms(
        self, factors: Mapping[str, Mapping[str, Mapping[str, Any]]], overrides: Mapping[str, Any]
    ) -> Iterator[PlannedArm]:
        base = merged(merged({"scenario": self._spec.scenario}, self._spec.settings), overrides)
        varied = {key for levels in factors.values() for level in levels.values() for key in level}
        if clash := sorted(varied & set(map(_key, overrides))):
            raise BadInput(f"{clash[0]}: is set by a factor, so it cannot be given on the command line")
        for names in product(*factors.values()):
            table = base
            for factor, level in zip(factors, names, strict=True):
                table = merged(table, factors[factor][level])
            known = (*Settings.model_fields, *Setup.model_fields)
            self.problems += [unknown("setting", key, known) for key in table if key not in known]
            try:
                levels = dict(zip(factors, names, strict=True))
                yield self._arm(", ".join(names), levels, {key: table[key] for key in table if key in known})
            except BadInput as error:
                self.problems.append(str(error))

    def _arm(self, name: str, levels: dict[str, str], table: Mapping[str, Any]) -> PlannedArm:
        stage, source = self._stage, f"the arm {name!r}"
        if "seed" in table:
            raise BadInput("seed: every arm gets the same seeds; use `seeds` and `first_seed`")
        setup = validate({k: v for k, v in table.items() if k in Setup.model_fields}, Setup, source)
        changes = stage.settings({k: v for k, v in table.items() if k not in Setup.model_fields})
        _check_setup(setup, source, is_fork=bool(self._parent))
        staged = setup.model_copy(
            update={
                "scenario": "" if self._parent else stage.scenario(setup.scenario, setup.needs, setup.team),
                "trained_on": setup.trained_on and stage.scenario(setup.trained_on),
                "memory": setup.memory and stage.memory(setup.memory),
            }
        )
        scenario = self._load(staged.scenario or f"{self._staged_parent}/inputs/scenario")
        before = self._parent.settings_at(self._at) if self._parent else scenario.default_settings()
        if self._spec.until_closed:
            changes["stop_after_tasks"] = self._closed_so_far() + self._spec.until_closed
        settings = before.changed(localised(changes, stage.folder), source)
        inputs.check_settings(settings, scenario, self._parent.manifest.copies if self._parent else ())
        team = [teammate.name for teammate in scenario.spec.team]
        for lesson in (*setup.lessons, *setup.planted):
            if bool(lesson.trigger) != bool(lesson.steps) or not (lesson.trigger or lesson.rule):
                raise BadInput(f"{source}: a lesson is a rule, or a trigger with at least one step")
            if lesson.owner and lesson.owner not in team:
                raise BadInput(f"{source}: {unknown('agent', lesson.owner, team)}")
        is_harmless = (
            not (self._parent or setup.memory or settings.extractor)
            and is_simulated(settings)
            and all(map(self._ships, filter(None, (setup.scenario, setup.trained_on))))
            and (self._is_bundled or not (setup.lessons or setup.planted or setup.team))
        )
        metrics = map(_key, (*self._spec.metrics, *(headline.metric for headline in self._spec.headlines)))
        recipe = Recipe(
            setup=staged,
            settings=changes,
            parent=self._staged_parent,
            at=self._at,
            audit=self._spec.audit or not AUDITED.isdisjoint(metrics),
            is_harmless=is_harmless,
        )
        given = before.changed(changes).model_dump() | setup.model_dump()
        return PlannedArm(name, levels, recipe, scenario.spec.name, mind_label(settings), is_simulated(settings), given)

    def _closed_so_far(self) -> int:
        past = self._parent.events[: self._at] if self._parent else []
        return sum(isinstance(event, TaskClosed) and event.task == need_of(event.task) for event in past)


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
    if is_fork and (setup.needs or setup.team or setup.trained_on):
        raise BadInput(f"{source}: a fork keeps its parent's needs and team, and cannot be trained first")
    if not is_fork and not setup.scenario:
        raise BadInput("needs a `scenario`, or a run to start from: --from RUN@EVENT")
    if setup.memory and setup.trained_on:
        raise BadInput(f"{source}: give `memory` or `trained_on`, not both")
    if setup.without and not (setup.memory or setup.trained_on):
        raise BadInput(f"{source}: `without` needs a `memory` or `trained_on` to forget from")


def _undotted(factors: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """TOML reads `shapes.lead = [...]` as a table that holds a list."""
    for factor, given in factors.items():
        if isinstance(given, Mapping) and given and all(isinstance(values, list) for values in given.values()):
            yield from ((f"{_key(factor)}.{inner}", values) for inner, values in given.items())
        else:
            yield _key(factor), given


def _levels(factor: str, given: object) -> dict[str, dict[str, Any]]:
    """Each level's name, and what it sets."""
    if isinstance(given, list):
        shown = [value if isinstance(value, str) else json.dumps(value, default=str) for value in given]
        levels = [(f"{factor}={text}", {factor: value}) for text, value in zip(shown, given, strict=True)]
    elif isinstance(given, Mapping) and all(isinstance(level, Mapping) for level in given.values()):
        levels = [(" ".join(name.split()), merged({}, level)) for name, level in given.items()]
        if any(not name or "," in name for name, _ in levels):
            raise BadInput(f"factors.{factor}: a level needs a name, with no comma in it")
    else:
        raise BadInput(f"factors.{factor}: must be a list of values, or a table of levels that each hold settings")
    if not levels:
        raise BadInput(f"factors.{factor}: has no levels")
    if twice := [name for name, count in Counter(name for name, _ in levels).items() if count > 1]:
        raise BadInput(f"factors.{factor}: {twice[0]!r} is given twice")
    return dict(levels)


def _check_size(spec: ExperimentFile, arms: int) -> None:
    if arms < 2:
        raise BadInput("factors: give at least two levels, or there is nothing to compare")
    runs = arms * spec.seeds + 2 * max(len(spec.headlines), 1) * spec.sensitivity.profiles * spec.sensitivity.seeds
    if arms > MAX_ARMS or runs > MAX_RUNS:
        raise BadInput(f"{arms:,} arms and {runs:,} runs are over the limit of {MAX_ARMS:,} and {MAX_RUNS:,}")
    if 0 < spec.sensitivity.profiles < 12:
        raise BadInput("sensitivity.profiles: must be 0, or at least 12")


def _respelled(spec: ExperimentFile, factors: list[str], arms: list[str], problems: list[str]) -> ExperimentFile:
    """Checks each name that the file refers to, and spells it as it was defined."""

    def known(what: str, name: str, names: list[str]) -> str:
        if name not in names and _key(nearest(name.strip(), names) or "") != _key(name):
            problems.append(unknown(what, name, names))
            return name
        return name if name in names else str(nearest(name.strip(), names))

    headlines = [
        {"metric": known("metric", h.metric, list(METRICS)), "a": known("arm", h.a, arms), "b": known("arm", h.b, arms)}
        for h in spec.headlines
    ]
    if any(headline["a"] == headline["b"] for headline in headlines):
        problems.append("headlines: `a` and `b` must be different arms")
    metrics = [*(known("metric", name, list(METRICS)) for name in spec.metrics), *(h["metric"] for h in headlines)]
    changes = {
        "metrics": list(dict.fromkeys(metrics)),
        "headlines": headlines,
        "compare": {known("factor", factor, factors): how for factor, how in spec.compare.items()},
        "winners": spec.winners and known("factor", spec.winners, factors),
    }
    return ExperimentFile.model_validate(spec.model_dump() | changes)


def _differing(a: PlannedArm, b: PlannedArm) -> list[str]:
    return [factor for factor, level in a.levels.items() if b.levels[factor] != level]


def _key(name: str) -> str:
    key, dot, inner = name.strip().partition(".")
    return key.lower().replace("-", "_") + dot + inner
