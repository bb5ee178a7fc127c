"""Whether a sentence allows what was not allowed before. It needs a word of leave and a word of change."""

import re

from factory.english import reach
from factory.english.filler import without_filler

_FINE = (
    r"(?:(?:totally|perfectly|completely|actually|all) )?(?:fine|ok|okay|al+ ?right|allowed|permitted|acceptable|safe)"
)
_CHANGE = re.compile(r"(?i)\b(?:from now on|going forward|these days|nowadays|after all|^actually|(now|again))\b,?")
_CLAUSE_END = re.compile(r"[,;:!]|\.(?: |$)| [-\u2013\u2014] | (?:because|since) ")
_CONDITION = re.compile(r"(?i)\b(?:if|when|once|unless|until|only|but|except|as long as)\b")
_VERDICTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:it'?s|it is) {_FINE} (?:for you )?to (.+)",
        r"(?:you|we)(?:'re| are) (?:allowed|permitted|free) to (.+)",
        rf"(?:i'?m|i am|we're|we are) {_FINE} with (.+)",
        r"(?:we|i) (?:allow|permit) (.+)",
        rf"(.+?)(?:'s| is| are) {_FINE}(?: to use)?",
    )
]
# With only "now", these are the go-ahead for one step.
_GO_AHEAD = re.compile(r"(?i)(?:(?:you|we) (?:can|may)|feel free to|go ahead and) (?!not\b)(.+)")


def permitted_by(sentence: str) -> str | None:
    """The words for what a sentence allows from now on."""
    changes = list(_CHANGE.finditer(sentence))
    if not changes or sentence.endswith("?") or reach.is_for_now(sentence) or _CONDITION.search(sentence):
        return None
    plain = without_filler(" ".join(_CHANGE.sub(lambda found: "," * found[0].count(","), sentence).split()))
    forms = _VERDICTS if all(change[1] for change in changes) else [*_VERDICTS, _GO_AHEAD]
    clauses = (clause.strip() for clause in _CLAUSE_END.split(plain.replace("\u2019", "'")))
    found = next(filter(None, (form.fullmatch(clause) for clause in clauses for form in forms)), None)
    return found[1] if found and not reach.points(found[1]) else None
