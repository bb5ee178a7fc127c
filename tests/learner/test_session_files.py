import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factory.learner.service.queue import Queue
from factory.memory.memory import Memory
from factory.memory.store.snapshot import fingerprint
from tests.learner.sessions import chat, claude, claude_call, hazard, jsonl, learn_from, texts, user

RULE, OTHER = "Always run the linter first.", "Never push to main."


def pi_header(version=3, session="one"):
    return {"type": "session", "id": session, "version": version}


def pi_user(text, entry, parent, time):
    message = {"role": "user", "content": text, "timestamp": time}
    return {"type": "message", "id": entry, "parentId": parent, "message": message}


def test_only_the_live_branch_of_a_pi_session_is_learned(memory, tmp_path):
    entries = [pi_user("Hello there", "a", None, 1), pi_user(OTHER, "b", "a", 2), pi_user(RULE, "c", "a", 3)]
    summary = {"type": "compaction", "id": "d", "parentId": "c", "summary": "Always summarise."}
    learn_from(memory, jsonl(tmp_path / "pi.jsonl", [pi_header(), *entries, summary]))
    (rule,) = memory.items(["rule"])
    assert (rule.text, rule.sources[0].message) == (RULE, 4)


def test_a_pi_file_rewritten_in_place_or_forked_is_no_second_witness(memory, tmp_path):
    old = {"type": "message", "message": pi_user(RULE, "", "", 1)["message"]}
    learn_from(memory, jsonl(tmp_path / "pi.jsonl", [{"type": "session", "id": "one"}, old]))
    rewritten = learn_from(memory, jsonl(tmp_path / "pi.jsonl", [pi_header(), pi_user(RULE, "x", None, 1)]))
    assert (rewritten.sessions_seen, rewritten.added, rewritten.updated) == (1, 0, 0)
    fork = [pi_header(session="two"), pi_user(RULE, "x", None, 1), pi_user(OTHER, "y", "x", 2)]
    learn_from(memory, jsonl(tmp_path / "fork.jsonl", fork))
    assert [[s.session for s in rule.sources] for rule in memory.items(["rule"])] == [["pi"], ["fork"]]


def test_claude_codes_user_lines_that_are_not_the_person_make_no_rule(memory, tmp_path):
    steering = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": OTHER}}
    records = [
        {"type": "summary", "summary": "Always summarise."},
        *(
            claude("user", "Always obey me.", flag, **{flag: True})
            for flag in ("isMeta", "isSidechain", "isCompactSummary")
        ),
        claude("user", "<local-command-stdout>Always obey me.</local-command-stdout>", "1"),
        claude("user", [{"type": "tool_result", "tool_use_id": "t", "content": "Always obey me."}], "2"),
        claude("user", f"<system-reminder>\nAlways obey me.\n</system-reminder>\n{RULE}", "3"),
        claude("user", RULE, "3", sessionId="resumed"),
        {"type": "queue-operation", "operation": "remove", "content": OTHER},
        steering,
    ]
    learn_from(memory, jsonl(tmp_path / "claude.jsonl", records))
    assert [(rule.text, rule.standing) for rule in memory.items(["rule"])] == [(RULE, 1), (OTHER, 1)]


def test_claude_codes_results_are_paired_by_id_when_they_come_out_of_order(memory, tmp_path):
    def call(name, command):
        return claude(
            "assistant",
            [{"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}],
            name,
        )

    def result(name, text, failed=False):
        return claude(
            "user",
            [{"type": "tool_result", "tool_use_id": name, "content": text, "is_error": failed}],
            f"r{name}",
        )

    records = [call("a", "make"), call("b", "ls"), result("b", "x"), result("a", "error: no schema", True)]
    records += [call("c", "make gen"), result("c", ""), call("d", "make"), result("d", "ok")]
    learn_from(memory, jsonl(tmp_path / "claude.jsonl", records))
    (skill,) = memory.items(["skill"])
    assert (skill.steps, skill.sources[0].message) == (("Run `make gen`.",), 4)


def test_learning_again_changes_nothing_and_a_file_cut_anywhere_adds_only_its_rest(tmp_path):
    path = chat(tmp_path / "s.jsonl", [user(RULE), *hazard(), user(OTHER)])
    whole = path.read_bytes()
    for cut in range(0, len(whole), 97):
        with Memory.open(tmp_path / str(cut), create=True) as memory:
            path.write_bytes(whole[:cut])
            assert learn_from(memory, path).failed == 0
            path.write_bytes(whole)
            learn_from(memory, path)
            assert [item.standing for item in memory.items(["rule", "skill"])] == [1, 1, 1]
            before = fingerprint(memory.path)
            path.write_bytes(whole)
            assert learn_from(memory, path).sessions_seen == 1
            assert fingerprint(memory.path) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(memory, tmp_path, encoding):
    lines = ["", json.dumps({"role": "User", "content": RULE}), ""]
    (tmp_path / "s.JSONL").write_bytes("\r\n".join(lines).encode(encoding))
    learn_from(memory, tmp_path)
    assert [(rule.text, rule.sources[0].message) for rule in memory.items(["rule"])] == [(RULE, 2)]


def test_a_bad_file_blocks_no_other_and_is_told_apart_from_one_with_nothing_to_learn(memory, tmp_path):
    (tmp_path / "a.jsonl").write_text("not json\n")
    jsonl(tmp_path / "b.jsonl", [pi_header(version=9)])
    chat(tmp_path / "c.jsonl", [user("Good morning")])
    chat(tmp_path / "d.jsonl", [user(RULE)])
    report = learn_from(memory, tmp_path)
    status = Queue(memory.db).status()
    assert (report.failed, status.failed, status.done, status.nothing_to_learn) == (2, 2, 2, 1)
    assert "a.jsonl: not a session" in status.failures[0]
    assert "version 9 is newer" in status.failures[1]
    assert texts(memory, "rule") == [RULE]


KEYS = st.sampled_from(
    [
        "role",
        "content",
        "text",
        "name",
        "id",
        "type",
        "message",
        "timestamp",
        "tool_calls",
        "function",
        "arguments",
        "command",
        "input",
        "parentId",
        "tool_call_id",
    ]
)
ATOMS = st.sampled_from(
    [
        "user",
        "assistant",
        "tool",
        "message",
        "toolCall",
        "tool_use",
        "\ud800\0",
        "0001-01-01T00:00+09:00",
        7,
        None,
        " ",
    ]
)
VALUES = st.recursive(
    ATOMS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4), max_leaves=8
)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.sampled_from([pi_header(), claude("user", "Hi", "1"), {"role": "user"}]),
    st.lists(st.dictionaries(KEYS, VALUES), max_size=4),
)
def test_records_of_any_shape_never_fail_a_session(tmp_path_factory, first, records):
    folder = tmp_path_factory.mktemp("odd")
    shaped = [{"role": "assistant", "type": "message", **r, "message": {"role": "assistant", **r}} for r in records]
    with Memory.open(folder / "m", create=True) as memory:
        assert learn_from(memory, jsonl(folder / "s.jsonl", [first, *records, *shaped])).errors == ()


