"""Removing an item for good: its words leave every table and file, and it is not learned again."""

import json
import re
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from factory.memory.files import pending
from factory.memory.files.folder import REVIEWS
from factory.memory.lessons import Claim
from factory.memory.store import database
from factory.memory.store.reviewed import is_about
from factory.memory.store.transaction import ItemRow, Transaction, forgetting_mark, sources_of
from factory.memory.wording import command_in
from factory.memory.words import terms

FORGOTTEN = "[forgotten]"
_SENTENCE = re.compile(r"(?m)\S.*?(?:[.!?](?=\s)|$)")


def forget(tx: Transaction, item: ItemRow) -> None:
    db = tx.db
    sources = sources_of(db, item.n)
    mark = forgetting_mark(item.kind, item.owner, item.person, item.text)
    db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (mark,))
    drawn = tx.find("n IN (SELECT item FROM links WHERE target = ? AND relation = 'drawn-from')", item.n)
    erase(tx, item)
    for conclusion in drawn:
        forget(tx, conclusion)
    # The same words stand in the episode that said them, in the summary and in what was drawn from them.
    said = [] if item.kind in ("skill", "pattern") else [source.quote for source in sources]
    wordings = [words for words in dict.fromkeys((item.text, *said)) if words]
    if item.kind != "skill":
        marks = [(_mark(item.owner, s),) for words in wordings for s in _SENTENCE.findall(words) if len(terms(s)) > 1]
        db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", marks)
    for source in sources if item.kind == "episode" else ():
        here = "n IN (SELECT item FROM evidence WHERE session = ? AND message = ?) AND kind != 'summary'"
        for other in tx.find(here, tx.session(source), source.message):
            quotes = [cited.quote for cited in sources_of(db, other.n)] + re.findall(r"`[^`]+`", other.text)
            if any(quote and quote in item.text for quote in quotes):
                forget(tx, other)
    sessions = {tx.session(source) for source in sources}
    for words in wordings:
        for episode in tx.find("kind = 'episode' AND owner = ? AND instr(text, ?)", item.owner, words):
            sessions.update(map(tx.session, sources_of(db, episode.n)))
            _remove_from_episode(tx, episode, words)
    # A command also stands by itself: among a summary's pending tasks, and in what a skill tried.
    command = command_in(item.text) if item.kind == "episode" else ""
    pieces = [s for words in wordings for s in (words, *_SENTENCE.findall(words)) if s == words or len(terms(s)) > 2]
    for session in sorted(sessions):
        for summary in tx.about(f"summary {session}", limit=-1):
            _remove_from_summary(tx, summary, [*pieces, *filter(None, [command])])
        _remove_from_lessons(tx, session, command)
    _remove_from_reviews(tx, item)
    tell_readers(db)


def tell_readers(db: sqlite3.Connection) -> None:
    """Readers follow additions and changes on their own. After an erasure, this tells them to start afresh."""
    db.execute("INSERT INTO settings VALUES ('erasures', 1) ON CONFLICT DO UPDATE SET value = value + 1")


def erasures(db: sqlite3.Connection) -> int:
    """How many times items have been erased."""
    return int(database.setting(db, "erasures") or 0)


def purge(db: sqlite3.Connection) -> None:
    """Clears deleted words out of the index, the free pages and the journal. Call it after the transaction."""
    db.execute("INSERT INTO postings (postings) VALUES ('optimize')")
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def without_forgotten(db: sqlite3.Connection, owner: str) -> Callable[[str], str]:
    """A filter that takes forgotten sentences out of a text, before anything is learned from it."""
    marks = {mark for (mark,) in db.execute("SELECT mark FROM forgotten")}
    if not marks:
        return lambda text: text
    return partial(_SENTENCE.sub, lambda found: "" if _mark(owner, found[0]) in marks else found[0])


def _mark(owner: str, sentence: str) -> str:
    return forgetting_mark("sentence", owner, "", sentence)


def erase(tx: Transaction, item: ItemRow) -> None:
    db = tx.db
    for table in ("evidence", "revisions", "uses", "links", "concepts", "vectors", "changes"):
        db.execute(f"DELETE FROM {table} WHERE item = ?", (item.n,))
    db.execute("DELETE FROM links WHERE target = ?", (item.n,))
    db.execute("DELETE FROM postings WHERE rowid = ?", (item.n,))
    db.execute("DELETE FROM items WHERE n = ?", (item.n,))
    if item.detail.written:
        pending.queue(tx, item.detail.file, None)
    if item.kind in ("rule", "preference"):
        pending.queue_rules(tx, item.owner)


def _remove_from_reviews(tx: Transaction, item: ItemRow) -> None:
    claim = Claim(item.kind, item.text, (), item.person, tuple(item.detail.steps))
    if about := [verdict for verdict in tx.verdicts if is_about(verdict, claim, item.owner)]:
        from factory.memory.files.verdicts import render

        # With its verdict gone, the wording from before an edit would be learned again.
        marks = [(forgetting_mark(v.kind, v.owner, v.person, v.text),) for v in about]
        tx.db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", marks)
        tx.verdicts = tuple(verdict for verdict in tx.verdicts if verdict not in about)
        pending.queue(tx, REVIEWS, render(tx.verdicts))


def _remove_from_episode(tx: Transaction, episode: ItemRow, words: str) -> None:
    # A word or two may well stand in other sentences by chance.
    if len(terms(words)) < 2 and episode.text != words:
        return
    text = episode.text.replace(words, "")
    if not terms(text):
        erase(tx, episode)
        return
    tx.db.execute("DELETE FROM postings WHERE rowid = ?", (episode.n,))
    tx.db.execute("DELETE FROM vectors WHERE item = ?", (episode.n,))
    tx.index(tx.save(replace(episode, text=" ".join(text.split()))), terms(text))


def _remove_from_lessons(tx: Transaction, session: int, command: str) -> None:
    cited = "n IN (SELECT item FROM evidence WHERE session = ?) AND kind = 'skill'"
    for skill in tx.find(cited, session) if command else ():
        tried = [
            attempt for attempt in skill.detail.tried if attempt[:60] not in command and command[:60] not in attempt
        ]
        if len(tried) < len(skill.detail.tried):
            pending.queue_skill(tx, tx.save(replace(skill, detail=replace(skill.detail, tried=tried))))


def _remove_from_summary(tx: Transaction, summary: ItemRow, wordings: list[str]) -> None:
    def kept(line: str) -> str:
        return FORGOTTEN if any(words[:60] in line or line.rstrip("…") in words for words in wordings) else line

    gone = {term for words in wordings for term in terms(words)}
    sections = json.loads(summary.detail.value)
    for name, content in sections.items():
        sections[name] = kept(content) if isinstance(content, str) else [kept(line) for line in content]
    sections["key_concepts"] = [word for word in sections["key_concepts"] if gone.isdisjoint(terms(word))]
    detail = replace(summary.detail, value=json.dumps(sections, ensure_ascii=False))
    tx.save(replace(summary, text=sections["overview"], detail=detail))
