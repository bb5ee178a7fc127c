"""The limits on processes and disk. Each load is small and ends by itself, so a limit that fails harms nothing."""

import os
from contextlib import closing

import pytest

from factory.settings import default_settings
from factory.simulation.replay import replay
from factory.world.fast import warm
from factory.world.files import File
from factory.world.shell import disk_use, watch
from factory.world.shell.command import Scope, in_bash
from factory.world.shell.shell import Shell
from tests import puppets
from tests.support import events, needs_sandbox

pytestmark = needs_sandbox

SETTINGS = default_settings().changed({"command_processes": 16, "command_disk_megabytes": 4})
WRITE = "head -c 3000000 /dev/zero"
THREADS = "import threading, time; [threading.Thread(target=time.sleep, args=[20]).start() for _ in range(24)]"


@pytest.fixture
def bash(tmp_path):
    (home := tmp_path / "home").mkdir()
    with closing(Shell(lambda: SETTINGS, sandboxed=True)) as shell:
        yield lambda command: shell.run(in_bash(command), Scope(tmp_path, home, home))


@pytest.mark.parametrize(
    "command",
    [
        "split() { if (($1)); then split $(($1 - 1)) & split $(($1 - 1)) & fi; sleep 20; }; split 4",
        "for n in $(seq 24); do (setsid sleep 20 &); done; sleep 20",
        f"python3 -c '{THREADS}'",
    ],
    ids=["a tree", "orphans", "threads"],
)
def test_too_many_processes_are_stopped(bash, command):
    outcome = bash(command)
    assert outcome.exit_code == 124
    assert outcome.output.endswith("[stopped: more than 16 processes and threads at once]")


def test_a_command_may_have_as_many_processes_as_the_limit_and_any_number_in_turn(bash):
    assert bash("for n in {1..99}; do /bin/true; done; for n in {1..15}; do sleep 0.3 & done; wait").exit_code == 0


def test_a_crowd_of_processes_gives_way_to_the_watch(bash, monkeypatch):
    monkeypatch.setattr(watch, "_CROWD", 8)
    wait_until_lowest = "for n in {1..200}; do (($(nice) == 19)) && exit; sleep 0.1; done; false"
    assert bash("sleep 0.1; nice").output == f"{os.nice(0)}\n"
    assert bash(f"for n in {{1..8}}; do sleep 20 & done; {wait_until_lowest}").exit_code == 0


@pytest.mark.skipif(os.getuid() == 0, reason="the kernel exempts root")
def test_the_kernel_has_a_limit_of_its_own_behind_the_watch(bash):
    assert bash("ulimit -Hu").output == "34\n"


@pytest.mark.parametrize(
    ("command", "what"),
    [
        (f"{WRITE} >a; mkdir b; {WRITE} >b/c", "the files in the workspace"),
        ("touch {1..300}", "the files in the workspace"),
        (f"{WRITE} >/tmp/a; {WRITE} >/dev/shm/b", "its temporary files"),
        ("touch /tmp/{1..300}", "its temporary files"),
        (f"exec 3>a 4>b; rm a b; {WRITE} >&3; {WRITE} >&4", "its temporary files"),
    ],
    ids=["large files", "empty files", "in memory", "empty files in memory", "deleted files"],
)
def test_too_much_disk_is_stopped(bash, command, what):
    assert f"[stopped: {what} take more than 4 MB of disk" in bash(f"{command}; sleep 20").output


def test_quick_commands_add_up_and_a_full_workspace_can_still_be_cleared(bash, tmp_path, monkeypatch):
    # Other tests write to this file system and delete from it meanwhile.
    monkeypatch.setattr(disk_use, "used_on", lambda _: sum(f.stat().st_size for f in tmp_path.glob("home/*")))
    commands = [f"{WRITE} >a", f"{WRITE} >b", "ls", "echo more >c", "rm b c", "echo more >c"]
    assert ["Delete some" in bash(command).output for command in commands] == [False, True, False, True, False, False]


def test_in_a_full_workspace_a_lock_file_does_no_harm_and_earlier_growth_is_not_blamed(bash, tmp_path):
    assert bash(f"{WRITE} >a; {WRITE} >b; sleep 20").exit_code == 124
    assert bash("touch lock; sleep 0.2; rm lock").exit_code == 0
    (tmp_path / "home/by-a-file-tool").write_bytes(b"x" * 1_000_000)
    assert bash("ls").exit_code == 0
    assert "[stopped: the files" in bash(f"{WRITE} >c; sleep 20").output


def test_a_call_that_a_limit_touched_replays_from_the_record(run, host, tmp_path):
    crowd = "for n in {1..24}; do sleep 20 & done; wait"
    commands = [f"cat {tmp_path}/word; {crowd}", f"grep -q then {tmp_path}/word || {{ {crowd}; }}"]
    (tmp_path / "word").write_text("then")
    played = puppets.play(run, {"lead": [map(puppets.bash, commands)]}, command_processes=16)
    assert [ran.failed for ran in events(played, "tool")] == [True, False]
    (tmp_path / "word").write_text("now")
    replayed = replay(played.path, host)
    assert replayed.first_difference is None
    assert ["ran into a limit this time" in note for note in replayed.notes] == [True]


def test_hidden_tests_that_a_limit_stops_are_said_to_have_met_it(run):
    crowd = puppets.write("bye.py", THREADS), puppets.bash("git add -A; git commit -qm Crowd; git push")
    played = puppets.play(run, {"lead": [crowd]}, command_processes=16)
    assert any("command_processes [stopped: more than 16" in why for why in played.objections.values())


def test_a_link_counts_for_nothing_but_itself(bash):
    assert bash("ln -s /usr programs; sleep 1.1").exit_code == 0


def test_a_quick_command_that_writes_little_costs_no_walk(bash, monkeypatch):
    monkeypatch.setattr(disk_use, "used_on", lambda _: 0)
    monkeypatch.setattr(disk_use, "_MIN_SECONDS_BETWEEN_WALKS", 600)
    monkeypatch.setattr(disk_use.DiskUse, "measure", lambda *_: pytest.fail("the folder was walked"))
    assert bash("echo a >a; sleep 0.1").exit_code == 0


def test_the_fast_path_leaves_a_command_that_exceeds_a_limit_to_the_shell(monkeypatch):
    monkeypatch.setattr(warm, "default_settings", lambda: SETTINGS)
    files = {"few.py": File(False, b"print(1)"), "many.py": File(False, f"{THREADS}; time.sleep(20)".encode())}
    with closing(warm.WarmPython()) as python:
        assert python.compute(["few.py"], files).output == "1\n"
        assert python.compute(["many.py"], files) is None
        assert python.compute(["few.py"], files) is None
