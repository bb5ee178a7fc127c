"""What the transcript bears out of a model's claim. The model says where to look, and is not trusted for the words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from factory.learner.entries import Entry
from factory.learner.extract import facts
from factory.learner.extract.instructions import instructions
from factory.learner.extract.recoveries import recoveries
from factory.learner.passage import Dropped, Passage
from factory.learner.sentences import split
from factory.memory.files.skills import commands_in, remedy_key, step_for
from factory.memory.lessons import Claim, Kind, Source
from factory.transcript.commands import bare
from factory.transcript.formats.lines import string
from factory.transcript.messages import ToolCall

KINDS: tuple[Kind, ...] = ("fact", "decision", "rule", "preference", "skill")
MIN_QUOTE = 12


@dataclass(frozen=True)
class Line:
    """A line of the transcript as the model is shown it."""

    entry: Entry
    label: str
    text: str
    speaker: str = ""
    heard: bool = False
    call: ToolCall | None = None


class Grounding:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage

    def judge(self, raw: object, lines: Sequence[Line]) -> Claim | Dropped:
        """A claim in the transcript's words, a lesson in the model's that needs a review, or why it is neither."""
        fields = raw if isinstance(raw, dict) else {}
        kind = next((kind for kind in KINDS if kind == fields.get("kind")), None)
        text, quote = string(fields.get("text")).strip(), " ".join(string(fields.get("quote")).split())
        if not (kind and text and quote):
            return Dropped.MALFORMED
        if len(quote) < MIN_QUOTE:
            return Dropped.SHORT_QUOTE
        quoted = sorted((line for line in lines if quote in line.text), key=lambda line: not line.entry.fresh)
        instructs = kind in ("rule", "preference")
        if (line := next((line for line in quoted if line.heard or not instructs), None)) is None:
            return Dropped.NOT_TOLD if quoted else Dropped.NO_SUCH_QUOTE
        source = self._passage.source(line.entry, quote, output_of=line.call)
        if kind == "skill":
            return self._skill(text, bare(string(fields.get("command")).strip("` ")), source, lines)
        if instructs:
            return self._instruction(Claim(kind, text, (source,), line.speaker), line)
        if not line.speaker:
            return Claim(kind, f"Seen in a command or its output: {quote}", (source,))
        # Facts have no review, so the model's wording of one is never kept.
        return facts.with_parts(Claim(kind, _sentences_around(quote, line.text), (source,), line.speaker))

    def _skill(self, trigger: str, command: str, source: Source, lines: Sequence[Line]) -> Claim | Dropped:
        cure = next((x for x in reversed(lines) if x.label == "ran" and x.text.startswith(f"{command} -> ")), None)
        if cure is None or not any(action.command == command for action in self._passage.actions):
            return Dropped.NOT_RUN
        steps = (step_for(command),)
        for seen in reversed(self._recoveries):
            if any(remedy_key([step_for(step)]) == remedy_key(steps) for step in commands_in(seen.steps)):
                return seen
        return _for_review(Claim("skill", trigger, (source, self._passage.source(cure.entry, command)), steps=steps))

    def _instruction(self, claim: Claim, line: Line) -> Claim:
        (cited,) = claim.sources
        for told in self._instructions:
            (source,) = told.sources
            if source.message == cited.message and (cited.quote in source.quote or source.quote in cited.quote):
                return told
        # The person is shown the whole sentence, with any "this once" that the quote left out.
        return _for_review(replace(claim, sources=(replace(cited, quote=_sentences_around(cited.quote, line.text)),)))

    @cached_property
    def _recoveries(self) -> list[Claim]:
        return list(recoveries(self._passage))

    @cached_property
    def _instructions(self) -> list[Claim]:
        return [claim for claim in instructions(self._passage) if claim.kind != "correction"]


def _for_review(claim: Claim) -> Claim:
    return replace(claim, tentative=True, needs_review=True)


def _sentences_around(quote: str, text: str) -> str:
    """The whole sentences that a quote touches, since a piece of one can say its opposite."""
    start, place, touched = text.index(quote), 0, []
    for sentence in split(text):
        place = text.index(sentence, place) + len(sentence)
        if place > start and place - len(sentence) < start + len(quote):
            touched.append(sentence)
    return " ".join(touched)
