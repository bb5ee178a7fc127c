import json
import re
import shutil

import pytest

from factory.audit.evidence import cost_of
from factory.errors import BadInput
from factory.minds.completion import read_completion
from factory.prices import DEFAULT_MODEL, Price, listed_price
from factory.report.run.verdict import spending_of
from factory.settings import Settings
from factory.simulation.fork import fork
from factory.simulation.record.comparison import given_differences
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import Amendment
from factory.transcript.mind import Reply
from factory.world.events import TurnEnded
from factory.world.ledger import Ledger, Usage
from tests.puppets import play
from tests.settings.promises import covers, notes
from tests.support import events, factory

OWN = {"price.input": 2, "price.cache_read": 0.5, "price.cache_write": 4, "price.output": 10}


def turn(prompt, cached, written, completion):
    counts = {"prompt_tokens": prompt, "cached_tokens": cached, "written_tokens": written}
    rest = {"agent": "a", "session": "a-1", "message": {}, "category": "work", "stop": "done", "seconds": 1}
    return TurnEnded(**counts, completion_tokens=completion, **rest)


def test_a_bill_worked_out_by_hand():
    """50,000 written at $4, 2,000 plain at $2, 50,500 read at $0.50 and 1,500 of output at $10 a million."""
    team = Ledger([turn(50_000, 0, 50_000, 500), turn(52_500, 50_500, 0, 1_000)]).team
    assert team.usage == Usage(input=2_000, cache_read=50_500, cache_write=50_000, output=1_500)
    assert team.dollars(Settings().changed(OWN).price) == pytest.approx(0.2 + 0.004 + 0.02525 + 0.015)


def test_a_long_prompt_pays_the_higher_price_on_all_of_its_call_unless_the_prices_are_the_users():
    long = Usage(input=200_001, output=1_000)
    assert long.dollars(Price()) == pytest.approx(0.200001 * 6 + 0.0225)
    assert long.dollars(Settings().changed(OWN).price) == pytest.approx(0.200001 * 2 + 0.01)


@covers("price")
def test_a_runs_dollars_are_its_tokens_at_the_prices_in_its_manifest(run):
    played = run(**OWN)
    summary, price = played.summary, json.loads((played.path / "manifest.json").read_text())["settings"]["price"]
    for usage, dollars in ((summary.usage, summary.dollars), (summary.learner_usage, summary.learner_dollars)):
        assert dollars == pytest.approx(sum(price[kind] * tokens for kind, tokens in usage.items()) / 1e6)
    assert (price["output"], summary.price_model) == (10, "own") and summary.learner_dollars > 0


@covers("price_model")
def test_a_model_brings_its_listed_prices_and_is_one_difference(run):
    usual, other = run(), run(price_model="claude-opus-4-1")
    assert other.summary.dollars == pytest.approx(5 * usual.summary.dollars)
    assert list(given_differences(usual, other)) == ["price_model"]
    assert listed_price(DEFAULT_MODEL) == Price()
    assert listed_price("gpt-4o").cache_write == listed_price("gpt-4o").input
    with pytest.raises(BadInput, match=r"does not know 'no-such-model'[^$]*price\.input"):
        run(price_model="no-such-model")


def test_every_token_is_counted_once_and_alike_everywhere_also_in_a_killed_run(hub, tmp_path):
    killed = shutil.copytree(hub.path, tmp_path / "killed", ignore=shutil.ignore_patterns("result.json", "agents"))
    (killed / "events.jsonl").write_bytes(b"".join(hub.log_path.read_bytes().splitlines(keepends=True)[:-1]))
    turns, usage = events(hub, "turn-end"), hub.summary.usage
    assert sum(usage.values()) == sum(turn.prompt_tokens + turn.completion_tokens for turn in turns)
    assert sum(hub.summary.tokens.values()) == sum(usage.values()) - usage["cache_read"] == cost_of(turns).tokens
    for run in (hub, RunFolder(killed)):
        assert (run.summary.tokens, run.summary.dollars) == (hub.summary.tokens, hub.summary.dollars)
        assert spending_of(run).team_tokens == cost_of(turns).tokens


