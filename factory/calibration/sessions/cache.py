"""What the prompt cache did: where it lost a context, and how long it keeps one."""

import math
from dataclasses import dataclass

import numpy as np

from factory.calibration.sessions.table import Column, Table

SHORT_SECONDS, HOUR_SECONDS = 300, 3_600
# Servers cache in blocks, so a few tokens are always left over.
_SLACK_TOKENS = 256
_MIN_PAUSE_SECONDS = 20
_MIN_MISSES = 5


@dataclass(frozen=True)
class Cache:
    """Each column has a value for each turn."""

    # Whether its session ever used a cache.
    is_on: Column
    # The tokens that the previous call had sent already, and those of them that were not read from the cache.
    known: Column
    missed: Column
    # Whether most of the conversation was missed, though the model was the same.
    is_lost: Column
    # The lifetime that it was under, as far as can be told.
    seconds: Column
    # The lifetime for most turns. None if the files do not tell, and infinite if no pause was long enough.
    usual_seconds: float | None

    def is_lost_in(self, pause_seconds: Column) -> Column:
        return np.asarray(self.is_lost & (pause_seconds >= np.minimum(self.seconds, SHORT_SECONDS)))


def cache_of(table: Table) -> Cache:
    turns, session = table.turns, table.turns.session.astype(int)
    is_on = (np.bincount(session, turns.cache_read + turns.cache_write) > 0)[session]
    known = np.where(table.goes_on, np.fmin(table.before(table.context), table.context), 0)
    missed = np.where(is_on & (known - turns.cache_read > _SLACK_TOKENS), known - turns.cache_read, 0)
    could_hit = table.goes_on & is_on & (table.before(turns.model) == turns.model)
    is_lost = could_hit & (missed > np.maximum(known - table.prefix, 0) / 2)

    # Anthropic's usage says which writes are kept for an hour. Any other lifetime shows only in hits and misses.
    for_an_hour = (turns.hour_write > 0) | (table.before(turns.hour_write) > 0)
    paused = could_hit & ~for_an_hour & (table.pause_seconds >= _MIN_PAUSE_SECONDS)
    shown = _lifetime(table.pause_seconds[paused], is_lost[paused])
    usual = HOUR_SECONDS if turns.hour_write.sum() > turns.cache_write.sum() / 2 else shown
    return Cache(is_on, known, missed, is_lost, np.where(for_an_hour, HOUR_SECONDS, shown or SHORT_SECONDS), usual)


def _lifetime(pauses: Column, is_lost: Column) -> float | None:
    """The length of pause that best parts hits from misses. An unusual one has to part them cleanly."""
    hits, misses = np.sort(pauses[~is_lost]), np.sort(pauses[is_lost])

    def errors(lifetimes: Column) -> Column:
        return np.asarray(len(hits) - np.searchsorted(hits, lifetimes) + np.searchsorted(misses, lifetimes))

    usual, others = np.array([SHORT_SECONDS, HOUR_SECONDS, math.inf]), np.floor(misses)
    lifetime, slack = float(usual[errors(usual).argmin()]), len(misses) / 20
    if len(misses) >= _MIN_MISSES and (fewest := errors(others).min()) <= slack < errors(usual).min() - fewest:
        lifetime = float(others[errors(others).argmin()])
    if (misses >= lifetime).any():
        return lifetime
    return math.inf if (hits > SHORT_SECONDS).any() else None
