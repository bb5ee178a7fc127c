"""Whether a sentence tells its listener how to work from now on.

Three things decide: the form of a clause (an order, a ban, a choice, a liking), how long it says that it holds, and
whether it is about a kind of thing or about the thing in hand.
"""

import re
from typing import Literal, NamedTuple

from factory.english import reach
from factory.english.filler import without_filler

Verdict = Literal["rule", "preference", "doubtful rule", "doubtful preference"]

_BOUNDARY = re.compile(
    r"[,;:.]+ +| [-\u2013]+ | ?\u2014 ?"
    r"| (?=(?:and|but) (?:always|never|do not|please|make sure|ensure you))| that (?=(?:we|you) )"
)
_FILLER = (
    r"and|but|also|so|then|ok|okay|oh|yes|yeah|no(?=,)|nope|please|pls|just|actually|btw|hey|well|again|important|omf?g"
)
_OPENER = re.compile(
    rf"""(?ix)(?:(?:{_FILLER}|(?:remember|note|reminder|rule)(?:\ to|\ that)?|(?:can|could|would)\ (?:you|we)|let's
    |(?:(?:make|be)\ sure|ensure(?=\ (?:that\ )?(?:you|we)\b))(?:\ to|\ that)?(?:\ you(?:'re)?|\ we)?
    |do\ not\ forget\ to|i\ (?:want|need|would\ like)\ you\ to
    |i(?:\ have|\ already)*\ (?:told|asked)\ you(?:\ to)?)\b[,:!]*\ *)*"""
)
# A clause that only says when or where the next one applies.
_SETTING = re.compile(
    r"(?i)(?:when|whenever|if|for|in|on|before|after|while|with|as|every|each|next|from|going|once)\b"
)
_ADDRESSED = r"(?:(?:you|we) )?(?:(?:should|must|shall|need to|have to|are to) )?"
# What cannot be an imperative verb: an inflected word, a pronoun, a determiner, or a verb of what merely happens.
_NO_ORDER = (
    r"(?:\w{2,}[^e]ed|\w{2,}ing(?<!bring)|\w+[^sua]s|i|we|you|it|they|there|here|this|that|the|an?|my|so|not|is|was|been|had|ha[sv]e"
    r"|seen|heard|knew|know|mind|thought|think|got|gets?|see|did|ran|said|saw|end|hit|good|great|nice|happy|glad|true|false|on|in)\b"
)
_VERB = rf"(?!{_NO_ORDER})[\w`]"
_HAS_A_SUBJECT = re.compile(r"(?i)(?:^|[,;:] )(?:they|it|he|she|i|we|th[eo]se|the|this|that|my|our)\b[^,;:]*$")
_ALWAYS = re.compile(rf"(?i){_ADDRESSED}(?:always:?|never(?:,? ever)?|do not ever) (?:{_VERB}|have an?\b)")
_HENCEFORTH = re.compile(
    r"(?i)(?:^|(?<= )(?=\S+(?: \S+){0,2}$))(?:from now on|going forward|in (?:the )?future|next time|as a rule"
    r"|in general)\b"
)
_TALK_OF_THE_FUTURE = re.compile(
    r"(?i)\b(?:might|may|could|maybe|i'll|i will|we will|we'll|we can|want to|so (?:that )?(?:we|it))\b"
)
_EVENT = r"commit|push|merg|releas|deploy|pr\b|pull request|change|edit|task|session|time|repl|answer|test|feature|fix"
_OCCASION = re.compile(
    rf"""(?ix)\b(?:(?:every|each)\ (?:\w+\ )?(?:{_EVENT})|at\ all\ times|whenever\ (?!you\ (?:can|like|want|are\ ready))
    |before\ (?:you\ (?:commit|push|merge|release|deploy|start\ an?|open\ an?|say|report|tell)
    |(?:committ|push|merg|releas|deploy)ing)
    |(?:when|after)\ (?:you\ )?(?:writ|add|creat|chang|edit|touch|open|mak|nam)\w*\ (?:an?|any|new|\w+s)\b
    )"""
)
_WHATEVER_COMES_UP = re.compile(r"(?i)\b(?:any|every) (?:\w+ ){1,4}you (?:notice|touch|write|add|create|come across)\b")
_REMINDING = re.compile(r"(?i)\b(?:remember to|do not forget to|i(?: have| already)* told you to)\b[,:! ]*$")
_MANNER = re.compile(r"(?i)(?:use|keep|write|put|run|follow|stick|name|treat|call|ask|check|sign|include)\b")
_BAN = re.compile(
    r"""(?ix)(?:(?:(?:you|we)\ (?:really\ )?)?(?:do|should|must)\ not|not(?:\ to)?(?=\ (?:use|add|commit|push|run))
    |stop(?=\ \w+ing\b))
    \ (?!worry|forget|bother|wait|care|need|hesitate|give\ up|understand|seem|even|really|actually|currently|support
    |be\b)
    (?:want\ to\ )?(?P<verb>\w+)\ (?P<object>.+)|(?P<shun>avoid|no\ more)\ (?P<shunned>.+)"""
)
_JUDGEMENT = re.compile(
    r"(?i)it(?: doesn't make| makes no|(?:'s| is) (?:never|not)) (?:sense|ok|okay|acceptable|allowed|safe) to (.+)"
)
_FOR_GOOD = re.compile(r"(?i)\b(?:again|any ?more|ever|without \w+ing|without (?:my|an?|tests)|unless)\b")
_CONTRAST = r"(?:,? (?:instead of|rather than|over)|(?:,| and| but) (?:not|no|never)| not)"
_CHOICE = re.compile(
    rf"(?i){_ADDRESSED}(?:only )?(?:use|stick (?:to|with)|go with|switch to"
    rf"|write) (?P<chosen>[^,;]+?){_CONTRAST} (?P<other>[^,;]+)"
)
_WHERE = re.compile(
    r"(?i)(?:(?:be|work|commit|push|put)(?: \w+)? )?(?:on|to|in) [^,;]+,? not (?:on |to |in )?(?:main|master)\b"
)
# These say how things of a kind are done, and the kind is their first group.
_CUSTOMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:keep|write) (?:your |all )?((?:\w+ ){0,1}\w+s) (?:in |as |with |under |short|small|brief|concise|minimal)",
        r"((?:\w+ ){0,2}\w+s) (?:go|belong) (?:in|under|next to) ",
        r"only (\w+(?: \w+s)?) (?:when|if|after) (?:i|you(?:'re| are)|asked|told)\b",
        r"(?:no need|you do not (?:need|have)) to (ask .*\bbefore \w+ing.*|.*\b(?:every|each) .*)",
        r"stop (?!running)(\w+ing)\W*$",
    )
]
_DUTY = re.compile(
    r"(?i)(?P<subject>(?:[\w`'./-]+ ){1,5}?)(?:must|should|shall|ha(?:ve|s) to|needs? to) (?P<always>always|never)?"
)
_HOW = r"(?: (?:really|much|generally|usually|strongly|still|actually|personally|do|now|just))*"
_LIKING = re.compile(
    rf"""(?ix)(?:(?:i|we)(?P<would>\ would)?(?-x:{_HOW})\ (?:(?P<firm>(?:always|never)\ (?:want|like|use|expect|need
    |prefer)|hate|dislike|cannot\ stand)
    |(?P<plain>prefer|rather(?:\ (?:have|see|use))?)|(?P<mild>(?:do\ not\ )?(?:like|love)|do\ not\ want
    |want(?=\ (?:my|all|every)\b)))
    |(?P<bare>prefer|my\ preference\ is(?:\ for)?))\ (?P<object>.+)"""
)
_PHRASE_END = re.compile(
    r"(?i)[,;:(!]|\.(?: |$)| [-\u2014] | (?:in|on|for|to|from|with|when|because|since|so|as|over|than|and|but|like)\b"
)
_EMPTY_OBJECT = re.compile(r"(?i)(?:any |more )?(?:changes?|code|files?|edits?|work|things?|tools|stuff|one|sure)\W*$")
# What is to go into the agent's own instructions is one, however it is worded.
_TO_BE_NOTED = re.compile(
    r"(?i)\b(?:update|add|note|put|write|save)\b[\w ]{0,20}(?:(?:CLAUDE|AGENTS)\.md|your memory)(?::"
    r"|[\w ,]{0,20}? that) (?=(?:\S+ ){3})"
)
_MEANS = re.compile(
    rf"(?i){_ADDRESSED}(?P<only>only )?use (?P<chosen>[^,;]+?)(?: (?:for|when|in) (?P<purpose>[^,;]+))?(?:[,;]|\W*$)"
)
_MANNER_NOUN = re.compile(r"(?i)\b(?:spelling|english|style|conventions?|commits|\w*case|quotes|units|indentation)\b")
# What follows one of these is a case to think about, though its verbs look like orders.
_SUPPOSING = re.compile(
    r"(?i)\b(?:wonder(?:ing|ed)?|suppos(?:e|ing)(?! to)|imagine|hypothetically|what (?:happens )?if"
    r"|(?:let's|^) ?say (?:i|we|you)|used to (?:say|tell)|(?:he|she|they|someone|people) (?:said|says?))\b"
)
# In "check that they don't flake, don't sleep and are fast", each "don't" has the first one's subject.
_OPEN_DESCRIPTION = re.compile(r"(?i)\b(?:that|whether|sure) (?:they|the(?: \w+){1,2}) do(?: not|n'?t) [^;:.]*, $")
_ENDS_AS_A_DESCRIPTION = re.compile(r"(?i)[^,;:]*,? (?:and|but) (?:are|is|were|was|has|does)\b")
_CONDITIONAL = re.compile(r"(?i)(?:^|[,;:] |\b(?:and|but|so|also) )if\b")
_QUOTATION = re.compile(r"\"[^\"]{12,}\"|\u201c[^\u201d]{12,}\u201d")


