"""One message as the learner reads it: with secrets removed and large outputs cut down."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from unicodedata import normalize

from factory.transcript.commands import as_line
from factory.transcript.formats.contents import StoredMessage, time_of
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall
from factory.transcript.text import clip, one_line, printable

MAX_TEXT = 40_000
MAX_OUTPUT = 8_000
MAX_ARGUMENT = 2_000


@dataclass(frozen=True)
class Entry(StoredMessage):
    """A stored message after `cleaned`."""

    # False for a message that was learned before, and is here only as context.
    fresh: bool = True

    def line_of(self, call: ToolCall) -> int:
        """The line that holds the call's output."""
        return self.output_lines.get(call.id, self.message.number)


def cleaned(stored: StoredMessage, redact: Callable[[str], str]) -> Entry:
    def text(raw: str, limit: int) -> str:
        return redact(printable(clip(raw, limit)))

    def part(raw: Part) -> Part:
        if isinstance(raw, ToolCall):
            arguments = {name: text(as_line(value), MAX_ARGUMENT) for name, value in raw.arguments.items()}
            output = None if raw.output is None else text(raw.output, MAX_OUTPUT)
            return ToolCall(raw.id, one_line(raw.name, 80), arguments, output, raw.failed)
        if isinstance(raw, Text):
            return Text(text(raw.text, MAX_TEXT))
        if isinstance(raw, ContextRef):
            return ContextRef(raw.kind, text(raw.text, MAX_TEXT))
        return raw

    message = stored.message
    name = one_line(redact(normalize("NFC", message.name)), 60) if message.name else None
    parts = () if message.role == "system" and not _has_context(message) else tuple(map(part, message.parts))
    message = Message(message.role, parts, name, message.number, as_stored(message.timestamp))
    return Entry(message, stored.mark, stored.output_lines, stored.flags_failures)


def as_stored(timestamp: str | None) -> str | None:
    """A time to the second, with its own offset, so that its date is the day on which it was said."""
    if not time_of(timestamp):
        return None
    time = datetime.fromisoformat(timestamp or "")
    return time.replace(tzinfo=time.tzinfo or UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _has_context(message: Message) -> bool:
    return any(isinstance(part, ContextRef) for part in message.parts)
