"""The same small model, in process and behind llama-server."""

from dataclasses import replace

import jsonschema
import pytest

from factory.errors import BadInput
from factory.minds.spec import build_mind
from factory.transcript.messages import Message, Text
from factory.transcript.mind import Tool
from tests.minds.scripted import BASH, HELLO
from tests.models.fetch import GGUF
from tests.models.real import llama_server

pytestmark = pytest.mark.models

WINDOW_TOKENS = 512


@pytest.fixture(scope="module", params=["llama", "openai"])
def spec(request):
    if request.param == "llama":
        yield f"llama:{GGUF}"
    else:
        with llama_server(WINDOW_TOKENS) as url:
            yield f"openai:{url}"


def mind_for(spec, max_reply_tokens=120):
    return build_mind(spec, seed=1, window_tokens=WINDOW_TOKENS, max_reply_tokens=max_reply_tokens)


def asking(text):
    return [Message("user", (Text(text),))]


def test_the_converted_model_answers_sensibly(spec):
    reply = mind_for(spec, 20).respond(asking("What is the capital of France?"), [])
    assert "Paris" in reply.text
    assert 20 < reply.prompt_tokens < 60
    assert 0 < reply.completion_tokens <= 20


def test_a_model_with_no_tool_support_makes_a_valid_call(spec):
    mind = mind_for(spec)
    (call,) = mind.respond(HELLO, [BASH]).calls
    assert call.name == "bash"
    jsonschema.validate(call.arguments, BASH.parameters)
    after = mind.respond([*HELLO, Message("assistant", (replace(call, output="a.py"),))], [BASH])
    assert after.stop == "done"
    assert all(call.malformed is None for call in after.calls)


def test_a_required_tool_is_called_under_its_schema(spec):
    colours = {"type": "array", "items": {"enum": ["red", "blue"]}, "minItems": 1, "maxItems": 2}
    schema = {"type": "object", "properties": {"colours": colours}, "required": ["colours"]}
    (call,) = mind_for(spec).respond(asking("Tell a joke."), [Tool("pick", "Pick.", schema, True)]).calls
    jsonschema.validate(call.arguments, schema)


def test_a_prompt_past_the_window_is_an_overflow(spec):
    assert mind_for(spec).respond(asking("word " * WINDOW_TOKENS), []).stop == "overflow"


def test_a_window_that_fills_while_generating_is_an_overflow_and_the_output_limit_is_not(spec):
    numbers = {"type": "array", "items": {"type": "integer"}, "minItems": 100}
    endless = Tool("count", "Count.", {"type": "object", "properties": {"n": numbers}, "required": ["n"]}, True)
    assert mind_for(spec, 8).respond(asking("Go."), [endless]).stop == "length"
    filled = mind_for(spec).respond(asking("word " * (WINDOW_TOKENS - 100)), [endless])
    assert filled.stop == "overflow"
    assert filled.completion_tokens > 0


def test_a_download_cut_short_is_bad_input(tmp_path):
    with GGUF.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(4_000_000))
    with pytest.raises(BadInput, match="cut short"):
        build_mind(f"llama:{tmp_path}/cut.gguf")
