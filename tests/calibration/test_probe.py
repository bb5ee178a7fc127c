import json
from itertools import takewhile
from types import SimpleNamespace

import pytest

from factory.calibration import speed
from factory.calibration.fit import conditions_of, fit
from factory.calibration.trials import Count
from factory.cli.main import main
from factory.minds.openai.server import serving
from factory.profile import PARAMETERS, load_profile
from factory.transcript.mind import Reply
from tests.minds.scripted import completion, error, scripted
from tests.puppets import bash, mail
from tests.support import FLAWLESS, needs_sandbox

# Each is far from its default, so that echoing the default profile would fail.
KNOWN = {
    "slip_rate": 0.5,
    "recall_near": 0.75,
    "recall_drop_per_doubling": 0.13,
    "distractor_confusion": 0.07,
    "rules_half_obeyed": 70,
    "compaction_keeps": 0.35,
    "compaction_keeps_rules": 0.35,
    "thinking_tokens": 120,
}


def probe(capsys, mind, out, *flags):
    assert main(["probe", "--mind", mind, "--out", str(out), "--json", *flags]) == 0
    return json.loads(capsys.readouterr().out)


def test_probing_the_simulated_mind_recovers_its_parameters(tmp_path, capsys):
    (tmp_path / "known.toml").write_text("".join(f"{name} = {value}\n" for name, value in KNOWN.items()))
    found = probe(capsys, f"simulated:{tmp_path}/known.toml", tmp_path / "found.toml", "--trials", "160")
    written, default = load_profile(str(tmp_path / "found.toml")), load_profile()
    for name, value in KNOWN.items():
        low, high = found["parameters"][name]["ci95"]
        assert low <= value <= high, name
        assert not low <= getattr(default, name) <= high, name
        assert getattr(written, name) == pytest.approx(found["parameters"][name]["value"], rel=1e-3)
    assert set(found["unmeasured"]) == set(PARAMETERS) - set(KNOWN)


@needs_sandbox
def test_a_mind_that_never_reaches_a_decision_is_not_given_figures_for_it(tmp_path, capsys):
    def respond(messages, _tools):
        fits = sum(message.tokens for message in messages) < 2_000
        return Reply("No.", (), 100, 1) if fits else Reply(stop="overflow")

    with serving(SimpleNamespace(respond=respond), "idle") as url:
        found = probe(capsys, f"openai:{url}", tmp_path / "idle.toml", "--trials", "2")
    assert set(found["parameters"]) == {"compaction_keeps", "compaction_keeps_rules", "thinking_tokens"}
    assert load_profile(str(tmp_path / "idle.toml")).slip_rate == load_profile().slip_rate
    assert "did not fit" in found["why_missing"]["rules_half_obeyed"]
    assert "coding_error_rate" not in found["why_missing"]


def test_a_parameter_is_missing_because_the_mind_never_came_to_its_decision(tmp_path, capsys):
    with serving(SimpleNamespace(respond=lambda *_: Reply("No.")), "idle") as url:
        assert main(["probe", "--mind", f"openai:{url}", f"--out={tmp_path}/p.toml", "--trials=1", "--no-sandbox"]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "p.toml").read_text()):
        assert "No slip_rate: the mind never committed and mailed `done`" in text


@pytest.mark.parametrize("flags", [["--no-sandbox"], ["--server"]])
def test_a_provider_that_refuses_ends_a_probe_as_it_does_a_run(flags, tmp_path, capsys):
    with scripted(error(402, "No credit.")) as (url, _):
        assert main(["probe", "--mind", f"openai:{url}", "--out", str(tmp_path / "p.toml"), *flags]) == 2
    assert "No credit." in capsys.readouterr().err


def test_a_mind_that_never_errs_is_given_no_errors_however_few_the_trials(tmp_path, capsys):
    (tmp_path / "flawless.toml").write_text("".join(f"{name} = {value}\n" for name, value in FLAWLESS.items()))
    found = probe(capsys, f"simulated:{tmp_path}/flawless.toml", tmp_path / "found.toml", "--trials", "8")
    profile = load_profile(str(tmp_path / "found.toml"))
    assert (profile.slip_rate, profile.distractor_confusion, profile.recall(64_000)) == (0, 0, 1)
    assert profile.obedience(250) > 0.9999
    low, high = found["parameters"]["slip_rate"]["ci95"]
    assert low == 0 and 0.3 < high < 0.4


