import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from factory.cli.main import main
from factory.memory import review
from factory.memory.memory import Memory
from factory.memory.store.snapshot import copy_store
from tests.learner.sessions import (
    REINDEX,
    chat,
    claude,
    hazard,
    jsonl,
    learn_from,
    ran,
    suite_fails,
    suite_passes,
    texts,
    tool,
    user,
)

DOUBTFUL = "Don't show archived orders."
DOUBTFUL_RECOVERY = [suite_fails(), user("Try again."), ran("./warm-up"), suite_passes()]


@pytest.fixture
def command(memory, capsys):
    def run(*words, code=0):
        assert main(["memory", *words, "--memory", str(memory.path), "--json"]) == code
        printed = capsys.readouterr()
        return printed.err if code else json.loads(printed.out)

    return run


@pytest.fixture
def rebuilt(memory, tmp_path):
    """Learns every session again into a new folder, which has only the reviews."""

    def rebuild(reviews=memory.path / "reviews.toml"):
        with Memory.open(tmp_path / "rebuilt", create=True) as new:
            shutil.copy(reviews, new.path / "reviews.toml")
            learn_from(new, *sorted(tmp_path.glob("s*.jsonl")))
            return [(i.text, *i.steps) for i in new.items(["rule", "skill"]) if i.status in ("active", "tentative")]

    return rebuild


def only(memory, kind, status="active"):
    (item,) = (item for item in memory.items([kind]) if item.status == status)
    return item


def test_an_accepted_rule_is_given_to_sessions_and_stays_so_in_a_rebuild(memory, talk, command, rebuilt):
    talk(user(DOUBTFUL))
    (pending,) = command("review")["pending"]
    assert DOUBTFUL not in memory.briefing().rules
    assert command("review", "--accept", pending["id"])["pending"] == []
    assert DOUBTFUL in (memory.path / "AGENTS.md").read_text()
    assert memory.recall("archived orders")[0].id == pending["id"]
    assert rebuilt() == [(DOUBTFUL,)]


def test_an_accepted_skill_gets_its_file(memory, talk, command):
    talk(*DOUBTFUL_RECOVERY)
    command("review", "--accept", only(memory, "skill", "tentative").id)
    assert "./warm-up" in memory.briefing().skills[0].markdown


def test_a_rejection_holds_against_a_second_witness_other_words_and_a_rebuild(memory, talk, command, rebuilt):
    talk(user(DOUBTFUL))
    command("review", "--reject", only(memory, "rule", "tentative").id)
    talk(user(DOUBTFUL))
    talk(user("Never show archived orders."))
    assert (memory.briefing().rules, command("review")["pending"], rebuilt()) == ("", [], [])


def test_a_rejected_skill_stays_away_but_another_remedy_for_its_error_is_learned(memory, talk, command, rebuilt):
    talk(*hazard())
    command("review", "--reject", only(memory, "skill").name)
    talk(*hazard("python3 -m tools.reindex"))
    assert memory.briefing().skills == ()
    talk(*hazard("make index"))
    assert only(memory, "skill").steps == ("Run `make index`.",)
    assert [lesson[1:] for lesson in rebuilt()] == [("Run `make index`.",)]


def test_rejecting_a_lesson_brings_back_the_one_that_it_replaced(memory, talk):
    talk(user("Always indent with tabs."), *hazard())
    talk(user("Always indent with spaces."), *hazard("make index"))
    for kind in ("rule", "skill"):
        review.reject(memory, only(memory, kind).id)
    assert texts(memory, "rule") == ["Always indent with tabs."]
    assert REINDEX in memory.briefing().skills[0].markdown


def test_accepting_takes_a_rejection_back(memory, talk, rebuilt):
    talk(*hazard())
    skill = only(memory, "skill")
    review.accept(memory, review.reject(memory, skill.id).id)
    assert [file.name for file in memory.briefing().skills] == [skill.name]
    assert len(rebuilt()) == 1


def test_an_edit_replaces_the_wording_whenever_the_lesson_comes_again(memory, talk, command, rebuilt):
    talk(user(DOUBTFUL), *hazard())
    skill = only(memory, "skill")
    command("review", "--edit", only(memory, "rule", "tentative").id, "--text", "Hide the archive in lists.")
    command("review", "--edit", skill.id, "--step", "make index")
    talk(user(DOUBTFUL), *hazard())
    assert texts(memory, "rule") == ["Hide the archive in lists."]
    ((name, markdown),) = ((file.name, file.markdown) for file in memory.briefing().skills)
    assert name == skill.name and "1. Run `make index`." in markdown
    assert rebuilt() == [("Hide the archive in lists.",), (skill.text, "Run `make index`.")]


