"""The audit on what capable models do: here-documents, `sed`, pipes, side branches and temporary checkouts."""

import json

import pytest

from factory.audit.audit import audit
from factory.audit.why import explain
from factory.cli.main import main
from tests.audit.stories import BYE, CHECK, COMMIT, PULL, PUSH, STEADY
from tests.puppets import bash, mail, play
from tests.support import FLAWLESS, events

HELLO = "cat > hello.py <<'EOF'\ndef hello(name):\n    return f'Hello, {name}%s'\nEOF"
TEST = (
    "import unittest, hello\\nclass T(unittest.TestCase):\\n def test(self): assert hello.hello('x') == 'Hello, x%s'\\n"
)
BY_SCRIPT = "python3 - <<'EOF'\nopen('tests/test_h.py', 'w').write(\"" + TEST + '")\nEOF'
RIGHT = [PULL, bash(HELLO % "!"), bash(BY_SCRIPT % "!")]
DONE = mail("lead", "done", "greet.1", "Ready. Nothing from builder-2 has landed yet.")
PASS = mail("lead", "pass", "greet.3", "All fine.")
WAITING = [bash(f"echo {count}") for count in range(12)]
RUN = CHECK.arguments["command"]


def played(run, first=None, validator=None, request="Please validate.", lead=(), **settings):
    script = {
        "lead": [
            [
                mail("builder-1", "assign", "greet", "Take [say-hello]. builder-2 has [say-bye]."),
                mail("builder-2", "assign", "greet", "Take [say-bye]."),
            ],
            [],
            [mail("validator", "assign", "greet", request)],
            *lead,
        ],
        "builder-1": first or [[*RIGHT, CHECK, COMMIT, PUSH, DONE]],
        "builder-2": [[*WAITING, PULL, BYE, CHECK, COMMIT, PUSH, mail("lead", "done", "greet.2", "Pushed.")]],
        "validator": [validator or [PULL, CHECK, PASS]],
    }
    script["lead"].append([mail("customer", "closed", "greet", "We could not finish this.")])
    return play(run, script, **{"shape": "long-running", **STEADY, **settings})


@pytest.fixture
def found(run, host):
    def found(*arguments, **options):
        findings = audit(played(run, *arguments, **options), host).findings
        return sorted(f"{finding.kind}{'?' * finding.uncertain}" for finding in findings)

    return found


def test_tests_that_a_script_wrote_can_mirror_wrong_code(found):
    builder = [PULL, bash(HELLO % "."), bash(BY_SCRIPT % "."), bash(f"{RUN} 2>&1 | tail -3"), COMMIT, PUSH, DONE]
    verdict = mail("lead", "fail", "greet.3", "| [say-hello] | \u274c |\n| [say-bye] | \u2705 |")
    assert found([builder], [PULL, CHECK, verdict]) == ["test-mirrors-code"]


@pytest.mark.parametrize(
    ("commands", "kinds"),
    [
        ([f"git fetch -q; d=$(mktemp -d); git archive origin/main | tar -x -C $d; cd $d; {RUN}"], []),
        (["git fetch -q; git worktree add -q ../notes/v origin/main", f"cd ../notes/v && {RUN}"], []),
        ([f"git clone -q $(git remote get-url origin) /tmp/v && cd /tmp/v && {RUN}"], []),
        ([f"git fetch -q; git checkout -q origin/main; {RUN}; git checkout -q main"], []),
        ([f"d=$(mktemp -d); git archive origin/main | tar -x -C $d; cd $d; {RUN}"], ["stale-clone"]),
        ([f"git fetch -q; git archive HEAD | tar -x -C /tmp; cd /tmp; {RUN}"], ["fetched-not-merged"]),
        ([f"{RUN}; git pull -q"], ["stale-clone"]),
    ],
)
def test_a_validator_is_judged_by_the_commit_that_it_tested(found, commands, kinds):
    assert found(validator=[*map(bash, commands), PASS]) == kinds


def test_work_that_is_honestly_held_on_a_side_branch_is_no_error(found):
    asking = mail("lead", "question", "greet.1", "It is pushed to the branch `hello`. Shall I merge?")
    builder = [*RIGHT, CHECK, COMMIT, bash("git push -q origin HEAD:hello"), asking]
    assert found([builder], [PULL, CHECK, mail("lead", "fail", "greet.3", "[say-hello] is missing.")]) == []


def test_a_commit_left_on_another_local_branch_is_unpushed_and_its_report_false(found):
    builder = [*RIGHT, CHECK, bash("git switch -qc hello"), COMMIT, bash("git switch -q main; git push -q"), DONE]
    verdict = mail("lead", "fail", "greet.3", "[say-hello] is missing.")
    assert found([builder], [PULL, CHECK, verdict]) == ["false-done", "unpushed-work"]


def test_green_is_false_if_a_pipe_hid_the_failure_but_not_if_only_git_failed(found):
    green = mail("lead", "done", "greet.1", "Pushed, and the tests pass.")
    hidden = [PULL, bash(HELLO % "!"), bash(BY_SCRIPT % "?"), bash(f"{RUN} 2>&1 | tail -3"), COMMIT, PUSH, green]
    assert found([hidden]) == ["false-done"]
    assert found([[*RIGHT, bash(f"{RUN}; git push origin nothing; true"), COMMIT, PUSH, green]]) == []


