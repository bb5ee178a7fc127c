"""What the mind can do, and how that is spelled for the tools that a harness offers."""

import re
import shlex
from collections.abc import Generator, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from factory.transcript.messages import ToolCall
from factory.transcript.mind import Tool
from factory.transcript.tool_outputs import is_failure


@dataclass(frozen=True)
class Run:
    command: str


@dataclass(frozen=True)
class Read:
    path: str
    offset: int = 1
    # How many lines. 0 is all of them.
    limit: int = 0


@dataclass(frozen=True)
class Write:
    path: str
    content: str


@dataclass(frozen=True)
class Edit:
    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Send:
    to: str
    subject: str
    body: str
    task: str = ""
    status: str = ""


@dataclass(frozen=True)
class Recall:
    query: str


@dataclass(frozen=True)
class ReadForum:
    query: str


@dataclass(frozen=True)
class Post:
    title: str
    body: str
    corrects: str = ""


Action = Run | Read | Write | Edit | Send | Recall | ReadForum | Post

_BY_TOOL: dict[str, type[Action]] = {
    "bash": Run,
    "read": Read,
    "write": Write,
    "edit": Edit,
    "send_mail": Send,
    "recall": Recall,
    "read_forum": ReadForum,
    "post": Post,
}
# A harness without these tools has them as shell commands.
_ALSO_COMMANDS = ("send_mail", "recall", "read_forum", "post")
_TOOL_OF = {kind: name for name, kind in _BY_TOOL.items()}


@dataclass(frozen=True)
class Result:
    output: str

    @property
    def ok(self) -> bool:
        return not is_failure(self.output)


T = TypeVar("T")
# A stretch of behaviour. It yields the actions of one turn, and is sent their results.
Doing = Generator[Sequence[Action], Sequence[Result], T]


def do(action: Action) -> Doing[Result]:
    results = yield [action]
    return results[0]


def as_call(action: Action, tools: Sequence[Tool], call_id: str) -> ToolCall:
    offered = {tool.name: tool.parameters.get("properties", {}) for tool in tools}
    name = _TOOL_OF[type(action)]
    arguments = {f.name: getattr(action, f.name) for f in fields(action) if getattr(action, f.name) != f.default}
    if isinstance(action, Run) and "git" in offered and re.fullmatch(r"git [^;&|<>$\n]+", action.command):
        name, arguments = "git", {"args": action.command.removeprefix("git ")}
    elif isinstance(action, Edit) and "old" not in offered.get("edit", ["old"]):
        change = {"oldText": action.old, "newText": action.new}
        arguments = {"path": action.path, **({"edits": [change]} if "edits" in offered["edit"] else change)}
    elif name in _ALSO_COMMANDS and name not in offered:
        flags = [word for key, value in arguments.items() for word in (f"--{key}", value)]
        name, arguments = "bash", {"command": shlex.join([name, *flags])}
    return ToolCall(call_id, name, arguments)


def as_action(name: str, arguments: dict[str, Any]) -> Action | None:
    """The reverse of `as_call`. None for a call that this mind would never make."""
    try:
        if name == "git":
            return Run(f"git {arguments['args']}")
        if name == "bash" and arguments["command"].startswith(tuple(f"{tool} --" for tool in _ALSO_COMMANDS)):
            name, *words = shlex.split(arguments["command"])
            arguments = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
        elif name == "edit" and "old" not in arguments:
            change = arguments["edits"][0] if "edits" in arguments else arguments
            arguments = {"path": arguments["path"], "old": change["oldText"], "new": change["newText"]}
        if not all(isinstance(value, int if key in ("offset", "limit") else str) for key, value in arguments.items()):
            return None
        return _BY_TOOL[name](**arguments)
    except (LookupError, TypeError, ValueError, AttributeError):
        return None
