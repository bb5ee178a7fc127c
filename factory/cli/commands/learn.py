"""`factory learn`: read sessions into a memory."""

import argparse
import math
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from factory.cli.terminal.output import complain, inert, say, say_json
from factory.errors import BadInput
from factory.learner.extract.extractors import COMMAND, PLAIN, anchored, build_extractor, command_extractor
from factory.learner.passage import Extractor
from factory.learner.service.report import Report, is_extraction_error, new_request
from factory.learner.service.worker import learn
from factory.memory.files.rules import attributed
from factory.memory.lessons import LessonChange
from factory.memory.memory import Memory
from factory.transcript.formats import oldest_first, session_files
from factory.transcript.text import digest
from factory.wording import counted

POLL_SECONDS = 1.0
TIMEOUT_SECONDS = 180
MAX_LESSONS_SHOWN = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a run, a session file or a folder")
    parser.add_argument("--memory", type=Path, required=True, metavar="DIR", help="made if it does not exist")
    parser.add_argument("--follow", action="store_true", help="keep learning as files appear and grow")
    parser.add_argument("--embed", action="store_true", help="keep vectors from now on (needs the embeddings extra)")
    add_extractor_argument(parser)
    parser.add_argument("--json", action="store_true", help="with --follow, the totals are printed at Ctrl-C")


def add_extractor_argument(parser: argparse.ArgumentParser) -> None:
    purpose = (
        "plain (the default, no model), 'command:claude -p' or the like, a mind such as openai:URL, or FILE.py:Class"
    )
    parser.add_argument("--extractor", default=PLAIN, metavar="SPEC", help=purpose)
    purpose = f"how long a command may take over one request; default {TIMEOUT_SECONDS}"
    parser.add_argument("--extractor-timeout", type=float, default=TIMEOUT_SECONDS, metavar="SECONDS", help=purpose)


def extractor_for(args: argparse.Namespace) -> Extractor:
    replies = args.memory / "replies" / f"{digest(args.extractor)}.jsonl"
    if not args.extractor.startswith(COMMAND):
        if args.extractor_timeout != TIMEOUT_SECONDS:
            raise BadInput("--extractor-timeout is only for an --extractor that is a command")
        return build_extractor(args.extractor, replies)
    if not 0 < args.extractor_timeout < math.inf:
        raise BadInput(f"--extractor-timeout: {args.extractor_timeout:g} is not a number of seconds above 0")
    return command_extractor(args.extractor, replies, args.extractor_timeout)


def extractor_options(args: argparse.Namespace) -> list[str]:
    """The options that choose the same extractor from any folder. One that cannot be used is refused now."""
    extractor_for(args)
    options = [f"--extractor={anchored(args.extractor)}", f"--extractor-timeout={args.extractor_timeout:g}"]
    return [] if args.extractor == PLAIN else options


def main(args: argparse.Namespace) -> int:
    files = _files(args)
    if not files and not args.follow:
        raise BadInput(f"no session files (*.jsonl, ATIF or a team's inboxes) in {', '.join(map(str, args.paths))}")
    extractor = extractor_for(args)
    with Memory.open(args.memory, create=True) as memory:
        if args.embed:
            memory.embed()
        if args.follow:
            return _follow(memory, extractor, args)
        report = learn(memory, files, extractor, on_job=_show_progress)
    show(report, args.json)
    if report.sessions_seen and args.extractor != PLAIN:
        complain(
            f"{counted(report.sessions_seen, 'session')} seen before: the extractor is given only new messages. To have"
            " it read them all, learn into a new --memory folder; copy reviews.toml there first to keep your verdicts"
        )
    if report.failed + report.skipped == len(files) and not any(map(is_extraction_error, report.errors)):
        return 2  # No file could be read.
    return 1 if report.failed else 0


def show(report: Report, as_json: bool) -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr)
    for error in (*report.errors, *report.notices):
        complain(error)
    if report.lines_skipped:
        complain(f"skipped {report.lines_skipped} line(s) that are not session records")
    if as_json:
        say_json(asdict(report))
        return
    lines = _lesson_lines(report.lessons)
    for line in lines[:MAX_LESSONS_SHOWN]:
        say(line)
    if len(lines) > MAX_LESSONS_SHOWN:
        say(f"and {len(lines) - MAX_LESSONS_SHOWN} more")
    strays = f" Skipped {counted(report.skipped, 'other file')}." if report.skipped else ""
    say(f"Sessions: {report.sessions_new} new, {report.sessions_seen} seen before, {report.failed} failed.{strays}")
    rarest_first = sorted(report.added_by_kind.items(), key=lambda pair: pair[1])
    kinds = ", ".join(counted(n, kind, "summaries" if kind == "summary" else "") for kind, n in rarest_first)
    added = f"{report.added} added ({kinds})" if kinds else f"{report.added} added"
    say(f"Items: {added}, {report.updated} updated, {report.retired} retired.")
    if report.added + report.updated + report.retired > min(len(report.lessons), MAX_LESSONS_SHOWN):
        say("Only skills, rules and preferences are listed here. `factory memory list --kind KIND` prints any kind.")


def _lesson_lines(lessons: Sequence[LessonChange]) -> list[str]:
    """A lesson that several agents learned has one line, with the id of the first copy."""
    copies: defaultdict[tuple[str, str, int], list[LessonChange]] = defaultdict(list)
    # The same trigger again for the same owner is a new skill in the old one's place, and no copy.
    times: Counter[tuple[str, str, str | None]] = Counter()
    for lesson in lessons:
        text = attributed(lesson.kind, lesson.text, lesson.person)
        times[lesson.change, text, lesson.owner] += 1
        copies[lesson.change, text, times[lesson.change, text, lesson.owner]].append(lesson)
    lines = []
    for (change, text, _), alike in copies.items():
        owners = ", ".join(copy.owner or "everyone" for copy in alike)
        kept_by = f" [kept by {owners}]" if any(copy.owner for copy in alike) else ""
        lines.append(f"{change:<8}{alike[0].id:<25}{text}{kept_by}")
    return lines


def _files(args: argparse.Namespace) -> list[Path]:
    own = args.memory.resolve() / "replies"
    return oldest_first(file for file in session_files(args.paths) if file.resolve().parent != own)


def _follow(memory: Memory, extractor: Extractor, args: argparse.Namespace) -> int:
    """Ends at Ctrl-C. Every round is part of one request, so its report is the total."""
    request = new_request()
    shown = Report()
    try:
        while True:
            report = learn(memory, _files(args), extractor, request if args.json else None, retry=False)
            if not args.json and (report.added or report.updated or report.retired or report.failed or report.skipped):
                show(report, as_json=False)
            shown = report
            time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        if args.json:
            show(shown, as_json=True)
        return 0


def _show_progress(path: Path) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[Klearning {inert(path.name)[:60]}", end="", file=sys.stderr, flush=True)
