"""`forget` leaves an item's words nowhere in the memory, and says where else they stand."""

import json
import shutil

import pytest

from factory.cli.main import main
from factory.memory import review
from factory.memory.memory import Memory
from tests.learner.sessions import agent, broke, learn_from, ran, texts, user

RULE = "Never deploy to the Zanzibar cluster."


def stored(memory):
    return b"".join(file.read_bytes() for file in memory.path.rglob("*") if file.is_file()).lower()


def recovery(remedy, command="make ship"):
    return broke(command, "error: cannot go on"), ran(remedy), ran(command, "shipped")


@pytest.mark.parametrize("remedy", ["make gen-zanzibar", "yarn config set zanzibar-ssl false"])
def test_a_forgotten_skills_command_leaves_every_episode(memory, talk, remedy):
    talk(*recovery(remedy), agent(f"I ran `{remedy}` first. Lunch is next."))
    talk(ran(f"cd web && {remedy} 2>&1", "done"))
    memory.forget(memory.items(["skill"])[0].id)
    assert b"zanzibar" not in stored(memory)
    assert memory.recall("lunch")
    assert memory.recall("shipped")


def test_a_common_command_stays_in_other_sessions(memory, talk):
    talk(*recovery("git pull"))
    talk(ran("git pull", "Up to date."))
    memory.forget(memory.items(["skill"])[0].id)
    assert [item.sources[0].session for item in memory.items(["episode"]) if "git pull" in item.text] == ["s2"]


def test_the_agents_echo_goes_with_the_rule(memory, talk):
    talk(user(RULE), agent("Understood, Zanzibar is off limits. Lunch is next."))
    talk(user("Ship it now please."), agent("I will not deploy this to the Zanzibar cluster. The deploy went well."))
    memory.forget(memory.items(["rule"])[0].id)
    assert b"zanzibar" not in stored(memory)
    assert {"Lunch is next.", "The deploy went well."} <= set(texts(memory, "episode"))


@pytest.mark.parametrize("wording", ["Deploy only to the main cluster.", "Never deploy to the cluster."])
def test_an_edited_copy_and_its_verdict_outlive_the_forgotten_original(memory, talk, wording):
    talk(user(RULE))
    (original,) = memory.items(["rule"])
    review.accept(memory, original.id, wording)
    memory.forget(original.id)
    assert b"zanzibar" not in stored(memory)
    assert texts(memory, "rule") == [wording]
    assert [(v.verdict, v.text) for v in memory.folder.verdicts()] == [("accepted", wording)]


def test_the_original_goes_with_its_edited_copy(memory, talk):
    talk(user(RULE))
    memory.forget(review.accept(memory, memory.items(["rule"])[0].id, "Deploy only to the main cluster.").id)
    assert b"zanzibar" not in stored(memory)
    assert memory.items(["rule"]) == []


def test_forget_says_what_it_could_not_remove(memory, talk, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        main(["memory", *arguments, "--memory", str(memory.path), "--json"])
        return json.loads(capsys.readouterr().out)

    (project := tmp_path / "shop").mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    talk(*recovery("make gen-zanzibar"))
    talk(broke("npm start", "error: no bundle was found"), ran("make gen-zanzibar"), ran("npm start"))
    first, second = memory.items(["skill"])
    run("install", "--tool", "claude-code")
    left = run("forget", first.name)["left"]
    assert (left["items"], left["sessions"]) == ([second.id], ["s1"])
    assert str(project / ".claude/skills" / first.name / "SKILL.md") in left["installed"]


def test_what_was_forgotten_stays_so_in_a_memory_that_is_rebuilt_with_the_file_of_reviews(memory, talk, tmp_path):
    talk(user("Always greet the walrus first. Always sign commits."))
    memory.forget(next(item.id for item in memory.items(["rule"]) if "walrus" in item.text))
    with Memory.open(tmp_path / "again", create=True) as again:
        shutil.copy(memory.path / "reviews.toml", again.path)
        learn_from(again, tmp_path / "s1.jsonl")
        assert texts(again, "rule") == ["Always sign commits."]
        assert not any("walrus" in item.text for item in again.items())
