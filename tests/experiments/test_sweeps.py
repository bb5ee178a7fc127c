import json

import pytest

import factory
from factory.cli.main import main
from factory.errors import BadInput
from factory.experiments.analyse import flips
from factory.experiments.analyse.results import Cell, Contrast, WinnerMap, read_results
from factory.experiments.analyse.statistics import Sample
from factory.experiments.plan.planning import Overrides, planned
from factory.experiments.plan.ranges import RANGES
from factory.experiments.plan.schedule import Schedule
from factory.report.writing import write_report
from factory.scenario.scenario import load_scenario
from factory.simulation.host import Host

HEADLINE = Contrast.model_construct(metric="sim_seconds", a="a", b="b")
FILE = """
scenario = "greeter"
seeds = 5
metrics = ["sim_seconds"]
settings = { learning = "none", server = "constant" }
factors.arm = { slow = { generated_tokens_per_second = 20 }, quick = { generated_tokens_per_second = 40 } }
"""


def swept(means, deviation=1):
    return flips.analyse("x", HEADLINE, {level: Sample(10, mean, deviation) for level, mean in means.items()})


def planning(tmp_path, text, **sweeps):
    (tmp_path / "e.toml").write_text(text)
    return planned(tmp_path / "e.toml", Overrides(sweeps=sweeps))


def test_a_flip_is_placed_between_the_nearest_values_whose_runs_show_opposite_signs():
    sweep = swept({"x=400": -9, "x=100": 6, "x=200": 0.2, "x=300": -0.6})
    assert [(flip.before, flip.after, flip.near) for flip in sweep.flips] == [("x=100", "x=400", pytest.approx(225))]
    assert "higher at 100; unsettled at 200 and 300; lower at 400" in sweep.sentence
    assert sweep.sentence.endswith("It flips between 100 and 400, near 220.")


def test_a_change_of_sign_that_may_be_luck_is_no_flip():
    assert swept({"x=1": 6, "x=2": -0.5}).flips == ()


def test_named_levels_flip_with_no_place_between_them():
    sweep = swept({"server=local": 6, "server=hosted": -6})
    assert [flip.near for flip in sweep.flips] == [None] and "between" not in sweep.sentence


def test_a_sweep_repeats_the_headline_as_separate_runs_would(tmp_path, run, capsys):
    (tmp_path / "e.toml").write_text(FILE)
    command = ["experiment", str(tmp_path / "e.toml"), "--sweep", "slots=1, 4", "--out", str(tmp_path / "out")]
    assert main([*command, "--seeds", "1", "--workers", "1", "--json"]) == 0
    (sweep,) = json.loads(capsys.readouterr().out)["headlines"][0]["sweeps"]
    quick, slow = (run(learning="none", server="constant", slots=1, generated_tokens_per_second=n) for n in (40, 20))
    assert sweep["points"][0]["difference"] == quick.summary.sim_seconds - slow.summary.sim_seconds
    assert sweep["points"][0]["difference"] != sweep["points"][1]["difference"]
    assert len(read_results(tmp_path / "out").arms) == 2

    assert main([*command, "--seeds", "1"]) == 0
    assert sweep["sentence"] in capsys.readouterr().out
    write_report([tmp_path / "out"], tmp_path / "pages", Host(sandbox=False), runs_an_arm=0)
    assert "Does the difference in time depend on slots?" in (tmp_path / "pages/index.html").read_text()


@pytest.mark.parametrize("setting", RANGES)
def test_each_usual_range_makes_different_runs(tmp_path, setting):
    with planning(tmp_path, FILE, **{setting: RANGES[setting]}) as plan:
        assert len({arm.recipe.digest for arm in plan.swept_arms}) == 2 * len(RANGES[setting])


def test_a_level_that_is_the_experiments_own_setting_shares_its_runs(tmp_path):
    with planning(tmp_path, FILE, slots=[2, 3]) as plan:
        assert len(list(Schedule(plan).trials())) == 4 * 5


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ("slot = [1, 2]", "did you mean 'slots'"),
        ("slots = [1]", "at least two"),
        ("slots = [0, 1]", "at slots=0"),
        ("slots = 2", "must be a list"),
        ("generated_tokens_per_second = [1, 2]", "differ in generated_tokens_per_second"),
        ("thinking_tokens = [1, 2]", "did you mean 'profile.thinking_tokens'"),
    ],
)
def test_a_mistaken_sweep_is_named_before_any_run(tmp_path, sweep, cause):
    with pytest.raises(BadInput, match=rf"sweeps\..*{cause}"), planning(tmp_path, f"{FILE}sweeps.{sweep}"):
        pass


