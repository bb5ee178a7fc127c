import argparse
from contextlib import closing
from pathlib import Path

from factory.cli.terminal.figures import heading, side_by_side
from factory.cli.terminal.output import say, short_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", nargs="?", default="hub")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder; by default one under runs/")


def main(args: argparse.Namespace) -> int:
    from factory.cli.terminal.progress import with_progress
    from factory.cli.terminal.winner import who_won
    from factory.report.writing import write_report
    from factory.scenario.scenario import load_scenario
    from factory.sessions.shapes.shapes import SHAPES
    from factory.simulation.host import Host
    from factory.simulation.running import free_name, make_folder, start
    from factory.simulation.warm import WarmProcesses

    load_scenario(args.scenario)
    out = make_folder(args.out or free_name("demo"))
    with closing(WarmProcesses()) as warm:
        host = Host(warm=warm)
        runs = []
        for shape in SHAPES:
            with with_progress(host) as watched:
                runs.append(start(args.scenario, {"shape": shape, "seed": args.seed}, out / shape, host=watched))
        say(heading(runs[0].summary))
        say(side_by_side([run.summary for run in runs], list(SHAPES)))
        say(f"\n{who_won(dict(zip(SHAPES, runs, strict=True)))}")
        say("One seed is an anecdote: `factory experiment shapes` gives intervals.")
        index = write_report([run.path for run in runs], out / "report", host)
    say(f"The runs are in {short_path(out)}. To see what happened in them, open {short_path(index)}")
    return 0
