"""Pi's session files, versions 1 to 3."""

import json
from collections.abc import Iterator

from factory.errors import BadInput
from factory.learner.entries import Entry
from factory.learner.importers.lines import Lines, Record, blocks_of, string, table, text_of
from factory.learner.importers.pairing import Result
from factory.memory.words import digest
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall

VERSION = 3


def read(lines: Lines, header: Record) -> Iterator[Entry | Result]:
    version = header.get("version", 1)
    if not isinstance(version, int) or version > VERSION:
        raise BadInput(f"{lines.path}:1: Pi session version {version!r:.20} is newer than {VERSION}, the last known")
    abandoned = _abandoned_lines(lines) if version > 1 else set()
    for number, record in lines:
        raw = table(record.get("message")) if record.get("type") == "message" else {}
        if record.get("type") == "custom_message":
            raw = {"role": "custom", "content": record.get("content")}
        if number in abandoned:
            continue
        if raw.get("role") == "toolResult":
            yield Result(string(raw.get("toolCallId")), text_of(raw.get("content")), raw.get("isError") is True, number)
        elif parts := _parts(raw, number):
            timestamp = string(record.get("timestamp"))
            message = Message("user" if raw["role"] == "user" else "assistant", parts, None, number, timestamp)
            # Not the entry's id: opening an old file gives every entry a new one.
            content = json.dumps([raw.get("content"), raw.get("command")], sort_keys=True)
            yield Entry(message, digest("pi", raw.get("timestamp") or timestamp, content))


def _parts(raw: Record, number: int) -> tuple[Part, ...]:
    role, text = raw.get("role"), text_of(raw.get("content"))
    if role == "bashExecution":
        ending = "\nCommand aborted" if raw.get("cancelled") else ""
        command = {"command": string(raw.get("command"))}
        return (
            ToolCall(
                f"user-{number}",
                "bash",
                command,
                string(raw.get("output")) + ending,
                bool(raw.get("exitCode")),
            ),
        )
    if role in ("custom", "hookMessage"):
        return (ContextRef("extension", text),)
    if role == "user" and text.startswith("<skill "):
        skill, _, said = text.partition("</skill>")
        return (ContextRef("skill", skill), Text(said.strip()))
    if role not in ("user", "assistant"):
        return ()
    calls = [
        ToolCall(string(block.get("id")), string(block.get("name")), table(block.get("arguments")))
        for block in blocks_of(raw.get("content"))
        if block.get("type") == "toolCall"
    ]
    return (*([Text(text)] if text else []), *calls)


def _abandoned_lines(lines: Lines) -> set[int]:
    """The entries that are not on the way from the last one to the root."""
    tree = {
        string(record["id"]): (number, string(record.get("parentId")))
        for number, record in lines
        if "id" in record and "parentId" in record
    }
    node = next(reversed(tree), "")
    while node in tree:
        number, node = tree.pop(node)
        if node and node not in tree:
            # The parent's line is damaged, so nothing can be said of what came before.
            return {line for line, _ in tree.values() if line > number}
    return {line for line, _ in tree.values()}
