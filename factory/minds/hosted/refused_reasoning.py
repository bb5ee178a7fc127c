"""The reasoning that a server could not read, as after a change of key. Sending it again would only be refused."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256

from factory.minds.refusals import warn_once
from factory.transcript.messages import Message, Reasoning


class RefusedReasoning:
    def __init__(self) -> None:
        self._digests: set[bytes] = set()

    def add(self, sent: Iterable[Message]) -> None:
        """Takes the replies of a refused request. Servers do not reliably say which of them was at fault."""
        self._digests.update([_digest(message.reasoning) for message in sent if message.reasoning])
        warn_once("the server cannot read the model's earlier reasoning, as under another account's key")

    def left_out_of(self, messages: Sequence[Message]) -> Sequence[Message]:
        if not self._digests:
            return messages
        return [
            replace(m, reasoning=None) if m.reasoning and _digest(m.reasoning) in self._digests else m for m in messages
        ]


def _digest(reasoning: Reasoning) -> bytes:
    return sha256(json.dumps(reasoning.content, sort_keys=True).encode()).digest()
