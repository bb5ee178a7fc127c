import argparse
from pathlib import Path

from factory.cli import options
from factory.cli.figures import print_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="a run's folder")
    options.add_host(parser, stored=True)


def main(args: argparse.Namespace) -> int:
    from factory.lab.running import resume

    print_run(resume(args.run, options.host_from(args)), as_json=args.json)
    return 0
