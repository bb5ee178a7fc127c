"""A session: every message that it has had, and those of them that are in context now."""

from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from factory.memory.briefing import Briefing
from factory.sessions.context import Context
from factory.sessions.prompt_counts import PromptCounts
from factory.sessions.roster import Member
from factory.transcript.mail import Mail
from factory.transcript.messages import Message, Part, Reasoning, Role, ToolCall, estimate_tokens
from factory.transcript.tool_outputs import masked
from factory.world.clock import Clock, date_at
from factory.world.events import MessageAdded
from factory.world.log import EventLog
from factory.world.serving.prompt_cache import Prompt


class SessionOver(Exception):
    """The session cannot go on. A lost one gets no chance to consolidate or reach the archive."""

    def __init__(self, reason: str, *, lost: bool) -> None:
        self.reason = reason
        self.lost = lost


class HandOver(SessionOver):
    """The session is full. A fresh one gets the mail in hand, and this note."""

    def __init__(self, note: Part) -> None:
        super().__init__("handover", lost=False)
        self.note = note


@dataclass
class PlannedLoss:
    """A fault that will end a session so many turns into its batch of mail."""

    loss: SessionOver
    turns_left: int

    def count_turn(self) -> None:
        if self.turns_left == 0:
            raise self.loss
        self.turns_left -= 1


class Session:
    def __init__(self, member: Member, name: str, key: str, clock: Clock, log: EventLog) -> None:
        """`key` is what the shape calls the session."""
        self._clock = clock
        self._log = log
        self.member = member
        self.agent = member.name
        self.name = name
        self.key = key
        self.started_at = clock.now
        # Stops what a harness has started for it.
        self.cleanup = ExitStack()
        self.messages: list[Message] = []
        self.context = Context()
        # The batch of mail in hand, which a compaction keeps.
        self.in_hand: list[Message] = []
        self.mails: Sequence[Mail] = ()
        # The clone or the worktree in which it works on them.
        self.folder = "repo"
        # What the frame will tell it along with its next mail.
        self.news: list[Part] = []
        # The rules and skills as it was last told them, and the message that says that outputs are masked.
        self.briefing = Briefing("", ())
        self.masking_notice: Message | None = None
        self.batches = 0
        # The turns spent on the mail in hand, also by the sessions that handed it over.
        self.batch_turns = 0
        self.tasks: dict[str, None] = {}
        self.closed_tasks = 0
        self.planned_loss: PlannedLoss | None = None
        # The category under which its latest turn, and that turn's tools, are booked.
        self.category = "work"
        # What the archive has of it, in how many segments, and under which id of the run.
        self.archived: list[Message] = []
        self.segments = 0
        self.run_id = ""
        # The last message from which it has drawn lessons, and whether it is past `consolidate_at_tokens`.
        self.consolidated_up_to = 0
        self.is_past_threshold = False
        # Whether it has done anything but look around since it took its mail or was compacted.
        self.is_oriented = False
        # Tokens that the model reported beyond our estimate of the context: tool schemas, its own tokenizer.
        self.unseen_tokens = 0
        self.counts = PromptCounts()
        # By number. A message is measured once, and not again at every turn that has it in context.
        self._prompts: dict[int, Prompt] = {}
        # By number: a reply as it stands in context with outputs masked. The transcript keeps them.
        self._masked: dict[int, tuple[Message, Prompt]] = {}

    def take_over(self, earlier: "Session", over: HandOver) -> None:
        self.tasks, self.closed_tasks, self.batch_turns = earlier.tasks, earlier.closed_tasks, earlier.batch_turns
        self.news += [over.note, *earlier.news]

    def add(self, role: Role, *parts: Part, name: str | None = None) -> Message:
        message = self.record(role, *parts, name=name)
        self.context = self.context_with(message)
        return message

    def record(self, role: Role, *parts: Part, name: str | None = None) -> Message:
        """Keeps a message in the transcript without putting it in context."""
        if recorded := self._log.past.messages.get((self.name, len(self.messages) + 1)):
            parts = Message.from_json(recorded.message).parts
        message = self._append(role, parts, name)
        self._log.emit(MessageAdded(agent=self.agent, session=self.name, message=message.to_json()))
        self._prompts[message.number] = Prompt.of(message.digest, message.tokens)
        return message

    def record_reply(self, parts: Sequence[Part], completion_tokens: int, reasoning: Reasoning | None) -> Message:
        message = self._append("assistant", parts, None, reasoning)
        self._prompts[message.number] = Prompt.of(f"{self.name}:{message.number}", completion_tokens or message.tokens)
        return message

    def complete(self, reply: Message, calls: Iterable[ToolCall]) -> Message:
        """The reply again, now that its calls have run."""
        said = [part for part in reply.parts if not isinstance(part, ToolCall)]
        completed = replace(reply, parts=(*said, *calls))
        self.messages[reply.number - 1] = completed
        # A piece of their own, because the server has the reply cached but not yet its tools' output.
        if (outputs := _outputs_of(completed)).tokens:
            self._prompts[reply.number] = self.prompt_of(reply).plus(outputs)
        return completed

    def mask(self, calls: Container[str], stub: str) -> None:
        """Puts a stub in place of these calls' outputs. The server's cache then holds only up to the first."""
        messages = [masked(message, calls, stub) for message in self.context.messages]
        for old, new in zip(self.context.messages, messages, strict=True):
            if new is not old:
                self._masked[new.number] = new, Prompt.of(*self.prompt_of(old).pieces[0]).plus(_outputs_of(new))
        self.replace_context(messages)

    def context_with(self, message: Message) -> Context:
        return self.context.plus(message, self.prompt_of(message))

    def replace_context(self, messages: Iterable[Message]) -> None:
        self.context = Context()
        for message in messages:
            self.context = self.context_with(message)

    @property
    def context_tokens(self) -> int:
        return self.context.tokens + self.unseen_tokens

    def prompt_of(self, message: Message) -> Prompt:
        as_masked = self._masked.get(message.number)
        return as_masked[1] if as_masked and as_masked[0] is message else self._prompts[message.number]

    def tokens_of(self, messages: Iterable[Message]) -> int:
        return sum(self.prompt_of(message).tokens for message in messages)

    def _append(
        self, role: Role, parts: Sequence[Part], name: str | None, reasoning: Reasoning | None = None
    ) -> Message:
        timestamp = date_at(self._clock.now).isoformat()
        self.messages.append(Message(role, tuple(parts), name, len(self.messages) + 1, timestamp, reasoning))
        return self.messages[-1]


def _outputs_of(reply: Message) -> Prompt:
    return Prompt.of(reply.digest, sum(estimate_tokens(call.output) + 4 for call in reply.calls if call.output))
