"""Starting a run, and finishing one that was cut short."""

import logging
import shutil
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from factory.bundled import SCENARIOS
from factory.errors import BadInput, HostFailure, Interrupted
from factory.extensions import fault_in_users_code, split_file_reference
from factory.minds.base_urls import base_urls_of, check_base_urls
from factory.scenario.scenario import Scenario, load_scenario
from factory.sessions.replies import FILE, SPARE_FILE
from factory.sessions.shapes.options import warning_of_unread
from factory.settings import Settings
from factory.simulation.execution import Rerun, execute
from factory.simulation.host import Host
from factory.simulation.minds import check_keys, is_simulated, mind_label, warn_of_default_prices
from factory.simulation.rebuilding import rebuilding
from factory.simulation.record import inputs
from factory.simulation.record.folder import RunFolder, held
from factory.simulation.record.inputs import files_changed, tools_changed
from factory.simulation.record.manifest import Amendment, LessonTable, Manifest, write_json
from factory.simulation.rehearsal import rehearse, rehearse_stored
from factory.simulation.toolchain import toolchain_for
from factory.transcript.mind import MindUnavailable
from factory.userfiles import inside
from factory.wording import counted
from factory.world.events import RunEnded, TurnEnded, TurnStarted
from factory.world.git.repos import Origin
from factory.world.host_failures import stop_if_host_failed
from factory.world.past import Diverged, Past

_log = logging.getLogger(__name__)


def start(
    scenario_name: str | Path,
    changes: Mapping[str, Any],
    out: Path | None = None,
    memory: Path | None = None,
    lessons: Sequence[LessonTable] = (),
    host: Host = Host(),
) -> RunFolder:
    """Makes a new run. `changes` go on top of the scenario's settings. `lessons` are in memory from the start."""
    scenario = load_scenario(scenario_name)
    settings = _defaults_of(scenario).changed(changes)
    inputs.check_settings(settings, scenario)
    check_keys(settings, scenario)
    base_urls = base_urls_of(settings.named_minds.values())
    warn_of_default_prices(settings, scenario)
    if memory and not memory.is_dir():
        raise BadInput(f"{memory}: no such memory folder")
    host = host.checked(is_harmless=is_bundled(scenario) and not memory and is_simulated(settings))
    rehearse(scenario, settings, host)
    folder = make_folder(out or free_name(f"{scenario.spec.name}-{Path(settings.shape).stem}-{settings.seed}"))
    shapes = (settings.shape_of(mate.name, mate.role) for mate in scenario.spec.team)
    with held(folder), warning_of_unread(settings.shape_options, shapes):
        try:
            inputs.stage(folder, scenario, memory)
            copies = inputs.copy_named_files(folder, settings, {})
            if lessons:
                Amendment(at=0, lessons=tuple(lessons)).append_to(folder)
            Manifest(
                scenario=scenario.spec.name,
                mind=mind_label(settings),
                settings=settings.model_dump(mode="json"),
                inputs=inputs.hash_inputs(folder),
                copies=copies,
                toolchain=dict(inputs.toolchain()),
                base_urls=base_urls,
            ).write(folder)
        except BaseException:
            shutil.rmtree(folder)
            raise
        return finish(folder, host)


def resume(path: Path, host: Host = Host()) -> RunFolder:
    """Finishes a run. simpy cannot be snapshotted, so it is executed again along its record, and then goes live."""
    run = RunFolder(path)
    with held(run.path):
        if run.events and isinstance(run.events[-1], RunEnded):
            return run if run.stored_result or run.manifest.imported else _write_result(run, {})
        rerun = rerun_of(run, host, run.past())
        for settings in run.stages_from(len(run.events)):
            check_base_urls(settings.named_minds.values(), run.manifest.base_urls)
        rehearse_stored(run, host)
        with rebuilding(run.path) as rebuild:
            try:
                return finish(run.path, host, replace(rerun, site=rebuild.folder, on_caught_up=rebuild.swap))
            except Diverged as diverged:
                raise BadInput(f"{why_not_reproduced(run, diverged)}\nNothing was changed.") from None


def finish(folder: Path, host: Host, rerun: Rerun | None = None) -> RunFolder:
    try:
        try:
            events, objections = execute(folder, host, rerun)
            run = RunFolder(folder)
            run.events, run.origin = events, Origin(folder / "origin.git")  # which saves reading and checking them
            _write_result(run, objections)
        except Exception as error:
            stop_if_host_failed(error)
            if fault_in_users_code(error):
                error.add_note(f"The run so far is in {folder}. Mend its copy of that file, and `resume --trust` it.")
            raise
    except (KeyboardInterrupt, MindUnavailable, HostFailure) as error:
        how = f"The run so far is in {folder}. `factory resume` finishes it, and repeats no model call."
        # A fork at 0 would keep nothing.
        if isinstance(error, MindUnavailable) and (at := _before_open_turns(RunFolder(folder))):
            how += f"\nTo go on with other settings: factory fork {folder} --at {at} --set KEY=VALUE --out DIR"
        by_user = isinstance(error, KeyboardInterrupt)
        raise Interrupted(f"{'interrupted' if by_user else error}\n{how}", by_user=by_user) from None
    if rerun:
        _warn_of(rerun.past)
    return run


