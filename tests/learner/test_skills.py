import shutil

import pytest
from skills_ref import validate

from factory.memory.files.skills import steps_in
from factory.memory.graph import graph_of
from factory.memory.lessons import Lesson
from tests.learner.sessions import (
    REINDEX,
    STALE,
    TESTS,
    agent,
    broke,
    edited,
    hazard,
    ran,
    suite_fails,
    suite_passes,
    tool,
)

ASSERTION = "AssertionError: 'a' != 'b'"


def only_skill(memory, owners=None):
    (skill,) = memory.briefing(owners).skills
    return skill


def reading(skill):
    return tool("read", skill.markdown, path=f"../skills/{skill.name}/SKILL.md")


def test_a_skill_keeps_only_the_remedy_that_worked_and_is_a_valid_agent_skill(memory, session):
    report = session(*hazard())
    skill = only_skill(memory)
    assert skill.description == f"Use before running `{TESTS}`, or when it fails with: {STALE}"
    assert steps_in(skill.markdown) == f"1. Run `{REINDEX}`."
    assert [(c.id, c.owner, c.change) for c in report.lessons] == [(skill.id, "ada", "added")]
    assert validate(memory.path / "agents/ada/skills" / skill.name) == []


@pytest.mark.parametrize("error", [STALE, "the cache was built by another version", "AssertionError: index is stale"])
def test_getting_past_the_error_to_an_ordinary_failure_is_a_recovery(memory, session, error):
    session(suite_fails(error), ran(REINDEX), suite_fails(ASSERTION), edited(), suite_passes())
    assert only_skill(memory).description.endswith(error)


@pytest.mark.parametrize(
    "messages",
    [
        [suite_fails(ASSERTION), edited(), suite_passes()],
        [suite_fails(ASSERTION), edited(), ran("ruff format"), suite_passes()],
        [suite_fails(ASSERTION), ran("sed -i s/a/b/ hub.py"), suite_passes()],
        [suite_fails(), ran("cat docs/index.md", "text"), suite_passes()],
        [suite_fails(), ran(REINDEX), suite_fails()],
        [broke("grep -r x .", ""), ran("make"), ran("grep -r x .", "x")],
        [tool("bash", "Command aborted", True, command="make test"), ran("make clean"), ran("make test")],
    ],
)
def test_edits_flukes_searches_and_interruptions_make_no_skill(memory, session, messages):
    session(*messages)
    assert memory.skill_count() == 0


@pytest.mark.parametrize(
    ("messages", "step"),
    [
        (
            [
                tool(
                    "git",
                    "To ../origin\n ! [rejected] main -> main (fetch first)\nerror: failed to push some refs",
                    True,
                    args="push",
                ),
                tool("git", "Merged", args="pull"),
                tool("git", "", args="push"),
            ],
            "git pull",
        ),
        (
            [
                ran("npm test 2>&1 | tail -5", "Error: no schema"),
                ran("npm run gen"),
                ran("npm test | head", "ok"),
            ],
            "npm run gen",
        ),
        ([broke("make", "error: stale"), ran("make gen && make", "ok")], "make gen"),
        ([ran("make", "make: *** No rule to make target 'a.h'."), ran("./conf"), ran("make")], "./conf"),
        ([broke("pytest", "error: no yaml"), ran("pip install pyyaml"), ran("pytest -q")], "pip install pyyaml"),
        ([broke("pytest", "bash: pytest: command not found"), ran("uv run pytest", "ok")], "uv run pytest"),
        ([broke("python a.py", "python: command not found"), ran("python3 a.py", "ok")], "python3 a.py"),
        (
            [broke("npm i", "npm error ERESOLVE unable to resolve"), ran("npm i --legacy-peer-deps")],
            "npm i --legacy-peer-deps",
        ),
    ],
)
def test_everyday_recoveries_become_skills(memory, session, messages, step):
    session(*messages)
    assert steps_in(only_skill(memory).markdown) == f"1. Run `{step}`."


def test_a_recovery_that_spans_two_segments_is_found(memory, session):
    session(*hazard()[:4], session="long")
    session(*hazard()[4:], session="long", index=2, start=5)
    assert [source.message for source in memory.item(only_skill(memory).id).sources] == [4, 5, 6]


def test_a_lesson_is_private_to_its_owner_and_shows_once_when_two_share_it(memory, session):
    session(*hazard())
    assert memory.briefing(frozenset({"bob"})).skills == ()
    assert memory.recall("stale index", frozenset({"bob"})) == []
    session(*hazard(), name="bob")
    assert only_skill(memory, frozenset({"ada", "bob"})).owner == "ada"


