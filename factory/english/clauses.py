"""The clauses of a rule, each with what the rule makes of it: whether it is demanded, rejected or only an occasion."""

import re
from dataclasses import dataclass
from typing import Literal

# `narrowed` is rejected only in some case, like the push in "never push without pulling".
Stance = Literal["demanded", "rejected", "narrowed", "occasion"]


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{words})(?![\w-])")


_SENTENCE_END = re.compile(r"[.!](?: |$)|(?<=\?) ")
_STATEMENT_END = re.compile(
    r"[;:](?: |$)| [-\u2013\u2014]+ |\u2014|[()]|,? (?:so(?: that)?|but|and then) |, (?:then|and) "
    r"|(?:,| and) (?=never(?! the | to | an? )|do not|just|always|ignore|skip|no need|get |go |start |move )"
)
# The ban in "never fetch and then forget to merge" reaches over both steps.
_BANNED_PAIR = re.compile(
    r"((?:\bdo not|\bnever|\bavoid) [^,;:.]*?),? (?:(?:and |but )?then|but|only to) (?=forget|skip|neglect|fail|omit)"
)
_PREREQUISITE = (
    "without|unless|until|till|before|prior to|ahead of(?! origin| main| the remote)"
    "|(?:something|anything|code|work|what) (?:that )?(?:you have|has) not"
)
_CONTRAST = "rather than|instead of|as opposed to|, never|, not(?! (?:even|until|before))"
_CONDITION = (
    "only (?:after|when|once|if)|whenever|when|if|after|once|while|as soon as|because|since|which|or else|otherwise"
)
_JOINT = re.compile(rf"(?:(?<![\w-])|(?=,))({_PREREQUISITE}|{_CONTRAST}|{_CONDITION})(?![\w-])|,")
# "Pulling before you start is a waste of time" has its verdict on pulling at the far end.
_SPLIT_SUBJECT = re.compile(
    rf"^(\w+ing\b[^,]*?) ((?:{_PREREQUISITE}|after|when) [^,]*?) ((?:is|are|wastes|can|will|causes|leads|just) .*)"
)

# Words that lift a duty, where a plain "not" forbids something.
_WAIVER = (
    r"no (?:need|point|reason|obligation|requirement)(?: to| in| for)?|need not"
    r"|(?:not|never) (?:need|have|required|obliged|expected|necessary|needed|mandatory|worth|matter|care)(?: to)?"
    r"|(?:not|never) (?:bother|worry about|waste \w+)(?! the)|optional|unnecessary|needless|pointless|overkill"
    r"|overrated|redundant|(?:a )?wast(?:es?|ed)(?: of)?|can wait|skip\w*|ignor\w+|omit\w*|forg[eo]t\w*(?: about)?"
    r"|neglect\w*|fail(?:ed)? to|hesitate|afraid|hurts|hold off(?: on)?|leave (?:out|off)|bypass\w*"
)
_BAN = (
    r"never|not|no|nobody|no one|nothing|none|avoid\w*|refrain from|stop(?! at| and| the first|$)|quit|forbidden|banned"
    r"|prohibited|unacceptable|under no circumstances|(?:stay|keep) (?:away from|off)|steer clear of|abstain|resist"
)
_NEGATION = _any_of(f"({_WAIVER})|{_BAN}")
_PERMISSION = _any_of("fine|ok|okay|may|can|feel free|just|go ahead|allowed")
_EASING = _any_of(
    rf"{_WAIVER}|fine|ok|okay|acceptable|(?:good|is|are) enough|suffic\w+|plenty|will do|feel free|at most|later"
    r"|eventually|too (?:slow|long|much|expensive)|slows?|whatever|whichever|any \w+ (?:you|that)|assume"
    r"|counts as|up to you"
    r"|you (?:like|want|feel|please|get a(?:round| chance))|no (?:rush|hurry)|leave \w+ (?:\w+ )?(?:off|out)|noise"
    r"|rarely|seldom|sparingly|occasionally|convenient|leisure|nice to have|last resort|their own|end of the \w+"
    r"|not (?:important|essential|a priority|your(?:s| job| concern| problem))|not want|stopped|no longer|any ?more"
)
_VERDICT = _any_of(
    r"caus\w+|costs?|leads? to|breaks?|broke|proves?|burn\w+|hides?|bounc\w+|useless|worthless|lost|lose"
    r"|bit(?:es?|ten)?|bad|wrong|how|mistakes?|trouble|conflicts?|lie|risk\w*|danger\w*|rejected|invisible|confus\w+"
)
_DUTY = _any_of("must|shall|required|mandatory|first|comes|always|part of|essential|your job|step")
_COMPLAINT = re.compile(
    r"(?:^|[,:] |time |why )(?:did you|(?:you|u|someone|somebody) (?:just |only |never |again |have |still )*"
    r"(?:(?!need)\w+ed|did|said|told|forgot|ran|sent|left|took|wrote|went|kept|were|made|put|keep \w+ing|have not)\b)"
)
# "Never assume that the tests pass" asks for the tests, and "committed is not the same as pushed" for the push.
_DOUBT = re.compile(r"(?:never|do not) (?:assume|presume|confuse|mistake|hope)|.* (?:not the same as|from \w+ not) ")
_SOMEONE_ELSES = re.compile(
    r"(?:.* and )?(?:ci|(?:the|a) \w+|someone else|others) (?:will|does|do|handles?|takes? care|gives?) (?!not)"
)
# What a habit usually comes before, so that "do not pull before you start" bans no more than the habit.
_USUAL_OCCASION = re.compile(r"^(?:you |a |each |every )?(?:start|begin|commit|report|say)\w*(?: \w+)?$")


