"""Claude, through Anthropic's Messages API."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import anthropic

from factory.minds.connections import key_in
from factory.minds.hosted.anthropic_prompt import Prompt
from factory.minds.hosted.library import Library
from factory.minds.hosted.refused_reasoning import RefusedReasoning
from factory.minds.refusals import Refusal, warn_once, withheld
from factory.minds.usage import with_usage
from factory.transcript.messages import Message, Reasoning, ToolCall
from factory.transcript.mind import Reply, Tool

_FINISHED = ("end_turn", "tool_use", "stop_sequence", "pause_turn", None)
_BAD_THINKING = "(invalid .?signature|invalid .?data|cannot be modified)"
_LOOP_WITHOUT_THINKING = "must start with a thinking block"


class AnthropicMind:
    def __init__(self, model: str, max_reply_tokens: int, fields: Mapping[str, Any]) -> None:
        key, token = key_in("ANTHROPIC_API_KEY"), key_in("ANTHROPIC_AUTH_TOKEN")
        self._library = Library(anthropic, key or token)
        credential: dict[str, Any] = {"api_key": key} if key else {"auth_token": token}
        self._client = anthropic.Anthropic(**credential, **self._library.client_options())
        self._request = {"model": model, "max_tokens": max_reply_tokens}
        self._source = f"anthropic:{model}"
        self._fields = dict(fields)
        # The user's takes the place of our marks. Beside them, one with another lifetime would be refused.
        self._cache_mark = self._fields.pop("cache_control", {"type": "ephemeral"})
        # What this model's refusals have shown.
        self._forces_tools = True
        self._takes_moved_thinking = True
        self._refused = RefusedReasoning()

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        forces_tools, fields = self._forces_tools, self._fields
        # Each pass gives up one more thing that the server rejects, so the loop ends.
        while True:
            sent = self._refused.left_out_of(messages)
            prompt = Prompt(sent, tools, self._source, self._takes_moved_thinking, forces_tools)
            request = self._request | prompt.fields(self._cache_mark)
            try:
                answer = self._library.send(self._client.messages.with_raw_response.create, request, fields)
                break
            except Refusal as refusal:
                if forces_tools and refusal.rejects("tool_choice"):
                    forces_tools = self._forces_tools = False
                elif fields.get("thinking") and refusal.rejects(_LOOP_WITHOUT_THINKING):
                    # Each request tries thinking first, so the server decides where the loop ends.
                    fields = {**fields, "thinking": None}
                    messages = [replace(message, reasoning=None) for message in messages]
                    warn_once("Claude cannot start to think inside a tool loop, so thinking is off until that ends")
                elif prompt.has_moved_thinking and refusal.rejects(_BAD_THINKING):
                    self._takes_moved_thinking = False
                    warn_once("the model takes no thinking back once what came before has changed, so it is left out")
                elif prompt.with_thinking and refusal.rejects(_BAD_THINKING):
                    self._refused.add(prompt.with_thinking)
                else:
                    return self._library.reply_to(refusal)
        try:
            return self._read(answer, messages, prompt.digest)
        except (LookupError, TypeError, AttributeError):
            raise self._library.unreadable(answer) from None

    def _read(self, answer: Mapping[str, Any], context: Sequence[Message], prompt_digest: str) -> Reply:
        blocks, stop, usage = answer["content"], answer.get("stop_reason"), answer.get("usage") or {}
        if stop not in (*_FINISHED, "max_tokens", "model_context_window_exceeded"):
            raise withheld(stop, answer.get("stop_details"))
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls = [ToolCall(use["id"], use["name"], dict(use["input"])) for use in blocks if use["type"] == "tool_use"]
        if stop == "max_tokens" and calls and blocks[-1]["type"] == "tool_use":
            # It has only the arguments that were finished, and might well run without the rest.
            calls[-1] = replace(calls[-1], arguments={}, malformed=json.dumps(calls[-1].arguments)[:-1])
        reply = Reply(text, tuple(calls), stop="length" if stop == "max_tokens" else "done")
        if stop == "model_context_window_exceeded":
            reply = Reply(stop="overflow")
        elif any(block["type"] in ("thinking", "redacted_thinking") for block in blocks):
            reply = replace(reply, reasoning=Reasoning(self._source, {"blocks": blocks, "after": prompt_digest}))
        # Anthropic's `input_tokens` are only those that the cache had no part in.
        fresh, read, written = (usage.get(f"{kind}input_tokens") for kind in ("", "cache_read_", "cache_creation_"))
        prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
        read = 0 if written and read is None else read
        return with_usage(
            reply, context, prompt=prompt, completion=usage.get("output_tokens"), read=read, written=written
        )
