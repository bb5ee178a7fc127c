"""`factory scorecard`: what the simulated mind predicts, beside what has been published."""

import argparse
from dataclasses import asdict
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.output import say, say_json
from factory.errors import BadInput
from factory.userfiles import read_text

_START, _END = "<!-- scorecard -->", "<!-- end of scorecard -->"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder for the runs, or one to go on with")
    add("--seeds", type=int, metavar="N", help="how many seeds each set-up gets")
    add("--first-seed", type=int, metavar="N")
    add("--workers", type=int, metavar="N", help="local processes; by default, one for each core")
    add("--update", type=Path, metavar="PAGE.md", help=f"put the tables between this page's {_START} and {_END}")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    from factory.calibration.scorecard.card import make_scorecard
    from factory.calibration.scorecard.claims import load_evidence
    from factory.cli.terminal import scorecard_text
    from factory.cli.terminal.progress import runs_bar
    from factory.experiments.execute.running import Resources
    from factory.experiments.plan.planning import Overrides

    if args.workers is not None and args.workers < 1:
        raise BadInput(f"--workers {args.workers}: must be at least 1")
    if args.seeds is not None and args.seeds < 2:
        raise BadInput(f"--seeds {args.seeds}: an interval needs at least 2")
    if args.update:
        _around_the_tables(args.update)
    file = {key: value for key in ("seeds", "first_seed") if (value := getattr(args, key)) is not None}
    with runs_bar() as on_progress:
        resources = Resources(args.workers, on_progress=on_progress)
        card = make_scorecard(load_evidence(), args.out, Overrides(file), resources)
    if args.update:
        # Read again, since the page may have been edited during the runs.
        before, after = _around_the_tables(args.update)
        args.update.write_text(f"{before}{_START}\n{scorecard_text.markdown(card)}\n{_END}{after}", encoding="utf-8")
    if args.json:
        say_json(asdict(card))
    else:
        say(scorecard_text.plain(card))
    return 0


def _around_the_tables(page: Path) -> tuple[str, str]:
    before, _, rest = read_text(page).partition(_START)
    _, end, after = rest.partition(_END)
    if not end:
        raise BadInput(f"{page}: needs a line {_START} and then a line {_END}, to mark where the tables go")
    return before, after
