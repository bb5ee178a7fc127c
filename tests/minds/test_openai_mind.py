import json
from dataclasses import replace

import pytest

from factory.minds.openai.mind import OpenAIMind
from factory.transcript.messages import Message, ToolCall
from factory.transcript.mind import MindUnavailable, Reply
from tests.minds.scripted import BASH, DROP, HELLO, completion, error, scripted

LS = json.dumps({"tool": "bash", "arguments": {"command": "ls"}})


def ask(url, messages=HELLO, tools=(BASH,), model=""):
    return OpenAIMind(url, model, backoff_seconds=(0, 0, 0)).respond(messages, tools)


def llama_server(tools):
    properties = {
        "chat_template_caps": {"supports_tool_calls": tools},
        "default_generation_settings": {"n_ctx": 1024},
    }
    return {"/v1/models": {"data": [{"id": "m.gguf", "owned_by": "llamacpp"}]}, "/props": properties}


@pytest.mark.parametrize("fault", [error(429, "slow down"), error(503, "loading"), error(200, "upstream"), DROP])
def test_a_passing_fault_is_retried(fault):
    with scripted(fault, fault, completion("hi")) as (url, requests):
        assert ask(url) == Reply("hi", (), 10, 2)
    assert len(requests) == 3


def test_pauses_grow_and_heed_retry_after(monkeypatch):
    pauses = []
    monkeypatch.setattr("factory.minds.retries.time.sleep", pauses.append)
    with scripted(DROP, DROP, (*error(429, "later"), [("Retry-After", "7")]), completion()) as (url, _):
        OpenAIMind(url).respond(HELLO, [])
    assert pauses == [0.25, 0.5, 7]


@pytest.mark.parametrize("fault", [error(500, "broken"), DROP, (200, {"choices": []})])
def test_a_lasting_fault_makes_the_mind_unavailable(fault):
    with scripted(fault) as (url, _), pytest.raises(MindUnavailable, match=url):
        ask(url)


def test_the_key_is_sent_and_never_repeated(monkeypatch):
    monkeypatch.setenv("FACTORY_API_KEY", "sk-secret")
    with (
        scripted(error(401, "bad key sk-secret")) as (url, requests),
        pytest.raises(MindUnavailable) as raised,
    ):
        ask(url)
    assert [request["authorization"] for request in requests] == ["Bearer sk-secret"]
    assert "sk-secret" not in str(raised.value)
    assert "FACTORY_API_KEY" in str(raised.value)


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "any wording", type="exceed_context_size_error"),
        error(400, "any wording", code="context_length_exceeded"),
        (400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        error(500, "Context size has been exceeded."),
        completion("half a th", "length", usage=(1000, 24)),
    ],
)
def test_every_form_of_overflow_is_an_overflow(answer):
    with scripted(answer, pages=llama_server(tools=True)) as (url, _):
        assert ask(url).stop == "overflow"


def test_the_output_limit_is_not_an_overflow():
    with scripted(completion("long", "length", usage=(100, 50)), pages=llama_server(tools=True)) as (url, _):
        assert ask(url) == Reply("long", (), 100, 50, "length")


def test_a_request_failed_by_the_shared_pool_is_tried_again():
    with scripted(error(500, "Context size has been exceeded."), completion("hi")) as (url, _):
        assert ask(url).text == "hi"


def test_a_template_without_tools_gets_them_as_a_schema():
    with scripted(completion(LS), pages=llama_server(tools=False)) as (url, requests):
        (call,) = ask(url).calls
    (request,) = requests
    assert (call.name, call.arguments) == ("bash", {"command": "ls"})
    assert "tools" not in request
    assert request["response_format"]["type"] == "json_object"
    assert BASH.description in request["messages"][0]["content"]


def test_a_server_that_refuses_tools_is_offered_them_only_once():
    with scripted(error(400, "tiny does not support tools"), completion(LS)) as (url, requests):
        mind = OpenAIMind(url)
        assert [mind.respond(HELLO, [BASH]).calls[0].name for _ in range(2)] == ["bash", "bash"]
    assert ["tools" in request for request in requests] == [True, False, False]


