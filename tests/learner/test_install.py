"""Installing a memory, and the hook that does so after each session."""

import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from factory.cli.main import main
from factory.learner.extract.own_sessions import VARIABLE
from tests.learner.sessions import claude, claude_call, hazard, jsonl, learn_from, texts, user

RULE = "Always sign commits."
OWN_SETTINGS = {"env": {"NAME": "Zoë"}, "hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "true"}]}]}}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for variable in ("CLAUDE_CONFIG_DIR", "PI_CODING_AGENT_DIR", VARIABLE):
        monkeypatch.delenv(variable, raising=False)
    folder = tmp_path / "Zoë's $(shop)"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def install(memory, project, capsys):
    def run(*words, code=0):
        assert main(["memory", "install", "--memory", str(memory.path), *words]) == code
        printed = capsys.readouterr()
        return printed.err if code else json.loads(printed.out) if "--json" in words else printed.out

    return run


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def end_claude_session(project, session, settings=".claude/settings.local.json", **env):
    """Runs the hook as Claude Code does: through a shell, with the event on stdin."""
    (hook,) = json.loads((project / settings).read_text())["hooks"]["SessionEnd"][-1]["hooks"]
    event = {"session_id": "one", "transcript_path": str(session), "hook_event_name": "SessionEnd", "reason": "other"}
    how = {"cwd": project, "env": os.environ | env, "timeout": hook["timeout"], "capture_output": True, "text": True}
    return subprocess.run(hook["command"], shell=True, input=json.dumps(event), **how)


def friday(project, said=RULE):
    calls = [("make", "error: no schema", True), ("./load-schema", "", False), ("make", "", False)]
    lines = [line for n, (c, *result) in enumerate(calls) for line in claude_call(str(n), "Bash", *result, command=c)]
    return jsonl(project.parent / "friday.jsonl", [claude("user", said, "said", cwd=str(project)), *lines])


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return file.read_text()


def test_rules_and_skills_go_where_each_tool_reads_them(install, talk, project):
    talk(user(RULE), *hazard())
    install()
    assert RULE in (project / "AGENTS.md").read_text() and RULE in (project / ".claude/rules/factory.md").read_text()
    shared, claudes, pis = sorted(project.glob(".*/skills/*/SKILL.md"))
    assert shared.parts[-4] == ".agents" and shared.read_text() == claudes.read_text()
    assert pis.resolve() == shared


def test_a_dry_run_shows_the_changes_and_makes_none(install, talk, project):
    talk(user(RULE), *hazard())
    shown = install("--dry-run", "--hook")
    assert f"+- {RULE}" in shown and "+1. Run `python3 tools/reindex.py`." in shown and "SessionEnd" in shown
    assert contents(project) == {}


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 1)])
def test_at_a_terminal_it_asks_first(memory, talk, project, answer, code):
    talk(user(RULE))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    words = [sys.executable, "-m", "factory", "memory", "install", "--memory", memory.path]
    assert subprocess.run(words, stdin=terminal, stdout=terminal, timeout=60).returncode == code
    os.close(keyboard), os.close(terminal)
    assert (project / "AGENTS.md").exists() == (code == 0)


def test_a_second_install_changes_nothing_and_removal_leaves_the_persons_own_bytes(install, talk, project):
    talk(user(RULE), *hazard())
    write(project / "AGENTS.md", "# Shop\r\n\r\nMine.\r\n")
    settings = write(
        project / ".claude/settings.local.json", json.dumps(OWN_SETTINGS, indent=4, ensure_ascii=False) + "\n"
    )
    settings.chmod(0o600)
    before = contents(project)
    install("--hook")
    assert len(json.loads(settings.read_text())["hooks"]["SessionEnd"]) == 2
    assert install("--hook", "--json")["changes"] == install("--json")["changes"] == []
    install("--remove")
    assert (contents(project), settings.stat().st_mode & 0o777) == (before, 0o600)


def test_a_skills_script_is_installed_runnable_and_removed_with_it(install, memory, project):
    write(memory.path / "skills/ship/SKILL.md", "Ship it.")
    write(memory.path / "skills/ship/scripts/go.sh", "true").chmod(0o755)
    install()
    assert os.access(project / ".claude/skills/ship/scripts/go.sh", os.X_OK)
    install("--remove")
    assert contents(project) == {}


def test_a_hook_can_be_set_up_before_there_is_a_memory(project):
    words = ["memory", "install", "--hook", "--memory", "../new"]
    assert main([*words, "--dry-run"]) == 0 and not (project.parent / "new").exists()
    assert main(words) == 0
    end_claude_session(project, friday(project))
    assert RULE in wait_for(project / "AGENTS.md")


def test_the_hook_can_be_taken_out_alone(install, talk, project):
    talk(user(RULE))
    install()
    before = contents(project)
    install("--hook")
    install("--no-hook")
    assert contents(project) == before


def test_a_lone_claude_md_is_not_hidden_from_pi_nor_told_twice_to_claude(install, talk, project):
    talk(user(RULE))
    write(project / "CLAUDE.md", "Mine.\n")
    install()
    assert list(contents(project)) == ["CLAUDE.md"] and RULE in (project / "CLAUDE.md").read_text()
    write(project / "CLAUDE.md", "@AGENTS.md\n" + (project / "CLAUDE.md").read_text())
    write(project / "AGENTS.md", "")
    install()
    assert [name for name, text in contents(project).items() if RULE.encode() in text] == ["AGENTS.md"]


