"""An agent's calls to its model: the queue for a slot, the reply, and the time and tokens that both take."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from hashlib import sha256

import simpy

from factory.sessions.budget import Budget
from factory.sessions.context import Context
from factory.sessions.replies import ReplyBook
from factory.sessions.session import Session, SessionOver
from factory.settings import CurrentSettings, Settings
from factory.transcript.commands import orients
from factory.transcript.messages import Message, Text, ToolCall, estimate_tokens
from factory.transcript.mind import Mind, MindUnavailable, Reply, Tool
from factory.transcript.replies import Request
from factory.transcript.wire import tools_to_openai
from factory.world.clock import Clock, Process, ticks
from factory.world.events import TurnEnded, TurnQueued, TurnStarted
from factory.world.faults import Faults
from factory.world.ledger import reported_usage_of, usage_of
from factory.world.log import EventLog
from factory.world.serving import speed
from factory.world.serving.machine import Stream
from factory.world.serving.prompt_cache import Prompt
from factory.world.serving.server import ModelServer
from factory.world.timesheet import Timesheet

MAX_CALLS_PER_REPLY = 64
# Less reading than this is not worth an event of the clock's.
MIN_REST_SECONDS = 0.1


@dataclass(frozen=True)
class LazyMind:
    """A mind that is opened at the first request with no recorded reply, so that a replay loads no model."""

    label: str
    # Equal for two minds only if they would answer alike. It is part of a recorded reply's key.
    identity: str
    open: Callable[[], Mind]
    is_simulated: bool
    harness: str = "loop"


@dataclass
class Model:
    mind: Callable[[], LazyMind]
    replies: ReplyBook
    server: ModelServer
    budget: Budget
    timesheet: Timesheet
    faults: Faults
    settings: CurrentSettings
    clock: Clock
    log: EventLog

    def ask(self, session: Session, context: Context, tools: Sequence[Tool], purpose: str = "work") -> Process[Message]:
        """Queues for a slot and asks the mind. The reply is recorded but not yet in context."""
        clock, server = self.clock, self.server
        self._admit(session, context, purpose)
        prompt = _prompt_of(tools).plus(context.prompt)
        yield from self._queue(session, prompt, context, purpose)
        started_at, stream = clock.now, server.machine.open(order=self.log.seq)
        new_tokens = prompt.tokens - server.cache.cached_tokens(session.agent, session.name, prompt)
        recorded = self.log.past.turns.get((session.name, len(session.messages) + 1))

        # The reply is needed only once the prompt is read, so real calls overlap while the clock moves on.
        pending = self._request(session, context, tools, recorded)
        reading = speed.prompt_seconds(self.settings(), prompt.tokens - new_tokens, new_tokens)
        if not recorded:
            yield stream.work(reading, self.settings().prompt_sharing)
        else:
            yield self._as_recorded(stream, recorded, _prompt_seconds(recorded, self.settings()))
        if not (isinstance(pending, Reply) or self.replies.is_live):
            yield stream.wait(self.log.past.overhang(clock.now))  # a replay compares all else before it gives up
        reply = pending if isinstance(pending, Reply) else pending.result()
        prompt_tokens = reply.prompt_tokens or prompt.tokens
        cached_tokens = session.counts.cached(prompt.tokens - new_tokens, prompt.tokens, prompt_tokens)
        # Only now is it known how much of the prompt lay beyond our estimate, such as a harness's own prefix.
        rest = speed.prompt_seconds(self.settings(), cached_tokens, prompt_tokens - cached_tokens) - reading
        if not recorded and rest > MIN_REST_SECONDS and not self.log.past.is_version_1:
            yield stream.work(rest, self.settings().prompt_sharing)
        prompt_seconds = clock.now - started_at

        parts = parts_of(reply, len(session.messages) + 1)
        message = session.record_reply(parts, reply.completion_tokens, reply.reasoning)
        written = session.prompt_of(message)
        if not recorded:
            writing = speed.reply_seconds(self.settings(), prompt_tokens, written.tokens)
            yield stream.work(writing, self.settings().generated_sharing)
            if overhang := self.log.past.overhang(clock.now):
                yield stream.wait(overhang)
        else:
            yield self._as_recorded(stream, recorded, max(started_at + recorded.seconds - clock.now, 0))
        server.machine.close(stream)
        kept = prompt.plus(written) if self.settings().prompt_cache_replies else prompt
        server.cache.keep(session.agent, session.name, kept)
        server.limits.charge_output(written.tokens)
        server.free_slot()

        if purpose == "work":
            session.counts.note(prompt.tokens, prompt_tokens)
        self._take_in(session, context, message, purpose, prompt_tokens)
        session.category = recorded.category if recorded else session.category
        turn = TurnEnded(
            agent=session.agent,
            session=session.name,
            message=message.to_json(),
            category=session.category,
            stop=reply.stop,
            seconds=clock.now - started_at,
            prompt_tokens=prompt_tokens,
            cached_tokens=cached_tokens,
            written_tokens=prompt_tokens - cached_tokens if server.cache.is_on else 0,
            completion_tokens=written.tokens,
            reported_cache=None if reply.cached_tokens is None else [reply.cached_tokens, reply.written_tokens],
            prompt_seconds=prompt_seconds,
            reasoning=vars(reply.reasoning) if reply.reasoning else None,
        )
        self.timesheet.book(turn.category, turn.seconds)
        # A limit in dollars guards real money, so it goes by the cache of the model's own server.
        self.budget.charge(reported_usage_of(recorded or turn) or usage_of(recorded or turn))
        self.log.emit(turn)
        if reply.stop == "overflow":
            raise SessionOver("overflow", lost=True)
        return message

    def _take_in(self, session: Session, context: Context, reply: Message, purpose: str, prompt_tokens: int) -> None:
        session.category = purpose
        if purpose == "work":
            session.unseen_tokens = prompt_tokens - context.tokens
            session.is_oriented |= not reply.calls or not all(map(orients, reply.calls))
            session.category = "work" if session.is_oriented else "reorienting"

    def _admit(self, session: Session, context: Context, purpose: str) -> None:
        self.budget.check(self.clock.now)
        if session.planned_loss and purpose == "work":
            session.planned_loss.count_turn()
        if context.tokens + session.unseen_tokens > self.settings().window_tokens:
            raise SessionOver("overflow", lost=True)
        if self.faults.strikes("model-outage", session.agent):
            self.server.go_down(self.settings().fault_seconds)
        self.budget.turns += 1

    def _queue(self, session: Session, prompt: Prompt, context: Context, purpose: str) -> Process[None]:
        queued_at = self.clock.now
        if self.server.limits.are_set:
            cached_tokens = self.server.cache.cached_tokens(session.agent, session.name, prompt)
            yield from self.server.limits.admit(session.agent, prompt.tokens - cached_tokens)
        if not self.server.has_idle_slot:
            self.log.emit(TurnQueued(agent=session.agent, session=session.name))
        yield from self.server.take_slot()
        seconds = self.clock.now - queued_at
        self.timesheet.book("queueing", seconds)
        ranges = [[first, last] for first, last in context.ranges]
        self.log.emit(
            TurnStarted(
                agent=session.agent, session=session.name, purpose=purpose, context=ranges, queued_seconds=seconds
            )
        )

    def _request(
        self, session: Session, context: Context, tools: Sequence[Tool], recorded: TurnEnded | None
    ) -> "Reply | Future[Reply]":
        """The recorded reply, or else the one that the mind is now asked for."""
        mind = self.mind()
        request = Request(session.name, len(session.messages) + 1, _request_key(mind.identity, session, context, tools))
        return self.replies.find(request, recorded) or self.replies.ask(
            request, lambda: checked(mind.open().respond(context.messages, tools)), remote=not mind.is_simulated
        )

    def _as_recorded(self, stream: Stream, turn: TurnEnded, seconds: float) -> simpy.Event:
        # In version 1 of the log, the end of a turn was an ordinary event.
        return self.clock.timeout(seconds) if turn.prompt_seconds is None else stream.wait(seconds)


def checked(reply: Reply) -> Reply:
    """The reply, unless its limit left nothing of it. That is the settings' fault, and the agent must not be blamed."""
    if reply.stop == "length" and not reply.text and not reply.calls:
        raise MindUnavailable(
            f"the model used all {reply.completion_tokens:,} tokens of its reply before it said anything, "
            "as one that reasons can. Raise max_reply_tokens, or ask for less effort in request_fields"
        )
    return reply