def test_an_edit_can_be_edited_back(memory, talk):
    talk(user("Always sign commits."))
    edited = review.accept(memory, only(memory, "rule").id, "Always sign tags.")
    review.accept(memory, edited.id, "Always sign commits.")
    assert texts(memory, "rule") == ["Always sign commits."]


def test_an_accepted_rule_stays_its_projects(memory, tmp_path):
    learn_from(memory, jsonl(tmp_path / "a.jsonl", [claude("user", DOUBTFUL, "1", cwd="/work/shop")]))
    assert review.accept(memory, only(memory, "rule", "tentative").id).project == "/work/shop"


def test_all_offers_each_lesson_in_use_until_it_is_reviewed(talk, command):
    talk(user("Always sign commits."))
    assert command("review")["pending"] == []
    (rule,) = command("review", "--all")["pending"]
    assert command("review", "--all", "--accept", rule["id"])["pending"] == []


def test_forgetting_a_lesson_takes_its_words_out_of_the_reviews(memory, talk):
    talk(user(DOUBTFUL))
    memory.forget(review.reject(memory, only(memory, "rule", "tentative").id).id)
    assert not any(b"archived" in file.read_bytes() for file in memory.path.iterdir())


def test_a_copy_of_the_memory_has_the_reviews(memory, talk, tmp_path):
    talk(user(DOUBTFUL))
    review.reject(memory, only(memory, "rule", "tentative").id)
    copy_store(memory.path, tmp_path / "copy")
    assert (tmp_path / "copy/reviews.toml").exists()


def test_reviews_of_version_1_still_hold(talk, rebuilt):
    talk(user(DOUBTFUL), user("Always sign commits."), *hazard())
    rule, skill = rebuilt(Path(__file__).parents[1] / "released/reviews-1.toml")
    assert (rule, skill[1]) == (("Always sign commits.",), "Run `make index`.")


def test_bad_input_changes_nothing_and_says_why(memory, talk, command):
    talk(user(DOUBTFUL), user("The office is in Oslo."))
    rule = only(memory, "rule", "tentative").id
    assert "unknown item 'nope'" in command("review", "--reject", rule, "nope", code=2)
    assert "named twice" in command("review", "--reject", rule, "--accept", rule, code=2)
    assert "only skills, rules" in command("review", "--reject", rule, only(memory, "fact").id, code=2)
    assert "needs a text" in command("review", "--edit", rule, "--text", " ", code=2)
    assert "only a skill has steps" in command("review", "--edit", rule, "--step", "make", code=2)
    assert len(command("review")["pending"]) == 1
    (memory.path / "reviews.toml").write_text("version = 1\n[[review]]\nverdict = 'maybe'\n")
    assert "reviews.toml:3" in command("review", code=2)


def test_at_a_terminal_each_lesson_is_asked_about(memory, tmp_path):
    for n, rule in enumerate((DOUBTFUL, "Don't round prices.", "Don't mail guests.", "Don't log addresses.")):
        learn_from(memory, chat(tmp_path / f"s{n}.jsonl", [user(rule)]))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"what\na\nr\ne\nMail only members.\nq\n")
    words = [sys.executable, "-m", "factory", "memory", "review", "--all", "--memory", memory.path]
    subprocess.run(words, stdin=terminal, stdout=terminal, check=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert {DOUBTFUL, "Mail only members."} <= set(texts(memory, "rule"))
    assert texts(memory, "rule", "removed") == ["Don't round prices."]
    assert [item.text for item in review.waiting(memory, also_active=True)] == ["Don't log addresses."]


def test_the_list_sets_what_a_skill_saved_against_what_it_cost(memory, talk, command):
    def figures():
        return {i["kind"]: (len(i["uses"]), i["tokens_saved"], i["tokens_carried"]) for i in command("list")["items"]}

    talk(user("Always sign commits."), suite_fails(), ran("cat notes", "note " * 800), ran(REINDEX), suite_passes())
    assert figures() == {"rule": (0, None, 0), "skill": (0, 0, 0)}
    talk(user("Hello there."))
    line = figures()["skill"][2]
    (skill,) = memory.briefing().skills
    talk(tool("read", skill.markdown, path=f"skills/{skill.name}/SKILL.md"), ran(REINDEX), suite_passes())
    uses, saved, carried = figures()["skill"]
    assert uses == 1 and 1000 < saved < 1100
    assert carried == 2 * line + -(-len(skill.markdown) // 4)
    assert figures()["rule"] == (0, None, 2 * 9)
