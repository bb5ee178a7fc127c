"""The values that `--sweep SETTING` tries. docs/experiments.md gives the source of each."""

from collections.abc import Iterable
from typing import Any

from factory.errors import BadInput
from factory.experiments.plan.factors import plain_key

RANGES: dict[str, list[Any]] = {
    "server": ["strix-halo", "dgx-spark", "mac-studio", "hosted"],
    "slots": [1, 2, 4, 8],
    "prompt_cache_tokens": [0, 32_768, 131_072, 262_144, 1_048_576],
    "prompt_cache_seconds": [0, 300, 3_600, "forever"],
    "prompt_halving_tokens": [7_000, 25_000, 57_000],
    "generated_halving_tokens": [32_000, 109_000, 467_000],
    "price.cache_read": [0.06, 0.3, 1.2],
    "team_size": [4, 8, 16],
    "hazard_rate": [0, 0.1, 0.2, 0.4, 0.8],
}


def parse_sweeps(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Each is `SETTING=A,B,C` from the command line, or a setting alone for its usual range."""
    sweeps: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, given = text.partition("=")
        if not equals and plain_key(key) not in RANGES:
            raise BadInput(
                f"--sweep {key}: give one setting and its values, as in --sweep needs=2,4,8. "
                f"Only these have values of their own: {', '.join(RANGES)}."
            )
        values = [value.strip() for value in given.split(",") if value.strip()] if equals else RANGES[plain_key(key)]
        sweeps.setdefault(plain_key(key), []).extend(values)
    return sweeps
