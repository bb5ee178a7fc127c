"""What the tools do. Every call gets a result, and a failure is an output like any other."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from factory.errors import BadInput, unknown_to_agent
from factory.memory import forum
from factory.sessions.mailbox import Mailbox, MailNotSent
from factory.sessions.roster import Member
from factory.sessions.team_memory import TeamMemory
from factory.sessions.tools.specs import tools_for
from factory.settings import CurrentSettings
from factory.transcript import tool_outputs
from factory.transcript.messages import ToolCall
from factory.transcript.mind import Tool
from factory.world.bounds import OutOfBounds
from factory.world.clock import Clock, date_at
from factory.world.host_failures import stop_if_host_failed
from factory.world.shell.command import Outcome
from factory.world.workspace import Workspace

MAX_READ_CHARACTERS = 50_000
RECALL_HITS = 5


class ToolError(Exception):
    """The call cannot be carried out, for a reason that the agent is told."""


@dataclass
class Toolbox:
    member: Member
    workspace: Workspace
    mailbox: Mailbox
    memory: TeamMemory
    settings: CurrentSettings
    clock: Clock

    def run(self, call: ToolCall, session: str) -> ToolCall:
        """The call with its output."""
        try:
            arguments = _checked_arguments(call, tools_for(self.settings()))
            tool: Callable[..., str | Outcome] = getattr(self, f"_{call.name}")
            result = tool(**arguments)
        except (ToolError, OutOfBounds, MailNotSent) as error:
            return tool_outputs.refused(call, error)
        except OSError as error:
            stop_if_host_failed(error)
            return tool_outputs.refused(call, error.strerror)
        if isinstance(result, str):
            return replace(call, output=result or tool_outputs.EMPTY)
        output, file = self._shortened(result.output.rstrip(), f"{session}-{call.id}")
        output = tool_outputs.of_command(output, result.exit_code)
        return replace(call, output=output, failed=bool(result.exit_code), output_file=file)

    def _bash(self, command: str) -> Outcome:
        return self.workspace.bash(command)

    def _git(self, args: str) -> Outcome:
        try:
            words = shlex.split(args)
        except ValueError as error:
            raise ToolError(f"args cannot be split: {error}") from None
        return self.workspace.git(words[1:] if words[:1] == ["git"] else words)

    def _read(self, path: str, offset: int = 1, limit: int = 0) -> str:
        room = min(MAX_READ_CHARACTERS, self.settings().window_tokens)
        skipped = max(offset, 1) - 1
        lines = self.workspace.read(path).split("\n")[skipped:]
        is_limited = limit > 0 and any(lines[limit:])
        page = "\n".join(lines[:limit] if is_limited else lines)
        if len(page) > room:
            page = page[:room].rpartition("\n")[0] or page[:room]
        elif not is_limited:
            return page
        next_line = skipped + page.count("\n") + 2
        return tool_outputs.page(page, next_line)

    def _write(self, path: str, content: str) -> str:
        self.workspace.write(path, content)
        return f"Wrote {len(content)} characters to {path}."

    def _edit(self, path: str, old: str, new: str) -> str:
        text = self.workspace.read(path)
        if (count := text.count(old)) != 1:
            raise ToolError(f"the passage occurs {count} times in {path}, and must occur exactly once")
        self.workspace.write(path, text.replace(old, new))
        return f"Edited {path}."

    def _send_mail(self, to: str, subject: str, body: str, task: str = "", status: str = "") -> str:
        mail = self.mailbox.send(to, subject, body, task.strip(), status.strip().lower())
        return tool_outputs.receipt_for(mail)

    def _recall(self, query: str) -> str:
        hits = self.memory.recall_for(self.member, query, RECALL_HITS)
        return "\n".join(f"- ({hit.kind}) {hit.text[:600]}" for hit in hits) or "Nothing relevant in memory."

    def _read_forum(self, query: str) -> str:
        return forum.search(self.memory.store, query, RECALL_HITS) or "No post fits."

    def _post(self, title: str, body: str, cites: str = "", corrects: str = "") -> str:
        now, cited = date_at(self.clock.now).isoformat(), cites.replace(",", " ").split()
        try:
            post = forum.publish(self.memory.store, self.member.name, now, title, body, cited, corrects.strip())
        except BadInput as error:
            stop_if_host_failed(error)
            raise ToolError(str(error)) from None
        return f"Posted as {post.address}."

    def _shortened(self, output: str, name: str) -> tuple[str, str | None]:
        """An output as it stays in context, and the file that has all of a large one."""
        limit = self.settings().max_output_characters
        if len(output) <= limit:
            return output, None
        file = self.workspace.show(f"outputs/{name}.txt", output)
        return tool_outputs.cut(output, limit, file), file


def _checked_arguments(call: ToolCall, tools: Sequence[Tool]) -> dict[str, str | int]:
    schemas = {tool.name: tool.parameters for tool in tools}
    if call.name not in schemas:
        raise ToolError(unknown_to_agent("tool", call.name, schemas))
    if call.malformed is not None:
        raise ToolError("the arguments are not a JSON object")
    properties = schemas[call.name]["properties"]
    required: Sequence[str] = schemas[call.name]["required"]
    arguments = {name: value for name, value in call.arguments.items() if value is not None}
    for name, value in arguments.items():
        if name not in properties:
            raise ToolError(unknown_to_agent("argument", name, properties))
        if not isinstance(value, str if properties[name]["type"] == "string" else int):
            raise ToolError(f"{name} must be of type {properties[name]['type']}")
    if missing := [name for name in required if name not in arguments]:
        raise ToolError(f"{call.name} needs {', '.join(missing)}")
    return arguments
