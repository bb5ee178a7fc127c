"""What a speaker takes back or denies: something that they name, or what was said last."""

import re
from collections.abc import Iterator

from factory.english import reach
from factory.english.permissions import permitted_by
from factory.learner.passage import Passage, Utterance
from factory.learner.sentences import prose
from factory.memory.lessons import RETRACTS, TAKES_BACK, Claim
from factory.transcript.repeats import once_per_text

# "That" is looked for this many messages back.
MAX_DISTANCE = 20

_OPENER = r"(?:(?:ok|okay|oh|actually|sorry|wait|no|also|and|so|please|update|correction|fyi|note)\b[,:!]* )*"
_SAYING = r"(?:rule|preference|instruction|requirement|note|advice|remark|convention|ban)s?"
_NAMED = [
    re.compile(_OPENER + pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:forget|ignore|disregard|scratch|drop|never ?mind|i take back) (?:about )?"
        rf"(?:what i (?:said|told you)(?: earlier| before)?|(?:the|my|that) (?:\w+ )?{_SAYING}) (?:about|on|to|that"
        rf"|of) ([^,;:]+)",
        rf"(?:forget|disregard|i take back) (?:about )?(?:the|my|that) ([^,;:]+) {_SAYING}\b",
        rf"(?:the|my|that) ([^,;:]*{_SAYING}[^,;:]*?) (?:no longer (?:applies|holds)|is (?:gone|lifted|obsolete)"
        rf"|does(?: not|n't) apply any ?more)",
        r"i was wrong (?:about|that|to say) ([^,;:]+)",
        r"(?:it(?:'s| is) not true|it(?:'s| is) no longer true) that ([^,;:]+)",
        r"(?:you|we) (?:can stop|no longer (?:need|have) to) ([^,;:]+)",
        r"(?:(?:you|we) do(?: not|n't) (?:need|have)|(?:there(?:'s| is) )?no need) to ([^,;:]+?) any ?(?:more|longer)",
        r"(?:you|we) (?:can|may) (?:skip|drop) ([^,;:]+?)(?: from now on| going forward)",
        r"(?:from now on|going forward),? (?:you|we) (?:can|may) (?:skip|drop) ([^,;:]+)",
        r"([^,;:]+? )no longer ([^,;:]+)",
        r"((?:the|our|we|i)\b[^,;:]*? )(?:do|does|is|are)(?: not|n't) ([^,;:]+?) any ?(?:more|longer)",
        r"(?:we|i)(?:'ve| have)? stopped (using [^,;:]+)",
        r"you (?:wrote|said|claimed) [\"\u201c]([^\"\u201d]+)[\"\u201d],? but\b",
    )
]
_OWN_LAST = re.compile(
    rf"(?i){_OPENER}(?:(?:never ?mind|nvm),? )?"
    rf"(?:(?:scratch|forget|disregard|ignore) (?:that|what i (?:just )?said)|i take (?:that|it) back"
    rf"|(?<=actually )no|(?<=no )wait)(?:[,.;:!]| -|$)"
)
_THEIR_LAST = re.compile(
    rf"(?i){_OPENER}(?:(?:that|this)(?:'s| is) (?:wrong|incorrect|false|not (?:true|correct|right|it|the case))"
    rf"|wrong(?=[,.!])|you(?:'re| are) wrong)\b"
)
_I_ERRED = re.compile(rf"(?i){_OPENER}(?:i was wrong|my mistake|i misspoke)(?:[,.;:!]| -|$)")
_DENIED = re.compile(rf"(?i){_OPENER}((?:the|our) [^,;:]+? )(?:does|do|is|are)(?: not|n't) ([^,;:]+)")


def retractions(passage: Passage) -> Iterator[Claim]:
    for place, said in enumerate(passage.utterances):
        for sentence in prose(said.text) if said.entry.fresh and not said.is_a_plan else ():
            topic = retracted_by(sentence) or (said.heard and permitted_by(sentence)) or _denied_by(sentence)
            meant = None if topic else _meant(passage, place, sentence)
            if topic or meant:
                sources = (*([passage.source(meant.entry)] if meant else []), passage.source(said.entry, sentence))
                relation = RETRACTS if said.heard else TAKES_BACK
                yield Claim("correction", sentence, sources, said.speaker, relation=relation, value=topic or "")


@once_per_text
def retracted_by(sentence: str) -> str | None:
    """The words for what a sentence takes back for good."""
    plain = sentence.replace("\u2019", "'")
    found = next(filter(None, (pattern.match(plain) for pattern in _NAMED)), None)
    if not found or plain.endswith("?") or reach.is_for_now(plain) or re.match(r"(?i)(?:if|when|make sure)\b", plain):
        return None
    return " ".join(found.groups())


def takes_back_only(sentence: str) -> bool:
    """Whether a sentence withdraws something. A denial may also imply a rule, as "the tests are not optional" does."""
    return bool(retracted_by(sentence) or permitted_by(sentence) or _OWN_LAST.fullmatch(sentence))


@once_per_text
def _denied_by(sentence: str) -> str | None:
    found = None if sentence.endswith("?") else _DENIED.match(sentence)
    return " ".join(found.groups()) if found else None


def _meant(passage: Passage, place: int, sentence: str) -> Utterance | None:
    """The utterance that "scratch that" or "that is wrong" is about."""
    said = passage.utterances[place]
    is_own = bool(_OWN_LAST.match(sentence) or _I_ERRED.match(sentence))
    if not is_own and not (said.heard and _THEIR_LAST.match(sentence)):
        return None
    for earlier in reversed(passage.utterances[max(0, place - MAX_DISTANCE) : place]):
        if said.entry.message.number - earlier.entry.message.number > MAX_DISTANCE:
            break
        if earlier.entry is not said.entry and (earlier.speaker == said.speaker if is_own else not earlier.heard):
            return earlier
    return None
