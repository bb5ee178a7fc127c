"""An experiment's arms, each with a checked recipe for a run, and the pairs of them that are compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from factory.experiments.plan.spec import ExperimentFile, HeadlineTable
from factory.experiments.plan.trial import Recipe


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
    # The shapes of its team, and the options that it gives them.
    shapes: frozenset[str]
    shape_options: frozenset[str]

    def differs_in(self, other: "PlannedArm") -> list[str]:
        return [key for key, value in self.given.items() if other.given[key] != value]


@dataclass(frozen=True)
class Pair:
    a: PlannedArm
    b: PlannedArm
    factor: str


@dataclass(frozen=True)
class Plan:
    path: Path
    spec: ExperimentFile
    staged: Path
    factors: Mapping[str, tuple[str, ...]]
    arms: Mapping[str, PlannedArm]
    # The arms as each sweep changes them: by sweep, then by level, then by arm.
    sweeps: Mapping[str, Mapping[str, Mapping[str, PlannedArm]]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def mind(self) -> str:
        return " | ".join(dict.fromkeys(arm.mind for arm in self.every_arm))

    @property
    def is_simulated(self) -> bool:
        return all(arm.is_simulated for arm in self.every_arm)

    @property
    def swept_arms(self) -> list[PlannedArm]:
        return [arm for levels in self.sweeps.values() for arms in levels.values() for arm in arms.values()]

    @property
    def every_arm(self) -> list[PlannedArm]:
        return [*self.arms.values(), *self.swept_arms]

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

    @cached_property
    def headlines(self) -> tuple[HeadlineTable, ...]:
        return self.spec.headlines or tuple(
            HeadlineTable(metric=metric, a=pair.a.name, b=pair.b.name)
            for pair in self.pairs[:1]
            for metric in self.spec.metrics
        )


def _differing(a: PlannedArm, b: PlannedArm) -> list[str]:
    return [factor for factor, level in a.levels.items() if b.levels[factor] != level]
