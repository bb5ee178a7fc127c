"""What tokens cost, in dollars a million."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from factory.errors import BadInput
from factory.userfiles import Record

KINDS = ("input", "cache_read", "cache_write", "output")
DEFAULT_MODEL = "claude-sonnet-4-5"
# Stands for the model where the user gave prices.
OWN = "own"

_Dollars = Annotated[float, Field(ge=0, le=1e6)]


class Price(Record):
    """The defaults are the list prices of DEFAULT_MODEL, so that a plain run need not load every model's."""

    input: _Dollars = 3.0
    cache_read: _Dollars = 0.3
    cache_write: _Dollars = 3.75
    output: _Dollars = 15.0
    # Some models charge more for the whole of a call whose prompt is longer than this. None leaves a price as it is.
    long_above_tokens: Annotated[int, Field(ge=0)] = 200_000
    long_input: _Dollars | None = 6.0
    long_cache_read: _Dollars | None = 0.6
    long_cache_write: _Dollars | None = 7.5
    long_output: _Dollars | None = 22.5

    def of(self, kind: str, prompt_tokens: int) -> float:
        long = getattr(self, f"long_{kind}") if prompt_tokens > self.long_above_tokens else None
        return float(getattr(self, kind) if long is None else long)

    def beside(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """What these prices become beside some of a user's own. The cache's keep their ratio to that of input."""
        table, changed = self.model_dump(), given.keys() & KINDS
        with suppress(KeyError, TypeError, ValueError):  # a bad price is reported with the other settings
            own_input = Price(input=given["input"]).input
            for kind in ("cache_read", "cache_write"):
                table[kind] = round(own_input * (table[kind] / self.input if self.input else 1), 8)
                changed.add(kind)
        return table | {f"long_{kind}": None for kind in changed}


@dataclass(frozen=True)
class Tariff:
    """A price list with its name."""

    name: str
    price: Price
    # The model's largest context, or 0 if the list does not say.
    window_tokens: int = 0

    @property
    def hour_write_factor(self) -> float:
        """How much dearer a write is that the cache keeps for an hour. Those who charge for writes ask twice input."""
        price = self.price
        return max(2 * price.input / price.cache_write, 1) if price.cache_write > price.input else 1

    def dollars(self, tokens: Sequence[int], hour_write_tokens: int = 0) -> float:
        """The price of one call, from its tokens of each of `KINDS`."""
        rates = [self.price.of(kind, sum(tokens[:3])) for kind in KINDS]
        extra = hour_write_tokens * rates[2] * (self.hour_write_factor - 1)
        return (sum(count * rate for count, rate in zip(tokens, rates, strict=True)) + extra) / 1e6


@cache
def listed_price(model: str) -> Price:
    """A model's prices at noon today, from genai-prices. `PROVIDER:MODEL` picks one of those who sell it."""
    provider, _, name = model.partition(":") if ":" in model else ("", "", model)
    if not (tariff := listed_tariff(name, provider)):
        raise BadInput(
            f"price_model: genai-prices does not know {model!r}. "
            "Try PROVIDER:MODEL, or give price.input, price.cache_read, price.cache_write and price.output."
        )
    return tariff.price


@cache
def listed_tariff(model: str, provider: str = "") -> Tariff | None:
    """The same under the list's own name for the model, or None if the list does not know it."""
    from genai_prices import Usage, calc_price

    noon = datetime.now(UTC).replace(hour=12)
    try:
        found = calc_price(Usage(), model, provider_id=provider or None, genai_request_timestamp=noon)
    except (LookupError, ValueError):
        return None
    return Tariff(found.model.id, _price_in(found.model_price), found.model.context_window or 0)


def _price_in(listed: object) -> Price:
    table: dict[str, object] = {}
    for kind in KINDS:
        # A model with no price for its cache charges for those tokens as input.
        price = getattr(listed, f"{kind}_mtok", None)
        price = getattr(listed, "input_mtok", None) if price is None and kind.startswith("cache") else price
        table[kind], table[f"long_{kind}"] = getattr(price, "base", price) or 0, None
        for tier in getattr(price, "tiers", ())[:1]:
            table["long_above_tokens"], table[f"long_{kind}"] = tier.start, tier.price
    return Price.model_validate(table)
