"""Plain chat JSONL: one OpenAI chat message a line."""

import json
from collections import Counter
from collections.abc import Iterator

from factory.learner.entries import Entry
from factory.learner.importers.lines import Lines, Record, string, table, text_of
from factory.learner.importers.pairing import Result
from factory.memory.words import digest
from factory.transcript.messages import ContextRef, Message, Part, Text
from factory.transcript.wire import call_from_openai

ROLES = ("system", "developer", "user", "human", "assistant", "tool", "function")


def role_of(record: Record) -> str:
    return string(record.get("role")).strip().lower()


def read(lines: Lines, session: str) -> Iterator[Entry | Result]:
    repeats: Counter[str] = Counter()
    for number, record in lines:
        role, text = role_of(record), text_of(record.get("content"))
        if role not in ROLES:
            lines.unreadable += 1
            continue
        if role in ("tool", "function"):
            yield Result(str(record.get("tool_call_id") or ""), text, record.get("is_error") is True, number)
            continue
        name, timestamp = string(record.get("name")).strip(), string(record.get("timestamp")).strip()
        listed = record.get("tool_calls") if role == "assistant" else None
        raw_calls = [call for call in listed if table(table(call).get("function"))] if isinstance(listed, list) else []
        # With a time, the same message in another file is a copy. Without one, it was said again.
        content = digest(role, name, text, json.dumps(raw_calls, sort_keys=True), timestamp or session)
        repeats[content] += 1
        if role in ("system", "developer"):
            message = Message("system", (ContextRef("prompt", text),), None, number)
        else:
            parts: tuple[Part, ...] = (*([Text(text)] if text else []), *map(call_from_openai, raw_calls))
            message = Message("assistant" if role == "assistant" else "user", parts, name or None, number, timestamp)
        yield Entry(message, digest(content, repeats[content]))
