"""The real Pi, with a scripted model: its hook, and its print mode as the extractor."""

import json
import subprocess
import time
from types import SimpleNamespace

import pytest

from factory.cli.main import main
from factory.learner.extract.own_sessions import MARK
from factory.minds.openai.server import serving
from factory.transcript.mind import Reply
from factory.transcript.wire import messages_to_openai
from tests.learner.sessions import chat, hazard

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("pi_release")]

RULE = "Always sign commits."
WORDS = ["pi", "--offline", "--provider", "script", "--model", "script", "-p"]


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """What Pi has sent to its model."""
    sent = []

    def respond(messages, _tools):
        sent.append(json.dumps(messages_to_openai(messages)))
        claims = {"claims": [{"kind": "rule", "quote": RULE, "text": RULE}]}
        return Reply(json.dumps(claims) if MARK in sent[-1] else "Noted.")

    for folder in ("home/.pi/agent", "shop"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    monkeypatch.chdir(tmp_path / "shop")
    with serving(SimpleNamespace(respond=respond), "script") as url:
        provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "unused", "models": [{"id": "script"}]}
        (tmp_path / "home/.pi/agent/models.json").write_text(json.dumps({"providers": {"script": provider}}))
        yield sent


def session(prompt, log, *flags):
    """A session in print mode. On a busy machine, its hook's work may end after it."""
    finished = log.read_text().count("Items:") if log.exists() else 0
    subprocess.run([*WORDS, *flags, prompt], stdin=subprocess.DEVNULL, check=True, timeout=120)
    deadline = time.monotonic() + 120
    while log.read_text().count("Items:") == finished and time.monotonic() < deadline:
        time.sleep(0.1)


def test_mondays_session_has_fridays_rule_and_each_skill_once(pi_release, requests, tmp_path):
    main(["learn", str(chat(tmp_path / "old.jsonl", hazard())), "--memory", "../mem"])
    assert main(["memory", "install", "--memory", "../mem", "--hook"]) == 0
    # The current Pi loads a project's extensions and skills only if it is told to trust the project.
    flags = [] if pi_release == "0.73.1" else ["--approve"]
    session(RULE, tmp_path / "mem/hook.log", *flags)
    session("Good morning.", tmp_path / "mem/hook.log", *flags)
    assert RULE in requests[-1] and requests[-1].count("the search index is stale") == 1


def test_pi_as_the_extractor_neither_fires_the_hook_nor_is_learned_from(requests, tmp_path, capsys):
    extractor = f"--extractor=command:{' '.join(WORDS)}"
    assert main(["memory", "install", "--memory", "../mem", "--personal", "--hook", extractor]) == 0
    session(RULE, tmp_path / "mem/hook.log")
    assert RULE in (tmp_path / "home/.pi/agent/AGENTS.md").read_text()
    assert main(["learn", "../home/.pi/agent/sessions", "--memory", "../mem", extractor]) == 0
    assert "an extractor's command made this session" in capsys.readouterr().err
    assert len(requests) == 2
