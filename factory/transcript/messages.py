"""A transcript is a list of messages, and a message is a list of parts."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal

CHARACTERS_PER_TOKEN = 4

_CONTEXT = re.compile(r'(?s)<context kind="([\w-]+)">\n(.*?)\n</context>')
_readable_json = json.JSONEncoder(ensure_ascii=False).encode

Role = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class Text:
    """What the speaker said."""

    text: str


@dataclass(frozen=True)
class ImageRef:
    uri: str


@dataclass(frozen=True)
class ContextRef:
    """Text that the harness put in view: memory, a summary, a carried thread, a request to consolidate.

    Nobody said it in this session, so it is never fresh evidence.
    """

    kind: str
    text: str


@dataclass(frozen=True)
class ToolCall:
    """A call and, once it has run, its output."""

    id: str
    name: str
    arguments: Mapping[str, Any]
    output: str | None = None
    # The harness's own flag. Minds never see it; they read the output.
    failed: bool = False
    # Where the whole of a large output went.
    output_file: str | None = None
    # The arguments as the model wrote them, when they were not a JSON object.
    malformed: str | None = None

    @cached_property
    def arguments_json(self) -> str:
        return _readable_json(self.arguments) if self.malformed is None else self.malformed


Part = Text | ImageRef | ContextRef | ToolCall

_PART_TYPES: dict[str, type[Part]] = {
    "text": Text,
    "image": ImageRef,
    "context": ContextRef,
    "tool": ToolCall,
}
_TYPE_NAMES = {part_type: name for name, part_type in _PART_TYPES.items()}
_DEFAULTS = {part_type: {field.name: field.default for field in fields(part_type)} for part_type in _TYPE_NAMES}


@dataclass(frozen=True)
class Reasoning:
    """What a model's server sent beside a reply and wants back with it: thinking, signatures, its own ids."""

    # The API and the model that it came from. No other is given it.
    source: str
    # JSON that only that API's mind reads. It refers to calls by position, because the frame renames them.
    content: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    role: Role
    parts: tuple[Part, ...]
    # Who spoke, where that is known: a mail's sender, a person in a chat.
    name: str | None = None
    # What a citation points to: the place in the session, or the line of an imported file, from 1.
    number: int = 0
    timestamp: str | None = None
    # Left out of the message's JSON, and so of the archive: it is no evidence, and the learner could not redact it.
    reasoning: Reasoning | None = None

    @cached_property
    def text(self) -> str:
        """Everything but the tool calls, as a model reads it."""
        return "\n\n".join(_as_text(part) for part in self.parts if not isinstance(part, ToolCall))

    @cached_property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(part for part in self.parts if isinstance(part, ToolCall))

    @cached_property
    def tokens(self) -> int:
        """An estimate that needs no tokenizer."""
        calls = "".join(call.name + call.arguments_json + (call.output or "") for call in self.calls)
        return estimate_tokens(self.text + calls) + 4 * (1 + len(self.calls))

    @cached_property
    def digest(self) -> str:
        """Identifies what a model would read of this message."""
        calls = [(call.name, call.arguments_json, call.output) for call in self.calls]
        reasoning = [vars(self.reasoning)] if self.reasoning else []
        return sha256(json.dumps([self.role, self.name, self.text, calls, *reasoning]).encode()).hexdigest()[:24]

    def reasoning_from(self, source: str) -> Mapping[str, Any]:
        return self.reasoning.content if self.reasoning and self.reasoning.source == source else {}

    def to_json(self) -> dict[str, Any]:
        record = {"number": self.number, "role": self.role, "name": self.name, "timestamp": self.timestamp}
        known = {key: value for key, value in record.items() if value is not None}
        return {**known, "parts": [part_to_json(part) for part in self.parts]}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Message":
        parts = tuple(part_from_json(part) for part in record["parts"])
        return cls(record["role"], parts, record.get("name"), record["number"], record.get("timestamp"))


def estimate_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def part_to_json(part: Part) -> dict[str, Any]:
    record = {"type": _TYPE_NAMES[type(part)]}
    for name, default in _DEFAULTS[type(part)].items():
        if (value := getattr(part, name)) != default:
            record[name] = value
    return record


def part_from_json(record: Mapping[str, Any]) -> Part:
    return _PART_TYPES[record["type"]](**{key: value for key, value in record.items() if key != "type"})


def _as_text(part: Text | ImageRef | ContextRef) -> str:
    if isinstance(part, ContextRef):
        return f'<context kind="{part.kind}">\n{part.text}\n</context>'
    return part.text if isinstance(part, Text) else f"[image: {part.uri}]"


def split_contexts(text: str) -> tuple[str, list[ContextRef]]:
    """The reverse of `Message.text`: what was said, and the contexts that the harness put beside it."""
    return _CONTEXT.sub("", text), [ContextRef(kind, inner) for kind, inner in _CONTEXT.findall(text)]
