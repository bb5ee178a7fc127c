"""Fits the settings that a profile brings along: the window, the server, its prices and its cache."""

import math

import numpy as np

from factory.calibration.sessions.cache import HOUR_SECONDS, Cache
from factory.calibration.sessions.estimates import (
    Estimate,
    estimate,
    groups_of,
    interval,
    line_through,
    without_outliers,
)
from factory.calibration.sessions.parameters import COULD_NOT_TELL, MIN_CASES
from factory.calibration.sessions.table import CALL_KINDS, Column, Model, Table
from factory.prices import KINDS, OWN, listed_tariff
from factory.servers import BUNDLED
from factory.settings import default_settings
from factory.wording import counted

_USUAL_WINDOWS = (8_192, 16_384, 32_768, 65_536, 98_304, 131_072, 200_000, 262_144, 400_000, 1_000_000)
_MIN_WINDOW_TOKENS = 4_096
# Those that get a line in a profile even if the files say nothing of them.
_ALWAYS_NAMED = ("window_tokens", "server", "price_model", "prompt_cache_seconds")


def fit_settings(table: Table, cache: Cache, paid: Column, size: float) -> dict[str, Estimate]:
    """`size` is the characters of a token. A setting that the files do not tell has the value None."""
    groups, turns = groups_of(table), np.bincount(table.turns.model.astype(int), table.is_own & (table.context > 0))
    model = table.models[int(turns.argmax())]
    is_paid = bool(paid[table.turns.model == turns.argmax()].any())
    found = _window(table, model, size, groups) | _longest_output(table) | _server(table, model, is_paid, size, groups)
    found |= _lifetime(table, cache) | _prices(table, model, is_paid) | _tool_times(table, groups)
    return found | {name: Estimate(None, "default", COULD_NOT_TELL) for name in _ALWAYS_NAMED if name not in found}


