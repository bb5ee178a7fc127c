"""`factory memory install`: show what would change where coding agents look, then change it."""

import argparse
import contextlib
import sys
from pathlib import Path
from textwrap import indent

from factory.cli.commands import learn
from factory.cli.terminal.output import ask, say, say_json
from factory.errors import BadInput
from factory.memory.files.rules import BUDGET_TOKENS
from factory.memory.install.plan import Plan, plan
from factory.memory.install.skills import is_receipt
from factory.memory.install.target import AGENTS, TOOLS, Target
from factory.memory.memory import Memory
from factory.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser)
    either = parser.add_mutually_exclusive_group()
    purpose = "learn from each session of Pi or Claude Code as it ends, and install again"
    either.add_argument("--hook", action=argparse.BooleanOptionalAction, help=purpose)
    either.add_argument("--remove", action="store_true", help="take out all that this memory installed")
    parser.add_argument("--dry-run", action="store_true", help="only show what would change")
    parser.add_argument("--yes", action="store_true", help="do not ask, even at a terminal")


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tool", action="append", choices=TOOLS, help="default: all")
    parser.add_argument("--agent", action="append", metavar="NAME", help="only what it may see")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--project", type=Path, default=Path(), metavar="DIR", help="default: this folder")
    where.add_argument("--personal", action="store_true", help="into your home folder, for every project")
    learn.add_extractor_argument(parser)


def target_of(memory: Memory, args: argparse.Namespace) -> Target:
    if not args.project.is_dir():
        raise BadInput(f"{args.project}: no such folder")
    tools = tuple(tool for tool in TOOLS if tool in (args.tool or TOOLS))
    return Target(memory, None if args.personal else args.project, tools, frozenset(args.agent or ()) or None)


def main(memory: Memory, args: argparse.Namespace) -> int:
    target, options = target_of(memory, args), learn.extractor_options(args)
    if options and not args.hook:
        raise BadInput("--extractor is what the hook learns with, so it goes with --hook")
    if args.hook and target.tools == (AGENTS,):
        raise BadInput("only Pi and Claude Code have a hook; add --tool pi or --tool claude-code")
    planned = plan(target, args.hook, options, args.remove)
    if not args.json:
        say(described(planned))
    asks = planned.changes and not (args.yes or args.json) and sys.stdin.isatty() and sys.stdout.isatty()
    goes_ahead = not args.dry_run and (not asks or _is_agreed())
    if goes_ahead:
        memory.path.mkdir(parents=True, exist_ok=True)
        planned.carry_out()
    if args.json:
        say_json(_document(planned, goes_ahead))
    elif planned.changes:
        say("Done." if goes_ahead else "Nothing was changed.")
        if goes_ahead and "pi" in target.tools and not (args.personal or args.remove):
            say("Pi loads a project's skills and hook only once you have trusted the project.")
    return 0 if goes_ahead or args.dry_run else 1


def described(planned: Plan) -> str:
    lines = []
    shown: dict[str, Path] = {}
    for change in (change for change in planned.changes if not is_receipt(change)):
        lines.append(f"{change.action} {change.path}")
        # A skill goes to several folders, and is worth reading once.
        if change.after is not None and (first := shown.setdefault(change.diff, change.path)) == change.path:
            lines.append(indent(change.diff, "    "))
        elif change.after is not None:
            lines[-1] += f", as {first}"
    kept = (copy.folder for copy in planned.copies if copy.outcome == "kept")
    lines += [f"kept {folder} (not written by this memory, or edited since)" for folder in kept]
    if planned.rules_over_budget:
        lines.append(
            f"Left out {counted(planned.rules_over_budget, 'rule')}, over the budget of {BUDGET_TOKENS:,} tokens."
        )
    return "\n".join(lines if planned.changes else [*lines, "Nothing to change."])


def _is_agreed() -> bool:
    with contextlib.suppress(EOFError):
        return ask("Make these changes? [y/N] ").lower() in ("y", "yes")
    return False


def _document(planned: Plan, written: bool) -> dict[str, object]:
    def folders(shared: bool) -> list[dict[str, str]]:
        return [{"folder": str(c.folder), "outcome": c.outcome} for c in planned.copies if (c.tool == AGENTS) == shared]

    changes = [{"path": str(c.path), "action": c.action, "diff": c.diff} for c in planned.changes if not is_receipt(c)]
    rules = {"rules": planned.rules, "rules_over_budget": planned.rules_over_budget}
    return {"skills": folders(False), "shared_skills": folders(True), **rules, "changes": changes, "written": written}
