import argparse
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.figures import print_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="hub, depot, chores, long-haul, greeter or a folder")
    options.add_settings(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder; by default one under runs/")
    options.add_host(parser, stored=False)


def main(args: argparse.Namespace) -> int:
    from factory.cli.terminal.progress import with_progress
    from factory.simulation.running import start

    memory = Path(args.memory) if args.memory else None
    with with_progress(options.host_from(args)) as host:
        run = start(args.scenario, options.settings_from(args), args.out, memory, host=host)
    print_run(run, as_json=args.json)
    return 0
