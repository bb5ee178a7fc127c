"""What one server wants of a request. It is read from the server's pages and its refusals, never from a trial call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from factory.minds.completion import REASONING_FIELDS
from factory.minds.openai.endpoint import Endpoint
from factory.minds.refusals import Refusal

# Fields that a server may reject, and a request can do without.
_OPTIONAL_FIELDS = ("seed", "parallel_tool_calls", "tool_choice", "response_format", "cache_control")


@dataclass(frozen=True)
class Dialect:
    model: str
    window_tokens: int | None = None
    native_tools: bool = True
    # The llama.cpp family takes a schema under `json_object`; the others want OpenAI's wrapper.
    llama_cpp: bool = False
    limit_field: str = "max_tokens"
    rejected_fields: frozenset[str] = frozenset()
    # Llama's template takes one call in a turn.
    single_calls: bool = False
    # DeepSeek and Kimi want reasoning on every turn of the model's, and Gemini a signature on every turn with calls.
    demands_reasoning: bool = False
    demands_signatures: bool = False
    # OpenAI's newest models take tools in a chat completion only if they are told not to reason.
    without_reasoning: bool = False

    @property
    def source(self) -> str:
        """The model's name in its reasoning. That is logged, so it holds no folder."""
        return f"openai:{PurePath(self.model).name if self.model.startswith('/') else self.model}"

    def response_format(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        if self.llama_cpp:
            return {"type": "json_object", "schema": schema}
        return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}

    def after(self, refusal: Refusal) -> "Dialect":
        """The dialect that avoids this refusal, or the same one if none does."""
        if refusal.lacks_tools:
            return replace(self, native_tools=False)
        if refusal.rejects("max_completion_tokens"):
            return replace(self, limit_field="max_completion_tokens")
        if refusal.wants_single_calls:
            return replace(self, single_calls=True)
        if refusal.rejects("thought_signature") and refusal.says("missing"):
            return replace(self, demands_signatures=True)
        if refusal.rejects("reasoning_content") and refusal.says("passed back|missing"):
            return replace(self, demands_reasoning=True)
        if refusal.rejects("reasoning_effort") and refusal.says("function tools"):
            return replace(self, without_reasoning=True)
        rejected = [*filter(refusal.rejects, _OPTIONAL_FIELDS)]
        # "reasoning" is also a plain word in errors about other things.
        if refusal.says("unsupported|not (permitted|allowed|supported)|unknown|unrecognized|extra_forbidden"):
            rejected = rejected or [*filter(refusal.rejects, REASONING_FIELDS)]
        return replace(self, rejected_fields=self.rejected_fields.union(rejected))


def discover(endpoint: Endpoint, model: str) -> Dialect:
    listed = endpoint.get(f"{endpoint.url}/models").get("data")
    cards: Sequence[Mapping[str, Any]] = [card for card in listed or () if isinstance(card, dict)]
    card = next((card for card in cards if card.get("id") == model), cards[0] if cards else {})
    model = model or str(card.get("id", "default"))
    if card.get("owned_by") == "llamacpp":
        return _llama_server(model, endpoint.get(f"{endpoint.url.removesuffix('/v1')}/props"))
    if card.get("owned_by") == "me":
        # llama-cpp-python's server, which returns a call as text unless the request names the tool.
        return Dialect(model, native_tools=False, llama_cpp=True)
    # vLLM gives its window.
    return Dialect(model, card.get("max_model_len") if card.get("id") == model else None)


def _llama_server(model: str, properties: Mapping[str, Any]) -> Dialect:
    """Under a template with no place for tools, llama-server drops them without a word."""
    mentions_tools = "tool" in properties.get("chat_template", "tool")
    abilities = properties.get("chat_template_caps", {})
    native = abilities.get("supports_tool_calls", mentions_tools)
    single_calls = not abilities.get("supports_parallel_tool_calls", True)
    window_tokens = properties.get("default_generation_settings", {}).get("n_ctx")
    return Dialect(model, window_tokens, native_tools=native, llama_cpp=True, single_calls=single_calls)
