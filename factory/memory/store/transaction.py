"""The changes that can be made to a memory, within one transaction. Each leaves its evidence and history."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from factory.memory.files import skills
from factory.memory.files.folder import Folder
from factory.memory.lessons import ChangeKind, Claim, Diff, Kind, LessonChange, Source, Status
from factory.memory.search.labels import date_terms, speaker_term
from factory.memory.store import projects
from factory.memory.words import terms
from factory.transcript.text import digest

if TYPE_CHECKING:
    from factory.memory.files.verdicts import Verdict

_NEXT_TOUCH = "(SELECT coalesce(max(touched), 0) + 1 FROM items)"


@dataclass(frozen=True)
class Detail:
    """The fields that only some kinds of item have."""

    steps: Sequence[str] = ()
    tried: Sequence[str] = ()
    # A skill's file, and the digest of what we last wrote there.
    file: str = ""
    written: str = ""
    subject: str = ""
    relation: str = ""
    value: str = ""

    def to_json(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if value})


@dataclass(frozen=True)
class ItemRow:
    """An item's own row."""

    n: int
    id: str
    kind: Kind
    owner: str
    person: str
    key: str
    text: str
    status: Status
    standing: int
    valid_from: str
    valid_to: str
    detail: Detail

    @property
    def name(self) -> str:
        return self.detail.file.split("/")[-2] if self.detail.file else ""


def find_items(db: sqlite3.Connection, condition: str, *values: object) -> list[ItemRow]:
    rows = db.execute(f"SELECT * FROM items WHERE {condition}", values)
    return [ItemRow(*row[:11], Detail(**json.loads(row["detail"]))) for row in rows]  # type: ignore[call-arg]


def sources_of(db: sqlite3.Connection, item: int, limit: int = -1) -> tuple[Source, ...]:
    query = """SELECT name, message, quote, time, run, agent FROM evidence JOIN sessions ON session = n
        WHERE item = ? ORDER BY session, message LIMIT ?"""
    return tuple(Source(*row) for row in db.execute(query, (item, limit)))


def forgetting_mark(kind: str, owner: str, person: str, text: str) -> str:
    """A hash that recognises a forgotten item when it comes again, without keeping its words."""
    wording = skills.trigger_key(text) if kind == "skill" else " ".join(terms(text))
    return digest(kind, owner, person, wording)


