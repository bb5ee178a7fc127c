"""The bill of sessions and its repricing, against sums worked out here."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.calibration.sessions import (
    DAY,
    DAY_DOLLARS,
    HOUR_WRITE,
    INPUT,
    MODEL,
    OUTPUT,
    READ,
    START,
    WRITE,
    Call,
    calibrated,
    claude_code,
    pi,
)

in_each_format = pytest.mark.parametrize("written", [claude_code, pi])


def tokens_by_part(path):
    return {name: part.tokens for name, part in calibrated(path).measured.bill.parts.items() if part.tokens}


@in_each_format
def test_each_token_is_in_the_part_that_caused_it(written, tmp_path):
    bill = calibrated(written(tmp_path / "day.jsonl", DAY)).measured.bill
    expected = {
        "prefix": (3, 3 * 10_000, READ),
        "history": (1, 100, READ),
        "cold_starts": (1, 10_100, WRITE),
        "compactions": (1, 500, WRITE),
        "misses_after_pauses": (1, 11_000, WRITE),
        "other_misses": (1, 12_000 - 10_000, WRITE),
        "new_input": (3, 900 + 1_000 + 1_000, WRITE),
        "output": (5, 500, OUTPUT),
    }
    assert {name: (part.turns, part.tokens, part.dollars) for name, part in bill.parts.items()} == {
        name: (turns, tokens, approx(tokens * price / 1e6)) for name, (turns, tokens, price) in expected.items()
    }
    assert (bill.dollars, bill.source) == (approx(DAY_DOLLARS), "price list")


@in_each_format
def test_a_recorded_cost_is_the_bill_whatever_the_list_says(written, tmp_path):
    calls = [Call(write=1_000, output=0, dollars=2), Call(read=1_000, output=0)]
    bill = calibrated(written(tmp_path / "day.jsonl", calls)).measured.bill
    assert (bill.recorded_dollars, bill.listed_dollars, bill.source) == (2, approx(1_000 * READ / 1e6), "both")
    assert bill.parts["cold_starts"].dollars == approx(2)


def test_a_model_with_no_price_is_named_and_not_taken_to_be_free(tmp_path):
    file = claude_code(tmp_path / "day.jsonl", [Call(fresh=1_000, model="homemade-7")])
    result = calibrated(file, prices=["1,0,0,10"])
    assert (result.measured.bill.source, result.measured.bill.unpriced_turns) == ("none", {"homemade-7": 1})
    assert result.repricing.prices == {"1,0,0,10": approx((1_000 * 1 + 100 * 10) / 1e6)}


def test_without_a_cache_what_is_sent_again_is_no_miss(tmp_path):
    file = pi(tmp_path / "day.jsonl", [Call(fresh=10_100), Call(fresh=11_000, pause=600)])
    expected = {"cold_starts": 10_100, "prefix": 10_000, "history": 100, "new_input": 900, "output": 200}
    assert tokens_by_part(file) == expected


def test_a_miss_after_a_change_of_model_is_not_blamed_on_the_pause(tmp_path):
    file = pi(tmp_path / "day.jsonl", [DAY[0], Call(write=11_000, pause=600, model="claude-haiku-4-5")])
    assert tokens_by_part(file) == {"cold_starts": 10_100, "other_misses": 10_100, "new_input": 900, "output": 200}


def test_an_aborted_call_neither_starts_a_session_nor_hides_a_pause(tmp_path):
    aborted = Call(output=0, pause=590)
    file = pi(tmp_path / "day.jsonl", [aborted, DAY[0], aborted, Call(write=11_000)])
    assert tokens_by_part(file)["misses_after_pauses"] == tokens_by_part(file)["cold_starts"] == 10_100
    assert calibrated(file).measured.bill.turns_without_usage == 2


def test_a_subagent_is_paid_for_but_is_no_session(tmp_path):
    claude_code(tmp_path / "day.jsonl", DAY)
    claude_code(tmp_path / "day/subagents/agent-1.jsonl", [Call(write=2_000)], agentId="1", sessionId="day")
    measured, its_cost = calibrated(tmp_path).measured, (2_000 * WRITE + 100 * OUTPUT) / 1e6
    assert (measured.figures.sessions, measured.figures.subagents, measured.figures.turns) == (1, 1, 6)
    assert (measured.bill.subagent_dollars, measured.bill.dollars) == approx((its_cost, DAY_DOLLARS + its_cost))


def test_the_call_that_writes_a_summary_is_part_of_its_compaction_or_else_estimated_apart(tmp_path):
    claude_code(tmp_path / "day.jsonl", DAY)
    assert calibrated(tmp_path).measured.bill.unrecorded["summaries"].dollars == approx(13_000 * READ / 1e6)
    summary = [Call(read=13_000, output=700)]
    claude_code(tmp_path / "day/subagents/agent-2.jsonl", summary, agentId="acompact-2", sessionId="day")
    bill = calibrated(tmp_path).measured.bill
    assert bill.parts["compactions"].dollars == approx((500 * WRITE + 13_000 * READ + 700 * OUTPUT) / 1e6)
    assert bill.unrecorded["summaries"].tokens == 0


def test_a_placeholder_for_the_output_is_billed_as_recorded_and_the_rest_estimated_apart(tmp_path):
    call = Call(write=1_000, output=1, said="s" * 3_994, arguments={})
    bill = calibrated(claude_code(tmp_path / "day.jsonl", [call])).measured.bill
    assert bill.dollars == approx((1_000 * WRITE + OUTPUT) / 1e6)
    assert bill.unrecorded["output"].tokens == (3_994 + len("Bash{}")) // 4 - 1


@in_each_format
def test_another_lifetime_changes_only_the_calls_after_a_pause_between_the_two(written, tmp_path):
    repriced = calibrated(written(tmp_path / "day.jsonl", DAY), lifetimes=[0, 60, 300, 3_600]).repricing.cache_seconds
    assert repriced == {
        0: approx((56_600 * INPUT + 500 * OUTPUT) / 1e6),
        60: approx(DAY_DOLLARS + 10_100 * (WRITE - READ) / 1e6),
        300: approx(DAY_DOLLARS),
        3_600: approx(((30_100 + 11_000) * READ + (26_500 - 11_000) * HOUR_WRITE + 500 * OUTPUT) / 1e6),
    }


@in_each_format
def test_sessions_that_paid_for_an_hour_are_repriced_without_its_surcharge(written, tmp_path):
    calls = [Call(write=10_000, is_for_an_hour=True), Call(read=10_000, write=1_000, pause=600, is_for_an_hour=True)]
    result = calibrated(written(tmp_path / "day.jsonl", calls), lifetimes=[300, 3_600])
    assert result.measured.bill.dollars == approx((11_000 * HOUR_WRITE + 10_000 * READ + 200 * OUTPUT) / 1e6)
    assert result.repricing.cache_seconds == {
        300: approx((21_000 * WRITE + 200 * OUTPUT) / 1e6),
        3_600: result.measured.bill.dollars,
    }


def test_another_price_list_prices_the_same_tokens(tmp_path):
    prices = calibrated(pi(tmp_path / "day.jsonl", DAY), prices=["1,2,3,4", "claude-haiku-4-5"]).repricing.prices
    assert prices["1,2,3,4"] == approx((30_100 * 2 + 26_500 * 3 + 500 * 4) / 1e6)
    assert prices["claude-haiku-4-5"] == approx(DAY_DOLLARS / 3)


def test_a_resumed_session_does_not_pay_again_for_the_turns_that_it_repeats(tmp_path):
    claude_code(tmp_path / "early/day.jsonl", DAY[:3])
    claude_code(tmp_path / "late/day.jsonl", DAY)
    result = calibrated(tmp_path)
    assert (result.measured.bill.dollars, result.files.repeated_turns) == (approx(DAY_DOLLARS), 3)


tokens = st.sampled_from([0, 0, 7, 300, 9_000, 120_000])
calls = st.builds(
    Call,
    read=tokens,
    write=tokens,
    fresh=tokens,
    output=st.integers(0, 500),
    pause=st.sampled_from([0, 30, 299, 300, 900, 4_000]),
    is_for_an_hour=st.booleans(),
    after_compaction=st.sampled_from([False, False, True]),
    model=st.sampled_from([MODEL, MODEL, "gpt-5", "homemade-7"]),
    dollars=st.sampled_from([None, None, 0, 0.25]),
)
sessions = st.lists(
    st.tuples(st.sampled_from([claude_code, pi]), st.lists(calls, min_size=1, max_size=6)), min_size=1, max_size=3
)


def write_all(folder, sessions):
    return [
        written(folder / f"{n}.jsonl", calls, start=START + n * 10**5) for n, (written, calls) in enumerate(sessions)
    ]


@given(sessions)
def test_the_parts_add_up_to_every_token_and_dollar(tmp_path_factory, sessions):
    bill = calibrated(*write_all(tmp_path_factory.mktemp("sum"), sessions)).measured.bill
    total = sum(call.read + call.write + call.fresh + call.output for _, calls in sessions for call in calls)
    assert sum(part.tokens for part in bill.parts.values()) == sum(bill.usage.values()) == total
    assert sum(part.dollars for part in bill.parts.values()) == approx(bill.dollars, abs=1e-6)
    assert min(part.tokens for part in bill.parts.values()) >= 0


@given(sessions)
def test_neither_the_order_of_files_nor_a_copy_of_one_changes_anything(tmp_path_factory, sessions):
    files = write_all(tmp_path_factory.mktemp("order"), sessions)
    copy = shutil.copy(files[0], files[0].with_name("copy.jsonl"))
    once, again = calibrated(*files), calibrated(copy, *reversed(files), files[0])
    assert (once.measured, once.profile) == (again.measured, again.profile)


@given(sessions)
def test_the_prices_and_the_lifetime_that_were_paid_give_the_bill_again(tmp_path_factory, sessions):
    def with_five_minutes(call):
        read = call.read * (call.pause < 300)
        return replace(call, read=read, write=call.write + 1, is_for_an_hour=False, model=MODEL, dollars=None)

    plain = [(written, [*map(with_five_minutes, calls)]) for written, calls in sessions]
    result = calibrated(*write_all(tmp_path_factory.mktemp("same"), plain), lifetimes=[300], prices=[MODEL])
    assert result.repricing.prices[MODEL] == approx(result.measured.bill.dollars)
    assert result.repricing.cache_seconds[300] == approx(result.measured.bill.dollars)


def test_a_run_that_paid_for_an_hour_is_repriced_without_its_surcharge(run):
    hour = run(server="hosted", prompt_cache_seconds=3_600, price={"cache_write": 6}, learning="none")
    short = run(server="hosted", prompt_cache_seconds=300, learning="none")
    result = calibrated(hour.path, lifetimes=[300, 3_600])
    repriced = result.repricing.cache_seconds
    assert result.settings["price.cache_write"].value == 6
    assert (repriced[300], repriced[3_600]) == approx((short.summary.dollars, hour.summary.dollars), rel=0.01)
