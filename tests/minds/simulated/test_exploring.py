"""The mind has to find the code, does not read again what it recalls, and so can be out of date."""

from factory.minds.simulated.actions import Edit, Result, Write
from factory.minds.simulated.seen import SeenFiles
from factory.simulation.record.manifest import LessonTable
from factory.transcript.commands import only_looks
from factory.transcript.messages import ToolCall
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
