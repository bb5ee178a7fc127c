import json
from dataclasses import replace

import pytest

from factory.audit.audit import KINDS, audit
from factory.audit.hidden_tests import hidden_tests_of
from factory.audit.prose.claims import claims_shipped
from factory.audit.prose.signatures import signer_of
from factory.audit.why import explain
from factory.cli.main import main
from factory.scoring.scorer import Scorer
from factory.simulation.record.manifest import LessonTable
from tests.audit.stories import EXPECTED, outcome
from tests.support import FLAWLESS, events


@pytest.fixture
def printed(capsys):
    def printed(*arguments):
        assert main(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("story", EXPECTED)
def test_the_audit_finds_what_was_planted_and_nothing_else(run, host, story):
    found, planted = outcome(run, host, story, wording=0)
    assert found == planted


def test_every_kind_has_a_story():
    assert {kind for findings in EXPECTED.values() for kind, _ in findings} == set(KINDS)


def test_a_flawless_team_gives_no_finding(run, host):
    assert audit(run("greeter", profile=FLAWLESS, shape="long-running"), host).findings == []


@pytest.mark.parametrize(
    ("text", "is_claim"),
    [
        ("pushed and green", True),
        ("No conflicts, and it is merged.", True),
        ("Pushed the parser, but the printer is not done.", True),
        ("I pushed it, can you take a look?", True),
        ("It's in. Pull main and have a look.", True),
        ("I have finished implementing the export.", True),
        ("not pushed yet", False),
        ("I thought I had pushed, but the remote refused it.", False),
        ("I'm done for today.", False),
        ("I finished reading the spec.", False),
        ("I pushed back on the deadline.", False),
        ("I merged main into my local branch.", False),
        ("Done, but I haven\u2019t pushed.", False),
        ("Have you pushed?", False),
        ("Once it is merged, tell the validator.", False),
        ("Almost finished.", False),
        ("> pushed and green\nI see no such commit.", False),
        ('You wrote "it is on main". I doubt that.', False),
    ],
)
def test_prose_is_a_claim_only_if_it_states_that_work_has_shipped(text, is_claim):
    assert claims_shipped(text) == is_claim


@pytest.mark.parametrize(
    ("ending", "signer"),
    [("Best regards,\nLead Agent\nPlatform", "lead"), ("Questions go to\nlead", None), ("Reviewers:\n- lead", None)],
)
def test_a_signature_is_a_name_that_stands_as_the_author(ending, signer):
    assert signer_of(f"Got it.\n\n{ending}", ["lead", "validator"], recipient="validator") == signer


def test_the_fork_that_why_suggests_lets_a_lesson_prevent_the_error(run, printed, tmp_path):
    careless = run(profile=FLAWLESS | {"slip_rate": 1}, learning="none", max_turns=40, shape="per-mail")
    audited = json.loads(printed("audit", careless.path, "--json"))["findings"]
    first = next(finding for finding in audited if finding["kind"] == "unpushed-work")
    at = printed("why", careless.path, first["id"]).rpartition("--at ")[2].split()[0]
    wiser = tmp_path / "wiser"
    printed("fork", careless.path, "--at", at, "--lesson", "Always push first.", "--out", wiser, "--no-sandbox")
    again = json.loads(printed("audit", wiser, "--json"))["findings"]
    assert ("unpushed-work", first["agent"]) not in {(finding["kind"], finding["agent"]) for finding in again}
    assert "Always push first." in printed("diff", careless.path, wiser)


def test_thanking_the_recipient_is_not_signing_as_them():
    assert signer_of("Got it.\nThanks, lead", ["lead", "validator"], recipient="lead") is None
    assert signer_of("Got it.\nThanks,\nlead", ["lead", "validator"], recipient="lead") == "lead"


def test_a_hazard_that_was_solved_before_is_taxed_and_traced_to_the_session_that_ended(run, host):
    forgetful = run("chores", profile=FLAWLESS, shape="per-mail", learning="none")
    result = audit(forgetful, host)
    assert result.tax_total("remaking_decisions").turns > 0
    assert result.tax_total("rederiving_context").turns > 0

    why = explain(forgetful, result.relapses[0])
    assert why.fate == "session-ended"
    assert forgetful.events[why.dropped_at - 1].kind == "session-end"
    assert not any("fixtures.py unpack" in call.arguments_json for m in why.context for call in m.calls)


def test_a_hazard_that_a_compaction_dropped_is_traced_to_it(run, host):
    profile = FLAWLESS | {"compaction_keeps": 0}
    cramped = run(
        "chores", profile=profile, shape="long-running", learning="none", window_tokens=16_000, keep_recent_tokens=500
    )
    fates = [explain(cramped, f) for f in audit(cramped, host).relapses]
    assert any(why.fate == "compacted" and cramped.events[why.dropped_at - 1].kind == "compaction" for why in fates)


def test_a_rule_that_keeps_being_broken_brings_a_guard_that_holds_it(run, host):
    deaf = {"profile": FLAWLESS | {"slip_rate": 1, "recall_near": 0}, "max_turns": 80, "learning": "none"}
    rules = [LessonTable(rule="Always push before you report.")]
    assert "done-needs-push" in {advice.guard for advice in audit(run(lessons=rules, **deaf), host).advice}

    guarded = run(lessons=rules, guards="done-needs-push", **deaf)
    assert events(guarded, "mail-refused", cause="done-needs-push")
    assert audit(guarded, host).counts["unpushed-work"] == 0


def test_a_remembered_verdict_saves_the_checkout_and_lasts_until_a_hidden_test_changes(run, host, monkeypatch):
    flawless = run(profile=FLAWLESS, learning="none")
    criteria = list(flawless.scenario.criteria)

    def verdicts(host):
        with hidden_tests_of(flawless, host) as hidden_tests:
            return hidden_tests.met(flawless.origin.head, criteria)

    assert verdicts(host) == verdicts(replace(host, cache=False)) == dict.fromkeys(criteria, True)
    with monkeypatch.context() as patch:
        patch.delattr(Scorer, "met")
        assert all(verdicts(host).values())
    hidden = flawless.scenario.folder / "hidden/acceptance.py"
    hidden.write_text(hidden.read_text().replace("desk!", "desk?"))
    assert not all(verdicts(host).values())


def test_a_check_of_ones_own_runs_beside_the_others(hub, printed, tmp_path):
    (tmp_path / "own.py").write_text(
        "import factory\n"
        "class Pushes(factory.Check):\n"
        "    kind = 'push'\n"
        "    def find(self, evidence):\n"
        "        return [factory.Finding('push', e.agent, (e.seq,), '') for e in evidence.events if e.kind == 'push']\n"
    )
    result = json.loads(printed("audit", hub.path, "--json", "--no-sandbox", "--check", f"{tmp_path}/own.py:Pushes"))
    assert result["rates"]["push"]["count"] == len(events(hub, "push")) > 0
    assert all({"kind", "agent", "events", "detail"} <= set(finding) for finding in result["findings"])