def test_following_a_skill_is_a_use_and_never_fresh_evidence(memory, session):
    session(*hazard())
    skill = only_skill(memory)
    before = memory.item(skill.id)
    session(suite_fails(), reading(skill), ran(REINDEX), suite_passes(), name="bob")
    (after,) = memory.items(["skill"])
    assert (after.sources, after.standing) == (before.sources, before.standing + 1)
    assert [(use.source.agent, use.outcome) for use in after.uses] == [("bob", "helped")]
    assert {"evidence", "owned-by", "used-in", "cures", "names"} == {
        r for *_, r in graph_of(memory.items()).out_edges(skill.id, "relation")
    }


def test_a_skill_that_keeps_failing_retires(memory, session):
    session(*hazard())
    skill = only_skill(memory)
    session(reading(skill), ran(REINDEX), suite_fails(), agent("Stuck."))
    assert memory.skill_count() == 1
    assert session(reading(skill), ran(REINDEX), suite_fails()).retired == 1
    assert memory.skill_count() == 0


@pytest.mark.parametrize(
    "trigger", [f"Use before running `{TESTS}`, or when it fails with: {STALE}", f"Before `{TESTS}`"]
)
def test_a_wrong_skill_gives_way_to_the_remedy_that_works(memory, session, trigger):
    memory.teach(Lesson(trigger, ("make clean",)), "ada")
    wrong = only_skill(memory)
    session(reading(wrong), ran("make clean"), suite_fails(), ran(REINDEX), suite_passes())
    assert REINDEX in steps_in(only_skill(memory).markdown)
    assert memory.item(wrong.id).status == "retired"


def test_a_deleted_skill_is_not_restored_and_an_edited_one_is_not_overwritten(memory, session):
    session(*hazard())
    (file,) = memory.path.rglob("SKILL.md")
    file.write_text(file.read_text().replace("Run `python3 tools/reindex.py`", "Run `make index`"))
    session(*hazard())
    assert "make index" in only_skill(memory).markdown
    shutil.rmtree(file.parent)
    session(*hazard())
    session(*hazard("make other"))
    assert memory.skill_count() == 0
    assert "skill" not in {hit.kind for hit in memory.recall("stale index")}


@pytest.mark.parametrize("discard", ["git reset -q --hard && git clean -fdq", "git checkout -- .", "git stash"])
def test_throwing_work_away_never_becomes_a_step(memory, session, discard):
    session(broke("make check", "AssertionError: 3 != 4"), ran(discard), ran("git pull"), ran("make check", "ok"))
    assert memory.skill_count() == 0


UNSIGNED, SIGN = "OSError: the manifest is unsigned", "make sign"
BUSY, FREE = "OSError: the port is taken", "make stop"


def three_skills(memory, session):
    """Reading them all, and their ids in the order reindex, sign, free."""
    ids = []
    for error, remedy in ((STALE, REINDEX), (UNSIGNED, SIGN), (BUSY, FREE)):
        ids.append(session(suite_fails(error), ran(remedy), suite_passes()).lessons[0].id)
    return [reading(skill) for skill in memory.briefing().skills], ids


def outcomes(memory, ids):
    return [[use.outcome for use in memory.item(skill).uses] for skill in ids]


def test_a_skill_that_undoes_another_retires_and_the_one_it_undid_stays(memory, session):
    read_all, ids = three_skills(memory, session)
    undone = [ran(SIGN), ran(REINDEX), ran(FREE), suite_fails(UNSIGNED), ran(SIGN), suite_passes()]
    for _ in range(2):
        session(*read_all, *undone, ran(SIGN), ran(FREE), suite_passes())
    assert [memory.item(skill).status for skill in ids] == ["retired", "active", "active"]
    assert outcomes(memory, ids) == [["failed"] * 2, ["helped"] * 2, ["read"] * 2]


def test_no_skill_is_blamed_when_an_edit_may_have_undone_the_remedy(memory, session):
    read_all, ids = three_skills(memory, session)
    session(*read_all, ran(SIGN), ran(REINDEX), edited(), suite_fails(UNSIGNED), ran(SIGN), suite_passes())
    assert outcomes(memory, ids) == [["read"], ["helped"], ["read"]]


@pytest.mark.parametrize("shown", [f"Ran `{REINDEX}`", f"Steps: Run `{REINDEX}`. [retired; held until 2026-01-01]"])
def test_a_retired_skill_comes_back_when_it_cures_its_error_even_if_recall_suggested_it(memory, session, shown):
    session(*hazard())
    skill = only_skill(memory)
    for _ in range(2):
        session(reading(skill), ran(REINDEX), suite_fails())
    assert memory.skill_count() == 0
    session(suite_fails(), tool("recall", shown, query="stale"), ran(REINDEX), suite_passes())
    assert REINDEX in steps_in(only_skill(memory).markdown)
