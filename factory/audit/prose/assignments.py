"""Which criteria a mail hands to its reader, as against those that it only mentions."""

import re
from collections.abc import Collection, Mapping

from factory.audit.prose.clauses import NEGATION, named, sentences_of, teammates_in

_ITEM = re.compile(r"\s*(?:[-*+|\u2022]|\d+[.)])?[\s*`]*\[[\w-]+\]")
_SOMEONE_ELSES = re.compile(
    r"\b(?:context|fyi|information|reference|background|already|other (?:half|piece|builder|part)|some(?:one|body)|"
    r"elsewhere|separately|in parallel|later|after|once|depends?|builds? on|relies|leave|ignore|skip)\b"
)
_REQUEST = re.compile(r"\b(?:take|build|implement|do|handle|add|cover|fix|yours?|you)\b")


def assigned_in(body: str, wordings: Mapping[str, str], others: Collection[str]) -> dict[str, bool]:
    """The criteria that a mail assigns, each with whether that is clear. `others` could be meant instead."""
    listed: list[str] = []
    in_passing: dict[str, bool] = {}
    is_list_for_others = False
    for line in filter(str.strip, body.replace("\u2019", "'").split("\n")):
        if item := _ITEM.match(line):
            criteria = named(item[0], wordings)
            remark = line[item.end() :].replace(wordings[criteria[0]], "") if criteria else ""
            if not is_list_for_others and not _is_handed_elsewhere(remark, others):
                listed += criteria
            continue
        sentences = sentences_of(line.strip())
        lead_in = re.split(r"; |, (?:so|and|but) ", sentences[-1])[-1]
        is_list_for_others = lead_in.rstrip("* ").endswith(":") and _is_for_others(lead_in, others)
        for clause in (clause for sentence in sentences for clause in re.split(r"; |, (?:but|while) ", sentence)):
            # An id is made of words too.
            words = re.sub("|".join(map(re.escape, wordings)), "", clause)
            if not _is_for_others(words, others):
                in_passing |= dict.fromkeys(named(clause, wordings), bool(_REQUEST.search(words.lower())))
    # Beside a list of criteria, one that is named in a sentence needs a request to count.
    beside = {name: is_asked for name, is_asked in in_passing.items() if is_asked or not listed}
    return beside | dict.fromkeys(listed, True)


def _is_for_others(clause: str, others: Collection[str]) -> bool:
    lowered = clause.lower()
    return bool(teammates_in(clause, others) or NEGATION.search(lowered) or _SOMEONE_ELSES.search(lowered))


def _is_handed_elsewhere(remark: str, others: Collection[str]) -> bool:
    """Whether what is added to a listed criterion gives it to someone else. Its wording may hold any word."""
    return len(remark.split()) <= 8 and bool(teammates_in(remark, others) or "not yours" in remark.lower())
