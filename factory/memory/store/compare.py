"""Compare, then apply: a claim is added, merged with what is known, supersedes it, or is dropped."""

import re
from dataclasses import replace
from itertools import count

from factory.memory.files import skills
from factory.memory.files.folder import home_of
from factory.memory.lessons import LESSON_KINDS, RETRACTS, TAKES_BACK, Claim, Source
from factory.memory.store import projects
from factory.memory.store.meaning import CHANGED, meaning_of
from factory.memory.store.retracting import retract
from factory.memory.store.reviewed import as_reviewed
from factory.memory.store.transaction import ItemRow, Transaction, sources_of
from factory.memory.words import terms
from factory.transcript.text import digest

# A number, a path, a quoted or a proper name: a value of which a subject has one at a time.
_LITERAL = re.compile(r"\d|[`/]|\w\.\w|\b[A-Z]")
_SHOWN_STYLE = re.compile(r"Prefers \S+(?: quotes| case)? over (?:no )?\S+(?: quotes| case)?\.")


def apply(tx: Transaction, claim: Claim, owner: str) -> ItemRow | None:
    """The item that now holds the claim, or None if it was dropped."""
    reviewed = as_reviewed(tx.verdicts, claim, owner) if claim.kind in LESSON_KINDS else claim
    if reviewed is None or tx.is_forgotten(claim, owner):
        return None
    claim = reviewed
    if claim.relation in (RETRACTS, TAKES_BACK):
        return retract(tx, claim, owner)
    if claim.kind == "skill":
        return _apply_skill(tx, claim, owner)
    if claim.kind in ("rule", "preference"):
        return _apply_rule(tx, claim, owner)
    if claim.kind == "fact" and claim.subject:
        return _apply_fact(tx, claim, owner)
    key = digest(claim.kind, owner, claim.person, claim.text.casefold())
    same = next((known for known in tx.with_key(key) if known.status == "active"), None)
    return tx.confirm(same, claim.sources) if same else tx.add(claim, owner, key)


def is_retired(tx: Transaction, skill: Claim, owner: str) -> bool:
    """Whether the owner's latest skill for this trigger has retired."""
    return any(known.status == "retired" for known in tx.with_key(_skill_key(skill, owner))[:1])


def _is_in_scope(tx: Transaction, claim: Claim, known: ItemRow) -> bool:
    is_the_persons = claim.kind == known.kind == "preference"
    return is_the_persons or projects.may_replace(tx.db, claim.sources[-1], known.n)


def _skill_key(skill: Claim, owner: str) -> str:
    return digest("skill", owner, skills.trigger_key(skill.text))


def _apply_skill(tx: Transaction, claim: Claim, owner: str) -> ItemRow | None:
    key = _skill_key(claim, owner)
    history = tx.with_key(key)
    if any(known.status == "removed" for known in history):
        return None
    remedy = f"remedy {owner} {skills.remedy_key(claim.steps)}"
    # Another project's skill can be confirmed, but gives way to none.
    active = (k for k in history if k.status == "active" and (_has_steps_of(claim, k) or _is_in_scope(tx, claim, k)))
    current = next(active, None)
    # Another telling of the lesson may have another trigger.
    retold = (k for k in tx.about(remedy, 16) if k.status == "active" and skills.is_one_trouble(claim.text, k.text))
    current = current or next(retold, None)
    if current and tx.is_deleted(current):
        tx.save(replace(current, status="removed"))
        return None
    if claim.needs_review:
        is_known = current or any(k.status == "tentative" and _has_steps_of(claim, k) for k in history)
        return None if is_known else tx.add(claim, owner, key)
    if current and _has_steps_of(claim, current) and not _is_first_proof(claim, current):
        return tx.confirm(current, claim.sources)
    if claim.tentative:
        waiting = next((k for k in history if k.status == "tentative" and _has_steps_of(claim, k)), None)
        if waiting and claim.needs_review:
            tx.cite(waiting, claim.sources)
            return None
        if current or not waiting:
            return None if current else tx.add(claim, owner, key)
        claim = replace(claim, tentative=False)
    if current and (tx.is_edited(current) or not _displaces(claim, current)):
        return None
    new = tx.add(claim, owner, key, file=_free_file(tx, claim.text, owner, current))
    if new:
        tx.file_under(new, [f"skill {new.name}", f"file {new.detail.file}", remedy])
        for waiting in (known for known in history if known.status == "tentative"):
            tx.cite(new, sources_of(tx.db, waiting.n) if _has_steps_of(claim, waiting) else ())
            tx.save(replace(waiting, status="superseded"))
        if current:
            tx.supersede(current, new, claim.sources[-1])
            # The new skill takes over the folder.
            (current,) = tx.find("n = ?", current.n)
            tx.save(replace(current, detail=replace(current.detail, written="")))
        elif history and history[0].status != "active":
            tx.link(new, "supersedes", history[0])
    return new


def _has_steps_of(claim: Claim, known: ItemRow) -> bool:
    return skills.remedy_key(claim.steps) == skills.remedy_key(known.detail.steps)


