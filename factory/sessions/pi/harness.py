"""Pi runs the session: its prompt, its four tools, its checks on calls, and its own session file.

Its model calls and its effects pass through the frame, so they are queued, sandboxed and recorded.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from factory.sessions.harness import TurnLoop
from factory.sessions.pi.effects import Effects
from factory.sessions.pi.process import Idle, ModelRequest, Move, PiProcess, ToolStep
from factory.sessions.session import Session
from factory.transcript import tool_outputs
from factory.transcript.messages import Message, Text, ToolCall
from factory.transcript.mind import Reply
from factory.world.clock import Process

# The rest of Pi's prompt names today's date and folders of this machine, which no agent can read.
_ABOUT_THIS_MACHINE = re.compile(r"(?s)\n+(<docs>|<cwd>|Pi documentation|Current date:|Current working directory:).*")


@dataclass
class _Running:
    pi: PiProcess
    move: Move
    # The number of the last message that Pi knows of.
    told_up_to: int = 0
    # The number of the system message that has Pi's prompt in it.
    prompt_number: int = 0


@dataclass
class PiHarness(TurnLoop):
    """Follows Pi turn by turn, so that compaction, consolidation and limits act between its turns too."""

    run_folder: Path
    # The folder on the agent's PATH in which `send_mail` and the other commands appear.
    programs: Path
    _running: dict[str, _Running] = field(default_factory=dict)

    def take_turn(self, session: Session) -> Process[Message]:
        running = self._running.get(session.name) or self._start(session)
        request = self._next_request(session, running)
        self._adopt_prompt(session, running, request)
        reply = yield from self.model.ask(session, session.context, request.tools)
        running.told_up_to = reply.number
        usage = session.context_tokens, session.tokens_of([reply])
        running.pi.give_reply(Reply(reply.text, reply.calls, *usage))

        effects = Effects(self.calls, self.programs, session, reply)
        while isinstance(move := running.pi.next_move(), ToolStep):
            running.pi.answer(move, *(yield from effects.carry_out(move)))
        running.move = move
        for call in reply.calls:
            if call.id not in effects.done:
                yield from effects.finish(tool_outputs.refused(call, _refusal_of(call, move)))
        return session.complete(reply, [effects.done[call.id] for call in reply.calls])

    def _start(self, session: Session) -> _Running:
        # Pi reads a colon in a model's name as a level of thinking.
        model = re.sub(r"[^\w.]", "-", self.model.mind().label)
        self._running[session.name] = _Running(
            PiProcess(self.run_folder / "pi" / f"{session.name}.jsonl", model), Idle()
        )
        session.cleanup.callback(lambda: self._running.pop(session.name).pi.close())
        return self._running[session.name]

    def _next_request(self, session: Session, running: _Running) -> ModelRequest:
        if isinstance(running.move, Idle):
            news = [m.text for m in session.context.messages if m.role == "user" and m.number > running.told_up_to]
            running.pi.prompt("\n\n".join(news))
            running.move = running.pi.next_move()
        return running.pi.request_in(running.move)

    def _adopt_prompt(self, session: Session, running: _Running, request: ModelRequest) -> None:
        """Puts Pi's system prompt in front of the role's: at the start, and again after a compaction."""
        system, *rest = session.context.messages
        if system.number != running.prompt_number:
            own = Text(_ABOUT_THIS_MACHINE.sub("", request.messages[0].text))
            commands = Text(self.prompts.render("shell-commands", forum=self.settings().forum))
            session.replace_context([session.record("system", own, *system.parts, commands), *rest])
            running.prompt_number = len(session.messages)


def _refusal_of(call: ToolCall, move: Move) -> str:
    """What Pi tells the model of a call that it would not run."""
    seen = move.messages[-1].calls if isinstance(move, ModelRequest) else ()
    return next((each.output or "" for each in seen if each.id == call.id), "the call was not run")
