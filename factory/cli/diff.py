import argparse
from pathlib import Path

from factory.cli.figures import side_by_side
from factory.cli.narration import narrate
from factory.cli.output import say, say_json, table
from factory.world.events import Scored

MAX_SHOWN_DIFFERENCES = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", type=Path, help="a run's folder")
    parser.add_argument("b", type=Path, help="another")
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def main(args: argparse.Namespace) -> int:
    from factory.lab.audit.audit import KINDS, audit
    from factory.lab.comparison import given_differences, parting_of, unplanned_faults
    from factory.lab.folder import RunFolder
    from factory.lab.summary import of_kind

    runs = {"A": RunFolder(args.a), "B": RunFolder(args.b)}
    parting, given = parting_of(*runs.values()), given_differences(*runs.values())
    flagged = [name for name, run in runs.items() if unplanned_faults(run)]
    met_a, met_b = ({k: v for s in of_kind(run.events, Scored) for k, v in s.met.items()} for run in runs.values())
    only = {
        "A": [c for c in met_a if met_a[c] and not met_b.get(c)],
        "B": [c for c in met_b if met_b[c] and not met_a.get(c)],
    }
    if args.json:
        events = parting and {name: e and {"kind": e.kind, **vars(e)} for name, e in vars(parting).items()}
        summaries = {name.lower(): run.summary.to_json() for name, run in runs.items()}
        say_json(
            {
                "identical": not parting,
                "parting": events,
                "given": given,
                "met_only_in": only,
                "flagged": flagged,
                **summaries,
            }
        )
        return 0

    for name, run in runs.items():
        say(f"{name}: {run.path.name}, mind: {run.mind}")
    for key, (one, other) in list(given.items())[:MAX_SHOWN_DIFFERENCES]:
        say(f"  {key}: {'-' if one is None else one} / {'-' if other is None else other}")
    if len(given) > 1:
        say(f"They were given {len(given)} different things, so no outcome can be put down to one of them.")
    for name in flagged:
        say(f"{name} had a fault of the frame that nobody planned, so it is no fair party to a comparison.")
    if not parting:
        say("\nThe same things happened in both.")
        return 0
    say("\nThey part at:")
    for name, event in zip(runs, (parting.a, parting.b), strict=True):
        say(f"  {name} {narrate(event, always=True) if event else 'has ended'}")
    say("\n" + side_by_side([run.summary for run in runs.values()], list(runs)))
    counts = [audit(run).counts for run in runs.values()]
    rows = [[kind, *(str(count.get(kind, "-")) for count in counts)] for kind in KINDS]
    say("\n" + table([["findings", *runs], *(row for row in rows if set(row[1:]) - {"0", "-"})]))
    for name, criteria in only.items():
        if criteria:
            say(f"Met only in {name}: {', '.join(criteria)}")
    return 0