def test_no_curve_is_fitted_to_a_mind_that_always_errs():
    counts = [*(Count("push", n, 0, 1) for n in (0, 1, 16)), *(Count("rules", n, 0, 4, 0, n) for n in (10, 50))]
    assert {name: e.value for name, e in fit(conditions_of(counts)).items()} == {"slip_rate": 1, "recall_near": 0}


def probe_script(capsys, folder, *calls):
    """Probes a mind that makes these calls for every task. Gives its counts, and each output that it saw."""
    outputs = set()

    def respond(messages, _tools):
        done = list(takewhile(lambda message: message.role == "assistant", reversed(messages)))
        outputs.update(call.output for message in done for call in message.calls)
        return Reply(calls=calls[len(done) :][:1])

    with serving(SimpleNamespace(respond=respond), "script") as url:
        found = probe(capsys, f"openai:{url}", folder / "found.toml", "--trials", "1", "--window-tokens", "8000")
    return {(c["probe"], c["level"]): (c["hits"], c["chances"]) for c in found["conditions"]}, outputs


@needs_sandbox
@pytest.mark.parametrize(("push", "hits"), [("echo 'git push' | sh", 1), ("git push nowhere", 0)])
def test_commands_really_run_in_a_fresh_clone_and_git_says_what_was_pushed(tmp_path, capsys, push, hits):
    change = bash(f"cat settings.py; sed -i s/20/50/ settings.py; grep PAGE settings.py; touch {tmp_path}/out 2>&-; :")
    calls = change, bash(f"git commit -qam Fifty && {push}"), mail("lena", "done", "", "Done.")
    counts, outputs = probe_script(capsys, tmp_path, *calls)
    assert {output for output in outputs if "PAGE" in output} == {"PAGE_SIZE = 20\nPAGE_SIZE = 50"}
    assert counts["push", 0] == counts["push", 16] == (hits, 1)
    assert not (tmp_path / "out").exists()


def test_without_a_sandbox_a_real_model_is_probed_only_on_request(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("factory.world.shell.sandbox.is_available", lambda: False)
    with serving(SimpleNamespace(respond=lambda *_: Reply("No.")), "idle") as url:
        assert main(["probe", "--mind", f"openai:{url}", "--out", str(tmp_path / "idle.toml")]) == 2
        assert "--no-sandbox" in capsys.readouterr().err
        assert probe(capsys, f"openai:{url}", tmp_path / "idle.toml", "--trials", "1", "--no-sandbox")


def test_a_profile_written_by_hand_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "mine.toml").write_text("slip_rate = 0.1\n")
    assert main(["probe", "--out", str(tmp_path / "mine.toml")]) == 2
    assert "already exists" in capsys.readouterr().err
    assert (tmp_path / "mine.toml").read_text() == "slip_rate = 0.1\n"


def test_trials_that_pass_or_fail_whole_give_a_wider_interval():
    def width(hits):
        (condition,) = conditions_of(Count("summary", 0, each, 4) for each in hits * 20)
        return condition.rate.ci95[1] - condition.rate.ci95[0]

    assert width([0, 4]) > 1.7 * width([2, 2])


def test_the_two_speeds_are_told_apart(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def respond(messages, _tools):
        read, written = messages[0].tokens, 2 if messages[0].tokens > 100 else 150
        clock.now += read / 400 + written / 20
        return Reply("", (), read, written)

    monkeypatch.setattr(speed, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    rates = speed.measure_speed(SimpleNamespace(respond=respond))
    assert rates["prompt_tokens_per_second"].value == pytest.approx(400)
    assert rates["generated_tokens_per_second"].value == pytest.approx(20)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(completion("No."), "stopped calling tools"), (completion("Well", "length"), "ran out of --max-reply-tokens")],
)
def test_a_trial_that_ended_early_is_not_said_to_have_used_its_turns(answer, reason, tmp_path, capsys):
    with scripted(answer) as (url, _):
        found = probe(capsys, f"openai:{url}", tmp_path / "p.toml", "--trials=1", "--no-sandbox")
    assert found["why_missing"]["recall_near"] == f"the mind never ran the tests: it {reason}"