class Order(NamedTuple):
    verdict: Verdict
    # The sentence, less its filler and any order for the task in hand with which it began.
    text: str


def order_in(sentence: str) -> Order | None:
    own = _QUOTATION.sub(lambda found: "_" * len(found[0]), sentence.replace("\u2019", "'"))
    if reach.is_for_now(own) or own.endswith(":"):
        return None
    if noted := _TO_BE_NOTED.search(own):
        return Order("rule", sentence[noted.end() :].rstrip("?"))
    starts = [0, *(found.end() for found in _BOUNDARY.finditer(own))]
    begin = 0
    for start, end in zip(starts, [*starts[1:], len(own)], strict=True):
        opener, clause = _opened(own[start:])
        # In "it retries and never gives up", the second verb has the first's subject.
        has_a_subject = own[start:].startswith(("and ", "but ")) and _HAS_A_SUBJECT.search(own[:start])
        if not has_a_subject and (verdict := _verdict(clause, _spelled_out(own[begin:start]) + opener)):
            if own.endswith("?") and not (verdict == "rule" and _is_request(opener, clause)):
                return None
            if _SUPPOSING.search(own[:start]) or _continues_a_description(clause, own[:start]):
                return None
            if verdict == "rule" and _is_one_of_several_steps(clause, own[:start]):
                verdict = "doubtful rule"
            return Order(verdict, without_filler(sentence[begin:]))
        # What comes first is left out if it is about the work in hand. A setting stays, as does what "them" points to.
        passed = _opened(own[start:end])[1]
        is_aside = reach.points(passed) or own[:end].endswith(" that ") or len(passed.split()) > 8
        if is_aside and not _SETTING.match(passed) and not reach.points(own[end:]):
            begin = end
    return None


