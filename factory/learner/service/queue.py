"""The learner's queue. A job is one file in one state; it ends with a diff and a completion marker."""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes

from factory.learner.service.report import Report
from factory.memory.lessons import Diff, LessonChange


@dataclass(frozen=True)
class Job:
    n: int
    path: Path


@dataclass(frozen=True)
class QueueStatus:
    pending: int
    failed: int
    done: int
    # Of those done: the ones that were read without error and gave nothing but episodes and a summary.
    nothing_to_learn: int
    # How long the oldest pending job has waited.
    lag_seconds: float
    failures: tuple[str, ...]


class Queue:
    """The jobs of one memory, stored in its table `tasks`. Call the methods that write inside `Memory.writing`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, path: Path, request: str, retry: bool = True) -> None:
        """Queues the file, unless it was learned as it now is. A request that is sent again adds nothing."""
        name, stamp = path.resolve().as_uri(), _stamp(path)
        last = self._db.execute("SELECT * FROM tasks WHERE path = ? ORDER BY n DESC LIMIT 1", (name,)).fetchone()
        if last and last["stamp"] == stamp:
            settled = last["state"] == "done" or last["request"] == request
            if settled or (last["state"] in ("failed", "skipped") and not retry):
                return
        if last and last["state"] != "done":
            again = "UPDATE tasks SET state = 'pending', error = '', stamp = ?, request = ? WHERE n = ?"
            self._db.execute(again, (stamp, request, last["n"]))
        else:
            new = "INSERT INTO tasks (path, stamp, request, state, queued) VALUES (?, ?, ?, 'pending', ?)"
            self._db.execute(new, (name, stamp, request, time.time()))

    def retry_failed(self, request: str) -> None:
        self._db.execute(
            "UPDATE tasks SET state = 'pending', error = '', request = ? WHERE state IN ('pending', 'failed')",
            (request,),
        )

    def next(self) -> Job | None:
        row = self._db.execute("SELECT n, path FROM tasks WHERE state = 'pending' ORDER BY n LIMIT 1").fetchone()
        return Job(row[0], _path(row[1])) if row else None

    def unseen(self, marks: Iterable[str]) -> set[str]:
        wanted = set(marks)
        seen = self._db.execute("SELECT mark FROM json_each(?) JOIN seen ON mark = value", (json.dumps([*wanted]),))
        return wanted.difference(mark for (mark,) in seen)

    def advance(self, job: Job, marks: list[str], changes: Iterable[tuple[int, LessonChange]], is_new: bool) -> None:
        """Moves the cursor past these messages, in the transaction that learned them."""
        self._db.executemany("INSERT OR IGNORE INTO seen VALUES (?)", [(mark,) for mark in marks])
        self._db.executemany("INSERT INTO changes VALUES (?, ?, ?)", [(job.n, n, c.change) for n, c in changes])
        progress = "UPDATE tasks SET messages = messages + ?, is_new = max(is_new, ?) WHERE n = ?"
        self._db.execute(progress, (len(marks), is_new, job.n))

    def finish(self, job: Job, error: str = "", unreadable: int = 0, notice: str = "") -> None:
        """A job that is done keeps its notice where a failed one keeps its error."""
        self._db.execute(
            "UPDATE tasks SET state = ?, error = ?, unreadable = ?, finished = ? WHERE n = ?",
            ("failed" if error else "done", error or notice, unreadable, time.time(), job.n),
        )

    def skip(self, job: Job, reason: str) -> None:
        """Ends a job whose file is no session. It is named again whenever it is given again."""
        self.finish(job, notice=f"skipped {reason}")
        self._db.execute("UPDATE tasks SET state = 'skipped' WHERE n = ?", (job.n,))

    def report(self, request: str, files: int | None = None) -> Report:
        """What the request's jobs did, however many processes it took."""
        jobs = self._db.execute("SELECT * FROM tasks WHERE request = ? ORDER BY n", (request,)).fetchall()
        query = """SELECT id, kind, nullif(owner, ''), change, text, person FROM changes JOIN items ON item = n
            WHERE task = ? ORDER BY changes.rowid"""
        diff = Diff.of(LessonChange(*row) for job in jobs for row in self._db.execute(query, (job["n"],)))
        errors = tuple(job["error"] for job in jobs if job["state"] == "failed")
        new = sum(job["is_new"] for job in jobs if job["state"] == "done")
        skipped = sum(job["state"] == "skipped" for job in jobs)
        return Report(
            added=diff.added,
            updated=diff.updated,
            retired=diff.retired,
            failed=len(errors),
            skipped=skipped,
            lessons=diff.lessons,
            sessions_new=new,
            sessions_seen=(len(jobs) if files is None else files) - new - len(errors) - skipped,
            lines_skipped=sum(job["unreadable"] for job in jobs),
            errors=errors,
            notices=tuple(job["error"] for job in jobs if job["state"] != "failed" and job["error"]),
            added_by_kind=dict(Counter(change.kind for change in diff.changes if change.change == "added")),
        )

    def status(self) -> QueueStatus:
        counts = dict(map(tuple, self._db.execute("SELECT state, count(*) FROM tasks GROUP BY state")))
        (without_lessons,) = self._db.execute(
            """SELECT count(*) FROM tasks WHERE state = 'done' AND NOT EXISTS (
            SELECT 1 FROM changes JOIN items ON item = items.n
            WHERE task = tasks.n AND kind NOT IN ('episode', 'summary'))"""
        ).fetchone()
        (oldest,) = self._db.execute("SELECT min(queued) FROM tasks WHERE state = 'pending'").fetchone()
        failures = tuple(row[0] for row in self._db.execute("SELECT error FROM tasks WHERE state = 'failed'"))
        lag = round(max(0.0, time.time() - oldest), 1) if oldest else 0.0
        return QueueStatus(
            counts.get("pending", 0), len(failures), counts.get("done", 0), without_lessons, lag, failures
        )


def _stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _path(uri: str) -> Path:
    # A URI, because a file's name need not be valid text.
    return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))))
