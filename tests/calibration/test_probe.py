import json
from types import SimpleNamespace

import pytest

from factory.calibration import speed
from factory.calibration.fit import conditions_of
from factory.calibration.trials import Count
from factory.cli.main import main
from factory.minds.openai.server import serving
from factory.profile import PARAMETERS, load_profile
from factory.transcript.mind import Reply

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


def test_a_mind_that_never_reaches_a_decision_is_not_given_figures_for_it(tmp_path, capsys):
    def respond(messages, _tools):
        fits = sum(message.tokens for message in messages) < 2_000
        return Reply("No.", (), 100, 1) if fits else Reply(stop="overflow")

    with serving(SimpleNamespace(respond=respond), "idle") as url:
        found = probe(capsys, f"openai:{url}", tmp_path / "idle.toml", "--trials", "2")
    assert set(found["parameters"]) == {"compaction_keeps", "compaction_keeps_rules", "thinking_tokens"}
    assert load_profile(str(tmp_path / "idle.toml")).slip_rate == load_profile().slip_rate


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