def test_an_ignored_required_tool_is_asked_for_again_and_both_calls_are_counted():
    with scripted(completion("chat"), completion('{"command": "ls"}')) as (url, requests):
        reply = ask(url, tools=[replace(BASH, required=True)])
    assert reply.calls[0].arguments == {"command": "ls"}
    assert (reply.prompt_tokens, reply.completion_tokens) == (20, 4)
    assert requests[1]["response_format"]["json_schema"]["schema"] == BASH.parameters


def test_rejected_fields_are_renamed_or_left_out():
    refusals = error(400, "Use 'max_completion_tokens' instead."), error(422, "unknown field: seed")
    with scripted(*refusals, completion()) as (url, requests):
        ask(url)
    assert requests[-1]["max_completion_tokens"] == 4096
    assert not {"max_tokens", "seed"} & requests[-1].keys()


def test_missing_ids_and_usage_are_filled_in():
    calls = [{"function": {"name": "bash", "arguments": a}} for a in ({"command": "ls"}, "{oops")]
    with scripted(completion(None, usage=None, tool_calls=calls)) as (url, _):
        reply = ask(url)
    assert len({call.id for call in reply.calls} - {""}) == 2
    assert reply.calls[1].malformed == "{oops"
    assert reply.prompt_tokens == sum(message.tokens for message in HELLO)
    assert reply.completion_tokens > 0


def test_a_past_malformed_call_is_sent_as_valid_json():
    past = Message("assistant", (ToolCall("1", "bash", {}, output="not JSON", malformed="{oops"),))
    with scripted(completion()) as (url, requests):
        ask(url, [*HELLO, past])
    sent = requests[0]["messages"][2]["tool_calls"][0]["function"]["arguments"]
    assert json.loads(sent) == {"malformed": "{oops"}


def test_a_call_that_the_server_cannot_parse_is_an_empty_reply():
    with scripted(error(500, "Failed to parse input at pos 12")) as (url, requests):
        reply = ask(url)
    assert (reply.text, reply.calls, reply.stop, len(requests)) == ("", (), "done", 1)


@pytest.mark.parametrize(("named", "sent"), [("", "first"), ("second", "second")])
def test_the_model_is_the_named_one_or_the_first_listed(named, sent):
    pages = {"/v1/models": {"data": [{"id": "first"}, {"id": "second"}]}}
    with scripted(completion(), pages=pages) as (url, requests):
        ask(url, model=named)
    assert [request["model"] for request in requests] == [sent]


@pytest.mark.parametrize(
    "words",
    [
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "The number of tokens to keep from the initial prompt is greater than the context length.",
        "invalid params, context window exceeds limit",
        "Your request exceeded model token limit: 262144",
        "prompt too long; exceeded max context length by 100 tokens",
        "Range of input length should be [1, 30720]",
    ],
)
def test_a_hosted_overflow_is_an_overflow_and_the_user_hears_the_servers_words(words, caplog):
    with scripted(error(400, words)) as (url, _):
        assert ask(url).stop == "overflow"
    assert words in caplog.text


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (completion("", "content_filter"), "content_filter"),
        (completion("Half a", "error"), '"finish_reason": "error"'),
        (completion(None, refusal="I cannot help with that."), "I cannot help with that."),
        ((200, {"choices": [{"error": {"message": "Upstream is down"}, "message": {}}]}), "Upstream is down"),
    ],
)
def test_a_reply_that_the_provider_withheld_or_broke_off_is_not_the_agents(answer, words):
    with scripted(answer) as (url, _), pytest.raises(MindUnavailable, match=words):
        ask(url)


def test_a_templates_refusal_is_not_tried_again():
    with scripted(error(500, "Jinja Exception: No.")) as (url, requests), pytest.raises(MindUnavailable, match=r"No\."):
        ask(url)
    assert len(requests) == 1


def second_request(first_answer, *later_answers, pages=None):
    with scripted(first_answer, *later_answers, completion(), pages=pages) as (url, requests):
        reply = ask(url)
        calls = [replace(call, id=f"renamed0{n}", output="a.py") for n, call in enumerate(reply.calls)]
        ask(url, [*HELLO, Message("assistant", tuple(calls), reasoning=reply.reasoning)])
    return requests[-1]


