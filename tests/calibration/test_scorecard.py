import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from factory.calibration.scorecard import claims, figures
from factory.calibration.scorecard.claims import Claim, Evidence, Quantity, Row, load_evidence
from factory.calibration.scorecard.scoring import score
from factory.cli.main import main
from factory.experiments.analyse.metrics import METRICS
from factory.experiments.plan.planning import planned
from factory.prices import KINDS
from tests.support import FLAWLESS, events

EXPERIMENT = """
version = 1
question = "Does a longer prompt cost more?"
scenario = "greeter"
seeds = 2
keep = "all"
settings = { learning = "none" }
factors.prompt = { short = { profile = { prefix_tokens = 0 } }, long = { profile = { prefix_tokens = 9000 } } }
"""


def claim(published, unit="change", of="b", against="a", names=("x",), per=()):
    other = Quantity(arms=(against,)) if against else None
    quantity = Quantity(arms=(of,), figures=names, per=per)
    return Claim(what="It", published=published, unit=unit, of=quantity, against=other)


def row(*its_claims, **more):
    return Row(id="R1", source="A study", claims=its_claims, **more)


def arms(**values):
    return {arm: {seed: {"x": x} for seed, x in enumerate(xs)} for arm, xs in values.items()}


@pytest.mark.parametrize(
    ("published", "hits", "misses"),
    [
        (0.3, [0.201, 0.3, 0.449], [0.199, 0.451, -0.3, 0]),
        (-0.3, [-0.201, -0.449], [-0.199, -0.451, 0.3]),
        ((-0.2, -0.6), [-0.134, -0.899], [-0.133, -0.901, 0.4]),
        ("none", [-0.099, 0, 0.099], [-0.1, 0.1]),
        ("no fewer", [-0.099, 5], [-0.1]),
    ],
)
def test_a_hit_has_the_published_sign_and_about_its_size(published, hits, misses):
    verdicts = [claim(published).is_hit(ours, (ours, ours), 1.5) for ours in hits + misses]
    assert verdicts == [True] * len(hits) + [False] * len(misses)


def test_a_bare_direction_is_hit_only_by_a_whole_interval():
    assert claim("more").is_hit(1, (0.1, 2), 1.5) and claim("fewer").is_hit(-1, (-2, -0.1), 1.5)
    assert not claim("more").is_hit(1, (0, 2), 1.5) and not claim("fewer").is_hit(-1, (-2, 0), 1.5)


def test_a_row_needs_all_its_claims_and_a_fitted_one_has_less_room():
    runs = arms(a=[10, 10], b=[24, 24])
    rows = [row(claim(1.0)), row(claim(1.0), claim("none")), row(claim(1.0), role="fitted")]
    assert [scored.is_hit for scored in score(rows, runs)] == [True, False, False]


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=8))
def test_seeds_stay_paired_so_their_own_luck_widens_no_interval(luck):
    (scored,) = score([row(claim(1.0))], arms(a=luck, b=[2 * x for x in luck]))[0].claims
    assert (scored.ours, *scored.ci95) == approx((1, 1, 1))


def test_a_share_pools_its_cases_and_other_units_are_differences():
    runs = {"b": {1: {"x": 1, "n": 1}, 2: {"x": 0, "n": 9}}, "a": {1: {"x": 3}, 2: {"x": 4}}}
    share, count = score([row(claim(0.1, "share", against="", per=("n",)), claim("fewer", "count"))], runs)[0].claims
    assert (share.ours, share.ci95, count.ours) == (0.1, (0, 1), -3)


@pytest.mark.parametrize("runs", [{}, {"a": {1: {}}, "b": {1: {}}}, arms(a=[0, 0], b=[0, 0])])
def test_a_claim_with_no_case_is_missed_even_if_it_expects_no_effect(runs):
    (scored,) = score([row(claim("none"))], runs)[0].claims
    assert (scored.ours, scored.is_hit) == (None, False)


@pytest.fixture(scope="module")
def compacted(run):
    small = {"window_tokens": 28_000, "reserve_tokens": 4_000, "keep_recent_tokens": 2_000}
    profile = FLAWLESS | {"grouping": 0}
    return run("long-haul", shape="long-running", learning="none", profile=profile, stop_after_tasks=8, **small)


def test_a_runs_figures_agree_with_its_own_bill_and_log(compacted):
    measured = figures.measure(compacted.path)
    assert sum(measured[f"{kind}_dollars"] for kind in KINDS) == approx(compacted.summary.dollars, rel=1e-3)
    assert 0 < measured["measured_compactions"] <= len(events(compacted, "compaction"))
    assert measured["commits_after_compaction"] > 0 == measured["untested_commits_after_compaction"]
    assert (measured["builder_sessions"], measured["successors"]) == (2, 0)


def test_a_session_that_takes_up_rework_is_a_successor(hub):
    measured = figures.measure(hub.path)
    assert 0 < measured["successors"] < measured["builder_sessions"]
    assert 0 < measured["successor_turns"] < measured["builder_turns"]


def test_every_claim_names_arms_and_figures_that_exist(compacted, hub):
    evidence, known_arms = load_evidence(), set()
    for name in evidence.experiments:
        with planned(name) as plan:
            known_arms |= plan.arms.keys()
    known_figures = {*METRICS, *figures.measure(compacted.path), *figures.measure(hub.path)}
    quantities = [quantity for each in evidence.rows for its in each.claims for quantity in its.quantities]
    assert {arm for quantity in quantities for arm in quantity.arms} == known_arms
    assert {name for quantity in quantities for name in (*quantity.figures, *quantity.per)} <= known_figures


def test_the_command_runs_the_set_ups_and_rewrites_only_the_tables_of_a_page(tmp_path, monkeypatch, capsys):
    (experiment := tmp_path / "prompt.toml").write_text(EXPERIMENT)
    cost = {"of": "long", "against": "short", "names": ("dollars",)}
    rows = row(claim("more", **cost)), row(claim("none", **cost)), row(claim("more", **cost), role="revised")
    monkeypatch.setattr(claims, "load_evidence", lambda: Evidence(experiments=(str(experiment),), rows=rows))
    (page := tmp_path / "page.md").write_text("Above\n<!-- scorecard -->\nOld\n<!-- end of scorecard -->\nBelow\n")
    command = ["scorecard", "--out", str(tmp_path / "runs"), "--workers", "1"]

    assert main([*command, "--update", str(page), "--json"]) == 0
    card = json.loads(capsys.readouterr().out)
    assert (card["minds"], card["runs"]) == (["simulated"], 4)
    assert [scored["is_hit"] for scored in card["rows"]] == [True, False, True]
    text = page.read_text()
    assert text.startswith("Above\n") and text.endswith("\nBelow\n") and "Old" not in text
    assert "Predictions hit: 1 of 2 rows" in text and "| MISSED | MISSED |" in text and "hit (revised)" in text

    assert main([*command, "--update", str(page)]) == 0
    assert "Mind: simulated" in capsys.readouterr().out and page.read_text() == text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--seeds", "1"], "at least 2"),
        (["--workers", "0"], "at least 1"),
        (["--update", "README.md"], "to mark where"),
    ],
)
def test_a_bad_option_is_refused_before_any_run(tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "README.md").write_text("No tables here.")
    assert main(["scorecard", "--out", "runs", *options]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "runs").exists()
