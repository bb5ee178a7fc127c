"""What an experiment would cost."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

from factory.audit.evidence import cost_of
from factory.errors import BadInput
from factory.experiments.execute.worker import Worker
from factory.experiments.plan.plan import Plan
from factory.experiments.plan.schedule import Schedule
from factory.experiments.plan.trial import Permissions, Trial
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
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
    dollars: float


def estimate(plan: Plan, permissions: Permissions) -> Cost:
    """Calls no real model, and leaves nothing behind."""
    runs, kept, pilots = Counter[str](), Counter[str](), dict[str, Trial]()
    for trial in Schedule(plan).trials():
        setup = trial.recipe.setup
        kind = f"{setup.scenario} {setup.trained_on}"
        runs[kind] += 1
        if trial.keep or not plan.is_simulated:
            kept[kind] += 1
        pilots.setdefault(kind, trial)
    core_seconds = model_seconds = tokens = disk_bytes = dollars = 0.0
    with closing(Worker()) as worker:
        for number, (kind, trial) in enumerate(pilots.items()):
            folder, started = worker.scratch / f"pilot-{number}", time.monotonic()
            pilot = worker.make(_simulated(trial), plan.staged, folder, permissions)
            if not pilot.metrics:
                raise BadInput(f"the cost cannot be estimated with the simulated mind: {pilot.reason}")
            core_seconds += runs[kind] * (time.monotonic() - started)
            live_seconds, live_share = _after(trial.recipe.at, RunFolder(folder))
            model_seconds += runs[kind] * live_seconds
            tokens += runs[kind] * live_share * pilot.metrics["tokens"]
            dollars += runs[kind] * live_share * pilot.metrics["total_dollars"]
            disk_bytes += kept[kind] * sum(512 * path.lstat().st_blocks for path in folder.rglob("*"))
    return Cost(
        plan.mind,
        len(plan.arms),
        runs.total(),
        core_seconds,
        model_seconds,
        round(tokens),
        round(disk_bytes),
        round(dollars, 2),
    )


def _simulated(trial: Trial) -> Trial:
    settings = {key: value for key, value in trial.recipe.settings.items() if key != "minds"}
    recipe = trial.recipe.changed(settings=settings | {"mind": "simulated", "extractor": ""})
    return Trial(recipe, trial.seed, keep=True)


def _after(seq: int, run: RunFolder) -> tuple[float, float]:
    """The seconds, and the share of the tokens, that come after a fork's past, which is replayed for nothing."""
    past = run.events[:seq]
    past_tokens, all_tokens = (cost_of(of_kind(log, TurnEnded)).tokens for log in (past, run.events))
    return run.events[-1].t - (past[-1].t if past else 0.0), 1 - past_tokens / (all_tokens or 1)
