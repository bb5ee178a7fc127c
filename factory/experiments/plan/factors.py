"""The `[factors]` and `[sweeps]` of an experiment's file, as named levels."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from factory.errors import BadInput
from factory.settings import merged

# Each level's name, and what it sets.
Levels = Mapping[str, Mapping[str, Any]]


def read_factors(table: Mapping[str, Any], section: str = "factors.") -> dict[str, Levels]:
    return {factor: _levels(section, factor, given) for factor, given in _undotted(table)}


def plain_key(name: str) -> str:
    """A key as the code spells it. What follows a dot may be an agent's name, and is left alone."""
    key, dot, inner = name.strip().partition(".")
    return key.lower().replace("-", "_") + dot + inner


def _undotted(factors: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """TOML reads `shapes.lead = [...]` as a table that holds a list."""
    for factor, given in factors.items():
        if isinstance(given, Mapping) and given and all(isinstance(values, list) for values in given.values()):
            yield from ((f"{plain_key(factor)}.{inner}", values) for inner, values in given.items())
        else:
            yield plain_key(factor), given


def _levels(section: str, factor: str, given: object) -> Levels:
    if isinstance(given, list):
        shown = [value if isinstance(value, str) else json.dumps(value, default=str) for value in given]
        levels = [(f"{factor}={text}", {factor: value}) for text, value in zip(shown, given, strict=True)]
    elif isinstance(given, Mapping) and all(isinstance(level, Mapping) for level in given.values()):
        levels = [(" ".join(name.split()), merged({}, level)) for name, level in given.items()]
        if any(not name or "," in name for name, _ in levels):
            raise BadInput(f"{section}{factor}: a level needs a name, with no comma in it")
    else:
        raise BadInput(f"{section}{factor}: must be a list of values, or a table of levels that each hold settings")
    if not levels:
        raise BadInput(f"{section}{factor}: has no levels")
    if twice := [name for name, count in Counter(name for name, _ in levels).items() if count > 1]:
        raise BadInput(f"{section}{factor}: {twice[0]!r} is given twice")
    return dict(levels)
