"""The profile that is fitted to sessions."""

import random
import tomllib
from dataclasses import replace

import pytest
from pytest import approx

from factory.audit.importing.assembly import import_run
from factory.profile import PARAMETERS, load_profile
from tests.calibration.sessions import DAY, START, Call, calibrated, claude_code, pi
from tests.support import scenario_copy

SECRET = "zanzibar"
MIND = {"thinking_tokens": 600, "prefix_tokens": 12_000, "characters_per_token": 3, "grouping": 0.4, "slip_rate": 0.5}
HARNESS = {"server": "hosted", "latency_seconds": 9, "prompt_cache_seconds": 120, "price_model": "claude-haiku-4-5"}


def steady_calls(seed, count=40):
    """A token is 3 characters. A call takes 2 s, and writes 50 tokens and reads 5,000 in a second."""
    rng, read, write = random.Random(seed), 0, 20_000
    for _ in range(count):
        output, returned = rng.randrange(50, 900), rng.randrange(100, 3_000)
        seconds = 2 + output / 50 + write / 5_000 + rng.uniform(-0.1, 0.1)
        yield Call(read, write, output=output, seconds=seconds, pause=7, returned="abc" * returned)
        read, write = read + write, output + returned


def values_of(result):
    return {name: estimate.value for name, estimate in (result.parameters | result.settings).items()}


@pytest.fixture(scope="module")
def known_runs(run, tmp_path_factory):
    """With no rule on the checks, so that skipping them is a slip."""
    scenario = scenario_copy(tmp_path_factory.mktemp("unruled"), name="hub")
    (scenario / "AGENTS.md").write_text("")
    return [run(scenario, profile=MIND, learning="none", seed=seed, **HARNESS) for seed in (1, 2)]


def test_runs_of_a_known_profile_give_that_profile_back(known_runs):
    result = calibrated(*(run.path for run in known_runs))
    for name in ("thinking_tokens", "prefix_tokens", "characters_per_token"):
        assert result.parameters[name].value == approx(MIND[name], rel=0.05)
    for name in ("grouping", "slip_rate"):
        low, high = result.parameters[name].ci95
        assert low <= MIND[name] <= high < low + 0.5
    found = values_of(result)
    assert {name: found[name] for name in HARNESS} == HARNESS | {"prompt_cache_seconds": approx(120, rel=0.1)}


def test_the_bill_of_runs_is_the_one_that_they_report(known_runs):
    measured = calibrated(*(run.path for run in known_runs)).measured
    assert measured.bill.dollars == approx(sum(run.summary.dollars for run in known_runs))
    assert measured.figures.turns == sum(run.summary.turns for run in known_runs)


def test_commits_under_a_rule_to_run_the_checks_say_nothing_of_slips(run, hub):
    result = calibrated(hub.path, run("hub", learning="none", seed=2).path)
    assert result.parameters["slip_rate"].basis == "default"


@pytest.mark.parametrize("written", [claude_code, pi])
def test_speeds_and_the_size_of_a_token_are_found_in_times_and_counts(written, tmp_path):
    for seed in range(5):
        written(tmp_path / f"{seed}.jsonl", [*steady_calls(seed)], start=START + seed * 10**5)
    expected = {"latency_seconds": 2, "generated_tokens_per_second": 50, "prompt_tokens_per_second": 5_000}
    expected |= {"characters_per_token": 3, "tool_median_seconds.other": 7}
    result = calibrated(tmp_path)
    assert {name: values_of(result)[name] for name in expected} == approx(expected, rel=0.03)
    assert tomllib.loads(result.profile)["intervals"].keys() >= expected.keys()
    assert result.unit == "sessions"


def test_outputs_that_an_import_has_cut_do_not_bend_the_size_of_a_token(tmp_path):
    calls = [replace(call, returned=call.returned.replace("c", " ")) for call in steady_calls(0, 80)]
    pi(tmp_path / "sessions/ada.jsonl", calls)
    run = import_run(tmp_path / "sessions", None, None, tmp_path / "run", {})
    assert values_of(calibrated(run.path))["characters_per_token"] == approx(3, rel=0.005)


