"""A fork keeps a run's past and changes its future."""

import shutil
from contextlib import AbstractContextManager, closing
from pathlib import Path

from factory.appending import whole_lines
from factory.errors import BadInput, unknown
from factory.memory.store.snapshot import copy_store
from factory.minds.base_urls import base_urls_of, check_base_urls
from factory.sessions import replies
from factory.sessions.shapes.options import warning_of_unread
from factory.settings import merged
from factory.simulation.host import Host
from factory.simulation.record import inputs
from factory.simulation.record.folder import RunFolder, held
from factory.simulation.record.manifest import Amendment, read_amendments
from factory.simulation.rehearsal import rehearse_stored
from factory.simulation.running import finish, make_folder, rerun_of, why_not_reproduced
from factory.world.events import ToolRan, TurnEnded, TurnStarted
from factory.world.past import Diverged, Past


def fork(path: Path, amendment: Amendment, out: Path, host: Host, memory: Path | None = None) -> RunFolder:
    """Lays out a run that was cut short at the amendment, and finishes it as a resume would."""
    parent = RunFolder(path)
    whole, at = parent.past(), amendment.at
    past = Past(whole.lines[:at], whole.events[:at])
    rerun = rerun_of(parent, host, past)
    given, amendment = amendment, _checked(parent, amendment)
    base_urls = _base_urls(parent, given, keeps_later=amendment == Amendment(at=at) and not memory)
    if memory and not memory.is_dir():
        raise BadInput(f"{memory}: no such memory folder")
    if out.resolve().is_relative_to(parent.path):
        raise BadInput(f"{out}: lies inside the run that it would copy; choose another --out")
    if amendment == Amendment(at=at) and not memory:
        past.expected_calls = {ran.seq: ran for ran in whole.of(ToolRan) if ran.seq > at}
    rehearse_stored(parent, host)

    folder = make_folder(out)
    with held(folder), _warning_of_unread(parent, amendment):
        try:
            _copy_record(parent, past, folder)
            _copy_given(parent, amendment, memory, base_urls, folder)
        except BaseException:
            shutil.rmtree(folder)
            raise
        try:
            return finish(folder, host, rerun)
        except Diverged as diverged:
            shutil.rmtree(folder)
            raise BadInput(why_not_reproduced(parent, diverged)) from None
        except BadInput:
            # The amendment was refused. Nothing is lost with the folder, unless a real model has been paid by now.
            if len(RunFolder(folder).events) <= at + 8:
                shutil.rmtree(folder)
            raise


def _copy_record(parent: RunFolder, past: Past, folder: Path) -> None:
    """The parent's later replies go on being used, for as long as the fork makes the very same requests."""
    (folder / "events.jsonl").write_bytes(b"".join(past.lines))
    books = [parent.path / name for name in (replies.SPARE_FILE, replies.FILE)]
    (folder / replies.SPARE_FILE).write_bytes(b"".join(line for book in books for line in whole_lines(book)))
    if (parent.path / "learner-replies.jsonl").exists():
        shutil.copyfile(parent.path / "learner-replies.jsonl", folder / "learner-replies.jsonl")
    replies.ReplyBook(parent.path, live=False)  # so that damage is reported in the parent's own file
    # A turn that is under way keeps its reply, whatever this release would hash its request to.
    last = {event.session: event for event in past.events if isinstance(event, TurnStarted | TurnEnded)}
    under_way = {session for session, event in last.items() if isinstance(event, TurnStarted)}
    with closing(replies.ReplyBook(folder, live=True)) as book:
        for event in parent.events[len(past.events) :]:
            if isinstance(event, TurnEnded) and event.session in under_way:
                under_way.remove(event.session)
                book.copy_from_log(event)


def _copy_given(
    parent: RunFolder, amendment: Amendment, memory: Path | None, base_urls: dict[str, str], folder: Path
) -> None:
    """The inputs, the amendments and, last because it makes the folder a run, the manifest."""
    shutil.copytree(parent.path / "inputs", folder / "inputs", symlinks=True)
    if memory:
        amendment = amendment.model_copy(update={"memory": f"memory-{parent.log_sha256[:8]}"})
        copy_store(memory, folder / "inputs" / amendment.memory)
    amendments = read_amendments(parent.path)
    if amendment != Amendment(at=amendment.at):
        amendments = [*(earlier for earlier in amendments if earlier.at <= amendment.at), amendment]
    for kept in amendments:
        kept.append_to(folder)
    settings = parent.settings_at(amendment.at).amended(amendment.settings)
    copies = inputs.copy_named_files(folder, settings, parent.manifest.copies)
    changes = {"inputs": inputs.hash_inputs(folder), "copies": copies, "parent": parent.log_sha256}
    parent.manifest.model_copy(update={**changes, "base_urls": base_urls}).write(folder)


def _base_urls(parent: RunFolder, given: Amendment, keeps_later: bool) -> dict[str, str]:
    """The fork's servers. A mind that it names goes where the environment says, and one that it keeps may not move."""
    first, *later = parent.stages_from(given.at)
    after, changes = first.changed(given.settings), merged({}, given.settings)
    named = {*changes, *(f"minds.{who}" for who in changes.get("minds", ()))}
    for settings in (after, *(later if keeps_later else ())):
        kept = (mind for key, mind in settings.named_minds.items() if key not in named)
        check_base_urls(kept, parent.manifest.base_urls)
    return parent.manifest.base_urls | base_urls_of(after.named_minds.values())


def _warning_of_unread(parent: RunFolder, amendment: Amendment) -> AbstractContextManager[None]:
    """Warns of unread shape options, but only of those that the fork itself gives."""
    assert parent.scenario
    before = parent.settings_at(amendment.at)
    after = before.amended(amendment.settings)
    given = dict(after.shape_options.items() - before.shape_options.items())
    return warning_of_unread(given, (after.shape_of(mate.name, mate.role) for mate in parent.scenario.spec.team))


def _checked(parent: RunFolder, amendment: Amendment) -> Amendment:
    """The amendment with only those settings that really change, so that a fork with none is the same run."""
    assert parent.scenario
    if not 0 <= amendment.at <= len(parent.events):
        raise BadInput(f"--at {amendment.at}: the run's events go from 1 to {len(parent.events)}")
    before = parent.settings_at(amendment.at)
    after = before.changed(amendment.settings)
    if after.toolchain != before.toolchain:
        raise BadInput("toolchain: cannot change in the middle of a run")
    if after.arrivals != before.arrivals:
        raise BadInput("arrivals: cannot change in the middle of a run")
    inputs.check_settings(after, parent.scenario, parent.manifest.copies, parent.path / "inputs/agents")
    for given in merged({}, amendment.settings).values():
        for reference in given.values() if isinstance(given, dict) else [given]:
            if isinstance(reference, str) and (copy := parent.manifest.copies.get(reference)):
                inputs.refuse_if_edited(reference, copy, parent.path / "inputs")
    team = [teammate.name for teammate in parent.scenario.spec.team]
    for name in (*(mail.to for mail in amendment.mails), *(lesson.owner for lesson in amendment.lessons)):
        if name and name not in team:
            raise BadInput(unknown("agent", name, team))
    old, new = before.model_dump(mode="json"), after.model_dump(mode="json")
    return amendment.model_copy(update={"settings": {key: new[key] for key in new if new[key] != old[key]}})
