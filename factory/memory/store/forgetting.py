"""Removing an item for good: its words leave every table and file, and it is not learned again."""

import json
import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product, takewhile
from typing import TYPE_CHECKING

from factory.memory.files import pending, skills
from factory.memory.files.folder import REVIEWS
from factory.memory.lessons import Claim, Source
from factory.memory.store import database
from factory.memory.store.reviewed import is_about
from factory.memory.store.traces import ELSEWHERE, IN_REPLY, SENTENCE, Traces, echoes_in
from factory.memory.store.transaction import ItemRow, Transaction, forgetting_mark, sources_of
from factory.memory.wording import command_in
from factory.memory.words import terms

if TYPE_CHECKING:
    from factory.memory.files.verdicts import Verdict

FORGOTTEN = "[forgotten]"
# The reason in the history of a lesson that a review reworded.
EDITED = "edited in review"
# An answer to a sentence is looked for in this many of the agent's next episodes.
_REPLIES = 3


def forget(tx: Transaction, item: ItemRow) -> Traces:
    """Returns what the item can be recognised by, so that the caller can look for it outside the database."""
    db = tx.db
    if not tx.find("n = ?", item.n):
        return Traces()  # It went with another.
    sources, traces = sources_of(db, item.n), _traces_of(tx, item)
    mark = forgetting_mark(item.kind, item.owner, item.person, item.text)
    db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (mark,))
    dependants = _dependants(tx, item)
    sessions = {tx.session(source) for source in sources}
    sessions.update(session for (session,) in db.execute("SELECT session FROM uses WHERE item = ?", (item.n,)))
    replies = _replies_to(tx, sources)
    erase(tx, item)
    for dependant in dependants:
        forget(tx, dependant)
    if item.kind != "skill":
        sentences = (s for words in traces.wordings for s in SENTENCE.findall(words) if len(terms(s)) > 1)
        db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", [(_mark(item.owner, s),) for s in sentences])
    for source in sources if item.kind == "episode" else ():
        _forget_drawn_from(tx, source, item.text)
    # The same words stand in the episode that said them, in the summary and in what was drawn from them.
    removed = list(traces.wordings)
    echoes: list[tuple[Source, str]] = []
    for episode in tx.find("kind = 'episode' AND owner = ?", item.owner):
        if pieces := _traces_in(tx, episode, item, traces, sessions, episode.n in replies):
            said = sources_of(db, episode.n)
            sessions.update(map(tx.session, said))
            _remove_from_episode(tx, episode, pieces)
            removed += [*pieces, *filter(None, map(command_in, pieces))]
            echoes += product(said, pieces if _is_the_agents(episode) else ())
    for source, echo in echoes:
        _forget_drawn_from(tx, source, echo, ("fact", "decision"))
    # A command also stands by itself: among a summary's pending tasks, and in what a skill tried.
    commands = [*traces.commands, *filter(None, [command_in(item.text) if item.kind == "episode" else ""])]
    pieces = [s for words in removed for s in (words, *SENTENCE.findall(words)) if s == words or len(terms(s)) > 2]
    for session in sorted(sessions):
        for summary in tx.about(f"summary {session}", limit=-1):
            _remove_from_summary(tx, summary, [*pieces, *commands])
        for command in commands:
            _remove_from_lessons(tx, session, command)
    _remove_from_evidence(tx, item, traces)
    _remove_from_reviews(tx, item)
    tell_readers(db)
    return traces


def _traces_of(tx: Transaction, item: ItemRow) -> Traces:
    said = [] if item.kind in ("skill", "pattern") else [source.quote for source in sources_of(tx.db, item.n)]
    # A word or two may well stand in other sentences by chance.
    wordings = [words for words in dict.fromkeys((item.text, *said)) if len(terms(words)) > 1]
    return Traces(tuple(wordings), skills.commands_in(item.detail.steps))


def _dependants(tx: Transaction, item: ItemRow) -> list[ItemRow]:
    """What was concluded from an item, its wording from before an edit, and a skill's tentative first sighting."""
    linked = "n IN (SELECT item FROM links WHERE target = ? AND relation = 'drawn-from')"
    edited = """n IN (SELECT target FROM links WHERE item = ? AND relation = 'supersedes')
        AND n IN (SELECT item FROM revisions WHERE reason = ?)"""
    sightings = tx.with_key(item.key) if item.kind == "skill" and item.key else []
    return [
        *tx.find(linked, item.n),
        *tx.find(edited, item.n, EDITED),
        *(k for k in sightings if k.n != item.n and not k.detail.file and k.detail.steps == item.detail.steps),
    ]


def _forget_drawn_from(tx: Transaction, source: Source, text: str, kinds: Sequence[str] = ()) -> None:
    here = "n IN (SELECT item FROM evidence WHERE session = ? AND message = ?) AND kind != 'summary'"
    for other in tx.find(here, tx.session(source), source.message):
        quotes = [cited.quote for cited in sources_of(tx.db, other.n)] + re.findall(r"`[^`]+`", other.text)
        if (not kinds or other.kind in kinds) and any(quote and quote in text for quote in quotes):
            forget(tx, other)


