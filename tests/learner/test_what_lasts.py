"""An order for now, a passing state and what was taken back are not kept. The sentences are model-labelled."""

import pytest

from factory.cli.main import main
from tests.learner.sessions import agent, broke, chat, claude, hazard, jsonl, learn_from, mail, ran, texts, user

KINDS = ["rule", "preference", "fact", "decision", "skill", "pattern"]


def active(memory):
    return [item.text for item in memory.items(KINDS) if item.status == "active"]


@pytest.mark.parametrize(
    "sentence",
    [
        "let's use podman instead of docker, it works the same way",
        "we really don't want snapshot tests",
        "I'd rather have plain SQL than an ORM here",
        "use git mv, not mv",
        "use uv for installs",
        "please use American spelling",
        "no debug logs!",
        "don't push to main",
        "dont add comments that restate the code",
        "stop adding emojis to commit messages",
        "avoid wildcard imports",
        "commit it to a topic branch, not main",
        "we use ruff here, not black",
        "keep your answers short",
        "only commit when I ask",
        "don't mock the database",
        "when I say ship, tag and push",
        "I prefer prices with the currency after them.",
        "We always round totals down.",
        "it's not ok to push untested code",
        "tidy any dead imports you come across",
        "Commit messages should be in the imperative.",
        "All PRs must have a changelog entry.",
        "Can you always run the formatter first?",
        "I told you not to use sudo",
        "When you add a migration, write a down step.",
        "Never merge until CI is green.",
        "Keep functions short from now on.",
        "I prefer small commits.",
        "I don't like long docstrings.",
        "You should never skip failing tests.",
        "remember to run migrations inside docker",
        "be quick but ensure you don't push to main",
        "don't add emojis - keep it plain",
        "the vendored parser should not be edited ever",
    ],
)
def test_one_plain_or_casual_instruction_is_enough(memory, talk, sentence):
    talk(user(sentence))
    assert texts(memory, "rule") + texts(memory, "preference") == [sentence]


@pytest.mark.parametrize(
    ("sentence", "rule"),
    [
        ("commit this, and make sure you're on a branch, not main", "make sure you're on a branch, not main"),
        ("Add to AGENTS.md that the load tests cost money.", "the load tests cost money."),
    ],
)
def test_a_rule_is_kept_without_the_order_that_it_came_with(memory, talk, sentence, rule):
    talk(user(sentence))
    assert active(memory) == [rule]


@pytest.mark.parametrize(
    "sentence",
    [
        "I want quotes in the program.",
        "I want every invoice listed by day.",
        "I like option 2.",
        "I'd prefer the second one.",
        "Don't touch `status`; kit has it.",
        "Don't run the tests for now.",
        "Don't commit yet.",
        "don't make any changes",
        "Never edit the schema in this PR.",
        "Use the old parser instead of the new one.",
        "use `userId` instead of `uid`",
        "Handler not registered in `src/app.ts`",
        "There should always be one row left.",
        "we always get a timeout here",
        "It never finishes.",
        "tests should pass now",
        "use port 8001 instead of 8000",
        "write tests for all endpoints",
        "They retry for an hour and never give up.",
        "Add a test so we don't break it in the future.",
        "Next time it may be slower.",
        "Add logging in each handler.",
        "Before you push, squash these.",
        "Never do that again.",
        "Both halves are in: ours (1a2b3c4) and theirs (5d6e7f8).",
        "Port 3000 is in use.",
        "The build is green.",
    ],
)
def test_a_need_an_order_for_now_and_a_passing_state_are_not_kept_however_often_said(memory, talk, sentence):
    talk(user(sentence))
    talk(user(sentence))
    assert active(memory) == []


def test_an_agents_account_of_the_moment_is_no_fact(memory, talk):
    talk(agent("Port 3000 is in use. Exit code is 1. The bug is in the setup. The fields are in the struct."))
    assert active(memory) == []


def test_what_is_in_doubt_waits_for_a_second_witness_and_a_message_sent_twice_is_none(memory, talk):
    talk(user("Don't show archived orders."), user("Don't show archived orders."))
    assert (active(memory), texts(memory, "rule", "tentative")) == ([], ["Don't show archived orders."])
    talk(user("Don't show archived orders."))
    assert active(memory) == ["Don't show archived orders."]


def test_in_a_specification_only_the_section_on_conventions_gives_rules(memory, talk):
    talk(user("# Basket\n## Behaviour\n- Always show the total\n## Conventions\n- Never commit build output\n"))
    assert active(memory) == ["Never commit build output"]


