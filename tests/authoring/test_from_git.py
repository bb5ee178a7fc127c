import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factory.authoring.from_git.conversion import from_git
from factory.authoring.from_git.patches import hunks_between
from factory.authoring.proof import prove
from factory.errors import BadInput
from factory.scenario.bank import applied
from factory.scenario.scenario import load_scenario
from factory.scoring.paths import is_test
from factory.settings import Settings
from factory.simulation.record.inputs import hash_files
from factory.transcript.failures import covers, failing_tests
from tests.puppets import bash, play, write
from tests.support import FLAWLESS, events, factory, git, needs_sandbox

COMMAND = "python3 -S -m unittest"


def case(imports, assertion):
    return f"import unittest\n{imports}\nclass T(unittest.TestCase):\n    def test(self):\n        assert {assertion}\n"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    repo = tmp_path_factory.mktemp("history") / "calc"
    git(repo.parent, "init", "-b", "main", repo)

    def commit(message, **files):
        for name, content in files.items():
            path = repo / (name if "." in name else f"{name}.py")
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        git(repo, "add", "-A")
        git(repo, "commit", "-m", message)

    # Its test passes and fails by turns, and never because of the code.
    flaky = case("import pathlib", f"(p := pathlib.Path('{repo.parent}/n')).write_text(p.read_text() + 'x') % 2")
    (repo.parent / "n").touch()
    commit("Start", calc="ZERO = 0\n", test_flaky=flaky, test_broken=case("", "False"))
    git(repo, "tag", "start")
    commit(
        "Add add\n\nIt sums two numbers.",
        calc="ZERO = 0\ndef add(a, b):\n    return a + b\n",
        test_add=case("import calc", "calc.add(2, 3) == 5"),
    )
    commit("Explain", **{"NOTES.md": "Words.\r\n"})
    commit("Tidy", tidy="UNUSED = 1\n")
    git(repo, "checkout", "-b", "side")
    logo = {"logo.bin": b"\0\xff\x01", "größe": "def size():\r\n    return len(open('logo.bin', 'rb').read())\r\n"}
    commit("Measure the logo", test_size=case("import größe", "größe.size() == 3"), **logo)
    git(repo, "checkout", "main")
    git(repo, "merge", "--no-ff", "--no-edit", "side")
    git(repo, "mv", "calc.py", "sums.py")
    commit("Rename calc to sums", test_add=case("import sums", "sums.add(2, 3) == 5"))
    return repo


@pytest.fixture(scope="module")
def converted(history, host):
    before = hash_files(history, history)
    result = from_git(history, "start..main", COMMAND, history.parent / "scenario", host, Settings())
    assert hash_files(history, history) == before
    return result, load_scenario(history.parent / "scenario")


def test_commits_become_needs_or_are_skipped_with_a_reason(converted):
    result, scenario = converted
    assert [need.title for need in scenario.spec.needs] == ["Add add", "Measure the logo", "Rename calc to sums"]
    assert [verdict.title for verdict in result.commits if verdict.skipped] == ["Explain", "Tidy"]
    assert result.flaky_tests == ["test_flaky.T.test"]
    first = scenario.spec.needs[0]
    assert (first.request, first.criteria[0].fixes) == ("It sums two numbers.", ("test_add.T.test",))
    assert "a - b" in scenario.bank["change-1"].wrong[0].hunks[0].new


def test_the_scenario_proves_itself(converted, host):
    assert [claim for claim in prove(converted[1], host) if not claim.holds] == []


def test_a_team_arrives_at_the_real_code_without_ever_seeing_the_future(converted, history, run):
    played = run(converted[1].folder, profile=FLAWLESS, learning="none")
    assert played.summary.criteria_met == 3
    arrived_at = git(played.path / "origin.git", "ls-tree", "main").splitlines()
    assert [line for line in arrived_at if ".factory" not in line] == git(history, "ls-tree", "main").splitlines()
    assert "add" not in git(played.path / "origin.git", "show", played.events[0].origin)
    commands = [tool.arguments["command"] for tool in events(played, "tool", name="bash") if "builder" in tool.agent]
    assert any(command.startswith("git grep") for command in commands)


