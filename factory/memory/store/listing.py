"""Reading a memory out: its items with their history, and the skills that only its files hold."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import replace

from factory.errors import BadInput, unknown
from factory.memory.files import skills
from factory.memory.files.folder import Folder
from factory.memory.files.skills import SkillFile
from factory.memory.lessons import Item, Link, Revision, Source, Use
from factory.memory.store import projects
from factory.memory.store.transaction import ItemRow, Transaction, find_items, sources_of
from factory.transcript.text import one_line


def items(db: sqlite3.Connection, folder: Folder, kinds: Collection[str] | None) -> list[Item]:
    files = folder.skills()
    wanted = f"kind IN ({', '.join('?' * len(kinds))})" if kinds is not None else "TRUE"
    found = [_as_filed(db, row, files) for row in find_items(db, f"{wanted} ORDER BY n", *kinds or ())]
    if kinds is None or "skill" in kinds:
        ids = {item.id for item in found}
        found += [_from_file(skill) for skill in files.values() if skill.id not in ids]
    return found


def item(db: sqlite3.Connection, folder: Folder, id_or_name: str) -> Item:
    """The item with an id or a name. Of several skills with one name, it is the latest that is active."""
    if rows := rows_named(Transaction(db, folder), id_or_name):
        return _as_filed(db, max(rows, key=lambda known: (known.status == "active", known.n)), folder.skills())
    if files := files_named(folder, id_or_name):
        return _from_file(next(iter(files.values())))
    names = {skill.name for skill in folder.skills().values()}
    cause = unknown("item or skill", id_or_name, names) if names else f"unknown item {id_or_name!r}"
    raise BadInput(f"{folder.path}: {cause}\n`factory recall` and `factory memory list` print ids")


def active_counts(db: sqlite3.Connection) -> dict[str, int]:
    return dict(map(tuple, db.execute("SELECT kind, count(*) FROM items WHERE status = 'active' GROUP BY kind")))


def rows_named(tx: Transaction, id_or_name: str) -> list[ItemRow]:
    name = one_line(id_or_name)
    return tx.find("id = ?", name) or tx.about(f"skill {name}", limit=-1)


def files_named(folder: Folder, id_or_name: str) -> dict[str, SkillFile]:
    return {file: skill for file, skill in folder.skills().items() if id_or_name in (skill.id, skill.name)}


def _as_filed(db: sqlite3.Connection, known: ItemRow, files: Mapping[str, SkillFile]) -> Item:
    """An item as it now stands. An active skill's file has the last word: a person may have edited or deleted it."""
    stored = _from_row(db, known)
    if known.kind != "skill" or known.status != "active":
        return stored
    file = files.get(known.detail.file)
    return replace(stored, text=file.description) if file else replace(stored, status="removed")


def _from_file(skill: SkillFile) -> Item:
    steps = tuple(skills.steps_in(skill.markdown).splitlines())
    return Item(skill.id, "skill", skill.description, skill.owner, "", "active", 1, "", "", skill.name, steps)


def _from_row(db: sqlite3.Connection, known: ItemRow) -> Item:
    def history(table: str) -> list[tuple[sqlite3.Row, Source]]:
        query = f"SELECT * FROM {table} JOIN sessions ON session = n WHERE item = ? ORDER BY {table}.rowid"
        rows = db.execute(query, (known.n,))
        return [(r, Source(r["name"], r["message"], "", r["time"], r["run"], r["agent"])) for r in rows]

    linked = "SELECT relation, id FROM links JOIN items ON target = n WHERE item = ? ORDER BY n"
    return Item(
        known.id,
        known.kind,
        known.text,
        known.owner or None,
        known.person,
        known.status,
        known.standing,
        known.valid_from,
        known.valid_to,
        known.name,
        tuple(known.detail.steps),
        sources_of(db, known.n),
        tuple(Revision(row["change"], row["reason"], source) for row, source in history("revisions")),
        tuple(Use(source, row["outcome"]) for row, source in history("uses")),
        tuple(Link(*row) for row in db.execute(linked, (known.n,))),
        json.loads(known.detail.value) if known.kind == "summary" else {},
        "" if known.kind == "preference" else projects.project_of(db, known.n),
    )
