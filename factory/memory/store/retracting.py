"""Taking something back. It ends under every kind that it was stored as, and stays on record."""

import re

from factory.english.permissions import permitted_by
from factory.memory.files.skills import commands_in
from factory.memory.lessons import RETRACTS, TAKES_BACK, Claim
from factory.memory.store import projects
from factory.memory.store.meaning import content_of, meaning_of
from factory.memory.store.transaction import ItemRow, Transaction
from factory.memory.words import terms

_KINDS = "('rule', 'preference', 'fact', 'decision', 'correction', 'skill')"
_LIVE = f"kind IN {_KINDS} AND status IN ('active', 'tentative') AND owner = ?"
# So that a retraction costs the same in a memory of any size.
_MAX_MATCHES = 500
_AFTER_THE_BAN = re.compile(r"(?i)\b(?:because|since)\b|[,;] (?:it|they|always)\b")
_MORE_THAN_ONE = re.compile(r"(?i)\b(?:and|n?or|without|unless|until|before)\b")
_FOR_GOOD = re.compile(r"(?i)\b(?:longer|any ?more|stop|stopped|never ?mind)\b")


def retract(tx: Transaction, claim: Claim, owner: str) -> ItemRow | None:
    """The item that holds the retraction. One that finds nothing to end is not kept."""
    named = _named(tx, claim, owner) if claim.value else _said_at(tx, claim, owner)
    ended = [item for item in named if _may_end(claim, item) and not (item.kind == "skill" and tx.is_edited(item))]
    ended = [i for i in ended if i.kind == "preference" or projects.may_retract(tx.db, claim.sources[-1], i.n)]
    new = tx.add(claim, owner, "") if ended else None
    if new:
        for item in ended:
            tx.supersede(item, new, claim.sources[-1])
    return new


def _said_at(tx: Transaction, claim: Claim, owner: str) -> list[ItemRow]:
    """What rests on the first source alone."""
    meant = claim.sources[0]
    here = "n IN (SELECT item FROM evidence WHERE session = ? AND message = ?) AND standing = 1"
    return tx.find(f"{here} AND {_LIVE} AND kind != 'skill' ORDER BY n", tx.session(meant), meant.message, owner)


def _named(tx: Transaction, claim: Claim, owner: str) -> list[ItemRow]:
    topic = content_of(claim.value)
    if not topic:
        return []
    matches = "n IN (SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY rowid DESC LIMIT ?)"
    found = tx.find(f"{matches} AND {_LIVE} ORDER BY n", " ".join(f'"{t}"' for t in sorted(topic)), _MAX_MATCHES, owner)
    return [item for item in found if _is_about(claim, topic, item)]


def _is_about(claim: Claim, topic: frozenset[str], item: ItemRow) -> bool:
    if permitted_by(claim.text) == claim.value:
        return item.kind in ("rule", "preference") and _bans(
            item.text, topic, claim.text.lower().startswith("actually")
        )
    if item.kind == "skill":
        # One word ends a skill only if it is the program that is no longer used.
        programs = {term for command in commands_in(item.detail.steps) for term in terms(command.split()[0])}
        is_given_up = bool(_FOR_GOOD.search(claim.text)) and topic <= programs
        return is_given_up or (len(topic) > 1 and topic <= set(terms(" ".join(item.detail.steps))))
    meaning = meaning_of(re.split(r"\b(?:because|since)\b", item.text)[0])
    if item.detail.relation in (RETRACTS, TAKES_BACK):
        return False
    # "The build is not green" denies a fact at most. It does not lift "keep the build green".
    if item.kind != "fact" and meaning_of(claim.text).negated and not _FOR_GOOD.search(claim.text):
        return False
    # "Forget what I said about X" ends whatever was said. "We no longer use X" agrees with a ban on X.
    if not meaning_of(claim.text).negated or "rule" in terms(claim.text):
        return True
    return not meaning.negated and topic <= meaning.favoured and 3 * len(topic) >= len(meaning.favoured)


def _bans(rule: str, topic: frozenset[str], is_second_thought: bool) -> bool:
    """Whether a rule bans this and little else. Leave to deploy does not lift "never deploy on Fridays"."""
    ban = _AFTER_THE_BAN.split(rule)[0]
    meaning = meaning_of(ban)
    banned = meaning.favoured if meaning.negated or ban.lower().startswith("no ") else meaning.rejected
    is_all = topic == banned
    is_most = 3 * len(topic) >= 2 * len(banned) or (is_second_thought and 2 * len(topic) >= len(banned))
    return is_all or (topic < banned and is_most and not _MORE_THAN_ONE.search(ban))


def _may_end(claim: Claim, item: ItemRow) -> bool:
    """Only its giver takes an instruction back, and nobody takes back what is said only later."""
    if claim.sources[-1].is_before(item.valid_from):
        return False
    is_own = item.person.casefold() == claim.person.casefold()
    if item.kind in ("rule", "preference", "correction"):
        return is_own
    # The agent's word does not outweigh the person's, nor a remedy that was seen to work.
    return is_own or claim.relation == RETRACTS
