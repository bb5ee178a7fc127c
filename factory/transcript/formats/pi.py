"""Pi's session files, versions 1 to 3."""

import json
from collections.abc import Iterator

from factory.errors import BadInput
from factory.transcript.formats.contents import StoredMessage, Transcript, seconds_of
from factory.transcript.formats.lines import (
    Lines,
    Record,
    amount,
    calls_in,
    characters_said,
    count,
    has_image,
    said_and_called,
    string,
    table,
    text_of,
)
from factory.transcript.formats.pairing import Result, transcript_of
from factory.transcript.formats.turns import Compaction, Thread, Threads, Turn, Usage
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall
from factory.transcript.text import digest

NAME = "Pi"
VERSION = 3


def recognises(record: Record) -> bool:
    is_entry = record.get("type") == "message" and "role" in table(record.get("message"))
    return record.get("type") == "session" or is_entry


def read(lines: Lines, header: Record) -> Transcript:
    if header["type"] != "session":
        lines.notes.add("it has no header, and was read as a Pi session")
        header = {"id": header.get("id"), "version": VERSION}
    return transcript_of(lines, digest(header.get("id")), _messages(lines, header), _follow, string(header.get("cwd")))


def _follow(lines: Lines, threads: Threads) -> Iterator[Thread]:
    """Replies on abandoned branches are followed too, since they were paid for."""
    thread = threads[""]
    for number, record in lines:
        kind, message, time = record.get("type"), table(record.get("message")), seconds_of(record.get("timestamp"))
        content = message.get("content", record.get("content"))
        if kind == "session":
            _check_version(lines, record)
            thread = threads[string(record.get("id")) or str(lines.path)]
        elif kind == "compaction":
            thread.compact(Compaction(count(record.get("tokensBefore")), line=number, time=time))
            thread.tell(len(string(record.get("summary"))), time)
        elif message.get("role") == "assistant":
            # Not the entry's id, which a fork or an old file's migration may change.
            when = message.get("timestamp") or time or (thread.name, number)
            turn = thread.reply(digest(when, message.get("usage"), content), number, time)
            _fill(turn, message, string(record.get("timestamp")))
        elif message.get("role") == "toolResult":
            thread.answer(string(message.get("toolCallId")), text_of(content), time, has_image=has_image(content))
        elif kind in ("message", "custom_message"):
            thread.tell(characters_said(content) + len(string(message.get("output"))), time)
        yield thread


def _fill(turn: Turn, reply: Record, timestamp: str) -> None:
    turn.session, turn.said_characters = turn.thread, characters_said(reply.get("content"))
    turn.calls = list(calls_in(reply.get("content"), "toolCall", "arguments"))
    # A message is stamped as its call begins, in milliseconds, and its entry as the call ends.
    if type(began := reply.get("timestamp")) is int and 0 < began <= 1000 * (turn.ended or 0):
        turn.started = began / 1000
    if usage := table(reply.get("usage")):
        tokens = (count(usage.get(key)) for key in ("input", "cacheRead", "cacheWrite", "output"))
        turn.usage = Usage(turn.lines[-1], timestamp, string(reply.get("model")), *tokens)
        turn.hour_write_tokens = min(count(usage.get("cacheWrite1h")), turn.usage.cache_write_tokens)
        turn.dollars = amount(table(usage.get("cost")).get("total"))


def _check_version(lines: Lines, header: Record) -> int:
    version = header.get("version", 1)
    if not isinstance(version, int) or version > VERSION:
        raise BadInput(f"{lines.path}:1: Pi session version {version!r:.20} is newer than {VERSION}, the last known")
    return version


def _messages(lines: Lines, header: Record) -> Iterator[StoredMessage | Result]:
    abandoned = _abandoned_lines(lines) if _check_version(lines, header) > 1 else set()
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
            yield StoredMessage(message, digest("pi", raw.get("timestamp") or timestamp, content))


def _parts(raw: Record, number: int) -> tuple[Part, ...]:
    role, text = raw.get("role"), text_of(raw.get("content"))
    if role == "bashExecution":
        ending = "\nCommand aborted" if raw.get("cancelled") else ""
        command = {"command": string(raw.get("command"))}
        output = string(raw.get("output")) + ending
        return (ToolCall(f"user-{number}", "bash", command, output, bool(raw.get("exitCode"))),)
    if role in ("custom", "hookMessage"):
        return (ContextRef("extension", text),)
    if role == "user" and text.startswith("<skill "):
        skill, _, said = text.partition("</skill>")
        return (ContextRef("skill", skill), Text(said.strip()))
    return said_and_called(raw.get("content"), "toolCall", "arguments") if role in ("user", "assistant") else ()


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
