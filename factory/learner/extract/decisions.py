"""Decisions: a choice that binds later work, with its reason where one is given."""

import re

from factory.english import reach
from factory.memory.words import terms

_CHOSE = re.compile(
    r"""(?ix)\b(?:decided|decision:|opted|chose|settled\ on|agreed\ (?:to|on)
    |(?:we|let's)(?:'ll|'re|'ve|\ will|\ are|\ have)?\ (?:(?:go|going|went|stick|sticking)\ with
    |(?:drop|dropp|remov|switch|replac|mov|pick|keep|revert|abandon|disabl)(?:e|ed|ing)?(?!\ \w+ing\b)
    |kept|use|using))\b"""
)
_FORMAL = re.compile(r"(?i)\b(?:we (?:have )?(?:decided|agreed|settled on)|decision:)")
# A person settles how the thing is to be built, where "let's fix it" only says what to do next.
_PROPOSAL = re.compile(
    r"""(?ix)(?:^|[,:]\ |^(?:ok|okay|yes|yeah|so|no)\ )(?:let's|we\ should|we'll|i\ think\ we\ should)
    \ (?:just\ |also\ |completely\ )?
    (?:drop|go\ with|switch|stick\ (?:with|to)|abandon|use|store|remove|default
    |keep(?!\ (?:\w+ing|up|at|in|on|each)\b)    |not\ (?:use|support|store))\b(?P<what>.*)"""
)
# Taking one thing out is over once it is done. It binds later work only through its reason.
_AN_EDIT = re.compile(r"(?i)(?<!completely )\b(?:drop|remove) (?:the\b|[`'\"(])")
_QUOTED = re.compile(r'"[^"]{30,}"')
_NO_CHOICE = re.compile(
    r"(?i)(?:you|claude|let me) (?:decide|choose|pick)|up to you|no preference|(?:let's )?(?:do )?\d\b"
)
_OF_DESIGN = re.compile(r"(?i)(?:which|what|how|where|when|should)\b.*\?$")
_OF_THE_NEXT_STEP = re.compile(
    r"(?i)\b(?:next|proceed|now|first|me to|like to do|should i|this|these|mean|fix|discuss)\b"
)
_IN_HAND = re.compile(r"(?i)(?:the|your|my) (?:current|first|second|last|latter|former|other|same)\b")
_REASON = re.compile(r"(?i)\b(?:because|since|so that|due to|to avoid|as it|as the|the reason|otherwise)\b")
REASON_CLAUSE = re.compile(rf"{_REASON.pattern}[^,;]*")


def decided_by(question: str, answer: str) -> str | None:
    """The decision in a person's answer, if they were asked how to build something and not what to do next."""
    if not _OF_DESIGN.match(question) or _OF_THE_NEXT_STEP.search(question) or answer.endswith("?"):
        return None
    if _NO_CHOICE.match(answer):
        return None
    is_named = terms(answer) and not reach.names_one_place(f"{question} {answer}") and not reach.points(answer)
    return f"{question} {answer.removesuffix(' (Recommended)')}" if is_named else None


def decision_in(sentence: str, following: str, is_heard: bool) -> str | None:
    # In "it works since we use X", the use is the reason, and nothing is chosen.
    choice = REASON_CLAUSE.sub("", _QUOTED.sub("", sentence))
    proposal = _PROPOSAL.search(choice) if is_heard else None
    if not (proposal or _CHOSE.search(choice)) or reach.names_one_place(choice):
        return None
    if not is_heard and (reach.names_code(sentence) or reach.points(choice) or re.match(r"(?i)(?:if|when)\b", choice)):
        return None
    if _REASON.search(sentence):
        return sentence
    if _REASON.match(following) or (following.startswith("It ") and (proposal or _FORMAL.search(sentence))):
        return f"{sentence} {following}"
    is_a_choice = proposal and _stands_alone(proposal["what"]) and not _AN_EDIT.search(proposal[0])
    return sentence if is_a_choice or _FORMAL.search(sentence) else None


def _stands_alone(chosen: str) -> bool:
    """Whether a choice with no reason says what it settles. A bare name or number only answers the last question."""
    words = [word for word in chosen.split() if terms(word) and not re.search(r"\d", word)]
    start = " ".join(chosen.split()[:3])
    return len(words) > 1 and not reach.points(start) and not _IN_HAND.match(start)
