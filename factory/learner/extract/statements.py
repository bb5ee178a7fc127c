"""A sentence as a subject, a relation and a value, where it says that something is, uses, needs or lives somewhere."""

import re
from typing import NamedTuple

from factory.memory.words import terms, word_set
from factory.transcript.repeats import once_per_text

# Things without which access is refused.
CREDENTIALS = "token|key|credentials?|password|certificate|secret|login|licen[cs]e|vpn"

_LEAD_IN = re.compile(
    r"""(?ix)^(?:(?:ok|okay|so|also|and|but|note|fyi|btw|update|correction|actually|remember|heads\ up
    |(?:it\ )?(?:turns\ out|looks\ like)|it\ seems|i\ (?:see|found|learned|noticed)|by\ the\ way
    |for\ the\ record|as\ of\ \w+)\b(?:\ that)?[,:!]?\ (?:-\ )?)+"""
)
_STORED = "attached|stored|kept|located|defined|configured|set|saved|available|found|mounted|hosted|deployed"
_STATEMENT = re.compile(
    rf"""(?ix)(?P<subject>(?:[\w`'./:@-]+\ ){{1,7}}?)(?:(?:now|still|also|always|currently)\ )?(?:
    (?P<needs>needs?|requires?|required|needed|depends\ on)(?!\ to\b|\ \w+ing\b)
    |(?P<at>(?:is|are|was|has\ been|can\ be)\ (?:(?:now|already|always)\ )?
        (?:(?:{_STORED})\ (?:to|in|at|on|under|as|by|via)|in|at|on)
    |(?:lives?|runs?|listens?|sits?)\ (?:now\ )?(?:in|at|on|under)|comes?\ from
    |(?:has\ |have\ |was\ )?moved\ (?:from\ .{{1,40}}?\ )?to)
    |(?P<uses>uses|(?<=s\ )use|(?:has\ )?(?:switched|migrated)\ (?:from\ \S+\ )?to)
    |(?P<is>(?:is|are)(?:\ now)?(?:\ set\ to)?|(?:has\ |was\ )?changed\ (?:from\ \S+\ )?to|defaults\ to)
    )\ (?P<value>.+)"""
)
_WE_CHANGED = re.compile(
    r"(?i)(?:we|i)(?:'ve| have)? (moved|changed|switched|migrated) "
    r"((?:the|our) .{2,50}?)(?: from .{1,40}?)? to (.+)"
)
_WE_USE = re.compile(r"(?i)we (?:now |still )?(?:use|switched to) (.{2,40}?)(?: now)? (?:for|as) ([^,.;]{2,40})")
_WE_KEEP = re.compile(
    r"(?i)(?:(?:we|i) (?:now )?(?:keep|store|stored|put|attached|found)|you(?: can|'ll| will)? (?:find|get)) "
    r"((?:the|our|an?) .{2,40}?) (?:in|at|under|on|to|from) (.+)"
)
_NEEDED_FOR = re.compile(r"(?i)(.{3,40}?) (?:is|are) (?:required|needed) (?:for|by|to \w+) ([^,.;]{2,50})")
_YOU_NEED = re.compile(rf"(?i)(?:you|we|i) need (.{{0,30}}?(?:{CREDENTIALS})) (?:for|to \w+) ([^,.;]{{2,50}})")
_SERVICE_NEEDS = re.compile(
    r"(?i)((?:(?:the|our) (?:[\w-]+ ){0,2}?)(?:api|service|server|endpoint|gateway|registry))\b.*?"
    rf"\b(?:needs?|requires?|without|missing|unless)(?: [\w-]+){{0,3}}? ({CREDENTIALS})\b"
)
_NO_SUBJECT = word_set(
    """i you we he she they it this that these those there here what which who when where why how if let let's
    now all everything something nothing issue problem error errors fix result one it's that's i'm i'll i've
    please can to and or but so no not then wait make ensures should"""
)
_CLAUSE = re.compile(r"[:;,] (?:and |but |so )?| (?:because|but|so|and) (?=the )| [-\u2013\u2014] ")
_VALUE_END = re.compile(r"(?i)[,;]| \(| (?:because|but|so|since|instead|now|from now|as of)\b|[.!]+$")
_CONCRETE = re.compile(r"\d|`|\w[/._]\w|\b[A-Z]")
_TO_DO = re.compile(r"(?i)(?:an? )?(?:new|more|another|some|fix|updates?|changes?|work)\b")


class Statement(NamedTuple):
    subject: str
    # `needs`, `at`, `uses`, `is` or `limit`.
    relation: str
    value: str


@once_per_text
def statement_in(sentence: str) -> Statement | None:
    plain = without_lead_in(sentence)
    if changed := _WE_CHANGED.match(plain):
        relation = {"moved": "at", "changed": "is"}.get(changed[1].lower(), "uses")
        return Statement(changed[2], relation, _VALUE_END.split(changed[3])[0])
    if chosen := _WE_USE.match(plain):
        return Statement(_VALUE_END.split(chosen[2])[0], "uses", chosen[1])
    if kept := _WE_KEEP.match(plain):
        return Statement(kept[1], "at", _VALUE_END.split(kept[2])[0])
    if needed := _YOU_NEED.match(plain) or _NEEDED_FOR.match(plain):
        return Statement(needed[2], "needs", needed[1])
    if refusing := _SERVICE_NEEDS.search(plain):
        return Statement(refusing[1], "needs", refusing[2])
    for start in (0, *(clause.end() for clause in _CLAUSE.finditer(plain))):
        found = _STATEMENT.match(plain, start)
        if not found or not terms(subject := found["subject"].strip()):
            continue
        if _NO_SUBJECT.intersection(subject.lower().split()) or _CLAUSE.search(subject):
            continue
        relation = next(name for name in ("needs", "at", "uses", "is") if found[name])
        value = _VALUE_END.split(found["value"])[0].strip()
        if (relation == "needs" and _TO_DO.match(value)) or (relation == "is" and re.match(r"[a-z]+ing ", value)):
            continue
        # "The release day is friday" names a setting; "the code is clean" only passes a remark.
        is_setting = len(value.split()) == 1 and len(terms(subject)) > 1 and not value.endswith(("ed", "ing"))
        if terms(value) and (relation != "is" or is_setting or (len(value.split()) <= 5 and _CONCRETE.search(value))):
            return Statement(subject, relation, value)
    return None


def without_lead_in(sentence: str) -> str:
    return _LEAD_IN.sub("", sentence.replace("**", ""))