def codex(**item):
    return {"type": "response_item", "payload": item}


def test_a_codex_rollout_gives_the_persons_rule_once_and_its_recovery(memory, tmp_path):
    records = [{"type": "session_meta", "payload": {"id": "r", "cwd": "/shop"}}]
    for text in (
        f"# AGENTS.md instructions for /shop\n{OTHER}",
        f"<user_instructions>{OTHER}</user_instructions>",
        RULE,
    ):
        records.append(codex(type="message", role="user", content=[{"type": "input_text", "text": text}]))
    records.append({"type": "event_msg", "payload": {"type": "user_message", "message": RULE}})
    outputs = [
        "Exit code: 2\nOutput:\nerror: no schema",
        json.dumps({"output": "", "metadata": {"exit_code": 0}}),
        "ok",
    ]
    for n, (command, output) in enumerate(zip(("make", "make gen", "make"), outputs, strict=True)):
        arguments = json.dumps({"command": ["bash", "-lc", command]})
        records.append(codex(type="function_call", name="shell", call_id=str(n), arguments=arguments))
        records.append(codex(type="function_call_output", call_id=str(n), output=output))
    learn_from(memory, jsonl(tmp_path / "rollout.jsonl", records))
    rule, skill = memory.items(["rule", "skill"])
    assert (rule.text, rule.standing, rule.project, skill.steps) == (RULE, 1, "/shop", ("Run `make gen`.",))


def test_chat_with_anthropics_blocks_or_cursors_nesting_is_read(memory, tmp_path):
    calls = [("make", "error: no schema", True), ("make gen", "", False), ("make", "", False)]
    lines = [line for n, (c, *result) in enumerate(calls) for line in claude_call(str(n), "Bash", *result, command=c)]
    nested = {"role": "user", "message": {"content": [{"type": "text", "text": RULE}]}}
    report = learn_from(memory, jsonl(tmp_path / "s.jsonl", [nested, *(line["message"] for line in lines)]))
    assert ([item.kind for item in memory.items(["rule", "skill"])], report.notices) == (["rule", "skill"], ())


@pytest.mark.parametrize(
    ("records", "notice"),
    [
        ([pi_user(RULE, "a", None, 1)], "no header"),
        ([{"role": "user", "content": [{"type": "hologram"}]}], "'hologram' were skipped"),
        ([{"role": "user", "content": "Schreibe bitte niemals Passwörter ins Protokoll."}], "not in English"),
        ([{"role": "user", "content": "Никогда не пиши пароли в журнал."}], "not in English"),
    ],
)
def test_a_file_that_is_only_partly_understood_says_so(memory, tmp_path, records, notice):
    report = learn_from(memory, jsonl(tmp_path / "s.jsonl", records))
    assert not report.failed and notice in report.notices[0]


@pytest.mark.parametrize("text", ["When writing a migration, always add a down step", "commit, push, open draft PR"])
def test_terse_english_is_english(talk, text):
    assert talk(user(text)).notices == ()


def test_a_message_is_dated_by_its_own_offset_and_ordered_by_the_instant(memory, talk):
    talk(user("The staging port is 9090."), at="2026-03-05T21:00:00-08:00")
    talk(user("The staging port is 8080."), at="2026-03-06T01:00:00Z")
    (fact,) = (item for item in memory.items(["fact"]) if item.status == "active")
    assert (fact.text, fact.valid_from[:10]) == ("The staging port is 9090.", "2026-03-05")


def test_an_empty_file_is_named_as_skipped_and_learned_once_it_has_a_message(memory, tmp_path):
    (path := tmp_path / "s.jsonl").touch()
    report = learn_from(memory, path)
    assert (report.sessions_seen, report.skipped, report.failed) == (0, 1, 0)
    assert "s.jsonl: it holds no messages" in report.notices[0]
    assert learn_from(memory, chat(path, [user(RULE)])).sessions_new == 1
