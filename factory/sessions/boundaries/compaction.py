"""Making room in a context, as its policy says: by masking outputs, by a summary, or by a handover."""

from dataclasses import dataclass, field

from factory.errors import BadInput
from factory.sessions.boundaries.briefing import SystemPrompt
from factory.sessions.boundaries.checkpoints import Checkpoints
from factory.sessions.boundaries.policies import ContextPolicy, ContextState, policy_named
from factory.sessions.model import Model
from factory.sessions.session import HandOver, Session
from factory.settings import CurrentSettings
from factory.transcript.messages import ContextRef, Message
from factory.transcript.prompts import Prompts
from factory.transcript.tool_outputs import STUB
from factory.world.clock import Process
from factory.world.events import Compacted, Masked
from factory.world.log import EventLog

# The least that a summary is allowed, however little room there is.
MIN_SUMMARY_TOKENS = 200


@dataclass
class Compactor:
    model: Model
    checkpoints: Checkpoints
    system_prompt: SystemPrompt
    prompts: Prompts
    settings: CurrentSettings
    log: EventLog
    # By name, since a fork may change it.
    _policies: dict[str, ContextPolicy] = field(default_factory=dict)

    def make_room(self, session: Session) -> Process[None]:
        settings = self.settings()
        if (name := settings.context_policy) not in self._policies:
            self._policies[name] = policy_named(name)()
        policy, state = self._policies[name], self._state_of(session)
        if (asked := policy.outputs_to_keep(state)) is not None and not (isinstance(asked, int) and asked >= 0):
            raise BadInput(f"{type(policy).__name__}.outputs_to_keep gave {asked!r}; it must give a count or None")
        if limits := [keep for keep in (asked, settings.keep_outputs) if keep is not None]:
            self._mask(session, min(limits))
            state = self._state_of(session)
        if policy.is_full(state):
            yield from self._hand_over(session) if policy.hands_over(state) else self._summarise(session)
        if limits and all(message is not session.masking_notice for message in session.context.messages):
            session.masking_notice = session.add("user", self.prompts.context("masking"))

    def _mask(self, session: Session, keep: int) -> None:
        """Spares the outputs that the mind has yet to see, and those that are no longer than the stub."""
        # The stub's length counts towards a compaction, so a stored run keeps its own.
        stub = next((recorded.stub for recorded in self.log.past.of(Masked)), STUB)
        calls = [call for message in session.context.messages for call in message.calls]
        keep = max(keep, sum(len(turn.calls) for turn in _unseen(session)))
        if old := [call.id for call in calls[: max(len(calls) - keep, 0)] if len(call.output or "") > len(stub)]:
            session.mask(set(old), stub)
            self.log.emit(Masked(agent=session.agent, session=session.name, calls=old, stub=stub))

    def _summarise(self, session: Session) -> Process[None]:
        settings, before = self.settings(), session.context_tokens
        needed = session.in_hand + (_unseen(session) if settings.compact_within == "room" else [])
        kept = _kept(session, needed, min(settings.keep_recent_tokens, self._share_tokens(session)))
        if not self._would_free_room(session, kept):
            return

        summary = yield from self._ask_for(session, "compact")
        system = session.record("system", *self.system_prompt.parts(session, with_memory=settings.reinject))
        session.replace_context([system, session.record("user", ContextRef("summary", summary)), *kept])
        session.is_oriented = False
        after = max(round(before - (before - session.context_tokens) * session.counts.ratio), session.context.tokens)
        if isinstance(recorded := self.log.next_recorded(), Compacted):
            after = recorded.tokens_after
        self.log.emit(Compacted(agent=session.agent, session=session.name, tokens_before=before, tokens_after=after))

    def _would_free_room(self, session: Session, kept: list[Message]) -> bool:
        """A summary of one message does so only if that is a long turn."""
        numbers = {message.number for message in kept}
        dropped = [message for message in session.context.messages[1:] if message.number not in numbers]
        if len(dropped) != 1 or self.settings().compact_within == "window":
            return len(dropped) > 1
        return dropped[0].role == "assistant" and session.tokens_of(dropped) > self._summary_tokens(session)

    def _hand_over(self, session: Session) -> Process[None]:
        if sum(message.role == "assistant" for message in session.context.messages) == len(_unseen(session)):
            return  # a fresh session would repeat the one turn whose outputs were never seen, and be as full
        if session.planned_loss:
            raise session.planned_loss.loss
        raise HandOver(ContextRef("handover", (yield from self._ask_for(session, "hand-over"))))

    def _ask_for(self, session: Session, prompt: str) -> Process[str]:
        """Takes a checkpoint, and has the mind write what is to stand in for its context."""
        yield from self.checkpoints.take(session)
        limit = {"max_tokens": self._summary_tokens(session)} if self.settings().compact_within == "room" else {}
        request = session.record("user", self.prompts.context(prompt, **limit))
        return (yield from self.model.ask(session, session.context_with(request), (), "compacting")).text

    def _summary_tokens(self, session: Session) -> int:
        return max(self._share_tokens(session), MIN_SUMMARY_TOKENS)

    def _share_tokens(self, session: Session) -> int:
        """The most that the tail may take. A quarter of a small window can be all the room there is to work in."""
        settings = self.settings()
        if settings.compact_within == "window":
            return settings.window_tokens // 4
        fixed_tokens = session.tokens_of([session.context.messages[0], *session.in_hand]) + session.unseen_tokens
        return (settings.compact_at_tokens - fixed_tokens) // 4

    def _state_of(self, session: Session) -> ContextState:
        return ContextState(session.context_tokens, self.settings().compact_at_tokens, session.context.calls)


def _unseen(session: Session) -> list[Message]:
    """The latest turn, if it has outputs that the mind has yet to act on."""
    latest = next((message for message in reversed(session.context.messages) if message.role == "assistant"), None)
    return [latest] if latest and latest.calls else []


def _kept(session: Session, needed: list[Message], budget_tokens: int) -> list[Message]:
    """The messages that are needed, and as much of the tail as fits."""
    numbers = {message.number for message in needed}
    for message in reversed(session.context.messages[1:]):
        budget_tokens -= session.tokens_of([message])
        if budget_tokens < 0:
            break
        numbers.add(message.number)
    return [message for message in session.context.messages if message.number in numbers]
