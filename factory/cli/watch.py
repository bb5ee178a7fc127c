import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from factory.cli.narration import agents_in, narrate
from factory.cli.output import say
from factory.errors import BadInput, unknown
from factory.world.events import KINDS, RunEnded, RunStarted, Stamped

POLL_SECONDS = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("--agent", action="append", default=[], help="only this agent; can be repeated")
    parser.add_argument("--kind", action="append", default=[], help="only this kind of event; can be repeated")


def main(args: argparse.Namespace) -> int:
    from factory.lab.manifest import read_manifest

    read_manifest(args.run)
    for kind in args.kind:
        if kind not in KINDS:
            raise BadInput(unknown("kind", kind, KINDS))
    last = None
    for last in follow(args.run):
        if isinstance(last, RunStarted):
            names = [*last.team, "customer", "learner"]
            if strangers := [name for name in args.agent if name not in names]:
                raise BadInput(unknown("agent", strangers[0], names))
        is_wanted = (not args.kind or last.kind in args.kind) and (not args.agent or agents_in(last) & set(args.agent))
        if (is_wanted or isinstance(last, RunStarted)) and (line := narrate(last, always=bool(args.kind))):
            say(line)
    if not isinstance(last, RunEnded):
        print(f"The run was cut short. `factory resume {args.run}` finishes it.", file=sys.stderr)
    return 0


def follow(folder: Path) -> Iterator[Stamped]:
    """The events so far, and then each new one for as long as the run is live."""
    from factory.lab.folder import is_live
    from factory.world.log import from_line

    path = folder / "events.jsonl"
    while not path.exists():
        if not is_live(folder):
            return
        time.sleep(POLL_SECONDS)
    with path.open("rb") as file:
        number, was_live = 0, True
        while True:
            start, line = file.tell(), file.readline()
            if line.endswith(b"\n"):
                number += 1
                yield from_line(line, f"{path}:{number}")
            elif was_live:
                # One more read after the run has ended takes what it wrote last.
                file.seek(start)
                if was_live := is_live(folder):
                    time.sleep(POLL_SECONDS)
            else:
                return
