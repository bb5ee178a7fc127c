"""OpenAI's chat completion as a Reply, with the gaps that real back ends leave filled in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from factory.minds.calls_as_json import CallsAsJson
from factory.minds.refusals import withheld
from factory.minds.usage import with_usage
from factory.transcript.messages import Message, Reasoning, ToolCall
from factory.transcript.mind import Reply
from factory.transcript.wire import call_from_openai

# DeepSeek, Kimi and llama-server use the first, Ollama and vLLM the second, OpenRouter the third, Gemini the last.
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")

# Back ends stop a token or two short of the window's end.
_WINDOW_SLACK_TOKENS = 4
_FULL_WINDOW = ("model_length", "model_context_window_exceeded")
_WITHHELD = re.compile("content_filter|sensitive|safety|recitation|prohibited|refusal", re.IGNORECASE)


def read_completion(
    completion: Mapping[str, Any],
    context: Sequence[Message],
    as_json: CallsAsJson | None,
    window_tokens: int | None,
    source: str = "",
) -> Reply:
    """`source` names the model in its reasoning."""
    choice = completion["choices"][0]
    message, finish = choice.get("message"), choice.get("finish_reason")
    if _WITHHELD.search(str(finish)) or message.get("refusal"):
        raise withheld(finish, (message or {}).get("refusal"))
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(block.get("text", "") for block in content)
    calls = tuple(map(call_from_openai, message.get("tool_calls") or ()))
    if as_json and not calls:
        text, calls = as_json.read(text)
    reply = Reply(text, _with_unique_ids(calls, len(context)), reasoning=_reasoning_in(message, source))
    reply = with_usage(reply, context, **_counts_in(completion))
    # Most servers report a window that fills during generation just as they do the output limit.
    is_full = window_tokens and reply.prompt_tokens + reply.completion_tokens >= window_tokens - _WINDOW_SLACK_TOKENS
    if finish in _FULL_WINDOW or (finish == "length" and is_full):
        return replace(reply, text="", calls=(), stop="overflow", reasoning=None)
    return replace(reply, stop="length") if finish == "length" else reply


def _reasoning_in(message: Mapping[str, Any], source: str) -> Reasoning | None:
    own, *of_calls = (
        {field: record[field] for field in REASONING_FIELDS if record.get(field) is not None}
        for record in (message, *(message.get("tool_calls") or ()))
    )
    # Mistral's thinking is a block of the content.
    if isinstance(blocks := message.get("content"), list) and any(block.get("type") == "thinking" for block in blocks):
        own["content"] = blocks
    return Reasoning(source, {"message": own, "calls": of_calls}) if own or any(of_calls) else None


def _counts_in(completion: Mapping[str, Any]) -> dict[str, object]:
    usage, timings = completion.get("usage") or {}, completion.get("timings") or {}
    details = usage.get("prompt_tokens_details") or {}
    prompt, output, total = (usage.get(f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    # Gemini and xAI bill reasoning as output, but count it only in the total.
    if isinstance(prompt, int) and isinstance(output, int) and isinstance(total, int):
        output = max(output, total - prompt)
    # OpenAI's name for the cache, then DeepSeek's, Kimi's and llama-server's.
    cached = details.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"), usage.get("cached_tokens")
    read = next((count for count in cached if count is not None), timings.get("cache_n"))
    return {"prompt": prompt, "completion": output, "read": read, "written": details.get("cache_write_tokens")}


def _with_unique_ids(calls: tuple[ToolCall, ...], turn: int) -> tuple[ToolCall, ...]:
    """An output finds its call by id, and some servers omit or repeat ids."""
    if len({call.id for call in calls if call.id}) == len(calls):
        return calls
    # Nine letters and digits, which is all that Mistral's templates accept.
    return tuple(replace(call, id=f"c{turn:06}{index:02}") for index, call in enumerate(calls))
