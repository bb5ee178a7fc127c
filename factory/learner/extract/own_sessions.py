"""Tells the sessions that an extractor's command makes from the person's, so that learning cannot feed on itself."""

from collections.abc import Iterable

from factory.transcript.messages import Message, Text

# Set for the command, and so for any hook that it fires.
VARIABLE = "FACTORY_EXTRACTING"
# The first line of each request.
MARK = "[A request from factory's learner, which does not learn from this session.]"


def is_own(messages: Iterable[Message]) -> bool:
    """Whether the mark came before the agent's first reply. A person who quotes it later is still heard."""
    for message in messages:
        if message.role == "assistant":
            break
        if any(isinstance(part, Text) and MARK in part.text for part in message.parts):
            return True
    return False
