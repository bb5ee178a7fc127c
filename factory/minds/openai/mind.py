"""A model behind an OpenAI-compatible endpoint: llama-server, vLLM, Ollama or a hosted API."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from factory.minds.calls_as_json import CallsAsJson
from factory.minds.completion import read_completion
from factory.minds.openai.dialect import Dialect, discover
from factory.minds.openai.endpoint import KEY_VARIABLES, Endpoint
from factory.minds.openai.request import request_for
from factory.minds.refusals import Refusal, warn_once
from factory.minds.retries import BACKOFF_SECONDS
from factory.transcript.messages import Message
from factory.transcript.mind import MindUnavailable, Reply, Tool


class OpenAIMind:
    """Sends nothing until its first call, so that a replay needs no server."""

    def __init__(
        self,
        url: str,
        model: str = "",
        *,
        seed: int = 0,
        max_reply_tokens: int = 4096,
        fields: Mapping[str, Any] | None = None,
        backoff_seconds: Sequence[float] = BACKOFF_SECONDS,
    ) -> None:
        """`fields` go into every request as they are, in place of ours. One that is None is left out."""
        self._endpoint = Endpoint(url, backoff_seconds)
        self._model = model
        self._seed = seed
        self._max_reply_tokens = max_reply_tokens
        self._fields = fields or {}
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
                    warn_once(f"a prompt did not fit the model's window. {self._endpoint.url} answered {refusal}")
                    return Reply(stop="overflow")
                if refusal.unparsable_reply:
                    return Reply(prompt_tokens=sum(message.tokens for message in messages))
                if dialect.after(refusal) == dialect:
                    raise self._unavailable(refusal) from None
                dialect = self._dialect = dialect.after(refusal)

    def _ask(self, dialect: Dialect, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        request = {**request_for(dialect, messages, tools, self._seed, self._max_reply_tokens), **self._fields}
        completion = self._endpoint.complete({name: value for name, value in request.items() if value is not None})
        if dialect.without_reasoning:
            warn_once(f"{dialect.model} takes tools here only with its reasoning off. For both, use responses:MODEL")
        as_json = None if dialect.native_tools else CallsAsJson(tools)
        try:
            reply = read_completion(completion, messages, as_json, dialect.window_tokens, dialect.source)
        except (LookupError, TypeError, AttributeError):
            raise MindUnavailable(f"{self._endpoint.url} did not answer with a chat completion") from None
        if not self._model:
            name = str(completion.get("model") or dialect.model)
            reply = replace(reply, model=PurePath(name).name if name.startswith("/") else name)
        if as_json or reply.calls or reply.stop != "done" or not any(tool.required for tool in tools):
            return reply
        # The server ignored `tool_choice`, as Ollama does. A schema holds the model to it.
        again = self._ask(replace(dialect, native_tools=False), messages, tools)
        return replace(
            again,
            prompt_tokens=reply.prompt_tokens + again.prompt_tokens,
            completion_tokens=reply.completion_tokens + again.completion_tokens,
            cached_tokens=None if again.cached_tokens is None else again.cached_tokens + (reply.cached_tokens or 0),
            written_tokens=reply.written_tokens + again.written_tokens,
        )

    def _unavailable(self, refusal: Refusal) -> MindUnavailable:
        key = f"; put a valid key in {' or '.join(KEY_VARIABLES)}"
        hint = {401: key, 403: key, 404: "; check the URL, and name the model as URL#MODEL"}
        return MindUnavailable(f"{self._endpoint.url} answered {refusal}{hint.get(refusal.status, '')}")
