"""Makes and measures an experiment's runs."""

import gc
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from factory.audit.audit import audit
from factory.audit.causes import causes_of
from factory.errors import BadInput, HostFailure, Interrupted
from factory.experiments.analyse.metrics import measure, measure_needs
from factory.experiments.plan.controls import control_lessons
from factory.experiments.plan.staging import digest_of, localised
from factory.experiments.plan.trial import INTERRUPTED, Measured, Permissions, Trial
from factory.extensions import fault_in_users_code
from factory.memory.lessons import LESSON_KINDS
from factory.memory.memory import Memory
from factory.memory.store.snapshot import copy_store
from factory.scenario.scenario import load_scenario
from factory.settings import default_settings
from factory.simulation import running
from factory.simulation.fork import fork
from factory.simulation.host import Host
from factory.simulation.minds import is_simulated
from factory.simulation.record.comparison import unplanned_faults
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import Amendment
from factory.simulation.warm import WarmProcesses
from factory.world.scratch import quick_folder

# The run that trains a memory must not share its luck with the run that uses it.
TRAINING_SEED_OFFSET = 1_000_000
MAX_TRAINED_MEMORIES = 16


class Worker:
    """Makes one trial at a time, and keeps what is slow to set up."""

    def __init__(self) -> None:
        gc.freeze()  # or every full collection goes through all that was imported
        self._warm = WarmProcesses()
        self._scratch = tempfile.TemporaryDirectory(prefix="factory-worker-")
        self._in_memory = quick_folder()
        self._trained: dict[str, Path] = {}

    @property
    def scratch(self) -> Path:
        return Path(self._scratch.name)

    def close(self) -> None:
        self._warm.close()
        self._scratch.cleanup()
        self._in_memory.cleanup()

    def make(self, trial: Trial, staged: Path, folder: Path, permissions: Permissions) -> Measured:
        """A run that is cheap to make again is made in memory, and only what is kept of it goes to `folder`."""
        if not trial.recipe.is_harmless:
            return self._make_in(folder, trial, staged, permissions)
        made = Path(self._in_memory.name, "run")
        measured = self._make_in(made, trial, staged, permissions)
        shutil.rmtree(folder, ignore_errors=True)
        if made.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(made, folder)
        return measured

    def _make_in(self, folder: Path, trial: Trial, staged: Path, permissions: Permissions) -> Measured:
        """Makes a trial's run. Whatever goes wrong in it is its outcome, and is never raised."""
        recipe = trial.recipe
        sandbox = permissions.sandbox and not recipe.is_harmless
        # A fork's parent is someone's past. All else was named by whoever runs the experiment.
        host = Host(sandbox, trust=permissions.trust or not recipe.parent, warm=self._warm)
        try:
            run = _resumed(folder, host) or self._run(trial, staged, folder, host)
            measured = Measured(
                key=trial.key,
                outcome=run.summary.outcome,
                reason=run.summary.reason,
                log_sha256=run.summary.log_sha256,
                metrics=measure(run, audit(run, host) if recipe.audit else None, recipe.setup.planted),
                needs=measure_needs(run),
                causes=causes_of(run),
                frame=_frame_of(run),
                frame_faults=len(unplanned_faults(run)),
            )
        except Exception as error:
            if isinstance(error, Interrupted) and error.by_user:
                raise KeyboardInterrupt from None
            self._warm.close()
            cause = str(error) if isinstance(error, BadInput | Interrupted) else f"{type(error).__name__}: {error}"
            # By the file's name alone, since its folder differs from run to run.
            cause = fault_in_users_code(error).removeprefix(f"{folder}/inputs/named/") or cause
            outcome = INTERRUPTED if isinstance(error, Interrupted | HostFailure) else "error"
            measured = Measured(key=trial.key, outcome=outcome, reason=cause.split("\n")[0])
        is_kept = trial.keep or measured.failed or _is_paid_for(folder)
        shutil.rmtree(folder / "agents" if is_kept else folder, ignore_errors=True)
        return measured

    def _run(self, trial: Trial, staged: Path, folder: Path, host: Host) -> RunFolder:
        recipe, setup = trial.recipe, trial.recipe.setup
        seed = trial.seed + setup.seed_offset
        settings = localised(recipe.settings, staged) | {"seed": seed}
        scenario = staged / (f"{recipe.parent}/inputs/scenario" if recipe.parent else setup.scenario)
        controls = control_lessons(setup.control, load_scenario(scenario), seed) if setup.control else ()
        lessons = (*controls, *setup.lessons, *setup.planted)
        memory = staged / setup.memory if setup.memory else None
        if setup.trained_on:
            memory = self._train(staged / setup.trained_on, settings | {"seed": seed + TRAINING_SEED_OFFSET}, host)
        if memory and setup.without:
            memory = _without(memory, setup.without, self.scratch / "without")
        if recipe.parent:
            amendment = Amendment(at=recipe.at, settings=settings, lessons=lessons)
            return fork(staged / recipe.parent, amendment, folder, host, memory)
        return running.start(scenario, settings, folder, memory, lessons, host)

    def _train(self, scenario: Path, settings: Mapping[str, Any], host: Host) -> Path:
        key = digest_of([scenario.name, settings])
        if key not in self._trained:
            if len(self._trained) >= MAX_TRAINED_MEMORIES:
                shutil.rmtree(self._trained.pop(next(iter(self._trained))))
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                run = running.start(scenario, settings, Path(folder), host=host)
                copy_store(run.path / "memory", self.scratch / key)
            self._trained[key] = self.scratch / key
        return self._trained[key]


def _is_paid_for(folder: Path) -> bool:
    """Whether the folder holds a run in which a real model may have answered, for an agent or for the learner."""
    if not (folder / "manifest.json").exists():
        return False
    settings = RunFolder(folder).settings_at()
    return not is_simulated(settings) or bool(settings.extractor)


def _resumed(folder: Path, host: Host) -> RunFolder | None:
    """A real model's replies have been paid for. Anything else that was left half done starts again."""
    if _is_paid_for(folder):
        return running.resume(folder, host)
    shutil.rmtree(folder, ignore_errors=True)
    return None


def _without(source: Path, names: tuple[str, ...], copy: Path) -> Path:
    shutil.rmtree(copy, ignore_errors=True)
    copy_store(source, copy)
    with Memory.open(copy) as memory:
        for name in names:
            for item in memory.items(LESSON_KINDS):
                if name in (item.id, item.name) or name.lower() in item.text.lower():
                    # Forgetting one lesson also removes what was concluded from it.
                    with suppress(BadInput):
                        memory.forget(item.id)
    return copy


def _frame_of(run: RunFolder) -> dict[str, str]:
    parts: dict[str, list[str]] = {}
    for path, digest in run.manifest.inputs.items():
        parts.setdefault(f"inputs/{path.partition('/')[0].partition('-')[0]}", []).append(digest)
    # An experiment that a later release takes up must not mix the two releases' defaults unseen.
    defaults = {"default settings": digest_of(default_settings().model_dump(mode="json", exclude_defaults=True))}
    return {**run.manifest.toolchain, **defaults, **{part: digest_of(digests) for part, digests in parts.items()}}