def _is_one_of_several_steps(clause: str, before: str) -> bool:
    """Whether an order with no "always" comes after a condition or a row of steps, as in a script or a design."""
    steps = [step for step in before.split(", ")[:-1] if len(step.split()) > 1]
    is_a_ban = clause.lower().startswith("do not ") and not _ALWAYS.match(clause)
    return is_a_ban and (len(steps) > 1 or bool(_CONDITIONAL.search(before) and "always" not in before))


def _continues_a_description(clause: str, before: str) -> bool:
    is_listed = bool(before) and clause.lower().startswith("do not ")
    return is_listed and bool(_OPEN_DESCRIPTION.search(before) or _ENDS_AS_A_DESCRIPTION.match(clause))


def _spelled_out(text: str) -> str:
    text = re.sub(r"(?i)\b(do|should|must)n'?t\b", r"\1 not", text.replace("**", ""))
    return re.sub(r"(?i)\bcan'?t\b", "cannot", re.sub(r"(?i)\b(i|we)'d\b", r"\1 would", text))


def _opened(text: str) -> tuple[str, str]:
    """The words with which a clause is led up to, and the rest."""
    text = _spelled_out(text)
    opener = _OPENER.match(text)
    return (opener[0], text[opener.end() :]) if opener else ("", text)


