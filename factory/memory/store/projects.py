"""The projects in which an item was met. One that was met in one project is that project's; any other is the person's.

A session's project is a row of `settings`, so a memory from before projects has none, and all of it is the person's.
"""

import sqlite3

from factory.memory.lessons import Source
from factory.memory.store.database import setting

# An item's projects are those of its latest sessions, so that asking costs the same however often it was seen.
_SESSIONS_ASKED = 64


def note(db: sqlite3.Connection, session: int, project: str) -> None:
    db.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", (f"project of {session}", project))
    db.execute("INSERT OR IGNORE INTO settings VALUES (?, '')", (f"project at {project}",))


def of_session(db: sqlite3.Connection, session: int) -> str:
    return setting(db, f"project of {session}") or ""


def is_known(db: sqlite3.Connection, project: str) -> bool:
    return bool(db.execute("SELECT 1 FROM settings WHERE name = ?", (f"project at {project}",)).fetchone())


def has_several(db: sqlite3.Connection) -> bool:
    return len(db.execute("SELECT 1 FROM settings WHERE name GLOB 'project at *' LIMIT 2").fetchall()) > 1


def of_sessions(db: sqlite3.Connection) -> list[tuple[int, str, str]]:
    """Each session's number, agent and project, in the order of learning."""
    query = """SELECT n, agent, coalesce(value, '') FROM sessions
        LEFT JOIN settings ON settings.name = 'project of ' || n ORDER BY n"""
    return list(map(tuple, db.execute(query)))


def met_in(db: sqlite3.Connection, item: int) -> set[str]:
    """A session that names no project counts as `""`."""
    query = """SELECT coalesce((SELECT value FROM settings WHERE name = 'project of ' || session), '')
        FROM (SELECT DISTINCT session FROM evidence WHERE item = ? ORDER BY session DESC LIMIT ?)"""
    return {project for (project,) in db.execute(query, (item, _SESSIONS_ASKED))}


def project_of(db: sqlite3.Connection, item: int) -> str:
    projects = met_in(db, item)
    return projects.pop() if len(projects) == 1 else ""


def label_of(db: sqlite3.Connection, item: int, kind: str) -> str:
    """The project to name beside an item, where that tells it from another's. A preference is the person's anywhere."""
    return project_of(db, item) if kind != "preference" and has_several(db) else ""


def may_replace(db: sqlite3.Connection, source: Source, item: int) -> bool:
    """Whether what a session says may take an item's place: no other project has a share in the item."""
    return not source.project or met_in(db, item) <= {source.project, ""}


def may_retract(db: sqlite3.Connection, source: Source, item: int) -> bool:
    return not source.project or not met_in(db, item).isdisjoint((source.project, ""))
