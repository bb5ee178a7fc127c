"""Plain chat JSONL: one chat message a line, with OpenAI's calls or Anthropic's blocks."""

import json
from collections import Counter
from collections.abc import Iterator

from factory.transcript.formats.contents import StoredMessage, Transcript, seconds_of
from factory.transcript.formats.lines import Lines, Record, amount, blocks_of, calls_in, count, string, table, text_of
from factory.transcript.formats.pairing import Result, transcript_of
from factory.transcript.formats.turns import Thread, Threads, Usage
from factory.transcript.messages import ContextRef, Message, Part, Text
from factory.transcript.text import digest
from factory.transcript.wire import call_from_openai

NAME = "plain chat"

_ROLES = ("system", "developer", "user", "human", "assistant", "tool", "function")
_KNOWN_BLOCKS = {"tool_use", "tool_result", "thinking", "redacted_thinking", "image", "image_url"}


def recognises(record: Record) -> bool:
    return _role_of(record) in _ROLES


def read(lines: Lines, _first: Record) -> Transcript:
    # Files in different folders can share a name, and a system prompt too.
    said: Record = next((record for _, record in lines if _role_of(record) not in ("system", "developer")), {})
    run = digest(text_of(_content_of(said)), string(said.get("timestamp")))
    return transcript_of(lines, run, _messages(lines, f"{lines.name} {run}"), _follow)


def _role_of(record: Record) -> str:
    return string(record.get("role")).strip().lower()


def _content_of(record: Record) -> object:
    """Cursor keeps it a level down."""
    return record.get("content", table(record.get("message")).get("content"))


def _follow(lines: Lines, threads: Threads) -> Iterator[Thread]:
    """A reply may be stored with the response's `usage`, whose prompt includes the cached part."""
    thread, session = threads[""], str(lines.path)
    for number, record in lines:
        role, text, time = _role_of(record), text_of(record.get("content")), seconds_of(record.get("timestamp"))
        if role == "assistant":
            # With a time, the same reply in another file is a copy. Without one, it was said again.
            turn = thread.reply(digest(time or session, number, record), number, time)
            turn.session, turn.said_characters = session, len(text)
            turn.calls += map(call_from_openai, _raw_calls(record))
            if usage := table(record.get("usage")):
                cached = count(table(usage.get("prompt_tokens_details")).get("cached_tokens"))
                fresh, output = count(count(usage.get("prompt_tokens")) - cached), count(usage.get("completion_tokens"))
                timestamp, model = string(record.get("timestamp")), string(record.get("model"))
                turn.usage = Usage(number, timestamp, model, fresh, cached, 0, output)
                turn.dollars = amount(usage.get("cost"))
        elif role in ("tool", "function"):
            thread.answer(str(record.get("tool_call_id") or ""), text, time)
        elif role in ("user", "human"):
            thread.tell(len(text), time)
        yield thread


def _raw_calls(record: Record) -> list[Record]:
    listed = record.get("tool_calls") if _role_of(record) == "assistant" else None
    return [call for call in listed if table(table(call).get("function"))] if isinstance(listed, list) else []


def _messages(lines: Lines, session: str) -> Iterator[StoredMessage | Result]:
    repeats: Counter[str] = Counter()
    for number, record in lines:
        role, content = _role_of(record), _content_of(record)
        text, blocks = text_of(content), blocks_of(content)
        if role not in _ROLES:
            lines.unreadable += 1
            continue
        if role in ("tool", "function"):
            yield Result(str(record.get("tool_call_id") or ""), text, record.get("is_error") is True, number)
            continue
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            yield Result(
                string(block.get("tool_use_id")), text_of(block.get("content")), block.get("is_error") is True, number
            )
        skipped = {string(block.get("type"))[:40] for block in blocks if "text" not in block} - _KNOWN_BLOCKS
        lines.notes.update(f"blocks of type {kind!r} were skipped" for kind in skipped)
        if results and not text:
            continue
        name, timestamp = string(record.get("name")).strip(), string(record.get("timestamp")).strip()
        raw_calls = _raw_calls(record)
        used = [block for block in blocks if block.get("type") == "tool_use" and role == "assistant"]
        # With a time, the same message in another file is a copy. Without one, it was said again.
        said = digest(role, name, text, json.dumps([*raw_calls, *used], sort_keys=True), timestamp or session)
        repeats[said] += 1
        if role in ("system", "developer"):
            message = Message("system", (ContextRef("prompt", text),), None, number)
        else:
            calls = (*map(call_from_openai, raw_calls), *calls_in(used, "tool_use", "input"))
            parts: tuple[Part, ...] = (*([Text(text)] if text else []), *calls)
            message = Message("assistant" if role == "assistant" else "user", parts, name or None, number, timestamp)
        yield StoredMessage(message, digest(said, repeats[said]), flags_failures=False)
