"""Outside session files, as events whose `t` is Unix time."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from factory.audit.importing.mailboxes import plain_name
from factory.audit.importing.session_files import Entry, SessionFile
from factory.audit.prose.clauses import named
from factory.prices import listed_tariff
from factory.transcript.commands import orients
from factory.transcript.formats.contents import seconds_of
from factory.transcript.formats.turns import Turn
from factory.transcript.messages import ToolCall
from factory.world import events as e
from factory.world.ledger import Usage


def agent_of(file: Path, root: Path, known: Collection[str]) -> str:
    """A session's agent: a correspondent named in its path, or else its first folder, or else its own name."""
    relative = file.relative_to(root) if root.is_dir() else Path(file.name)
    words = relative.with_suffix("").as_posix().lower()
    fitting = [name for name in known if name in words and named(words.replace("-", " "), [name.replace("-", " ")])]
    return max(fitting, key=len) if fitting else plain_name(relative.with_suffix("").parts[0])


def as_events(file: SessionFile, agent: str, session: str, default_time: float) -> Iterator[e.Stamped]:
    """A session's events. Nothing is known of queues, or of which messages were in context."""
    t = next(filter(None, map(_time_of, file.entries)), default_time)
    writer = _Writer(file, agent, session, t)
    yield e.SessionStarted(t=t, agent=agent, session=session)
    for entry in file.entries:
        yield from writer.events_of(entry)
    yield e.SessionEnded(t=writer.t, agent=agent, session=session, reason="run-end", lost=False)


class _Writer:
    def __init__(self, file: SessionFile, agent: str, session: str, t: float) -> None:
        self.t = t
        self._agent, self._session = agent, session
        turns = [entry.turn for entry in file.entries if entry.turn]
        self._is_estimate = not any(any(_usage_of(turn)) for turn in turns)
        self._compacted = [turn for turn in turns if turn.compaction and not turn.is_subagent]
        self._is_oriented = file.is_continued
        # The estimate of all messages so far, and the last context that the file records.
        self._estimated_tokens = self._context_tokens = 0

    def events_of(self, entry: Entry) -> Iterator[e.Stamped]:
        yield from self._compactions_before(entry.line)
        # The log is sorted by time, which must keep a session's order where a clock went back.
        self.t, message = max(self.t, _time_of(entry) or 0), entry.message
        if message.role == "assistant":
            yield self._turn_ended(entry)
        else:
            self._is_oriented &= message.role != "user" or not message.text.strip()
            yield e.MessageAdded(t=self.t, agent=self._agent, session=self._session, message=message.to_json())
        seconds = _call_seconds(entry.turn) if entry.turn else {}
        for call in message.calls:
            yield e.ToolRan(
                t=self.t,
                agent=self._agent,
                session=self._session,
                message=message.number,
                call=call.id,
                name=call.name,
                arguments=dict(call.arguments),
                output=call.output or "",
                failed=call.failed,
                seconds=seconds.get(call.id),
            )
        self._estimated_tokens += message.tokens

    def _compactions_before(self, line: int) -> Iterator[e.Compacted]:
        while self._compacted and (compaction := self._compacted[0].compaction) and compaction.line <= line:
            after = sum(_usage_of(self._compacted.pop(0))[:3])
            self.t, self._is_oriented = max(self.t, compaction.time or 0), False
            before = compaction.tokens_before or self._context_tokens
            yield e.Compacted(
                t=self.t, agent=self._agent, session=self._session, tokens_before=before, tokens_after=after
            )

    def _turn_ended(self, entry: Entry) -> e.TurnEnded:
        # A command that the person ran is a message of the assistant's with no call of a model behind it.
        message, turn = entry.message, entry.turn or Turn("", "")
        parts = (replace(part, output=None) if isinstance(part, ToolCall) else part for part in message.parts)
        reply = replace(message, parts=tuple(parts))
        usage = Usage(0, self._estimated_tokens, 0, reply.tokens) if self._is_estimate else _usage_of(turn)
        is_own_reply = bool(entry.turn and reply.parts and not _subagent_of(turn))
        if is_own_reply:
            self._is_oriented |= not reply.calls or not all(map(orients, reply.calls))
            self._context_tokens = sum(usage[:3]) or self._context_tokens
        category = "reorienting" if is_own_reply and not self._is_oriented else "work"
        return e.TurnEnded(
            t=self.t,
            agent=self._agent,
            session=self._session,
            message=reply.to_json(),
            category="compacting" if turn.is_summary else category,
            stop="done",
            seconds=_between(turn.started, turn.ended) or 0.0,
            prompt_tokens=sum(usage[:3]),
            cached_tokens=usage.cache_read,
            written_tokens=usage.cache_write,
            completion_tokens=usage.output,
            outside=_outside(turn, is_estimate=self._is_estimate),
        )


def _outside(turn: Turn, *, is_estimate: bool) -> dict[str, Any]:
    model, dollars = turn.usage.model if turn.usage else "", turn.dollars
    if dollars is None and model and (tariff := listed_tariff(model)):
        dollars = tariff.dollars(_usage_of(turn), turn.hour_write_tokens)
    return {
        "model": model,
        "dollars": dollars,
        "is_recorded": turn.dollars is not None,
        "hour_written_tokens": turn.hour_write_tokens,
        "subagent": _subagent_of(turn),
        "is_estimate": is_estimate,
    }


def _subagent_of(turn: Turn) -> str:
    """The name of the side conversation that a turn is in. A summary is written in one too."""
    return turn.thread if turn.is_subagent or turn.is_summary else ""


def _usage_of(turn: Turn) -> Usage:
    if not (usage := turn.usage):
        return Usage()
    return Usage(usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens, usage.output_tokens)


def _call_seconds(turn: Turn) -> dict[str, float | None]:
    return {turn.calls[place].id: _between(turn.ended, time) for place, time in turn.answered.items()}


def _between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(max(end - start, 0.0), 3)


def _time_of(entry: Entry) -> float | None:
    return entry.turn.ended if entry.turn else seconds_of(entry.message.timestamp)
