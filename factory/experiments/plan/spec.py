"""An experiment's file: a question, factors and seeds."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from factory.bundled import EXPERIMENTS
from factory.errors import BadInput, unknown
from factory.scenario.tables import OneLine, Teammate
from factory.settings import Count
from factory.simulation.record.manifest import LessonTable
from factory.userfiles import Record

MAX_ARMS = 1_000
MAX_RUNS = 200_000
MAX_TEAM_SIZE = 64
MAX_IDLE_LESSONS = 200
# `some` keeps the earliest seeds' folders, up to this many.
SOME_RUNS = 600

Control = Literal["oracle", "lossy", "wrong"]


class Setup(Record):
    """What an arm can choose beside the settings of a run."""

    scenario: str = ""
    needs: Count | None = Field(default=None, description="Only the scenario's first needs.")
    team: tuple[Teammate, ...] = Field(default=(), description="In place of the scenario's team.")
    memory: str = Field(default="", description="A memory folder to start from.")
    trained_on: str = Field(default="", description="A scenario whose run, on another seed, gives the memory.")
    without: tuple[OneLine, ...] = Field(default=(), description="Ids or words of lessons to forget first.")
    lessons: tuple[LessonTable, ...] = ()
    planted: tuple[LessonTable, ...] = Field(default=(), description="Lessons whose followers are counted.")
    control: Control | None = Field(default=None, description="Lessons made from ground truth.")
    # These two come to a `team` and to `lessons`. Left out of a recipe, they leave stored runs their keys.
    team_size: Annotated[int, Field(ge=3, le=MAX_TEAM_SIZE)] | None = Field(
        default=None, exclude=True, description="A lead, a validator for every four agents, and builders."
    )
    idle_lessons: Annotated[int, Field(ge=0, le=MAX_IDLE_LESSONS)] = Field(
        default=0, exclude=True, description="Skills about other work that each agent starts with."
    )
    seed_offset: int = Field(default=0, description="Unpairs the arm, as an A/A experiment must.")


class HeadlineTable(Record):
    metric: str
    a: str
    b: str


class SensitivityTable(Record):
    profiles: Annotated[int, Field(ge=0, le=10_000)] = 0
    seeds: Count = Field(default=1, description="For each profile.")


class ExperimentFile(Record):
    version: Literal[1] = 1
    question: OneLine | None = None
    scenario: str = ""
    start: str = Field(default="", description="RUN@EVENT, from which every arm is forked.")
    until_closed: Count | None = Field(default=None, description="Stop when this many more needs have closed.")
    seeds: Count = 10
    first_seed: int = 1
    settings: dict[str, Any] = Field(default={}, description="For every arm: settings, and the keys of a setup.")
    factors: dict[str, Any] = Field(min_length=1, description="A setting's values, or a table of named levels.")
    metrics: tuple[str, ...] = Field(
        default=("delivery", "sim_seconds", "lead_seconds", "dollars", "tokens"), min_length=1
    )
    compare: dict[str, Literal["pairs", "first"]] = Field(
        default={}, description="By factor: every pair of levels, or each against the first. By default, all pairs."
    )
    headlines: tuple[HeadlineTable, ...] = ()
    curves: bool = False
    winners: str = Field(default="", description="The factor whose best level is mapped.")
    audit: bool = Field(default=False, description="Count findings even if no metric needs them.")
    keep: Literal["some", "all", "first", "failed"] = "some"
    sweeps: dict[str, Any] = Field(default={}, description="Like factors, but each is tried alone.")
    sensitivity: SensitivityTable = SensitivityTable()


def bundled_names() -> list[str]:
    return sorted(path.stem for path in EXPERIMENTS.glob("*.toml"))


def find_experiment(name: str | Path) -> Path:
    """A bundled experiment's name, or a file."""
    path = Path(name)
    if not path.is_file() and str(name).lower() in bundled_names():
        return EXPERIMENTS / f"{str(name).lower()}.toml"
    if path.exists() or path.suffix:
        return path
    raise BadInput(f"{unknown('experiment', str(name), bundled_names())} A file's path also works.")
