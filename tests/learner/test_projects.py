"""Each session's project is its scope."""

from itertools import count

import pytest

from factory.memory.install.plan import plan
from factory.memory.install.target import Target
from factory.transcript.formats.contents import project_at
from tests.learner.sessions import claude, claude_call, jsonl, learn_from, texts
from tests.support import git


@pytest.fixture
def work_in(memory, tmp_path):
    numbers = count()

    def work_in(folder, *lines):
        n = next(numbers)
        records = [claude("user", line, line) if isinstance(line, str) else line for line in lines]
        stamped = [{**r, "uuid": f"{n}-{r['uuid']}", "cwd": folder and str(folder)} for r in records]
        assert not learn_from(memory, jsonl(tmp_path / f"s{n}.jsonl", stamped)).errors

    return work_in


def test_one_projects_rules_and_facts_retire_none_of_anothers(memory, work_in):
    work_in("/work/shop", "Always use pnpm for installs. The database is Postgres.")
    work_in("/play/game", "Never use pnpm for installs. The database is SQLite.", "We no longer use Postgres.")
    assert [(item.project, item.status) for item in memory.items(["rule", "fact"])] == [
        *[("/work/shop", "active")] * 2,
        *[("/play/game", "active")] * 2,
    ]
    assert "- In /work/shop: Always use pnpm" in (memory.path / "AGENTS.md").read_text()
    assert any(hit.text.startswith("In /play/game: ") for hit in memory.recall("database"))


@pytest.mark.parametrize("first", ["/work/shop", "/work/shop/.worktrees/two", None])
def test_within_a_project_or_from_before_projects_the_later_rule_wins(memory, work_in, first):
    work_in(first, "Always use pnpm for installs.")
    work_in("/work/shop", "Never use pnpm for installs.")
    assert memory.briefing().rules == "- Never use pnpm for installs. (said by user)\n"


def test_what_recurs_becomes_the_persons_and_a_third_project_can_make_an_exception(memory, work_in):
    for folder in ("/a", "/b"):
        work_in(folder, "Always sign commits.")
    work_in("/c", "Never sign commits.")
    assert memory.briefing().rules.splitlines() == [
        "- Always sign commits. (said by user)",
        "- In /c: Never sign commits. (said by user)",
    ]


def test_a_project_is_given_its_own_skill_and_not_anothers(memory, work_in, tmp_path):
    for name in ("shop", "game"):
        calls = [("make", "error: no schema", True), (f"./{name}-setup", "", False), ("make", "", False)]
        lines = [
            line for n, (c, *result) in enumerate(calls) for line in claude_call(str(n), "Bash", *result, command=c)
        ]
        work_in(tmp_path / name, *lines)
    assert len(texts(memory, "skill")) == 2
    plan(Target(memory, tmp_path / "shop")).carry_out()
    (installed,) = tmp_path.glob("shop/.claude/skills/*/SKILL.md")
    assert "./shop-setup" in installed.read_text()


def test_a_repositorys_worktrees_and_folders_are_one_project(tmp_path):
    shop = tmp_path / "shop"
    (shop / "web").mkdir(parents=True)
    git(shop, "init", "-q")
    git(shop, "-c", "user.name=a", "-c", "user.email=a@b.test", "commit", "-q", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "-q", "../fix")
    assert {project_at(str(folder)) for folder in (shop, shop / "web", tmp_path / "fix")} == {str(shop)}
    assert project_at("/gone/worktrees/shop/fix") == project_at("/gone/worktrees/shop/feat/x") != project_at("/gone/b")
