"""A run's log as the same turns that a session file gives."""

from collections.abc import Iterator

from factory.calibration.sessions.cache import HOUR_SECONDS
from factory.english.habits import habits_named
from factory.prices import Price, Tariff
from factory.settings import Settings
from factory.simulation.record.folder import RunFolder
from factory.transcript.formats.turns import Compaction, Thread, Threads, Turn, Usage
from factory.transcript.messages import ContextRef, Message
from factory.transcript.prompts import rules_in
from factory.transcript.text import digest
from factory.world import events as e
from factory.world.ledger import usage_of
from factory.world.log import read_events


def turns_of(run: RunFolder) -> Iterator[Turn]:
    threads = Threads()
    return threads.turns(_follow(run, threads))


def tariff_of(settings: Settings) -> Tariff:
    """A run has one price for a write. Twice that of input, with a cache of an hour, includes the hour's surcharge."""
    price = settings.price
    if settings.prompt_cache_seconds == HOUR_SECONDS and price.cache_write == 2 * price.input:
        price = price.model_copy(update={"cache_write": 1.25 * price.input})
    return Tariff(settings.price_model, price)


def _follow(run: RunFolder, threads: Threads) -> Iterator[Thread]:
    own, price = run.log_sha256, run.settings_at().price
    is_for_an_hour = tariff_of(run.settings_at()).price != price
    # A fork repeats its parent's events up to the point where they part.
    family = run.manifest.parent or own
    # An imported session may hold its subagents' turns, and a tool's output belongs to the latest turn.
    latest: dict[str, Thread] = {}
    ruled: set[str] = set()
    for event in read_events(run.log_path, is_intact=run.stored_result.get("log_sha256") == own):
        if not isinstance(event, e.InSession):
            continue
        thread = threads[f"{own} {event.session}"]
        if isinstance(event, e.MessageAdded) and event.message["role"] in ("system", "user"):
            message = Message.from_json(event.message)
            if message.role == "user":
                thread.tell(len(message.text), event.t)
            if _has_rule_on_checks(message):
                ruled.add(event.session)
        elif isinstance(event, e.Compacted):
            thread.compact(Compaction(event.tokens_before))
        elif isinstance(event, e.TurnEnded):
            subagent = event.outside["subagent"] if event.outside else ""
            thread = latest[event.session] = threads[f"{own} {subagent}"] if subagent else thread
            turn_id = digest(family, event.seq, event.t, event.prompt_tokens, event.message)
            _fill(turn := thread.reply(turn_id, event.seq, event.t), event, price)
            turn.hour_write_tokens += event.written_tokens * (is_for_an_hour and not event.outside)
            turn.has_rule_on_checks = event.session in ruled
        elif isinstance(event, e.ToolRan):
            thread = latest.get(event.session, thread)
            thread.answer(event.call, event.output, None if event.seconds is None else event.t + event.seconds)
        yield thread


def _has_rule_on_checks(message: Message) -> bool:
    memories = (part.text for part in message.parts if isinstance(part, ContextRef) and part.kind == "memory")
    return any("run-checks" in habits_named(rule) for text in memories for rule in rules_in(text))


def _fill(turn: Turn, event: e.TurnEnded, price: Price) -> None:
    reply, usage, outside = Message.from_json(event.message), usage_of(event), event.outside
    turn.session, turn.started, turn.is_summary = turn.thread, event.t - event.seconds, event.category == "compacting"
    turn.said_characters, turn.calls = len(reply.text), list(reply.calls)
    if not outside:
        turn.usage, turn.dollars = Usage(event.seq, "", "", *usage), usage.dollars(price)
    elif not outside["is_estimate"]:
        turn.usage = Usage(event.seq, "", outside["model"], *usage)
        turn.hour_write_tokens, turn.is_subagent = (
            outside["hour_written_tokens"],
            bool(outside["subagent"]) and not turn.is_summary,
        )
        turn.dollars = outside["dollars"] if outside["is_recorded"] else None
