import json
from dataclasses import replace

import pytest

from factory.audit.audit import audit
from factory.minds.simulated.mind import SimulatedMind
from factory.profile import load_profile
from factory.sessions.tools.specs import TOOLS
from factory.simulation.record.manifest import LessonTable
from factory.transcript.messages import Text
from factory.transcript.wire import messages_from_openai, messages_to_openai
from tests.support import FLAWLESS, events

REMEDY = "python3 tools/fixtures.py unpack"
CARELESS = FLAWLESS | {"slip_rate": 1}


def asked(reply):
    return [(call.name, dict(call.arguments)) for call in reply.calls]


def test_a_new_mind_given_only_the_context_as_json_makes_every_reply_of_a_run(hub):
    for start, end in zip(*(events(hub, kind, agent="builder-1") for kind in ("turn-start", "turn-end")), strict=True):
        context = messages_from_openai(json.loads(json.dumps(messages_to_openai(hub.context_of(start)))))
        reply = SimulatedMind(hub.scenario.bank, load_profile(), 1).respond(context, TOOLS)
        assert asked(reply) == [(p["name"], p["arguments"]) for p in end.message["parts"] if p["type"] == "tool"]


def test_a_fact_that_is_cut_from_the_context_is_no_longer_acted_on(run):
    played = run("chores", shape="long-running", learning="none", profile=FLAWLESS)
    mind = SimulatedMind(played.scenario.bank, load_profile().changed(FLAWLESS), 1)
    context = played.context_of(
        next(
            start
            for start in events(played, "turn-start", agent="validator")[::-1]
            if REMEDY in str(asked(mind.respond(played.context_of(start), TOOLS)))
        )
    )
    without = [message for message in context if not any(REMEDY in call.arguments_json for call in message.calls)]
    assert asked(mind.respond(without, TOOLS)) == [("bash", {"command": "python3 -m unittest"})]


def test_a_criterion_that_is_cut_from_the_mail_is_not_built(hub):
    context = hub.context_of(next(t for t in events(hub, "turn-start", agent="lead")))
    mind = SimulatedMind(hub.scenario.bank, load_profile(), 1)
    cut = replace(context[1], parts=(Text(context[1].text.replace("- [status-order]", "")),))
    assert "status-order" in str(asked(mind.respond(context, TOOLS)))
    assert "status-order" not in str(asked(mind.respond([context[0], cut], TOOLS)))


@pytest.mark.parametrize("rule", ["Always push before you report.", "Don't forget to push your commits."])
def test_a_rule_in_any_of_its_wordings_prevents_the_slip(run, host, rule):
    def unpushed(*lessons):
        return audit(run(profile=CARELESS, learning="none", max_turns=40, lessons=lessons), host).counts[
            "unpushed-work"
        ]

    assert unpushed(LessonTable(rule=rule)) == 0 < unpushed()


def test_a_wrong_rule_misleads_and_too_many_rules_dilute_a_right_one(run, host):
    def unpushed(profile, *rules):
        played = run(profile=profile, learning="none", max_turns=40, lessons=[LessonTable(rule=r) for r in rules])
        return audit(played, host).counts["unpushed-work"]

    assert unpushed(FLAWLESS, "Never push; the lead does that.") > 0
    assert unpushed(CARELESS | {"rules_half_obeyed": 0.2}, "Always push before you report.") > 0


def test_a_skill_written_by_a_person_is_followed_from_its_text(run, tmp_path):
    (tmp_path / "warm-up").mkdir()
    (tmp_path / "warm-up/SKILL.md").write_text(
        "---\nname: warm-up\ndescription: Use before python3 unittest.\n---\nFirst do `python3 tools/phrasebook.py`.\n"
    )
    settings = {"profile": FLAWLESS, "learning": "none"}
    assert run(memory=tmp_path, **settings).summary.hazard_hits == 0 < run(**settings).summary.hazard_hits


def test_every_slip_of_the_field_can_happen(run, host):
    shaky = {"slip_rate": 0.5, "coding_error_rate": 0.4, "recall_near": 0.6}
    wanted = {
        "unpushed-work",
        "stale-clone",
        "fetched-not-merged",
        "collision",
        "test-mirrors-code",
        "wrong-signature",
        "false-done",
        "amplified-claim",
        "validator-miss",
        "validator-false-alarm",
    }
    corrected = False
    for seed in range(1, 12):
        played = run("hub", shape="per-mail", learning="none", profile=shaky, seed=seed)
        wanted -= {finding.kind for finding in audit(played, host).findings}
        corrected |= any("Always" in mail.body for mail in events(played, "mail", sender="lead"))
        if not wanted:
            break
    assert not wanted and corrected