_tool_prompts: dict[tuple[int, ...], tuple[Sequence[Tool], Prompt]] = {}


def _prompt_of(tools: Sequence[Tool]) -> Prompt:
    """The tools as the first piece of a prompt. They seldom change, and measuring them would double a turn's cost."""
    if (key := tuple(map(id, tools))) not in _tool_prompts:
        if len(_tool_prompts) > 16:
            _tool_prompts.clear()
        text = json.dumps(tools_to_openai(tools)) if tools else ""
        _tool_prompts[key] = tools, Prompt.of(sha256(text.encode()).hexdigest()[:16], estimate_tokens(text))
    return _tool_prompts[key][1]


def parts_of(reply: Reply, number: int) -> list[Text | ToolCall]:
    # Servers make up call ids at random. Ours are nine letters and digits, which every chat template accepts.
    calls = reply.calls[:MAX_CALLS_PER_REPLY]
    named = [replace(call, id=f"c{number:06}{index:02}") for index, call in enumerate(calls)]
    return [Text(reply.text), *named] if reply.text.strip() else [*named]


def _prompt_seconds(turn: TurnEnded, settings: Settings) -> float:
    """The part of a recorded turn that went on its prompt. Version 1 of the log had a constant rate of writing."""
    if turn.prompt_seconds is not None:
        return turn.prompt_seconds
    return max(turn.seconds - ticks(turn.completion_tokens / settings.generated_tokens_per_second), 0)


def _request_key(identity: str, session: Session, context: Context, tools: Sequence[Tool]) -> str:
    offered = "".join([f"\n{tool.name}" for tool in tools])
    request = f"{identity}\n{session.name}\n{len(session.messages)}{context.digests}{offered}"
    return sha256(request.encode()).hexdigest()[:32]
