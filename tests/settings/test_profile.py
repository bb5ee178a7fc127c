import pytest

from factory.profile import load_profile
from factory.simulation.record.manifest import LessonTable
from tests.settings.promises import covers
from tests.support import FLAWLESS, events

PUSH = [LessonTable(rule="Always push before you report.")]


def with_profile(run, changes, scenario="greeter", **settings):
    return run(
        scenario,
        profile=FLAWLESS | {"thinking_spread": [1, 1]} | changes,
        **{"learning": "none", "max_turns": 50} | settings,
    )


def pushed_before_reporting(played):
    """For each task that a builder reported done, whether it had pushed since it was given the task."""
    taken, pushed, reports = set(), set(), []
    for event in played.events:
        if event.kind == "push":
            pushed.add(event.agent)
        elif event.kind == "mail" and event.status == "done" and event.task not in taken:
            reports.append(event.sender in pushed)
            taken.add(event.task)
            pushed.discard(event.sender)
    return reports


@covers("profile", "profile.slip_rate")
@pytest.mark.parametrize(("rate", "pushes"), [(0, True), (1, False)])
def test_a_habit_that_nothing_calls_for_is_skipped_at_the_slip_rate(run, rate, pushes):
    assert set(pushed_before_reporting(with_profile(run, {"slip_rate": rate}))) == {pushes}


@covers("profile.recall_near", "profile.recall_drop_per_doubling", "profile.rules_half_obeyed")
@pytest.mark.parametrize(
    ("changes", "obeys"),
    [
        ({}, True),
        ({"thinking_tokens": 9_000}, True),
        ({"recall_near": 0}, False),
        ({"thinking_tokens": 9_000, "recall_drop_per_doubling": 1}, False),
        ({"rules_half_obeyed": 0.001}, False),
    ],
)
def test_a_rule_keeps_a_habit_only_if_it_is_recalled_and_not_crowded_out(run, changes, obeys):
    played = with_profile(run, {"slip_rate": 1, **changes}, lessons=PUSH)
    assert set(pushed_before_reporting(played)) == {obeys}


@covers("profile.coding_error_rate")
@pytest.mark.parametrize(("rate", "met"), [(0, 2), (1, 0)])
def test_criteria_are_misread_at_the_coding_error_rate(run, rate, met):
    played = with_profile(run, {"coding_error_rate": rate})
    assert len(events(played, "push")) >= 2 and played.summary.criteria_met == met


@covers("profile.distractor_confusion")
@pytest.mark.parametrize("confusion", [0, 1])
def test_an_earlier_tasks_push_in_context_can_pass_for_this_ones(run, confusion):
    played = with_profile(run, {"distractor_confusion": confusion}, "chores", shape="long-running", max_turns=90)
    first, *later = pushed_before_reporting(played)
    assert first and later and all(later) != confusion


@covers("profile.compaction_keeps")
@pytest.mark.parametrize("keeps", [0, 1])
def test_a_summary_keeps_each_rule_by_the_chance_of_keeping(run, keeps):
    played = with_profile(run, {"compaction_keeps": keeps}, lessons=PUSH, shape="long-running", window_tokens=7_000)
    summaries = [str(turn.message) for turn in events(played, "turn-end", category="compacting")]
    assert len(summaries) > 2 and {PUSH[0].rule in summary for summary in summaries} == {bool(keeps)}


@covers("profile.thinking_tokens")
def test_each_reply_costs_its_thinking_which_then_stays_in_context(run):
    def first_turns(tokens):
        return events(with_profile(run, {"thinking_tokens": tokens}, max_turns=8), "turn-end", agent="lead")

    terse, deep = first_turns(0), first_turns(1_000)
    assert deep[0].completion_tokens - terse[0].completion_tokens == 1_000
    assert deep[1].prompt_tokens - terse[1].prompt_tokens == 1_000


