import pytest

from factory.errors import unknown, unknown_to_agent
from factory.wording import duration

NAMES = ["hub", "long-running", "per-mail", "slip_rate", "window_tokens"]


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0s"), (12.4, "12s"), (59.6, "1m"), (3_569, "59m"), (3_599, "1h 00m"), (9_000, "2h 30m")]
)
def test_a_duration_is_given_in_a_unit_that_shows_it(seconds, text):
    assert duration(seconds) == text


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("hbu", "hub"), ("HIB", "hub"), ("per_mial", "per-mail"), ("slip", "slip_rate"), ("tokens", "window_tokens")],
)
def test_a_slip_gets_the_name_that_was_meant(typed, meant):
    assert f"did you mean {meant!r}?" in unknown("name", typed, NAMES)


@pytest.mark.parametrize("typed", ["banana", "x", "", "per-day", "short-lived", "temperature", "b" * 100_000], ids=len)
def test_a_name_like_no_other_gets_the_choices_and_no_guess(typed):
    assert unknown("name", typed, NAMES) == f"unknown name {typed!r} (known: {', '.join(NAMES)})."


def test_what_an_agent_is_told_keeps_the_words_that_stored_logs_hold():
    told = unknown_to_agent("tool", "zzz", ["read", "bash"])
    assert told == "unknown tool 'zzz'; did you mean 'read'? (one of: bash, read)"
