"""What sessions cost and where it went. Each token belongs to one part, at the price that was paid for it."""

from dataclasses import dataclass

import numpy as np

from factory.calibration.sessions.cache import Cache
from factory.calibration.sessions.table import Column, Table
from factory.prices import DEFAULT_MODEL, KINDS, Price, Tariff
from factory.transcript.messages import CHARACTERS_PER_TOKEN

# Each part's key, and its name for a reader.
PARTS = {
    "prefix": "the fixed prefix, read again at each turn",
    "history": "the conversation, read again at each turn",
    "cold_starts": "cold starts",
    "compactions": "compactions",
    "misses_after_pauses": "cache misses after pauses",
    "other_misses": "other cache misses",
    "new_input": "new input",
    "output": "output",
}


@dataclass(frozen=True)
class Part:
    # The turns that have any token in it.
    turns: int
    tokens: int
    dollars: float


@dataclass(frozen=True)
class Bill:
    dollars: float
    # `recorded`, `price list`, `both` or `none`.
    source: str
    recorded_dollars: float
    listed_dollars: float
    subagent_dollars: float
    usage: dict[str, int]
    parts: dict[str, Part]
    # Those of the other misses that came with a new message. Many of them point to a harness that rewrites its prompt.
    other_misses_at_messages: int
    # The turns that are in no cost: by model those without a price, and those without usage.
    unpriced_turns: dict[str, int]
    turns_without_usage: int
    # Estimates of what was paid for and is not in the files. They are not in `dollars`.
    unrecorded: dict[str, Part]


@dataclass(frozen=True)
class Rates:
    """Dollars a token, for each turn."""

    input: Column
    cache_read: Column
    cache_write: Column
    output: Column
    hour_write: Column

    def of_uncached(self, fresh: Column, written: Column, for_an_hour: Column) -> Column:
        return np.asarray(
            fresh * self.input + (written - for_an_hour) * self.cache_write + for_an_hour * self.hour_write
        )

    def dollars(self, table: Table) -> Column:
        turns = table.turns
        uncached = self.of_uncached(turns.input, turns.cache_write, turns.hour_write)
        return np.asarray(uncached + turns.cache_read * self.cache_read + turns.output * self.output)


def rates_at(tariffs: list[Tariff], table: Table) -> Rates:
    """The rates of a price list for each of the table's models."""
    model = table.turns.model.astype(int)
    is_long = table.context > np.array([tariff.price.long_above_tokens for tariff in tariffs])[model]
    by_model = [
        [[tariff.price.of(kind, tokens) / 1e6 for kind in KINDS] for tokens in (0, tariff.price.long_above_tokens + 1)]
        for tariff in tariffs
    ]
    fresh, read, write, output = np.array(by_model)[model, is_long.astype(int)].T
    return Rates(fresh, read, write, output, write * np.array([tariff.hour_write_factor for tariff in tariffs])[model])


def rates_paid(table: Table) -> Rates:
    """List prices, scaled to a turn's recorded cost. The default list gives the ratios for an unknown model."""
    listed = rates_at([model.tariff or Tariff(DEFAULT_MODEL, Price()) for model in table.models], table)
    dollars, recorded = listed.dollars(table), table.turns.recorded_dollars
    scale = np.where(np.isnan(recorded), _is_listed(table), recorded / np.where(dollars > 0, dollars, np.inf))
    return Rates(*(rate * scale for rate in vars(listed).values()))


def dollars_paid(table: Table, rates: Rates) -> Column:
    recorded = table.turns.recorded_dollars
    return np.where(np.isnan(recorded), rates.dollars(table), recorded)