def _is_request(opener: str, clause: str) -> bool:
    """Whether a question is only a polite way to give a standing order."""
    return bool(
        re.search(r"(?i)\b(?:can|could|would) ", opener) and (_ALWAYS.match(clause) or _HENCEFORTH.search(clause))
    )


def _verdict(clause: str, before: str) -> Verdict | None:
    forms = (_liking, _standing, _habit, _ban, _custom, _judgement, _choice, _duty, _reminder)
    return next(filter(None, (form(clause, before) for form in forms)), None) if clause else None


def _head(phrase: str) -> str:
    return _PHRASE_END.split(phrase, maxsplit=1)[0]


def _main(clause: str) -> str:
    """A clause without the reason that follows it."""
    return re.split(r"(?i)[,;] | [-\u2014] | (?:because|since|so|as)\b", clause, maxsplit=1)[0]


def _standing(clause: str, before: str) -> Verdict | None:
    """It says that it always holds."""
    henceforth = _HENCEFORTH.search(clause.rstrip(".!?"))
    # In "add an index, we will need it in the future", the order is for today.
    if henceforth and not _TALK_OF_THE_FUTURE.search(clause) and not re.search(r", \w", clause[: henceforth.start()]):
        rest = _opened(clause[henceforth.end() :].lstrip(", "))[1] if henceforth.start() == 0 else clause
        is_order = re.match(rf"(?i){_ADDRESSED}{_VERB}", rest)
        if is_order or (henceforth.start() == 0 and not re.match(r"(?i)in |next", clause)):
            return "rule"
    if not _ALWAYS.match(clause) or re.fullmatch(r"(?i).{0,24} (?:do|say) (?:that|this|it)(?: again)?\W*", clause):
        return None
    is_local = reach.names_one_place(before + clause) or reach.names_code(before + clause)
    if re.search(r"(?i)\bthere\W*$", clause) and not before.strip():
        return "doubtful rule"
    # "We never call this" describes the code as often as it lays down a custom.
    describes = re.match(r"(?i)(?:we|you) (?:always|never)", clause) and (
        reach.points(_main(clause)) or clause[0] in "yY"
    )
    return "doubtful rule" if describes or (is_local and not reach.is_about_the_craft(clause)) else "rule"


def _habit(clause: str, before: str) -> Verdict | None:
    """An order for an occasion that comes again, or for the whole project."""
    whole = before + _main(clause)
    if (
        not re.match(rf"(?i){_ADDRESSED}{_VERB}", clause)
        or re.match(r"(?i)(?:every|each) \w+ \w+s\b", before)
        or _SETTING.match(clause)
        or re.match(r"(?i)(?:wh|how|do|are)\w* (?!not)", clause)
    ):
        return None
    if (
        re.search(r"(?i)\bnot (?:have|need) to\b|\blet me know\b", whole)
        or reach.points(whole)
        or reach.names_code(whole)
    ):
        return None
    if _WHATEVER_COMES_UP.search(whole):
        return "rule"
    has_manner = bool(_MANNER.match(re.sub(rf"(?i)^{_ADDRESSED}", "", clause)))
    recurs = (occasion := _OCCASION.search(whole)) and (
        has_manner or "whenever" in occasion[0].lower() or occasion.start() < len(before) or "sure" in before
    )
    is_local_custom = reach.is_about_the_project(whole) and has_manner and not re.match("(?i)run|check", clause)
    return "rule" if recurs or is_local_custom else None


