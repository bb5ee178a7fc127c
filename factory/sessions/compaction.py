"""Near the window's limit, the older part of a context gives way to the mind's summary of it."""

from factory.sessions.briefing import system_parts
from factory.sessions.desk import Desk
from factory.sessions.keeping import Keeper
from factory.sessions.session import Session
from factory.transcript.messages import ContextRef, Message
from factory.world.clock import Process
from factory.world.events import Compacted


def make_room(desk: Desk, keeper: Keeper, session: Session) -> Process[None]:
    settings = desk.world.settings
    tokens_before = session.context_tokens
    if tokens_before <= settings.compact_at_tokens:
        return
    kept = _kept(session, min(settings.keep_recent_tokens, settings.window_tokens // 4))
    if len(kept) >= len(session.context.messages) - 2:
        return  # a summary would free nothing

    yield from keeper.checkpoint(session)
    request = session.record("user", desk.frame.prompts.context("compact"))
    summary = yield from desk.think(session, session.context_with(request), (), "compacting")
    system = session.record("system", *system_parts(desk, with_memory=settings.reinject))
    session.replace_context([system, session.record("user", ContextRef("summary", summary.text)), *kept])
    session.is_oriented = False
    desk.world.log.emit(
        Compacted(
            agent=session.agent,
            session=session.name,
            tokens_before=tokens_before,
            tokens_after=session.context_tokens,
        )
    )


def _kept(session: Session, budget_tokens: int) -> list[Message]:
    """The mail in hand, and as much of the tail as fits."""
    numbers = {message.number for message in session.in_hand}
    for message in reversed(session.context.messages[1:]):
        budget_tokens -= session.tokens_of([message])
        if budget_tokens < 0:
            break
        numbers.add(message.number)
    return [message for message in session.context.messages if message.number in numbers]
