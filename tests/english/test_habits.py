import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factory.english.habits import habit_names, habits_named, unknown_habits
from factory.english.markdown import rules_in
from factory.english.rules import commands_asked

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text())
UNRELATED, DOUBTFUL = WORDINGS.pop("unrelated"), WORDINGS.pop("doubtful")


def test_each_habit_has_wordings():
    assert set(WORDINGS) == set(habit_names())


@pytest.mark.parametrize("habit", WORDINGS)
def test_plain_wordings_are_read_for_a_habit_or_against_it(habit):
    wanted = dict.fromkeys(WORDINGS[habit]["for"], True) | dict.fromkeys(WORDINGS[habit]["against"], False)
    assert {rule: habits_named(rule).get(habit) for rule in wanted} == wanted


@pytest.mark.parametrize("habit", DOUBTFUL)
def test_a_rule_that_makes_light_of_a_habit_never_asks_for_it(habit):
    assert [rule for rule in DOUBTFUL[habit] if habits_named(rule).get(habit)] == []


def test_a_rule_on_something_else_names_no_habit():
    assert [rule for rule in UNRELATED if habits_named(rule)] == []


ACTS = {"push": "push", "sync": "pull", "run-checks": "run the tests", "sign": "sign your mail"}
GERUNDS = {"push": "pushing", "sync": "pulling", "run-checks": "running the tests", "sign": "signing your mail"}


@given(
    st.permutations(list(ACTS)),
    st.sampled_from(["Never", "Don't", "Do not ever", "You must not", "dont"]),
    st.sampled_from(["without {ing} first", "before you {act}", "until you {act}", "unless you {act}"]),
    st.sampled_from([str, str.upper, "**{}**".format]),
)
def test_a_ban_with_a_condition_asks_for_the_condition_and_bans_nothing(habits, ban, condition, style):
    banned, asked, *_ = habits
    named = habits_named(style(f"{ban} {ACTS[banned]} {condition.format(act=ACTS[asked], ing=GERUNDS[asked])}."))
    assert named[asked] and False not in named.values()


@given(st.text(max_size=200))
def test_any_text_can_be_read(text):
    assert all(set(habits_named(rule)) <= set(habit_names()) for rule in rules_in(text))


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("Hoist the sails. [habit: push]", {"push": True}),
        ("Always push. [Habit: not push, run_checks]", {"push": False, "run-checks": True}),
        ("Always push. (habit: none)", {}),
    ],
)
def test_a_rule_can_say_outright_which_habit_it_means(rule, named):
    assert habits_named(rule) == named and not unknown_habits(rule)


@pytest.mark.parametrize(
    ("markdown", "rules"),
    [
        ("# Rules\n\n- Push before\n  you report.\n* Pull.\n1. Sign.", ["Push before you report.", "Pull.", "Sign."]),
        ("Push before\nyou report.\nPull first.\n\n---\n<!-- Sign. -->", ["Push before you report.", "Pull first."]),
        ("## Never\n- Push without pulling\n## Git\n- Pull", ["Never push without pulling", "Pull"]),
        ("Don't:\n- skip the tests\n- Never guess", ["Never skip the tests", "Never guess"]),
        ("## Do's and don'ts\n- Pull first", ["Pull first"]),
        ("## Optional\n- Pull first", ["Optional: Pull first"]),
        ("- Before you commit:\n  - run `make gen`\n- Sign.", ["Before you commit: run `make gen`", "Sign."]),
        ("First:\n\n```sh\n# why\n$ make gen\nmake db\n```\n", ["First: `$ make gen` `make db`"]),
    ],
)
def test_a_rule_is_whole_however_markdown_lays_it_out(markdown, rules):
    assert rules_in(markdown) == rules


@pytest.mark.parametrize(
    ("rule", "commands"),
    [
        ("First: `$ make gen` `make db`", ("make gen", "make db")),
        ("Run `make gen`, not `make clean`.", ("make gen",)),
        ("Never run `git clean -x`.", ()),
        ("Never test without `make gen`.", ("make gen",)),
    ],
)
def test_a_command_that_a_rule_warns_against_is_not_asked_for(rule, commands):
    assert commands_asked(rule) == commands


@pytest.mark.parametrize(
    ("block", "commands"),
    [
        ("$ make data\n# then\n$ make check", ["make data", "make check"]),
        ("python3 tool.py \\\n    --all\nls src |\n  wc -l", ["python3 tool.py --all", "ls src | wc -l"]),
        ("cd tools  # they live here\npython3 tool.py", ["cd tools; python3 tool.py"]),
        ("for f in a b; do\n  echo $f\ndone", ["for f in a b; do echo $f; done"]),
        ("cat > notes <<END\nrm -r src\nEND", []),
    ],
)
def test_lines_of_a_fenced_block_that_depend_on_one_another_are_one_command(block, commands):
    (rule,) = rules_in(f"Run this:\n\n```sh\n{block}\n```\n")
    assert list(commands_asked(rule)) == commands
