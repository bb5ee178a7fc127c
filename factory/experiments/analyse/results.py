"""`experiment.json`, which holds a finished experiment's answers."""

import math
from pathlib import Path
from typing import Literal

from factory.errors import BadInput
from factory.simulation.record.manifest import parse_json
from factory.userfiles import Record, read_text, validate

VERSION = 1
FILE = "experiment.json"
MAX_BYTES = 256 * 1024 * 1024
MIN_PROFILES_FOR_VARIANCE = 100

Interval = tuple[float, float]


class Metric(Record):
    label: str
    unit: Literal["share", "seconds", "dollars", "tokens", "count"]
    # None where neither more nor less is better in itself.
    better: Literal["higher", "lower"] | None

    @property
    def most(self) -> float:
        return 1 if self.unit == "share" else math.inf


class Estimate(Record):
    mean: float
    ci95: Interval


class Lineage(Record):
    """One lesson in one run: whose sessions it was drawn from, and who went on to read it."""

    id: str
    kind: str
    text: str
    owner: str | None
    status: str
    learned_by: tuple[str, ...]
    # `SESSION:MESSAGE`
    sources: tuple[str, ...]
    used_by: tuple[str, ...]
    helped: int
    failed: int


class Arm(Record):
    name: str
    # By factor.
    levels: dict[str, str]
    mind: str
    # `oracle`, `lossy` or `wrong` where lessons were made from ground truth, outside the learner.
    control: str | None
    runs: int
    failed: int
    outcomes: dict[str, int]
    # Seeds in which the frame failed without being asked to.
    frame_faults: tuple[int, ...]
    # Every metric that was measured, compared or not.
    means: dict[str, Estimate]
    # Of the first seed's run, if it was kept.
    lineage: tuple[Lineage, ...]


class Contrast(Record):
    """The difference `a` minus `b`, over paired seeds."""

    metric: str
    a: str
    b: str
    factor: str
    pairs: int
    difference: float
    ci95: Interval
    # Holds for all of this metric's contrasts at once (Bonferroni).
    ci95_corrected: Interval
    # Cohen's d for pairs. None where the difference never varies.
    effect_size: float | None
    p: float
    # Holm's, over this metric's contrasts.
    p_corrected: float
    detectable: bool
    # If not detectable: the seeds that would find a difference of this size four times in five.
    seeds_to_settle: int | None
    # The settings in which the arms differ by design, and whatever else their runs differed in.
    differs_in: tuple[str, ...]
    confounds: tuple[str, ...]
    # Runs of either arm that failed, or in which the frame failed unasked.
    failed: int
    frame_faults: int
    sentence: str
    # For time and dollars: what the difference is made of. The parts add up to it.
    causes: dict[str, float] = {}  # noqa: RUF012


class Recommendation(Record):
    # The first headline or compared metric on which the arms can be told apart.
    metric: str
    best: str
    tied: tuple[str, ...]
    # Every setting in which any two of the arms differ.
    differs_in: tuple[str, ...]
    sentences: tuple[str, ...]


class Influence(Record):
    parameter: str
    # The share of the difference's variance that this parameter explains alone (RBD-FAST).
    first_order: float
    # The fitted change in the difference, from the bottom of the parameter's range to the top.
    swing: float
    # Where the fitted difference changes sign, if the trend is detectable and does so within the range.
    flips_at: float | None


class Sensitivity(Record):
    profiles: int
    seeds_per_profile: int
    # The share of profiles in which the difference has the sign that it has under the default profile.
    sign_holds: float
    # The share in which the two arms tie.
    ties: float
    # One for each profile.
    differences: tuple[float, ...]
    # The strongest first.
    influences: tuple[Influence, ...]

    @property
    def explains_variance(self) -> bool:
        """Whether `first_order` means anything. On pure noise the largest is 46% with 12 profiles, and 5% with 100."""
        return self.profiles >= MIN_PROFILES_FOR_VARIANCE


class SweepPoint(Record):
    level: str
    # None unless every level of the sweep is a finite number.
    value: float | None
    difference: float
    ci95: Interval
    # After Bonferroni's correction, for the sweep's levels or the experiment's contrasts if those are more.
    detectable: bool


