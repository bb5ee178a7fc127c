import asyncio
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path

import pytest

import factory as api
from factory.bundled import SCENARIOS
from factory.cli.main import main
from factory.simulation.record.folder import RunFolder
from factory.simulation.replay import replay
from tests.support import COMMAND, events, factory, git, scenario_copy, wait_for_log


def in_background(*arguments):
    # A shell starts a background job with SIGINT ignored, and children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, preexec_fn=heed, **pipes)


def test_the_same_seed_gives_the_same_log_anywhere_and_another_seed_another(run, tmp_path):
    (tmp_path / ".gitconfig").write_text("[core]\nabbrev = 12\nautocrlf = true\n[commit]\ngpgsign = true\n")
    (tmp_path / "ünusual place").mkdir()
    environment = {"TZ": "Asia/Kathmandu", "PYTHONHASHSEED": "77", "HOME": str(tmp_path), "GIT_DIR": "/nowhere"}
    result = factory("run", "chores", "--seed", 2, "--json", cwd=tmp_path / "ünusual place", **environment)
    printed = json.loads(result.stdout)
    assert printed["log_sha256"] == sha256(Path(printed["folder"], "events.jsonl").read_bytes()).hexdigest()
    assert printed["log_sha256"] == run("chores", seed=2).log_sha256 != run("chores", seed=3).log_sha256
    assert result.stderr == ""


def test_the_python_api_makes_the_same_run_even_inside_a_notebooks_event_loop(run, tmp_path):
    async def cell():
        return api.run("greeter", shape="per-mail", settings={"slots": 1}, out=tmp_path / "run")

    with ThreadPoolExecutor() as kernel:
        result = kernel.submit(asyncio.run, cell()).result()
    assert result.log_sha256 == run(shape="per-mail", slots=1).log_sha256
    assert json.loads((result.folder / "result.json").read_text())["turns"] == result.to_json()["turns"]


def test_origin_holds_a_working_program_and_the_score_is_what_the_hidden_tests_say(hub, tmp_path):
    git(tmp_path, "clone", hub.path / "origin.git", "clone")
    (tmp_path / "clone/hub.json").write_text('{"devices": [{"name": "porch", "state": "on"}]}')

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(SCENARIOS / "hub/hidden"), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(
            [sys.executable, "-S", *arguments], cwd=tmp_path / "clone", env=environment, capture_output=True
        )

    assert b"porch" in python("-m", "hub", "status").stdout
    passing = [c for c in hub.scenario.criteria.values() if python("-m", "unittest", c.test).returncode == 0]
    assert len(passing) == hub.summary.criteria_met and hub.summary.criteria >= 12
    authors = set(git(tmp_path / "clone", "log", "--format=%an %ad", "--date=short").splitlines())
    assert authors == {f"{name} 2026-01-05" for name in ("customer", "builder-1", "builder-2")}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_cut_short_is_readable_leaves_no_process_and_resumes_to_the_same_log(run, tmp_path, stop):
    process = in_background("run", "chores", "--shape", "per-mail", "--out", tmp_path / "run")
    wait_for_log(tmp_path / "run", '"learner-end"', process)
    process.send_signal(signal.SIGSTOP)
    children = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True).stdout.split()
    process.send_signal(stop)
    process.send_signal(signal.SIGCONT)
    assert "Traceback" not in process.communicate()[1]

    assert "cut short" in factory("watch", tmp_path / "run").stderr
    assert factory("audit", tmp_path / "run").returncode == 0
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(children)], capture_output=True, text=True).stdout
    assert children and all(state.startswith("Z") for state in states.split())
    resumed = json.loads(factory("resume", tmp_path / "run", "--json", "--no-sandbox").stdout)
    assert resumed["log_sha256"] == run("chores", shape="per-mail").log_sha256


def test_a_live_run_can_be_watched_and_mailed_and_the_mail_is_replayed(host, tmp_path):
    process = in_background("run", "greeter", "--no-cache", "--out", tmp_path / "run")
    wait_for_log(tmp_path / "run", '"turn-end"', process)
    assert main(["mail", str(tmp_path / "run"), "--to", "lead", "--subject", "Hi\x1b[2J", "Always be brief."]) == 0
    watched = factory("watch", tmp_path / "run").stdout
    assert process.wait() == 0
    assert "the run ends" in watched and "turn starts" in watched and "\x1b" not in watched
    assert events(RunFolder(tmp_path / "run"), "mail", body="Always be brief.")
    assert replay(tmp_path / "run", host).first_difference is None


def test_an_existing_folder_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "thesis.txt").write_text("three years")
    assert main(["run", "greeter", "--out", str(tmp_path)]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("run hbu", "did you mean 'hub'"),
        ("run hub --shape per-mial", "did you mean 'per-mail'"),
        ("run hub --learning slef", "did you mean 'self'"),
        ("run hub --set slot=3", "did you mean 'slots'"),
        ("run hub --set slots=0", "slots: input should be greater"),
        ("run hub --set shapes.led=per-mail", "did you mean 'lead'"),
        ("run hub --set profile.slip=1", "did you mean 'slip_rate'"),
        ("run hub --set guards=done", "did you mean 'done-needs-push'"),
        ("run hub --fault session-los:0.1", "did you mean 'session-loss'"),
        ("run hub --fault session-loss:2", "from 0 to 1"),
        ("run hub --memory absent", "no such memory"),
        ("run hub --mind llama:absent.gguf", "no such model file"),
        ("fork . --at 1 --lesson caf\udce9 --out x", "not UTF-8"),
        ("replay .", "not a run"),
        ("rn", "did you mean 'run'"),
    ],
)
def test_bad_input_is_named_with_the_nearest_right_input_and_leaves_nothing(
    tmp_path, monkeypatch, capsys, words, expected
):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    assert expected in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_without_a_sandbox_the_bundled_simulation_runs_and_a_real_model_needs_a_flag(
    run, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("factory.world.shell.sandbox.is_available", lambda: False)
    assert api.run("greeter", out=tmp_path / "run").log_sha256 == run().log_sha256
    assert main(["run", "greeter", "--mind", "openai:http://127.0.0.1:9/v1", "--out", str(tmp_path / "real")]) == 2
    assert "--no-sandbox" in capsys.readouterr().err


def test_runs_that_are_started_inside_a_scenario_do_not_become_part_of_it(tmp_path, monkeypatch):
    monkeypatch.chdir(scenario_copy(tmp_path))
    first, second = (RunFolder(api.run(".", sandbox=False).folder) for _ in range(2))
    assert first.manifest.inputs == second.manifest.inputs
    with pytest.raises(api.BadInput, match="inside the scenario"):
        api.run(".", out="repo/run", sandbox=False)
