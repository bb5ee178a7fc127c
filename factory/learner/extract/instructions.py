"""Rules, preferences and corrections. They come only from what was said to the agent."""

import re
from collections.abc import Iterator
from itertools import pairwise

from factory.english.orders import Order, order_in
from factory.learner.extract.retractions import retracted_by
from factory.learner.extract.statements import statement_in
from factory.learner.extract.styles import styles_in
from factory.learner.passage import Passage, Utterance
from factory.learner.sentences import prose
from factory.memory.lessons import Claim, Kind
from factory.memory.words import terms
from factory.transcript.repeats import once_per_text

_CORRECTION = re.compile(
    r"""(?ix)^(?:no[,.!]|no\ (?:do|re)\w|nope\b|wrong[,.!]|actually,|that(?:'s|\ is)\ (?:not|wrong)|no\ \w+(?:\ \w+)?!
    |you\ (?:forgot|didn't|did\ not|missed|broke)|i\ (?:said|told\ you|asked)
    |(?:please\ )?(?:don't|do\ not|stop(?=\ \w+ing))\ (?!worry|forget|give\ up))|\buse\ .*,\ (?:no|not)\ """
)
_EXCEPTION = re.compile(r"(?i)(?:except|unless|apart from|other than|the (?:one|only) exception)\b")
_HEADING = re.compile(r"(?m)^#{1,4} \S")
_LASTING_HEADING = re.compile(
    r"(?im)^#{1,4} .*\b(?:rules|conventions|guidelines|preferences|style)\b.*\n((?:(?!#).*\n?)*)"
)
_OWN_VOICE = re.compile(r"(?i)\b(?:from now on|going forward|i (?:prefer|always|never))\b")


def instructions(passage: Passage) -> Iterator[Claim]:
    for said in passage.utterances:
        if said.heard and said.entry.fresh:
            yield from _in_utterance(passage, said)


@once_per_text
def instruction_in(sentence: str) -> Order | None:
    return order_in(sentence) if len(terms(sentence)) >= 2 and retracted_by(sentence) is None else None


def _in_utterance(passage: Passage, said: Utterance) -> Iterator[Claim]:
    # A document with sections is a task's specification, or somebody else's text.
    is_pasted = said.is_pasted
    is_a_document = is_pasted or (len(_HEADING.findall(said.text)) > 1 and not said.is_a_note)
    lasting = {s for section in _LASTING_HEADING.findall(said.text) for s in prose(section)} if is_a_document else set()
    told = set()
    for sentence, following in pairwise((*prose(said.text), "")):
        # The same template comes again and again, and must not be its own second witness.
        if is_pasted and sentence not in lasting and not _OWN_VOICE.search(sentence):
            continue
        sources = (passage.source(said.entry, sentence),)
        if order := instruction_in(sentence):
            kind: Kind = "rule" if order.verdict.endswith("rule") else "preference"
            is_doubtful = order.verdict.startswith("doubtful") and not said.is_a_note
            is_doubtful |= is_a_document and sentence not in lasting and not _OWN_VOICE.search(sentence)
            told.add(sentence)
            text = f"{order.text} {following}" if _EXCEPTION.match(following) else order.text
            yield Claim(kind, text, sources, said.speaker, tentative=is_doubtful)
        elif retracted_by(sentence) is not None or sentence.endswith("?"):
            continue
        elif said.is_a_note and terms(sentence) and not statement_in(sentence):
            yield Claim("rule", sentence, sources, said.speaker)
        elif _CORRECTION.match(sentence.replace("\u2019", "'")) and len(terms(sentence)) >= 3:
            yield Claim("correction", sentence, sources, said.speaker)
    for favoured, rejected, quote in styles_in(said.text):
        if quote not in told:
            sources = (passage.source(said.entry, quote),)
            yield Claim("preference", f"Prefers {favoured} over {rejected}.", sources, said.speaker, tentative=True)
