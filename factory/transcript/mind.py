"""What a mind is: a function from a context to a reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from factory.transcript.messages import Message, Reasoning, ToolCall, part_from_json, part_to_json


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    # A JSON Schema for the arguments. Keep it flat: grammars drop what they cannot express.
    parameters: Mapping[str, Any]
    # The reply must call this tool. It is how a caller asks for JSON under a schema.
    required: bool = False


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # `length`: cut off at the output limit. `overflow`: the context did not fit, so there is no reply.
    stop: Literal["done", "length", "overflow"] = "done"
    # Of the prompt, the tokens that the server says it read from its cache and wrote to it. None if it does not say.
    cached_tokens: int | None = None
    written_tokens: int = 0
    reasoning: Reasoning | None = None
    # The model that answered, if the server chose it.
    model: str = field(default="", compare=False)

    def to_json(self) -> dict[str, Any]:
        record = {**vars(self), "calls": [part_to_json(call) for call in self.calls]}
        if reasoning := record.pop("reasoning"):
            record["reasoning"] = vars(reasoning)
        if not self.model:
            del record["model"]
        return record

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Reply":
        calls = tuple(part for part in map(part_from_json, record["calls"]) if isinstance(part, ToolCall))
        counts = record["prompt_tokens"], record["completion_tokens"]
        cache = record.get("cached_tokens"), record.get("written_tokens", 0)
        reasoning = Reasoning(**record["reasoning"]) if record.get("reasoning") else None
        return cls(record["text"], calls, *counts, record["stop"], *cache, reasoning, str(record.get("model", "")))


class Mind(Protocol):
    """Keeps no state between calls, and may be called from several threads at once."""

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply: ...


class MindUnavailable(Exception):
    """The model cannot be reached, or refuses every request. The run stops, and can be resumed."""
