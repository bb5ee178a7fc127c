"""Facts and decisions: what was said to hold, and what was chosen and why."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from factory.learner.passage import Passage
from factory.learner.sentences import prose
from factory.memory.lessons import Claim
from factory.memory.words import terms, word_set
from factory.transcript.repeats import once_per_text
from factory.transcript.text import one_line

# Things without which access is refused.
CREDENTIALS = "token|key|credentials?|password|certificate|secret|login|licen[cs]e|vpn"

_CHOSE = re.compile(
    r"""(?ix)\b(?:decided|decision:|opted|chose|settled\ on|agreed\ (?:to|on)
    |(?:we|i|let's)(?:'ll|'re|'m|'ve|\ will|\ are|\ have)?\ (?:(?:go|going|went|stick|sticking)\ with
    |(?:drop|dropp|remov|switch|replac|mov|pick|keep|revert|abandon|disabl)(?:e|ed|ing)?|kept|use|using)
    |^(?:dropp|remov|switch|replac|revert|disabl)(?:ed|ing))\b"""
)
_FORMAL = re.compile(r"(?i)\b(?:we (?:have )?(?:decided|agreed|settled on)|decision:)")
_PROPOSAL = re.compile(r"(?i)let's (?:drop|go with|switch|stick with|abandon)\b")
_REASON = re.compile(r"(?i)\b(?:because|since|so that|due to|to avoid|as it|as the|the reason|otherwise)\b")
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
_REASON_CLAUSE = re.compile(rf"{_REASON.pattern}[^,;]*")
_UNSURE = re.compile(
    r"(?i)\b(?:maybe|perhaps|probably|might|i (?:think|guess|suspect|wonder))\b|^(?:if|suppose|what if)\b"
)
# An agent thinking aloud, pointing at what is on its screen, or listing its changes under bold labels.
_CHATTER = re.compile(
    r"(?i)^(?:\*\*|(?:so|but|wait|hmm+|ah|oh|now|these|those|this|that|both|good|great|perfect)\b)"
    r"|\b(?:let me|need to|i'll|should)\b"
)
_TO_DO = re.compile(r"(?i)(?:an? )?(?:new|more|another|some|fix|updates?|changes?|work)\b")
_IDENTIFIER = re.compile(r"`(?:[a-z]+[A-Z]\w*|[\w.]+\([^`]*\))`")
_IN_PROGRESS = re.compile(r"(?i)\b(?:now|still|currently)\b")
_SETTING = re.compile(r"\d|\w[/._]\w")
# 401 or 403 as a word. The digit comes first because `re` finds a literal start fast.
_REFUSING_STATUS = re.compile(r"4(?<!\w4)0[13]\b")
_REFUSED = re.compile(
    rf"(?i)\b(?:missing|requires?|needs?|no|without)(?: [\w-]+){{0,3}}?[ _]({CREDENTIALS})\b"
    rf"|({CREDENTIALS}) (?:is )?(?:required|missing|not set)"
)


class Statement(NamedTuple):
    subject: str
    # `needs`, `at`, `uses` or `is`.
    relation: str
    value: str


def statements(passage: Passage) -> Iterator[Claim]:
    for said in passage.utterances:
        sentences = prose(said.text) if said.entry.fresh and not said.is_a_plan else ()
        for sentence, following in zip(sentences, (*sentences[1:], ""), strict=False):
            if not _is_asserted(sentence):
                continue
            if decision := _decision(sentence, following):
                yield Claim("decision", decision, (passage.source(said.entry, decision),), said.speaker)
            if (statement := _statement_in(sentence)) and (said.heard or _lasts(sentence, *statement)):
                yield with_parts(Claim("fact", sentence, (passage.source(said.entry, sentence),), said.speaker))


def refusals(passage: Passage) -> Iterator[Claim]:
    """A fact for each call that was refused for want of a credential. Only that word is taken from its output."""
    for action in passage.actions:
        called = action.effect == "run" and action.entry.fresh and action.finished
        refused = called and (action.failed or _REFUSING_STATUS.search(action.output))
        if refused and (found := _wanted_credential(action.output)):
            subject, needed = f"`{one_line(action.command, 120)}`", (found[1] or found[2]).lower()
            sources = (passage.source(action.entry, found[0], output_of=action.call),)
            yield Claim(
                "fact", f"{subject} needs a {needed}.", sources, subject=subject, relation="needs", value=needed
            )


def with_parts(claim: Claim) -> Claim:
    """A fact with the subject, relation and value that its text states. Any other claim stays as it is."""
    statement = _statement_in(claim.text) if claim.kind == "fact" else None
    if statement is None:
        return claim
    return replace(claim, subject=statement.subject, relation=statement.relation, value=statement.value)


@once_per_text
def _wanted_credential(output: str) -> re.Match[str] | None:
    return _REFUSED.search(output)


@once_per_text
def _is_asserted(sentence: str) -> bool:
    return not sentence.endswith(("?", ":")) and not _UNSURE.search(_REASON_CLAUSE.sub("", sentence))


@once_per_text
def _is_choice(sentence: str) -> bool:
    # In "it works since we use X", the use is the reason, and nothing is chosen.
    return bool(_CHOSE.search(_REASON_CLAUSE.sub("", sentence)))


@once_per_text
def _statement_in(sentence: str) -> Statement | None:
    plain = _LEAD_IN.sub("", sentence.replace("**", ""))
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


def _lasts(sentence: str, subject: str, relation: str, value: str) -> bool:
    """Whether an agent's statement is about the project. Most of what it says is only about the edit in hand."""
    if _CHATTER.search(sentence) or _IDENTIFIER.search(subject):
        return False
    if relation == "is":
        return len(value.split()) <= 2 and bool(_SETTING.search(value))
    return relation != "uses" or not (_IN_PROGRESS.search(sentence) and "`" in value)


def _decision(sentence: str, following: str) -> str | None:
    if not _is_choice(sentence):
        return None
    if _REASON.search(sentence):
        return sentence
    if _REASON.match(following) or (following and _FORMAL.search(sentence) and following.startswith("It ")):
        return f"{sentence} {following}"
    if following and _PROPOSAL.match(sentence) and not following.endswith("?"):
        return f"{sentence} {following}"
    return sentence if _FORMAL.search(sentence) else None
