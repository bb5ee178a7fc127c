import argparse
from pathlib import Path

from factory.audit.audit import KINDS, audit
from factory.audit.causes import causes_of
from factory.cli import options
from factory.cli.terminal.figures import side_by_side
from factory.cli.terminal.narration import narrate
from factory.cli.terminal.output import say, say_json, table
from factory.cli.terminal.winner import who_won
from factory.simulation.record.comparison import given_differences, parting_of, unplanned_faults
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
from factory.world.events import Scored

MAX_SHOWN_DIFFERENCES = 12

# By the letter that stands for each.
Runs = dict[str, RunFolder]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", type=Path, help="a run's folder")
    parser.add_argument("b", type=Path, help="another")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    runs = {"A": RunFolder(args.a), "B": RunFolder(args.b)}
    if args.json:
        say_json(_document(runs))
        return 0
    _say_what_was_given(runs)
    if parting := parting_of(*runs.values()):
        say("\nThey part at:")
        for name, event in zip(runs, (parting.a, parting.b), strict=True):
            say(f"  {name} {narrate(event, always=True) if event else 'has no more events'}")
        _say_what_came_of_it(runs)
    else:
        say("\nThe same things happened in both.")
    return 0


def _document(runs: Runs) -> dict[str, object]:
    parting = parting_of(*runs.values())
    return {
        "identical": not parting,
        "parting": parting and {name: e and {"kind": e.kind, **vars(e)} for name, e in vars(parting).items()},
        "given": given_differences(*runs.values()),
        "met_only_in": _met_only_in(runs),
        "flagged": _flagged(runs),
        "causes": {name.lower(): causes_of(run) for name, run in runs.items()},
        **{name.lower(): run.summary.to_json() for name, run in runs.items()},
    }


def _say_what_was_given(runs: Runs) -> None:
    for name, run in runs.items():
        say(f"{name}: {run.path.name}, mind: {run.mind}, prices: {run.summary.price_model}")
    given = given_differences(*runs.values())
    for key, (one, other) in list(given.items())[:MAX_SHOWN_DIFFERENCES]:
        if isinstance(one, dict) and isinstance(other, dict):
            pairs = {f"{key}.{k}": (one.get(k), other.get(k)) for k in one | other if one.get(k) != other.get(k)}
        else:
            pairs = {key: (one, other)}
        for name, pair in pairs.items():
            say(f"  {name}: " + " / ".join("-" if value is None else str(value) for value in pair))
    if len(given) > 1:
        say(f"They were given {len(given)} different things, so no outcome can be put down to one of them.")
    for name in _flagged(runs):
        say(f"{name} had a fault of the frame that nobody planned, so it is no fair party to a comparison.")


def _say_what_came_of_it(runs: Runs) -> None:
    if sentence := who_won(runs):
        say(f"\n{sentence}")
    say("\n" + side_by_side([run.summary for run in runs.values()], list(runs)))
    for name in (name for name, run in runs.items() if run.summary.outcome == "unfinished"):
        say(f"{name} is unfinished, so these are its figures so far.")
    counts = [audit(run).counts for run in runs.values()]
    found = [kind for kind in KINDS if any(count.get(kind) for count in counts)]
    rows = [[kind, *(str(count.get(kind, "-")) for count in counts)] for kind in found]
    say("\n" + table([["findings", *runs], *rows]))
    for name, criteria in _met_only_in(runs).items():
        if criteria:
            say(f"Met only in {name}: {', '.join(criteria)}")


def _flagged(runs: Runs) -> list[str]:
    return [name for name, run in runs.items() if unplanned_faults(run)]


def _met_only_in(runs: Runs) -> dict[str, list[str]]:
    if any(run.summary.outcome == "unfinished" for run in runs.values()):
        return {"A": [], "B": []}
    a, b = _met_in(runs["A"]), _met_in(runs["B"])
    return {"A": [name for name in a if name not in b], "B": [name for name in b if name not in a]}


def _met_in(run: RunFolder) -> list[str]:
    return [name for score in of_kind(run.events, Scored) for name, is_met in score.met.items() if is_met]
