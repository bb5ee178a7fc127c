"""A mail's own statements, without its quotations, questions and conditions."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from factory.transcript.criteria import criteria_in

NEGATION = re.compile(r"\b(?:not|never|no|nothing|none|neither|nor|without|unable|cannot|yet to|far from)\b|n't\b")
# What is planned, asked for, made a condition or only nearly so has not happened.
_NOT_YET = re.compile(
    r"\b(?:will|shall|going to|about to|plan\w*|hop\w+|once|when(?:ever)?|if|unless|until|after|before|as soon as|"
    r"whether|should|must|would|could|needs?|ha(?:s|ve) to|to be|to get|please|always|make sure|ensure|let me know|"
    r"almost|nearly|half|halfway|partly|partially|mostly|forgot|failed|waiting|working on|being|"
    r"thought|believed|assumed|claimed|(?:i|you|your \w+) (?:said|says?|wrote)|supposed|tried|meant to)\b|'ll\b"
    r"|^(?:get|put|move|bring|push|merge|land) "
)
_CONDITION = re.compile(r"\W*(?:once|when|if|unless|until|as soon as|before)\b")
_BETWEEN_CLAUSES = re.compile(r"[;,:] | - |\u2014|\b(?:but|although|though|however|so|because)\b")
_ASKING = re.compile(r"(?:^\W*|[,;:] (?:so |and )?)(?:can|could|would|will|do|did|ha(?:ve|s)|is|are|any)\b")
# A few words in code marks are a name, such as `main`. More are a command or an output, and say nothing.
_QUOTATION = re.compile(r'`([\w./\[\]-]*)`|`[^`\n]*`|"[^"\n]*"|\u201c[^\u201d\n]*\u201d')


def named(text: str, names: Collection[str]) -> list[str]:
    lowered = text.lower()
    present = (name for name in names if name.lower() in lowered)
    return [name for name in present if re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", text)]


def teammates_in(text: str, names: Collection[str]) -> list[str]:
    """Those whom a text names, also as `Builder 2` for `builder-2`."""
    return [name for name in names if named(text, (name, name.replace("-", " ")))]


def own_lines(body: str) -> list[str]:
    """A mail's lines without what is quoted: another's mail, or the wording of criteria."""
    lines = body.replace("\u2019", "'").split("\n")
    return [line for line in lines if not (line.lstrip().startswith(">") or ("`" in line and criteria_in(line)))]


def without_quotations(text: str) -> str:
    return _QUOTATION.sub(lambda found: found[1] or "", text.replace("\u2019", "'")).replace("**", "")


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text)


# Several questions are asked of each mail, one after another.
@lru_cache(maxsize=128)
def clauses_of(body: str) -> tuple[str, ...]:
    parts = (part for sentence in _statements(body) for part in _BETWEEN_CLAUSES.split(sentence))
    return tuple(filter(None, (part.strip(" .!") for part in parts)))


def stated(pattern: re.Pattern[str], clause: str) -> Iterator[re.Match[str]]:
    """The matches that a clause gives as fact."""
    return (m for m in pattern.finditer(clause) if not (is_negated(m) or _NOT_YET.search(clause[: m.start()])))


def is_negated(match: re.Match[str]) -> bool:
    return bool(NEGATION.search(match.string[: match.start()].rpartition(" and ")[2]))


def _statements(body: str) -> Iterator[str]:
    for sentence in sentences_of(without_quotations("\n".join(own_lines(body))).lower()):
        if sentence.rstrip().endswith("?"):
            # "I pushed it, can you look?" states one thing and asks another.
            asking = _ASKING.search(sentence)
            sentence = sentence[: asking.start()] if asking else ""
        # A condition at the start governs the whole sentence.
        if not _CONDITION.match(sentence):
            yield sentence
