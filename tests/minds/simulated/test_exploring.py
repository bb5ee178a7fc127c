"""The mind has to find the code, does not read again what it recalls, and so can be out of date."""

from collections import Counter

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


def test_a_long_session_edits_a_file_as_it_last_saw_it_and_the_tool_shows_that_up(run):
    refused = Counter()
    for shape in ("long-running", "per-mail"):
        for seed in range(1, 4):
            played = run("depot", shape=shape, seed=seed, learning="none", profile=PLAIN | {"varied_commands": 1})
            refused[shape] += len(events(played, "tool", name="edit", failed=True))
            assert played.summary.criteria_met == played.summary.criteria
            if refused[shape]:
                break
    assert refused["long-running"] > refused["per-mail"]
