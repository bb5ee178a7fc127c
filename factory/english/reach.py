"""How far a sentence reaches: whether it points at the work in hand, or speaks of things in general."""

import re

# The words of the trade: how work is done, as against what the product does.
_CRAFT = re.compile(
    r"""(?ix)\b(?:us(?:e|ing)|run(?:ning)?|commit\w*|push\w*|pull\w*|merg\w+|rebas\w+|squash\w*|amend\w*|branch\w*|main|master
    |git|prs?|review\w*|releas\w+|deploy\w*|install\w*|dependenc\w+|librar\w+|test\w*|mock\w*|lint\w*|format\w*|ci|coverage
    |comments?|docs?|docstrings?|documentation|changelog|readme|refactor\w*|duplicat\w+|nam(?:es?|ing)|imports?|types?|logs?
    |logging|hard-?cod\w+|abstractions?|fallbacks?|migrations?|generated|secrets?|tokens|indent\w*|tabs|semicolons|spelling|style|authored
    |emojis?|dashes|jargon|ask\w*|guess\w*|assum\w+|apologi\w+|answers?|repl(?:y|ies)|summar\w+|explanations?|(?:sub)?agents?)\b"""
)
_POINTING = re.compile(
    r"(?i)\b(?:this|these|those|it|them|(?<![^\s]{2}[^sia]s )that(?! \w+ (?:is|are)| (?:is|are|you|we)\b)|above|below"
    r"|ones?(?=\W*$))\b"
)
_THE_PROJECT = re.compile(r"(?i)\bthis (?:repo|repository|project|code ?base|team|machine|monorepo)\b")
_FOR_NOW = re.compile(
    r"""(?ix)\b(?:for\ (?:now|the\ moment|today)|right\ now|at\ the\ moment|today|tonight|this\ (?:time|once)
    |temporar\w+
    |(?:for|in|on|with|during)\ this\ (?:one|task|pr|branch|commit|case|session|change|fix|file|function|test|step
    |round|run))\b"""
)
_NOT_YET = re.compile(r"(?i)\b(?:yet|until|till|now|first|here|while)\b")
_CODE_NAME = re.compile(
    r"\b(?!macOS)[a-z]{2,}[A-Z]\w+|\b[A-Z][a-z]+[A-Z][a-z]+[A-Z]\w*|\w\(|\b[a-z]+\.[A-Z]\w+|`[A-Z][a-z]+[A-Z]\w*`"
)
_ONE_PLACE = re.compile(
    r"""(?x)(?i:\b(?:lines?|option|step|task|phase|issue|pr|case|approach|item|round)s?\ [~\#]?(?:\d|[A-D]\b))|\#\d
    |\.\w+:\d
    |\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b|/(?:pull|issues|tmp)/"""
)
_DEFINITE = re.compile(r"(?i)(?:the|an?|my|your|our|his|her|their|some|another|anything|everything|both|all the)\b")


def is_about_the_craft(text: str) -> bool:
    return bool(_CRAFT.search(text))


def is_about_the_project(text: str) -> bool:
    return bool(_THE_PROJECT.search(text))


def points(text: str) -> bool:
    """Whether it leans on what the speaker and the listener both have in view."""
    # In "dates with dots between them", the pronoun has its noun.
    text = re.sub(r"(\w{3}s\b.* )them\b", r"\1", text) if "them" in text else text
    return bool(_POINTING.search(_THE_PROJECT.sub("", text))) or names_one_place(text)


def names_one_place(text: str) -> bool:
    """Whether it names a line, a commit, or a numbered point of the talk."""
    return bool(_ONE_PLACE.search(text))


def names_code(text: str) -> bool:
    return bool(_CODE_NAME.search(text))


def is_for_now(text: str) -> bool:
    return bool(_FOR_NOW.search(text))


def may_be_for_now(text: str) -> bool:
    """Whether it has a word of time or place that limits an order which does not say "always"."""
    return bool(_NOT_YET.search(text))


def is_generic(phrase: str) -> bool:
    """Whether a noun phrase names a kind ("snapshot tests"), and not one thing ("the footer", "it")."""
    return bool(phrase.strip()) and not (_DEFINITE.match(phrase.strip()) or points(phrase) or names_code(phrase))
