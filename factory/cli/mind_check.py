"""`doctor --mind`: a short exchange with every kind of request that a run makes, so that it fails where a run would."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from factory.bundled import AGENTS
from factory.learner.extract.extractors import build_extractor
from factory.learner.extract.model import RECORD_CLAIMS, ModelExtractor
from factory.learner.extract.replies import claims_in
from factory.minds.spec import build_mind, parse_spec
from factory.sessions.model import checked, parts_of
from factory.sessions.roster import Member
from factory.sessions.tools.specs import REMEMBER, TOOLS
from factory.settings import Settings
from factory.transcript.mail import Mail
from factory.transcript.messages import ContextRef, Message, Text, ToolCall
from factory.transcript.mind import Mind, MindUnavailable, Tool
from factory.transcript.prompts import Prompts
from factory.userfiles import read_text

# Enough for the exchange. A model in this process would take the memory for all of a run's window.
_WINDOW_TOKENS = 8192
_OUTPUT = "README.md\ngreet.py"


def fault_of(spec: str, settings: Settings) -> str:
    """Why the mind cannot run an agent, or nothing if it can. No call of the mind's is executed."""
    kind = parse_spec(spec).kind
    try:
        mind = build_mind(
            spec,
            seed=settings.seed,
            window_tokens=min(settings.window_tokens, _WINDOW_TOKENS),
            max_reply_tokens=settings.max_reply_tokens,
            request_fields=settings.request_fields_of(kind),
        )
        # The simulated mind has no server to disagree with, and can work only in a scenario.
        if kind != "simulated":
            _Exchange(mind).play()
    except MindUnavailable as error:
        return str(error)
    return ""


def is_a_model(extractor: str) -> bool:
    return isinstance(build_extractor(extractor, Path(os.devnull), live=False), ModelExtractor)


def extractor_fault_of(spec: str) -> str:
    """Why the mind cannot serve the learner, which gives it none of a run's settings, or nothing if it can."""
    request = Message("user", (Text("Record what this says about the project: its tests run with `make test`."),))
    try:
        reply = checked(build_mind(spec, window_tokens=_WINDOW_TOKENS).respond([request], [RECORD_CLAIMS]))
    except MindUnavailable as error:
        return f"at a request for claims: {error}"
    return "" if claims_in(reply) is not None else f"its reply holds no list of claims (stop: {reply.stop})"


class _Exchange:
    def __init__(self, mind: Mind) -> None:
        self._mind = mind
        bea = Member("bea", "builder", read_text(AGENTS / "roles/builder.md"))
        system = Prompts(AGENTS / "prompts", (), "").system(bea, [Member("lena", "lead", ""), bea])
        self._context = [Message("system", (system,))]

    def play(self) -> None:
        self._mail(1, "Please run `ls` with your bash tool, and then say what it printed.")
        if not self._turn("the first mail", TOOLS).calls:
            raise MindUnavailable("it called no tool when a mail asked it to. Check that its server parses tool calls")
        self._turn("a tool's result", TOOLS)
        self._notice("lessons", "- Keep your answers short.")
        self._mail(2, "Thank you. Please run `pwd` too.")
        self._turn("a second mail", TOOLS)
        self._notice("consolidate", "This session is ending. Call `remember` with any rule that is worth keeping.")
        self._turn("a request for lessons", [REMEMBER])
        del self._context[-2:]
        self._notice("compact", "Sum up this session in one sentence.")
        self._turn("a request for a summary", ())

    def _mail(self, number: int, body: str) -> None:
        mail = Mail(number, "lena", "bea", "A look around", body, f"look.{number}", "assign")
        self._context.append(Message("user", (Text(mail.render()),), mail.sender))

    def _notice(self, kind: str, text: str) -> None:
        self._context.append(Message("user", (ContextRef(kind, text),)))

    def _turn(self, step: str, tools: Sequence[Tool]) -> Message:
        try:
            reply = checked(self._mind.respond(tuple(self._context), tools))
        except MindUnavailable as error:
            raise MindUnavailable(f"at {step}: {error}") from None
        if reply.stop == "overflow":
            raise MindUnavailable(f"at {step}: its window cannot hold even a short prompt")
        parts = parts_of(reply, len(self._context) + 1)
        done = tuple(replace(part, output=_OUTPUT) if isinstance(part, ToolCall) else part for part in parts)
        self._context.append(Message("assistant", done, reasoning=reply.reasoning))
        return self._context[-1]
