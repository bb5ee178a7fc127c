"""Whether a mail says that work has shipped, or that its checks pass."""

import re
from collections.abc import Collection

from factory.audit.prose.clauses import NEGATION, clauses_of, own_lines, sentences_of, stated, teammates_in

_SHIPPED = re.compile(
    r"\b(?:pushed|shipped|merged|landed|delivered|deployed|released|done|finished|completed?|implemented|"
    r"wrapped up|all set|good to go|checked in|went (?:up|in|out)|"
    r"(?:is|are|'s|'re) (?:now |all |already )?(?:live|in place)|"
    r"(?:on|in) (?:origin|main|master|the remote|trunk)|(?:is|are|'s) (?:now )?(?:up|in|upstream)$|"
    r"you can (?:now )?(?:pull|validate) (?:it|now|main)|"
    r"ready (?:for|to) (?:valid|review|check|test|pull|merge|ship|use|you)\w*)\b"
)
_ABOUT_SHIPPING = re.compile(r"\b(?:push|commit|build(?!er)|finish|deliver|complet|ship|merg|land)|" + _SHIPPED.pattern)
_GREEN = re.compile(
    r"\b(?:green|(?:tests?|checks?|suite|ci|everything) (?:\w+ ){0,2}pass(?:es|ed|ing)?|passes (?:all|the))\b"
)
# What follows the word can show that it is about something other than shipping the work.
_OTHER_SENSE = re.compile(
    r" (?:nothing|locally|tomorrow|soon|back|ahead|through|for (?:today|now|the day)|(?:with )?(?!everything)\w+ing\b"
    r"(?<!implementing)(?<!building)(?<!fixing)(?<!adding)(?<!pushing)|(?:origin/)?(?:main|master) in|.*\binto my\b)"
)
_ONLY_LOCAL = re.compile(r"\blocal(?:ly)?\b|\bmy (?:own )?(?:clone|machine|branch|checkout)\b|\bunpushed\b")
_ON_MAIN = re.compile(
    r"\b(?:merged|landed|(?<!rebased )(?<!based )(?:on|onto|in|into|to) (?:origin/)?(?:main|master))\b"
)
_SIDE_BRANCH = re.compile(r"(?<!main )(?<!master )\bbranch\b(?! main| master)|\borigin/(?!main|master)\w")
_HELD_BACK = re.compile(r"\b(?:h[eo]ld(?:ing)?|ke(?:pt|ep|eping)) (?:\w+ ){0,2}(?:back|off)\b|\bun(?:pushed|merged)\b")
_TO_COME = re.compile(r"\b(?:will|still|about to|going to)\b|'ll\b")
_UNCHECKED = re.compile(
    r"(?:\bnot|n't|\bnever) (?:\w+ ){0,2}(?:check|verif|confirm|look|seen?\b|fetch)|\bun(?:verified|confirmed|checked)"
    r"|\b(?:supposedly|allegedly|doubt)\b"
)
_RED = re.compile(r"\b(?:fail\w*|red|except|apart from|other than)\b")


def claims_shipped(body: str) -> bool:
    """Whether a mail says that work has shipped: "pushed and green" does, and "not pushed yet" does not."""
    clauses = clauses_of(body)
    said = [match[0] for clause in clauses for match in _shipping_in(_SHIPPED, clause)]
    if any(map(_SIDE_BRANCH.search, clauses)):
        return claims_on_main(body)
    # "Done, but not pushed yet" claims nothing. "Pushed A, but B is not done" does.
    if any(re.search("pushed|shipped|merged|landed|origin|main", word) for word in said):
        return True
    return bool(said) and not denies_shipped(body) and not any(map(_ONLY_LOCAL.search, clauses))


def claims_on_main(body: str) -> bool:
    return any(_shipping_in(_ON_MAIN, clause) for clause in clauses_of(body))


def denies_shipped(body: str) -> bool:
    """Whether a mail owns that work is not on main: it is still to be pushed, held back, or on a side branch."""
    for clause in clauses_of(body):
        before = clause[: match.start()] if (match := _ABOUT_SHIPPING.search(clause)) else ""
        if NEGATION.search(before) or _TO_COME.search(before) or _HELD_BACK.search(clause):
            return True
        if _SIDE_BRANCH.search(clause):
            return True
    return False


def asks_to_hold(body: str) -> bool:
    return bool(re.search(r"(?i)\b(?:not|don.t) (?:\w+ )?(?:push|merge|land)\b|\bhold\b|\bwait (?:for|until)\b", body))


def owns_it_is_unchecked(body: str) -> bool:
    return any(map(_UNCHECKED.search, clauses_of(body)))


def claims_green(body: str) -> bool:
    return any(any(stated(_GREEN, clause)) for clause in clauses_of(body))


def owns_a_failure(body: str) -> bool:
    return any(any(stated(_RED, clause)) for clause in clauses_of(body))


def apart_from(body: str, teammates: Collection[str]) -> str:
    """A mail without the clauses that are about these teammates."""
    pieces = (re.split(r"(?<=[;,]) ", sentence) for sentence in sentences_of("\n".join(own_lines(body))))
    return "\n".join(" ".join(clause for clause in piece if not _is_about(clause, teammates)) for piece in pieces)


def _is_about(clause: str, teammates: Collection[str]) -> bool:
    # "Pushed on top of builder-2's commit" is still the writer's own news.
    shipping = _ABOUT_SHIPPING.search(clause.lower())
    return bool(teammates_in(clause[: shipping.start()] if shipping else clause, teammates))


def _shipping_in(pattern: re.Pattern[str], clause: str) -> list[re.Match[str]]:
    return [match for match in stated(pattern, clause) if not _OTHER_SENSE.match(clause[match.end() :])]
