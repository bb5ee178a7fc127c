"""The body of a request for a chat completion, in one server's dialect."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from factory.minds.calls_as_json import CallsAsJson
from factory.minds.openai.dialect import Dialect
from factory.minds.openai.turns import alternating
from factory.transcript.messages import Message
from factory.transcript.mind import Tool
from factory.transcript.wire import messages_to_openai, tools_to_openai

# What Gemini takes in place of a signature, on a call that another model made.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def request_for(
    dialect: Dialect, messages: Sequence[Message], tools: Sequence[Tool], seed: int, max_reply_tokens: int
) -> dict[str, Any]:
    request: dict[str, Any] = {"model": dialect.model, "seed": seed, dialect.limit_field: max_reply_tokens}
    if dialect.native_tools:
        request["messages"] = [record for turn in alternating(messages) for record in _records_of(turn, dialect)]
        if tools:
            offered = [tool for tool in tools if tool.required] or tools
            request |= {**tools_to_openai(offered), "parallel_tool_calls": not dialect.single_calls}
    else:
        as_json = CallsAsJson(tools)
        request["messages"] = as_json.chat(messages)
        if schema := as_json.schema():
            request["response_format"] = dialect.response_format(schema)
    for record in request["messages"]:
        _fill_in(record, dialect)
    if dialect.without_reasoning:
        request["reasoning_effort"] = "none"
    if dialect.model.startswith("anthropic/"):
        # That is OpenRouter's name for Claude, which it caches only when asked.
        request["cache_control"] = {"type": "ephemeral"}
    return {field: value for field, value in request.items() if field not in dialect.rejected_fields}


def _records_of(turn: Message, dialect: Dialect) -> list[dict[str, Any]]:
    """A turn and its calls' results, with the turn's reasoning back under the keys that it came by."""
    pieces = [turn]
    if dialect.single_calls and len(turn.calls) > 1:
        first, *others = turn.calls
        pieces = [replace(turn, parts=tuple(part for part in turn.parts if part is first or part not in turn.calls))]
        pieces += [Message("assistant", (call,)) for call in others]
    records, reasoning = messages_to_openai(pieces), turn.reasoning_from(dialect.source)
    calls = (call for record in records for call in record.get("tool_calls", ()))
    for record, kept in [
        (records[0], reasoning.get("message", {})),
        *zip(calls, reasoning.get("calls", ()), strict=False),
    ]:
        record.update({field: value for field, value in kept.items() if field not in dialect.rejected_fields})
    return records


def _fill_in(record: dict[str, Any], dialect: Dialect) -> None:
    """Gives a turn that has no reasoning of this model's what its server accepts instead."""
    if dialect.demands_reasoning and record["role"] == "assistant" and not record.get("reasoning_content"):
        record["reasoning_content"] = " "
    if dialect.demands_signatures and record.get("tool_calls"):
        record["tool_calls"][0].setdefault("extra_content", _UNSIGNED)
