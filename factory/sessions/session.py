"""A session: every message that it has had, and those of them that are in context now."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from factory.transcript.messages import Message, Part, Role, ToolCall, estimate_tokens
from factory.world.clock import date_at
from factory.world.events import MessageAdded
from factory.world.serving import Prompt
from factory.world.world import World


class SessionOver(Exception):
    """The session cannot go on. A lost one gets no chance to consolidate or commit."""

    def __init__(self, reason: str, *, lost: bool) -> None:
        self.reason = reason
        self.lost = lost


class Session:
    def __init__(self, world: World, agent: str, name: str) -> None:
        self._world = world
        self.agent = agent
        self.name = name
        self.started_at = world.clock.now
        self.messages: list[Message] = []
        self.context: list[Message] = []
        # The batch of mail in hand, which a compaction keeps.
        self.in_hand: list[Message] = []
        # What the frame will tell it along with its next mail.
        self.news: list[Part] = []
        self.batches = 0
        self.tasks: dict[str, None] = {}
        # Whether it has done anything but look around since it began or was compacted.
        self.is_oriented = False
        # Tokens that the model reported beyond our estimate of the context: tool schemas, its own tokenizer.
        self.unseen_tokens = 0
        self._pieces: dict[int, Prompt] = {}
        self._tokens: dict[int, int] = {}

    def add(self, role: Role, *parts: Part, name: str | None = None) -> Message:
        self.context.append(message := self.record(role, *parts, name=name))
        return message

    def record(self, role: Role, *parts: Part, name: str | None = None) -> Message:
        """Keeps a message in the transcript without putting it in context."""
        message = self._append(role, parts, name)
        self._world.log.emit(MessageAdded(agent=self.agent, session=self.name, message=message.to_json()))
        return self._weigh(message, (message.digest, message.tokens))

    def record_reply(self, parts: Sequence[Part], completion_tokens: int) -> Message:
        message = self._append("assistant", parts, None)
        return self._weigh(message, (f"{self.name}:{message.number}", completion_tokens or message.tokens))

    def complete(self, reply: Message, calls: Iterable[ToolCall]) -> Message:
        """The reply again, now that its calls have run."""
        said = [part for part in reply.parts if not isinstance(part, ToolCall)]
        self.messages[reply.number - 1] = completed = replace(reply, parts=(*said, *calls))
        # Two pieces, because the server has the reply cached but not yet its tools' output.
        outputs = sum(estimate_tokens(call.output) + 4 for call in completed.calls if call.output)
        written = self._pieces[reply.number][0]
        return (
            self._weigh(completed, written, (completed.digest, outputs)) if outputs else self._weigh(completed, written)
        )

    @property
    def context_tokens(self) -> int:
        return self.tokens_of(self.context) + self.unseen_tokens

    def tokens_of(self, messages: Iterable[Message]) -> int:
        return sum([self._tokens[message.number] for message in messages])

    def as_prompt(self, messages: Iterable[Message]) -> Prompt:
        return [piece for message in messages for piece in self._pieces[message.number]]

    def _weigh(self, message: Message, *pieces: tuple[str, int]) -> Message:
        """A message is measured once, and not again at every turn that has it in context."""
        self._pieces[message.number] = pieces
        self._tokens[message.number] = sum(size for _, size in pieces)
        return message

    def _append(self, role: Role, parts: Sequence[Part], name: str | None) -> Message:
        timestamp = date_at(self._world.clock.now).isoformat()
        self.messages.append(Message(role, tuple(parts), name, len(self.messages) + 1, timestamp))
        return self.messages[-1]


def as_ranges(messages: Iterable[Message]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for message in messages:
        if ranges and ranges[-1][1] + 1 == message.number:
            ranges[-1][1] = message.number
        else:
            ranges.append([message.number, message.number])
    return ranges