def test_a_linked_file_stays_a_link(install, talk, project, tmp_path):
    talk(user(RULE))
    (project / "AGENTS.md").symlink_to(write(tmp_path / "dotfiles/rules.md", "Mine.\n"))
    install()
    assert (project / "AGENTS.md").is_symlink() and RULE in (tmp_path / "dotfiles/rules.md").read_text()


def test_a_project_gets_its_own_rules_and_the_home_folder_names_each_project(install, memory, project, tmp_path):
    learn_from(memory, friday(project))
    learn_from(
        memory, jsonl(tmp_path / "b.jsonl", [claude("user", "Always use tabs.", "b", cwd="/game", sessionId="b")])
    )
    assert install("--json")["rules"] == [f"{RULE} (said by user)"]
    (tmp_path / "new").mkdir()
    assert install("--json", "--project", str(tmp_path / "new"))["rules"] == []
    install("--personal")
    for file in (".pi/agent/AGENTS.md", ".claude/rules/factory.md"):
        assert "In /game: Always use tabs." in (tmp_path / "home" / file).read_text()


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (".claude/settings.local.json", '{\n"a": 1,\n}', "settings.local.json:3: not JSON"),
        (".claude/settings.local.json", '{"hooks": {"SessionEnd": {}}}', "hooks.SessionEnd: expected a list"),
        (".claude/settings.local.json", "[]", "hooks.SessionEnd: expected a list"),
    ],
)
def test_settings_that_cannot_be_read_stop_the_whole_install(install, talk, project, file, text, cause):
    talk(user(RULE))
    write(project / file, text)
    before = contents(project)
    assert cause in install("--hook", code=2)
    assert contents(project) == before


def test_a_block_that_has_lost_its_end_does_not_swallow_what_follows(install, talk, project):
    talk(user(RULE))
    install()
    write(
        project / "AGENTS.md", (project / "AGENTS.md").read_text().replace("<!-- end of installed rules -->", "Mine.")
    )
    assert "AGENTS.md:1: this block has lost its last line" in install(code=2)


def test_mondays_claude_session_knows_what_fridays_learned(install, project):
    write(project / "factory/__init__.py", "raise SystemExit('the wrong factory')")
    install("--hook")
    ended = end_claude_session(project, friday(project))
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
    assert RULE in wait_for(project / ".claude/rules/factory.md")
    (skill,) = project.glob(".claude/skills/*/SKILL.md")
    assert "./load-schema" in skill.read_text()


def test_a_personal_hook_installs_into_the_home_folder(install, project, tmp_path):
    install("--hook", "--personal")
    end_claude_session(project, friday(project), tmp_path / "home/.claude/settings.json")
    assert RULE in wait_for(tmp_path / "home/.claude/rules/factory.md")
    assert contents(project) == {}


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("event", ["session_shutdown", "session_switch", "none"])
def test_pis_extension_runs_the_hook_however_the_session_ends(install, project, tmp_path, event):
    install("--hook")
    shutil.copy(next(project.glob(".pi/extensions/*.ts")), tmp_path / "extension.mjs")
    pi = """import extend from "./extension.mjs";
        const [, , file, event] = process.argv, handlers = {};
        extend({ on: (name, handler) => (handlers[name] = handler) });
        handlers.agent_start({}, { sessionManager: { getSessionFile: () => file } });
        handlers[event]?.();
        process.exit(0);"""
    subprocess.run(["node", write(tmp_path / "pi.mjs", pi), friday(project), event], check=True, timeout=60)
    assert RULE in wait_for(project / "AGENTS.md")


def test_a_slow_extractor_goes_on_after_the_hook_has_returned(install, project):
    claim = json.dumps({"claims": [{"kind": "rule", "quote": RULE, "text": RULE}]})
    gate = project / "gate"
    write(project / "slow.sh", f"until [ -e {shlex.quote(str(gate))} ]; do sleep 0.1; done; echo '{claim}'")
    install("--hook", "--extractor", "command:sh slow.sh", "--extractor-timeout", "50")
    assert end_claude_session(project, friday(project)).returncode == 0
    assert not (project / "AGENTS.md").exists()
    gate.touch()
    assert RULE in wait_for(project / "AGENTS.md")


def test_the_hook_does_nothing_for_an_extractors_session_or_one_with_no_file(install, memory, project):
    install("--hook")
    assert end_claude_session(project, friday(project), **{VARIABLE: "1"}).returncode == 0
    assert texts(memory, "rule") == [] and not (memory.path / "hook.log").exists()
    assert end_claude_session(project, project / "never-written.jsonl").returncode == 0
    assert "never-written.jsonl: no such file" in (memory.path / "hook.log").read_text()


def test_a_hook_that_fails_says_where_to_look(install, memory, project):
    install("--hook")
    ended = end_claude_session(project, write(project / "odd.jsonl", '{"what": 1}\n'))
    assert ended.returncode == 1 and "hook.log" in ended.stderr
    assert "odd.jsonl: not a session" in (memory.path / "hook.log").read_text()