def test_a_test_that_was_broken_all_along_neither_turns_the_checks_red_nor_hides_a_new_failure(converted, run):
    check = converted[1].spec.checks[0]
    steps = [bash(check), write("test_new.py", case("", "False")), bash(check)]
    before, after = events(play(run, {"lead": [steps]}, converted[1].folder, max_turns=4), "tool", name="bash")
    assert "test_broken" in before.output and not before.failed
    assert "These are new: test_new.T.test" in after.output and after.failed


@pytest.mark.parametrize(
    ("command", "words", "advice"),
    [
        ("python3 -m unittest no_such_thing", "No module named 'no_such_thing'", "Python did not find no_such_thing"),
        ("no-such-runner -q", "command not found", "There is no no-such-runner"),
        ("python3 -m unittest os", "Ran 0 tests", "The runner found no tests"),
        ("false", "exited with 1", "passes in a fresh clone, with no network"),
    ],
)
def test_a_set_up_that_does_not_work_is_refused_before_any_commit_is_tried(
    history, host, tmp_path, command, words, advice
):
    with pytest.raises(BadInput, match=f"(?s){words}.*\n\n.*{advice}"):
        from_git(history, "start..main", command, tmp_path / "out", host, Settings(), track=pytest.fail)
    assert not (tmp_path / "out").exists()


@needs_sandbox
def test_the_projects_tests_run_in_the_sandbox(history, tmp_path):
    command = f"touch {tmp_path}/escaped; {COMMAND} test_add"
    result = factory(
        "scenario", "from-git", history, "--range", "start..start^0", "--test", command, "--out", tmp_path / "s"
    )
    assert result.returncode == 2 and "holds no commits" in result.stderr
    result = factory(
        "scenario", "from-git", history, "--range", "main~1..main", "--test", command, "--out", tmp_path / "s", "--json"
    )
    assert json.loads(result.stdout)["needs"] == 1 and not (tmp_path / "escaped").exists()


@pytest.mark.parametrize(("span", "cause"), [("main", "expected A..B"), ("nope..main", "no commit 'nope'")])
def test_a_bad_range_is_refused(history, host, tmp_path, span, cause):
    with pytest.raises(BadInput, match=cause):
        from_git(history, span, COMMAND, tmp_path / "out", host, Settings())


texts = st.lists(st.sampled_from(["a\n", "b\n", "b\r\n", "\n", "c"]), max_size=40).map("".join)


@given(texts, texts)
def test_hunks_turn_any_text_into_any_other(old, new):
    assert applied(hunks_between("f", old, new), {"f": old}) == {"f": new}


@pytest.mark.parametrize(
    ("output", "name"),
    [
        ("FAIL: test_a (tests.m.T.test_a)\nFAILED (failures=1)", "tests.m.T.test_a"),
        ("FAILED tests/test_m.py::test_a[1 2] - assert 0", "tests/test_m.py::test_a[1 2]"),
        ("ok 1 - fine\nnot ok 2 - parses a header", "parses a header"),
        (" FAIL  a.spec.js > sum > adds two\nError: x", "sum > adds two"),
        (" FAIL  b.spec.js [ b.spec.js ]", "b.spec.js"),
        ("--- FAIL: TestParse (0.0s)", "TestParse"),
        ("test parse::empty ... FAILED", "parse::empty"),
    ],
)
def test_failing_tests_are_read_from_each_runner(output, name):
    assert failing_tests(output) == {name}


def test_a_failure_as_vitest_prints_it_is_the_test_that_its_report_lists():
    assert covers("sum \u203a adds two", "sum > adds two")


def test_a_snapshot_is_a_test_and_not_code():
    assert is_test("src/__snapshots__/sum.spec.ts.snap")
