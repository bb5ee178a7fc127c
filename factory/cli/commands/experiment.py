"""`factory experiment`: compare settings over many seeds, with intervals."""

import argparse
from dataclasses import asdict
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.output import say, say_json
from factory.errors import BadInput
from factory.experiments.plan.spec import bundled_names
from factory.settings import parse_assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="NAME_OR_FILE", help=f"a file, or one of: {', '.join(bundled_names())}")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder, or one to go on with")
    parser.add_argument("--seeds", type=int, metavar="N", help="how many seeds each arm gets")
    parser.add_argument("--first-seed", type=int, metavar="N")
    parser.add_argument("--profiles", type=int, metavar="N", help="try each headline on N plausible minds")
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="SETTING[=A,B,...]",
        help="repeat the comparison at these values, or over the setting's usual range, and say where it flips",
    )
    parser.add_argument("--mind", metavar="SPEC", help="the mind of every arm")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of every arm")
    parser.add_argument("--from", dest="start", metavar="RUN@EVENT", help="fork every arm from here")
    parser.add_argument("--keep", choices=("some", "all", "first", "failed"), help="which seeds' run folders to keep")
    parser.add_argument("--workers", type=int, metavar="N", help="local processes; by default, one for each core")
    parser.add_argument("--scheduler", default="", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument("--dry-run", action="store_true", help="estimate the cost, and write nothing")
    parser.add_argument("--no-sandbox", action="store_true", help="run commands with your own rights")
    parser.add_argument("--trust", action="store_true", help="allow the Python files of the run given with --from")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    from factory.cli.terminal.experiment_text import cost_text, sections_of
    from factory.cli.terminal.progress import runs_bar
    from factory.experiments.execute.estimating import estimate
    from factory.experiments.execute.running import Resources, run_plan
    from factory.experiments.plan.planning import Overrides, planned
    from factory.experiments.plan.ranges import parse_sweeps
    from factory.experiments.plan.trial import Permissions

    if args.workers is not None and args.workers < 1:
        raise BadInput(f"--workers {args.workers}: must be at least 1")
    if not args.out and not args.dry_run:
        raise BadInput("--out DIR is needed, unless this is a --dry-run")
    file = {key: value for key in ("seeds", "first_seed", "start", "keep") if (value := getattr(args, key)) is not None}
    settings = dict(map(parse_assignment, args.set)) | ({"mind": args.mind} if args.mind else {})
    permissions = Permissions(sandbox=not args.no_sandbox, trust=args.trust)
    overrides = Overrides(file, settings, args.profiles, parse_sweeps(args.sweep))
    with planned(args.experiment, overrides) as plan:
        if args.dry_run:
            cost = estimate(plan, permissions)
            if args.json:
                say_json(asdict(cost))
            else:
                say(cost_text(cost))
            return 0
        with runs_bar() as on_progress:
            results = run_plan(plan, args.out, Resources(args.workers, args.scheduler, permissions, on_progress))
    if args.json:
        say_json(results.model_dump(mode="json"))
    else:
        say("\n\n".join([*sections_of(results), f"Everything is in {args.out}: experiment.json and results.csv."]))
    return 0
