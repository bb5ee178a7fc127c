"""Checkpoints: the moments at which a session goes to the archive, and its agent may draw lessons from it."""

from dataclasses import dataclass, replace
from typing import Any

from factory.errors import BadInput
from factory.memory.lessons import Lesson
from factory.sessions.boundaries.archiving import Archiver
from factory.sessions.model import Model
from factory.sessions.session import Session
from factory.sessions.team_memory import TeamMemory
from factory.sessions.tools.calls import ToolCalls
from factory.sessions.tools.specs import REMEMBER
from factory.settings import CurrentSettings
from factory.transcript import tool_outputs
from factory.transcript.messages import Message, ToolCall
from factory.transcript.prompts import Prompts
from factory.world.clock import Process
from factory.world.host_failures import stop_if_host_failed


@dataclass
class Checkpoints:
    archiver: Archiver
    memory: TeamMemory
    model: Model
    calls: ToolCalls
    prompts: Prompts
    settings: CurrentSettings

    def after_turn(self, session: Session) -> Process[None]:
        settings = self.settings()
        if settings.learning == "per-turn":
            yield from self._consolidate(session)
        was_past = session.is_past_threshold
        session.is_past_threshold = 0 < settings.consolidate_at_tokens <= session.context_tokens
        if session.is_past_threshold and not was_past:
            yield from self.take(session)
        elif settings.commit_early or settings.hand_to_learner == "turn":
            self.archive(session)

    def after_batch(self, session: Session) -> None:
        if self.settings().hand_to_learner == "batch":
            self.archive(session)

    def take(self, session: Session) -> Process[None]:
        """Takes a checkpoint at a planned boundary: a session's end, a compaction, or a task's end."""
        if self.settings().learning == "self":
            yield from self._consolidate(session)
        self.archive(session)

    def archive(self, session: Session) -> None:
        self.archiver.archive(session, self.model.mind().label)

    def _consolidate(self, session: Session) -> Process[None]:
        """Asks the agent for its lessons. The turn branches off the context and does not stay in it."""
        if session.consolidated_up_to == session.context.messages[-1].number:
            return
        session.consolidated_up_to = session.context.messages[-1].number
        request = session.record("user", self.prompts.context("consolidate"))
        reply = yield from self.model.ask(session, session.context_with(request), [REMEMBER], "consolidating")
        session.complete(reply, [self._remember(session, reply, call) for call in reply.calls])

    def _remember(self, session: Session, reply: Message, call: ToolCall) -> ToolCall:
        try:
            lessons, retired = _lessons_in(call), _texts(call.arguments.get("retire", []))
            unknown = [
                name for name in retired if not self.memory.retire(name, session.agent, session.name, reply.number)
            ]
            for lesson in lessons:
                self.memory.teach(lesson, session.agent, session.name, reply.number)
            refusals = "".join(f" {name!r} is no learned skill of yours, and was not retired." for name in unknown)
            call = replace(call, output=f"Kept {len(lessons)} lessons.{refusals}")
        except (ValueError, BadInput) as error:
            stop_if_host_failed(error)
            call = tool_outputs.refused(call, error)
        if self.settings().parallel_sessions > 1:
            self.calls.turn_to(session)  # so that the log has the state of its own worktree
        return self.calls.record(session, reply, call)


def _texts(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise ValueError("rules, steps and retire must be lists of text")
    return tuple(text for text in value if text.strip())


def _lessons_in(call: ToolCall) -> list[Lesson]:
    skills = call.arguments.get("skills", [])
    if call.name != REMEMBER.name or call.malformed is not None:
        raise ValueError(f"only {REMEMBER.name} can be called now, with a JSON object")
    if not isinstance(skills, list) or not all(isinstance(skill, dict) for skill in skills):
        raise ValueError("skills must be a list of objects")
    lessons = [Lesson(rule=rule) for rule in _texts(call.arguments.get("rules", []))]
    for skill in skills:
        if (trigger := str(skill.get("trigger", "")).strip()) and (steps := _texts(skill.get("steps", []))):
            lessons.append(Lesson(trigger=trigger, steps=steps))
    return lessons
