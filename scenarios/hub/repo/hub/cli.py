"""Finds the command and runs it. A command is a module with `run(data, words)`."""

import importlib

from hub import store

COMMANDS = {
    # These show something.
    "note": "leave a note, or read them",
    # These change something.
}


def main(words):
    if not words or words[0] not in COMMANDS:
        for name, purpose in sorted(COMMANDS.items()):
            print(f"hub {name:<8} {purpose}")
        return 2 if words and words[0] not in ("-h", "--help") else 0
    command = importlib.import_module(f"hub.commands.{words[0]}")
    return command.run(store.load(), words[1:]) or 0
