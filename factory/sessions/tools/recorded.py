"""Which output a tool call has when a run is executed again: the recorded one, wherever that can be defended."""

import re
from dataclasses import replace

from factory.transcript.messages import ToolCall
from factory.world.events import ToolRan
from factory.world.past import Past
from factory.world.shell.limit_notes import note_in
from factory.world.shell.normalise import differ_only_in_figures

_SHOW_THE_WORLD = ("bash", "git", "read")
_SHOW_THE_MEMORY = ("recall", "remember", "post", "read_forum")
# Skills are the learner's output, and a thread is in the frame's wording.
_FRAMES_FOLDERS = re.compile(r"(?:\.\.|/agents/[\w-]+)/(?:skills|mail)\b")


def as_recorded(call: ToolCall, recorded: ToolRan, past: Past) -> ToolCall:
    """A call that is returned unchanged is one that differs, which the log then reports."""
    then = replace(call, output=recorded.output, failed=recorded.failed, output_file=recorded.output_file)
    if call == then or call.name in _SHOW_THE_MEMORY:
        return then
    if call.name not in _SHOW_THE_WORLD:
        return then if call.failed == then.failed else call
    if _FRAMES_FOLDERS.search(call.arguments_json) or _say_the_same(call, then):
        return then
    # Timing decides how far such a command gets, and even whether it is stopped.
    if _met_a_limit(then):
        return then
    if _met_a_limit(call):
        past.notes.append(f"the call at event {recorded.seq} ran into a limit this time. Its recorded output was kept")
        return then
    if past.compares_outputs:
        return call
    # What the agent saw is what it acted on. If the repositories differ as well, the log says so.
    past.changed_outputs.append(recorded.seq)
    return then


def as_expected(call: ToolCall, expected: ToolRan) -> ToolCall:
    """Keeps a fork that changes nothing from parting with its parent over the time of day or a temporary name."""
    then = replace(call, output=expected.output)
    is_same_call = (call.id, call.arguments, call.failed) == (expected.call, expected.arguments, expected.failed)
    return then if is_same_call and differ_only_in_figures(call.output or "", expected.output) else call


def _met_a_limit(call: ToolCall) -> bool:
    return call.failed and bool(note_in(call.output or ""))


def _say_the_same(one: ToolCall, other: ToolCall) -> bool:
    return one.failed == other.failed and differ_only_in_figures(_printed(one), _printed(other))


def _printed(call: ToolCall) -> str:
    """An output without what the frame says of it: that it failed, is empty, was cut, or goes on."""
    output = call.output or ""
    if call.failed:
        output = output.rpartition("\n\n")[0]
    if call.output_file:
        output = re.sub(rf"(?m)^.*{re.escape(call.output_file)}.*$", "", output)
    if call.name == "read":
        output = re.sub(r"\n\n\[.*\]\Z", "", output)
    return re.sub(r"\A\([a-z ]+\)\Z", "", output)
