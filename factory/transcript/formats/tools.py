"""What a tool call does, under the names that any harness gives its tools."""

import re
from typing import Literal

from factory.transcript.commands import (
    READING_TOOLS,
    SEARCHING_TOOLS,
    CommandPart,
    command_of,
    is_edit_tool,
    only_looks,
    parts_of,
    path_of,
)
from factory.transcript.messages import ToolCall

Kind = Literal["look", "edit", "test", "other", "talk"]
Reading = Literal["", "whole", "part"]

_TEST_TASK = re.compile(r"(?:mise|just|task|bun|deno|dotnet|gradle|\./gradlew|swift|mix|rake) (?:run )?test")
_GREPS = ("grep", "egrep", "rg", "ag", "ack")
_PRINTS = ("cat", "nl", "head", "tail", "sed")


def commands_in(call: ToolCall) -> tuple[CommandPart, ...]:
    return parts_of(command_of(call))


def runs_tests(part: CommandPart) -> bool:
    return part.tests or bool(_TEST_TASK.match(part.text))


def kind_of(call: ToolCall) -> Kind:
    """`other` is any other shell command. `talk` is any other tool, such as mail, a plan or a subagent."""
    parts = commands_in(call)
    if call.name.lower() in (*READING_TOOLS, *SEARCHING_TOOLS):
        return "look"
    if not parts:
        return "look" if only_looks(call) else "edit" if is_edit_tool(call.name) else "talk"
    if any(map(runs_tests, parts)):
        return "test"
    return "look" if all(part.looks for part in parts) else "other"


def reading_of(call: ToolCall) -> Reading:
    """How much of a file a call that only looks asks for. Nothing, if it searches or lists."""
    if call.name.lower() in READING_TOOLS:
        return "part" if call.arguments.get("offset") or call.arguments.get("limit") else "whole"
    programs = [part.words for part in commands_in(call) if part.words[0] != "cd"]
    if not programs or programs[0][0] not in _PRINTS or len(programs[0]) < 2:
        return ""
    return "whole" if all(words[0] in ("cat", "nl", "echo") for words in programs) else "part"


def file_read_by(call: ToolCall) -> str:
    """The file that a call which only looks has read, or nothing."""
    if not reading_of(call):
        return ""
    return path_of(call) or next((part.words[-1] for part in commands_in(call) if part.words[0] in _PRINTS), "")


def searches(call: ToolCall) -> bool:
    """Whether it looks for files by what they hold."""
    return call.name.lower() in _GREPS or any(p.words[0] in _GREPS or p.runs_git("grep") for p in commands_in(call))
