"""Codex's rollouts. Its events repeat its response items, so of the events only the counts of tokens are read."""

import json
import re
from collections.abc import Iterator

from factory.transcript.formats.contents import StoredMessage, Transcript, seconds_of
from factory.transcript.formats.lines import Lines, Record, count, string, table, text_of
from factory.transcript.formats.pairing import Result, transcript_of
from factory.transcript.formats.turns import Compaction, Thread, Threads, Usage
from factory.transcript.messages import ContextRef, Message, Part, Text, ToolCall
from factory.transcript.text import digest

NAME = "Codex"

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_NOTHING_TO_LEARN = ("reasoning", "web_search_call", "ghost_snapshot", "compaction")
# The harness gives its instructions, the environment and a skill's text as messages of the user.
_HARNESS = re.compile(r"(?s)\s*(?:# AGENTS\.md instructions|<(\w[\w -]*)>.*</\1>\s*\Z)")
_HEADING_END = "\nOutput:\n"
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$")


def recognises(record: Record) -> bool:
    return record.get("type") in ("session_meta", "response_item") and isinstance(record.get("payload"), dict)


def read(lines: Lines, first: Record) -> Transcript:
    meta = first["payload"]
    return transcript_of(lines, digest(meta.get("id")), _messages(lines), _follow, string(meta.get("cwd")))


def is_harness(text: str) -> bool:
    return bool(_HARNESS.match(text))


def _follow(lines: Lines, threads: Threads) -> Iterator[Thread]:
    """A reply's items come together. Its usage follows, before its calls' outputs or after them."""
    thread, session, model = threads[""], "", ""
    is_replying, total = False, None
    for number, record in lines:
        item, timestamp = table(record.get("payload")), string(record.get("timestamp"))
        kind, time = item.get("type") if record.get("type") == "response_item" else None, seconds_of(timestamp)
        if record.get("type") == "session_meta":
            session = session or string(item.get("id"))
        elif record.get("type") == "turn_context":
            model = string(item.get("model"))
        elif record.get("type") == "compacted":
            thread.compact(Compaction(line=number, time=time))
            is_replying = False
        elif kind in _OUTPUTS:
            thread.answer(string(item.get("call_id")), _output(item.get("output"))[0], time)
            is_replying = False
        elif kind == "message" and item.get("role") != "assistant":
            thread.tell(len(text_of(item.get("content"))), time)
            is_replying = False
        elif kind in ("message", "reasoning", "web_search_call", *_CALLS):
            new = digest(item.get("id") or item.get("call_id") or (timestamp, number))
            turn = thread.reply(thread.turn.id if thread.turn and is_replying else new, number, time)
            turn.session, is_replying = session or str(lines.path), True
            turn.said_characters += len(text_of(item.get("content")) + text_of(item.get("summary")))
            turn.calls += [_call(item)] if kind in _CALLS else []
        # The last count is sent again whenever the rate limits change.
        elif (info := table(item.get("info"))) and info.get("total_token_usage", info) != total:
            total, last = info.get("total_token_usage", info), table(info.get("last_token_usage"))
            if prompt := count(last.get("input_tokens")):
                is_unbilled = thread.turn and not thread.turn.usage
                turn = (
                    thread.turn if thread.turn and is_unbilled else thread.reply(digest(timestamp, total), number, time)
                )
                cached, output = min(prompt, count(last.get("cached_input_tokens"))), count(last.get("output_tokens"))
                turn.usage = Usage(turn.lines[-1], timestamp, model, prompt - cached, cached, 0, output)
                turn.session, is_replying = session or str(lines.path), False
        yield thread


class _Processes:
    """Commands that outlast their call. Codex polls them with further calls, and only the last tells how one ended."""

    def __init__(self) -> None:
        # By process: the call that started it, and what it has printed. By call: the process that it polls.
        self._running: dict[str, tuple[str, str]] = {}
        self._polls: dict[str, str] = {}

    def note(self, call: ToolCall) -> None:
        if call.name == "write_stdin":
            self._polls[call.id] = str(call.arguments.get("session_id"))

    def results(self, call_id: str, raw: object, line: int) -> Iterator[Result]:
        (output, failed), process = _output(raw), self._polls.pop(call_id, "")
        heading = text_of(raw).partition(_HEADING_END)[0]
        running = _RUNNING.search(heading)
        if running and not process:
            self._running[running[1]] = call_id, output
            return
        if process in self._running:
            starter, printed = self._running.pop(process)
            if _EXIT_CODE.search(heading):
                yield Result(starter, printed + output, failed, line)
            else:
                self._running[process] = starter, printed + output
        yield Result(call_id, output, failed, line)


def _messages(lines: Lines) -> Iterator[StoredMessage | Result]:
    processes = _Processes()
    for number, record in lines:
        if record.get("type") != "response_item":
            continue
        item, timestamp = table(record.get("payload")), string(record.get("timestamp"))
        if item.get("type") in _OUTPUTS:
            yield from processes.results(string(item.get("call_id")), item.get("output"), number)
        elif item.get("type") in ("message", *_CALLS):
            is_heard = item["type"] == "message" and item.get("role") != "assistant"
            message = Message("user" if is_heard else "assistant", (_part(item),), None, number, timestamp)
            for call in message.calls:
                processes.note(call)
            yield StoredMessage(message, digest("codex", timestamp or number, json.dumps(item, sort_keys=True)))
        elif item.get("type") not in _NOTHING_TO_LEARN:
            lines.notes.add(f"items of type {string(item.get('type'))[:40]!r} were skipped")


def _call(item: Record) -> ToolCall:
    arguments = _decoded(item.get("arguments")) or table(item.get("action")) or {"input": item.get("input")}
    if patched := _PATCHED.search(string(arguments.get("input"))):
        arguments = {**arguments, "path": patched[1]}
    return ToolCall(string(item.get("call_id")), string(item.get("name")) or "shell", arguments)


def _part(item: Record) -> Part:
    if item["type"] != "message":
        return _call(item)
    role, text = item.get("role"), text_of(item.get("content"))
    is_said = role == "assistant" or (role == "user" and not is_harness(text))
    return Text(text) if is_said else ContextRef("harness", text)


def _output(raw: object) -> tuple[str, bool]:
    """What a call printed, and whether it failed. Releases differ: the exit code is in JSON or in a heading."""
    if "output" in (wrapped := _decoded(raw)):
        return text_of(wrapped["output"]), bool(table(wrapped.get("metadata")).get("exit_code"))
    heading, has_heading, printed = text_of(raw).partition(_HEADING_END)
    code = _EXIT_CODE.search(heading)
    if has_heading and (code or _RUNNING.search(heading)):
        return printed, code is not None and code[1] != "0"
    return text_of(raw), False


def _decoded(raw: object) -> Record:
    try:
        return table(json.loads(raw) if isinstance(raw, str) else raw)
    except (ValueError, RecursionError):
        return {}
