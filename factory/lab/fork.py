"""A fork keeps a run's past and changes its future."""

import shutil
from dataclasses import replace
from pathlib import Path

from factory.errors import BadInput, unknown
from factory.lab import inputs
from factory.lab.folder import RunFolder, held
from factory.lab.manifest import Amendment, read_amendments
from factory.lab.replay import copy_given
from factory.lab.running import Host, again, finish, make_folder
from factory.memory.snapshot import copy_store
from factory.world.events import Stamped
from factory.world.log import to_line


def fork(path: Path, amendment: Amendment, out: Path, host: Host, memory: Path | None = None) -> RunFolder:
    """The past is executed again on its recorded replies, which go on being used for as long as they fit."""
    parent = RunFolder(path)
    execution = again(parent, host)
    amendment = _checked(parent, amendment)
    if memory and not memory.is_dir():
        raise BadInput(f"{memory}: no such memory folder")
    is_plain = amendment == Amendment(at=amendment.at) and not memory

    def keep_to_the_past(event: Stamped) -> None:
        if event.seq <= amendment.at and to_line(event) != to_line(parent.events[event.seq - 1]):
            raise BadInput(f"{path}: its past cannot be reproduced at event {event.seq}; `factory replay` says why")
        if host.on_event:
            host.on_event(event)

    folder = make_folder(out)
    try:
        copy_given(parent, folder)
        if memory:
            amendment = amendment.model_copy(update={"memory": f"memory-{parent.log_sha256[:8]}"})
            copy_store(memory, folder / "inputs" / amendment.memory)
        if not is_plain:
            (folder / "amendments.jsonl").unlink(missing_ok=True)
            for kept in (*(a for a in read_amendments(parent.path) if a.at <= amendment.at), amendment):
                kept.append_to(folder)
        copies = inputs.copy_named_files(
            folder, parent.settings_at(amendment.at).changed(amendment.settings), parent.manifest.copies
        )
        changes = {"inputs": inputs.hash_inputs(folder), "copies": copies, "parent": parent.log_sha256}
        parent.manifest.model_copy(update=changes).write(folder)
        with held(folder):
            return finish(folder, replace(execution, on_event=keep_to_the_past, past_seq=amendment.at))
    except BadInput:
        # Nothing is lost with it, unless a real model has been paid by now.
        if not (folder / "events.jsonl").exists() or len(RunFolder(folder).events) <= amendment.at + 8:
            shutil.rmtree(folder)
        raise


def _checked(parent: RunFolder, amendment: Amendment) -> Amendment:
    """The amendment with only those settings that really change, so that a fork with none is the same run."""
    assert parent.scenario
    if not 0 <= amendment.at <= len(parent.events):
        raise BadInput(f"--at {amendment.at}: the run's events go from 1 to {len(parent.events)}")
    before = parent.settings_at(amendment.at)
    after = before.changed(amendment.settings)
    if after.toolchain != before.toolchain:
        raise BadInput("toolchain: cannot change in the middle of a run")
    inputs.check_settings(after, parent.scenario, already_copied=parent.manifest.copies)
    team = [teammate.name for teammate in parent.scenario.spec.team]
    for name in (*(mail.to for mail in amendment.mails), *(lesson.owner for lesson in amendment.lessons)):
        if name and name not in team:
            raise BadInput(unknown("agent", name, team))
    old, new = before.model_dump(mode="json"), after.model_dump(mode="json")
    return amendment.model_copy(update={"settings": {key: new[key] for key in new if new[key] != old[key]}})