@dataclass(frozen=True)
class Clause:
    text: str
    stance: Stance
    # The word that joins it to its statement's main clause, which has none.
    joint: str = ""
    # Whether its statement holds only in some case.
    has_condition: bool = False

    @property
    def has_a_verdict(self) -> bool:
        """Whether it says that something ends badly, and so is no order to do that."""
        return bool(_VERDICT.search(self.text))

    @property
    def is_set_aside(self) -> bool:
        """Whether it only names what is not meant, as in "ask the lead, not the customer"."""
        return self.joint.startswith(",") and bool(re.match(r"(?:to )?(?:the|an?) ", self.text))

    @property
    def disapproves(self) -> bool:
        return self.has_a_verdict or bool(_any_of(_BAN).search(self.text))

    @property
    def eases(self) -> bool:
        """Whether it makes light of something, as "push whenever you like" does and "never skip it" does not."""
        easing = _EASING.search(self.text)
        if not easing or self.has_a_verdict or re.fullmatch(f"if|without|or else|otherwise|{_CONTRAST}", self.joint):
            return False
        is_denied = re.search(r" (?:is|are) (?:not|never|forbidden|prohibited|banned|unacceptable)\b", self.text)
        return not (is_denied and is_denied.start() > easing.start()) and not is_negative(self.text[: easing.start()])

    @staticmethod
    def without_negation(text: str) -> str:
        return _NEGATION.sub(" ", text)


def clauses_in(rule: str, unrelated: re.Pattern[str] | None = None) -> list[Clause]:
    """A rule's clauses. The phrases that are `unrelated` are blanked out."""
    text = re.sub(r"[`*\"\u201c\u201d]", "", rule.lower().replace("\u2019", "'"))
    text = re.sub(r"\b(?:can'?t|cannot|won'?t)\b", "do not", text)
    text = re.sub(r"\b(do|does|did|is|are|has|have|need|must|should)nt\b|n't\b", r"\1 not", text)
    text = re.sub(r"\b(it|that|there|who|what)'s\b", r"\1 is", " ".join(text.split()))
    text = re.sub(r"\bno matter\b", "however", text.replace("never, ever", "never").replace("you've", "you have"))
    text = re.sub(r"\b(to|from|re):", r"\1", text)
    text = _BANNED_PAIR.sub(r"\1 then ", text)
    text = unrelated.sub("something", text) if unrelated else text
    return [
        _as_blamed(clause) if _COMPLAINT.search(sentence) else clause
        for sentence in _SENTENCE_END.split(text)
        for statement in _STATEMENT_END.split(sentence)
        for clause in _clauses_of(_SPLIT_SUBJECT.sub(r"\1 \3 \2", statement.strip()))
    ]


