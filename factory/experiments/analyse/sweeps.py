"""What the runs on other profiles and at other settings say of an experiment's answer."""

from collections.abc import Iterable, Iterator
from statistics import fmean

import numpy as np

from factory.experiments.analyse import flips, sensitivity
from factory.experiments.analyse.recommendation import Adviser, ranked
from factory.experiments.analyse.results import Cell, Contrast, Sensitivity, Sweep, WinnerMap
from factory.experiments.analyse.scores import Scores, charged
from factory.experiments.analyse.statistics import Sample
from factory.experiments.execute.journal import Journal
from factory.experiments.plan.plan import Plan
from factory.experiments.plan.schedule import Schedule
from factory.experiments.plan.trial import Trial
from factory.wording import counted


class Sweeps:
    def __init__(self, plan: Plan, schedule: Schedule, journal: Journal) -> None:
        self._plan = plan
        self._schedule = schedule
        self._journal = journal

    @property
    def runs(self) -> int:
        own = {trial.key for arm in self._plan.arms.values() for trial in self._schedule.of_arm(arm)}
        return sum(trial.key not in own for trial in self._schedule.trials())

    def over_profiles(self, contrast: Contrast) -> Sensitivity | None:
        if not (profiled := self._schedule.profiled):
            return None
        profiles = zip(profiled[contrast.a], profiled[contrast.b], strict=True)
        differences = [self._difference(contrast.metric, a, b).mean for a, b in profiles]
        return sensitivity.analyse(differences, contrast.difference, self._plan.spec.sensitivity.seeds)

    def over_settings(self, contrast: Contrast) -> Iterator[Sweep]:
        trials = self._schedule.of_arm
        for name, levels in self._plan.sweeps.items():
            samples = {
                level: self._difference(contrast.metric, trials(arms[contrast.a]), trials(arms[contrast.b]))
                for level, arms in levels.items()
            }
            yield flips.analyse(name, contrast, samples, len(self._plan.pairs))

    def winners(self, metric: str) -> Iterator[WinnerMap]:
        """The best arm at each level, of those that were swept."""
        for name, levels in self._plan.sweeps.items():
            cells = []
            for level in flips.in_order(levels):
                arms = {key: arm for key, arm in levels[level].items() if not arm.recipe.setup.control}
                if len(arms) > 1 and (columns := self._values(metric, *map(self._schedule.of_arm, arms.values()))):
                    values = dict(zip(arms, columns, strict=True))
                    best, means = ranked(metric, values)[0], {arm: fmean(own) for arm, own in values.items()}
                    behind = Adviser({metric: values}, list(arms), (), lambda *_: {}).behind(metric, best)
                    cells.append(
                        Cell(levels={name: level}, winner=best, clear=len(behind) == len(arms) - 1, means=means)
                    )
            if cells:
                yield WinnerMap(factor="arm", metric=metric, cells=tuple(cells))

    def failures(self) -> Iterator[str]:
        profiled = (trial for arm in self._schedule.profiled.values() for trials in arm for trial in trials)
        if failed := sum(self._journal.get(trial.key).failed for trial in profiled):
            yield f"{counted(failed, 'run')} of the sweep over profiles failed, each charged in the same way."
        for name, levels in self._plan.sweeps.items():
            for level, arms in levels.items():
                made = [self._journal.get(trial.key) for arm in arms.values() for trial in self._schedule.of_arm(arm)]
                if broken := [run for run in made if run.failed]:
                    count = f"{len(broken)} of {counted(len(made), 'run')}"
                    yield f"The sweep of {name}: {count} failed at {level}. The first: {broken[0].reason}"

    def _values(self, metric: str, *arms: Iterable[Trial]) -> list[list[float]] | None:
        return charged(metric, [Scores.of(self._journal.get(trial.key) for trial in trials) for trials in arms])

    def _difference(self, metric: str, a: Iterable[Trial], b: Iterable[Trial]) -> Sample:
        values = self._values(metric, a, b)
        return Sample.of(np.subtract(values[0], values[1]).tolist() if values else [0.0])
