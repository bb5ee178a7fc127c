"""The mail that a call sent: by the tool `send_mail`, or by the command of that name, which Pi has in its place."""

import shlex
from collections.abc import Iterator, Sequence

from factory.transcript.commands import CommandPart, command_of, parts_of
from factory.transcript.messages import ToolCall


def bodies_sent_by(call: ToolCall) -> Iterator[str]:
    """The bodies that stand in the call itself. One that a command takes from a file or a variable does not."""
    if call.name == "send_mail" and isinstance(body := call.arguments.get("body"), str):
        yield body
    elif "send_mail" in (command := command_of(call)):
        parts = parts_of(command)
        bodies = (_body_of(part, parts[:n][-1:]) for n, part in enumerate(parts) if part.words[0] == "send_mail")
        yield from filter(None, map(str.strip, bodies))


def _body_of(part: CommandPart, before: Sequence[CommandPart]) -> str:
    printed = "".join(map(_printed_by, before))
    for flag, following in zip(part.typed, [*part.typed[1:], ""], strict=True):
        name, equals, value = flag.partition("=")
        if name == "--body":
            word = value if equals else following
            return printed if word.startswith('"$(') and before and before[0].is_nested else _literal(word)
    return part.here_document or (printed if part.joint == "|" else "")


def _printed_by(part: CommandPart) -> str:
    if part.words[0] == "echo":
        return " ".join(map(_literal, part.typed[part.start + 1 :]))
    return (part.here_document or "") if part.words == ["cat"] else ""


def _literal(word: str) -> str:
    try:
        return "" if word.startswith(("$", '"$')) else "".join(shlex.split(word))
    except ValueError:
        return ""