def _before_open_turns(run: RunFolder) -> int | None:
    """The last event at which a change still reaches every turn that has not ended, if there is such a turn."""
    latest = {event.session: event for event in run.events if isinstance(event, TurnStarted | TurnEnded)}
    starts = [event.t for event in latest.values() if isinstance(event, TurnStarted)]
    return bisect_left(run.events, min(starts), key=lambda event: event.t) if starts else None


def why_not_reproduced(run: RunFolder, diverged: Diverged) -> str:
    lines = [f"{run.path}: its past cannot be reproduced: {diverged}.", *diverged.difference.fields()]
    lines += [f"It was made with {tool} {then}, and this is {now}." for tool, then, now in tools_changed(run.manifest)]
    lines += [f"inputs/{name} has changed since." for name in files_changed(run.path, run.manifest)]
    earlier = diverged.difference.seq - 1
    return "\n".join([*lines, f"`factory fork --at {earlier}` keeps what came before that event."])


def _write_result(run: RunFolder, objections: Mapping[str, str]) -> RunFolder:
    run.stored_result = {"version": 1, **run.summary.to_json(), "objections": objections}
    write_json(run.path / "result.json", run.stored_result)
    (run.path / SPARE_FILE).unlink(missing_ok=True)
    return run


def _warn_of(past: Past) -> None:
    if changed := past.changed_outputs:
        calls = f"{counted(len(changed), 'call')} of the past, first at event {changed[0]},"
        _log.warning("%s gave another output this time. The recorded one was kept", calls)
    for note in past.notes:
        _log.warning("%s", note)


def rerun_of(run: RunFolder, host: Host, past: Past) -> Rerun:
    """What to follow of a stored run, once it is known that this host may execute it."""
    if run.manifest.imported:
        raise BadInput(f"{run.path}: an imported run has no recorded replies, so it cannot be executed")
    if (outside := beyond_the_sandbox(run)) and not host.trust:
        raise BadInput(
            f"{run.path}: the run uses {', '.join(outside)}, which no sandbox holds.\n"
            "If the run is yours, or you have read its inputs/named/, pass --trust."
        )
    past.notes += [f"inputs/{name} is not what the manifest says" for name in files_changed(run.path, run.manifest)]
    if past.turns and not (run.path / FILE).exists():
        past.notes.append(f"{FILE} is missing, so the replies were taken from the log")
    host.checked()
    return Rerun(past, run.path / "memory")


def is_bundled(scenario: Scenario) -> bool:
    return scenario.folder.parent == SCENARIOS.resolve()


def make_folder(path: Path) -> Path:
    """Makes a folder for output, or takes an empty one. Anything else that is there is left alone."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise BadInput(f"{path}: already exists, and is never overwritten; choose another --out")
    path.mkdir(parents=True, exist_ok=True)
    return path.resolve()


def free_name(stem: str) -> Path:
    """A new folder under runs/, claimed at once so that two runs cannot both take it."""
    Path("runs").mkdir(exist_ok=True)
    for number in count(1):
        path = Path("runs") / (stem if number == 1 else f"{stem}.{number}")
        try:
            path.mkdir()
        except FileExistsError:
            continue
        return path
    raise AssertionError


def _defaults_of(scenario: Scenario) -> Settings:
    """A scenario's own settings, with the files that they name found inside it."""

    def located(reference: str) -> str:
        if in_file := split_file_reference(reference):
            return f"{inside(scenario.folder, str(in_file[0]))}:{in_file[1]}"
        kind, _, file = reference.partition(":")
        return f"{kind}:{inside(scenario.folder, file)}" if file.endswith((".toml", ".gguf")) else reference

    settings = scenario.default_settings()
    single = {key: located(getattr(settings, key)) for key in ("shape", "mind", "extractor", "context_policy")}
    tables = {key: {k: located(v) for k, v in getattr(settings, key).items()} for key in ("shapes", "minds")}
    return settings.model_copy(update={**single, **tables, "toolchain": toolchain_for(scenario.spec)})


def beyond_the_sandbox(run: RunFolder) -> list[str]:
    """A run's own Python files, and the folders that it asks to see and would not be shown anyway."""
    named: list[str] = []
    for settings in run.stages_from(-1):
        named += [
            settings.shape,
            *settings.shapes.values(),
            settings.mind,
            *settings.minds.values(),
            settings.extractor,
            settings.context_policy,
        ]
    return [*dict.fromkeys(filter(split_file_reference, named)), *unusual_toolchain(run)]


def unusual_toolchain(run: RunFolder) -> list[str]:
    usual = toolchain_for(run.scenario.spec) if run.scenario else ()
    return [folder for folder in run.settings_at(-1).toolchain if folder not in usual]