def _ban(clause: str, before: str) -> Verdict | None:
    if re.fullmatch(r"(?i)no (?:[\w.-]+ ){0,2}[\w.-]+s(?: in \w+(?: \w+)?)?(?:!+|,? (?:please|ever)\W*)", clause):
        return "rule" if reach.is_about_the_craft(clause) else None
    found = _BAN.match(clause)
    main = _main(clause)
    if (
        not found
        or reach.may_be_for_now(main)
        or re.match(r"(?i)(?:we|you) (?:really )?do not (?!want|use|allow|write|commit|push|do\b)", clause)
    ):
        return None
    verb, rest = (found["verb"] or found["shun"]).lower(), found["object"] or found["shunned"]
    if re.fullmatch(_NO_ORDER, verb) and not clause.lower().startswith("stop"):
        return None
    if (_FOR_GOOD.search(main) or re.search(r"(?i), ever\b", clause)) and not reach.points(main):
        # "Don't show the total any more" asks for a change to the program.
        is_a_change = re.search(r"(?i)\bany ?more\b", main) and not reach.is_about_the_craft(main)
        return "doubtful rule" if is_a_change else "rule"
    thing = _head(rest) or rest
    if verb in ("use", "using", "mock", "mocking"):
        thing = re.sub(r"(?i)^the (?=`|database|\S+ (?:library|package|type|module|flag|command)\b)", "", thing)
    # A file or a name that is not to be touched is most often somebody else's for now.
    is_one_thing = re.search(r"`|\w[./]\w", thing) and verb not in ("use", "using", "run", "call", "commit")
    if not reach.is_generic(thing) or reach.points(main) or is_one_thing or _EMPTY_OBJECT.match(thing):
        return None
    # What the speaker will do instead, or wants this once, is a reason of the moment.
    is_of_the_moment = verb in ("running", "run", "ask") or re.search(
        r"(?i)[,;] (?:i(?:'ll| will| only| just)|just|let me)\b", clause
    )
    is_sure = (
        reach.is_about_the_craft(main.split(" and ")[0]) and not is_of_the_moment and not _CONDITIONAL.search(before)
    )
    return "rule" if is_sure else "doubtful rule"


def _custom(clause: str, before: str) -> Verdict | None:
    if re.match(r"(?i)when(?:ever)? i (?:say|type|ask (?:you )?(?:for|to)) ", before) and re.match(_VERB, clause):
        return "rule"
    kind = next((found[1] for pattern in _CUSTOMS if (found := pattern.match(clause))), "")
    is_general = reach.is_generic(kind) and not reach.points(_main(clause)) and not reach.may_be_for_now(clause)
    return "rule" if is_general and reach.is_about_the_craft(kind) else None


def _judgement(clause: str, before: str) -> Verdict | None:
    """A verdict on a way of working, which is a ban by other means."""
    found = _JUDGEMENT.match(clause)
    deed = _main(found[1]) if found else ""
    is_general = not (reach.points(deed) or reach.names_code(deed) or re.search(r"(?i)\bthe\b", deed))
    return "rule" if reach.is_about_the_craft(deed) and is_general and not reach.may_be_for_now(deed) else None


def _choice(clause: str, before: str) -> Verdict | None:
    """One way of working in place of another."""
    if _WHERE.match(clause):
        return "rule"
    found = _CHOICE.match(clause)
    if not found:
        return _means(clause, before)
    said = re.sub(r"(?i)^(we .*) here\b", r"\1", found[0])
    if reach.may_be_for_now(said) or reach.points(before + said) or re.search(r"\b\d{3,}\b", said):
        return None
    if not all(reach.is_generic(_head(found[side])) for side in ("chosen", "other")):
        return None
    return "doubtful rule" if re.search(r"(?i)\bfor the (?!\w+s\b)", said) else "rule"


