"""One run of an experiment: what a worker is sent, and what it sends back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from factory.experiments.plan.spec import Setup
from factory.experiments.plan.staging import digest_of
from factory.userfiles import Record

# A run with any other has failed.
SOUND_OUTCOMES = ("done", "stopped")
# A model's provider or the machine cut the run short. That says nothing of its arm, so it is never recorded.
INTERRUPTED = "interrupted"


class Recipe(Record):
    """All that makes a run but its seed. The folders that it names are staged."""

    setup: Setup
    settings: dict[str, Any]
    # The run to fork in place of a scenario, and the event.
    parent: str = ""
    at: int = 0
    audit: bool = False
    # Only code that ships with the product would run, so the sandbox can be spared.
    is_harmless: bool = False

    @cached_property
    def digest(self) -> str:
        return digest_of(self.model_dump(mode="json", exclude={"is_harmless"}))

    def changed(self, **changes: Any) -> "Recipe":
        """A copy with changes. `model_copy` would carry the digest over."""
        return Recipe.model_validate(self.model_dump() | changes)


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    seed: int
    # A run that failed or was paid for is kept whatever this says.
    keep: bool

    @property
    def key(self) -> str:
        return f"{self.recipe.digest}-{self.seed}"


class Measured(Record):
    version: Literal[1] = 1
    key: str
    outcome: str
    reason: str
    log_sha256: str = ""
    metrics: dict[str, float] = {}  # noqa: RUF012
    needs: dict[str, dict[str, float]] = {}  # noqa: RUF012
    # The splits of `sim_seconds` and `dollars`. Empty where an earlier release made the run.
    causes: dict[str, dict[str, float]] = {}  # noqa: RUF012
    # What the manifest says of the toolchain, and a digest of each part of inputs/.
    frame: dict[str, str] = {}  # noqa: RUF012
    frame_faults: int = 0
    # The options that its shapes asked for. None where an earlier release made the run.
    options_read: tuple[str, ...] | None = None

    @property
    def failed(self) -> bool:
        return self.outcome not in SOUND_OUTCOMES


@dataclass(frozen=True)
class Permissions:
    sandbox: bool = True
    trust: bool = False
