"""Runs one command: all of it or, if it is refused, none of it."""

import os
import sys

from depot import VERSION, dates
from depot.cli import help, parser
from depot.cli.table import COMMANDS, RENAMED
from depot.context import Depot
from depot.errors import DepotError, Usage
from depot.log import Logger
from depot.store import FileStore

log = Logger("depot.cli")


def main(words):
    """Prints the output and returns the exit status."""
    try:
        store = FileStore(os.environ.get("DEPOT_FILE", "depot.json"))
        today = dates.parse(os.environ.get("DEPOT_TODAY") or dates.system_today(), "DEPOT_TODAY")
        lines = execute(Depot(store, today, os.environ.get("DEPOT_USER", "office")), words)
    except DepotError as refusal:
        print(refusal.line(), file=sys.stderr)
        return refusal.exit_status
    for line in lines:
        print(line)
    return 0


def execute(depot, words):
    """Returns the lines of output, or raises a DepotError and leaves the records as they were."""
    is_dry_run = words[:1] == ["--dry-run"]
    before = depot.store.snapshot()
    try:
        lines = dispatch(depot, words[1:] if is_dry_run else words)
    except DepotError:
        depot.store.restore(before)
        raise
    if is_dry_run:
        depot.store.restore(before)
        log.info("this was a dry run, and nothing was saved")
    else:
        depot.store.commit()
    return lines


def dispatch(depot, words):
    if not words or words[0] in ("help", "--help"):
        return help.about(" ".join(words[1:]))
    if words == ["--version"]:
        return [f"depot {VERSION}"]
    if words[0] == "script":
        path = parser.Signature("FILE").bind(words[1:])["file"]
        return run_script(depot, path, depot.store.read_file(path))
    name, rest = _command(words)
    handler, usage, _ = COMMANDS[name]
    return handler(depot, **parser.Signature(usage).bind(rest))


def run_script(depot, path, text):
    """A command on each line. Empty lines and those that start with # are passed over."""
    output = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            words = parser.split(line)
            if words[0] == "script":
                raise Usage("a script cannot run another")
            output += dispatch(depot, words)
        except DepotError as refusal:
            raise refusal.at(f"{path} line {number}") from None
    return output


def _command(words):
    """A command's name is one word or two."""
    for length in (2, 1):
        name = " ".join(words[:length]).lower()
        if name in RENAMED:
            log.deprecated(name, RENAMED[name])
            name = RENAMED[name]
        if name in COMMANDS:
            return name, words[length:]
    raise Usage(help.unknown(words))