class Flip(Record):
    """Two levels at which the difference is detectable and has opposite signs, with no detectable one between."""

    before: str
    after: str
    # Interpolated between the means, where the levels are numbers.
    near: float | None


class Sweep(Record):
    """A headline's difference at each level of one setting."""

    name: str
    points: tuple[SweepPoint, ...]
    flips: tuple[Flip, ...]
    sentence: str

    @property
    def is_flat(self) -> bool:
        """Whether the arms never differ at all."""
        return not any(end for point in self.points for end in point.ci95)


class Headline(Record):
    contrast: Contrast
    # None if no sweep over profiles was run.
    sensitivity: Sensitivity | None
    checked_by_real_model: bool
    # The two above, in words.
    trust: str
    sweeps: tuple[Sweep, ...] = ()


class Curve(Record):
    """One arm's figure for each need, in the scenario's order."""

    arm: str
    metric: str
    needs: tuple[str, ...]
    points: tuple[Estimate, ...]


class Cell(Record):
    # The levels of the other factors.
    levels: dict[str, str]
    winner: str
    # Whether the winner is detectably ahead of every other level.
    clear: bool
    means: dict[str, float]

    @property
    def place(self) -> tuple[str, str]:
        """Its row and its column in a map. The last factor goes across."""
        levels = list(self.levels.values())
        return ", ".join(levels[:-1]), "".join(levels[-1:])

    @property
    def is_tie(self) -> bool:
        return sum(math.isclose(self.means[self.winner], mean) for mean in self.means.values()) > 1

    @property
    def verdict(self) -> str:
        return "a tie" if self.is_tie else self.winner + "?" * (not self.clear)


class WinnerMap(Record):
    """Which level of `factor` does best on `metric`, for each setting of the other factors."""

    factor: str
    metric: str
    cells: tuple[Cell, ...]


class Results(Record):
    format: Literal["factory-experiment"] = "factory-experiment"
    version: int = VERSION
    name: str
    question: str
    answer: str
    mind: str
    scenarios: tuple[str, ...]
    seeds: tuple[int, ...]
    runs: int
    failed: int
    # Each factor's levels, in order.
    factors: dict[str, tuple[str, ...]]
    # The metrics that are compared, the chief one first.
    compared: tuple[str, ...]
    # Every metric that an arm or a curve has.
    metrics: dict[str, Metric]
    arms: tuple[Arm, ...]
    headlines: tuple[Headline, ...]
    contrasts: tuple[Contrast, ...]
    curves: tuple[Curve, ...]
    winner_maps: tuple[WinnerMap, ...]
    warnings: tuple[str, ...]
    # By compared metric: the arms from best to worst.
    ranking: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    recommendation: Recommendation | None = None
    # For each sweep: the best arm at each level, on the recommendation's metric.
    sweep_winners: tuple[WinnerMap, ...] = ()
    # The runs of sweeps over settings and profiles, which `runs` leaves out.
    swept_runs: int = 0

    def shown(self, most: int) -> list[str]:
        """The metrics for a table of the arms: the first that are compared, and always lead time and dollars."""
        names = dict.fromkeys(
            [
                *self.compared[:most],
                *("delivery",) * bool(self.recommendation),
                "lead_seconds",
                "dollars",
                "reported_dollars",
                "learner_dollars",
            ]
        )
        return [name for name in names if all(name in arm.means for arm in self.arms)]


def is_experiment(folder: Path) -> bool:
    return (folder / FILE).is_file()


def read_results(folder: Path) -> Results:
    path = folder / FILE
    if not path.is_file():
        raise BadInput(f"{folder}: not a finished experiment, which is a folder that holds {FILE}")
    table = parse_json(read_text(path, MAX_BYTES), str(path))
    if isinstance(table, dict) and isinstance(table.get("version"), int) and table["version"] > VERSION:
        raise BadInput(f"{path}: version {table['version']} is from a newer release of factory")
    return validate(table, Results, str(path))
