"""`factory calibrate`: what a user's own sessions cost, and a profile that makes the simulated mind work like them."""

import argparse
import os
import shlex
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.output import say, say_json
from factory.errors import BadInput

_SCENARIO = "depot"
_MAX_SEEDS = 100
_MAX_CACHE_SECONDS = 10**9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="files of Claude Code, Pi or plain chat, runs, or folders")
    add("--out", type=Path, required=True, metavar="PROFILE.toml", help="a new file, for --mind simulated:PROFILE.toml")
    prices = "price the same tokens at a model's list, or at INPUT,CACHE_READ,CACHE_WRITE,OUTPUT dollars a million"
    add("--prices", action="append", default=[], metavar="MODEL", help=f"{prices}; can be repeated")
    lifetime = "price the same calls with this cache lifetime too; can be repeated"
    add("--cache-seconds", action="append", default=[], type=int, metavar="N", help=lifetime)
    add("--scenario", default=_SCENARIO, help=f"the one to run the profile on (default: {_SCENARIO})")
    add("--seeds", type=int, default=1, metavar="N", help="how many runs of it (default: 1)")
    add("--no-simulation", action="store_true", help="do not run the profile")
    options.add_host(parser, stored=False)


def main(args: argparse.Namespace) -> int:
    _check(args)
    from factory.calibration.sessions.calibration import calibrate
    from factory.calibration.sessions.reading import read_sessions
    from factory.calibration.sessions.repricing import USUAL_LIFETIMES, tariff_from, usual_tariffs
    from factory.calibration.sessions.simulating import simulate
    from factory.cli.terminal import calibration_text
    from factory.cli.terminal.progress import reading_bar, with_progress
    from factory.scenario.scenario import load_scenario

    tariffs = [tariff_from(text) for text in args.prices] or usual_tariffs()
    if not args.no_simulation:
        load_scenario(args.scenario)
    with reading_bar() as on_progress:
        result = calibrate(read_sessions(args.paths, on_progress), (*USUAL_LIFETIMES, *args.cache_seconds), tariffs)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(result.profile, encoding="utf-8")
    if not args.json:
        say(calibration_text.findings(result, args.out))

    simulation = None
    if not args.no_simulation:
        with with_progress(options.host_from(args)) as host:
            simulation = simulate(args.out, args.scenario, args.seeds, host)
    if args.json:
        say_json({**result.to_json(), "profile": str(args.out), "simulated": simulation and simulation.to_json()})
        return 0
    say("\n" + calibration_text.side_by_side(result.measured, simulation))
    mind = shlex.join(["--mind", f"simulated:{args.out}"])
    say(
        "\nOnly a simulation can say what another shape, window or learner would change. Compare four designs, or make"
        f" one run:\n  factory experiment designs {mind} --out runs/designs\n"
        f"  factory run {shlex.quote(args.scenario)} {mind}"
    )
    return 0


def _check(args: argparse.Namespace) -> None:
    """Refuses what would fail only after the files have been read."""
    if not 1 <= args.seeds <= _MAX_SEEDS:
        raise BadInput(f"--seeds must be from 1 to {_MAX_SEEDS}")
    if any(not 0 <= seconds <= _MAX_CACHE_SECONDS for seconds in args.cache_seconds):
        raise BadInput(f"--cache-seconds must be from 0 to {_MAX_CACHE_SECONDS:,}")
    out = args.out
    if os.path.lexists(out) and not (out.is_file() and out.stat().st_size == 0):
        raise BadInput(f"{out}: already exists, and is never overwritten; choose another --out")
    if out.suffix != ".toml":
        raise BadInput(f"{out}: the name of a profile must end in .toml")
    folder = next(folder for folder in out.absolute().parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInput(f"{out}: cannot be written, as {folder} is not a folder that you may write to")
