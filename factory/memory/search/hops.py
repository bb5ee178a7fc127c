"""Recall over several hops: from the best hits, through what they name, to other sessions that name it too.

The graph is not loaded for this. The index finds the items that have a name's words, so a hop reads only those.
"""

import json
import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from factory.memory.entities import MIN_ERROR_TERMS, Entity, entities_of
from factory.memory.search import scoring
from factory.memory.search.index import Flags, Floats, Index
from factory.memory.store import projects
from factory.memory.words import terms

MAX_HOPS = 2
# How many items a hop starts from, how many of their entities it follows, and how many items it reaches through each.
STARTS, ENTITIES, REACHED = 5, 8, 2
# A hop often leads beside the point. So only a few items are lifted, and none above the hits that it started from.
MAX_LIFTED = 3
# What an item is worth, against the one that it was reached from.
HOP = 0.9
# What a turn is worth, against the one beside it.
NEXT_TURN = 0.95
# An entity that more sessions or items name, such as `git push`, says nothing about any two of them.
MAX_SESSIONS, MAX_ITEMS = 8, 200


class _Mention(NamedTuple):
    n: int
    entities: tuple[Entity, ...]
    is_a_call: bool


def _best_first(worths: dict[int, float]) -> list[int]:
    """Rounded, so that a processor's last bit changes no order."""
    return sorted(worths, key=lambda n: (-round(worths[n], 4), -n))


class Walk:
    """One query's way through the graph."""

    def __init__(self, db: sqlite3.Connection, index: Index, visible: Flags) -> None:
        self._db, self._index, self._visible = db, index, visible
        self._followed: list[Entity] = []

    def lift(self, scores: Floats) -> dict[int, str]:
        """Raises the scores of the items that it reaches, and says through what each one was found."""
        reached: dict[int, tuple[float, str]] = {}
        hits = {n: float(scores[n]) for n in scoring.best_of(scores, STARTS)}
        starts = self._with_surroundings(hits)
        for _ in range(MAX_HOPS):
            new: dict[int, float] = {}
            for start, entity in self._new_entities(_best_first(starts)):
                for n, share in self._reached_from(start, entity, scores):
                    if (worth := share * starts[start]) > reached.get(n, (0, ""))[0]:
                        new[n], reached[n] = worth, (worth, entity.name)
            starts = {n: new[n] for n in _best_first(new)[:STARTS]}
        least = scoring.MIN_SHARE_OF_BEST * scores.max()
        raised = {n: worth for n, (worth, _) in reached.items() if n not in hits and worth > max(least, scores[n])}
        lifted = _best_first(raised)[:MAX_LIFTED]
        for place, n in enumerate(lifted, 1):
            scores[n] = max(scores[n], min(raised[n], min(hits.values()) * (1 - place / 1000)))
        return {n: reached[n][1] for n in lifted}

    def _with_surroundings(self, hits: dict[int, float]) -> dict[int, float]:
        """A request seldom names the file or the command that it led to. The turns around it do."""
        index, starts = self._index, dict(hits)
        for hit, worth in hits.items():
            before, after = index.home[hit], index.following[hit if index.is_episode[hit] else index.home[hit]]
            for n, share in ((before, NEXT_TURN), (after, NEXT_TURN), (index.following[after], NEXT_TURN**2)):
                if self._visible[n]:
                    starts[int(n)] = max(starts.get(int(n), 0), share * worth)
        return starts

    def _new_entities(self, starts: list[int]) -> list[tuple[int, Entity]]:
        new: list[tuple[int, Entity]] = []
        for mention in self._mentions(starts):
            for entity in mention.entities:
                if len(new) < ENTITIES and not any(map(entity.may_be, self._followed)):
                    self._followed.append(entity)
                    new.append((mention.n, entity))
        return new

    def _reached_from(self, start: int, entity: Entity, scores: Floats) -> Iterator[tuple[int, float]]:
        index = self._index
        found = [m for m in self._naming(entity) if index.session[m.n] != index.session[start]]
        # The same error may have the same cure anywhere. A file or a command is its own project's.
        if entity.kind != "error" and (project := projects.of_session(self._db, int(index.session[start]))):
            found = [m for m in found if projects.of_session(self._db, int(index.session[m.n])) in (project, "")]
        if not 0 < (sessions := len({index.session[m.n] for m in found})) <= MAX_SESSIONS:
            return
        shares: dict[int, float] = {}
        for mention in found:
            if not mention.is_a_call:
                shares[mention.n] = 1.0
            elif comment := self._comment_on(mention.n):
                shares.setdefault(comment, NEXT_TURN)
        for n in shares:
            shares[n] *= scoring.IS_OUTDATED if index.is_outdated[n] else 1
        best = sorted(shares, key=lambda n: (index.is_lesson[n], round(float(scores[n]), 4), shares[n], n))[-REACHED:]
        yield from ((n, HOP * shares[n] / (1 + math.log(sessions) / 2)) for n in best)

    def _comment_on(self, call: int) -> int:
        """What was said right after a call, or 0."""
        after = int(self._index.following[call])
        return after if self._visible[after] and not self._mentions([after])[0].is_a_call else 0

    def _naming(self, entity: Entity) -> list[_Mention]:
        # An error's parts are terms already. Any mention of a file has at least its own name.
        named = entity.name if entity.kind == "command" else entity.parts[0]
        words = entity.parts[:MIN_ERROR_TERMS] if entity.kind == "error" else terms(named)
        if not words:
            return []
        rows = self._index.postings(" AND ".join(f'"{word}"' for word in words))
        rows = rows[self._visible[rows]]
        mentions = (
            self._mentions(rows.tolist(), "" if entity.kind == "error" else entity.parts[0])
            if len(rows) <= MAX_ITEMS
            else []
        )
        return [mention for mention in mentions if any(map(entity.may_be, mention.entities))]

    def _mentions(self, items: list[int], holding: str = "") -> list[_Mention]:
        """`holding` spares the parsing of items that cannot name an entity."""
        query = """SELECT n, text, json_extract(detail, '$.steps'), kind = 'episode' AND person = '', session
            FROM json_each(?) AS wanted JOIN items ON n = wanted.value
            WHERE instr(text || detail, ?) ORDER BY wanted.key"""
        rows = self._db.execute(query, (json.dumps(items), holding))
        return [
            _Mention(
                n, entities_of(text, json.loads(steps or "[]"), projects.of_session(self._db, session)), bool(call)
            )
            for n, text, steps, call, session in rows
        ]