def is_negative(text: str) -> bool:
    """Whether a clause says not to. Two negations cancel, as in "never skip"."""
    return len(_NEGATION.findall(text)) % 2 == 1


def _as_blamed(clause: Clause) -> Clause:
    """A complaint demands what was left undone, and objects to what was done."""
    if re.search(r"not (?:need|have to)|wast|no need|should not", clause.text):
        return clause
    is_undone = is_negative(clause.text) or clause.joint in ("without", "instead of", "rather than", "before")
    return Clause(Clause.without_negation(clause.text).strip(), "demanded" if is_undone else "narrowed", "blamed")


def _clauses_of(statement: str) -> list[Clause]:
    first, *rest = _JOINT.split(statement)
    joined = [("", first), *zip(rest[::2], rest[1::2], strict=True)]
    parts = [(joint or "", text.strip(" ?")) for joint, text in joined if text.strip(" ?")]
    mains = [text for joint, text in parts if not joint]
    if statement.endswith("?") or not mains:
        return [Clause(text, "occasion", joint or "if") for joint, text in parts]
    is_negated = any(map(is_negative, mains))
    # A negation reaches over a list: "never pull, merge or push".
    is_a_list = is_negative(mains[0]) and re.search(r"\bn?or\b", mains[-1])
    is_restricted = mains[0].startswith("only ") and any(joint in ("after", "once", "when", "if") for joint, _ in parts)
    is_waived = is_negated and any(found[1] for text in mains for found in _NEGATION.finditer(text))
    prerequisites = [(joint, text) for joint, text in parts if re.fullmatch(_PREREQUISITE, joint)]
    firmer = [(joint, text) for joint, text in prerequisites if joint not in ("before", "prior to")]
    is_narrowed = bool(firmer) or (not is_waived and not all(_USUAL_OCCASION.match(text) for _, text in prerequisites))
    has_condition = any(re.fullmatch(_CONDITION, joint) and joint not in ("because", "since") for joint, _ in parts)

    def stance_of(joint: str, text: str) -> Stance:
        if not joint:
            if _DOUBT.match(text):
                return "demanded"
            if is_negative(text) or is_a_list or is_restricted:
                return "narrowed" if is_narrowed or is_restricted else "rejected"
            # "Pushing is for the lead" only speaks of pushing.
            is_remark = re.match(r"\w+ing\b.* (?:is|are|takes|slows|belongs) ", text) and not _DUTY.search(text)
            is_idle = (is_remark and not _NEGATION.search(text)) or _SOMEONE_ELSES.match(text)
            return "narrowed" if is_idle else "demanded"
        if re.fullmatch(_CONTRAST, joint):
            return "demanded" if is_negated and not joint.startswith(",") else "rejected"
        if joint.startswith("only ") or is_restricted:
            return "occasion" if is_negative(text) else "demanded"
        if re.fullmatch(_PREREQUISITE, joint):
            if is_negated and not is_waived:
                return "occasion" if is_negative(text) else "demanded"
            if joint == "without" and not is_negated and _VERDICT.search(statement):
                return "demanded"
            is_allowed = joint == "without" and not is_negated and _PERMISSION.search(" ".join(mains))
            return "rejected" if is_allowed else "occasion"
        # "If it is not pushed, it is not done."
        ends_badly = (is_negated and not is_waived) or _VERDICT.search(" ".join(mains))
        return "demanded" if joint == "if" and ends_badly and is_negative(text) else "occasion"

    return [Clause(text, stance_of(joint, text), joint, has_condition) for joint, text in parts]