def _window(table: Table, model: Model, size: float, groups: Column) -> dict[str, Estimate]:
    turns = table.turns
    rows = np.flatnonzero(table.is_own & (turns.compacted_at > 0))
    if not len(rows):
        return _window_never_filled(int(table.context[table.is_own].max(initial=0)), model)
    full = max(int(np.median(turns.compacted_at[rows])), _MIN_WINDOW_TOKENS)
    # The frame holds the reserve to a quarter of the window.
    widest = full * 4 // 3
    window = next((usual for usual in _USUAL_WINDOWS if full < usual <= widest), widest)
    tails = np.maximum(table.context - table.prefix - turns.told / size, 1)

    def reserve(rows: Column) -> float:
        return float(np.clip(window - np.median(turns.compacted_at[rows]), 1, window // 4))

    def tail(rows: Column) -> float:
        return float(np.median(tails[rows]))

    compactions = counted(len(rows), "compaction")
    kept = "what a compaction left beside prefix and summary" if tail(rows) > 1 else "the least: no turn was kept"
    return {
        "window_tokens": Estimate(window, "fitted", f"just above {full:,} tokens, the median of {compactions}"),
        "reserve_tokens": estimate(reserve(rows), "fitted", "the rest of the window", interval(reserve, rows, groups)),
        "keep_recent_tokens": estimate(tail(rows), "fitted", kept, interval(tail, rows, groups)),
    }


def _window_never_filled(peak: int, model: Model) -> dict[str, Estimate]:
    if model.tariff and (listed := model.tariff.window_tokens) > peak > 0:
        return {
            "window_tokens": Estimate(
                listed, "fitted", "no context was compacted for being full, so this is the model's own"
            )
        }
    if peak <= default_settings().compact_at_tokens:
        return {}
    needed = peak + default_settings().reserve_tokens
    window = next((usual for usual in _USUAL_WINDOWS if usual >= needed), needed)
    return {"window_tokens": Estimate(window, "fitted", f"a lower bound: {peak:,} tokens were not compacted")}


def _longest_output(table: Table) -> dict[str, Estimate]:
    returned = table.calls.returned[table.of_calls(table.is_own) & (table.calls.in_shell > 0)]
    # A harness adds a note to an output that it has cut.
    if (longest := np.nan_to_num(returned).max(initial=0)) < 1.1 * default_settings().max_output_characters:
        return {}
    return {"max_output_characters": Estimate(int(round(longest, -3)), "measured", "the longest output of a command")}


def _server(table: Table, model: Model, is_paid: bool, size: float, groups: Column) -> dict[str, Estimate]:
    if model.server in BUNDLED:
        # None is a cache that never expires.
        own = {name: "forever" if value is None else value for name, value in model.serving.items()}
        figures = {"server": model.server, **own}
        return {name: Estimate(value, "measured", "the setting of the runs") for name, value in figures.items()}
    is_hosted = is_paid and not model.server
    found = {"server": Estimate("hosted", "fitted", "the calls had a price")} if is_hosted else {}
    return found | _speeds(table, size, groups)


def _speeds(table: Table, size: float, groups: Column) -> dict[str, Estimate]:
    turns = table.turns
    rows = np.flatnonzero(table.is_own & (turns.seconds > 0) & (table.context > 0))
    if len(rows) < 2 * MIN_CASES:
        return {}
    written = np.where(table.has_real_output, turns.output, (turns.said + turns.called) / size)
    terms = np.column_stack([np.ones(len(written)), written, turns.input + turns.cache_write])
    # The farthest are retries and waits for a rate limit.
    rows = without_outliers(turns.seconds, terms, rows, 0.05)
    how, found = f"from the times and tokens of {counted(len(rows), 'call')}", {}
    for place, name in enumerate(("latency_seconds", "generated_tokens_per_second", "prompt_tokens_per_second")):

        def seconds(rows: Column, place: int = place) -> float:
            return float(line_through(turns.seconds, terms, rows)[place])

        value, ends = seconds(rows), interval(seconds, rows, groups)
        # A time that is lost in the noise tells no speed.
        if ends and value / 4 < ends[0] and 1e-7 < value < 100:
            value, ends = (1 / value, (1 / ends[1], 1 / ends[0])) if place else (value, ends)
            found[name] = estimate(value, "fitted", how, ends)
    return found


def _lifetime(table: Table, cache: Cache) -> dict[str, Estimate]:
    if (seconds := cache.usual_seconds) is None:
        is_off = table.goes_on.sum() >= MIN_CASES and not cache.is_on.any()
        return {"prompt_cache_seconds": Estimate(0, "measured", "no call reported a cache")} if is_off else {}
    if seconds == math.inf:
        longest = table.pause_seconds[table.goes_on & cache.is_on & ~cache.is_lost]
        how = f"no limit was seen: the cache outlived a pause of {np.nanmax(longest):,.0f} seconds"
        return {"prompt_cache_seconds": Estimate("forever", "fitted", how)}
    if _writes_for_an_hour(table):
        return {"prompt_cache_seconds": Estimate(HOUR_SECONDS, "measured", "most writes were kept for an hour")}
    longer = table.goes_on & (cache.seconds == seconds) & (table.pause_seconds >= seconds)
    how = f"the cache was lost in {cache.is_lost[longer].sum():,} of {counted(longer.sum(), 'longer pause')}"
    return {"prompt_cache_seconds": Estimate(int(seconds), "fitted", how)}


def _writes_for_an_hour(table: Table) -> bool:
    return bool(table.turns.hour_write.sum() > table.turns.cache_write.sum() / 2)


def _prices(table: Table, model: Model, is_paid: bool) -> dict[str, Estimate]:
    """A model is given by the price list's name for it, never by the file's."""
    if not (tariff := model.tariff) or not is_paid:
        return {}
    listed = listed_tariff(tariff.name)
    is_listed = listed is not None and listed.price == tariff.price
    name = listed.name if listed and is_listed else OWN
    found = {"price_model": Estimate(name, "measured", "the model of most turns")}
    is_for_an_hour = _writes_for_an_hour(table)
    if is_listed and not is_for_an_hour:
        return found
    price = {kind: tariff.price.of(kind, 0) for kind in KINDS}
    price["cache_write"] = round(price["cache_write"] * (tariff.hour_write_factor if is_for_an_hour else 1), 8)
    how = "its list price, with writes that are kept for an hour" if is_listed else "the price of the runs"
    return found | {f"price.{kind}": Estimate(dollars, "measured", how) for kind, dollars in price.items()}


def _tool_times(table: Table, groups: Column) -> dict[str, Estimate]:
    calls, found = table.calls, {}

    def median(rows: Column) -> float:
        return float(np.median(calls.seconds[rows]))

    for kind in ("look", "edit", "test", "other"):
        is_case = table.of_calls(table.is_own) & (calls.kind == CALL_KINDS.index(kind)) & (calls.seconds >= 0)
        if len(rows := np.flatnonzero(is_case)) >= MIN_CASES and calls.seconds[rows].any():
            how, ends = f"the median of {len(rows):,} calls", interval(median, rows, table.of_calls(groups))
            found[f"tool_median_seconds.{kind}"] = estimate(median(rows), "measured", how, ends)
    return found
