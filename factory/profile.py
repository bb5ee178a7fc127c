"""A profile: the simulated mind's parameters. The default profile gives each one's meaning and source."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from factory.bundled import PROFILES
from factory.errors import BadInput, unknown
from factory.userfiles import Record, load, validate

NEAR_TOKENS = 4_096


def _as_spread(quantiles: tuple[float, ...]) -> tuple[float, ...]:
    if list(quantiles) != sorted(quantiles) or not quantiles[-1]:
        raise ValueError("must be quantiles from the lowest to the highest, and not all 0")
    return quantiles


Chance = Annotated[float, Field(ge=0, le=1)]
Tokens = Annotated[float, Field(ge=0, le=100_000)]
# Evenly spaced quantiles. They give only the shape of a distribution, whose mean is another parameter.
Spread = Annotated[tuple[Tokens, ...], Field(min_length=2, max_length=101), AfterValidator(_as_spread)]


class Profile(Record):
    """A file may leave parameters out. They are then those of the default profile."""

    version: Literal[1, 2] = 2
    slip_rate: Chance = 0
    coding_error_rate: Chance = 0
    recall_near: Chance = 1
    recall_drop_per_doubling: Chance = 0
    distractor_confusion: Chance = 0
    rules_half_obeyed: Annotated[float, Field(gt=0)] = 1
    compaction_keeps: Chance = 1
    compaction_keeps_rules: Chance | None = Field(default=None, description="Left out, it is `compaction_keeps`.")

    thinking_tokens: Tokens = 0
    thinking_spread: Spread = (1, 1)
    prefix_tokens: Tokens = 0
    prefix_spread: Spread = (1, 1)
    characters_per_token: Annotated[float, Field(ge=1, le=16)] = 4

    stray_looks: Annotated[float, Field(ge=0, le=20)] = 0
    grouping: Chance = 1
    whole_reads: Chance = 1
    shell_reads: Chance = 0
    varied_commands: Chance = 0

    intervals: dict[str, tuple[float, float]] = Field(default={}, description="The 95% interval of each fitted value.")
    settings: dict[str, Any] = Field(default={}, description="Those of its harness and its server.")

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model_dump(include=set(PARAMETERS))

    def recall(self, depth_tokens: int) -> float:
        doublings = math.log2(max(depth_tokens, NEAR_TOKENS) / NEAR_TOKENS)
        return max(0.0, self.recall_near - self.recall_drop_per_doubling * doublings)

    def obedience(self, rules: int) -> float:
        return 1 / (1 + (rules / self.rules_half_obeyed) ** 2)

    def confusion(self, lookalikes: int) -> float:
        return 1 - (1 - self.distractor_confusion) ** lookalikes

    def thinking(self, luck: float) -> int:
        return round(self.thinking_tokens * _relative(self.thinking_spread, luck))

    def prefix(self, luck: float) -> int:
        return round(self.prefix_tokens * _relative(self.prefix_spread, luck))

    def changed(self, overrides: Mapping[str, object], source: str = "profile") -> "Profile":
        # Given alone, `compaction_keeps` holds for rules too, as it did in version 1.
        implied = {"compaction_keeps_rules": None} if "compaction_keeps" in overrides else {}
        return validate({**self.model_dump(), **implied, **overrides}, Profile, source)


PARAMETERS = tuple(name for name in Profile.model_fields if name not in ("version", "intervals", "settings"))


def _relative(quantiles: tuple[float, ...], luck: float) -> float:
    """The value at a quantile, as a multiple of the mean."""
    below, share = divmod(luck * (len(quantiles) - 1), 1)
    low, high = quantiles[int(below)], quantiles[int(below) + 1]
    return (low + share * (high - low)) / _mean(quantiles)


@lru_cache(maxsize=64)
def _mean(quantiles: tuple[float, ...]) -> float:
    return fmean(map(fmean, pairwise(quantiles)))


def profile_path(name: str) -> Path:
    """A bundled profile's name, or a file."""
    bundled = {path.stem: path for path in PROFILES.glob("*.toml")}
    if path := bundled.get(name.lower() or "default"):
        return path
    if not Path(name).exists() and not name.endswith(".toml"):
        raise BadInput(f"{unknown('profile', name, bundled)} A file's path also works.")
    return Path(name)


def given_by(name: str) -> dict[str, Any]:
    """What a profile's own file says."""
    return load(profile_path(name), Profile).model_dump(exclude_unset=True)


def load_profile(name: str = "") -> Profile:
    return load(profile_path(""), Profile).changed(given_by(name))