def _means(clause: str, before: str) -> Verdict | None:
    """What to use, with nothing named to avoid. It lasts if it is a manner, or is for a kind of purpose."""
    found = _MEANS.match(clause)
    if (
        not found
        or reach.may_be_for_now(clause)
        or reach.points(before + clause)
        or clause.lower().startswith("we use")
    ):
        return None
    chosen, purpose = found["chosen"], found["purpose"] or ""
    if _MANNER_NOUN.search(chosen) and (reach.is_generic(purpose) or not purpose):
        return "rule"
    if not reach.is_generic(chosen) or not reach.is_generic(purpose) or len(chosen.split()) > 4:
        return None
    return (
        "rule"
        if found["only"] or re.search(r"(?:[^s]s|ing|ment)$|^(?:all|every|any)", _head(purpose))
        else "doubtful rule"
    )


def _duty(clause: str, before: str) -> Verdict | None:
    """What every thing of a kind must be. Said of one thing, it is a specification."""
    found = _DUTY.match(clause)
    if not found or reach.points(_main(clause)) or reach.names_code(clause) or _CONDITIONAL.search(before):
        return None
    subject = found["subject"].strip()
    if re.search(r"(?i)^ ?not be .*\bever\b", clause[found.end() :]) and not re.search(
        r"(?i)\b(?:i|we|you)\b", subject
    ):
        return "rule"
    if not found["always"] and (reach.may_be_for_now(clause) or re.fullmatch(r"\w+\W*", clause[found.end() :])):
        return None
    if re.search(r"(?i)\b(?:i|we|you|there|they|which|what|who|how|why|if|when|is|are|think|\w+ly)\b", subject):
        return None
    is_a_kind = re.match(r"(?i)(?:all|every|each|any)\b", subject) or (
        reach.is_generic(subject) and subject.endswith("s")
    )
    is_craft = reach.is_about_the_craft(subject)
    return (
        "rule"
        if (found["always"] and (is_a_kind or is_craft)) or (is_a_kind and is_craft and "need" not in found[0])
        else None
    )


def _reminder(clause: str, before: str) -> Verdict | None:
    """Nobody is reminded of what is new, so a reminder of a way of working shows that it stands."""
    main = _main(clause)
    if not _REMINDING.search(before) or not re.match(_VERB, clause) or len(main.split()) < 2:
        return None
    if reach.points(main) or reach.names_code(main) or reach.may_be_for_now(main):
        return None
    is_of_a_kind = reach.is_generic(_head(main.partition(" ")[2]))
    return "rule" if reach.is_about_the_craft(main) and is_of_a_kind else "doubtful rule"


def _liking(clause: str, before: str) -> Verdict | None:
    found = _LIKING.match(clause)
    if not found or (found["would"] and re.search(r"(?i)\b(?:until|yet|first)\b", clause)):
        return None
    # "I prefer it when ..." and "I prefer to ..." go on to say what.
    thing = re.sub(r"(?i)^(?:it (?:when|if) (?:you )?|that you |you (?:to )?|to (?:have |see )?)", "", found["object"])
    if (
        len(thing.strip(".!)")) < 2
        or reach.points(_main(thing))
        or reach.names_code(thing)
        or re.match(r"(?i)(?:how|what|where|your)\b", thing)
    ):
        return None
    is_a_kind = reach.is_generic(_head(thing)) or bool(re.match(r"(?i)my\b", thing))
    if found["mild"]:
        # What somebody would like is a need, and what they like may be a hobby.
        compares = re.search(r"(?i)\b(?:better|more than|over)\b", thing)
        if found["would"] or not is_a_kind or clause.lower().startswith("we"):
            return None
        return (
            "preference"
            if compares or reach.is_about_the_craft(thing)
            else None
            if "want" in found["mild"]
            else "doubtful preference"
        )
    return (
        "preference"
        if is_a_kind or found["firm"] or (not found["would"] and reach.is_about_the_craft(thing))
        else "doubtful preference"
    )