def bill_of(table: Table, cache: Cache, rates: Rates) -> Bill:
    turns, paid = table.turns, dollars_paid(table, rates)
    has_usage, is_recorded = table.context + turns.output > 0, ~np.isnan(turns.recorded_dollars)
    is_listed = has_usage & ~is_recorded & _is_listed(table)
    unpriced = np.bincount(turns.model.astype(int), has_usage & ~is_recorded & ~is_listed)
    sources = ("none", "price list"), ("recorded", "both")
    return Bill(
        dollars=round(float(paid.sum()), 8),
        source=sources[bool(is_recorded.any())][bool(is_listed.any())],
        recorded_dollars=round(float(paid[is_recorded].sum()), 8),
        listed_dollars=round(float(paid[is_listed].sum()), 8),
        subagent_dollars=round(float(paid[turns.is_subagent > 0].sum()), 8),
        usage={kind: int(getattr(turns, kind).sum()) for kind in KINDS},
        parts=_parts(table, cache, rates, paid),
        other_misses_at_messages=int((cache.missed * ~cache.is_lost_in(table.pause_seconds) * turns.told > 0).sum()),
        unpriced_turns={model.name: int(count) for model, count in zip(table.models, unpriced, strict=False) if count},
        turns_without_usage=int((~has_usage).sum()),
        unrecorded=_unrecorded(table, rates),
    )


def _is_listed(table: Table) -> Column:
    return np.asarray(np.array([model.tariff is not None for model in table.models])[table.turns.model.astype(int)])


def _parts(table: Table, cache: Cache, rates: Rates, paid: Column) -> dict[str, Part]:
    turns, uncached = table.turns, table.turns.input + table.turns.cache_write
    uncached_rate = rates.of_uncached(turns.input, turns.cache_write, turns.hour_write) / np.maximum(uncached, 1)
    is_summary, after_pause = turns.is_summary > 0, cache.is_lost_in(table.pause_seconds)
    starts_anew = is_summary | table.is_first | (turns.follows_compaction > 0)

    # With no cache, what is sent again is no miss. It is the prefix and the conversation at the full price.
    resent = np.where(cache.is_on, 0, cache.known)
    again, again_rate = (turns.cache_read + resent) * ~is_summary, np.where(resent, uncached_rate, rates.cache_read)
    prefix = np.minimum(again, table.prefix)
    tokens_and_rates = {
        "prefix": (prefix, again_rate),
        "history": (again - prefix, again_rate),
        "cold_starts": (uncached * table.is_first, uncached_rate),
        "compactions": (uncached * turns.follows_compaction, uncached_rate),
        "misses_after_pauses": (cache.missed * after_pause, uncached_rate),
        "other_misses": (cache.missed * ~after_pause, uncached_rate),
        "new_input": ((uncached - cache.missed - resent) * ~starts_anew, uncached_rate),
    }
    parts = {name: (tokens, tokens * rate) for name, (tokens, rate) in tokens_and_rates.items()}
    parts["output"] = turns.output * ~is_summary, (paid - sum(dollars for _, dollars in parts.values())) * ~is_summary
    tokens, dollars = parts["compactions"]
    parts["compactions"] = tokens + (table.context + turns.output) * is_summary, dollars + paid * is_summary
    return {name: _part(*parts[name]) for name in PARTS}


def _unrecorded(table: Table, rates: Rates) -> dict[str, Part]:
    """Both are low estimates: they take the reply's visible characters only, and the summarised context as cached."""
    turns = table.turns
    is_short = table.has_placeholder & np.isnan(turns.recorded_dollars)
    output = ((turns.said + turns.called) // CHARACTERS_PER_TOKEN - turns.output) * is_short
    session = turns.session.astype(int)
    lacks_call = (turns.follows_compaction > 0) & (np.bincount(session, turns.is_summary) == 0)[session]
    read = np.nan_to_num(table.before(table.context)) * lacks_call
    summary = turns.told // CHARACTERS_PER_TOKEN * lacks_call
    return {
        "output": _part(output, output * rates.output),
        "summaries": _part(read + summary, read * rates.cache_read + summary * rates.output),
    }


def _part(tokens: Column, dollars: Column) -> Part:
    return Part(int((tokens > 0).sum()), int(tokens.sum()), round(max(float(dollars.sum()), 0.0), 8))
