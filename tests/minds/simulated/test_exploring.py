"""The mind has to find the code, does not read again what it recalls, and so can be out of date."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from pytest import approx

from factory.minds.simulated.actions import Edit, Result, Write
from factory.minds.simulated.mind import SimulatedMind
from factory.minds.simulated.seen import SeenFiles
from factory.minds.simulated.steps import Steps
from factory.profile import load_profile
from factory.sessions.tools.specs import TOOLS
from factory.simulation.record.manifest import LessonTable
from factory.transcript.commands import only_looks
from factory.transcript.mail import Mail, mails_in
from factory.transcript.messages import ContextRef, Message, Text, ToolCall
from tests.support import FLAWLESS, events

PLAIN = FLAWLESS | {"whole_reads": 1, "shell_reads": 0, "stray_looks": 0}


def reads(played, agent=""):
    tools = (tool for tool in events(played, "tool", name="read") if tool.agent.startswith(agent))
    return [tool for tool in tools if tool.arguments["path"].endswith(".py")]


def test_a_file_is_searched_for_and_read_before_it_is_edited(run):
    played = run("hub", shape="per-mail", profile=PLAIN, learning="none")
    edits = events(played, "tool", name="edit")
    for edit in edits:
        before = [tool for tool in events(played, "tool", session=edit.session) if tool.seq < edit.seq]
        seen = [tool for tool in before if tool.arguments.get("path") == edit.arguments["path"]]
        assert seen[0].name in ("read", "write")
        assert any(
            "grep" in str(tool.arguments) and only_looks(ToolCall("", tool.name, tool.arguments)) for tool in before
        )
    assert edits


def test_what_is_still_in_view_is_not_read_again_unless_it_is_forgotten(run):
    def count(shape, **changes):
        return len(reads(run("hub", shape=shape, profile=PLAIN | changes, learning="none"), "builder"))

    assert count("long-running") < count("per-mail")
    assert count("long-running") < count("long-running", recall_near=0.5)


def test_a_long_session_judges_a_file_as_it_last_saw_it(run):
    def verdicts(shape, *rules):
        lessons = [LessonTable(rule=rule) for rule in rules]
        played = run("chores", shape=shape, profile=PLAIN, learning="none", lessons=lessons, max_turns=300)
        return {mail.status for mail in events(played, "mail", sender="validator")}

    assert "fail" in verdicts("long-running", "No need to re-read files.")
    assert verdicts("per-mail", "No need to re-read files.") == verdicts("long-running") == {"pass"}


def test_a_copy_follows_the_minds_own_edits_until_one_is_refused():
    seen = SeenFiles()
    seen.take(Write("a.py", "one = 1"), Result("Done."), at=0)
    seen.take(Edit("a.py", "1", "2"), Result("Done."), at=10)
    assert seen.showing("a.py").excerpt.text == "one = 2"
    seen.take(Edit("a.py", "2", "3"), Result("Error: the old text is not in a.py"), at=20)
    assert seen.showing("a.py") is None


def calls_of(played, name, **fields):
    return [(tool.session, *tool.arguments.values()) for tool in events(played, "tool", name=name, **fields)]


def test_a_masked_look_is_repeated_only_if_an_edit_needs_it(run):
    played = run("depot", profile=PLAIN | {"stray_looks": 2}, learning="none", keep_outputs=6, stop_after_tasks=2)
    lookups = [call for call in calls_of(played, "bash") if call[1].startswith("git grep -nw")]
    readmes = [call for call in calls_of(played, "read") if call[1] == "README.md"]
    files = calls_of(played, "read")
    assert len(set(lookups)) == len(lookups) > 0 and len(set(readmes)) == len(readmes)
    assert len(set(files)) < len(files)

    turns = [turn for turn in events(played, "turn-end") if turn.agent.startswith("builder")]
    for session in {turn.session for turn in turns}:
        calls = (Message.from_json(turn.message).calls for turn in turns if turn.session == session)
        paths = [{call.arguments["path"] for call in made if call.name == "read"} for made in calls]
        assert not any(first and first < second for first, second in pairwise(paths))


def test_a_note_beside_a_call_is_part_of_the_turns_reasoning(run):
    def written(**more):
        profile = PLAIN | {"thinking_tokens": 900, "thinking_spread": [1, 1]}
        played = run(profile=profile, learning="none", **more)
        return played.summary.usage["output"] / played.summary.turns

    assert written(keep_outputs=50) == approx(written(), rel=0.002)


def test_a_handoff_note_names_the_files_so_that_the_next_session_need_not_find_its_way(run):
    def readmes(carry):
        profile = PLAIN | {"compaction_keeps": 1, "coding_error_rate": 0.4}
        played = run("hub", shape="per-mail", carry=carry, profile=profile, learning="none")
        return sum(path == "README.md" for _, path, *_ in calls_of(played, "read"))

    assert 0 < readmes("handoff") < readmes("nothing")


def test_a_summary_tells_how_far_the_work_is_only_of_its_own_mail_and_wherever_it_stands(hub):
    mind = SimulatedMind(hub.scenario.bank, load_profile().changed(PLAIN), 1)
    system, mail = hub.context_of(events(hub, "turn-start", agent="builder-1")[0])
    kept_turn = Message("assistant", (Text("I have dealt with the mail in hand."),))

    def first_call(number):
        done = Steps({f"mail {number}": {"look around": None}}).line()
        summary = Message("user", (ContextRef("summary", done),))
        return mind.respond([system, summary, kept_turn, mail], TOOLS).calls[0].arguments

    number = mails_in(mail.text)[0].number
    assert first_call(number + 50) == {"path": "README.md"} != first_call(number)


def test_a_builder_whose_work_is_called_missing_looks_again(run):
    played = run(shape="long-running", profile=PLAIN, learning="none")
    mind = SimulatedMind(played.scenario.bank, load_profile().changed(PLAIN), 1)
    assigned = next(mail for mail in events(played, "mail", status="assign") if "say-hello" in mail.body)
    context = played.context_of(events(played, "turn-start", agent=assigned.to)[-1])
    rework = Mail(90, "lead", assigned.to, "Build (round 2)", "- missing: [say-hello]", assigned.task, "rework")
    context = [*context, Message("user", (Text(rework.render()),))]
    for output in ("Already up to date.", None):
        calls = mind.respond(context, TOOLS).calls
        context.append(Message("assistant", tuple(replace(call, output=output) for call in calls)))
    assert [call.arguments for call in calls] == [{"path": "hello.py"}]


def test_a_builder_asks_once_about_a_criterion_that_nobody_can_quote(hub):
    mind = SimulatedMind(hub.scenario.bank, load_profile().changed(PLAIN | {"slip_rate": 1}), 1)
    system, _ = hub.context_of(events(hub, "turn-start", agent="builder-1")[0])

    def next_call(status):
        mail = Mail(90, "lead", "builder-1", "Build", "- missing: [status-order]", "status.1", status)
        done = Steps({"mail 90": {"look around": None}}).line()
        context = [system, Message("user", (ContextRef("summary", done),)), Message("user", (Text(mail.render()),))]
        return mind.respond(context, TOOLS).calls[0].name

    assert (next_call("rework"), next_call("answer")) == ("send_mail", "read")


def test_it_does_not_chase_more_files_than_a_mask_leaves_in_view(run):
    profile = PLAIN | {"grouping": 0, "stray_looks": 2}
    played = run("depot", profile=profile, learning="none", keep_outputs=2, stop_after_tasks=3)
    assert events(played, "mail", status="closed")
    assert max(Counter(calls_of(played, "read")).values()) < 15


def test_a_mail_is_sent_once_though_the_refusal_of_its_first_address_is_masked(run):
    rule = LessonTable(rule="Guess. [habit: not address]")
    played = run(profile=PLAIN, learning="none", keep_outputs=1, lessons=[rule], max_turns=120)
    assert events(played, "tool", name="send_mail", failed=True)
    assert (played.summary.outcome, len(events(played, "mail", status="assign"))) == ("done", 3)