def test_stretches_that_agree_by_luck_do_not_make_an_interval_narrow(tmp_path):
    calls = [Call(write=1_000, output=output) for output in (100, 900) * 20]
    low, high = calibrated(pi(tmp_path / "day.jsonl", calls)).parameters["thinking_tokens"].ci95
    assert high - low == approx(2 * 1.96 * 400 / len(calls) ** 0.5, rel=0.25)


def test_ways_of_reading_are_counted_over_the_files_that_a_search_named(tmp_path):
    paths = [f"src/m{n}.py" for n in range(40)]
    calls = [Call(tool="Grep", arguments={"pattern": "total"}, returned="\n".join(paths))]
    calls += [Call(arguments={"command": f"cat {path}"}) for path in paths[:10]]
    calls += [Call(tool="Read", arguments={"file_path": path}) for path in [*paths[10:20], "never/named.py"]]
    calls += [Call(tool="Read", arguments={"file_path": path, "limit": 30}) for path in paths[20:]]
    calls += [Call(tool="Edit", arguments={"file_path": path}) for path in paths[:10]]
    found = values_of(calibrated(claude_code(tmp_path / "day.jsonl", calls)))
    expected = {"shell_reads": 10 / 40, "whole_reads": 20 / 40, "stray_looks": 30 / 10, "grouping": 0}
    assert {name: found[name] for name in expected} == expected

    reviewed = [*calls[:-10], Call(tool="Write", arguments={"file_path": "review.md"})]
    claude_code(tmp_path / "review.jsonl", reviewed)
    assert values_of(calibrated(tmp_path))["stray_looks"] == 30 / 10


def test_the_window_is_the_usual_one_just_above_where_contexts_were_compacted(tmp_path):
    calls = [Call(write=20_100), Call(20_100, 139_900), Call(20_000, 8_000, after_compaction=True)]
    found = values_of(calibrated(claude_code(tmp_path / "day.jsonl", calls)))
    assert (found["window_tokens"], found["reserve_tokens"], found["keep_recent_tokens"]) == (200_000, 40_000, 8_000)


@pytest.mark.parametrize(
    ("second_call", "lifetime"),
    [
        (Call(write=11_000, pause=400), 300),
        (Call(10_100, 900, pause=400), "forever"),
        (Call(10_100, 20_000, is_for_an_hour=True), 3_600),
        (Call(10_100, 900), None),
    ],
)
def test_the_lifetime_of_the_cache_is_told_only_where_the_files_show_it(second_call, lifetime, tmp_path):
    result = calibrated(claude_code(tmp_path / "day.jsonl", [DAY[0], second_call]))
    assert tomllib.loads(result.profile)["settings"].get("prompt_cache_seconds") == lifetime


def test_what_the_files_could_not_tell_is_marked_and_keeps_its_default(tmp_path):
    (profile := tmp_path / "mine.toml").write_text(calibrated(pi(tmp_path / "day.jsonl", DAY[:1])).profile)
    lines, default = profile.read_text().splitlines(), load_profile().parameters
    marked = {lines[n + 1].split()[0] for n, line in enumerate(lines) if line.startswith("# the files could not tell")}
    assert marked == set(PARAMETERS) - {"prefix_tokens"}
    assert load_profile(str(profile)).parameters == default | {"prefix_tokens": approx(10_100 - 1_870)}
    assert "# prompt_cache_seconds: the files could not tell; the default holds." in lines


@pytest.mark.parametrize("written", [claude_code, pi])
@pytest.mark.parametrize("model", [f"{SECRET}-7", f"claude-sonnet-4-5-{SECRET}"])
def test_the_profile_holds_no_text_from_the_sessions(written, model, tmp_path):
    words = {"model": model, "said": SECRET, "tool": SECRET, "arguments": {"command": SECRET, "path": SECRET}}
    calls = [
        Call(**vars(call) | words | {"returned": SECRET + call.returned, "dollars": 1}) for call in steady_calls(1)
    ]
    profile = calibrated(written(tmp_path / SECRET / f"{SECRET}.jsonl", calls, task=SECRET)).profile
    assert "latency_seconds" in profile and SECRET not in profile.lower()
