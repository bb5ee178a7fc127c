"""Rules, preferences and corrections. They come only from what was said to the agent."""

import re
from collections.abc import Iterator

from factory.learner.passage import Passage, Utterance
from factory.learner.sentences import prose
from factory.memory.lessons import Claim, Kind
from factory.memory.store.meaning import rival_of
from factory.memory.words import terms, word_set
from factory.transcript.repeats import once_per_text

_RULE = re.compile(
    r"""(?ix)(?:^|[:;,\u2014]\ ?|\ -\ )
    (?:(?:and|but|also|so|ok|okay|oh|please|just|remember(?:\ to|\ that)?|note)[,:]?\ )*
    (?:always|never(?!\ (?:mind|seen|heard|been|thought|knew|had|\w+[^e]ed)\b)|do(?:n't|\ not)\ ever)
    \ (?!\w{3,}ing\b|(?:a|an|the|so|here|there|good|great|nice|happy|glad)\b)[\w`]
    |\b(?:from\ now\ on|going\ forward|in\ (?:the\ )?future,|next\ time,|as\ a\ rule)
    |^(?:in\ (?:the\ )?future|next\ time)\b
    |(?<!that\ )(?<!this\ )\b(?:must|should|shall|have\ to|need\ to|make\ sure\ (?:to|you))
    \ (?:always|never)\b
    |^(?:in\ this\ \w+,?\ )?we\ (?:always|never)\ (?!\w+ed\b|had\b)
    |^(?:please\ )?(?:whenever|every\ time|each\ time|before)\ you\b[^,]+,\ (?!i\b|it\b)
    |^(?:no,\ )?(?:please\ )?(?:use|run|keep|write|put|check|do\ not|don't|remember\ to|make\ sure|be\ sure)\b
    .*\b(?:every\ time|at\ all\ times|(?:before|after|with|in|for|on)\ (?:every|each)|in\ all
    |before\ (?:you\ )?(?:commit|push|merg|releas|deploy)\w*|in\ this\ (?:repo|repository|project|codebase))\b
    |^remember(?::|\ that)\ .*\b(?:must|should)\b
    |^(?:please\ )?(?:do\ not|don't|stop)\b.*\b(?:again|any\ ?more|without\ \w+ing|unless)\b
    # A ban on a kind of thing, as against one on this thing for now.
    |^(?:please\ )?(?:do\ not|don't)\ (?:use|edit|touch|commit|push|add|write|modify|run|call|log)
    \ (?!(?:the|this|that|these|those|it|them|my|your|anything)\b)(?!.*\b(?:now|yet|here|today|this|until)\b)
    """
)
_PREFERENCE = re.compile(
    r"""(?ix)\b(?:i|we)(?:'d|\ would)?(?:\ (?:really|much|generally|usually|strongly|still|actually|do|now))*
    \ (?:prefer|rather\ (?:have|see|use)|(?:always|never)\ (?:want|like|use|expect|need|prefer)
    |(?:like|want)\ (?:my|all|every)\b|(?:hate|dislike|can't\ stand)\ (?!that\b|it\b|to\b)
    |like\ \S+(?:\ \S+)?\ (?:better|more\ than|over))|\bmy\ preference\b
    |^i\ (?:like\ (?!(?:it|that|this|these|those|the|your|how|what|to|them|you)\b)|want\ (?!this)\w{3,}s\ )"""
)
_CORRECTION = re.compile(
    r"""(?ix)^(?:no[,.!]|nope\b|wrong[,.!]|actually,|that(?:'s|\ is)\ (?:not|wrong)|no\ \w+(?:\ \w+)?!
    |you\ (?:forgot|didn't|did\ not|missed|broke)|i\ (?:said|told\ you|asked)
    |(?:please\ )?(?:don't|do\ not|stop)\ (?!worry|forget|give\ up))|\buse\ .*,\ (?:no|not)\ """
)
_THING = r"[`'\"]?\b([\w+#.-]{0,40}[\w+#](?:\ (?:quotes|case))?)[`'\"]?"
_DETERMINER = r"(?:(?:the|your|those|these|all|of|a|an|\d+|two|four)\ )*"
_ASIDE = r"(?:\ (?:here|please|again|for\ \w+))?"
# The first pattern names the rejected thing first; the others name it second.
_SWAPS = [
    re.compile(pattern, re.IGNORECASE | re.VERBOSE)
    for pattern in (
        rf"""\b(?:chang|convert|switch|swapp?|replac|reformatt?)(?:e|ed)?\ (?:(?:\S+\ ){{0,4}}?from\ )?
        {_DETERMINER}{_THING}(?:\ (?:in|on)(?:\ \S+){{1,3}}?)?
        \ (?:back\ )?(?:to|with|into|for)\ {_DETERMINER}{_THING}""",
        rf"{_THING}{_ASIDE},?\ (?:instead\ of|rather\ than)\ {_DETERMINER}{_THING}",
        rf"(?:\buse\ |\bwith\ |^|[,:]\ ){_THING}{_ASIDE}(?:,|\ and)?\ not\ {_DETERMINER}{_THING}",
    )
]
_ASKED_FOR = re.compile(r"(?i)(?:^(?:please )?use|\b(?:chang|convert|switch)\w* (?:it|them|those) to) (\w+)")
_VAGUE = word_set("it this that them one thing no yes sure ok okay well sorry yet really")


