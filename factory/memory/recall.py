"""One lookup over words, vectors and graph neighbours.

SQLite's FTS5 holds the postings. Scoring is done here, in arrays, because a word also counts for the turns
around the one that holds it, and for its whole session.
"""

import math
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from factory.memory import embeddings, rules, skills
from factory.memory.folder import Folder
from factory.memory.ledger import MONTHS, Known, sources_of
from factory.memory.lessons import Hit
from factory.memory.words import digest, terms

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]

MAX_QUERY_TERMS = 32
MAX_SOURCES = 8


@dataclass(frozen=True)
class Weights:
    # What a word is worth to the turns one and two places after it, and before it.
    after: tuple[float, float] = (0.5, 0.3)
    before: tuple[float, float] = (0.3, 0.15)
    # A turn that answers a question is about that question's words.
    answer: float = 0.7
    session: float = 0.4
    asks: float = 1.0
    when: float = 0.0
    opens: float = 1.0
    floor: float = 0.0
    vprev: float = 0.3
    vnext: float = 0.15
    vsession: float = 0.0
    vpower: float = 1.0
    vname: bool = True
    feedback: float = 0.0
    prefix: float = 0.5
    speaker: float = 0.6
    date: float = 1.0
    lesson: float = 1.25
    outdated: float = 0.6
    neighbour: float = 0.6
    vector: float = 1.0
    # The share of the query's weight that the best hit must match.
    relevance: float = 0.2
    # Or its least cosine with the query.
    similarity: float = 0.4


_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)
_DATE = re.compile(
    rf"\b(?:(\d\d?)(?:st|nd|rd|th)? (?:of )?)?({_MONTH})\b\.?(?: (\d\d?)(?:st|nd|rd|th)?\b)?(,? ?\d{{4}})?",
    re.IGNORECASE,
)
_COLUMNS = ("session", "home", "length", "owner", "is_episode", "is_lesson", "is_outdated", "is_live", "asks")


