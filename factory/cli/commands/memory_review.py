"""`factory memory review`: accept, edit or reject lessons, by flags or one by one at a terminal."""

import argparse
import sys
from dataclasses import asdict

from factory.cli.terminal.output import ask, complain, say, say_json
from factory.errors import BadInput
from factory.memory.lessons import Item
from factory.memory.memory import Memory
from factory.memory.wording import in_project

_QUOTES_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--all", action="store_true", help="also the lessons in use that you have not reviewed")
    add("--accept", nargs="+", action="extend", default=[], metavar="ID")
    add("--reject", nargs="+", action="extend", default=[], metavar="ID")
    add("--edit", metavar="ID", help="accept it with a new --text or new --step")
    add("--text", help="the rule, or when to use the skill")
    add("--step", action="append", help="a command or a sentence; repeat it for each of the skill's steps")


def main(memory: Memory, args: argparse.Namespace) -> None:
    from factory.memory import review

    if bool(args.edit) != (args.text is not None or args.step is not None):
        raise BadInput("--edit ID goes with --text or --step, and they with it")
    # Every name is looked up first, so that a slip in one changes nothing.
    named = [review.lesson(memory, name).id for name in (*filter(None, [args.edit]), *args.accept, *args.reject)]
    if twice := next((item_id for item_id in named if named.count(item_id) > 1), None):
        raise BadInput(f"{twice} is named twice")
    if not named and not args.json and sys.stdin.isatty() and sys.stdout.isatty():
        _go_through(memory, review.waiting(memory, args.all))
        return
    done = [review.accept(memory, args.edit, args.text, args.step)] if args.edit else []
    done += [review.reject(memory, name) for name in args.reject]
    done += [review.accept(memory, name) for name in args.accept]
    waiting = review.waiting(memory, args.all)
    if args.json:
        say_json({"reviewed": [asdict(item) for item in done], "pending": [asdict(item) for item in waiting]})
    elif done:
        say("\n".join(map(_outcome, done)))
    elif waiting:
        say("\n\n".join([*map(_described, waiting), "Answer with --accept ID, --reject ID or --edit ID --text TEXT."]))
    else:
        say("Nothing waits for review.")


def _go_through(memory: Memory, items: list[Item]) -> None:
    """Each answer is saved at once, so leaving half way loses none."""
    for number, item in enumerate(items, 1):
        say(f"\n{number} of {len(items)}: {_described(item)}")
        try:
            while not _settle(memory, item):
                pass
        except EOFError:
            return
    say("That was the last." if items else "Nothing waits for review.")


def _settle(memory: Memory, item: Item) -> bool:
    """Asks once, and says whether the answer could be used."""
    from factory.memory import review

    try:
        match ask("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit? ").lower():
            case "a" | "accept":
                say(_outcome(review.accept(memory, item.id)))
            case "e" | "edit":
                text = ask("New text, or Enter to keep it: ") or None
                steps = list(iter(lambda: ask("A new step, or Enter to end: "), "")) if item.kind == "skill" else []
                say(_outcome(review.accept(memory, item.id, text, steps or None)))
            case "r" | "reject":
                say(_outcome(review.reject(memory, item.id)))
            case "q" | "quit":
                raise EOFError
            case answer:
                return answer in ("s", "skip")
    except BadInput as error:
        complain(str(error))
        return False
    return True


def _described(item: Item) -> str:
    quotes = (f"from {s.session}:{s.message}  {s.quote}" for s in item.sources[:_QUOTES_SHOWN])
    return "\n  ".join([f"{item.id}  {item.status}", in_project(item.text, item.project), *item.steps, *quotes])


def _outcome(item: Item) -> str:
    word = {"active": "in use", "removed": "rejected"}.get(item.status, item.status)
    return f"{word:<11}{item.id}  {item.text}"
