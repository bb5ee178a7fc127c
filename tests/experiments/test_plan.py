import pytest

from factory.errors import BadInput
from factory.experiments.plan.controls import control_lessons
from factory.experiments.plan.planning import planned
from factory.experiments.plan.schedule import Schedule
from factory.experiments.plan.spec import bundled_names
from factory.scenario.scenario import load_scenario

TWO = '[factors]\nshape = ["per-mail", "per-task"]\n'
GREETER = 'scenario = "greeter"\n'


def arms_of(tmp_path, text):
    (tmp_path / "e.toml").write_bytes(text.encode())
    with planned(tmp_path / "e.toml") as plan:
        return plan.arms


@pytest.mark.parametrize("name", sorted(set(bundled_names()) - {"overnight"}))
def test_every_bundled_experiment_plans_and_compares_its_headlines(name):
    with planned(name) as plan:
        compared = {frozenset((pair.a.name, pair.b.name)) for pair in plan.pairs}
        assert {frozenset((h.a, h.b)) for h in plan.headlines} <= compared


def test_overnight_asks_for_the_run_to_start_from():
    with pytest.raises(BadInput, match="--from RUN@EVENT"), planned("overnight"):
        pass


def test_arms_that_come_to_the_same_recipe_share_their_runs():
    with planned("learning-quality") as plan:
        assert (len(plan.arms), len(list(Schedule(plan).trials()))) == (60, 45 * plan.spec.seeds)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GREETER + '[factors]\nshap = ["a", "b"]', "did you mean 'shape'"),
        (GREETER + '[factors]\nshape = ["per-mail", "per-tusk"]', "did you mean 'per-task'"),
        (GREETER + "[factors]\nslots = [0, 1]", "slots: input should be greater"),
        (GREETER + "[factors]\nslots = [1, 1]", "given twice"),
        (GREETER + "[factors]\nslots = [1]", "at least two levels"),
        (GREETER + "[factors]\nslots = 3", "must be a list"),
        (GREETER + "[factors]\nseed = [1, 2]", "same seeds"),
        (GREETER + "[factors]\nneeds = [1, 2]", "has only 1"),
        (GREETER + 'metrics = ["tokns"]\n' + TWO, "did you mean 'tokens'"),
        (GREETER + "seeds = 1000000\n" + TWO, "over the limit"),
        (GREETER + "version = 2\n" + TWO, "version"),
        (GREETER + TWO + '[[headlines]]\nmetric = "turns"\na = "x"\nb = "y"', "unknown arm 'x'"),
        (GREETER + 'settings.without = ["x"]\n' + TWO, "needs a `memory`"),
        (TWO, "needs a `scenario`"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_any_run(tmp_path, text, cause):
    with pytest.raises(BadInput, match=rf"e\.toml.*{cause}"):
        arms_of(tmp_path, text)


def test_a_file_saved_on_windows_in_any_case_reads_like_a_clean_one(tmp_path):
    untidy = '\ufeffScenario = "greeter"\r\n\r\n[Factors]\r\nShape = ["per-mail", "per-task"]\r\n'
    assert arms_of(tmp_path, untidy) == arms_of(tmp_path, GREETER + TWO)


def test_a_dotted_setting_is_a_factor_with_or_without_quotes(tmp_path):
    quoted, bare = (GREETER + f"[factors]\n{key} = [0.1, 0.3]" for key in ('"profile.slip_rate"', "profile.slip_rate"))
    assert arms_of(tmp_path, bare) == arms_of(tmp_path, quoted)
    assert arms_of(tmp_path, bare)["profile.slip_rate=0.3"].given["profile"] == {"slip_rate": 0.3}


def test_commands_that_a_user_wrote_stay_in_the_sandbox(tmp_path):
    arms = arms_of(
        tmp_path, GREETER + '[factors.told]\nno = {}\nyes = { lessons = [{ rule = "Always run `ls -a`." }] }'
    )
    assert [arm.recipe.is_harmless for arm in arms.values()] == [True, False]


def test_the_lossy_control_lacks_what_the_wrong_one_spoils():
    scenario = load_scenario("long-haul")
    oracle, lossy, wrong = (set(control_lessons(kind, scenario, seed=1)) for kind in ("oracle", "lossy", "wrong"))
    assert lossy < oracle
    assert wrong & oracle == lossy < wrong
    assert sum("I prefer" in lesson.rule for lesson in oracle) == 3
