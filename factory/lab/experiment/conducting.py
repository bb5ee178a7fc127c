"""Runs an experiment from start to end, or from where it was interrupted; or estimates what that would cost."""

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from factory.errors import BadInput, Interrupted
from factory.lab.experiment import pools, results
from factory.lab.experiment.analysis import Analysis
from factory.lab.experiment.journal import Journal
from factory.lab.experiment.plan import Overrides, Plan, make_plan
from factory.lab.experiment.schedule import Schedule
from factory.lab.experiment.trial import Permissions, Trial, Worker
from factory.lab.folder import RunFolder
from factory.lab.manifest import write_json
from factory.lab.running import Host
from factory.lab.summary import of_kind
from factory.world.events import TurnEnded


@dataclass(frozen=True)
class Means:
    """What the experiment runs on. None of it changes a result."""

    # By default one for each core, or just one if a real model has to serve them all.
    workers: int | None = None
    scheduler: str = ""
    permissions: Permissions = field(default_factory=Permissions)
    # Told the trials done, of how many, and how many of this sitting's have failed.
    on_progress: Callable[[int, int, int], None] = lambda done, total, failed: None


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


@contextmanager
def planned(name: str | Path, overrides: Overrides | None = None) -> Iterator[Plan]:
    with tempfile.TemporaryDirectory(prefix="factory-experiment-") as staged:
        yield make_plan(name, Path(staged), overrides or Overrides())


def conduct(plan: Plan, out: Path, means: Means = Means()) -> results.Results:
    if not means.scheduler and not all(arm.recipe.is_harmless for arm in plan.arms.values()):
        Host(sandbox=means.permissions.sandbox).execution()
    schedule, out = Schedule(plan), out.absolute()
    if results.is_experiment(out) and (dropped := set(results.read_results(out).seeds) - set(plan.seeds)):
        raise BadInput(f"{out}: has results for seed {min(dropped)}, which this would drop; choose another --out")
    with closing(Journal(out, plan.name)) as journal:
        try:
            _make_trials(plan, schedule, journal, out, means)
        except (KeyboardInterrupt, Interrupted) as error:
            by_user = isinstance(error, KeyboardInterrupt)
            how = f"The finished runs are kept in {out}. The same command goes on from there."
            raise Interrupted(f"{'interrupted' if by_user else error}\n{how}", by_user=by_user) from None
        for folder in out.glob("runs/*"):
            with suppress(OSError):
                folder.rmdir()
        analysis = Analysis(plan, schedule, journal, out)
        found = analysis.results()
        results.write_rows(out, analysis.rows(), list(plan.factors), list(found.metrics))
        with suppress(shutil.SameFileError):
            shutil.copyfile(plan.path, out / f"{plan.name}.toml")
        write_json(out / results.FILE, found.model_dump(mode="json"))
    return found


def estimate(plan: Plan, permissions: Permissions) -> Cost:
    """Calls no real model, and leaves nothing behind."""
    runs, kept, pilots = Counter[str](), Counter[str](), dict[str, Trial]()
    for trial in Schedule(plan).trials():
        setup = trial.recipe.setup
        kind = f"{setup.scenario} {setup.trained_on}"
        runs[kind] += 1
        kept[kind] += trial.keep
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
    mind = " | ".join(dict.fromkeys(arm.mind for arm in plan.arms.values()))
    return Cost(mind, len(plan.arms), runs.total(), core_seconds, model_seconds, round(tokens), round(disk_bytes))


def _past_of(plan: Plan, trial: Trial) -> tuple[float, int]:
    """The seconds and tokens of a fork's prefix, which is replayed for nothing."""
    past = RunFolder(plan.staged / trial.recipe.parent).events[: trial.recipe.at] if trial.recipe.parent else []
    turns = of_kind(past, TurnEnded)
    return past[-1].t if past else 0.0, sum(t.prompt_tokens - t.cached_tokens + t.completion_tokens for t in turns)


def _make_trials(plan: Plan, schedule: Schedule, journal: Journal, out: Path, means: Means) -> None:
    settled = Counter(journal.is_settled(trial.key) for trial in schedule.trials())
    if not settled[False]:
        return
    jobs = (
        (trial, out / schedule.folder_of(trial)) for trial in schedule.trials() if not journal.is_settled(trial.key)
    )
    failed = 0
    means.on_progress(settled[True], settled.total(), failed)
    with closing(_pool(plan, jobs, means, settled[False])) as making:
        for done, measured in enumerate(making, settled[True] + 1):
            journal.add(measured)
            failed += measured.failed
            means.on_progress(done, settled.total(), failed)


def _pool(plan: Plan, jobs: Iterable[pools.Job], means: Means, count: int) -> pools.Making:
    if means.scheduler:
        return pools.on_a_cluster(jobs, plan.staged, means.permissions, means.scheduler)
    is_simulated = all(arm.is_simulated for arm in plan.arms.values())
    workers = min(means.workers or (pools.local_cores() if is_simulated else 1), count)
    if workers == 1:
        return pools.in_this_process(jobs, plan.staged, means.permissions)
    return pools.on_local_cores(jobs, plan.staged, means.permissions, workers)
