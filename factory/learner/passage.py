"""What the stages read: a stretch of one session, as what was said and what was done."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Protocol, runtime_checkable

from factory.learner.actions import Action, action_of
from factory.learner.entries import Entry
from factory.learner.sentences import prose
from factory.memory.lessons import Claim, Source
from factory.transcript.formats.contents import SessionId
from factory.transcript.formats.speakers import NOTE, PLAN, QUESTION, RELAYED, speaker_and_words
from factory.transcript.mail import mails_in
from factory.transcript.messages import ContextRef, Text, ToolCall
from factory.transcript.sent_mail import bodies_sent_by
from factory.transcript.text import one_line

# People seldom type more. A longer prompt is a specification, a template, a program's prompt or pasted matter.
MAX_TYPED_CHARACTERS = 2_000


@dataclass(frozen=True)
class Utterance:
    """Something that a person, a teammate or the agent said."""

    entry: Entry
    speaker: str
    text: str
    # Said to the agent, not by it.
    heard: bool
    # Neither the agent's words nor an order to it: a plan that it wrote earlier, or another agent's message.
    relayed: bool = False

    @property
    def answers(self) -> list[tuple[str, str]]:
        """The agent's questions that it answers, each with its answer."""
        asked = (p.text for p in self.entry.message.parts if isinstance(p, ContextRef) and p.kind == QUESTION)
        return [text.partition("\n")[::2] for text in asked]

    @property
    def is_pasted(self) -> bool:
        """Whether a prompt is too long to be the person's own word on how things are done."""
        is_a_prompt = self.heard and not self.is_a_note and not mails_in(self.entry.message.text)
        return is_a_prompt and sum(map(len, prose(self.text))) > MAX_TYPED_CHARACTERS

    @property
    def is_a_plan(self) -> bool:
        return self.relayed and self.speaker == PLAN

    @property
    def is_a_note(self) -> bool:
        """Whether the person asked in so many words for it to be remembered."""
        return any(isinstance(part, ContextRef) and part.kind == NOTE for part in self.entry.message.parts)


@dataclass(frozen=True)
class Passage:
    # The session that it is from. The name is public, and has nothing to do with git.
    origin: SessionId
    entries: tuple[Entry, ...]

    def source(self, entry: Entry, quote: str = "", output_of: ToolCall | None = None) -> Source:
        message, whose = entry.message, self.origin
        line = entry.line_of(output_of) if output_of else message.number
        return Source(whose.session, line, quote, message.timestamp or "", whose.run, whose.agent, whose.project)

    def calls(self) -> Iterator[tuple[Entry, ToolCall]]:
        return ((entry, call) for entry in self.entries for call in entry.message.calls)

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return tuple(action_of(entry, call) for entry, call in self.calls())

    @cached_property
    def utterances(self) -> tuple[Utterance, ...]:
        return tuple(said for entry in self.entries for said in self._said_in(entry))

    def _said_in(self, entry: Entry) -> Iterator[Utterance]:
        message = entry.message
        text = "\n\n".join(part.text for part in message.parts if isinstance(part, Text))
        if message.role == "user":
            mails = mails_in(text) if self.origin.agent else []
            yield from (Utterance(entry, one_line(mail.sender, 60), mail.body, True) for mail in mails)
            # In a run, whatever is neither mail nor signed comes from the frame.
            if text and not mails and (message.name or not self.origin.agent):
                yield Utterance(entry, message.name or "user", text, True)
            for part in message.parts:
                if isinstance(part, ContextRef) and part.kind in RELAYED:
                    yield Utterance(entry, *speaker_and_words(part), heard=False, relayed=True)
        elif message.role == "assistant":
            speaker = message.name or self.origin.agent or "assistant"
            sent = (body for call in message.calls for body in bodies_sent_by(call))
            yield from (Utterance(entry, speaker, t, False) for t in (text, *sent) if t)


class Extractor(Protocol):
    """Finds claims in a passage. Those whose last source is not in a fresh entry are dropped."""

    def extract(self, passage: Passage) -> list[Claim]: ...


class Dropped(Enum):
    """Why a claim was not kept. The values follow a count in a notice."""

    MALFORMED = "malformed"
    SHORT_QUOTE = "with too short a quote"
    NO_SUCH_QUOTE = "with a quote that is not in the transcript"
    NOT_TOLD = "not said to the agent"
    NOT_RUN = "with a command that was not run with success"
    EVADES = "turning a guard off"
    ECHO = "repeating recalled memory"
    RETRACTION = "making a rule of a retraction"


@runtime_checkable
class Sifter(Protocol):
    """An extractor that drops some claims itself, and says why."""

    def sift(self, passage: Passage) -> list[Claim | Dropped]: ...
