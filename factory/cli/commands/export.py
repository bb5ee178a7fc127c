"""`factory export`: a run's sessions as ATIF trajectories."""

import argparse
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.output import say, say_json, short_path
from factory.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder, simulated or imported")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    from factory.report.trajectories import write_trajectories
    from factory.simulation.record.folder import RunFolder

    files = write_trajectories(RunFolder(args.run), args.out)
    if args.json:
        say_json({"trajectories": list(map(str, files))})
    else:
        say(f"Wrote {counted(len(files), 'ATIF trajectory', 'ATIF trajectories')} to {short_path(args.out)}.")
    return 0
