"""Codex's rollouts. Only its response items are read, since its events repeat them."""

import json
import re
from collections.abc import Iterator

from factory.transcript.formats.contents import StoredMessage, Transcript
from factory.transcript.formats.lines import Lines, Record, string, table, text_of
from factory.transcript.formats.pairing import Result, transcript_of
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall
from factory.transcript.text import digest

NAME = "Codex"

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_NOTHING_TO_LEARN = ("reasoning", "web_search_call", "ghost_snapshot", "compaction")
# The harness gives its instructions, the environment and a skill's text as messages of the user.
_HARNESS = re.compile(r"(?s)\s*(?:# AGENTS\.md instructions|<(\w[\w -]*)>.*</\1>\s*\Z)")
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$")


def recognises(record: Record) -> bool:
    return record.get("type") in ("session_meta", "response_item") and isinstance(record.get("payload"), dict)


def read(lines: Lines, first: Record) -> Transcript:
    meta = first["payload"]
    return transcript_of(lines, digest(meta.get("id")), _messages(lines), folder=string(meta.get("cwd")))


def _messages(lines: Lines) -> Iterator[StoredMessage | Result]:
    for number, record in lines:
        if record.get("type") != "response_item":
            continue
        item, timestamp = table(record.get("payload")), string(record.get("timestamp"))
        if item.get("type") in _OUTPUTS:
            yield Result(string(item.get("call_id")), *_output(item.get("output")), number)
        elif item.get("type") in ("message", *_CALLS):
            is_heard = item["type"] == "message" and item.get("role") != "assistant"
            message = Message("user" if is_heard else "assistant", (_part(item),), None, number, timestamp)
            yield StoredMessage(message, digest("codex", timestamp or number, json.dumps(item, sort_keys=True)))
        elif item.get("type") not in _NOTHING_TO_LEARN:
            lines.notes.add(f"items of type {string(item.get('type'))[:40]!r} were skipped")


def _part(item: Record) -> Part:
    if item["type"] != "message":
        arguments = _decoded(item.get("arguments")) or table(item.get("action")) or {"input": item.get("input")}
        return ToolCall(string(item.get("call_id")), string(item.get("name")) or "shell", arguments)
    role, text = item.get("role"), text_of(item.get("content"))
    is_said = role == "assistant" or (role == "user" and not _HARNESS.match(text))
    return Text(text) if is_said else ContextRef("harness", text)


def _output(raw: object) -> tuple[str, bool]:
    """What a call printed, and whether it failed. Releases differ: the exit code is in JSON or in a heading."""
    if "output" in (wrapped := _decoded(raw)):
        return text_of(wrapped["output"]), bool(table(wrapped.get("metadata")).get("exit_code"))
    heading, has_heading, printed = text_of(raw).partition("\nOutput:\n")
    code = _EXIT_CODE.search(heading)
    return (printed, code[1] != "0") if has_heading and code else (text_of(raw), False)


def _decoded(raw: object) -> Record:
    try:
        return table(json.loads(raw) if isinstance(raw, str) else raw)
    except (ValueError, RecursionError):
        return {}