def calls_with(*extras):
    return [{"id": f"x{n}", "function": {"name": "bash", "arguments": "{}"}, **more} for n, more in enumerate(extras)]


@pytest.mark.parametrize(
    "sent",
    [
        {"reasoning_content": "Hmm."},
        {"reasoning": "Hmm."},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "abc"}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]},
    ],
)
def test_reasoning_goes_back_under_the_key_that_it_came_by(sent):
    record = second_request(completion(tool_calls=calls_with({}), **sent))["messages"][2]
    assert record.items() >= sent.items() and record.keys() <= {"role", "content", "tool_calls", *sent}


def test_a_signature_stays_with_its_call_when_that_is_renamed():
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    first, second = second_request(completion(tool_calls=calls_with({}, signed)))["messages"][2]["tool_calls"]
    assert "extra_content" not in first and second.items() >= {"id": "renamed01", **signed}.items()


def test_a_server_that_refuses_its_own_reasoning_is_spared_it():
    refusal = error(400, "'messages.2': property 'reasoning' is unsupported")
    assert "Hmm" not in json.dumps(second_request(completion(tool_calls=calls_with({}), reasoning="Hmm."), refusal))


@pytest.mark.parametrize("is_told", [True, False])
def test_a_template_that_takes_one_call_a_turn_gets_a_turn_for_each(is_told):
    pages, refusals = llama_server(tools=True), [error(500, "This model only supports single tool-calls at once!")]
    pages["/props"]["chat_template_caps"]["supports_parallel_tool_calls"] = not is_told
    request = second_request(completion(tool_calls=calls_with({}, {})), *refusals * (not is_told), pages=pages)
    assert [record["role"] for record in request["messages"][2:]] == ["assistant", "tool", "assistant", "tool"]
    assert request["parallel_tool_calls"] is False


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}, (60, 30, 5)),
        ({"prompt_cache_hit_tokens": 64}, (64, 0, 5)),
        ({"cached_tokens": 32}, (32, 0, 5)),
        ({"total_tokens": 405}, (None, 0, 305)),
    ],
)
def test_the_cache_and_hidden_reasoning_are_counted_under_each_servers_name(usage, counts):
    status, document = completion(usage=(100, 5))
    document["usage"] |= usage
    with scripted((status, document)) as (url, _):
        reply = ask(url)
    assert (reply.cached_tokens, reply.written_tokens, reply.completion_tokens) == counts


def test_only_claude_behind_a_router_is_asked_to_cache():
    with scripted(completion()) as (url, requests):
        ask(url, model="anthropic/claude-sonnet-4.6")
        ask(url, model="qwen/qwen3")
    assert [request.get("cache_control") for request in requests] == [{"type": "ephemeral"}, None]


def test_a_field_of_the_users_is_never_dropped_to_please_a_server():
    with scripted(error(400, "unknown field: seed")) as (url, _), pytest.raises(MindUnavailable, match="seed"):
        OpenAIMind(url, fields={"seed": 7}).respond(HELLO, [])


def test_turning_a_models_reasoning_off_is_said(caplog):
    with scripted(error(400, "Function tools with reasoning_effort are not supported"), completion()) as (
        url,
        requests,
    ):
        ask(url, model="gpt-newest")
    assert requests[-1]["reasoning_effort"] == "none" and "responses:MODEL" in caplog.text


@pytest.mark.parametrize(
    ("answer", "tries"),
    [
        (error(200, "Insufficient credits", code=402), 1),
        ((200, {"choices": [{"error": {"message": "Insufficient credits", "code": "402"}}]}), 1),
        (error(200, "Slow down", code=429), 4),
        ((200, "<html>"), 4),
    ],
)
def test_a_failure_under_status_200_is_told_as_that_and_treated_as_its_code(answer, tries):
    with scripted(answer) as (url, requests), pytest.raises(MindUnavailable, match="HTTP 200"):
        ask(url)
    assert len(requests) == tries
