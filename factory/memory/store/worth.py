"""What a lesson has cost in tokens and what it has saved. Both are estimates, and count a token once in a session.

A skill's detour is a row of `settings`, so a skill from before these were measured has none.
"""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

from factory.memory.files import skills
from factory.memory.files.rules import attributed
from factory.memory.lessons import LESSON_KINDS, Item
from factory.memory.store import database, projects
from factory.transcript.messages import estimate_tokens


@dataclass(frozen=True)
class Worth:
    # None where no transcript can show it: a rule's saving, or that of a skill whose detour is not known.
    tokens_saved: int | None
    tokens_carried: int


def note_detour(db: sqlite3.Connection, skill: int, tokens: int | None) -> None:
    """Keeps what it first took to find a skill's remedy without the skill."""
    if tokens is not None:
        db.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", (f"detour of {skill}", tokens))


def detour_of(db: sqlite3.Connection, skill: int) -> int | None:
    tokens = database.setting(db, f"detour of {skill}")
    return None if tokens is None else int(tokens)


def worth_of(db: sqlite3.Connection, items: Iterable[Item]) -> dict[str, Worth]:
    """By id, for the lessons that were learned. A hand-written one has no record."""
    sessions: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for n, agent, project in projects.of_sessions(db):
        sessions[agent, project].append(n)
    worth = {}
    for item in items:
        row = db.execute("SELECT n FROM items WHERE id = ?", (item.id,)).fetchone()
        if item.kind not in LESSON_KINDS or not row:
            continue
        first, last = _in_use(db, row[0], item)
        offered = sum(
            bisect_right(numbers, last) - bisect_right(numbers, first)
            for (agent, project), numbers in sessions.items()
            if item.owner in (None, agent) and item.project in ("", project)
        )
        line = f"{item.name}: {item.text}" if item.kind == "skill" else attributed(item.kind, item.text, item.person)
        carried = offered * estimate_tokens(line) + len(item.uses) * _body_tokens(item)
        detour, helped = detour_of(db, row[0]), sum(use.outcome == "helped" for use in item.uses)
        worth[item.id] = Worth(None if detour is None else helped * detour, carried)
    return worth


def _in_use(db: sqlite3.Connection, n: int, item: Item) -> tuple[float, float]:
    """The sessions in which a lesson came into use and went out of it."""
    query = "SELECT change, session FROM revisions WHERE item = ? ORDER BY rowid"
    latest: dict[str, float] = dict(map(tuple, db.execute(query, (n,))))
    first = latest.get("added", inf)
    return first, inf if item.status == "active" else max(first, latest.get("retired", first))


def _body_tokens(skill: Item) -> int:
    return estimate_tokens(skills.render(skill.id, skill.name, skill.text, skill.steps, (), skill.sources[:4]))
