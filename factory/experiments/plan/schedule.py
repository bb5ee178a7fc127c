"""Every trial that a plan calls for, and where each run goes."""

import re
from collections.abc import Iterator
from pathlib import Path

from factory.experiments.analyse import sensitivity
from factory.experiments.analyse.metrics import AUDITED
from factory.experiments.plan.plan import Plan, PlannedArm
from factory.experiments.plan.spec import SOME_RUNS
from factory.experiments.plan.trial import Trial


class Schedule:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # Arms that come to the same recipe share their runs.
        self._owners = {arm.recipe.digest: arm for arm in reversed(list(plan.arms.values()))}
        audit = any(headline.metric in AUDITED for headline in plan.headlines)
        names = dict.fromkeys(name for h in plan.headlines for name in (h.a, h.b) if sensitivity.is_swept(plan))
        self._swept = {arm.recipe.digest: arm for arm in plan.swept_arms if arm.recipe.digest not in self._owners}
        # By arm, then by profile.
        self.profiled = {name: sensitivity.trials_of(plan, plan.arms[name], audit=audit) for name in names}

    def of_arm(self, arm: PlannedArm) -> Iterator[Trial]:
        return (self._trial(arm, seed) for seed in self._plan.seeds)

    def trials(self) -> Iterator[Trial]:
        """Seed by seed, so that an experiment which is cut short has whole pairs."""
        for seed in self._plan.seeds:
            yield from (self._trial(arm, seed) for arm in reversed(self._owners.values()))
        for arm in self._swept.values():
            yield from self.of_arm(arm)
        for profile in zip(*self.profiled.values(), strict=True):
            yield from {trial.key: trial for trials in profile for trial in trials}.values()

    def folder_of(self, trial: Trial) -> Path:
        digest = trial.recipe.digest
        name = self._owners[digest].name if digest in self._owners else "sweep"
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-")
        return Path("runs", f"{slug}-{digest[:8]}".lstrip("-"), str(trial.seed))

    def _trial(self, arm: PlannedArm, seed: int) -> Trial:
        spec = self._plan.spec
        kept = {"all": spec.seeds, "some": max(SOME_RUNS // len(self._owners), 1), "first": 1, "failed": 0}
        keep = arm.recipe.digest in self._owners and seed - spec.first_seed < kept[spec.keep]
        return Trial(arm.recipe, seed, keep)
