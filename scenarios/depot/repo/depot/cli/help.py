"""`depot help`, which is made from the command table."""

from depot import layout
from depot.cli.parser import Signature
from depot.cli.table import COMMANDS
from depot.errors import Usage


def about(topic):
    """With no topic, the groups; with a group, its commands; with a command, its usage."""
    topic = topic.lower()
    if not topic:
        return _overview()
    if topic in COMMANDS:
        _, usage, summary = COMMANDS[topic]
        return [f"depot {topic} {Signature(usage).shown()}".rstrip(), f"{summary}."]
    if topic in groups():
        rows = [(name, COMMANDS[name][2]) for name in groups()[topic]]
        return layout.table(("Command", "What it does"), rows)
    raise Usage(unknown(topic.split()))


def groups():
    """The commands' names, by their first word."""
    found = {}
    for name in COMMANDS:
        found.setdefault(name.partition(" ")[0], []).append(name)
    return found


def unknown(words):
    """What to say of words that are no command."""
    first = words[0].lower()
    if first in groups():
        return f"{first} goes on with one of: {_verbs(groups()[first])}"
    similar = [group for group in groups() if group[:3] == first[:3]]
    hint = f"did you mean {similar[0]}?" if similar else "try help"
    return f"there is no command {words[0]}; {hint}"


def _overview():
    return layout.blocks(
        ["usage: depot [--dry-run] COMMAND ...", "       depot script FILE", "       depot help [COMMAND]"],
        layout.table(("Group", "Commands"), [(group, _verbs(names)) for group, names in groups().items()]),
    )


def _verbs(names):
    return ", ".join(name.partition(" ")[2] for name in names)
