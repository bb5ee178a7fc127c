"""OpenAI's models through the Responses API, which is the only one where the newest both reason and call tools."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import openai

from factory.minds.connections import key_in
from factory.minds.hosted.library import Library
from factory.minds.hosted.refused_reasoning import RefusedReasoning
from factory.minds.refusals import Refusal, withheld
from factory.minds.usage import with_usage
from factory.transcript.messages import Message, Reasoning
from factory.transcript.mind import Reply, Tool
from factory.transcript.wire import call_from_openai

# Fields that a model or a server may reject, and a request can do without.
_OPTIONAL_FIELDS = ("include", "prompt_cache_key")
_BAD_REASONING = r"invalid_encrypted_content|item with id \S+ not found|without its required"


class ResponsesMind:
    """Stores nothing on the server: each request has its whole context, so a fork or a resume needs no earlier one."""

    def __init__(self, model: str, max_reply_tokens: int, fields: Mapping[str, Any]) -> None:
        key = key_in("OPENAI_API_KEY")
        self._library = Library(openai, key)
        self._client = openai.OpenAI(api_key=key, **self._library.client_options())
        self._request = {
            "model": model,
            "max_output_tokens": max_reply_tokens,
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        self._source = f"responses:{model}"
        self._fields = fields
        self._rejected_fields: frozenset[str] = frozenset()
        self._refused = RefusedReasoning()

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        rejected = self._rejected_fields
        # Each pass gives up one more thing that the server rejects, so the loop ends.
        while True:
            sent = self._refused.left_out_of(messages)
            request = self._request_for(sent, tools)
            accepted = {field: value for field, value in request.items() if field not in rejected}
            try:
                answer = self._library.send(self._client.responses.with_raw_response.create, accepted, self._fields)
                break
            except Refusal as refusal:
                if refusal.says(_BAD_REASONING) and any(message.reasoning_from(self._source) for message in sent):
                    self._refused.add(sent)
                elif fields := set(filter(refusal.rejects, _OPTIONAL_FIELDS)) - rejected:
                    rejected = self._rejected_fields = rejected | fields
                else:
                    return self._library.reply_to(refusal)
        try:
            return self._read(answer, messages)
        except (LookupError, TypeError, AttributeError):
            raise self._library.unreadable(answer) from None

    def _request_for(self, messages: Sequence[Message], tools: Sequence[Tool]) -> dict[str, Any]:
        items: list[dict[str, Any]] = []
        for message in messages:
            items += _items_of(message, message.reasoning_from(self._source).get("items", []))
        # Requests with one key go to the same cache, so it is that of the start which an agent's sessions share.
        request = {**self._request, "input": items, "prompt_cache_key": "".join(m.digest for m in messages[:1])}
        required = [tool for tool in tools if tool.required]
        if tools:
            # A strict schema would make every optional argument required.
            request["tools"] = [
                {
                    "type": "function",
                    "name": t.name,
                    "description": t.description,
                    "parameters": t.parameters,
                    "strict": False,
                }
                for t in required or tools
            ]
        return {**request, "tool_choice": "required"} if required else request

    def _read(self, answer: Mapping[str, Any], context: Sequence[Message]) -> Reply:
        items, usage = answer["output"], answer.get("usage") or {}
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        ending = (answer.get("incomplete_details") or {}).get("reason") or answer.get("status") or "completed"
        refusal = " ".join(part["refusal"] for part in parts if part["type"] == "refusal")
        if refusal or ending not in ("completed", "max_output_tokens"):
            raise withheld("refusal" if refusal else ending, refusal)
        uses = (item for item in items if item["type"] == "function_call")
        calls = tuple(call_from_openai({"id": use["call_id"], "function": use}) for use in uses)
        text = "\n\n".join(part["text"] for part in parts if part["type"] == "output_text")
        reply = Reply(text, calls, stop="done" if ending == "completed" else "length")
        if any(item["type"] == "reasoning" or item.get("phase") for item in items):
            reply = replace(reply, reasoning=Reasoning(self._source, {"items": items}))
        cache = usage.get("input_tokens_details") or {}
        return with_usage(
            reply,
            context,
            prompt=usage.get("input_tokens"),
            completion=usage.get("output_tokens"),
            read=cache.get("cached_tokens"),
            written=cache.get("cache_write_tokens"),
        )


def _items_of(message: Message, as_received: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A reply with reasoning goes back item for item, and so under the server's own ids."""
    items = list(as_received)
    # Reasoning is refused without the item that it led to.
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    ids = [item["call_id"] for item in items if item["type"] == "function_call"]
    if not items or len(ids) != len(message.calls):
        ids = [call.id for call in message.calls]
        items = [{"role": message.role, "content": message.text}] if message.text else []
        items += [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments_json}
            for call in message.calls
        ]
    outputs = zip(ids, (call.output or "" for call in message.calls), strict=True)
    return items + [{"type": "function_call_output", "call_id": id_, "output": output} for id_, output in outputs]
