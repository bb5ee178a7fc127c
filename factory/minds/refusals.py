"""What a server's error means. Servers agree on no layout for one, so it is searched as text."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from factory.transcript.mind import MindUnavailable

_MAX_QUOTED_CHARACTERS = 800

_OVERFLOW = "|".join(
    (
        "exceed_context_size_error",  # llama-server
        "exceeds the (available )?context",  # llama-server, OpenAI
        "context_length_exceeded",  # OpenAI, Groq
        "maximum (context|model|prompt) length",  # vLLM, OpenRouter, Mistral, xAI
        "prompt (is )?too long",  # Anthropic, Z.ai, Ollama
        "exceed context limit",  # Anthropic, where the prompt leaves no room for the reply
        "exceeds the maximum number of tokens",  # Gemini
        "longer than the model.{1,6}s context length",  # Together
        "greater than the context length",  # LM Studio
        "context window exceeds limit",  # MiniMax
        "exceeded model token limit",  # Kimi
        "range of input length",  # DashScope
    )
)


class Refusal(Exception):
    def __init__(
        self,
        status: int,
        body: str,
        keys: Iterable[str] = (),
        headers: Mapping[str, str] | None = None,
        means: int | None = None,
    ) -> None:
        """`means` is the status that a failure under status 200 is treated as. The message has the true one."""
        super().__init__(f"HTTP {status}: {' '.join(without_keys(body, keys).split())[:_MAX_QUOTED_CHARACTERS]}")
        self.status = means or status
        self.headers = headers or {}
        self._body = body

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self._body, re.IGNORECASE) is not None

    @property
    def overflow(self) -> bool:
        # Groq answers 413 to a request that is over the account's tokens a minute.
        is_rate_limit = self.status == 429 or self.says("rate.limit|tokens per (minute|day)")
        return not is_rate_limit and (self.status == 413 or self.says(_OVERFLOW))

    @property
    def pool_exhausted(self) -> bool:
        """llama-server's shared cache ran out. That fails every active request, so one may fit next time."""
        return self.status >= 500 and self.says("context size (has been|was) exceeded")

    @property
    def unparsable_reply(self) -> bool:
        """The model wrote a call that the server could not read. The same request would do so again."""
        return self.says("failed to parse (input|tool call)|error parsing tool call|tool_use_failed")

    @property
    def lacks_tools(self) -> bool:
        return self.says("does not support tools|tool.call.parser|requires --jinja")

    @property
    def wants_single_calls(self) -> bool:
        return self.says("only supports single tool.calls")

    def rejects(self, field: str) -> bool:
        return self.status in (400, 422) and self.says(rf"\b{field}\b")

    @property
    def is_temporary(self) -> bool:
        # llama-server answers 500 when the model's chat template refuses the messages.
        lasting = self.status == 501 or self.says("insufficient_quota|jinja|raise_exception|roles must alternate")
        explained = self.overflow or self.unparsable_reply or self.lacks_tools or self.wants_single_calls
        # A response of OpenAI's that has failed comes under status 200.
        failed_inside = self.status == 200 and self.says("server_error|rate_limit_exceeded|overloaded_error")
        may_pass = self.status in (408, 409, 429) or self.status >= 500 or failed_inside
        # Anthropic and OpenAI can say so outright.
        may_pass = {"true": True, "false": False}.get(self.headers.get("x-should-retry", ""), may_pass)
        return may_pass and not lasting and not explained


def status_in(document: object) -> int | None:
    """The HTTP status that a gateway gives as the code of an error, as OpenRouter does."""
    match document:
        case {"error": {"code": code}} | {"choices": [{"error": {"code": code}}, *_]}:
            return int(code) if re.fullmatch("[45][0-9][0-9]", str(code)) else None
    return None


def withheld(reason: object, words: object) -> MindUnavailable:
    """The failure for a reply that a filter or the model itself held back. An empty turn would blame the agent."""
    said = f": {json.dumps(words, ensure_ascii=False)[:_MAX_QUOTED_CHARACTERS]}" if words else ""
    return MindUnavailable(f"the provider gave no usable reply, and ended it with `{reason}`{said}")


def without_keys(text: str, keys: Iterable[str]) -> str:
    """Some servers quote the key that they refuse."""
    for key in filter(None, keys):
        text = text.replace(key, "[key]")
    return text


@lru_cache(maxsize=64)
def warn_once(text: str) -> None:
    """Tells the user of a refusal that the run outlives. The same one comes again in every session."""
    logging.getLogger(__name__).warning("%s", text)
