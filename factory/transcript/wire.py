"""Messages and tools as OpenAI's chat JSON, and back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from factory.transcript.messages import ImageRef, Message, Part, Role, Text, ToolCall
from factory.transcript.mind import Tool

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}


def messages_to_openai(messages: Iterable[Message]) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = []
    for message in messages:
        record: dict[str, Any] = {"role": message.role, "content": message.text}
        if message.name:
            record["name"] = message.name
        if message.calls:
            record["tool_calls"] = [call_to_openai(call) for call in message.calls]
        records.append(record)
        records += [
            {"role": "tool", "tool_call_id": call.id, "content": call.output}
            for call in message.calls
            if call.output is not None
        ]
    return records


def messages_from_openai(records: Sequence[Mapping[str, Any]]) -> list[Message]:
    messages: list[Message] = []
    for record in records:
        content = _content_parts(record.get("content"))
        if record["role"] != "tool":
            calls = [call_from_openai(call) for call in record.get("tool_calls") or ()]
            messages.append(Message(_ROLES[record["role"]], (*content, *calls), record.get("name")))
        elif messages:
            output = "".join(part.text for part in content if isinstance(part, Text))
            messages[-1] = _with_output(messages[-1], record["tool_call_id"], output)
    return messages


def call_to_openai(call: ToolCall) -> dict[str, Any]:
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments_json},
    }


def call_from_openai(record: Mapping[str, Any]) -> ToolCall:
    """Servers send arguments as JSON text or as an object. Anything else is kept as malformed."""
    function = record.get("function") or {}
    call = ToolCall(str(record.get("id") or ""), str(function.get("name") or ""), {})
    raw = function.get("arguments") or {}
    try:
        arguments = json.loads(raw) if isinstance(raw, str) else raw
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        return replace(call, arguments=arguments)
    return replace(call, malformed=raw if isinstance(raw, str) else json.dumps(raw))


def tools_to_openai(tools: Iterable[Tool]) -> dict[str, Any]:
    """The `tools` and `tool_choice` fields of a request."""
    request: dict[str, Any] = {}
    for tool in tools:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        request.setdefault("tools", []).append({"type": "function", "function": function})
        if tool.required:
            request["tool_choice"] = "required"
    return request


def tools_from_openai(request: Mapping[str, Any]) -> list[Tool]:
    required = request.get("tool_choice") not in (None, "auto", "none")
    functions = [tool["function"] for tool in request.get("tools") or ()]
    return [Tool(f["name"], f.get("description", ""), f.get("parameters", {}), required) for f in functions]


def _content_parts(content: Any) -> list[Part]:
    if isinstance(content, str):
        return [Text(content)] if content else []
    return [
        ImageRef(block["image_url"]["url"]) if "image_url" in block else Text(block.get("text", ""))
        for block in content or ()
    ]


def _with_output(message: Message, call_id: str, output: str) -> Message:
    parts = tuple(
        replace(part, output=output) if isinstance(part, ToolCall) and part.id == call_id else part
        for part in message.parts
    )
    return replace(message, parts=parts)
