"""`factory import`: a run from the records of a team that worked elsewhere."""

import argparse
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.output import say, say_json, short_path
from factory.errors import BadInput
from factory.wording import counted, dollars


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sessions", type=Path, metavar="DIR", help="session files, in a folder for each agent or named after it")
    add("--mail", type=Path, metavar="DIR", help="Maildirs, mbox files, .eml files or a team's inboxes")
    add("--repo", type=Path, metavar="DIR", help="the repository that the team pushed to; it is only read")
    add("--role", action="append", default=[], metavar="NAME=ROLE", help="where an agent's name does not tell")
    add("--out", type=Path, required=True, metavar="RUN", help="a new folder")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    from factory.audit.importing.assembly import import_run
    from factory.world.events import TurnEnded

    if malformed := [pair for pair in args.role if "=" not in pair]:
        raise BadInput(f"--role {malformed[0]}: expected NAME=ROLE")
    roles = dict(pair.lower().split("=", 1) for pair in args.role)
    run = import_run(args.sessions, args.mail, args.repo, args.out, roles)
    counts = {key: getattr(run.summary, key) for key in ("sessions", "turns", "mails", "commits")}
    turns = [event for event in run.events if isinstance(event, TurnEnded)]
    outside = [turn.outside for turn in turns if turn.outside and turn.prompt_tokens + turn.completion_tokens]
    estimated = sum(facts["is_estimate"] for facts in outside)
    unpriced = sum(facts["dollars"] is None and not facts["is_estimate"] for facts in outside)
    if args.json:
        cost = {key: getattr(run.summary, key) for key in ("compactions", "usage", "dollars")}
        gaps = {"estimated_turns": estimated, "unpriced_turns": unpriced}
        say_json({"mind": run.mind, **counts, **cost, **gaps, "folder": str(run.path)})
    else:
        say(f"Imported into {short_path(run.path)}. {', '.join(f'{key}: {count}' for key, count in counts.items())}")
        if tokens := sum(run.summary.usage.values()):
            cost_text = f"{dollars(run.summary.dollars)}, as recorded or else at today's list prices"
            say(f"The sessions record {tokens:,} tokens, which cost {cost_text}.")
        if unpriced:
            say(f"That leaves out {counted(unpriced, 'turn')} of a model with no price.")
        if estimated:
            say(f"No usage is recorded for {counted(estimated, 'turn')}, so there is no cost or tax for them.")
        say("`factory audit`, `watch` and `report` can read it.")
    return 0
