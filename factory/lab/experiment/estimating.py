"""What an experiment would cost."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

from factory.errors import BadInput
from factory.lab.audit.evidence import cost_of
from factory.lab.experiment.plan import Plan
from factory.lab.experiment.schedule import Schedule
from factory.lab.experiment.trial import Permissions, Trial
from factory.lab.experiment.worker import Worker
from factory.lab.folder import RunFolder
from factory.lab.summary import of_kind
from factory.world.events import TurnEnded


@dataclass(frozen=True)
class Cost:
    """Scaled up from one run of the simulated mind on each scenario."""

    mind: str
    arms: int
    runs: int
    core_seconds: float
    # The time and tokens that a real model would need, if it were served as the settings say.
    model_seconds: float
    tokens: int
    disk_bytes: int


def estimate(plan: Plan, permissions: Permissions) -> Cost:
    """Calls no real model, and leaves nothing behind."""
    runs, kept, pilots = Counter[str](), Counter[str](), dict[str, Trial]()
    for trial in Schedule(plan).trials():
        setup = trial.recipe.setup
        kind = f"{setup.scenario} {setup.trained_on}"
        runs[kind] += 1
        if trial.keep:
            kept[kind] += 1
        pilots.setdefault(kind, trial)
    core_seconds = model_seconds = tokens = disk_bytes = 0.0
    with closing(Worker()) as worker:
        for number, (kind, trial) in enumerate(pilots.items()):
            settings = {key: value for key, value in trial.recipe.settings.items() if key != "minds"}
            recipe = trial.recipe.changed(settings=settings | {"mind": "simulated", "extractor": ""})
            folder, started = worker.scratch / f"pilot-{number}", time.monotonic()
            pilot = worker.make(Trial(recipe, trial.seed, keep=True), plan.staged, folder, permissions)
            if not pilot.metrics:
                raise BadInput(f"the cost cannot be estimated with the simulated mind: {pilot.reason}")
            past_seconds, past_tokens = _past_of(plan, trial)
            core_seconds += runs[kind] * (time.monotonic() - started)
            model_seconds += runs[kind] * (pilot.metrics["sim_seconds"] - past_seconds)
            tokens += runs[kind] * (pilot.metrics["tokens"] - past_tokens)
            disk_bytes += kept[kind] * sum(512 * path.lstat().st_blocks for path in folder.rglob("*"))
    return Cost(plan.mind, len(plan.arms), runs.total(), core_seconds, model_seconds, round(tokens), round(disk_bytes))


def _past_of(plan: Plan, trial: Trial) -> tuple[float, int]:
    """The seconds and tokens of a fork's prefix, which is replayed for nothing."""
    past = RunFolder(plan.staged / trial.recipe.parent).events[: trial.recipe.at] if trial.recipe.parent else []
    return past[-1].t if past else 0.0, cost_of(of_kind(past, TurnEnded)).tokens
