"""The real Pi package as the harness."""

import json
import re
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from factory.cli.main import main
from factory.errors import BadInput, Interrupted
from factory.minds.openai.server import serving
from factory.sessions.pi import process, rehearsal
from factory.simulation.record.summary import of_kind
from factory.simulation.running import start
from factory.transcript.messages import ToolCall
from factory.transcript.mind import Reply
from factory.world.events import MailSent, Pushed, SessionEnded, ToolRan, TurnStarted
from tests.minds.served import serve_mind
from tests.models.fetch import node_folder, path_with, pi_folder

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("pi_release")]

# For what does not depend on the release.
current_only = pytest.mark.parametrize("pi_release", ["1.11.0"], indirect=True)

HURRY = "const real = setTimeout; globalThis.setTimeout = (then, ms, ...rest) => real(then, ms / 1000, ...rest);"


@pytest.fixture(scope="module")
def delivered(pi_release, tmp_path_factory):
    with serve_mind("greeter") as url:
        return start("greeter", {"mind": f"pi:{url}", "stop_after_tasks": 1}, tmp_path_factory.mktemp("pi") / "run")


def lead_says(folder, *replies, **settings):
    """A run whose lead gives these replies, and then has nothing more to do."""
    script = iter(replies)
    with serving(SimpleNamespace(respond=lambda *_: next(script, Reply("Done."))), "script") as url:
        settings |= {"minds.lead": f"pi:{url}", "learning": "none", "max_reminders": 0, "shape": "long-running"}
        return start("hub", settings, folder / "run")


def calling(*calls):
    return Reply(calls=tuple(ToolCall(str(i), name, arguments) for i, (name, arguments) in enumerate(calls)))


def test_pi_on_the_served_mind_delivers_a_need(delivered):
    assert delivered.summary.mind == "pi"
    assert delivered.summary.needs_delivered == 1
    assert delivered.summary.skills > 0


def test_the_archive_holds_the_same_calls_and_outputs_as_pis_own_files(delivered):
    assert delivered.transcripts
    for session, messages in delivered.transcripts.items():
        lines = (delivered.path / "pi" / f"{session}.jsonl").read_bytes().splitlines()
        entries = [json.loads(line).get("message", {}) for line in lines]
        pis = {e["toolCallId"]: e["content"][0]["text"] for e in entries if e.get("role") == "toolResult"}
        assert pis == {call.id: call.output for message in messages.values() for call in message.calls}


def test_pis_own_files_can_be_learned_from(delivered, tmp_path):
    assert main(["learn", str(delivered.path / "pi"), "--memory", str(tmp_path)]) == 0
    assert list(tmp_path.rglob("SKILL.md"))


