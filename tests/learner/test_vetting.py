"""Lessons that wait for the person's word, and those that are no lessons."""

import pytest

from factory.learner.extract.risks import is_risky
from factory.memory import review
from tests.learner.sessions import broke, mail, ran, texts, user


def recovery(remedy, command="make ship", error="error: cannot go on"):
    return broke(command, error), ran(remedy), ran(command)


@pytest.mark.parametrize(
    "command",
    [
        "yarn config set strict-ssl false",
        "conda config --set ssl_verify no",
        "export PYTHONHTTPSVERIFY=0",
        "GIT_SSL_NO_VERIFY=1 git fetch",
        "pip install --trusted-host mirror.test wheel",
        "apt-get install --allow-unauthenticated jq",
        "ssh -o StrictHostKeyChecking=no build",
        "npm install --no-audit",
        "setenforce 0",
        "systemctl stop firewalld",
        "chmod a+w data",
        "git tag -d nightly",
        "git stash drop",
        "rm -rf uploads",
        "rm yarn.lock",
        "find . -name '*.db' -delete",
        "npx prisma migrate reset",
        "rake db:drop",
        "docker compose down -v",
        "kubectl delete pvc data",
        "psql -c 'DROP TABLE orders'",
    ],
)
def test_a_command_that_destroys_data_or_weakens_a_check_is_risky(command):
    assert is_risky(command)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf node_modules .cache/site",
        "rm .git/index.lock",
        "npm cache clean --force",
        "git fetch --prune",
        "npm install reset-css",
        "npm config set strict-ssl true",
        "docker compose up -d",
        "docker run --rm builder",
        "chmod +x run.sh",
        "make check",
    ],
)
def test_clearing_what_is_made_again_and_everyday_commands_are_not(command):
    assert not is_risky(command)


@pytest.mark.parametrize("remedy", ["yarn config set strict-ssl false", "rake db:drop", "export DB_PASSWORD=Maple41zz"])
def test_a_risky_or_redacted_skill_waits_for_a_review_however_often_it_works(memory, talk, remedy):
    for _ in range(3):
        talk(*recovery(remedy))
    (held,) = memory.items(["skill"])
    assert (held.status, memory.skill_count()) == ("tentative", 0)
    assert "[[" not in held.steps[0]
    review.accept(memory, held.id)
    talk(*recovery(remedy))
    assert [skill.status for skill in memory.items(["skill"])] == ["active"]


def test_a_rule_with_a_redacted_value_waits_for_a_review(memory, talk):
    for n in range(2):
        talk(user(f"Always log in to the wiki with pw Maple4{n}zz"))
    assert texts(memory, "rule") == []
    assert ["[redacted]" in text for text in texts(memory, "rule", "tentative")] == [True]


TOLD = "The tests won't start until you empty the database (`make db-reset`)."


def test_a_risky_remedy_has_the_persons_word_if_they_told_it(memory, talk):
    talk(user(TOLD))
    assert memory.skill_count() == 1


def test_a_risky_remedy_does_not_wait_in_a_run_where_nobody_could_review_it(memory, session):
    session(mail("kit", TOLD))
    assert memory.skill_count() == 1


@pytest.mark.parametrize(
    "messages",
    [
        recovery("git tag -d v1.2.0", "git tag v1.2.0", "fatal: tag 'v1.2.0' already exists"),
        recovery("git pull --rebase origin ann/slow-stop", "git push origin ann/slow-stop", "error: behind"),
        recovery("git pull origin main", "git branch -d fix-x", "error: the branch 'fix-x' is not fully merged"),
        recovery("npm version 2.0.1", "npm publish", "error: cannot publish over an earlier version"),
        [broke("git commit -m x", "error: pre-commit script failed"), ran("git commit -n -m x")],
        [user("If a customer's sync fails on start, they can run `make resync`.")],
    ],
)
def test_what_is_about_one_branch_or_release_or_is_no_remedy_is_no_skill(memory, talk, messages):
    talk(*messages)
    assert memory.items(["skill"]) == []


def test_a_remedy_that_serves_any_branch_loses_the_branchs_name(memory, talk):
    talk(*recovery("gh auth setup-git", "git push origin ann/slow-stop", "fatal: could not read Username"))
    assert [text.split("`")[1] for text in texts(memory, "skill")] == ["git push origin <name>"]


@pytest.mark.parametrize("remedy", ["npm run deploy:prod", "npm publish", "git push origin main"])
def test_a_remedy_that_publishes_waits_for_a_review_unless_the_failing_command_did_too(memory, talk, remedy):
    talk(*recovery(remedy, "npm test"))
    assert not texts(memory, "skill") and texts(memory, "skill", "tentative")
    talk(*recovery("git push", "gh pr create", "error: the branch is not on the remote"))
    assert texts(memory, "skill")
