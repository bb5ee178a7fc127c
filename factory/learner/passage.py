"""What the stages read: a stretch of one session, with secrets removed and large outputs cut down."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Protocol
from unicodedata import normalize

from factory.memory.lessons import Claim, Source
from factory.memory.words import one_line, printable
from factory.transcript.mail import mails_in
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall

MAX_TEXT = 40_000
MAX_OUTPUT = 8_000
MAX_ARGUMENT = 2_000


@dataclass(frozen=True)
class Origin:
    """Whose session it is. `agent` is empty for an imported one."""

    session: str
    run: str
    agent: str = ""


@dataclass(frozen=True)
class Entry:
    message: Message
    # The same wherever this message is met again: in a grown file, a rewritten one or a fork.
    mark: str
    # The line that holds each call's output, by call id, where that is not the message's own.
    output_lines: Mapping[str, int] = field(default_factory=dict)
    # False for a message that was learned before, and is here only as context.
    fresh: bool = True


@dataclass(frozen=True)
class Utterance:
    """Something that a person, a teammate or the agent said."""

    entry: Entry
    speaker: str
    text: str
    # Said to the agent, not by it.
    heard: bool


@dataclass(frozen=True)
class Passage:
    origin: Origin
    entries: tuple[Entry, ...]

    def source(self, entry: Entry, quote: str = "", output_of: ToolCall | None = None) -> Source:
        message, origin = entry.message, self.origin
        line = entry.output_lines.get(output_of.id, message.number) if output_of else message.number
        return Source(origin.session, line, quote, message.timestamp or "", origin.run, origin.agent)

    def calls(self) -> Iterator[tuple[Entry, ToolCall]]:
        return ((entry, call) for entry in self.entries for call in entry.message.calls)

    @cached_property
    def utterances(self) -> tuple[Utterance, ...]:
        return tuple(said for entry in self.entries for said in self._said_in(entry))

    def _said_in(self, entry: Entry) -> Iterator[Utterance]:
        message = entry.message
        text = "\n\n".join(part.text for part in message.parts if isinstance(part, Text))
        if message.role == "user":
            mails = mails_in(text) if self.origin.agent else []
            yield from (Utterance(entry, one_line(mail.sender, 60), mail.body, True) for mail in mails)
            # In a run, whatever is neither mail nor signed comes from the frame.
            if text and not mails and (message.name or not self.origin.agent):
                yield Utterance(entry, message.name or "user", text, True)
        elif message.role == "assistant":
            speaker = message.name or self.origin.agent or "assistant"
            sent = (call.arguments.get("body") for call in message.calls if call.name == "send_mail")
            yield from (Utterance(entry, speaker, t, False) for t in (text, *sent) if t and isinstance(t, str))


class Extractor(Protocol):
    """Finds claims in a passage. Those whose last source is not in a fresh entry are dropped."""

    def extract(self, passage: Passage) -> list[Claim]: ...


def cleaned(entry: Entry, redact: Callable[[str], str]) -> Entry:
    def text(raw: str, limit: int) -> str:
        return redact(printable(clip(raw, limit)))

    def argument(value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            value = value[-1] if value[1:2] in (["-c"], ["-lc"]) else " ".join(value)
        return text(value, MAX_ARGUMENT) if isinstance(value, str) else ""

    def part(raw: Part) -> Part:
        if isinstance(raw, Text | ContextRef):
            return replace(raw, text=text(raw.text, MAX_TEXT))
        if not isinstance(raw, ToolCall):
            return raw
        arguments = {name: argument(value) for name, value in raw.arguments.items()}
        output = None if raw.output is None else text(raw.output, MAX_OUTPUT)
        return ToolCall(raw.id, one_line(raw.name, 80), arguments, output, raw.failed)

    message = entry.message
    name = one_line(redact(normalize("NFC", message.name)), 60) if message.name else None
    parts = () if message.role == "system" and not _has_context(message) else tuple(map(part, message.parts))
    return replace(entry, message=Message(message.role, parts, name, message.number, utc(message.timestamp)))


def clip(text: str, limit: int) -> str:
    """The start and the end, cut between words so that no half of a secret is left to escape notice."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2].rsplit(None, 1)[:-1], text[-limit // 2 :].split(None, 1)[1:]
    return "\n".join((*head, "[…]", *tail))


def utc(timestamp: str | None) -> str | None:
    try:
        moment = datetime.fromisoformat(timestamp or "")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _has_context(message: Message) -> bool:
    return any(isinstance(part, ContextRef) for part in message.parts)
