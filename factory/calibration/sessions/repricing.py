"""The same calls at the same times, under another cache lifetime or price list. This is arithmetic, not simulation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from factory.calibration.sessions.bill import Rates, rates_at
from factory.calibration.sessions.cache import HOUR_SECONDS, SHORT_SECONDS, Cache
from factory.calibration.sessions.table import Table
from factory.errors import BadInput
from factory.prices import KINDS, Price, Tariff, listed_tariff

USUAL_LIFETIMES = (0, SHORT_SECONDS, HOUR_SECONDS)
_USUAL_MODELS = ("claude-opus-4-5", "claude-sonnet-4-5", "claude-haiku-4-5", "gpt-5")


@dataclass(frozen=True)
class Repricing:
    """Dollars by the cache's lifetime in seconds, at the prices that were paid; and by price list, as cached."""

    cache_seconds: dict[int, float]
    prices: dict[str, float]


def usual_tariffs() -> list[Tariff]:
    return [tariff for model in _USUAL_MODELS if (tariff := listed_tariff(model))]


def tariff_from(text: str) -> Tariff:
    """`MODEL`, `PROVIDER:MODEL`, or four prices in the order of KINDS."""
    form = f"give a model, PROVIDER:MODEL, or dollars a million tokens as {','.join(KINDS).upper()}"
    if "," not in text:
        provider, _, name = text.strip().partition(":") if ":" in text else ("", "", text.strip())
        if not (tariff := listed_tariff(name, provider)):
            raise BadInput(f"--prices {text}: genai-prices does not know this model; {form}")
        return replace(tariff, name=text.strip())
    try:
        given = dict(zip(KINDS, map(float, text.split(",")), strict=True))
        return Tariff(text.strip(), Price.model_validate(Price().beside(given) | given))
    except ValueError:
        raise BadInput(f"--prices {text}: not four prices of 0 or more; {form}") from None


def reprice(table: Table, cache: Cache, paid: Rates, lifetimes: Iterable[int], tariffs: Iterable[Tariff]) -> Repricing:
    listed = {tariff.name: rates_at([tariff] * len(table.models), table).dollars(table).sum() for tariff in tariffs}
    return Repricing(
        {seconds: round(_with_lifetime(seconds, table, cache, paid), 8) for seconds in sorted(set(lifetimes))},
        {name: round(float(dollars), 8) for name, dollars in listed.items()},
    )


def _with_lifetime(seconds: int, table: Table, cache: Cache, rates: Rates) -> float:
    """Only a pause between the old lifetime and the new one changes a hit into a miss, or a miss into a hit."""
    turns, pause = table.turns, table.pause_seconds
    output = turns.output * rates.output
    if not seconds:
        return float((table.context * rates.input + output).sum())
    expires = table.goes_on & ~cache.is_lost & (seconds < cache.seconds) & (pause >= seconds)
    survives = cache.is_lost & (pause >= cache.seconds) & (pause < seconds)
    survives |= ~cache.is_on & ~(pause >= seconds)
    read = np.where(survives, cache.known, turns.cache_read * ~expires)
    fresh = np.minimum(turns.input * cache.is_on, table.context - read)
    written = table.context - read - fresh
    # A lifetime that the files already had is not charged for again.
    is_dearer = (seconds > SHORT_SECONDS) & ((seconds != cache.seconds) | (turns.hour_write > 0) | ~cache.is_on)
    return float((rates.of_uncached(fresh, written, written * is_dearer) + read * rates.cache_read + output).sum())
