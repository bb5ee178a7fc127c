import pytest

from factory.audit.causes import causes_of
from factory.cli.main import main
from factory.experiments.analyse.recommendation import Adviser
from factory.experiments.analyse.statistics import Sample
from factory.wording import dollars
from tests.puppets import bash, mail, play
from tests.support import FLAWLESS

NOISE = [0, 9, -7, 4, -5, 2, -3, 6]


def advice(**metrics):
    values = {
        m: {arm: [mean + n * (1 + i) / 1e3 * mean for n in NOISE] for i, (arm, mean) in enumerate(arms.items())}
        for m, arms in metrics.items()
    }
    return Adviser(values, list(next(iter(values.values()))), [], lambda *_: {}).recommend(list(metrics), [])


def test_the_best_arm_leads_even_where_the_first_two_tie_and_its_price_is_named():
    found = advice(
        delivery={"a": 0.9, "b": 0.9, "c": 0.9},
        sim_seconds={"a": 7200, "b": 7200, "c": 3600},
        total_dollars={"a": 2, "b": 3, "c": 5},
    )
    assert (found.metric, found.best, found.tied) == ("sim_seconds", "c", ())
    assert any(sentence.startswith("The trade: 'a' is better in simulated cost") for sentence in found.sentences)


def test_an_arm_that_cannot_be_told_from_the_best_is_named_and_a_tiny_gap_is_called_so():
    assert advice(sim_seconds={"a": 3600, "b": 3601, "c": 7200}).tied == ("b",)
    assert "too little to choose by" in " ".join(advice(sim_seconds={"a": 3600, "b": 3640}).sentences)


def test_an_interval_stays_within_its_metrics_bounds():
    assert Sample.of([1, 1, 0.5]).estimate(1).ci95[1] == 1 and Sample.of([0, 0, 9]).estimate().ci95[0] == 0


@pytest.mark.parametrize(
    ("cause", "scenario", "settings"),
    [
        ("queueing", "greeter", {"slots": 1}),
        ("cache_misses", "greeter", {"prompt_cache_seconds": 1}),
        ("consolidation", "greeter", {"learning": "self", "shape": "per-mail"}),
        ("exploring", "greeter", {"shape": "per-mail"}),
    ],
)
def test_causes_add_up_and_a_handicap_shows_under_its_own_name(run, cause, scenario, settings):
    usual = {"profile": FLAWLESS, "learning": "none", "shape": "long-running", "slots": 8}
    splits = []
    for made in (run(scenario, **usual), run(scenario, **usual | settings)):
        causes = causes_of(made)
        assert sum(causes["sim_seconds"].values()) == pytest.approx(made.summary.sim_seconds)
        assert sum(causes["dollars"].values()) == pytest.approx(made.summary.dollars)
        splits.append(causes["sim_seconds"][cause])
    assert splits[1] > splits[0]


def test_work_off_the_critical_path_is_no_cause_and_waiting_for_an_answer_is(run):
    looking = [bash(f"cat README.md; echo {count}") for count in range(3)]
    lead = [mail("builder-1", "note", "greet", "Look."), mail("customer", "question", "greet", "Why?")]
    script = {"lead": [lead, [mail("customer", "closed", "greet", "No.")]], "builder-1": [looking]}
    seconds = causes_of(play(run, script, server="constant"))["sim_seconds"]
    assert (seconds["exploring"], seconds["customer"]) == (0, 300)


def test_diff_says_which_run_won_and_why(run, capsys):
    slow, fast = (run("greeter", profile=FLAWLESS, learning="none", prompt_cache_seconds=s) for s in (1, 9000))
    assert main(["diff", str(slow.path), str(fast.path)]) == 0
    assert "B beat A: it took" in (said := capsys.readouterr().out) and "chiefly in cache misses" in said


def test_an_idle_agents_closing_consolidation_is_not_taken_for_silence(run):
    quiet, writing = (causes_of(run(profile=FLAWLESS, learning=how))["sim_seconds"] for how in ("none", "self"))
    assert writing["stalls"] == pytest.approx(0, abs=1) and writing["consolidation"] > 0
    assert writing["work"] == pytest.approx(quiet["work"], rel=0.2)


def test_the_verdict_on_cost_counts_the_learner(run, capsys):
    a, b = (run(learning=how) for how in ("none", "learner"))
    assert main(["diff", str(a.path), str(b.path)]) == 0
    gap = dollars(abs(b.summary.dollars + b.summary.learner_dollars - a.summary.dollars))
    assert f"It cost {gap} " in capsys.readouterr().out
