"""`factory doctor`: what this machine lacks, and how to get it."""

import argparse
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache

from factory.cli import options
from factory.cli.mind_check import extractor_fault_of, fault_of, is_a_model
from factory.cli.terminal.output import say, say_json, table
from factory.errors import BadInput
from factory.extras import how_to_install, is_installed
from factory.minds.spec import FORMS, parse_spec
from factory.sessions.pi.rehearsal import check_pi
from factory.settings import Settings, parse_assignment
from factory.world.shell import processes, sandbox

_EVERYTHING = "everything"


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    needed_for: str
    remedy: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mind", metavar="SPEC", help=f"also play a short exchange with this mind: {FORMS}")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a setting; minds in it are checked"
    )
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    """Fails only when something is missing that every run, or a named mind, needs."""
    checks = _machine_checks()
    required = {check.name for check in checks if check.needed_for == _EVERYTHING}
    changes = dict(map(parse_assignment, args.set)) | ({"mind": args.mind} if args.mind else {})
    for check, parts in _mind_checks(Settings().changed(changes), is_mind_named="mind" in changes):
        checks.append(check)
        required |= {check.name, *parts}
    ok = all(check.ok for check in checks if check.name in required)
    if args.json:
        say_json({"ok": ok, "checks": [asdict(check) for check in checks]})
    else:
        rows = [(check.name, "ok" if check.ok else "missing", check.needed_for) for check in checks]
        say(table([("part", "state", "needed for"), *rows], text_columns=3))
        for check in checks:
            if not check.ok:
                say(f"\n{check.name}: {check.remedy}")
    return 0 if ok else 1


def _mind_checks(settings: Settings, is_mind_named: bool) -> Iterator[tuple[Check, Sequence[str]]]:
    """A check of each named mind, and the parts of the machine that it needs."""
    fault_once = cache(lambda text: fault_of(text, settings))
    for key, text in settings.named_minds.items():
        if (key == "mind" and not is_mind_named) or (key == "extractor" and not is_a_model(text)):
            continue
        spec = parse_spec(text)
        name = spec.label if key == "mind" else f"{key}={spec.label}"
        if key == "extractor":
            yield Check(name, not (fault := extractor_fault_of(text)), "the learner", fault), ()
        else:
            parts = {"simulated": [], "pi": ["bubblewrap", "Pi"]}.get(spec.kind, ["bubblewrap"])
            yield Check(name, not (fault := fault_once(text)), "this mind", fault), parts


def _machine_checks() -> list[Check]:
    return [
        Check("git", _on_path("git"), _EVERYTHING, "apt install git, or brew install git"),
        Check("SQLite FTS5", _has_fts5(), _EVERYTHING, "use a Python from python.org, conda-forge or uv"),
        Check("bubblewrap", sandbox.is_available(), "real models, your own scenarios", sandbox.fault()),
        Check("/proc", processes.can_be_counted(), "command_processes", "it takes Linux with CONFIG_PROC_CHILDREN"),
        _extra("Anthropic's library", "anthropic", "anthropic:MODEL"),
        _extra("OpenAI's library", "openai", "responses:MODEL"),
        _extra("llama-cpp-python", "llama", "llama:FILE.gguf"),
        Check(
            "llama-server",
            _on_path("llama-server"),
            "openai:URL with a local model",
            "micromamba install -c conda-forge llama.cpp, or brew install llama.cpp",
        ),
        _tried("Pi", check_pi, "pi:URL"),
        _extra("Dask", "cluster", "experiment --scheduler"),
        _extra("ONNX Runtime", "embeddings", "recall by meaning"),
    ]


def _tried(name: str, check: Callable[[], object], needed_for: str) -> Check:
    try:
        check()
    except BadInput as error:
        return Check(name, False, needed_for, str(error))
    return Check(name, True, needed_for, "")


def _has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as database:
        return ("ENABLE_FTS5",) in database.execute("PRAGMA compile_options").fetchall()


def _on_path(program: str) -> bool:
    return shutil.which(program) is not None


def _extra(name: str, extra: str, needed_for: str) -> Check:
    return Check(name, is_installed(extra), needed_for, how_to_install(extra))
