"""What Pi's tools do to the world, for the calls of one reply."""

from dataclasses import replace
from pathlib import Path

from factory.sessions.pi.commands import with_commands
from factory.sessions.pi.process import ToolStep
from factory.sessions.session import Session
from factory.sessions.tools.calls import ToolCalls
from factory.sessions.tools.specs import tools_for
from factory.transcript import tool_outputs
from factory.transcript.messages import Message, ToolCall
from factory.world.bounds import OutOfBounds
from factory.world.clock import Process
from factory.world.host_failures import stop_if_host_failed


class Effects:
    def __init__(self, calls: ToolCalls, programs: Path, session: Session, reply: Message) -> None:
        self._calls = calls
        self._programs = programs
        self._session = session
        self._reply = reply
        self.done: dict[str, ToolCall] = {}

    def carry_out(self, step: ToolStep) -> Process[tuple[str, bool]]:
        """The text for Pi, and whether the step failed."""
        self._calls.turn_to(self._session)
        if not step.call:
            try:
                return self._on_files(step), False
            except (OutOfBounds, OSError) as error:
                stop_if_host_failed(error)
                return getattr(error, "strerror", None) or str(error), True
        call = next(call for call in self._reply.calls if call.id == step.call)
        if step.step == "bash":
            call = self._bash(call, step.command)
        else:
            call = replace(call, output=step.output or tool_outputs.EMPTY, failed=step.failed)
        call = yield from self.finish(call)
        return call.output or "", call.failed

    def finish(self, call: ToolCall) -> Process[ToolCall]:
        self._calls.turn_to(self._session)
        self.done[call.id] = yield from self._calls.finish(self._session, self._reply, call)
        return self.done[call.id]

    def _on_files(self, step: ToolStep) -> str:
        workspace = self._calls.workspace
        if step.step == "folder":
            return workspace.folder_as_seen
        if step.step == "read":
            return workspace.read(step.path)
        workspace.write(step.path, step.content)
        return ""

    def _bash(self, call: ToolCall, command: str) -> ToolCall:
        calls, session = self._calls, self._session
        inner: list[ToolCall] = []

        def carry_out(request: ToolCall) -> ToolCall:
            # In `git push && send_mail ...` the push comes first, and the log must say so.
            calls.pushes.note(session.agent)
            done = calls.toolbox.run(replace(request, id=f"{call.id}.{len(inner) + 1}"), session.name)
            inner.append(calls.record(session, self._reply, done))
            # The workspace keeps its state until a command starts, and this one has further to go.
            calls.workspace.expect_changes()
            return inner[-1]

        plain = ToolCall(call.id, "bash", {"command": command})
        tools = tools_for(calls.settings())
        ran = with_commands(self._programs, tools, lambda: calls.toolbox.run(plain, session.name), carry_out)
        return replace(call, output=ran.output, failed=ran.failed, output_file=ran.output_file)