class Transaction:
    """One transaction on a memory, and the changes that it has made. Variables that hold one are called `tx`."""

    def __init__(self, db: sqlite3.Connection, folder: Folder) -> None:
        self.db = db
        self.folder = folder
        self.changes: list[tuple[int, LessonChange]] = []
        self.has_new_project = False
        self._sessions: dict[tuple[str, str, str], int] = {}

    @property
    def diff(self) -> Diff:
        return Diff.of(change for _, change in self.changes)

    def find(self, condition: str, *values: object) -> list[ItemRow]:
        return find_items(self.db, condition, *values)

    def with_key(self, key: str) -> list[ItemRow]:
        """The latest few items with a key, newest first."""
        return self.find("key = ? AND kind != 'episode' ORDER BY n DESC LIMIT 16", key)

    def about(self, concept: str, limit: int = 4) -> list[ItemRow]:
        """The latest items that were filed under `concept`."""
        latest = "SELECT item FROM concepts WHERE concept = ? ORDER BY item DESC LIMIT ?"
        return self.find(f"n IN ({latest}) ORDER BY n DESC", concept, limit)

    def file_under(self, item: ItemRow, concepts: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO concepts VALUES (?, ?)", [(c, item.n) for c in concepts])

    def is_forgotten(self, claim: Claim, owner: str) -> bool:
        if not self._has_forgotten:
            return False
        mark = forgetting_mark(claim.kind, owner, claim.person, claim.text)
        return bool(self.db.execute("SELECT 1 FROM forgotten WHERE mark = ?", (mark,)).fetchone())

    @cached_property
    def _has_forgotten(self) -> bool:
        """Whether anything was ever forgotten. Asked once, since a transaction that learns forgets nothing."""
        return bool(self.db.execute("SELECT 1 FROM forgotten LIMIT 1").fetchone())

    @cached_property
    def verdicts(self) -> tuple["Verdict", ...]:
        return self.folder.verdicts()

    def session(self, source: Source) -> int:
        key = (source.session, source.run, source.agent)
        if key not in self._sessions:
            self.db.execute("INSERT OR IGNORE INTO sessions (name, run, agent) VALUES (?, ?, ?)", key)
            query = "SELECT n FROM sessions WHERE name = ? AND run = ? AND agent = ?"
            self._sessions[key] = self.db.execute(query, key).fetchone()[0]
            if source.project:
                self.has_new_project |= not projects.is_known(self.db, source.project)
                projects.note(self.db, self._sessions[key], source.project)
        return self._sessions[key]

    def episodes_at(self, source: Source) -> list[ItemRow]:
        here = "SELECT item FROM evidence WHERE session = ? AND message = ?"
        return self.find(f"n IN ({here}) AND kind = 'episode' ORDER BY n", self.session(source), source.message)

    @staticmethod
    def id_for(claim: Claim, owner: str) -> str:
        first = claim.sources[0]
        place = (first.run, first.session, first.message)
        return f"{claim.kind}-{digest(owner, claim.person, claim.text, claim.steps, *place)[:12]}"

    def add(self, claim: Claim, owner: str, key: str, home: int = 0, file: str = "") -> ItemRow | None:
        """Adds a claim as a new item. None if this very claim, from this very place, has been added before."""
        first, last = claim.sources[0], claim.sources[-1]
        item_id = self.id_for(claim, owner)
        status: Status = "tentative" if claim.tentative else "active"
        detail = Detail(claim.steps, claim.tried, file, "", claim.subject, claim.relation, claim.value)
        words = () if claim.kind == "summary" else terms(" ".join((claim.text, *claim.steps)))
        if not home and claim.kind not in ("episode", "summary"):
            said_in = self.episodes_at(first)
            home = next((e.n for e in said_in if first.quote[:60] in e.text), 0)
        fields = (item_id, claim.kind, owner, claim.person, key, claim.text, status, 1, last.time, "")
        stored = "{}" if claim.kind == "episode" else detail.to_json()
        cursor = self.db.execute(
            f"INSERT OR IGNORE INTO items VALUES (NULL, {'?, ' * 14}{_NEXT_TOUCH})",
            (*fields, stored, self.session(first), home, len(words)),
        )
        if not cursor.rowcount or not cursor.lastrowid:
            return None
        item = ItemRow(cursor.lastrowid, *fields, detail)
        self.index(item, words)
        self.cite(item, claim.sources)
        self.record(item, "added", "", last)
        return item

    def index(self, item: ItemRow, words: Sequence[str]) -> None:
        if words:
            labels = [*map(speaker_term, terms(item.person)), *date_terms(item.valid_from)]
            self.db.execute("INSERT INTO postings (rowid, terms) VALUES (?, ?)", (item.n, " ".join((*words, *labels))))

    def cite(self, item: ItemRow, sources: Iterable[Source]) -> bool:
        """Adds sources to an item's evidence, and says whether any was new."""
        rows = [(item.n, self.session(s), s.message, s.quote, s.time) for s in sources]
        return self.db.executemany("INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?, ?)", rows).rowcount > 0

    def confirm(self, item: ItemRow, sources: Sequence[Source]) -> ItemRow:
        if not self.cite(item, sources):
            return item
        promoted = item.status == "tentative"
        item = self.save(replace(item, standing=item.standing + 1, status="active" if promoted else item.status))
        self.record(item, "added" if promoted else "updated", "seen again", sources[-1])
        return item

    def end(self, item: ItemRow, status: Status, reason: str, source: Source) -> ItemRow:
        item = self.save(replace(item, status=status, valid_to=source.time))
        self.record(item, "retired", reason, source)
        return item

    def supersede(self, old: ItemRow, new: ItemRow, source: Source) -> None:
        self.end(old, "superseded", f"superseded by {new.id}", source)
        self.link(new, "supersedes", old)
        if old.kind != "skill":
            for said in sources_of(self.db, old.n, 16):
                for episode in self.episodes_at(said):
                    if said.quote in episode.text and source.quote not in episode.text:
                        self.save(replace(episode, status="superseded", valid_to=source.time))

    def link(self, item: ItemRow, relation: str, target: ItemRow) -> None:
        self.db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (item.n, target.n, relation))

    def save(self, item: ItemRow) -> ItemRow:
        self.db.execute(
            f"""UPDATE items SET text = ?, status = ?, standing = ?, valid_to = ?, detail = ?,
            touched = {_NEXT_TOUCH} WHERE n = ?""",
            (item.text, item.status, item.standing, item.valid_to, item.detail.to_json(), item.n),
        )
        return item

    def record(self, item: ItemRow, change: ChangeKind, reason: str, source: Source) -> None:
        if item.kind not in ("episode", "summary"):
            row = (item.n, change, reason, self.session(source), source.message, source.time)
            self.db.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)", row)
        if item.status != "tentative":
            made = LessonChange(item.id, item.kind, item.owner or None, change, item.text, item.person)
            self.changes.append((item.n, made))

    def is_edited(self, skill: ItemRow) -> bool:
        markdown = self.folder.read(skill.detail.file) if skill.detail.written else None
        return markdown is not None and digest(markdown) != skill.detail.written

    def is_deleted(self, skill: ItemRow) -> bool:
        return bool(skill.detail.written) and self.folder.read(skill.detail.file) is None
