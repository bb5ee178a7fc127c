"""Executes a run again from its recorded replies, with real mail, git and tests and no model."""

import json
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from factory.errors import BadInput
from factory.lab import inputs
from factory.lab.folder import RunFolder
from factory.lab.running import Host, again
from factory.lab.simulation import execute
from factory.sessions.replies import NotRecorded
from factory.world.events import Stamped
from factory.world.log import to_line


@dataclass(frozen=True)
class Difference:
    seq: int
    detail: str
    # The event in each log, or None where that log has ended.
    recorded: dict[str, Any] | None
    replayed: dict[str, Any] | None


@dataclass(frozen=True)
class Replay:
    mind: str
    events: int
    first_difference: Difference | None
    # What differs between this machine and the one that made the run, which can explain a difference.
    notes: list[str]


class _Compared(Exception):
    """There is no reason to execute any further."""


def replay(path: Path, host: Host) -> Replay:
    run = RunFolder(path)
    if not run.log_path.exists():
        raise BadInput(f"{run.log_path}: is missing, so there is nothing to compare with")
    # Compared as bytes, so that a log which no longer parses is a difference like any other.
    recorded = run.log_path.read_bytes().split(b"\n")[:-1]
    is_finished = (run.path / "result.json").exists()
    try:
        _ = run.events
    except BadInput:
        run.events = []
    compared, difference = 0, None

    def compare(event: Stamped) -> None:
        nonlocal compared, difference
        line = to_line(event).rstrip(b"\n")
        if compared == len(recorded) and not is_finished:
            raise _Compared
        if recorded[compared : compared + 1] != [line]:
            difference = _difference(compared + 1, recorded[compared] if compared < len(recorded) else None, line)
            raise _Compared
        compared += 1

    execution = replace(again(run, host), live=False, on_event=compare)
    with tempfile.TemporaryDirectory(prefix="factory-replay-") as scratch, suppress(_Compared, NotRecorded):
        execute(copy_given(run, Path(scratch).resolve()), execution)
    if not difference and compared < len(recorded):
        difference = _difference(compared + 1, recorded[compared], None)
    # A replay takes figures in outputs from the log, so it cannot see an edit to one that no mind went on to read.
    if not difference and run.is_edited:
        difference = Difference(len(recorded), "the log no longer has the hash that result.json gives", None, None)
    unfinished = [] if is_finished else ["the run was cut short, and `factory resume` finishes it"]
    return Replay(run.mind, compared, difference, unfinished + _notes(run))


def copy_given(run: RunFolder, target: Path) -> Path:
    """What a run was given, without what came of it."""
    shutil.copytree(run.path / "inputs", target / "inputs", symlinks=True)
    for name in ("manifest.json", "amendments.jsonl", "learner-replies.jsonl"):
        if (run.path / name).exists():
            shutil.copy(run.path / name, target / name)
    return target


def _difference(seq: int, recorded: bytes | None, replayed: bytes | None) -> Difference:
    old, new = _parsed(recorded), _parsed(replayed)
    if old is None or new is None:
        detail = "the log ends here" if old is None else "the replay ends here, with no recorded reply to go on"
    else:
        fields = [key for key in {**new, **old} if old.get(key) != new.get(key)]
        detail = f"they differ in {', '.join(fields)}" if fields else "the line is spelled differently"
    return Difference(seq, detail, old, new)


def _parsed(line: bytes | None) -> dict[str, Any] | None:
    if line is None:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(line, parse_constant=str), dict):
            return event
    return {"unreadable": line[:200].decode(errors="replace")}


def _notes(run: RunFolder) -> list[str]:
    then, now = run.manifest.toolchain, inputs.toolchain()
    notes = [
        f"made with {tool} {then[tool]}, replayed with {now[tool]}"
        for tool in now
        if then.get(tool, now[tool]) != now[tool]
    ]
    hashes = inputs.hash_inputs(run.path)
    changed = sorted({name for name, _ in hashes.items() ^ run.manifest.inputs.items()})
    return notes + [f"inputs/{name} is not what the manifest says" for name in changed]
