"""The simulated mind's few parameters. The default profile gives each one's meaning and source."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from factory.bundled import PROFILES
from factory.errors import BadInput, unknown
from factory.userfiles import Record, load, validate

NEAR_TOKENS = 4_096

Chance = Annotated[float, Field(ge=0, le=1)]


class Profile(Record):
    """A file may leave parameters out. They are then those of the default profile."""

    version: Literal[1] = 1
    slip_rate: Chance = 0
    coding_error_rate: Chance = 0
    recall_near: Chance = 1
    recall_drop_per_doubling: Chance = 0
    distractor_confusion: Chance = 0
    rules_half_obeyed: Annotated[float, Field(gt=0)] = 1
    compaction_keeps: Chance = 1
    thinking_tokens: Annotated[float, Field(ge=0, le=100_000)] = 0

    def recall(self, depth_tokens: int) -> float:
        doublings = math.log2(max(depth_tokens, NEAR_TOKENS) / NEAR_TOKENS)
        return max(0.0, self.recall_near - self.recall_drop_per_doubling * doublings)

    def obedience(self, rules: int) -> float:
        return 1 / (1 + (rules / self.rules_half_obeyed) ** 2)

    def confusion(self, lookalikes: int) -> float:
        return 1 - (1 - self.distractor_confusion) ** lookalikes

    def changed(self, overrides: Mapping[str, object], source: str = "profile") -> "Profile":
        return validate({**self.model_dump(), **overrides}, Profile, source)


def profile_path(name: str) -> Path:
    """A bundled profile's name, or a file."""
    bundled = {path.stem: path for path in PROFILES.glob("*.toml")}
    if path := bundled.get(name.lower() or "default"):
        return path
    if not Path(name).exists() and not name.endswith(".toml"):
        raise BadInput(f"{unknown('profile', name, bundled)} A file's path also works.")
    return Path(name)


def load_profile(name: str = "") -> Profile:
    given = load(profile_path(name), Profile).model_dump(exclude_unset=True)
    return load(profile_path(""), Profile).changed(given)
