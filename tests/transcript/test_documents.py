"""ATIF in and out, and the inboxes of Claude Code's teams."""

import json

import pytest

from factory.cli.main import main
from factory.errors import BadInput
from factory.memory.memory import Memory
from factory.transcript.formats import open_transcript, session_files
from tests.learner.sessions import chat, jsonl, learn_from, texts, user

RULE = "Always sign commits."
TIP = "If the build says the index is stale, run `make index`."


@pytest.fixture
def memory(tmp_path):
    with Memory.open(tmp_path / "memory", create=True) as opened:
        yield opened


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1))
    return path


def trajectory(*steps, **more):
    agent = {"name": "some-agent", "version": "1", "model_name": "m", "extra": {"cwd": "/work/shop"}}
    numbered = [{"step_id": n, **step} for n, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": agent, "steps": numbered, **more}


def said(text, **more):
    return {"source": "user", "message": text, **more}


def ran(command, output, failed=False):
    return {
        "source": "agent",
        "message": "",
        "tool_calls": [{"tool_call_id": "c", "function_name": "bash", "arguments": {"command": command}}],
        "observation": {"results": [{"source_call_id": "c", "content": output, "extra": {"is_error": failed}}]},
        "metrics": {"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 7, "cost_usd": 0.5},
    }


RECOVERY = (ran("npm test", "sh: jest: command not found", True), ran("npm install", "ok"), ran("npm test", "3 passed"))


def json_of(capsys, *arguments, code=0):
    capsys.readouterr()
    assert main([*map(str, arguments), "--json"]) == code
    return json.loads(capsys.readouterr().out)


def test_a_trajectory_teaches_and_is_cited_by_its_steps(memory, tmp_path):
    write(tmp_path / "job/agent/trajectory.json", trajectory(said([{"type": "text", "text": RULE}]), *RECOVERY))
    write(tmp_path / "job/config.json", {"trials": 1})
    chat(tmp_path / "job/agent/sessions/own.jsonl", [user(RULE)])
    assert learn_from(memory, tmp_path / "job").sessions_new == 1
    rule, skill = memory.items(["rule", "skill"])
    assert (rule.text, rule.sources[0].message, rule.project) == (RULE, 1, "/work/shop")
    assert skill.steps == ("Run `npm install`.",)


def test_a_trajectory_that_has_grown_gives_only_its_new_steps(memory, tmp_path):
    learn_from(memory, write(tmp_path / "t.json", trajectory(said(RULE))))
    learn_from(memory, write(tmp_path / "t.json", trajectory(said(RULE), *RECOVERY)))
    assert [(item.kind, item.standing) for item in memory.items(["rule", "skill"])] == [("rule", 1), ("skill", 1)]


def test_only_the_persons_own_steps_give_rules(memory, tmp_path):
    steps = {"source": "system", "message": RULE}, said(RULE, is_copied_context=True), said(f"<skill>{RULE}</skill>")
    inner = trajectory(said(RULE), trajectory_id="inner")
    learn_from(memory, write(tmp_path / "t.json", trajectory(*steps, subagent_trajectories=[inner])))
    assert texts(memory, "rule") == []


def test_keystrokes_are_one_command_with_the_screen_for_its_output(tmp_path):
    calls = [{"function_name": "bash_command", "arguments": {"keystrokes": keys}} for keys in ("cd a\n", "make\n")]
    step = {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": [{"content": "ok"}]}}
    (stored,) = open_transcript(write(tmp_path / "t.json", trajectory(step))).messages
    assert [(call.arguments, call.output) for call in stored.message.calls] == [({"command": "cd a\nmake"}, "ok")]


def test_a_trajectorys_usage_is_measured_and_survives_import_and_export(tmp_path, capsys):
    inner = trajectory(ran("ls", "a"), trajectory_id="inner")
    write(tmp_path / "in/ann.json", trajectory(said(RULE), *RECOVERY, subagent_trajectories=[inner]))
    measured = json_of(capsys, "calibrate", tmp_path / "in", "--out", tmp_path / "p.toml")["measured"]
    assert (measured["context_tokens"]["peak"], measured["dollars"]) == (100, 2.0)
    first = json_of(capsys, "import", "--sessions", tmp_path / "in", "--out", tmp_path / "one")
    assert first["usage"] == {"input": 160, "cache_read": 240, "cache_write": 0, "output": 28}
    (file,) = json_of(capsys, "export", tmp_path / "one", "--out", tmp_path / "out")["trajectories"]
    second = json_of(capsys, "import", "--sessions", file, "--out", tmp_path / "two")
    assert (second["usage"], second["dollars"]) == (first["usage"], 2.0)
    assert main(["export", str(tmp_path / "one"), "--out", str(tmp_path / "out")]) == 2


def test_an_exported_run_has_its_tokens_and_teaches_what_the_run_does(tmp_path, capsys):
    run = json_of(capsys, "run", "greeter", "--out", tmp_path / "run")
    json_of(capsys, "export", tmp_path / "run", "--out", tmp_path / "out")
    again = json_of(capsys, "import", "--sessions", tmp_path / "out", "--out", tmp_path / "again")
    assert [again[key] for key in ("sessions", "turns", "usage")] == [
        run[key] for key in ("sessions", "turns", "usage")
    ]
    learned = []
    for source in ("run", "out"):
        with Memory.open(tmp_path / f"{source}-memory", create=True) as memory:
            learn_from(memory, tmp_path / source)
            learned.append({(item.owner, item.text) for item in memory.items() if item.kind != "summary"})
    assert learned[0] == learned[1]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('{"schema_version": "ATIF-v1.7",\n"steps": [', r"t\.json:2: not valid JSON"),
        ('{"schema_version": "ATIF-v1.7",\n"steps": ["cut', r"string starting at column 11$"),
        ('{"schema_version": "ATIF-v2.0", "steps": []}', "schema_version: 'ATIF-v2.0' is not known"),
        ('{"schema_version": "ATIF-v1.7", "steps": 3}', "steps: expected a list"),
    ],
)
def test_a_broken_trajectory_is_refused_with_its_place(tmp_path, text, error):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(BadInput, match=error):
        open_transcript(*session_files([tmp_path]))


def test_what_is_not_understood_in_a_trajectory_is_named(memory, tmp_path):
    document = trajectory({"source": "agent", "observation": {"results": [{"content": "x"}]}}, {"source": "oracle"})
    document["steps"].append(7)
    report = learn_from(memory, write(tmp_path / "t.json", document))
    assert report.lines_skipped == 2 and "answer no tool call" in report.notices[0]


def letter(text):
    return {"from": "builder", "text": text if isinstance(text, str) else json.dumps(text), "timestamp": "2026-02-01"}


def test_an_inbox_gives_a_teammates_remedy_but_no_rule_and_no_signal(memory, tmp_path):
    task = {"type": "task_assignment", "subject": "Ship", "description": "Tag the release."}
    letters = [letter(text) for text in (TIP, RULE, {"type": "idle_notification"}, task, {"type": "novel"})]
    write(tmp_path / "team/inboxes/lead.json", letters)
    write(tmp_path / "team/inboxes/idle.json", [])
    write(tmp_path / "team/config.json", {"members": [{"name": "lead", "cwd": "/work/shop"}]})
    report = learn_from(memory, tmp_path / "team")
    assert not report.failed and "'novel' were skipped" in report.notices[0]
    assert texts(memory, "episode") == [TIP, RULE, "Ship Tag the release."] and texts(memory, "rule") == []
    assert [(skill.steps, skill.project) for skill in memory.items(["skill"])] == [
        (("Run `make index`.",), "/work/shop")
    ]


def test_inboxes_that_are_kept_by_team_are_imported_as_mail_and_not_as_sessions(tmp_path, capsys):
    write(tmp_path / "in/inboxes/red/lead.json", [letter("Done.")])
    chat(tmp_path / "in/lead.jsonl", [user("Go on.")], "2026-02-01")
    run = json_of(capsys, "import", "--sessions", tmp_path / "in", "--mail", tmp_path / "in", "--out", tmp_path / "run")
    assert (run["sessions"], run["mails"]) == (1, 1)


def test_a_stray_file_is_named_each_time_and_fails_no_job(tmp_path, capsys):
    stray, memory = jsonl(tmp_path / "in/history.jsonl", [{"display": "hello"}]), ("--memory", tmp_path / "m")
    chat(tmp_path / "in/s.jsonl", [user(RULE)])
    for new in (1, 0):
        report = json_of(capsys, "learn", tmp_path / "in", *memory)
        assert [report[key] for key in ("sessions_new", "sessions_seen", "failed", "skipped")] == [new, 1 - new, 0, 1]
        assert report["notices"][0].startswith(f"skipped {stray}: not a session")
    assert json_of(capsys, "memory", "status", *memory)["failed"] == 0
    assert json_of(capsys, "learn", stray, *memory, code=2)["skipped"] == 1


def test_one_document_of_another_kind_is_a_stray_whatever_its_name(memory, tmp_path):
    report = learn_from(memory, write(tmp_path / "a.jsonl", {"turns": [1]}), write(tmp_path / "b.json", {"a": 1}))
    assert (report.skipped, report.failed) == (2, 0)