def test_team_size_scales_builders_and_validators(tmp_path):
    with planning(tmp_path, FILE, team_size=[4, 16]) as plan:
        teams = [load_scenario(plan.staged / arm.recipe.setup.scenario).spec.team for arm in plan.swept_arms[::2]]
    assert teams[0] == load_scenario("greeter").spec.team
    assert [sum(mate.role == role for mate in teams[1]) for role in ("lead", "builder", "validator")] == [1, 11, 4]


def test_idle_lessons_are_carried_by_their_owner_and_by_all_who_share_them(tmp_path, capsys):
    factors = 'factors = { idle_lessons = [0, 5], sharing = ["private", "team"] }'
    (tmp_path / "e.toml").write_text(f'scenario = "greeter"\nseeds = 1\nsettings.learning = "none"\n{factors}')
    assert main(["experiment", str(tmp_path / "e.toml"), "--workers", "1", "--out", str(tmp_path / "out")]) == 0
    none, _, own, shared = (arm.means["context_start_tokens"].mean for arm in read_results(tmp_path / "out").arms)
    assert own > none + 5 * 20 and shared - none > 3 * (own - none)
    assert "cannot act on" not in capsys.readouterr().err


def test_with_no_headlines_every_arm_is_swept_and_the_best_leads(tmp_path, capsys):
    arms = 'scenario = "greeter"\nseeds = 2\nsettings.learning = "none"\nfactors.latency_seconds = [90, 60, 0]'
    (tmp_path / "e.toml").write_text(arms)
    sweeps = ["--sweep=server=hosted", "--sweep=server=constant"]
    assert main(["experiment", str(tmp_path / "e.toml"), *sweeps, "--workers=1", f"--out={tmp_path}/out"]) == 0
    results = read_results(tmp_path / "out")
    first = results.headlines[0].contrast
    assert (first.metric, first.a, first.b) == ("sim_seconds", "latency_seconds=0", "latency_seconds=60")
    assert [(cell.winner, len(cell.means)) for cell in results.sweep_winners[0].cells] == [(first.a, 3)] * 2
    out = capsys.readouterr().out
    assert "12 more runs for sweeps" in out and "served at different speeds" in out
    assert results.recommendation.sentences[-1].startswith("By server, the best is")


def test_every_change_of_the_best_arm_is_placed():
    means = {"x=0": {"a": 1, "b": 2, "c": 9}, "x=300": {"a": 5, "b": 4, "c": 6}, "x=900": {"a": 9, "b": 8, "c": 4}}
    cells = [Cell(levels={"x": x}, winner=min(own, key=own.get), clear=True, means=own) for x, own in means.items()]
    assert flips.who_wins(WinnerMap(factor="arm", metric="sim_seconds", cells=tuple(cells))) == (
        "By x, the best is 'a' at 0; 'b' at 300; 'c' at 900. 'b' overtakes 'a' near 150. 'c' overtakes 'b' near 500."
    )


def test_a_sweep_of_some_arms_calls_none_the_best_of_all(tmp_path):
    arms = 'scenario = "greeter"\nseeds = 1\nsettings.learning = "none"\nfactors.latency_seconds = [90, 60, 0]\n'
    slow = 'headlines = [{ metric = "sim_seconds", a = "latency_seconds=60", b = "latency_seconds=90" }]'
    (tmp_path / "e.toml").write_text(arms + slow)
    assert (
        main(["experiment", str(tmp_path / "e.toml"), "--sweep=slots=1,2", "--workers=1", f"--out={tmp_path}/o"]) == 0
    )
    last = read_results(tmp_path / "o").recommendation.sentences[-1]
    assert last.startswith("By slots, the best of 'latency_seconds=") and "latency_seconds=0" not in last


def test_python_can_sweep_and_is_told_what_the_best_arm_sets(tmp_path):
    (tmp_path / "e.toml").write_text(FILE)
    made = factory.run_experiment(tmp_path / "e.toml", seeds=1, workers=1, sweeps={"slots": (1, 2)}, out=tmp_path / "o")
    assert made.results["swept_runs"] == 2
    assert "'quick' sets generated_tokens_per_second=40." in made.results["recommendation"]["sentences"]


def test_a_mistake_on_the_command_line_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(BadInput, match=r"^--sweep slots: at slots=0"), planning(tmp_path, FILE, slots=[0, 1]):
        pass
