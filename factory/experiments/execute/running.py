"""Runs an experiment from start to end, or from where it was interrupted."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from factory.errors import BadInput, Interrupted
from factory.experiments.analyse import results, rows
from factory.experiments.analyse.analysis import Analysis
from factory.experiments.execute import cluster, pools
from factory.experiments.execute.journal import Journal
from factory.experiments.plan.plan import Plan
from factory.experiments.plan.schedule import Schedule
from factory.experiments.plan.trial import INTERRUPTED, Permissions
from factory.sessions.shapes.options import declared_by, warn_of_unread
from factory.simulation.host import Host
from factory.simulation.record.manifest import write_json


@dataclass(frozen=True)
class Resources:
    """What the experiment runs on. None of it changes a result."""

    # By default one for each core, or just one if a real model has to serve them all.
    workers: int | None = None
    scheduler: str = ""
    permissions: Permissions = field(default_factory=Permissions)
    # Told the trials done, of how many, and how many of this sitting's have failed.
    on_progress: Callable[[int, int, int], None] = lambda done, total, failed: None


def run_plan(plan: Plan, out: Path, resources: Resources = Resources()) -> results.Results:
    if not resources.scheduler and not all(arm.recipe.is_harmless for arm in plan.every_arm):
        Host(sandbox=resources.permissions.sandbox).checked()
    schedule, out = Schedule(plan), out.absolute()
    if results.is_experiment(out) and (dropped := set(results.read_results(out).seeds) - set(plan.seeds)):
        raise BadInput(f"{out}: has results for seed {min(dropped)}, which this would drop; choose another --out")
    with closing(Journal(out, plan.name)) as journal, _warning_of_unread(plan, schedule, journal):
        try:
            _make_trials(plan, schedule, journal, out, resources)
        except (KeyboardInterrupt, Interrupted) as error:
            by_user = isinstance(error, KeyboardInterrupt)
            how = f"The finished runs are kept in {out}. The same command goes on from there."
            raise Interrupted(f"{'interrupted' if by_user else error}\n{how}", by_user=by_user) from None
        for folder in out.glob("runs/*"):
            with suppress(OSError):
                folder.rmdir()
        analysis = Analysis(plan, schedule, journal, out)
        found = analysis.results()
        rows.write_rows(out, analysis.rows(), list(plan.factors), analysis.measured)
        with suppress(shutil.SameFileError):
            shutil.copyfile(plan.path, out / f"{plan.name}.toml")
        write_json(out / results.FILE, found.model_dump(mode="json"))
    return found


@contextmanager
def _warning_of_unread(plan: Plan, schedule: Schedule, journal: Journal) -> Iterator[None]:
    """Warns once of each shape option that no arm reads: at the start where the shapes declare theirs."""
    given = {name for arm in plan.every_arm for name in arm.shape_options}
    known, is_complete = declared_by(shape for arm in plan.every_arm for shape in arm.shapes)
    if is_complete:
        warn_of_unread(given, known)
    yield
    if given and not is_complete:
        reads = [journal.get(trial.key).options_read for trial in schedule.trials()]
        if None not in reads:
            warn_of_unread(given, known.union(*filter(None, reads)))


def _make_trials(plan: Plan, schedule: Schedule, journal: Journal, out: Path, resources: Resources) -> None:
    total = sum(1 for _ in schedule.trials())
    done = sum(1 for trial in schedule.trials() if journal.is_settled(trial.key))
    if done == total:
        return
    waiting = (trial for trial in schedule.trials() if not journal.is_settled(trial.key))
    interruptions: list[str] = []
    jobs = ((trial, out / schedule.folder_of(trial)) for trial in takewhile(lambda _: not interruptions, waiting))
    failed = 0
    resources.on_progress(done, total, failed)
    with closing(_pool(plan, jobs, resources, total - done)) as making:
        for measured in making:
            if measured.outcome == INTERRUPTED:
                interruptions.append(measured.reason)
                # A local run can be resumed. What a cluster has under way would be lost, so it may finish.
                if resources.scheduler:
                    continue
                break
            journal.add(measured)
            done += 1
            if measured.failed:
                failed += 1
            resources.on_progress(done, total, failed)
    if interruptions:
        raise Interrupted("\n".join(dict.fromkeys(interruptions)))


def _pool(plan: Plan, jobs: Iterable[pools.Job], resources: Resources, count: int) -> pools.Making:
    if resources.scheduler:
        return cluster.on_a_cluster(jobs, plan.staged, resources.permissions, resources.scheduler)
    workers = min(resources.workers or (pools.local_cores() if plan.is_simulated else 1), count)
    if workers == 1:
        return pools.in_this_process(jobs, plan.staged, resources.permissions)
    return pools.on_local_cores(jobs, plan.staged, resources.permissions, workers)