def _is_the_agents(episode: ItemRow) -> bool:
    return episode.person == (episode.owner or "assistant")


def _replies_to(tx: Transaction, sources: Sequence[Source]) -> set[int]:
    """The episodes in which the agent answered each source, before anybody else spoke."""
    later = "kind = 'episode' AND person != '' AND n IN (SELECT item FROM evidence WHERE session = ? AND message > ?)"
    turns = (tx.find(f"{later} ORDER BY n LIMIT ?", tx.session(s), s.message, _REPLIES) for s in sources)
    return {episode.n for turn in turns for episode in takewhile(_is_the_agents, turn)}


def _traces_in(
    tx: Transaction, episode: ItemRow, item: ItemRow, traces: Traces, sessions: set[int], is_a_reply: bool
) -> list[str]:
    """The pieces of an episode that have to go."""
    text = episode.text
    pieces = [text] if text == item.text else [words for words in traces.wordings if words in text]
    if traces.has_command(text):
        # A command as common as `git pull` is the skill's only in the skill's own sessions.
        telling = Traces(commands=tuple(c for c in traces.commands if len(c.split()) > 2 or len(terms(c)) > 2))
        is_cited = any(tx.session(source) in sessions for source in sources_of(tx.db, episode.n))
        found = filter(
            (traces if is_cited else telling).has_command, SENTENCE.findall(text) if episode.person else [text]
        )
        pieces += found
    elif _is_the_agents(episode) and item.kind not in ("skill", "pattern", "summary") and item.person:
        pieces += echoes_in(text, traces.wordings, IN_REPLY if is_a_reply and item.kind != "episode" else ELSEWHERE)
    return pieces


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
    return partial(SENTENCE.sub, lambda found: "" if _mark(owner, found[0]) in marks else found[0])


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


def _remove_from_evidence(tx: Transaction, item: ItemRow, traces: Traces) -> None:
    """Other items quote the same sentence, as a lesson that was edited in review does."""
    query = "SELECT DISTINCT item, quote FROM evidence JOIN items ON item = n WHERE quote != '' AND owner = ?"
    for n, quote in tx.db.execute(query, (item.owner,)).fetchall():
        (other,) = tx.find("n = ?", n) if traces.are_in(quote) else (None,)
        # A skill keeps the evidence for a step of its own.
        if other and skills.step_for(quote) not in other.detail.steps:
            tx.db.execute("UPDATE evidence SET quote = ? WHERE item = ? AND quote = ?", (FORGOTTEN, n, quote))
            if other.kind == "skill":
                pending.queue_skill(tx, other)


def _remove_from_reviews(tx: Transaction, item: ItemRow) -> None:
    claim = Claim(item.kind, item.text, (), item.person, tuple(item.detail.steps))
    if about := [verdict for verdict in tx.verdicts if is_about(verdict, claim, item.owner)]:
        # With its verdict gone, the wording from before an edit would be learned again.
        gone = (v for v in about if not _is_held(tx, v.owner, v.text, v.steps))
        marks = [(forgetting_mark(v.kind, v.owner, v.person, v.text),) for v in gone]
        tx.db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", marks)
        tx.verdicts = tuple(filter(None, (_what_stands(tx, v) if v in about else v for v in tx.verdicts)))


def save_reviews(tx: Transaction) -> None:
    """Writes the verdicts and the hashes of what was forgotten to the one file that a rebuilt memory is given."""
    from factory.memory.files.verdicts import render

    adopt_forgotten(tx)
    marks = [mark for (mark,) in tx.db.execute("SELECT mark FROM forgotten ORDER BY mark")]
    pending.queue(tx, REVIEWS, render(tx.verdicts, marks))


def adopt_forgotten(tx: Transaction) -> None:
    """Takes over what an earlier memory had forgotten, if its file of reviews was copied here."""
    if (file := tx.folder.path / REVIEWS).exists():
        from factory.memory.files.verdicts import forgotten_in

        tx.db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", [(mark,) for mark in forgotten_in(file)])


def _what_stands(tx: Transaction, verdict: "Verdict") -> "Verdict | None":
    """A verdict on a lesson that is still there, without any earlier wording that is not."""
    text, steps = verdict.new_text or verdict.text, verdict.new_steps or verdict.steps
    if not _is_held(tx, verdict.owner, text, steps):
        return None
    if _is_held(tx, verdict.owner, verdict.text, verdict.steps):
        return verdict
    return verdict.model_copy(update={"text": text, "steps": steps, "new_text": "", "new_steps": ()})


def _is_held(tx: Transaction, owner: str, text: str, steps: tuple[str, ...]) -> bool:
    worded = tx.find("kind IN ('skill', 'rule', 'preference') AND owner = ? AND text = ?", owner, text)
    return any(tuple(known.detail.steps) == steps for known in worded)


def _remove_from_episode(tx: Transaction, episode: ItemRow, pieces: Sequence[str]) -> None:
    text = episode.text
    for piece in sorted(pieces, key=len, reverse=True):
        text = text.replace(piece, "")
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