def instructions(passage: Passage) -> Iterator[Claim]:
    for said in passage.utterances:
        if said.heard and said.entry.fresh:
            yield from _in_utterance(passage, said)


def is_a_rule(sentence: str) -> bool:
    return _kind(sentence) == "rule"


def _in_utterance(passage: Passage, said: Utterance) -> Iterator[Claim]:
    swaps: dict[tuple[str, str], str] = {}
    for sentence in prose(said.text):
        kind = _kind(sentence.replace("\u2019", "'"))
        if kind:
            yield Claim(kind, sentence, (passage.source(said.entry, sentence),), said.speaker)
        if kind in (None, "correction") and (swap := _swap(sentence)):
            swaps.setdefault(swap, sentence)
    if swap := _indentation_swap(said.text):
        swaps.setdefault(swap, f"a diff that changes {swap[1]} to {swap[0]}")
    for (favoured, rejected), quote in swaps.items():
        sources = (passage.source(said.entry, quote),)
        yield Claim("preference", f"Prefers {favoured} over {rejected}.", sources, said.speaker, tentative=True)


@once_per_text
def _kind(sentence: str) -> Kind | None:
    if sentence.endswith("?") or len(terms(sentence)) < 2:
        return None
    own_words = re.sub(r"\"[^\"]{12,}\"|\u201c[^\u201d]{12,}\u201d", '""', sentence)
    if _PREFERENCE.search(own_words):
        return "preference"
    if _RULE.search(own_words):
        return "rule"
    return "correction" if _CORRECTION.match(own_words) and len(terms(sentence)) >= 3 else None


@once_per_text
def _swap(sentence: str) -> tuple[str, str] | None:
    """What the speaker put in place of what. Once is a one-off; twice is a preference."""
    for index, pattern in enumerate(_SWAPS):
        if found := pattern.search(sentence):
            first, second = found[1].lower(), found[2].lower()
            if all(terms(thing) and thing not in _VAGUE and thing[0].isalpha() for thing in (first, second)):
                return (second, first) if index == 0 else (first, second)
    asked = _ASKED_FOR.search(sentence)
    rival = rival_of(asked[1].lower()) if asked else None
    return (asked[1].lower(), rival) if asked and rival else None


def _indentation_swap(text: str) -> tuple[str, str] | None:
    removed, added = (
        {body: indent for indent, body in re.findall(rf"(?m)^\{sign}(\t| {{2}})\s*(\S.*)$", text)} for sign in "-+"
    )
    changed = [indent for body, indent in added.items() if removed.get(body, indent) != indent]
    if not changed:
        return None
    return ("tabs", "spaces") if changed[0] == "\t" else ("spaces", "tabs")
