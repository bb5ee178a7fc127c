"""The style that a person shows, by what they change or how they write. Once is chance; twice is a preference."""

import re
from collections.abc import Iterator

from factory.english import reach
from factory.learner.sentences import prose
from factory.memory.store.meaning import rival_of
from factory.memory.words import terms
from factory.transcript.repeats import once_per_text

_DETERMINERS = r"(?:(?:the|your|those|these|all|of|a|an|\d+|two|four) )*"
_THING = _DETERMINERS + r"[`'\"]?\b([a-z][\w+#.-]{0,40}[\w+#](?: (?:quotes|case))?)[`'\"]?"
_I_CHANGED = re.compile(
    rf"(?i)\bi(?:'ve| have| had to| just| again)* (?:chang|convert|switch|swapp?|replac|reformatt?)(?:e|ed)? "
    rf"(?:(?:\S+ ){{0,4}}?from )?{_THING}(?: (?:in|on)(?: \S+){{1,3}}?)? (?:back )?(?:to|with|into|for) {_THING}"
)
_THIS_NOT_THAT = re.compile(
    rf"(?i)(?:no, )?{_THING}(?: here| please)?(?:, not| instead of| rather than) {_THING}(?:,? please)?\W*"
)
_ASKS = re.compile(r"(?i)^no, |`|\b(?:please|instead of|rather than)\b")
_ASKED_FOR = re.compile(r"(?i)(?:^(?:please )?use|\b(?:chang|convert|switch)\w* (?:it|them|those) to) (\w+)")
_FENCED = re.compile(r"(?s)```(\w*)[^\n]*\n(.*?)```")
# In Go and in a Makefile tabs are no choice, and a stack trace or a log is nobody's code.
_NO_CHOICE = re.compile(r"(?m)^(?:func|package) |:= |err != nil|^[\w.%/-]+:.*\n\t|^\s+at |\.\w+:\d|^[-+@]")
_TAB_AFTER_AN_OPENING = re.compile(r"(?m)[:{(\[]\s*\n(\t+\S.*)")


@once_per_text
def styles_in(text: str) -> tuple[tuple[str, str, str], ...]:
    """What the speaker favours, over what, and the words that show it."""
    swaps = [(*swap, sentence) for sentence in prose(text) if (swap := _swap(sentence))]
    return tuple({found[:2]: found for found in (*_in_code(text), *_in_diff(text), *swaps)}.values())


def _swap(sentence: str) -> tuple[str, str] | None:
    if sentence.endswith("?"):
        return None
    changed, contrast = _I_CHANGED.search(sentence), _THIS_NOT_THAT.fullmatch(sentence)
    if contrast and not _is_a_choice(sentence, contrast[1].lower(), contrast[2].lower()):
        contrast = None
    pair = (changed[2], changed[1]) if changed else (contrast[1], contrast[2]) if contrast else ()
    if pair and all(terms(thing) and reach.is_generic(thing) and not thing.endswith("ed") for thing in pair):
        return pair[0].lower(), pair[1].lower()
    asked = _ASKED_FOR.search(sentence)
    rival = rival_of(asked[1].lower()) if asked else None
    return (asked[1].lower(), rival) if asked and rival else None


def _is_a_choice(sentence: str, one: str, other: str) -> bool:
    """Whether "X, not Y" asks for X. With no sign of that it is a remark, such as "close, not quite"."""
    are_rivals = rival_of(one.split()[0]) == other.split()[0]
    return are_rivals or reach.is_about_the_craft(f"{one} {other}") or bool(_ASKS.search(sentence))


def _in_diff(text: str) -> Iterator[tuple[str, str, str]]:
    """The styles that a diff changes in lines which otherwise stay the same."""
    removed, added = (re.findall(rf"(?m)^\{sign}(?![-+])(.*\S.*)$", text) for sign in "-+")
    before = {_plain(line): line for line in removed}
    for new in added:
        if (old := before.get(_plain(new))) is None:
            continue
        for one, other, mark in (
            ("tabs", "spaces", "\t"),
            ("single quotes", "double quotes", "'"),
            ("semicolons", "no semicolons", ";"),
        ):
            if (mark in new) != (mark in old):
                yield (one, other, new.strip()) if mark in new else (other, one, new.strip())


def _plain(line: str) -> str:
    return line.strip().rstrip(";").replace("'", '"')


def _in_code(text: str) -> Iterator[tuple[str, str, str]]:
    """Tabs in code that the speaker gives. Spaces show nothing, since terminals and agents both turn tabs into them."""
    for language, code in _FENCED.findall(text) or [("", text)]:
        indented = _TAB_AFTER_AN_OPENING.search(code)
        if (
            indented
            and language not in ("go", "make", "makefile")
            and not _NO_CHOICE.search(re.sub(r"(?m)^(?:else|try):", "", code))
        ):
            yield "tabs", "spaces", code[max(0, indented.start() - 80) : indented.end()].strip()[:200]