class Recall:
    def __init__(self, db: sqlite3.Connection, folder: Folder, weights: Weights | None = None) -> None:
        self._db, self._folder, self._weights = db, folder, weights or Weights()
        self._owners: dict[str, int] = {"": 0}
        # One column an item, by its number. Column 0 stands for no item.
        self._table: Rows = np.zeros((len(_COLUMNS), 1), np.int64)
        self._next: Rows = np.zeros(1, np.int64)
        self._touched = 0
        self._vectors = embeddings.Vectors(db)

    def search(self, query: str, owners: frozenset[str] | None, top: int) -> list[Hit]:
        self._db.execute("BEGIN")
        try:
            self._catch_up()
            words = terms(query)[:MAX_QUERY_TERMS]
            hits = self._from_files(words, owners)
            cited: dict[tuple[str, str, int], set[str]] = {}
            texts: set[str] = set()
            for hit in self._ranked(query, words, owners, 4 * top + 20):
                if len(hits) >= top:
                    break
                places = [(source.run, source.session, source.message) for source in hit.sources]
                matched = set(terms(hit.text)).intersection(words)
                said = hit.kind in ("episode", "fact", "correction")
                if hit.text in texts or (said and all(p in cited and matched <= cited[p] for p in places)):
                    continue
                hits.append(hit)
                texts.add(hit.text)
                for place in places:
                    cited.setdefault(place, set()).update(matched)
            return hits[:top]
        finally:
            self._db.execute("COMMIT")

    def _column(self, name: str) -> Rows:
        return self._table[_COLUMNS.index(name)]  # type: ignore[no-any-return]

    def _catch_up(self) -> None:
        rows = self._db.execute(
            """SELECT n, touched, session, home, length, owner, kind = 'episode',
            kind NOT IN ('episode', 'fact', 'correction'), status IN ('superseded', 'retired'),
            length > 0 AND status NOT IN ('tentative', 'removed'), instr(text, '?') > 0
            FROM items WHERE touched > ?""",
            (self._touched,),
        )
        known = self._owners
        new = np.array([(*r[:5], known.setdefault(r[5], len(known)), *r[6:]) for r in rows], np.int64)
        if not len(new):
            return
        missing = max(0, int(new[:, 0].max()) + 1 - self._table.shape[1])
        self._table = np.pad(self._table, ((0, 0), (0, missing)))
        self._table[:, new[:, 0]] = new[:, 2:].T
        self._touched = int(new[:, 1].max())
        episodes = np.flatnonzero(self._column("is_episode"))
        self._next = np.zeros(self._table.shape[1], np.int64)
        self._next[self._column("home")[episodes]] = episodes
        self._next[0] = 0

    def _postings(self, match: str) -> Rows:
        (found,) = self._db.execute("SELECT group_concat(rowid) FROM postings(?)", (match,)).fetchone()
        return np.fromstring(found, np.int64, sep=",") if found else np.zeros(0, np.int64)

    def _ranked(
        self, query: str, words: list[str], owners: frozenset[str] | None, limit: int
    ) -> Iterator[Hit]:
        visible = self._column("is_live") > 0
        if owners is not None:
            visible &= np.isin(self._column("owner"), [0, *(self._owners.get(owner, 0) for owner in owners)])
        if not words or not visible.any():
            return
        scores = self._scores(query, words, visible)
        self._lift_neighbours(scores, visible)
        for n in _best(scores, limit):
            row = self._db.execute("SELECT * FROM items WHERE n = ?", (n,)).fetchone()
            if row and (hit := self._hit(Known.of(row))):
                yield hit

    def _scores(self, query: str, words: list[str], visible: NDArray[np.bool_]) -> Floats:
        weights = self._weights
        session, home, is_episode = (self._column(name) for name in ("session", "home", "is_episode"))
        size, count = len(visible), int(visible.sum())
        scores, own, spoke = (np.zeros(size, np.float32) for _ in range(3))
        by_session = np.zeros(int(session.max()) + 1, np.float32)
        dated, date_words = self._dated(query, size)
        total = 0.0
        names: set[str] = set()
        for word in words:
            rows = self._postings(f'"{word}"')
            rows = rows[visible[rows]]
            rarity = _rarity(len(rows), count)
            if len(speaker := self._postings(f'"0p{word}"')):
                spoke[speaker] = 1
                names.add(word)
                own[speaker] += 1e-3
                rarity *= 0.1
            elif word not in date_words:
                total += rarity
            present = np.zeros(size, np.float32)
            if len(word) >= 4:
                self._spread(present, self._relatives(word, visible), weights.prefix * min(1, 5 / rarity))
            self._spread(present, rows, 1.0)
            scores += rarity * present
            own[rows] += rarity
            times = np.bincount(session[rows], minlength=len(by_session))
            by_session += rarity * times / (times + 1.0)
        similar = self._vectors.similarity(
            query
            if weights.vname
            else " ".join(w for w in query.split() if not names.intersection(terms(w))) or query,
            size,
        )
        close = similar is not None and float(similar[visible].max()) >= weights.similarity
        if not close and total and scores[visible].max() < weights.relevance * total:
            return np.zeros(size, np.float32)
        total = total or 1.0
        reached = scores + own + dated > 0
        peak = max(float(scores[visible].max()), 1e-3)
        # What was drawn from a turn stands in that turn's surroundings.
        drawn = np.flatnonzero((is_episode == 0) & (home > 0) & (own > 0))
        scores[drawn] = np.maximum(scores[drawn], scores[home[drawn]] - own[home[drawn]] + own[drawn]) * 1.001
        scores += weights.session * by_session[session]
        if similar is not None:
            scores += weights.vector * peak * self._in_context(similar)
            reached |= similar >= weights.similarity / 2
        scores += dated * weights.date * 0.25 * peak
        scores *= (1 + weights.speaker * spoke) * (1 + weights.date * dated)
        scores[self._column("asks") > 0] *= weights.asks
        scores[(home == 0) & (is_episode > 0)] *= weights.opens
        if re.match(r"(?i)\W*(?:when|how long|(?:in )?(?:what|which) (?:year|month|day|date))\b", query):
            scores[
                self._postings(
                    " OR ".join(
                        terms(
                            "yesterday today tomorrow ago last next week weekend month year recently since monday tuesday wednesday thursday friday saturday sunday"
                        )
                    )
                )
            ] *= 1 + weights.when
        scores[self._column("is_lesson") > 0] *= weights.lesson
        scores[self._column("is_outdated") > 0] *= weights.outdated
        scores[~(visible & reached)] = 0
        scores[scores < weights.floor * scores.max()] = 0
        return scores

    def _relatives(self, word: str, visible: NDArray[np.bool_]) -> Rows:
        """Items with a longer or shorter form of the word: `auth` and `authent`, `config` and `configur`."""
        shorter = [f'"{word[:end]}"' for end in range(4, len(word))]
        rows = self._postings(" OR ".join([f'("{word}"* NOT "{word}")', *shorter]))
        return rows[visible[rows]]

    def _spread(self, present: Floats, rows: Rows, worth: float) -> None:
        home, weights = self._column("home"), self._weights
        turns = rows[self._column("is_episode")[rows] > 0]
        following, preceding = self._next[turns], home[turns]
        for places, share in (
            (home[preceding], weights.before[1]),
            (self._next[following], weights.after[1]),
            (preceding, weights.before[0]),
            (following, weights.after[0]),
            (following[self._column("asks")[turns] > 0], weights.answer),
            (rows, 1.0),
        ):
            present[places] = np.maximum(present[places], share * worth)
        present[0] = 0

    def _in_context(self, similar: Floats) -> Floats:
        relative = (similar / max(float(similar.max()), 1e-3)).clip(0) ** self._weights.vpower
        mixed: Floats = (
            relative
            + self._weights.vprev * relative[self._column("home")]
            + self._weights.vnext * relative[self._next]
        )
        best = np.zeros(int(self._column("session").max()) + 1, np.float32)
        np.maximum.at(best, self._column("session"), relative)
        mixed += self._weights.vsession * best[self._column("session")]
        return mixed

    def _dated(self, query: str, size: int) -> tuple[Floats, set[str]]:
        """How well each item's date fits one that the query names, and the words that name it."""
        fit = np.zeros(size, np.float32)
        named: list[tuple[int, int, str]] = []
        words: set[str] = set()
        for match in _DATE.finditer(query):
            day, month, year = match[1] or match[3], match[2], (match[4] or "").strip(", ")
            if day or year or (month.lower() in MONTHS and (month != "may" and match.start() > 0)):
                number = next(n for n, name in enumerate(MONTHS, 1) if name.startswith(month.lower()))
                named.append((int(day or 0), number, year))
                words.update(terms(match[0]))
        for match in re.finditer(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b", query):
            named.append((int(match[3] or 0), int(match[2]), match[1]))
            words.update(terms(match[0]))
        for day, month, year in named:
            in_year = f' AND "0y{year}"' if year else ""
            # People tell of a thing on the day, or in the days after it.
            soon = " OR ".join(f'"0m{month}d{later}"' for later in range(day, day + 4))
            levels = [(f'"0m{month % 12 + 1}"', 0.2), (f'"0m{month}"', 0.4 if day else 0.8)]
            for match_text, worth in levels + ([(soon, 0.8), (f'"0m{month}d{day}"', 1.0)] if day else []):
                rows = self._postings(f"({match_text}){in_year}")
                fit[rows] = np.maximum(fit[rows], worth)
        return fit, words

    def _lift_neighbours(self, scores: Floats, visible: NDArray[np.bool_]) -> None:
        """What is linked to a good hit is worth showing, and what replaced it comes before it."""
        query = """SELECT target, 0 FROM links WHERE item = ?1
            UNION ALL SELECT item, relation = 'supersedes' FROM links WHERE target = ?1 LIMIT 16"""
        drawn = np.where(self._column("is_episode") > 0, 0, scores).astype(np.float32)
        for n in _best(drawn, 10):
            for other, replaces in self._db.execute(query, (n,)):
                if visible[other]:
                    share = 1 / self._weights.outdated if replaces else self._weights.neighbour
                    scores[other] = max(scores[other], share * drawn[n])

    def _hit(self, item: Known) -> Hit | None:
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
        if item.status != "active":
            until = f"; held until {item.valid_to[:10]}" if item.valid_to else ""
            text = f"{text} [{item.status}{until}]"
        return Hit(
            item.id, item.kind, text, sources_of(self._db, item.n, MAX_SOURCES), item.person, item.status
        )

    def _from_files(self, words: list[str], owners: frozenset[str] | None) -> list[Hit]:
        """What a person wrote or edited is not in the index. It comes first if it holds half the query."""
        files = self._folder.files(owners)
        written = [
            Hit(f"file-{digest(bullet)[:10]}", "rule", bullet, ())
            for file in files
            if file.endswith(rules.FILE)
            for bullet in rules.hand_written(self._folder.read(file) or "")
        ]
        for file, skill in self._folder.skills(files).items():
            row = self._db.execute("SELECT * FROM items WHERE id = ?", (skill.id,)).fetchone()
            detail = Known.of(row).detail if row else None
            if not detail or (detail.file, detail.written) != (file, digest(skill.markdown)):
                steps = " ".join(skills.steps_in(skill.markdown).split())
                written.append(
                    Hit(skill.id, "skill", f"{skill.name}: {skill.description} {steps}".strip(), ())
                )
        matches = [(len(set(terms(hit.text)).intersection(words)), hit) for hit in written]
        return [
            hit for found, hit in sorted(matches, key=lambda m: -m[0]) if found and 2 * found >= len(words)
        ]


def _rarity(holding: int, count: int) -> float:
    return math.log(1 + (count - max(holding, 1) + 1.5) / (max(holding, 1) + 0.5))


def _best(scores: Floats, limit: int) -> list[int]:
    """Rounded, so that the order does not hang on a processor's last bit. Of equals, the newer wins."""
    rows = np.flatnonzero(scores > 0)
    keys = np.rint(scores[rows].astype(np.float64) * 1e3).astype(np.int64) * len(scores) + rows
    if len(keys) > limit:
        keys = np.partition(keys, -limit)[-limit:]
    return [int(key % len(scores)) for key in np.sort(keys)[::-1]]
