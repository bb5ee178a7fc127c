"""A harness runs a session. Our turn loop is one."""

from typing import Protocol

from factory.sessions.compaction import make_room
from factory.sessions.desk import Desk
from factory.sessions.keeping import Keeper
from factory.sessions.session import Session, SessionOver
from factory.sessions.toolspecs import tools_for
from factory.transcript.messages import Message
from factory.world.clock import Process

# So many empty or identical turns in a row bring a warning, and twice as many end the session.
STUCK_TURNS = 3


class Harness(Protocol):
    """Made once for each agent, as `Harness(desk, keeper)`."""

    def handle(self, session: Session) -> Process[None]:
        """Works until the mail in hand, which is already in the session's context, is dealt with."""

    def end(self, session: Session) -> None:
        """The session is over, one way or another. Called for every session, also when a run is cut short."""


class TurnLoop:
    def __init__(self, desk: Desk, keeper: Keeper) -> None:
        self._desk = desk
        self._keeper = keeper

    def handle(self, session: Session) -> Process[None]:
        desk = self._desk
        previous, repeats = None, 0
        for _ in range(desk.world.settings.max_turns_per_batch):
            yield from make_room(desk, self._keeper, session)
            reply = yield from self.take_turn(session)
            session.context = session.context_with(reply)
            yield from self._keeper.after_turn(session)
            if reply.text and not reply.calls:
                return
            gist = _gist(reply)
            previous, repeats = gist, repeats + 1 if gist == previous else 1
            if repeats >= (2 * STUCK_TURNS if reply.calls else STUCK_TURNS):
                break
            if repeats == STUCK_TURNS or not reply.calls:
                session.add("user", desk.frame.prompts.context("stuck", empty=not reply.calls))
        raise SessionOver("stuck", lost=False)

    def take_turn(self, session: Session) -> Process[Message]:
        reply = yield from self._desk.think(session, session.context, tools_for(self._desk.world.settings))
        return (yield from self._desk.act(session, reply))

    def end(self, session: Session) -> None:
        pass


def _gist(reply: Message) -> list[tuple[str, str, str | None]]:
    return [(call.name, call.arguments_json, call.output) for call in reply.calls]
