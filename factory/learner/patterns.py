"""Relations between facts, and the patterns that follow from them.

One fact says that something needs a thing, and another says where that thing is. Together they say what to
check before trying.
"""

import re
from dataclasses import replace

from factory.learner.extract.statements import CREDENTIALS
from factory.memory.files.skills import trigger_for_need
from factory.memory.lessons import Claim
from factory.memory.store import compare
from factory.memory.store.transaction import ItemRow, Transaction, sources_of
from factory.memory.words import terms

_PHRASE_END = re.compile(r"(?i) (?:in|on|for|to|from|with|before|that|which|of|or|and|when|as|at|first)\b")
_ARTICLE = re.compile(r"(?i)^(?:(?:an?|the|our|my|your|some|valid) )+")
# These say what sort of credential it is, not whose.
_GENERIC = frozenset(terms("api access auth authentication authorization bearer valid personal project service"))


def relate(tx: Transaction, fact: ItemRow) -> None:
    relation = fact.detail.relation
    if fact.kind != "fact" or fact.status != "active" or not relation:
        return
    subject = " ".join(sorted(terms(fact.detail.subject)))
    for other in tx.about(f"subject {fact.owner} {subject}", 2):
        if other.n < fact.n and other.status == "active":
            tx.link(fact, "same-subject", other)
    tx.file_under(fact, [f"subject {fact.owner} {subject}"])
    thing = terms(_thing(fact))
    if relation not in ("needs", "at") or not thing:
        return
    tx.file_under(fact, [f"{relation} {fact.owner} {thing[-1]}"])
    for other in tx.about(f"{'at' if relation == 'needs' else 'needs'} {fact.owner} {thing[-1]}", 8):
        need, place = (fact, other) if relation == "needs" else (other, fact)
        if other.status == "active" and _same_thing(tx, need, place):
            tx.link(need, "met-by", place)
            _conclude(tx, need, place)


def _thing(fact: ItemRow) -> str:
    """What a fact needs, or what it gives the place of."""
    phrase = fact.detail.value if fact.detail.relation == "needs" else fact.detail.subject
    return _ARTICLE.sub("", _PHRASE_END.split(phrase)[0])


def _same_thing(tx: Transaction, need: ItemRow, place: ItemRow) -> bool:
    """Whether two facts are about one thing. The billing token does not meet the weather API's need."""
    if not all(re.fullmatch(r"(?:`?[\w-]+`? ?){1,4}", _thing(fact)) for fact in (need, place)):
        return False
    qualifiers = set(terms(place.detail.subject)) - _GENERIC - set(terms(_thing(place))[-1:])
    # A refused command seldom names its service, but the talk around it does.
    around = _up_to(tx, need) if qualifiers and need.detail.subject.startswith("`") else [need]
    return not qualifiers or any(qualifiers.intersection(terms(item.text)) for item in around)


def _up_to(tx: Transaction, fact: ItemRow) -> list[ItemRow]:
    """The last items of the fact's session, up to its message. Summaries fall where segments do, and are left out."""
    (source,) = sources_of(tx.db, fact.n, 1)
    latest = """SELECT item FROM evidence CROSS JOIN items ON n = item
        WHERE evidence.session = ? AND message <= ? AND kind != 'summary' ORDER BY message DESC, item DESC LIMIT 40"""
    return tx.find(f"n IN ({latest})", tx.session(source), source.message)


def _conclude(tx: Transaction, need: ItemRow, place: ItemRow) -> None:
    """Draws a pattern from two facts. One about a credential also becomes a skill, so that sessions start with it."""
    thing, user = _thing(need), re.sub(r"^(The|Our|An?)\b", lambda m: m[0].lower(), need.detail.subject)
    sources = tuple(sources_of(tx.db, fact.n, 1)[0] for fact in sorted((need, place), key=lambda k: k.n))
    check = f"Check for the {thing} before trying {user}"
    pattern = Claim("pattern", f"{check}. {place.text}", sources)
    claims = [pattern]
    if re.search(rf"(?i)(?:{CREDENTIALS})\W*$", thing):
        step = f"Check for the {thing} first. {place.text}"
        claims.append(replace(pattern, kind="skill", text=trigger_for_need(user, thing), steps=(step,)))
    for claim in claims:
        if drawn := compare.apply(tx, claim, need.owner):
            tx.link(drawn, "drawn-from", need)
            tx.link(drawn, "drawn-from", place)


def withdraw(tx: Transaction, fact: ItemRow, claim: Claim) -> None:
    """Ends what was drawn from the facts that `fact` replaced."""
    replaced = "SELECT target FROM links WHERE item = ? AND relation = 'supersedes'"
    drawn = f"SELECT item FROM links WHERE target IN ({replaced}) AND relation = 'drawn-from'"
    for conclusion in tx.find(f"n IN ({drawn}) AND status = 'active'", fact.n):
        tx.end(conclusion, "superseded", "a fact behind it changed", claim.sources[-1])
