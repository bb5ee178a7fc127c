"""A context's turns in the order that every chat template accepts, and back.

Mistral's templates are the strictest. They skip calls and their results, and want the rest to alternate from the user
on, with no turn empty. Each change depends only on what comes before it, so a server's cache still holds.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from factory.transcript.messages import Message, Part, Text, ToolCall

_AFTER_RESULTS = Message("assistant", (Text("I have read the output."),))
_GO_ON = Message("user", (Text("Go on with your work."),))
_NOTHING = (Text("(no reply)"),)
# One line more than parts a message's own paragraphs, so that joined messages can be told apart again.
_JOINT = "\n\n\n"
_JOINT_OF_BLOCKS = re.compile(rf"(?:(?<=</mail>)|(?<=</context>)){_JOINT}(?=<mail |<context )")


def alternating(messages: Iterable[Message]) -> list[Message]:
    """Speakers' names are left out too: Mistral refuses them, and a mail says whom it is from."""
    turns: list[Message] = []
    for message in messages:
        last = turns[-1] if turns else Message("system", ())
        if message.role == "user" and last.role == "user":
            turns[-1] = Message("user", (Text(f"{last.text}{_JOINT}{message.text}"),))
            continue
        if message.role == "user" and last.calls:
            turns.append(_AFTER_RESULTS)
        elif message.role == "assistant" and last.role != "user" and not last.calls:
            turns.append(_GO_ON)
        is_empty = message.role == "assistant" and not message.text and not message.calls
        turns.append(replace(message, parts=_NOTHING if is_empty else tuple(map(_parsable, message.parts)), name=None))
    return turns


def as_they_were(turns: Iterable[Message]) -> Iterator[Message]:
    """The reverse, for a mind that is served: it must read the same context as it would in process."""
    for turn in turns:
        if turn.role == "user" and len(texts := _JOINT_OF_BLOCKS.split(turn.text)) > 1:
            yield from (Message("user", (Text(text),)) for text in texts)
        elif turn.role == "assistant" and turn.parts == _NOTHING:
            yield Message("assistant", ())
        elif turn not in (_AFTER_RESULTS, _GO_ON):
            yield turn


def _parsable(part: Part) -> Part:
    """Servers parse past calls too, and one that is not JSON would fail every later request."""
    if isinstance(part, ToolCall) and part.malformed is not None:
        return replace(part, arguments={"malformed": part.malformed}, malformed=None)
    return part
