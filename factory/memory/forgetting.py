"""Removing an item for good: its words leave every table and file, and it is not learned again."""

import json
import re
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from factory.memory.ledger import Known, Ledger, forgetting_mark, sources_of
from factory.memory.words import terms

FORGOTTEN = "[forgotten]"
_SENTENCE = re.compile(r"(?m)\S.*?(?:[.!?](?=\s)|$)")


def forget(ledger: Ledger, item: Known) -> None:
    db = ledger.db
    sources = sources_of(db, item.n)
    db.execute(
        "INSERT OR IGNORE INTO forgotten VALUES (?)",
        (forgetting_mark(item.kind, item.owner, item.person, item.text),),
    )
    drawn = ledger.find("n IN (SELECT item FROM links WHERE target = ? AND relation = 'drawn-from')", item.n)
    _erase(ledger, item)
    for conclusion in drawn:
        forget(ledger, conclusion)
    # The same words stand in the episode that said them, in the summary and in what was drawn from them.
    said = [] if item.kind in ("skill", "pattern") else [source.quote for source in sources]
    wordings = [words for words in dict.fromkeys((item.text, *said)) if words]
    if item.kind != "skill":
        marks = [
            (_mark(item.owner, s),)
            for words in wordings
            for s in _SENTENCE.findall(words)
            if len(terms(s)) > 1
        ]
        db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", marks)
    for source in sources:
        here = "SELECT item FROM evidence WHERE session = ? AND message = ?"
        for other in ledger.find(f"n IN ({here})", ledger.session(source), source.message):
            if other.kind == "episode":
                _strike(ledger, other, wordings)
            elif item.kind == "episode" and other.kind != "summary" and _is_quoted_from(ledger, other, item):
                forget(ledger, other)
        for summary in ledger.about(f"summary {ledger.session(source)}", limit=-1):
            _strike_summary(ledger, summary, wordings)


def without_forgotten(db: sqlite3.Connection, owner: str) -> Callable[[str], str]:
    """A filter that takes forgotten sentences out of a text, before anything is learned from it."""
    marks = {mark for (mark,) in db.execute("SELECT mark FROM forgotten")}
    if not marks:
        return lambda text: text
    return partial(_SENTENCE.sub, lambda found: "" if _mark(owner, found[0]) in marks else found[0])


def _mark(owner: str, sentence: str) -> str:
    return forgetting_mark("sentence", owner, "", sentence)


def _is_quoted_from(ledger: Ledger, item: Known, episode: Known) -> bool:
    return any(source.quote and source.quote in episode.text for source in sources_of(ledger.db, item.n))


def _erase(ledger: Ledger, item: Known) -> None:
    db = ledger.db
    for table in ("evidence", "revisions", "uses", "links", "concepts", "vectors", "changes"):
        db.execute(f"DELETE FROM {table} WHERE item = ?", (item.n,))
    db.execute("DELETE FROM links WHERE target = ?", (item.n,))
    db.execute("DELETE FROM postings WHERE rowid = ?", (item.n,))
    db.execute("DELETE FROM items WHERE n = ?", (item.n,))
    if item.detail.written:
        ledger.queue(item.detail.file, None)
    if item.kind in ("rule", "preference"):
        ledger.queue_rules(item.owner)


def _strike(ledger: Ledger, episode: Known, wordings: list[str]) -> None:
    text = episode.text
    for words in wordings:
        text = text.replace(words, "")
    if text == episode.text:
        return
    if not terms(text):
        _erase(ledger, episode)
        return
    ledger.db.execute("DELETE FROM postings WHERE rowid = ?", (episode.n,))
    ledger.db.execute("DELETE FROM vectors WHERE item = ?", (episode.n,))
    ledger.index(ledger.save(replace(episode, text=" ".join(text.split()))), terms(text))


def _strike_summary(ledger: Ledger, summary: Known, wordings: list[str]) -> None:
    def kept(line: str) -> str:
        return (
            FORGOTTEN if any(words[:60] in line or line.rstrip("…") in words for words in wordings) else line
        )

    gone = {term for words in wordings for term in terms(words)}
    sections = json.loads(summary.detail.value)
    for name, content in sections.items():
        sections[name] = kept(content) if isinstance(content, str) else [kept(line) for line in content]
    sections["key_concepts"] = [word for word in sections["key_concepts"] if gone.isdisjoint(terms(word))]
    detail = replace(summary.detail, value=json.dumps(sections, ensure_ascii=False))
    ledger.save(replace(summary, text=sections["overview"], detail=detail))