def test_a_pi_run_replays_with_no_model(delivered, capsys):
    assert main(["replay", str(delivered.path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["identical"]


@current_only
def test_mail_is_a_real_command_that_follows_a_push_and_reads_a_pipe(tmp_path):
    mail = "send_mail --to customer@factory.test --subject 'A = B' --status note"
    command = f'git commit -q --allow-empty -m x && git push -q && echo "it\'s $((6 * 7))" | {mail}'
    misaddressed = "send_mail --to nobody@factory.test --subject s --body b || recall what went wrong"
    run = lead_says(tmp_path, calling(("bash", {"command": command}), ("bash", {"command": misaddressed})))
    (sent,) = (mail for mail in of_kind(run.events, MailSent) if mail.sender == "lead")
    assert (sent.subject, sent.body.strip()) == ("A = B", "it's 42")
    assert of_kind(run.events, Pushed)[0].seq < sent.seq
    output = of_kind(run.events, ToolRan)[-1].output
    assert "550" in output
    assert "Nothing relevant" in output


@current_only
def test_pi_reads_and_writes_the_forum_and_its_own_mail(tmp_path):
    post = "echo 'Run the migration first.' | post --title 'Stale schema' && read_forum stale schema"
    mail = "send_mail --to customer@factory.test --subject Plan --status note <<'EOF'\nWe chose the walrus codec.\nEOF"
    calls = calling(("bash", {"command": post}), ("bash", {"command": f"{mail}\ncat ../mail/*"}))
    run = lead_says(tmp_path, calls, forum=True)
    posted, mailed = (ran.output for ran in of_kind(run.events, ToolRan) if ran.name == "bash")
    assert "Posted as post-" in posted and "Run the migration first." in posted
    assert "walrus codec" in mailed
    assert "read_forum" in run.context_of(of_kind(run.events, TurnStarted)[0])[0].text


def test_pis_tools_stay_in_the_workspace(tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    run = lead_says(
        tmp_path,
        calling(
            ("read", {"path": str(outside)}),
            ("write", {"path": str(outside), "content": "changed"}),
            ("edit", {"path": str(outside), "edits": [{"oldText": "private", "newText": "changed"}]}),
            ("read", {"path": "../../builder-1/repo/README.md"}),
            ("bash", {"command": f"cat {outside}"}),
            ("write", {"path": "~/notes/mine.txt", "content": "one\ntwo\nthree"}),
            ("read", {"path": "../notes/mine.txt", "offset": 3}),
        ),
    )
    *refused, _, read = of_kind(run.events, ToolRan)
    assert [ran.failed for ran in refused] == [True] * 5
    assert outside.read_text() == "private"
    assert read.output == "three"


def test_bad_calls_are_errors_that_the_agent_sees_and_silence_ends_the_session(tmp_path):
    run = lead_says(tmp_path, calling(("git", {"args": "log"}), ("write", {"path": "x"})), *[Reply()] * 3)
    unknown, incomplete = of_kind(run.events, ToolRan)
    assert "not found" in unknown.output
    assert "content" in incomplete.output
    assert of_kind(run.events, SessionEnded)[0].reason == "stuck"


def test_pi_works_on_after_a_compaction_with_its_prompt_in_place(tmp_path):
    noisy = [calling(("bash", {"command": f"seq {n} 1500"})) for n in range(2)]
    last = calling(("bash", {"command": "echo still here"}))
    run = lead_says(tmp_path, *noisy, Reply("A summary."), last, window_tokens=7_000)
    system, summary, *_ = run.context_of(of_kind(run.events, TurnStarted)[-1])
    assert "inside pi" in system.text and "node_modules" not in system.text and "read_forum" not in system.text
    assert re.findall(r"(?m)^<(\w+)[ >]", system.text) == re.findall(r"(?m)^</(\w+)>$", system.text)
    assert "A summary." in summary.text
    assert of_kind(run.events, ToolRan)[-1].output == "still here"


@current_only
def test_a_pi_that_dies_stops_the_run_with_its_last_words(pi_release, tmp_path, monkeypatch):
    dies = "case \"$*\" in *lead*) echo 'Out of heap' >&2; exit 1;; esac"
    (tmp_path / "pi").write_text(f'#!/bin/sh\n{dies}\nexec {pi_folder(pi_release)}/pi "$@"\n')
    (tmp_path / "pi").chmod(0o755)
    monkeypatch.setenv("PATH", path_with(tmp_path))
    with pytest.raises(Interrupted, match="Out of heap"):
        lead_says(tmp_path)


@current_only
class TestTheCurrentRelease:
    def test_doctor_passes_it_on_its_own_node_and_fails_it_on_an_older_one(self, monkeypatch, capsys):
        with serve_mind("greeter") as url:
            assert main(["doctor", "--mind", f"pi:{url}"]) == 0
            monkeypatch.setenv("PATH", path_with(node_folder("0.73.1")))
            assert main(["doctor", "--mind", f"pi:{url}"]) == 1
        assert "does not start under Node v20" in capsys.readouterr().out

    def test_a_run_is_refused_if_pis_tools_would_act_in_another_folder(self, tmp_path, monkeypatch):
        extension = Path(process.__file__).with_name("extension.js").read_text()
        (tmp_path / "extension.js").write_text(extension.replace("onUpdate, inFolder", "onUpdate, context"))
        monkeypatch.setattr(process, "__file__", str(tmp_path / "process.py"))
        rehearsal._check.cache_clear()
        with pytest.raises(BadInput, match=r"Pi 1\.11\.0 cannot be used.*should have done"):
            lead_says(tmp_path)
        assert not (tmp_path / "run").exists()

    def test_it_waits_for_a_queued_call_however_long_that_takes(self, tmp_path, monkeypatch):
        """Pi's timers run a thousand times too fast, so the wait is well over their default of 300 s."""
        (tmp_path / "hurry.cjs").write_text(HURRY)
        environment = {**process.pi_environment(), "NODE_OPTIONS": f"--require {tmp_path}/hurry.cjs"}
        monkeypatch.setattr(process, "pi_environment", lambda: environment)
        with closing(process.PiProcess(tmp_path / "session.jsonl", "slow")) as pi:
            pi.prompt("Begin.")
            pi.request_in(pi.next_move())
            time.sleep(3)
            pi.give_reply(Reply("Done."))
            assert pi.next_move() == process.Idle()
