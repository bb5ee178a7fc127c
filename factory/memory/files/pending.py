"""The SKILL.md and AGENTS.md files that are waiting to be written, kept in the table `outbox`.

A file is queued in the transaction that calls for it, and written after the commit. So a crash loses none.
"""

import sqlite3
from dataclasses import replace

from factory.memory.files import rules, skills
from factory.memory.files.folder import Folder, home_of
from factory.memory.store.transaction import ItemRow, Transaction, sources_of
from factory.transcript.text import digest

_SOURCES_IN_SKILL = 4


def queue_changes(tx: Transaction) -> None:
    """Queues the files that this transaction's changes call for."""
    for n in dict.fromkeys(n for n, change in tx.changes if change.kind == "skill"):
        for skill in tx.find("n = ?", n):
            queue_skill(tx, skill)
    owners = (change.owner or "" for _, change in tx.changes if change.kind in ("rule", "preference"))
    # A second project's coming puts a label on the first's rules.
    for owner in dict.fromkeys((*owners, *([""] if tx.has_new_project else []))):
        queue_rules(tx, owner)


def queue_rules(tx: Transaction, owner: str) -> None:
    file = home_of(owner) + rules.FILE
    before = tx.folder.read(file) or ""
    if (after := rules.with_learned(before, rules.learned(tx.db, [owner]))) != before:
        queue(tx, file, after)


def queue(tx: Transaction, file: str, content: str | None) -> None:
    """Queues a file to be written, or with no content to be deleted."""
    tx.db.execute("INSERT OR REPLACE INTO outbox VALUES (?, ?)", (file, content))


def has_files(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM outbox").fetchone())


def write_files(db: sqlite3.Connection, folder: Folder) -> None:
    for file, content in db.execute("SELECT * FROM outbox ORDER BY path").fetchall():
        folder.write(file, content)
        db.execute("DELETE FROM outbox WHERE path = ?", (file,))


def queue_skill(tx: Transaction, skill: ItemRow) -> None:
    detail = skill.detail
    if tx.is_edited(skill) or tx.is_deleted(skill):
        return
    if skill.status != "active":
        if detail.written:
            queue(tx, detail.file, None)
            tx.save(replace(skill, detail=replace(detail, written="")))
        return
    sources = sources_of(tx.db, skill.n, _SOURCES_IN_SKILL)
    markdown = skills.render(skill.id, skill.name, skill.text, detail.steps, detail.tried, sources)
    if digest(markdown) != detail.written:
        queue(tx, detail.file, markdown)
        tx.save(replace(skill, detail=replace(detail, written=digest(markdown))))
