"""Every request of real runs, through the chat templates of the main families of open models. `-s` prints counts."""

import pytest
from jinja2 import TemplateError

from factory.minds.openai.dialect import Dialect
from factory.minds.openai.request import request_for
from factory.transcript.wire import messages_from_openai, messages_to_openai, tools_from_openai
from tests.minds.providers import Chat, DeepSeek, serving, simulated
from tests.models.templates import renderer
from tests.support import events

pytestmark = pytest.mark.models

RUNS = {
    "default": {},
    "compacting": {"shape": "long-running", "window_tokens": 16_000},
    "consolidating": {"shape": "per-mail", "learning": "self"},
}
MINISTRAL = "mistralai-Ministral-3-14B-Reasoning-2512"
# These take one call in a turn. llama-server says so, and any other server passes on Llama's refusal.
SINGLE_CALLS = ("meta-llama-Llama-3.3-70B-Instruct", "openai-gpt-oss-120b")
TEMPLATES = (
    *(MINISTRAL, "Mistral-Small-3.2-24B-Instruct-2506", "unsloth-mistral-Devstral-Small-2507"),
    *("Qwen-Qwen3-0.6B", "Qwen3-Coder", "Qwen3.5-4B", "google-gemma-4-31B-it", "GLM-4.7-Flash"),
    *("deepseek-ai-DeepSeek-V3.1", "deepseek-ai-DeepSeek-V4", "Kimi-K2-Thinking", "MiniMax-M2", *SINGLE_CALLS),
)


class Reasoner(Chat):
    add_reasoning = DeepSeek.add_reasoning


@pytest.fixture(scope="module", params=RUNS)
def recorded(request, run):
    with serving(provider := Reasoner(simulated("hub"))) as mind:
        played = run("hub", mind=mind, **RUNS[request.param])
    assert len(provider.answered) == played.summary.turns > 200
    return played, provider.answered


def with_single_calls(request):
    dialect = Dialect("model", single_calls=True)
    return request_for(dialect, messages_from_openai(request["messages"]), tools_from_openai(request), 1, 100)


def is_refused(render, request):
    try:
        render(request)
    except TemplateError:
        return True
    return False


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_takes_every_request_and_shows_its_latest_message(recorded, name):
    render = renderer(name)
    for request in map(with_single_calls, recorded[1]) if name in SINGLE_CALLS else recorded[1]:
        words = [word for word in request["messages"][-1]["content"].split() if word.isalnum()]
        assert max(words, key=len, default="") in render(request)


def test_mistrals_template_would_refuse_some_of_the_contexts_as_they_stand(recorded):
    played, render = recorded[0], renderer(MINISTRAL)
    contexts = [played.context_of(turn) for turn in events(played, "turn-start")]
    refused = sum(is_refused(render, {"messages": messages_to_openai(context)}) for context in contexts)
    print(f"\n{played.summary.outcome}: {refused} of {len(contexts)} contexts are refused as they stand")
    assert refused
