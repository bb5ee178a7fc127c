"""A model behind an OpenAI-compatible endpoint: llama-server, vLLM, Ollama or a hosted API."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from factory.minds.calls_as_json import CallsAsJson
from factory.minds.completion import read_completion
from factory.minds.openai.dialect import Dialect, discover
from factory.minds.openai.endpoint import BACKOFF_SECONDS, KEY_VARIABLES, Endpoint, Refusal
from factory.transcript.messages import Message, ToolCall
from factory.transcript.mind import MindUnavailable, Reply, Tool
from factory.transcript.wire import messages_to_openai, tools_to_openai


class OpenAIMind:
    """Sends nothing until its first call, so that a replay needs no server."""

    def __init__(
        self,
        url: str,
        model: str = "",
        *,
        seed: int = 0,
        max_reply_tokens: int = 4096,
        backoff_seconds: Sequence[float] = BACKOFF_SECONDS,
    ) -> None:
        self._endpoint = Endpoint(url, backoff_seconds)
        self._model = model
        self._seed = seed
        self._max_reply_tokens = max_reply_tokens
        self._dialect: Dialect | None = None
        self._discovery = threading.Lock()

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        with self._discovery:
            dialect = self._dialect = self._dialect or discover(self._endpoint, self._model)
        # Each pass gives up one more thing that the server rejects, so the loop ends.
        while True:
            try:
                return self._ask(dialect, messages, tools)
            except Refusal as refusal:
                if refusal.overflow or refusal.pool_exhausted:
                    return Reply(stop="overflow")
                if refusal.unparsable_reply:
                    return Reply(prompt_tokens=sum(message.tokens for message in messages))
                if dialect.after(refusal) == dialect:
                    raise self._unavailable(refusal) from None
                dialect = self._dialect = dialect.after(refusal)

    def _ask(self, dialect: Dialect, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        as_json = None if dialect.native_tools else CallsAsJson(tools)
        request: dict[str, Any] = {
            "model": dialect.model,
            "seed": self._seed,
            dialect.limit_field: self._max_reply_tokens,
        }
        if as_json:
            request["messages"] = as_json.chat(messages)
            if schema := as_json.schema():
                request["response_format"] = dialect.response_format(schema)
        else:
            request["messages"] = messages_to_openai(map(_with_parsable_calls, messages))
            if tools:
                offered = [tool for tool in tools if tool.required] or tools
                request |= {**tools_to_openai(offered), "parallel_tool_calls": True}
        accepted = {field: value for field, value in request.items() if field not in dialect.rejected_fields}
        completion = self._endpoint.complete(accepted)
        try:
            reply = read_completion(completion, messages, as_json, dialect.window_tokens)
        except (LookupError, TypeError, AttributeError):
            raise MindUnavailable(f"{self._endpoint.url} did not answer with a chat completion") from None
        if as_json or reply.calls or reply.stop != "done" or not any(tool.required for tool in tools):
            return reply
        # The server ignored `tool_choice`, as Ollama does. A schema holds the model to it.
        again = self._ask(replace(dialect, native_tools=False), messages, tools)
        return replace(
            again,
            prompt_tokens=reply.prompt_tokens + again.prompt_tokens,
            completion_tokens=reply.completion_tokens + again.completion_tokens,
        )

    def _unavailable(self, refusal: Refusal) -> MindUnavailable:
        key = f"; put a valid key in {' or '.join(KEY_VARIABLES)}"
        hint = {401: key, 403: key, 404: "; check the URL, and name the model as URL#MODEL"}
        return MindUnavailable(f"{self._endpoint.url} answered {refusal}{hint.get(refusal.status, '')}")


def _with_parsable_calls(message: Message) -> Message:
    """Servers parse past calls too, and one that is not JSON would fail every later request."""
    if all(call.malformed is None for call in message.calls):
        return message
    parts = tuple(
        replace(part, arguments={"malformed": part.malformed}, malformed=None)
        if isinstance(part, ToolCall) and part.malformed is not None
        else part
        for part in message.parts
    )
    return replace(message, parts=parts)
