import argparse
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, TypeVar

from factory.cli import options
from factory.cli.terminal.output import say, say_json, short_path, table
from factory.errors import BadInput
from factory.wording import counted, duration

if TYPE_CHECKING:
    from factory.authoring.from_git.conversion import Verdict

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    new = actions.add_parser("new", help="write a small working scenario, with comments")
    new.add_argument("folder", type=Path)
    new.set_defaults(action=_new)

    check = actions.add_parser(
        "check", help="prove a scenario's hidden tests, patches and hazards, and show how its rules are read"
    )
    check.add_argument("scenario", help="a bundled name or a folder")
    check.set_defaults(action=_check)

    git = actions.add_parser("from-git", help="turn a repository's commits into needs")
    git.add_argument("repo", type=Path, help="it is only read")
    git.add_argument("--range", required=True, metavar="A..B")
    git.add_argument("--test", required=True, metavar="COMMAND", help="runs the project's tests from its root")
    git.add_argument("--repeat", type=int, default=2, metavar="N", help="runs of each state, to find flaky tests")
    git.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for one run of the tests")
    git.add_argument("--junit", default="", metavar="PATTERN", help="the JUnit XML files that the command writes")
    git.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    git.set_defaults(action=_from_git)

    for command in (check, git):
        help_text = "a folder, with a bin/ in it, that the tests may read and run from"
        command.add_argument("--toolchain", action="append", default=[], type=Path, metavar="DIR", help=help_text)
        options.add_host(command, stored=False)

    schema = actions.add_parser("schema", help="print a JSON Schema for editors")
    schema.add_argument("kind", nargs="?", default="scenario", choices=("scenario", "bank", "profile", "experiment"))
    schema.set_defaults(action=_schema)


def main(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _new(args: argparse.Namespace) -> int:
    from factory.bundled import SCENARIOS
    from factory.simulation.running import make_folder

    folder = make_folder(args.folder)
    shutil.copytree(SCENARIOS / "greeter", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    say(f"Wrote {short_path(folder)}. Read its scenario.toml, then try:")
    say(f"  factory scenario check {short_path(folder)}\n  factory run {short_path(folder)}")
    return 0


def _check(args: argparse.Namespace) -> int:
    from factory.authoring.blind_spots import blind_spots
    from factory.authoring.proof import prove
    from factory.authoring.readings import readings_of
    from factory.scenario.scenario import load_scenario

    scenario, host, claims = load_scenario(args.scenario), options.host_from(args), []
    for claim in prove(scenario, host, _toolchain(args)):
        claims.append(claim)
        if not args.json:
            mark = {True: "ok", False: "NOT SO", None: "-"}[claim.holds]
            say(f"{mark:<8}{claim.subject}: {claim.text}")
            if claim.detail and not claim.holds:
                say(indent(claim.detail.rstrip(), " " * 8))
    readings = list(readings_of(scenario))
    failed = sum(claim.holds is False for claim in claims) + sum(bool(reading.error) for reading in readings)
    warnings = list(blind_spots(scenario, host, _toolchain(args), is_sound=not failed))
    if args.json:
        listed = [asdict(claim) | ({"detail": ""} if claim.holds else {}) for claim in claims]
        found = {"readings": list(map(asdict, readings)), "warnings": list(map(asdict, warnings))}
        say_json({"ok": not failed, "claims": listed, **found})
    else:
        for reading in readings:
            mark = "NOT SO" if reading.error else "read" if reading.read_as else "unread"
            say(f"{mark:<8}{reading.source}: {reading.text}")
            say(" " * 8 + (reading.error or reading.read_as or "the simulated mind cannot act on this"))
        for warning in warnings:
            say(f"{'warning':<8}{warning.text}")
        say(f"\n{counted(sum(claim.holds is True for claim in claims), 'claim')} held, and {failed} did not.")
    return 1 if failed else 0


def _from_git(args: argparse.Namespace) -> int:
    from factory.authoring.from_git.conversion import from_git
    from factory.scenario.scenario import load_scenario
    from factory.scenario.tables import as_relative
    from factory.settings import default_settings
    from factory.simulation.toolchain import toolchain_for

    if args.repeat < 1 or not args.test.strip():
        raise BadInput("--repeat must be at least 1, and --test a command")
    try:
        junit = as_relative(args.junit)
    except ValueError as error:
        raise BadInput(f"--junit: {error}") from None
    settings = default_settings().changed(
        {"toolchain": _toolchain(args), "command_timeout_seconds": args.timeout}, "--timeout"
    )
    host = options.host_from(args)
    result = from_git(args.repo, args.range, args.test, args.out, host, settings, args.repeat, _with_progress, junit)
    if args.json:
        say_json({"needs": result.needs, **asdict(result)})
        return 0 if result.needs else 1
    rows = [[verdict.commit, verdict.title[:50], _fate_of(verdict)] for verdict in result.commits]
    say(table(rows, text_columns=3))
    if result.flaky_tests:
        say(f"\nFlaky, and so never counted: {', '.join(result.flaky_tests)}")
    made = f"{counted(result.needs, 'need')} from {counted(len(rows), 'commit')}"
    tests = f"{counted(result.test_runs, 'test run')} took {duration(result.test_seconds)}"
    say(f"\n{made}, in {duration(result.seconds)}, of which {tests}.")
    if not result.needs:
        say("Nothing was written. Try a --range with commits that change both the code and its tests.")
        return 1
    is_found = set(result.toolchain) <= set(toolchain_for(load_scenario(args.out).spec))
    toolchain = "" if is_found else f" --set toolchain={','.join(result.toolchain)}"
    say(f"Try: factory run {args.out}{toolchain}")
    return 0


def _fate_of(verdict: "Verdict") -> str:
    if verdict.skipped:
        return f"skipped: {verdict.skipped}"
    return f"a need; tests mended: {verdict.tests_fixed}, wrong patches: {verdict.wrong_patches}"


def _schema(args: argparse.Namespace) -> int:
    from factory.authoring.schemas import schema_of

    say_json(schema_of(args.kind))
    return 0


def _toolchain(args: argparse.Namespace) -> list[str]:
    if absent := [folder for folder in args.toolchain if not folder.is_dir()]:
        raise BadInput(f"--toolchain {absent[0]}: no such folder")
    return [str(folder.absolute()) for folder in args.toolchain]


def _with_progress(commits: Sequence[T]) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    return track(
        commits, "Trying commits", console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