def _is_first_proof(claim: Claim, known: ItemRow) -> bool:
    """Whether a remedy that was only told has now cured an error. The skill is then reworded for that error."""
    return bool(skills.error_of(claim.text)) and not skills.command_of(known.text)


def _displaces(claim: Claim, current: ItemRow) -> bool:
    """Whether a skill gives way: its steps did not help, it has no record of working, or the claim is shorter."""
    old = set(skills.commands_in(current.detail.steps))
    return (
        _is_first_proof(claim, current)
        or bool(old and old <= set(claim.tried))
        or current.standing <= 1
        or set(claim.steps) < set(current.detail.steps)
    )


def _free_file(tx: Transaction, trigger: str, owner: str, replaced: ItemRow | None) -> str:
    if replaced:
        return replaced.detail.file
    name = skills.name_for(trigger)
    names = (name if n == 1 else f"{name}-{digest(trigger, n)[:4]}" for n in count(1))
    files = (home_of(owner) + skills.path_for(name) for name in names)
    return next(file for file in files if _is_free(tx, file))


def _is_free(tx: Transaction, file: str) -> bool:
    """Whether a new skill may take a file. A retired skill's is free, though deleted only after the transaction."""
    holders = tx.about(f"file {file}")
    if any(known.status == "active" for known in holders):
        return False
    return tx.folder.read(file) is None or any(k.detail.written and not tx.is_edited(k) for k in holders)


def _apply_rule(tx: Transaction, claim: Claim, owner: str) -> ItemRow | None:
    meaning = meaning_of(claim.text)
    scope = digest(owner, claim.person.casefold())[:8]
    key = digest("rule", scope, claim.text.casefold())
    if claim.needs_review:
        # It is filed under no topic, so that no other rule is taken for its second witness.
        if held := next((known for known in tx.with_key(key) if known.status in ("active", "tentative")), None):
            tx.cite(held, claim.sources)
        return held or tx.add(claim, owner, key)
    related = [*tx.with_key(key), *(k for t in meaning.topics for k in tx.about(f"{scope} {t}"))]
    live = list({k.n: k for k in related if k.status in ("active", "tentative")}.values())
    alike = [k for k in live if k.key == key or meaning.agrees_with(meaning_of(k.text))]
    if claim.needs_review and alike:
        return None
    same = next((k for k in alike if k.key == key or not _is_a_paraphrase(tx, k)), None)
    if same and same.status == "tentative" and claim.tentative and _is_resent(tx, claim, same):
        return same
    item = tx.confirm(same, claim.sources) if same else tx.add(claim, owner, key)
    if item and not same:
        tx.file_under(item, [f"{scope} {term}" for term in sorted(meaning.favoured)])
    if item and item.status == "active":
        for old in live:
            if old.n != item.n and old.status == "active" and meaning.overturns(meaning_of(old.text)):
                item = _succeed(tx, old, item, claim.sources[-1]) if _is_in_scope(tx, claim, old) else item
    return item


def _is_a_paraphrase(tx: Transaction, known: ItemRow) -> bool:
    """Whether a waiting rule is in words that nobody said. A witness to most of them does not vouch for the rest."""
    if known.status != "tentative" or _SHOWN_STYLE.fullmatch(known.text):
        return False
    return not any(known.text.casefold() in source.quote.casefold() for source in sources_of(tx.db, known.n, 4))


def _is_resent(tx: Transaction, claim: Claim, known: ItemRow) -> bool:
    """Whether a message was only sent again, as after an interruption. That is no second witness."""
    new = claim.sources[-1]
    return any((s.session, s.run, s.quote) == (new.session, new.run, new.quote) for s in sources_of(tx.db, known.n, 4))


def _apply_fact(tx: Transaction, claim: Claim, owner: str) -> ItemRow | None:
    # "My editor" is a different subject for each speaker.
    speaker = claim.person if claim.subject.lower().startswith("my ") else ""
    key = digest("fact", owner, speaker, sorted(terms(claim.subject)), claim.relation)
    current = [known for known in tx.with_key(key) if known.status == "active"]
    value = terms(claim.value)
    if same := next((known for known in current if terms(known.detail.value) == value), None):
        return tx.confirm(same, claim.sources)
    new = tx.add(claim, owner, key)
    for old in current:
        if new and new.status == "active" and _replaces(claim, old) and _is_in_scope(tx, claim, old):
            new = _succeed(tx, old, new, claim.sources[-1])
    return new


def _replaces(claim: Claim, old: ItemRow) -> bool:
    if claim.relation in ("needs", "limit"):
        return False
    literal = _LITERAL.search(claim.value) and _LITERAL.search(old.detail.value)
    announced = CHANGED.search(claim.text) or CHANGED.search(old.text)
    return bool(literal or announced)


def _succeed(tx: Transaction, old: ItemRow, new: ItemRow, source: Source) -> ItemRow:
    """Lets the later of two items supersede the earlier, in whichever order they were read."""
    if source.is_before(old.valid_from):
        tx.supersede(new, old, replace(source, time=old.valid_from, quote=old.text))
        return replace(new, status="superseded")
    tx.supersede(old, new, source)
    return new
