"""Budgets, the limits on commands, and guards."""

import pytest

from factory.world.shell import processes
from tests.puppets import bash, mail, play, write
from tests.settings.promises import assign, covers, notes
from tests.support import events, scenario_copy

COMMIT, PUSH = bash("git add -A && git commit -qm Work"), bash("git push -q")


def ended_by(played, setting):
    return played.summary.outcome == "budget" and setting in played.summary.reason


@covers("max_turns")
def test_the_run_ends_when_the_team_has_used_its_turns(run):
    played = play(run, {"lead": [notes(9)]}, max_turns=4)
    assert ended_by(played, "max_turns") and played.summary.turns == 4


@covers("max_sim_seconds")
def test_no_turn_starts_after_the_clock_has_passed_its_limit(run):
    played = play(run, {"lead": [notes(9)]}, max_sim_seconds=2_500, tool_seconds=1_000)
    assert ended_by(played, "max_sim_seconds") and played.summary.turns == 3


@covers("max_tokens")
def test_the_run_ends_at_the_turn_that_passes_its_tokens_with_whole_prompts_counted(run):
    played = play(run, {"lead": [notes(20, tokens=500)]}, max_tokens=15_000)
    billed = [turn.prompt_tokens + turn.completion_tokens for turn in events(played, "turn-end")]
    assert ended_by(played, "max_tokens") and sum(billed[:-1]) < 15_000 <= sum(billed)


@covers("max_mails_per_need")
def test_the_run_ends_when_a_need_has_had_its_mails(run):
    script = {"lead": [[mail("validator", "", "greet", f"Thought {number}.") for number in range(9)]]}
    played = play(run, script, max_mails_per_need=5)
    assert ended_by(played, "max_mails_per_need") and played.summary.mails == 5


@covers("max_turns_per_batch")
def test_a_session_that_spends_too_many_turns_on_one_batch_ends_as_stuck(run):
    played = play(run, {"lead": [notes(9)]}, max_turns_per_batch=4)
    assert [end.reason for end in events(played, "session-end")] == ["stuck"] and played.summary.turns == 4


@covers("patience_seconds", "max_reminders")
def test_the_customer_chases_a_silent_team_and_then_gives_the_need_up(run):
    played = play(run, {}, patience_seconds=500, max_reminders=2)
    reminders, silences = events(played, "mail", status="question"), events(played, "mail-handled")
    assert [reminder.t - silence.t for reminder, silence in zip(reminders, silences, strict=False)] == [500, 500]
    assert played.summary.outcome == "stalled"


@covers("stop_after_tasks")
def test_the_run_is_stopped_once_the_lead_has_closed_so_many_needs(run, tmp_path):
    later = "".join(f'\n[[needs]]\nid = "n{n}"\ntitle = "More"\nat_seconds = {n}000\n' for n in (1, 2))
    script = {"lead": [[mail("customer", "closed", need, "Done.")] for need in ("greet", "n1", "n2")]}
    played = play(run, script, scenario_copy(tmp_path, later), stop_after_tasks=2)
    assert (played.summary.outcome, [closed.task for closed in events(played, "task-close")]) == (
        "stopped",
        ["greet", "n1"],
    )


@covers("command_timeout_seconds")
def test_a_command_is_stopped_at_its_time_limit(run):
    (tool,) = events(play(run, {"lead": [[bash("sleep 20; echo woke")]]}, command_timeout_seconds=0.2), "tool")
    assert tool.failed and "woke" not in tool.output


@covers("command_memory_megabytes")
@pytest.mark.parametrize(("megabytes", "fails"), [(64, True), (512, False)])
def test_a_command_cannot_take_more_memory_than_its_limit(run, megabytes, fails):
    script = {"lead": [[bash("python3 -c 'bytes(128 << 20)'")]]}
    (tool,) = events(play(run, script, command_memory_megabytes=megabytes), "tool")
    assert (tool.failed, "MemoryError" in tool.output) == (fails, fails)


@covers("command_processes")
@pytest.mark.skipif(not processes.can_be_counted(), reason="it takes Linux")
@pytest.mark.parametrize(("limit", "fails"), [(8, True), (32, False), ("off", False)])
def test_a_command_cannot_have_more_processes_than_its_limit(run, limit, fails):
    script = {"lead": [[bash("for n in $(seq 12); do sleep 1 & done; wait")]]}
    (tool,) = events(play(run, script, command_processes=limit), "tool")
    assert (tool.failed, "more than 8 processes" in tool.output) == (fails, fails)


@covers("command_disk_megabytes")
@pytest.mark.parametrize(("megabytes", "fails"), [(4, True), (32, False), ("off", False)])
def test_a_command_cannot_take_more_disk_than_its_limit(run, megabytes, fails):
    script = {"lead": [[bash("head -c 6000000 /dev/zero >../notes/big; sleep 1.1")]]}
    (tool,) = events(play(run, script, command_disk_megabytes=megabytes), "tool")
    assert (tool.failed, "more than 4 MB of disk" in tool.output) == (fails, fails)


@covers("toolchain")
def test_commands_find_the_programs_of_the_toolchain(run, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/greet").write_text("#!/bin/sh\necho hello\n")
    (tmp_path / "bin/greet").chmod(0o755)
    (tool,) = events(play(run, {"lead": [[bash("greet")]]}, toolchain=str(tmp_path)), "tool")
    assert tool.output == "hello"


@covers("guards=done-needs-push")
@pytest.mark.parametrize(
    ("guards", "sent"), [("done-needs-push", ["Pushed."]), ("", ["Written.", "Committed.", "Pushed."])]
)
def test_a_guard_holds_back_done_until_the_work_is_on_origin(run, guards, sent):
    written, committed, pushed = (
        mail("lead", "done", "greet.1", body) for body in ("Written.", "Committed.", "Pushed.")
    )
    work = [write("a.txt", "a"), written, COMMIT, committed, PUSH, pushed]
    played = play(run, {"lead": [assign("builder-1")], "builder-1": [work]}, guards=guards)
    assert [done.body for done in events(played, "mail", status="done")] == sent


@covers("guards=push-needs-green")
@pytest.mark.parametrize(("guards", "refused"), [("push-needs-green", [True, False]), ("", [False, False])])
def test_a_guard_refuses_a_push_until_the_checks_pass(run, guards, refused):
    red, green = (write("tests/test_new.py", f"assert {truth}\n") for truth in (False, True))
    played = play(run, {"lead": [[red, COMMIT, PUSH, green, COMMIT, PUSH]]}, guards=guards)
    assert [push.failed for push in events(played, "tool", arguments=PUSH.arguments)] == refused
    assert len(events(played, "push")) == refused.count(False)