def test_a_note_is_kept_however_it_is_worded(memory, tmp_path):
    note = claude("user", "<user-memory-input>Ask Kit about billing</user-memory-input>", "1")
    learn_from(memory, jsonl(tmp_path / "s.jsonl", [note]))
    assert texts(memory, "rule") == ["Ask Kit about billing"]


@pytest.mark.parametrize(
    ("code", "preferences"),
    [
        ("def {}():\n\treturn 1", ["Prefers tabs over spaces."]),
        ("func {}() {{\n\treturn\n}}", []),
        ("def {}():\n  pass", []),
    ],
)
def test_tabs_in_the_persons_own_code_become_a_preference_the_second_time(memory, talk, code, preferences):
    talk(user(f"Here is mine:\n```\n{code.format('load')}\n```"))
    assert active(memory) == []
    talk(user(f"And this:\n```\n{code.format('save')}\n```"))
    assert active(memory) == preferences


@pytest.mark.parametrize(
    "retraction",
    [
        "Forget what I said about pnpm.",
        "We no longer use pnpm.",
        "We don't use pnpm anymore.",
        "Ignore my rule about pnpm.",
    ],
)
def test_a_retraction_ends_every_form_in_which_a_thing_was_stored(memory, talk, retraction):
    talk(user("Always use pnpm. I prefer pnpm for scripts. The project uses pnpm."), user("Always sign commits."))
    talk(user("We chose pnpm because it is fast."))
    talk(user(retraction))
    assert active(memory) == ["Always sign commits."]
    assert "pnpm" not in (memory.path / "AGENTS.md").read_text()
    assert retraction in memory.recall("pnpm")[0].text


def test_a_denial_supersedes_the_fact_and_ranks_above_it(memory, talk):
    talk(user("The cache uses Redis."), agent("Noted."), user("The cache no longer uses Redis."))
    assert texts(memory, "fact", "superseded") == ["The cache uses Redis."]
    assert "no longer" in memory.recall("what does the cache use")[0].text


def test_a_skill_can_be_taken_back(memory, talk):
    talk(*hazard())
    talk(user("You no longer need to run tools/reindex.py."))
    assert memory.skill_count() == 0


def test_scratch_that_ends_the_speakers_last_words_and_a_refutation_the_agents(memory, talk):
    talk(user("Always sign commits."), user("Always rebase first."), agent("Will do."), user("Actually, scratch that."))
    talk(agent("The staging server runs on port 9090."), user("No, that's wrong."))
    assert active(memory) == ["Always sign commits."]


def test_only_its_giver_takes_a_rule_back_and_agreeing_with_a_ban_lifts_nothing(memory, session):
    session(mail("lead", "Never use yarn. Always keep the build green."), mail("kit", "Forget what I said about yarn."))
    session(mail("lead", "We no longer use yarn. The build is not green."), agent("We no longer keep the build green."))
    assert active(memory) == ["Never use yarn.", "Always keep the build green."]


@pytest.mark.parametrize(
    ("ban", "leave"),
    [
        ("Never release on Mondays.", "it's fine to release on Mondays now"),
        ("Never amend commits.", "amending commits is fine now"),
        ("Never use jQuery, it is too big.", "ok, jQuery is allowed now"),
        ("Never force push to main.", "It's now OK to force push."),
        ("use podman instead of docker", "I'm fine with docker these days"),
        ("no debug logs!", "debug logs are okay again, we filter them"),
    ],
)
def test_leave_to_do_a_thing_lifts_the_ban_on_it(memory, talk, ban, leave):
    talk(user(ban), user("Always sign tags."))
    assert len(active(memory)) == 2
    talk(user(leave))
    assert active(memory) == ["Always sign tags."]


@pytest.mark.parametrize(
    ("rule", "remark"),
    [
        ("Never skip tests.", "the tests are fine now"),
        ("Always use jQuery.", "jQuery is allowed now"),
        ("Never release on Mondays.", "it's ok to release now"),
        ("Never force push.", "you can force push now"),
        ("Never force push.", "it's ok to force push for now"),
        ("Never force push.", "is it ok to force push now?"),
        ("Never force push.", "it's not ok to force push now"),
        ("Never force push.", "it's ok to force push now, but only on your own branch"),
        ("Never force push without asking.", "it's ok to force push now"),
    ],
)
def test_a_go_ahead_a_state_or_a_narrower_leave_lifts_nothing(memory, talk, rule, remark):
    talk(user(rule))
    talk(user(remark))
    assert rule in active(memory)


