"""Whole runs against servers that hold us to their providers' rules."""

import json
import shutil
from contextlib import ExitStack
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import pytest

from factory.cli.main import main
from factory.cli.terminal.figures import print_run
from factory.errors import Interrupted
from factory.simulation.fork import fork
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import Amendment
from factory.simulation.replay import replay
from factory.simulation.running import resume, start
from factory.wording import dollars
from tests.minds.providers import (
    KEY,
    REASONING,
    STRICT,
    Anthropic,
    Chat,
    DeepSeek,
    Gemini,
    Mistral,
    Responses,
    pointed_at,
    serving,
    simulated,
)
from tests.minds.scripted import completion, error, scripted
from tests.support import events

# These bring every kind of request, and every order of turns.
CROWDED = {"shape": "long-running", "window_tokens": 4_500, "learning": "self", "keep_outputs": 2, "max_turns": 30}
# With one slot, requests reach a server in the same order every time.
IN_ORDER = {"slots": 1, "learning": "none"}
MARKS = ("I thought of", '"signature"', '"encrypted_content"')


def reasoning_in(request):
    return sum(json.dumps(request).count(mark) for mark in MARKS)


def replies_with_calls_in(request):
    if "input" in request:
        kinds = [item.get("type") for item in request["input"]]
        return list(pairwise(kinds)).count(("function_call", "function_call_output"))
    return sum("tool_calls" in turn or '"tool_use"' in json.dumps(turn) for turn in request["messages"])


@pytest.fixture(scope="module")
def delivered(run):
    """By kind of provider: a server that stays up, and a whole run on it."""
    with ExitStack() as servers:

        @cache
        def on(kind):
            url, _ = servers.enter_context(scripted(provider := kind(simulated())))
            with pointed_at(url):
                played = run(mind=provider.spec_at(url), shape="long-running", **IN_ORDER)
            return SimpleNamespace(provider=provider, url=url, run=played, refusals=list(provider.refusals))

        yield on


@pytest.mark.parametrize("kind", STRICT)
def test_a_need_is_delivered_and_no_key_or_reasoning_strays(kind, delivered):
    played = delivered(kind).run
    assert (played.summary.outcome, played.summary.criteria_met) == ("done", 2)
    assert len(delivered(kind).refusals) <= 2, "what a refusal shows is remembered"
    assert not any(KEY.encode() in path.read_bytes() for path in played.path.rglob("*") if path.is_file())
    assert not any(mark in path.read_text() for path in (played.path / "sessions").iterdir() for mark in MARKS)


@pytest.mark.parametrize("kind", [DeepSeek, Gemini, Mistral, Anthropic, Responses])
def test_a_crowded_session_breaks_no_rule_and_replays_with_no_server(kind, run, host):
    with serving(kind(simulated())) as mind:
        played = run(mind=mind, **CROWDED)
    assert played.summary.compactions and events(played, "mask") and played.summary.seconds["consolidating"]
    assert replay(played.path, host).first_difference is None


@pytest.mark.parametrize("kind", REASONING)
def test_a_run_without_credit_stops_in_the_providers_words_and_goes_on_with_its_reasoning(kind, host, tmp_path):
    provider = kind(simulated())
    provider.credit = 7
    with serving(provider) as mind:
        with pytest.raises(Interrupted, match=r"HTTP 402.*credit balance is too low[^$]*factory resume"):
            start("greeter", {"mind": mind, "max_turns": 12, **IN_ORDER}, tmp_path / "run", host=host)
        provider.credit = 100
        assert resume(tmp_path / "run", host).summary.turns == len(provider.answered) == 12
    assert any(map(reasoning_in, provider.answered[7:]))
    assert all(reasoning_in(request) >= replies_with_calls_in(request) for request in provider.answered)


def first_request_of_a_fork(parent, onto, host, folder):
    """Forks in the middle of a session."""
    turn = next(turn for turn in events(parent, "turn-start") if turn.context[-1][-1] > 5)
    before = len(onto.provider.answered)
    settings = {"mind": onto.provider.spec_at(onto.url), "max_turns": 14}
    with pointed_at(onto.url):
        fork(parent.path, Amendment(at=turn.seq, settings=settings), folder, host)
    return onto.provider.answered[before]


