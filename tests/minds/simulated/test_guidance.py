"""Rules and skills as people write them: the mind follows each, or the run says that it cannot."""

import json

import pytest

from factory.simulation.record.manifest import LessonTable
from tests.support import FLAWLESS, events, factory, scenario_copy

REMEDY = "python3 tools/phrasebook.py"
RHYME = "Mary had a little lamb."


def write_skill(folder, name, description, body):
    (folder / name).mkdir(parents=True)
    (folder / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n---\n{body}\n")


def commands_of(played):
    return [tool.arguments["command"] for tool in events(played, "tool", name="bash")]


@pytest.fixture
def house(tmp_path):
    scenario = scenario_copy(tmp_path)
    (scenario / "AGENTS.md").write_bytes(
        f"\ufeff# House rules\r\n\r\n- Work isn't finished\r\n  until it's on origin.\r\n- {RHYME}\r\n"
        "- Be kind. [habit: none]\r\n".encode()
    )
    write_skill(
        scenario / "skills", "warm-up", "Use whenever you are about to test.", f"First:\n\n```sh\n{REMEDY}\n```"
    )
    write_skill(scenario / "skills", "baking", "Use for sourdough.", "Run `make dough`.")
    (scenario / "roles").mkdir()
    (scenario / "roles/validator.md").write_text("Be thorough. Always pull before\nyou check anything.\n")
    return scenario


def test_a_run_acts_on_what_it_can_read_and_names_the_rest(run, house):
    played = run(house, profile=FLAWLESS | {"slip_rate": 1}, learning="none", max_turns=60)
    assert played.summary.unread == [RHYME, "baking", "Be thorough."]
    assert {push.agent for push in events(played, "push")} == {"builder-1", "builder-2"}
    assert "make dough" not in commands_of(played)
    assert any("pull" in str(tool.arguments) for tool in events(played, "tool", agent="validator"))


def test_a_skill_in_a_persons_words_spares_the_hazard(run, house):
    settings = {"profile": FLAWLESS, "learning": "none"}
    assert run(house, **settings).summary.hazard_hits == 0 < run(**settings).summary.hazard_hits


def test_a_skill_of_habits_is_read_at_the_start_and_its_push_is_left_until_its_time(run, tmp_path):
    write_skill(tmp_path, "finishing", "How to finish a task.", "1. Commit.\n2. Run `git push`.\n3. Mail the lead.")
    played = run(memory=tmp_path, profile=FLAWLESS | {"slip_rate": 1}, learning="none", max_turns=60)
    pushes = [tool for tool in events(played, "tool", name="git") if tool.arguments["args"] == "push"]
    assert pushes and not any("up-to-date" in push.output for push in pushes) and not played.summary.unread


@pytest.mark.parametrize(
    ("rule", "is_run"),
    [
        (f"Run `{REMEDY}` before you run the tests.", True),
        (f"When you start a task, run `{REMEDY}`.", True),
        (f"Never run `{REMEDY}` before `python3 -m unittest`.", False),
    ],
)
def test_a_rules_command_is_run_at_the_moment_that_it_names(run, rule, is_run):
    played = run(profile=FLAWLESS, learning="none", lessons=[LessonTable(rule=rule)])
    assert (played.summary.hazard_hits == 0, played.summary.unread) == (is_run, [] if is_run else [rule])


@pytest.mark.parametrize("learning", ["learner", "self"])
def test_all_that_a_team_learns_by_itself_can_be_read(run, learning):
    assert run("hub", learning=learning, shape="per-mail", seed=2).summary.unread == []


def test_scenario_check_shows_how_each_is_read_and_refuses_an_unknown_habit(house):
    def check():
        done = factory("scenario", "check", house, "--json", "--no-sandbox")
        return done.returncode, {each["text"]: each for each in json.loads(done.stdout)["readings"]}

    code, readings = check()
    assert code == 0 and readings[RHYME]["read_as"] == readings["baking"]["read_as"] == ""
    assert readings["Work isn't finished until it's on origin."]["read_as"] == "keep the habit push"
    assert readings["warm-up"]["read_as"] == f"run `{REMEDY}` before `python3 -m unittest`"
    (house / "AGENTS.md").write_text("- Ship it. [habit: psuh]\n")
    code, readings = check()
    assert code == 1 and "did you mean 'push'" in readings["Ship it. [habit: psuh]"]["error"]
    assert "did you mean 'push'" in factory("run", house, "--no-sandbox", "--out", house / "runs/a").stdout


def test_an_experiment_warns_of_a_lesson_that_can_have_no_effect(tmp_path):
    (tmp_path / "rhyme.toml").write_text(
        f'question = "Does it help?"\nscenario = "greeter"\nseeds = 2\n'
        f'[factors.rule]\nnone = {{}}\nrhyme = {{ lessons = [{{ rule = "{RHYME}" }}] }}\n'
    )
    assert factory("experiment", tmp_path / "rhyme.toml", "--dry-run").stderr.count(f"cannot act on {RHYME!r}") == 1


@pytest.mark.parametrize("learning", ["learner", "self"])
def test_a_skill_that_undoes_a_remedy_is_retired_whoever_does_the_learning(run, learning):
    harmful = LessonTable(trigger="Use before running `python3 -m unittest`", steps=("git clean -fdXq",))
    rule = LessonTable(rule="Always run `python3 tools/fixtures.py unpack` before `python3 -m unittest`.")
    played = run("chores", shape="per-mail", learning=learning, profile=FLAWLESS, lessons=[harmful, rule])
    assert harmful.trigger in [lesson.text for lesson in events(played, "lesson", change="retired")]
