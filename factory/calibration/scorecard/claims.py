"""What has been published, as claims about a run's figures, and the rule by which a claim is hit or missed."""

import math
from pathlib import Path
from typing import Literal

from factory.userfiles import Record, load

# A prediction may be this many times the published size, or as small a part of it. A fitted size gets less room.
PREDICTED_WITHIN = 1.5
FITTED_WITHIN = 1.3
# Where no effect was found, ours must be smaller than this.
NO_EFFECT = 0.1

# `change` is a ratio less one. In any other unit, a comparison is a difference.
Unit = Literal["change", "share", "count", "tokens", "seconds"]
# A size, a range of sizes, or only a direction.
Published = float | tuple[float, float] | Literal["none", "more", "fewer", "no fewer"]


class Quantity(Record):
    """The sum of some figures over the runs of some arms, divided by the sum of `per` or else by the runs."""

    arms: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    per: tuple[str, ...] = ()


class Claim(Record):
    what: str
    published: Published
    unit: Unit = "change"
    of: Quantity
    # What it leaves out is the same as in `of`.
    against: Quantity | None = None

    @property
    def quantities(self) -> list[Quantity]:
        if not self.against:
            return [self.of]
        return [self.of, self.of.model_copy(update=self.against.model_dump(exclude_unset=True))]

    def is_hit(self, ours: float, ci95: tuple[float, float], within: float) -> bool:
        """A bare direction would be hit by a coin half the time, so there the whole interval must lie on its side."""
        match self.published:
            case "none":
                return abs(ours) < NO_EFFECT
            case "no fewer":
                return ours > -NO_EFFECT
            case "more":
                return ci95[0] > 0
            case "fewer":
                return ci95[1] < 0
            case sizes:
                smallest, *_, largest = sorted(sizes if isinstance(sizes, tuple) else (sizes, sizes), key=abs)
                return abs(smallest) / within <= ours * math.copysign(1, largest) <= abs(largest) * within


class Row(Record):
    """One published result. It is hit only if all of its claims are."""

    id: str
    source: str
    # `fitted`: parameters were chosen to match it. `built in`: the simulation was made to behave so.
    # `revised`: it was missed, and the simulation then changed because of it. Only `predicted` tests the model.
    role: Literal["predicted", "fitted", "built in", "revised"] = "predicted"
    claims: tuple[Claim, ...]

    @property
    def within(self) -> float:
        return FITTED_WITHIN if self.role == "fitted" else PREDICTED_WITHIN


class Evidence(Record):
    # The bundled experiments whose arms the claims name.
    experiments: tuple[str, ...]
    rows: tuple[Row, ...]


def load_evidence() -> Evidence:
    return load(Path(__file__).with_name("claims.toml"), Evidence)
