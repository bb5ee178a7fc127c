"""`factory memory hook`: what a harness runs when a session ends. It learns the session, and installs again."""

import argparse
import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

from factory.cli.commands import learn, memory_install
from factory.cli.terminal.output import complain, inert, say
from factory.errors import BadInput
from factory.learner.extract.own_sessions import VARIABLE
from factory.learner.service import worker
from factory.memory.install import hooks
from factory.memory.install.plan import plan
from factory.memory.memory import Memory
from factory.transcript.formats import session_files

LOG = "hook.log"
MAX_LOG_BYTES = 1_000_000
# The harness waits for the hook, and so does the person. What takes longer goes on in the background.
WAIT_SECONDS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    purpose = 'learn this file and wait for the end; by default, the "transcript_path" of the JSON on stdin'
    parser.add_argument("--session", type=Path, metavar="FILE", help=purpose)
    memory_install.add_target_arguments(parser)


def main(memory: Memory, args: argparse.Namespace) -> int:
    if os.environ.get(VARIABLE):
        return 0
    if args.session:
        return _learn_and_install(memory, args)
    session = _session_named(sys.stdin.buffer.read())
    if session.exists():
        return _start(memory, args, session)
    # No failure, since a session in which nothing was said leaves no file.
    with _log_of(memory).open("a", encoding="utf-8", errors="backslashreplace") as log:
        print(f"{_now()} {inert(str(session))}: no such file, so nothing was learned", file=log)
    return 0


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _log_of(memory: Memory) -> Path:
    """The log's path. A full log is first moved aside."""
    log = memory.path / LOG
    if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
        log.replace(log.with_suffix(".log.old"))
    return log


def _session_named(event: bytes) -> Path:
    try:
        return Path(json.loads(event)["transcript_path"]).expanduser()
    except (ValueError, LookupError, TypeError, RuntimeError):
        raise BadInput('stdin: expected JSON with the session\'s file, as in {"transcript_path": "..."}') from None


def _start(memory: Memory, args: argparse.Namespace, session: Path) -> int:
    """The work has a process of its own, which outlives a harness that kills its hooks as it leaves."""
    words = hooks.command(memory_install.target_of(memory, args), learn.extractor_options(args))
    log = _log_of(memory)
    with log.open("ab") as output:
        process = subprocess.Popen(
            [*words, f"--session={session}"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        code = process.wait(WAIT_SECONDS)
    except subprocess.TimeoutExpired:
        return 0
    if code:
        complain(f"learning or installing failed for {session}; see {log}")
    return 1 if code else 0


def _learn_and_install(memory: Memory, args: argparse.Namespace) -> int:
    """Prints no lesson's words, since `memory forget` would leave them in the log."""
    say(f"{_now()} {args.session}")
    report = worker.learn(memory, session_files([args.session]), learn.extractor_for(args))
    for problem in (*report.errors, *report.notices):
        complain(problem)
    with worker.turn_at(memory):
        planned = plan(memory_install.target_of(memory, args))
        planned.carry_out()
    counts = f"{report.added} added, {report.updated} updated, {report.retired} retired"
    say(f"Items: {counts}. Files changed: {len(planned.changes)}.")
    # The harness said that this file is a session, so one that is skipped is a fault, unless it is merely empty.
    return 1 if report.failed or (report.skipped and args.session.stat().st_size) else 0
