"""The minds that go through a provider's library, one call at a time."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from factory.cli.main import main
from factory.errors import BadInput
from factory.minds.refusals import warn_once
from factory.minds.spec import build_mind
from factory.transcript.messages import Message, Reasoning, Text, ToolCall
from factory.transcript.mind import MindUnavailable
from tests.minds.providers import KEY, Anthropic, Responses, pointed_at, serving
from tests.minds.scripted import BASH, DROP, HELLO, error, scripted

CLAUDE, GPT = "anthropic:claude-test", "responses:gpt-test"
AT_ONCE = [("retry-after-ms", "1")]
USE = {"type": "tool_use", "id": "toolu_1", "name": "bash", "input": {"command": "rm -r build"}}


def message(*blocks, stop="end_turn", **more):
    return 200, {"content": list(blocks), "stop_reason": stop, **more}


def response(*parts, status="completed", **more):
    return 200, {"output": [{"type": "message", "role": "assistant", "content": list(parts)}], "status": status, **more}


HI = {CLAUDE: message({"type": "text", "text": "hi"}), GPT: response({"type": "output_text", "text": "hi"})}
both = pytest.mark.parametrize("spec", HI)


def ask(spec, *answers, messages=HELLO, tools=(BASH,), **fields):
    with scripted(*answers) as (url, requests), pointed_at(url):
        return build_mind(spec, request_fields=fields).respond(messages, tools), requests


def turn(mind, context, tools=(BASH,)):
    reply = mind.respond(context, tools)
    calls = [replace(call, id=f"c{len(context):08}", output="a.py") for call in reply.calls]
    return [*context, Message("assistant", (Text(reply.text), *calls), reasoning=reply.reasoning)]


@both
def test_a_passing_fault_is_retried(spec):
    reply, requests = ask(spec, (*error(529, "Overloaded"), AT_ONCE), (*error(429, "Slow down"), AT_ONCE), HI[spec])
    assert (reply.text, len(requests)) == ("hi", 3)


@both
def test_a_wait_that_the_provider_asks_for_is_told_in_its_words(spec, monkeypatch, caplog):
    pauses = []
    monkeypatch.setattr("factory.minds.retries.time.sleep", pauses.append)
    assert ask(spec, (*error(429, "Slow down"), [("Retry-After", "40")]), HI[spec])[0].text == "hi"
    assert pauses == [40] and "a wait of 40s" in caplog.text and "Slow down" in caplog.text


@both
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((*error(429, "Daily limit"), [("Retry-After", "3600")]), "a wait of 1h 00m.*Daily limit"),
        ((*error(429, "Daily limit"), [("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT")]), "a wait of.*Daily limit"),
        (error(429, "Check your plan", code="insufficient_quota"), "Check your plan"),
        ((*error(500, "Hopeless"), [("x-should-retry", "false")]), "Hopeless"),
    ],
)
def test_a_fault_that_will_not_pass_soon_is_not_tried_again(spec, answer, words):
    with pytest.raises(MindUnavailable, match=words):
        ask(spec, answer, HI[spec])


def test_a_response_that_failed_on_the_servers_side_is_tried_again():
    failed = response(status="failed", error={"code": "server_error", "message": "Something went wrong."})
    assert ask(GPT, failed, HI[GPT])[0].text == "hi"


@both
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((*error(529, "Overloaded"), AT_ONCE), "HTTP 529.*Overloaded"),
        (error(401, f"Bad key {KEY}"), r"Bad key \[key\].*_API_KEY"),
        (error(200, "The upstream failed"), "The upstream failed"),
        ((200, {"hello": KEY}), r"no reply in it.*\[key\]"),
        ((200, "<html>"), "<html>"),
        (DROP, "cannot reach http://127.0.0.1"),
    ],
)
def test_a_lasting_fault_makes_the_mind_unavailable(spec, answer, words, monkeypatch):
    monkeypatch.setattr("factory.minds.hosted.library.BACKOFF_SECONDS", ())
    with pytest.raises(MindUnavailable, match=words):
        ask(spec, answer)


@pytest.mark.parametrize(
    ("spec", "answer", "words"),
    [
        (CLAUDE, message(stop="refusal", stop_details={"explanation": "Looks like malware."}), "Looks like malware"),
        (GPT, response({"type": "refusal", "refusal": "I will not."}), "I will not"),
        (GPT, response(status="incomplete", incomplete_details={"reason": "content_filter"}), "content_filter"),
    ],
)
def test_a_withheld_reply_is_not_the_agents(spec, answer, words):
    with pytest.raises(MindUnavailable, match=words):
        ask(spec, answer)


@pytest.mark.parametrize(
    ("spec", "answer", "stop"),
    [
        (CLAUDE, error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "overflow"),
        (CLAUDE, message(USE, stop="model_context_window_exceeded"), "overflow"),
        (GPT, error(400, "Your input is long.", code="context_length_exceeded"), "overflow"),
        (GPT, response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}), "length"),
    ],
)
def test_a_full_window_and_a_full_reply_are_told_apart(spec, answer, stop):
    assert ask(spec, answer)[0].stop == stop


def test_a_call_that_was_cut_off_is_malformed_and_so_does_not_run():
    whole, cut = ask(CLAUDE, message(USE, USE | {"id": "toolu_2"}, stop="max_tokens"))[0].calls
    assert whole.malformed is None and cut.malformed and not cut.arguments


def test_a_prompts_tokens_include_those_of_the_cache():
    of_claude = {"input_tokens": 10, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}
    of_gpt = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 70, "cache_write_tokens": 20}}
    for spec, usage in ((CLAUDE, of_claude), (GPT, of_gpt)):
        reply, _ = ask(spec, (200, HI[spec][1] | {"usage": usage | {"output_tokens": 5}}))
        assert (reply.prompt_tokens, reply.cached_tokens, reply.written_tokens, reply.completion_tokens) == (
            100,
            70,
            20,
            5,
        )


@both
def test_what_json_cannot_hold_is_still_sent(spec):
    odd = Message("assistant", (ToolCall("c1", "bash", {"n": float("nan")}, "half a pair: \ud83d"),))
    assert "half a pair: ?" in json.dumps(ask(spec, HI[spec], messages=[*HELLO, odd])[1])


@both
def test_the_users_fields_are_added_and_can_take_ours_away(spec):
    _, (request,) = ask(spec, HI[spec], temperature=0.5, max_tokens=None, store=None)
    assert request["temperature"] == 0.5 and not {"max_tokens", "store"} & request.keys()


def test_the_users_cache_control_takes_the_place_of_every_mark():
    hour = {"type": "ephemeral", "ttl": "1h"}
    _, (request,) = ask(CLAUDE, HI[CLAUDE], cache_control=hour)
    assert request["system"][-1]["cache_control"] == request["messages"][-1]["content"][-1]["cache_control"] == hour
    assert "cache_control" not in json.dumps(ask(CLAUDE, HI[CLAUDE], cache_control=None)[1])


def test_claudes_cache_is_found_again_behind_a_turn_of_many_calls():
    many = Message("assistant", tuple(ToolCall(f"c{n}", "bash", {}, "ok") for n in range(15)))
    with serving(Anthropic()) as spec:
        mind = build_mind(spec)
        first = mind.respond(HELLO, [BASH])
        assert mind.respond([*HELLO, many], [BASH]).cached_tokens == first.prompt_tokens


def test_after_a_change_claude_loses_only_the_thinking_that_came_before_it():
    with serving(provider := Anthropic()) as spec:
        mind = build_mind(spec)
        _, *kept = turn(mind, HELLO)
        context = turn(mind, [Message("system", (Text("You are new."),)), *kept])
        turn(mind, [*context, HELLO[1]])
    kinds = [turn["content"][0]["type"] for turn in provider.answered[-1]["messages"][1::2]]
    assert (kinds, len(provider.refusals)) == (["tool_use", "thinking"], 1)


@pytest.mark.parametrize(("kind", "secret"), [(Anthropic, '"signature": "'), (Responses, '"encrypted_content": "')])
def test_reasoning_that_the_server_refused_is_never_sent_again_and_newer_reasoning_is(kind, secret):
    with serving(provider := kind()) as spec:
        mind = build_mind(spec)
        *context, reply = turn(mind, HELLO)
        spoilt = json.loads(json.dumps(reply.reasoning.content).replace(secret, f"{secret}x"))
        context.append(replace(reply, reasoning=Reasoning(spec, spoilt)))
        for _ in range(3):
            context = [*turn(mind, context), HELLO[1]]
    assert len(provider.refusals) == 1
    assert [json.dumps(request).count(secret) for request in provider.answered[1:]] == [0, 1, 2]


def test_a_required_tool_is_forced_where_it_can_be_and_else_asked_for():
    refusal, required = (
        error(400, "Thinking may not be enabled when tool_choice forces tool use."),
        replace(BASH, required=True),
    )
    _, (forced, asked) = ask(CLAUDE, refusal, HI[CLAUDE], tools=[required])
    assert forced["tool_choice"] == {"type": "any"} and "tool_choice" not in asked
    assert "bash" in asked["messages"][-1]["content"][-1]["text"]
    assert ask(GPT, HI[GPT], tools=[required])[1][0]["tool_choice"] == "required"


def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning():
    _, requests = ask(GPT, error(400, "Encrypted content is not supported with this model.", param="include"), HI[GPT])
    assert ["include" in request for request in requests] == [True, False]


@pytest.mark.parametrize(("spec", "name"), [(CLAUDE, "ANTHROPIC"), (GPT, "OPENAI")])
def test_a_missing_key_or_a_faulty_url_is_named_and_nothing_is_sent(spec, name):
    with scripted(HI[spec]) as (url, requests), pointed_at(url):
        os.environ[f"{name}_BASE_URL"] = "me:secret@localhost"
        with pytest.raises(BadInput, match=f"^{name}_BASE_URL must be a URL[^@]*$"):
            build_mind(spec)
        os.environ.update({f"{name}_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": ""})
        with pytest.raises(MindUnavailable, match=f"{name}_API_KEY"):
            build_mind(spec)
    assert not requests


def said_by_run(folder, capsys, mind, *options, **environment):
    with scripted(error(401, "Bad key.")) as (url, _), pointed_at(url):
        os.environ.update(environment)
        assert main(["run", "greeter", "--mind", mind, "--no-sandbox", f"--out={folder}/run", *options]) == 2
    return capsys.readouterr().err


def test_a_run_with_no_key_makes_no_folder(tmp_path, capsys):
    assert "OPENAI_API_KEY" in said_by_run(tmp_path, capsys, GPT, OPENAI_API_KEY="")
    assert not (tmp_path / "run").exists()


def test_a_run_that_failed_at_its_first_call_is_not_worth_a_fork(tmp_path, capsys):
    said = said_by_run(tmp_path, capsys, GPT)
    assert "factory resume" in said and "factory fork" not in said


@pytest.mark.parametrize("given", ["seed=1", "price_model=claude-opus-4-1", "price.input=9"])
def test_a_model_that_would_be_budgeted_at_anothers_prices_is_warned_of(given, tmp_path, capsys):
    warn_once.cache_clear()
    said = said_by_run(tmp_path, capsys, "anthropic:claude-opus-4-1", "--set", given)
    assert ("--set price_model=claude-opus-4-1" in said) == (given == "seed=1")


def test_without_the_extras_a_url_still_serves_and_a_hosted_mind_says_what_to_install(tmp_path):
    program = "import sys; sys.modules.update(anthropic=None, openai=None); import factory.__main__"

    def factory(*arguments):
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)

    with scripted(error(400, "Reached.")) as (url, _), pointed_at(url):
        assert "Reached." in factory("doctor", "--mind", f"openai:{url}").stdout
        refused = factory("run", "greeter", "--mind", CLAUDE, "--out", tmp_path / "run")
    assert refused.returncode and "pip install '.[anthropic]'" in refused.stderr and "Traceback" not in refused.stderr
    assert not (tmp_path / "run").exists()


@both
def test_an_error_under_status_200_is_treated_as_its_code(spec):
    assert ask(spec, error(200, "Busy", code=503), HI[spec])[0].text == "hi"


def test_thinking_is_off_until_a_tool_loop_that_began_without_it_ends():
    provider, enabled = Anthropic(), {"type": "enabled", "budget_tokens": 1024}

    def in_manual_mode(request):
        *_, reply, last = request["messages"]
        if "thinking" in request and last["content"][-1]["type"] == "tool_result" and "signature" not in str(reply):
            return error(
                400, "When `thinking` is enabled, a final `assistant` message must start with a thinking block"
            )
        return provider(request)

    with scripted(in_manual_mode) as (url, _), pointed_at(url):
        mind = build_mind(CLAUDE, request_fields={"thinking": enabled})
        context = turn(mind, [*HELLO, Message("assistant", (ToolCall("c1", "bash", {}, "a.py"),))])
        turn(mind, turn(mind, [*context, HELLO[1]]))
    assert [request.get("thinking") for request in provider.answered] == [None, enabled, enabled]
