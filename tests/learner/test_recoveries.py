"""What a command did, however it was piped, chained or stopped."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factory.memory.memory import Memory
from tests.learner.sessions import REINDEX, STALE, TESTS, broke, hazard, learn_from, mail, ran, segment, tool, user

NO_SCHEMA = "error: no schema"


def skills(memory):
    return [(item.text, *item.steps) for item in memory.items(["skill"]) if item.status == "active"]


def steps(memory):
    return [step for _, *steps in skills(memory) for step in steps]


DRESSED = st.tuples(
    st.sampled_from(["", "cd /srv/app && ", "timeout 90 ", "time ", "git status -s; ", "echo start && "]),
    st.sampled_from(
        ["", " 2>&1", " 2>&1 | tail -20", " | grep -v DEBUG | head", " && echo done", " 2>&1 | tee /tmp/a.log"]
    ),
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(DRESSED, DRESSED, DRESSED)
def test_pipes_chains_and_prefixes_change_nothing_in_the_skill(tmp_path_factory, first, second, third):
    failing = (ran if "|" in first[1] else broke)("make check".join(first), NO_SCHEMA)
    messages = [failing, ran("make gen".join(second)), ran("make check".join(third), "fine")]
    folder = tmp_path_factory.mktemp("dressed")
    with Memory.open(folder / "m", create=True) as memory:
        learn_from(memory, segment(folder / "a", 1, messages))
        assert skills(memory) == [
            (f"Use before running `make check`, or when it fails with: {NO_SCHEMA}", "Run `make gen`.")
        ]


def test_two_checks_that_fail_in_one_call_get_each_its_own_remedy(memory, session):
    both = f"{TESTS} 2>&1 | tail -5; python3 -m tools.ping 2>&1 | tail -1"
    session(
        ran(both, f"{STALE}\n\nFAILED (errors=1)\nPermissionError: the relay is closed"),
        ran("python3 tools/sweep.py; python3 tools/index.py; python3 tools/relay.py open"),
        ran(f"{TESTS} && python3 -m tools.ping", "OK\npong"),
    )
    assert [(text.split("`")[1], *steps) for text, *steps in skills(memory)] == [
        (TESTS, "Run `python3 tools/index.py`."),
        ("python3 -m tools.ping", "Run `python3 tools/relay.py open`."),
    ]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (
            [
                broke("git log v2..HEAD", "fatal: unknown revision"),
                ran("git fetch --tags && git describe"),
                ran("git log v2..HEAD"),
            ],
            ["git fetch --tags"],
        ),
        (
            [
                broke("npm start", "Error: address in use"),
                ran("lsof -i :8000", "node 7312"),
                ran("kill -9 7312"),
                ran("npm start"),
            ],
            ["lsof -i :8000", "kill -9 <pid>"],
        ),
        (
            [broke("gh pr diff 41 --stat", "unknown flag: --stat"), ran("gh pr diff 41 --name-only")],
            ["gh pr diff <number> --name-only"],
        ),
        ([broke("make", "error: LANG is unset"), ran("LANG=C make")], ["LANG=C make"]),
        ([broke("make", NO_SCHEMA), ran("make gen"), ran("CI=1 make")], ["make gen"]),
        (
            [
                broke("git commit -am 'A' && git push", "error: failed to push: behind"),
                ran("git pull --rebase && git push"),
            ],
            ["git pull --rebase"],
        ),
    ],
)
def test_a_skill_names_the_command_that_mattered_and_no_value_of_the_moment(memory, session, messages, expected):
    session(*messages)
    assert steps(memory) == [f"Run `{command}`." for command in expected]


def test_a_remedy_that_destroys_something_is_offered_only_once_the_error_shows(memory, session):
    session(broke("git status", "fatal: unable to read 1a2b3c4d5e"), ran("git read-tree HEAD"), ran("git status -s"))
    assert skills(memory) == [("Use when `git status` fails with: fatal: unable to read…", "Run `git read-tree HEAD`.")]


def stopped(command, why):
    return tool("bash", why, True, command=command)


@pytest.mark.parametrize(
    "messages",
    [
        [stopped("git merge main", "Hook PreToolUse:Bash denied this tool"), ran("git -C /srv/app merge main")],
        [stopped("make all", "Permission to use Bash has been denied."), ran("make allow"), ran("make all")],
        [
            stopped("make all", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
            ran("make gen"),
            ran("make all"),
        ],
        [
            broke("make", NO_SCHEMA),
            stopped("rm -r out", "BLOCKED: no rm"),
            ran("find out -delete"),
            ran("rmdir out"),
            ran("make"),
        ],
        [broke("git push", "error: pre-push checks failed"), ran("git push --no-verify")],
        [broke("git push", "error: behind the remote"), ran("git push --force")],
        [broke("git push", "error: pre-push checks failed"), ran("git config core.hooksPath none"), ran("git push")],
        [broke("git push", "error: protected branch"), ran("./unprotect"), ran("git push")],
        [broke("git pull", "error: could not apply"), ran("git rebase --abort"), ran("git pull")],
        [broke("pytest", "error: no database"), ran("pytest -k fast")],
        [ran("make check", "error: expected here\n3 passed"), ran("make docs"), ran("make check", "3 passed")],
        [
            ran("pytest | tail", "ValueError: logged\nError: logged\n3 passed in 1s"),
            ran("make docs"),
            ran("pytest", "3 passed"),
        ],
    ],
)
def test_a_denial_a_way_round_a_guard_and_a_pass_that_prints_error_make_no_skill(memory, session, messages):
    session(*messages)
    assert skills(memory) == []


def test_two_tellings_of_one_lesson_are_one_skill(memory, session):
    session(mail("kit", "Tip: run `python3 -m tools.reindex` before the unit tests."))
    assert skills(memory) == [("Use before the unit tests", "Run `python3 -m tools.reindex`.")]
    session(*hazard())
    session(broke(f"{TESTS} tests.test_a", STALE), ran("python3 -m tools.reindex"), ran(f"{TESTS} tests.test_a"))
    assert steps(memory) == [f"Run `{REINDEX}`."]
    assert STALE in skills(memory)[0][0]


@pytest.mark.parametrize(
    ("told", "count"),
    [
        ("If the build says that the schema is missing, run `make gen`.", 1),
        ("The tests won't start until you rebuild the schema (`make gen`).", 1),
        ("Don't run `make gen` before the tests.", 0),
        ("If the push fails, run `git push --no-verify`.", 0),
        ("Run `make gen` before you send me this fix.", 0),
    ],
)
def test_a_remedy_told_in_a_mail_counts(memory, session, told, count):
    session(mail("kit", told))
    assert len(skills(memory)) == count


def test_a_recovery_in_which_the_person_may_have_had_a_hand_waits_for_a_second(memory, talk):
    messages = [broke("make", NO_SCHEMA), user("Try once more."), ran("./prepare"), ran("make")]
    talk(*messages)
    assert memory.skill_count() == 0
    talk(*messages)
    assert steps(memory) == ["Run `./prepare`."]


def test_a_fault_that_passes_by_itself_makes_no_skill_of_the_command_beside_it(memory, tmp_path):
    both = "git checkout main && git pull"
    locked = broke(both, "fatal: Unable to create '.git/index.lock': File exists.")
    learn_from(memory, segment(tmp_path / "a", 1, [locked, ran(both, "Already up to date.")]))
    assert skills(memory) == []


def test_dropping_a_launcher_that_does_not_know_the_program_is_a_remedy(memory, talk):
    talk(broke("wrap cargo build", "error: unrecognized subcommand 'cargo'"), ran("cargo build"))
    assert steps(memory) == ["Run `cargo build`."]


def test_another_check_and_a_request_that_only_asks_are_no_steps(memory, talk):
    between = [ran("curl -s localhost:80/health"), ran("npm run typecheck"), ran("make gen")]
    talk(broke("make serve", NO_SCHEMA), *between, ran("make serve"))
    assert steps(memory) == ["Run `make gen`."]


def test_leaving_out_the_failing_tests_is_no_remedy(memory, talk):
    talk(broke("bun test", "SQLiteError: no such table: jobs"), ran("bun test --filter '!jobs'"))
    assert not memory.items(["skill"])


def test_a_command_that_still_fails_makes_no_skill_of_an_unrelated_step(memory, talk):
    talk(broke("make merge", "error: not mergeable"), ran("git fetch origin"), broke("make merge", "error: locked"))
    assert not memory.items(["skill"])
