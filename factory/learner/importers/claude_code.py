"""Claude Code's session files. Lines are read in file order, since parallel calls look like forks."""

import re
from collections.abc import Iterator

from factory.learner.entries import Entry
from factory.learner.importers.lines import Lines, Record, blocks_of, string, table, text_of
from factory.learner.importers.pairing import Result
from factory.memory.words import digest
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall

_HARNESS_TAG = re.compile(
    r"<((?:command|local-command|bash)-[\w-]+|ide_\w+|system-reminder|task-notification|[\w-]+-hook)>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_HARNESS_NOTICE = (
    "[Request interrupted",
    "This session is being continued from",
    "Caveat: The messages below",
)


def read(lines: Lines) -> Iterator[Entry | Result]:
    met: set[str] = set()
    steered: set[str] = set()
    for number, record in lines:
        kind, uuid, timestamp = (
            record.get("type"),
            string(record.get("uuid")),
            string(record.get("timestamp")),
        )
        if uuid in met:
            continue
        if uuid:
            met.add(uuid)
        content = table(record.get("message")).get("content")
        if steering := _steering(record):
            # The same words can come both as an attachment and as a queue operation.
            if digest(steering) not in steered:
                steered.add(digest(steering))
                message = Message("user", _user_parts(steering, record, lines), None, number, timestamp)
                yield Entry(message, digest("claude", timestamp, steering))
            continue
        parts: tuple[Part, ...] = ()
        if kind == "user":
            for block in blocks_of(content):
                if block.get("type") == "tool_result":
                    output = _HARNESS_TAG.sub("", text_of(block.get("content")))
                    yield Result(string(block.get("tool_use_id")), output, block.get("is_error") is True, number)
            parts = _user_parts(text_of(content), record, lines)
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            parts = _assistant_parts(content)
        if parts:
            message = Message("user" if kind == "user" else "assistant", parts, None, number, timestamp)
            yield Entry(message, digest("claude", uuid or number, timestamp, message.text))


def _steering(record: Record) -> str:
    """What the person typed in the middle of a turn."""
    attachment = table(record.get("attachment"))
    if attachment.get("type") == "queued_command":
        return text_of(attachment.get("prompt"))
    removed = record.get("type") == "queue-operation" and record.get("operation") == "remove"
    return text_of(record.get("content")) if removed else ""


def _user_parts(text: str, record: Record, lines: Lines) -> tuple[Part, ...]:
    if not text:
        return ()
    flagged = any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    subagent = (lines.path.name.startswith("agent-") and "agentId" in record) or lines.path.parent.name == "subagents"
    if flagged or subagent or text.lstrip().startswith(_HARNESS_NOTICE):
        return (ContextRef("harness", text),)
    said = _HARNESS_TAG.sub("", text).strip()
    return (
        *(ContextRef("harness", tag[0]) for tag in _HARNESS_TAG.finditer(text)),
        *([Text(said)] if said else []),
    )


def _assistant_parts(content: object) -> tuple[Part, ...]:
    calls = [
        ToolCall(string(block.get("id")), string(block.get("name")), table(block.get("input")))
        for block in blocks_of(content)
        if block.get("type") == "tool_use"
    ]
    return (*([Text(text)] if (text := text_of(content)) else []), *calls)
