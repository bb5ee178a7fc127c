"""A reply's tokens as its server counted them, with estimates where it did not."""

from collections.abc import Sequence
from dataclasses import replace

from factory.transcript.messages import Message, Text
from factory.transcript.mind import Reply


def with_usage(
    reply: Reply, context: Sequence[Message], *, prompt: object, completion: object, read: object, written: object
) -> Reply:
    """Each count is as the server gave it, and so may be missing or absurd. `prompt` includes the cached tokens."""
    prompt_tokens = _count(prompt, context)
    completion_tokens = _count(completion, [Message("assistant", (Text(reply.text), *reply.calls))])
    reply = replace(reply, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)
    if not isinstance(read, int):
        return reply
    cached_tokens = min(max(read, 0), prompt_tokens)
    written_tokens = min(max(written, 0), prompt_tokens - cached_tokens) if isinstance(written, int) else 0
    return replace(reply, cached_tokens=cached_tokens, written_tokens=written_tokens)


def _count(reported: object, messages: Sequence[Message]) -> int:
    if isinstance(reported, int) and reported >= 0:
        return reported
    return sum(message.tokens for message in messages)
