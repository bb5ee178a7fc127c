"""The person's word on a lesson: accept it, accept it in other words, or reject it."""

from collections.abc import Sequence
from dataclasses import replace

from factory.errors import BadInput
from factory.memory.files.verdicts import Verdict
from factory.memory.lessons import LESSON_KINDS, Claim, Item
from factory.memory.memory import Memory
from factory.memory.store import compare, forgetting, worth
from factory.memory.store.forgetting import save_reviews
from factory.memory.store.reviewed import is_about
from factory.memory.store.transaction import ItemRow, Transaction
from factory.memory.teaching import as_step, tidy


def waiting(memory: Memory, also_active: bool = False) -> list[Item]:
    """The tentative lessons, and if asked the learned ones in use that have had no review."""
    given = memory.folder.verdicts()

    def is_unreviewed(item: Item) -> bool:
        claim = Claim(item.kind, item.text, (), item.person, item.steps)
        return bool(item.sources) and not any(is_about(verdict, claim, item.owner or "") for verdict in given)

    return [
        item
        for item in memory.items(LESSON_KINDS)
        if item.status == "tentative" or (also_active and item.status == "active" and is_unreviewed(item))
    ]


def lesson(memory: Memory, id_or_name: str) -> Item:
    """The item of that id or name, if it is one that can be reviewed."""
    item = memory.item(id_or_name)
    place, tx = f"{memory.path}: {item.id}", Transaction(memory.db, memory.folder)
    if item.kind not in LESSON_KINDS:
        raise BadInput(f"{place}: only skills, rules and preferences are reviewed; `memory forget` removes any item")
    if not item.sources or any(map(tx.is_edited, tx.find("id = ?", item.id))):
        raise BadInput(f"{place}: you wrote or edited this skill's file; change it there, or `memory forget` it")
    return item


def accept(memory: Memory, id_or_name: str, text: str | None = None, steps: Sequence[str] | None = None) -> Item:
    """Puts a lesson into use, with a new text or new steps if given. Returns the item that now holds it."""
    item = lesson(memory, id_or_name)
    with memory.writing() as tx:
        (known,) = tx.find("id = ?", item.id)
        claim = _reworded(item, text, steps)
        is_edit = (claim.text, claim.steps) != (item.text, item.steps)
        _note(tx, known, "accepted", claim if is_edit else None)
        held = known if known.status == "active" and not is_edit else _learn_again(tx, known, claim)
    return memory.item(held.id)


def reject(memory: Memory, id_or_name: str) -> Item:
    """Takes a lesson out of use for good, and brings back what it had replaced."""
    item = lesson(memory, id_or_name)
    with memory.writing() as tx:
        (known,), source = tx.find("id = ?", item.id), item.sources[-1]
        _note(tx, known, "rejected")
        tx.end(known, "removed", "rejected in review", source)
        # Under its key, a removed skill would bar every other remedy for its error.
        tx.db.execute("UPDATE items SET key = '' WHERE n = ?", (known.n,))
        replaced = "n IN (SELECT item FROM revisions WHERE reason = ?) AND status = 'superseded'"
        for old in tx.find(replaced, f"superseded by {known.id}") if known.status == "active" else ():
            old = tx.save(replace(old, status="active", valid_to=""))
            tx.record(old, "added", "what replaced it was rejected", source)
    return memory.item(item.id)


def _reworded(item: Item, text: str | None, steps: Sequence[str] | None) -> Claim:
    if steps is not None and item.kind != "skill":
        raise BadInput(f"{item.id}: only a skill has steps")
    new_text = item.text if text is None else tidy(text)
    new_steps = item.steps if steps is None else tuple(as_step(step) for step in map(tidy, steps) if step)
    if not new_text or (item.kind == "skill" and not new_steps):
        raise BadInput(f"{item.id}: a lesson needs a text, and a skill at least one step")
    sources = tuple(replace(source, project=item.project) for source in item.sources)
    return Claim(item.kind, new_text, sources, item.person, new_steps)


def _note(tx: Transaction, known: ItemRow, verdict: str, edited: Claim | None = None) -> None:
    fields = {"verdict": verdict, "kind": known.kind, "owner": known.owner, "person": known.person, "text": known.text}
    wording = {"new_text": edited.text, "new_steps": list(edited.steps)} if edited else {}
    new = Verdict.model_validate({**fields, "steps": list(known.detail.steps), **wording})
    tx.verdicts = (*(earlier for earlier in tx.verdicts if earlier != new), new)
    save_reviews(tx)


def _learn_again(tx: Transaction, known: ItemRow, claim: Claim) -> ItemRow:
    """The lesson goes the way of any claim, as it would in a rebuild, so that it meets its rivals."""
    claim, detour = replace(claim, tried=tuple(known.detail.tried)), worth.detour_of(tx.db, known.n)
    if known.status == "tentative":
        forgetting.erase(tx, known)
    elif known.status == "active":
        tx.end(known, "superseded", forgetting.EDITED, claim.sources[-1])
    # The same words from the same place have the same id, so an ended item of this wording has to make way.
    for twin in tx.find("id = ? AND status != 'active'", tx.id_for(claim, known.owner)):
        forgetting.erase(tx, twin)
    forgetting.tell_readers(tx.db)
    held = compare.apply(tx, claim, known.owner)
    if not held:
        cause = "it was forgotten or deleted, or a better established skill has its trigger; reject that one first"
        raise BadInput(f"{tx.folder.path}: {known.id} cannot be put into use: {cause}")
    if known.status == "active":
        tx.link(held, "supersedes", known)
    worth.note_detour(tx.db, held.n, detour)
    return held