@covers("profile.compaction_keeps_rules")
@pytest.mark.parametrize("keeps", [0, 1])
def test_rules_can_have_a_chance_of_their_own(run, keeps):
    changes = {"compaction_keeps": 1 - keeps, "compaction_keeps_rules": keeps}
    played = with_profile(run, changes, lessons=PUSH, shape="long-running", window_tokens=8_000)
    summaries = [str(turn.message) for turn in events(played, "turn-end", category="compacting")]
    assert {PUSH[0].rule in summary for summary in summaries} == {bool(keeps)}


def test_a_released_profiles_chance_of_keeping_still_holds_for_rules(tmp_path):
    (tmp_path / "old.toml").write_text("version = 1\ncompaction_keeps = 0.9\n")
    assert load_profile(str(tmp_path / "old.toml")).compaction_keeps_rules is None


@covers("profile.thinking_spread")
def test_reasoning_varies_from_turn_to_turn_around_its_mean(run):
    def last_words(spread):
        played = with_profile(run, {"thinking_tokens": 1_000, "thinking_spread": spread}, "hub", max_turns=200)
        return [turn.completion_tokens for turn in events(played, "turn-end") if "dealt with" in str(turn.message)]

    (constant,), varied = set(last_words([1, 1])), last_words([0, 7])
    assert min(varied) < constant - 500 < constant + 500 < max(varied) <= constant + 1_000


def first_prompt(run, changes, seed=1):
    return events(with_profile(run, changes, max_turns=1, seed=seed), "turn-end")[0].prompt_tokens


@covers("profile.prefix_tokens", "profile.prefix_spread")
def test_a_harnesss_prefix_is_in_every_prompt_and_is_drawn_once_a_run(run):
    bare = first_prompt(run, {"prefix_tokens": 0})
    assert first_prompt(run, {"prefix_tokens": 9_000}) == bare + 9_000
    drawn = {first_prompt(run, {"prefix_tokens": 9_000, "prefix_spread": [1, 2]}, seed) - bare for seed in (1, 2, 3)}
    assert len(drawn) == 3 and 6_000 <= min(drawn) <= max(drawn) <= 12_000


@covers("profile.characters_per_token")
def test_a_denser_tokenizer_counts_more_tokens(run):
    usual, dense = (first_prompt(run, {"prefix_tokens": 0, "characters_per_token": n}) for n in (4, 2))
    assert dense == 2 * usual


def calls_of(run, changes):
    played = with_profile(run, changes, "hub", stop_after_tasks=1, max_turns=200)
    return [f"{tool.name} {tool.arguments}" for tool in events(played, "tool")], played.summary.turns


@covers("profile.stray_looks", "profile.whole_reads", "profile.shell_reads", "profile.varied_commands")
@pytest.mark.parametrize(
    ("parameter", "without", "sign"),
    [
        ("stray_looks", 0, "grep -nw"),
        ("whole_reads", 1, "grep -nF"),
        ("shell_reads", 0, "'cat "),
        ("varied_commands", 0, "| tail -30"),
    ],
)
def test_each_way_of_exploring_has_its_own_calls(run, parameter, without, sign):
    def has_sign(value):
        return any(sign in call for call in calls_of(run, {parameter: value})[0])

    assert has_sign(1 - without) and not has_sign(without)


@covers("profile.grouping")
def test_calls_that_are_not_grouped_take_more_turns(run):
    assert calls_of(run, {"grouping": 0})[1] > 1.2 * calls_of(run, {"grouping": 1})[1]


@covers("profile.settings", "profile.intervals")
def test_a_profile_brings_its_own_settings_and_one_given_beside_it_wins(run, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('[intervals]\nslip_rate = [0.1, 0.3]\n[settings]\nserver = "hosted"\nwindow_tokens = 150000\n')
    settings = run(mind=f"simulated:{path}", window_tokens=90_000, max_turns=1).settings_at()
    assert (settings.server, settings.window_tokens) == ("hosted", 90_000)
    assert load_profile(str(path)).intervals == {"slip_rate": (0.1, 0.3)}