def test_with_no_cache_the_prompts_are_plain_input(run):
    usage = play(run, {"lead": [notes(2)]}, prompt_cache_seconds=0).summary.usage
    assert usage["input"] > 0 == usage["cache_read"] == usage["cache_write"]


def test_what_a_real_model_reports_stands_beside_the_simulated(run):
    usage = {"prompt_tokens": 5_000, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 4_000}}
    reply = read_completion({"choices": [{"message": {"content": "Done."}}], "usage": usage}, [], None, None)
    summary = play(run, {"lead": [[reply]]}).summary
    assert summary.reported_usage == {"input": 1_000, "cache_read": 4_000, "cache_write": 0, "output": 20}
    assert summary.usage == {"input": 0, "cache_read": 0, "cache_write": 5_000, "output": 20}
    assert run().summary.reported_usage is None


@covers("max_dollars")
def test_the_run_ends_at_the_turn_that_passes_its_dollars(run):
    costly = [Reply(calls=(call,), completion_tokens=10_000) for call in notes(6)]
    summary = play(run, {"lead": [costly]}, max_dollars=0.25, **OWN).summary
    assert (summary.outcome, summary.turns) == ("budget", 3) and "max_dollars" in summary.reason
    assert play(run, {"lead": [costly]}, max_dollars=0).summary.turns == 0
    assert Settings().changed({"max_dollars": "off", "max_tokens": "Off"}) == Settings()


def test_the_fork_that_a_spent_budget_suggests_goes_on_as_if_there_had_been_none(run, tmp_path):
    said = factory("run", "greeter", "--set", "max_dollars=0.2", "--out", "capped", cwd=tmp_path).stdout
    advice = re.search("factory (fork .*) --set max_dollars=", said)[1].split()
    figures = json.loads(factory(*advice, "--set", "max_dollars=off", "--out", "on", "--json", cwd=tmp_path).stdout)
    assert (figures["outcome"], figures["dollars"]) == ("done", run().summary.dollars)


def test_lead_time_is_the_mean_from_a_needs_arrival_to_its_close(hub):
    closed = {event.need: event.t for event in events(hub, "delivery")}
    leads = [closed[need.need] - need.t for need in events(hub, "need")]
    assert hub.summary.lead_seconds == pytest.approx(sum(leads) / 3)


@pytest.mark.parametrize(("model", "read", "write"), [(DEFAULT_MODEL, 1, 12.5), ("gpt-5", 1, 10)])
def test_the_caches_prices_follow_a_price_for_input(model, read, write):
    price = Settings().changed({"price_model": model, "price.input": "10"}).price
    assert (price.cache_read, price.cache_write, price.long_cache_write) == (read, write, None)
    assert price.output == listed_price(model).output


def test_a_model_that_is_not_listed_can_be_given_its_four_prices():
    settings = Settings().changed({"price_model": "my-model", **OWN})
    assert (settings.price_model, settings.price.cache_write) == ("my-model", 4)


def test_a_server_cannot_report_more_cached_tokens_than_it_was_sent():
    usage = {"prompt_tokens": 50, "prompt_tokens_details": {"cached_tokens": 90, "cache_write_tokens": 7}}
    reply = read_completion({"choices": [{"message": {"content": "Done."}}], "usage": usage}, [], None, None)
    assert (reply.cached_tokens, reply.written_tokens) == (50, 0)


def test_a_fork_that_changes_prices_holds_its_whole_bill_to_the_limit(run, host, tmp_path):
    capped = run(max_dollars=0.3)
    at = events(capped, "turn-start")[-6].seq
    cheaper = fork(capped.path, Amendment(at=at, settings={"price.output": 1}), tmp_path / "cheaper", host).summary
    assert (capped.summary.outcome, cheaper.outcome) == ("budget", "done") and cheaper.dollars < 0.3


def test_the_limit_goes_by_the_models_own_cache_where_that_is_reported(run):
    uncached = [Reply(calls=(call,), prompt_tokens=50_000, completion_tokens=1, cached_tokens=0) for call in notes(9)]
    summary = play(run, {"lead": [uncached]}, max_dollars=0.4).summary
    assert (summary.outcome, summary.turns) == ("budget", 3)
    assert summary.dollars < 0.4 < summary.reported_dollars
