"""Claude Code's session files. Lines are read in file order, since parallel calls look like forks."""

from collections.abc import Iterator

from factory.transcript.formats import speakers
from factory.transcript.formats.contents import StoredMessage, Transcript, seconds_of
from factory.transcript.formats.lines import (
    Lines,
    Record,
    amount,
    blocks_of,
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
from factory.transcript.messages import ContextRef, Message, Part, ToolCall
from factory.transcript.text import digest

NAME = "Claude Code"
# A file that has only lines of these types is a session in which nothing has been said yet.
BOOKKEEPING = (
    *("summary", "file-history-snapshot", "queue-operation", "last-prompt", "tools-used", "call-started", "cost-state"),
    *("api-request", "api-request-route", "api-request-shape", "api-request-blob", "atis-latch"),
)

_TOKEN_KEYS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
# Some releases keep the call that writes a compaction's summary, as a subagent whose id starts like this.
_SUMMARISER = "acompact-"


def recognises(record: Record) -> bool:
    return record.get("type") in ("user", "assistant") and "message" in record


def read(lines: Lines, first: Record) -> Transcript:
    return transcript_of(lines, digest(first.get("sessionId")), _messages(lines), _follow, string(first.get("cwd")))


def _follow(lines: Lines, threads: Threads) -> Iterator[Thread]:
    met: set[int] = set()
    # A subagent's lines may stand among its parent's. Older releases tell them apart only by their parents.
    sidechains: dict[str, str] = {}
    main, session = "", ""
    for number, line in lines:
        progress = table(line.get("data"))
        is_echo = progress.get("type") == "agent_progress"
        record = table(progress.get("message")) if is_echo else line
        uuid, parent = string(record.get("uuid")), string(record.get("parentUuid"))
        is_compaction = record.get("subtype") == "compact_boundary"
        if not (is_compaction or recognises(record)) or hash((uuid, is_echo)) in met:
            continue
        met.update([hash((uuid, is_echo))] if uuid else [])
        is_subagent = is_echo or bool(record.get("isSidechain")) or _is_subagents(record, lines)
        if is_echo:
            name = f"echo {string(progress.get('agentId') or line.get('parentToolUseID'))}"
        elif is_subagent:
            name = sidechains[uuid] = string(record.get("agentId")) or sidechains.get(parent) or uuid or "subagent"
        else:
            # A resumed session goes on under a new id. Without a parent too, it is another conversation.
            was, session = session, string(record.get("sessionId")) or session or str(lines.path)
            name = main = session if not main or (session != was and not parent and not is_compaction) else main
        thread = threads[name]
        if turn := _add(thread, record, number):
            turn.session, turn.is_subagent, turn.is_echo = name if is_subagent else session, is_subagent, is_echo
            if is_subagent and name.startswith(_SUMMARISER):
                turn.session, turn.is_subagent, turn.is_summary = string(record.get("sessionId")), False, True
        yield thread


def _add(thread: Thread, record: Record, number: int) -> Turn | None:
    """Adds a line to its thread. Returns the turn, if the line is part of a reply."""
    message, time = table(record.get("message")), seconds_of(record.get("timestamp"))
    if record.get("subtype") == "compact_boundary":
        details = table(record.get("compactMetadata"))
        thread.compact(Compaction(count(details.get("preTokens")), details.get("trigger") == "manual", number, time))
    elif record["type"] == "user":
        for block in blocks_of(message.get("content")):
            if block.get("type") == "tool_result":
                result = block.get("content")
                thread.answer(string(block.get("tool_use_id")), text_of(result), time, has_image=has_image(result))
            else:
                thread.tell(len(string(block.get("text"))) or 1, time)
    # Claude Code writes its own notices, such as an API's error, as replies of this model.
    elif (model := string(message.get("model"))) != "<synthetic>" and not record.get("isApiErrorMessage"):
        usage = table(message.get("usage"))
        tokens = [count(usage.get(key)) for key in _TOKEN_KEYS]
        reply = message.get("id") or record.get("requestId") or record.get("uuid") or (thread.name, number)
        # The prompt's size tells replies apart where their ids have been redacted.
        turn = thread.reply(digest(reply, sum(tokens[:3])), number, time)
        turn.said_characters += characters_said(message.get("content"))
        turn.calls += calls_in(message.get("content"), "tool_use", "input")
        # Each block of a reply has a line that repeats the usage, with the output so far.
        if usage and tokens[3] >= (turn.usage.output_tokens if turn.usage else 0):
            turn.usage = Usage(number, string(record.get("timestamp")), model, *tokens)
            for_an_hour = count(table(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
            turn.hour_write_tokens, turn.dollars = min(for_an_hour, tokens[2]), amount(record.get("costUSD"))
        return turn
    return None


def _is_subagents(record: Record, lines: Lines) -> bool:
    return ("agentId" in record and lines.name.startswith("agent-")) or lines.folder == "subagents"


def _messages(lines: Lines) -> Iterator[StoredMessage | Result]:
    met: set[str] = set()
    steered: set[str] = set()
    questions: set[str] = set()
    for number, record in lines:
        kind, uuid, timestamp = record.get("type"), string(record.get("uuid")), string(record.get("timestamp"))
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
                yield StoredMessage(message, digest("claude", timestamp, steering))
            continue
        parts: tuple[Part, ...] = ()
        if kind == "user":
            parts = _user_parts(text_of(content), record, lines)
            for block in blocks_of(content):
                if block.get("type") == "tool_result":
                    call_id, failed = string(block.get("tool_use_id")), block.get("is_error") is True
                    output = speakers.without_tags(text_of(block.get("content")))
                    yield Result(call_id, output, failed, number)
                    parts += speakers.typed_in(output, failed, is_answer=call_id in questions)
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            parts = said_and_called(content, "tool_use", "input")
            questions.update(p.id for p in parts if isinstance(p, ToolCall) and p.name == speakers.ASKING_TOOL)
        if parts:
            message = Message("user" if kind == "user" else "assistant", parts, None, number, timestamp)
            yield StoredMessage(message, digest("claude", uuid or number, timestamp, message.text))


def _steering(record: Record) -> str:
    """What the person typed in the middle of a turn."""
    attachment = table(record.get("attachment"))
    if attachment.get("type") == "queued_command":
        return text_of(attachment.get("prompt"))
    removed = record.get("type") == "queue-operation" and record.get("operation") == "remove"
    return text_of(record.get("content")) if removed else ""


def _user_parts(text: str, record: Record, lines: Lines) -> tuple[Part, ...]:
    flagged = any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain", "sourceToolUseID"))
    if text and (flagged or _is_subagents(record, lines)):
        return (ContextRef("harness", text),)
    return speakers.parts_in(text, plan=string(record.get("planContent")))