@pytest.mark.parametrize("kind", REASONING)
def test_a_fork_has_the_reasoning_of_its_past_from_the_log_alone(kind, delivered, host, tmp_path):
    parent = shutil.copytree(delivered(kind).run.path, tmp_path / "parent", symlinks=True)
    (parent / "replies.jsonl").unlink()
    request = first_request_of_a_fork(RunFolder(parent), delivered(kind), host, tmp_path / "fork")
    assert reasoning_in(request) >= replies_with_calls_in(request) > 2


@pytest.mark.parametrize(
    ("first", "second"), [(DeepSeek, Mistral), (Anthropic, Gemini), (Gemini, DeepSeek), (Responses, Anthropic)]
)
def test_a_fork_to_another_model_gives_it_none_of_the_firsts_reasoning(first, second, delivered, host, tmp_path):
    request = first_request_of_a_fork(delivered(first).run, delivered(second), host, tmp_path / "fork")
    assert reasoning_in(request) == 0 < replies_with_calls_in(request)


@pytest.mark.parametrize("kind", [Anthropic, Responses])
def test_most_of_a_prompt_is_read_from_the_providers_cache(kind, delivered):
    usage = delivered(kind).run.summary.reported_usage
    assert usage["cache_read"] > 3 * (usage["input"] + usage["cache_write"])


def test_groqs_limit_on_tokens_a_minute_stops_the_run_and_loses_no_session(host, tmp_path):
    words = "Request too large for model on tokens per minute (TPM): Limit 6000, Requested 9000"
    with (
        scripted(error(413, words, code="rate_limit_exceeded")) as (url, requests),
        pytest.raises(Interrupted, match="Limit 6000, Requested 9000"),
    ):
        start("greeter", {"mind": f"openai:{url}"}, tmp_path / "run", host=host)
    assert len(requests) == 1
    assert not events(RunFolder(tmp_path / "run"), "turn-end")


def test_a_reply_that_is_all_thinking_stops_the_run_and_the_advised_fork_goes_on(host, tmp_path):
    provider = Chat(simulated())

    def thinks_long(request):
        if len(provider.answered) >= 7 and request["max_tokens"] < 9_000:
            return completion("", "length", usage=(900, request["max_tokens"]), reasoning_content="Hmm.")
        return provider(request)

    with scripted(thinks_long) as (url, _), pointed_at(url):
        with pytest.raises(Interrupted, match=r"all 4,096 tokens.*max_reply_tokens") as stopped:
            start("greeter", {"mind": f"openai:{url}", "max_turns": 12, **IN_ORDER}, tmp_path / "run", host=host)
        at = int(str(stopped.value).partition(" --at ")[2].split()[0])
        forked = fork(tmp_path / "run", Amendment(at=at, settings={"max_reply_tokens": 9_000}), tmp_path / "fork", host)
    assert len(provider.answered) == forked.summary.turns == 12


def test_a_count_of_only_some_turns_is_not_the_teams_bill(run, capsys):
    with serving(provider := Anthropic(simulated())) as mind:
        played = run(minds={"lead": mind}, max_turns=12, **IN_ORDER)
    assert (played.summary.reported_usage, played.summary.reported_dollars) == (None, None)
    print_run(played, as_json=False)
    assert f"only {len(provider.answered)} of 12 turns" in capsys.readouterr().out


def test_a_report_prices_the_models_own_count(delivered, tmp_path):
    played = delivered(Anthropic).run
    assert main(["report", str(played.path), f"--out={tmp_path}/pages"]) == 0
    row = (tmp_path / "pages/index.html").read_text().partition("as its model reported")[2].partition("</tr>")[0]
    assert dollars(played.summary.reported_dollars) in row


def test_a_run_says_which_model_the_server_chose(run, capsys):
    pages = {"/v1/models": {"data": [{"id": "/home/me/qwen.gguf"}]}}
    with scripted(Chat(simulated()), pages=pages) as (url, _), pointed_at(url):
        played = run(mind=f"openai:{url}", max_turns=2, **IN_ORDER)
    print_run(RunFolder(played.path), as_json=False)
    assert "mind: openai (qwen.gguf)," in capsys.readouterr().out
