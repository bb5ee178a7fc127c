"""One lookup over words, vectors, graph neighbours and the files that people wrote."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from factory.memory import wording
from factory.memory.files import rules, skills
from factory.memory.files.folder import Folder
from factory.memory.lessons import LESSON_KINDS, Hit
from factory.memory.search import scoring
from factory.memory.search.embeddings import Vectors
from factory.memory.search.hops import Walk
from factory.memory.search.index import Flags, Floats, Index
from factory.memory.store import projects
from factory.memory.store.forgetting import erasures
from factory.memory.store.transaction import ItemRow, find_items, sources_of
from factory.memory.words import terms
from factory.transcript.text import digest

MAX_QUERY_TERMS = 32
MAX_SOURCES = 8
# What a linked item is worth, against the hit that it is linked to.
NEIGHBOUR = 0.6
# Two episodes that have this share of their words in common say the same.
NEAR_DUPLICATE = 0.8


class Recall:
    def __init__(self, db: sqlite3.Connection, folder: Folder) -> None:
        self._db, self._folder = db, folder
        self._index, self._vectors = Index(db), Vectors(db)
        self._erasures = 0

    def search(self, query: str, owners: frozenset[str] | None, top: int) -> list[Hit]:
        words = terms(query)[:MAX_QUERY_TERMS]
        # One snapshot, whatever a learner writes meanwhile.
        self._db.execute("BEGIN")
        with self._db:
            if (erased := erasures(self._db)) != self._erasures:
                self._index, self._vectors, self._erasures = Index(self._db), Vectors(self._db), erased
            self._index.catch_up()
            top = min(top, self._index.size + 1000)
            found = chain(self._from_files(words, owners), self._ranked(query, words, owners, 8 * top + 200))
            distinct = _without_near_duplicates(_without_repeats(found, words), words)
            return _lessons_before_outputs(list(islice(distinct, top)))

    def _ranked(self, query: str, words: Sequence[str], owners: frozenset[str] | None, limit: int) -> Iterator[Hit]:
        visible = self._index.visible_to(owners)
        if not words or not visible.any():
            return
        scores = scoring.score(self._index, self._vectors, query, words, visible)
        self._lift_neighbours(scores, visible)
        through = Walk(self._db, self._index, visible).lift(scores)
        for n in scoring.best_of(scores, limit):
            for hit in filter(None, map(self._hit, find_items(self._db, "n = ?", n))):
                yield replace(hit, through=through[n]) if n in through else hit

    def _lift_neighbours(self, scores: Floats, visible: Flags) -> None:
        """Raises the scores of what is linked to a good hit. What replaced a hit comes before it."""
        query = """SELECT target, 0 FROM links WHERE item = ?1
            UNION ALL SELECT item, relation = 'supersedes' FROM links WHERE target = ?1 LIMIT 16"""
        drawn = scores * ~self._index.is_episode
        for n in scoring.best_of(drawn, 10):
            for other, replaces in self._db.execute(query, (n,)):
                if visible[other]:
                    share = 1 / scoring.IS_OUTDATED if replaces else NEIGHBOUR
                    scores[other] = max(scores[other], share * drawn[n])

    def _hit(self, item: ItemRow) -> Hit | None:
        text = item.text
        if item.kind == "skill":
            text = " ".join((text, "Steps:", *item.detail.steps))
            if item.status == "active":
                markdown = self._folder.read(item.detail.file)
                if markdown is None or digest(markdown) != item.detail.written:
                    return None
        elif item.kind in ("rule", "preference"):
            text = rules.attributed(item.kind, text, item.person)
        elif item.person:
            text = f"{item.person}: {text}"
        if item.kind != "episode":
            text = wording.in_project(text, projects.label_of(self._db, item.n, item.kind))
        text = wording.with_status(text, item.status, item.valid_to)
        return Hit(item.id, item.kind, text, sources_of(self._db, item.n, MAX_SOURCES), item.person, item.status)

    def _from_files(self, words: Sequence[str], owners: frozenset[str] | None) -> list[Hit]:
        """The hits among what a person wrote or edited, which is not in the index. Each holds half the query."""
        files = self._folder.files(owners)
        bullets = self._folder.hand_written_rules(files)
        written = [Hit(f"file-{digest(bullet)[:10]}", "rule", bullet, ()) for bullet in bullets]
        for file, skill in self._folder.skills(files).items():
            ours = {(row.detail.file, row.detail.written) for row in find_items(self._db, "id = ?", skill.id)}
            if (file, digest(skill.markdown)) not in ours:
                steps = " ".join(skills.steps_in(skill.markdown).split())
                written.append(Hit(skill.id, "skill", f"{skill.name}: {skill.description} {steps}".strip(), ()))
        matches = [(len(set(terms(hit.text)).intersection(words)), hit) for hit in written]
        return [hit for found, hit in sorted(matches, key=lambda m: -m[0]) if found and 2 * found >= len(words)]


def _without_repeats(hits: Iterable[Hit], words: Sequence[str]) -> Iterator[Hit]:
    """The hits, with a turn and the fact drawn from it shown once, unless the second matches more of the query."""
    shown: dict[tuple[str, str, int], set[str]] = {}
    texts: set[str] = set()
    for hit in hits:
        places = [(source.run, source.session, source.message) for source in hit.sources]
        matched = set(terms(hit.text)).intersection(words)
        said = hit.kind in ("episode", "fact", "correction")
        if hit.text in texts or (said and all(p in shown and matched <= shown[p] for p in places)):
            continue
        texts.add(hit.text)
        for place in places:
            shown.setdefault(place, set()).update(matched)
        yield hit


def _without_near_duplicates(hits: Iterable[Hit], words: Sequence[str]) -> Iterator[Hit]:
    """The hits, less each further edit, output of a command or like episode that matches no more of the query."""
    shown: list[tuple[str, set[str]]] = []
    for hit in hits:
        if hit.kind == "episode":
            action, own = "" if hit.person else wording.action_in(hit.text), set(terms(hit.text))
            matched = own.intersection(words)
            if any(
                (action and action == earlier) or len(own & other) >= NEAR_DUPLICATE * len(own | other)
                for earlier, other in shown
                if matched <= other
            ):
                continue
            shown.append((action, own))
        yield hit


def _lessons_before_outputs(hits: list[Hit]) -> list[Hit]:
    lessons = (n for n, hit in enumerate(hits) if hit.kind in LESSON_KINDS and hit.status == "active")
    last = max(lessons, default=0)
    ahead = sorted(hits[: last + 1], key=lambda hit: not hit.person and bool(wording.action_in(hit.text)))
    return [*ahead, *hits[last + 1 :]]