@pytest.mark.parametrize(
    "sentence",
    [
        "And I was wondering: if I tag a release, then don't push but wait.",
        "Suppose I rebase, and never push the branch.",
        "fix src/a.go:4:2: naming: avoid underscores in package names (revive)",
        "src/a.ts(3,9): Unexpected any. Never use implicit types.",
        "  12:5  warning  Never use default exports  import/no-default-export",
        "check the new tests, that they don't sleep, don't mock libraries",
        "look at whether the tests run, don't mock libraries and are fast",
        "Fine, not great.",
        "ok, let's go with v2.1.0.",
        "let's go with version 12",
        "let's abandon the current branch and start again",
    ],
)
def test_a_supposition_pasted_output_a_piece_of_a_task_and_a_remark_give_nothing(memory, talk, sentence):
    talk(user(sentence))
    assert memory.items(KINDS) == []


def test_a_ban_under_a_condition_waits_wherever_the_condition_stands(memory, talk):
    talk(user("One more thing: if I tag a release, don't push branches."))
    assert (active(memory), len(texts(memory, "rule", "tentative"))) == ([], 1)


def test_tellings_of_one_limit_are_one_fact_and_another_limit_stands_beside_it(memory, talk):
    for telling in ("`out/maps` is gitignored.", '`out/maps/` is gitignored as "Scratch".'):
        talk(agent(telling))
    talk(agent("`out/maps` is gitignored (it is rebuilt)."))
    talk(agent("SQLite does not support `RIGHT JOIN`. SQLite does not support `GRANT`."))
    assert sorted(item.standing for item in memory.items(["fact"]) if item.status == "active") == [1, 1, 3]


@pytest.mark.parametrize(
    ("sentence", "rule"),
    [
        ("no, never push tags", "never push tags"),
        ("oh and pls never edit the lockfile", "never edit the lockfile"),
        ("OK, so always sign tags.", "Always sign tags."),
        ("btw we use ruff here, not black", "we use ruff here, not black"),
    ],
)
def test_a_rule_is_kept_without_its_filler(memory, talk, sentence, rule):
    talk(user(sentence))
    assert active(memory) == [rule]


def test_a_long_template_gives_no_rule_or_fact_however_often_it_is_sent(memory, talk):
    rubric = " ".join(f"Score part {number} of the essay from one to five." for number in range(60))
    prompt = f"{rubric} Never add other text. The server runs on port 80. From now on, sign commits."
    talk(user(prompt))
    talk(user(prompt))
    assert active(memory) == ["From now on, sign commits."]


@pytest.mark.parametrize(
    "sentence",
    [
        "Prompt once, and if the key is in the config, do not ask anymore.",
        "start a session, make some changes, do not commit but check the log",
        "My first lead used to say: always rebase on Fridays.",
        "don't show the footer any more",
        "use yes/no and not 1/0 for the dry-run flag",
        "Never run migrations there.",
        "add a column for the phone, we will need it in the future",
    ],
)
def test_a_step_of_a_design_or_another_persons_saying_is_no_active_rule(memory, talk, sentence):
    talk(user(sentence))
    assert active(memory) == []


@pytest.mark.parametrize(
    "retraction",
    ["never mind, ignore that", "nvm, forget that", "actually no, leave it", "you can skip the formatter from now on"],
)
def test_a_casual_retraction_ends_a_rule(memory, talk, retraction):
    talk(user("Always run the formatter."), agent("OK."), user(retraction))
    assert active(memory) == []


def test_giving_up_a_program_ends_the_skills_that_run_it(memory, talk):
    talk(broke("make web", "error: no modules"), ran("yarn install"), ran("make web"))
    assert active(memory)
    talk(user("we no longer use yarn"))
    assert active(memory) == []


def test_sessions_are_learned_in_the_order_in_which_they_began_whatever_their_names(memory, tmp_path):
    (tmp_path / "s").mkdir()
    chat(tmp_path / "s/z.jsonl", [user("Always use yarn.")], "2026-03-01T23:00:00+09:00")
    chat(tmp_path / "s/a.jsonl", [user("forget what I said about yarn")], "2026-03-01T16:00:00Z")
    assert main(["learn", str(tmp_path / "s"), "--memory", str(memory.path)]) == 0
    assert texts(memory, "rule", "superseded") == ["Always use yarn."]


def test_a_second_thought_lifts_a_ban_and_an_exception_stays_with_its_rule(memory, talk):
    talk(user("never use stubs in tests"), agent("OK."), user("actually stubs are fine"))
    talk(user("Never commit binaries. Except the icons."))
    assert active(memory) == ["Never commit binaries. Except the icons."]


@pytest.mark.parametrize(
    "output",
    [
        "(pass) reports a missing key\nerror: expected 3, got 4",
        "Chat is off (CHAT_SECRET not set)\nError: port refused",
    ],
)
def test_a_credential_that_a_test_or_a_log_only_mentions_is_not_needed(memory, talk, output):
    talk(broke("./check.sh", output))
    assert active(memory) == []
