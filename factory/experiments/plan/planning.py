"""From an experiment's file to its plan. Finds everything that can be known to be wrong before a run starts."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice, product
from pathlib import Path
from typing import Any

from factory.bundled import EXPERIMENTS
from factory.errors import BadInput, unknown
from factory.experiments.analyse.metrics import METRICS
from factory.experiments.plan.arms import KEYS, ArmMaker, name_of
from factory.experiments.plan.factors import Levels, plain_key, read_factors
from factory.experiments.plan.plan import Plan, PlannedArm
from factory.experiments.plan.spec import MAX_ARMS, MAX_RUNS, ExperimentFile, find_experiment
from factory.experiments.plan.staging import Stage
from factory.profile import Profile
from factory.settings import merged
from factory.userfiles import load, placed, validate

MAX_PROBLEMS = 20
MIN_PROFILES = 12


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in the file."""

    file: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    profiles: int | None = None
    # Added to the file's own.
    sweeps: Mapping[str, Any] = field(default_factory=dict)


@contextmanager
def planned(name: str | Path, overrides: Overrides | None = None) -> Iterator[Plan]:
    """The plan's staged inputs last as long as the block."""
    with tempfile.TemporaryDirectory(prefix="factory-experiment-") as staged:
        yield _plan(find_experiment(name), Path(staged), overrides or Overrides())


def _plan(path: Path, staged: Path, overrides: Overrides) -> Plan:
    spec = _read(path, overrides)
    given = read_factors(overrides.sweeps, "--sweep ")
    problems: list[str] = []
    try:
        factors = read_factors(spec.factors)
        own = read_factors(spec.sweeps, "sweeps.")
        _check_size(spec, math.prod(map(len, factors.values())), sum(map(len, (own | given).values())))
        maker = ArmMaker(spec, Stage(staged, path.parent), is_bundled=path.parent == EXPERIMENTS)
        arms, tables = {}, {}
        for levels, table in _combinations(spec, factors, overrides.settings):
            tables[name_of(levels.values())] = table
            problems += [unknown("setting", key, KEYS) for key in table if key not in KEYS]
            try:
                arms[name_of(levels.values())] = maker.arm(levels, table)
            except BadInput as error:
                problems.append(str(error))
        spec = _respelled(spec, list(factors), list(map(name_of, product(*factors.values()))), problems)
        if not problems:
            plan = Plan(path, spec, staged, {factor: tuple(levels) for factor, levels in factors.items()}, arms)
            sweeps = {name: _swept(plan, f"sweeps.{name}", levels, tables, maker) for name, levels in own.items()}
    except BadInput as error:
        problems = [str(error)]
    if problems:
        lines = dict.fromkeys(line for problem in problems for line in problem.split("\n"))
        raise BadInput("\n".join(placed(line, path) for line in islice(lines, MAX_PROBLEMS)))
    sweeps |= {name: _swept(plan, f"--sweep {name}", levels, tables, maker) for name, levels in given.items()}
    return replace(plan, sweeps=sweeps)


def _swept(
    plan: Plan, source: str, levels: Levels, tables: Mapping[str, Mapping[str, Any]], maker: ArmMaker
) -> dict[str, dict[str, PlannedArm]]:
    """The arms at each level of a sweep: those of the file's headlines, or all where it has none."""
    if len(levels) < 2:
        raise BadInput(f"{source}: give at least two values")
    keys = sorted({key for level in levels.values() for key in merged({}, level)})
    if strange := [key for key in keys if key not in KEYS]:
        known = [*KEYS, *(f"profile.{name}" for name in Profile.model_fields)]
        raise BadInput(f"{source}: {unknown('setting', strange[0], known)}")
    pairs = [(h.a, h.b) for h in plan.spec.headlines] or [(pair.a.name, pair.b.name) for pair in plan.pairs]
    names = [name for name in plan.arms if any(name in pair for pair in pairs)]
    swept: dict[str, dict[str, PlannedArm]] = {}
    for level, changes in levels.items():
        try:
            arms = {name: maker.arm(plan.arms[name].levels, merged(tables[name], changes)) for name in names}
        except BadInput as error:
            raise BadInput(f"{source}: at {level}: {error}") from None
        for a, b in pairs:
            if lost := {*plan.arms[a].differs_in(plan.arms[b])} - {*arms[a].differs_in(arms[b])}:
                raise BadInput(
                    f"{source}: {a!r} and {b!r} differ in {min(lost & {*keys} or lost)}, which this would undo"
                )
        # A value that an arm has anyway needs no new runs.
        swept[level] = {n: arm if arm.differs_in(plan.arms[n]) else plan.arms[n] for n, arm in arms.items()}
    return swept


def _read(path: Path, overrides: Overrides) -> ExperimentFile:
    table = load(path, ExperimentFile).model_dump() | dict(overrides.file)
    if overrides.profiles is not None:
        table["sensitivity"]["profiles"] = overrides.profiles
    return validate(table, ExperimentFile, "the options")


def _combinations(
    spec: ExperimentFile, factors: Mapping[str, Levels], overrides: Mapping[str, Any]
) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
    """Each arm's level of each factor, and all that it sets."""
    base = merged(merged({"scenario": spec.scenario}, spec.settings), overrides)
    varied = {key for levels in factors.values() for level in levels.values() for key in level}
    if clash := sorted(varied & set(map(plain_key, overrides))):
        raise BadInput(f"{clash[0]}: is set by a factor, so it cannot be given on the command line")
    for names in product(*factors.values()):
        levels, table = dict(zip(factors, names, strict=True)), base
        for factor, level in levels.items():
            table = merged(table, factors[factor][level])
        yield levels, table


def _check_size(spec: ExperimentFile, arms: int, swept_levels: int) -> None:
    if arms < 2:
        raise BadInput("factors: give at least two levels, or there is nothing to compare")
    arms += swept_levels * min(2 * len(spec.headlines) or arms, arms)
    runs = arms * spec.seeds + 2 * max(len(spec.headlines), 1) * spec.sensitivity.profiles * spec.sensitivity.seeds
    if arms > MAX_ARMS or runs > MAX_RUNS:
        raise BadInput(f"{arms:,} arms and {runs:,} runs are over the limit of {MAX_ARMS:,} and {MAX_RUNS:,}")
    if 0 < spec.sensitivity.profiles < MIN_PROFILES:
        raise BadInput(f"sensitivity.profiles: must be 0, or at least {MIN_PROFILES}")


def _respelled(spec: ExperimentFile, factors: list[str], arms: list[str], problems: list[str]) -> ExperimentFile:
    """Checks each name that the file refers to, and spells it as it was defined."""

    def known(what: str, name: str, names: list[str]) -> str:
        by_key = {plain_key(candidate).lower(): candidate for candidate in names}
        found = name if name in names else by_key.get(plain_key(name).lower())
        if found is None:
            problems.append(unknown(what, name, names))
        return found or name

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