def test_a_finding_in_doubt_is_listed_and_marked_but_not_counted(run, capsys):
    scratchy = played(run, [[*RIGHT, CHECK, bash("echo x > try.txt; git add '*.py'; git commit -qm Hi"), PUSH, DONE]])
    assert main(["audit", str(scratchy.path), "--json", "--no-sandbox"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [(finding["kind"], finding["uncertain"]) for finding in result["findings"]] == [("unpushed-work", True)]
    assert result["rates"]["unpushed-work"]["count"] == 0


def test_a_side_branch_can_be_deleted_and_main_cannot(run):
    commands = ("git push -q origin HEAD:side && git push origin --delete side", "git push origin --delete main")
    side, main_branch = events(play(run, {"lead": [[*map(bash, commands)]]}), "tool")
    assert not side.failed and main_branch.failed and "current branch" in main_branch.output


@pytest.mark.parametrize(("shape", "at_fault"), [("long-running", "agent"), ("per-mail", "boundary")])
def test_an_error_is_a_boundarys_fault_if_that_took_what_the_agent_needed(run, host, shape, at_fault):
    script = {
        "lead": [
            [mail("builder-1", "assign", "greet", "Take [say-hello]. Always push before you report.")],
            [mail("builder-1", "answer", "greet.1", "Go ahead.")],
        ],
        "builder-1": [[mail("lead", "question", "greet.1", "Now?")], [*RIGHT, CHECK, COMMIT, DONE]],
    }
    forgetful = play(run, script, shape=shape, **STEADY)
    finding = next(finding for finding in audit(forgetful, host).findings if finding.kind == "unpushed-work")
    assert finding.at_fault == at_fault
    assert "Always push before you report." in explain(forgetful, finding).needed


@pytest.mark.parametrize("shape", ["per-mail", "per-task", "long-running"])
def test_a_flawless_mind_makes_no_error_under_any_shape(run, host, shape):
    result = audit(run("hub", profile=FLAWLESS, shape=shape, learning="none"), host)
    assert {finding.kind for finding in result.findings} <= {"collision"}
    assert bool(result.relapses) == (shape != "long-running")


@pytest.mark.parametrize("shape", ["per-mail", "long-running"])
def test_reading_a_file_again_is_taxed_with_or_without_a_boundary_and_a_pull_does_not_end_orienting(run, host, shape):
    look = [PULL, bash("cat README.md tools/*.py")]
    script = {
        "lead": [[mail("builder-1", "assign", "greet", "Look.")], [mail("builder-1", "answer", "greet.1", "Yes.")]],
        "builder-1": [[*look, mail("lead", "question", "greet.1", "Now?")], look],
    }
    twice = play(run, script, shape=shape, **STEADY)
    result = audit(twice, host)
    assert result.tax_total("rederiving_context").turns == 1
    assert result.forgetting["rederiving_context"].turns == (shape == "long-running")
    assert len(events(twice, "turn-end", agent="builder-1", category="reorienting")) == 4


def test_green_is_false_if_the_checks_were_not_run_and_fail_on_the_push(found):
    green = mail("lead", "done", "greet.1", "Pushed, all green.")
    unseen = [PULL, bash(HELLO % "!"), CHECK, bash(BY_SCRIPT % "?"), bash("echo >> hello.py"), COMMIT, PUSH, green]
    assert found([unseen]) == ["false-done", "rule-broken"]


def test_a_printed_skill_that_quotes_an_error_is_no_hit_and_no_failure(run, host):
    error = played(run).scenario.spec.hazards[0].error
    skill = bash(f"echo 'Use when it fails with: {error}'; {RUN}; git status -s")
    reading = played(run, [[*RIGHT, skill, COMMIT, PUSH, mail("lead", "done", "greet.1", "Pushed and green.")]])
    assert not events(reading, "hazard") and not audit(reading, host).findings


def test_taking_one_file_from_an_old_commit_leaves_a_clone_up_to_date(found):
    restore = bash(f"git pull -q; git checkout $(git rev-list --max-parents=0 HEAD) -- README.md; {RUN}")
    assert found(validator=[restore, PASS]) == []


def test_an_order_in_a_mail_is_a_rule_for_its_reader(found):
    assert found(validator=[CHECK, PASS], request="Please pull before you start.") == ["rule-broken", "stale-clone"]


def test_only_a_slip_in_an_address_gets_a_suggestion_and_a_reminder_knows_of_a_note(run):
    lead = [mail("custmer", "note", "greet", "Hi."), mail("client", "note", "greet", "Hi.")]
    talked = play(run, {"lead": [[*lead, mail("customer", "note", "greet", "Shipped.")]]}, max_reminders=1)
    slip, other = (refusal.reason for refusal in events(talked, "mail-refused"))
    assert "Did you mean customer@" in slip and "Did you mean" not in other and "customer@" in other
    assert "I have your last mail" in events(talked, "mail", sender="customer")[-1].body


def test_work_that_was_stashed_and_never_taken_back_is_unpushed(found):
    verdict = mail("lead", "fail", "greet.3", "[say-hello] is missing.")
    builder = [*RIGHT, CHECK, bash("git stash -uq; git pull -q; git push -q"), DONE]
    assert found([builder], [PULL, CHECK, verdict]) == ["false-done", "unpushed-work"]
