"""The tables of a scenario.toml. Their descriptions become its JSON Schema."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from factory.settings import Seconds
from factory.userfiles import Record


def _as_name(text: str) -> str:
    """Names become addresses, folders and branches."""
    name = text.strip().lower()
    if not (name.isascii() and name[:1].isalnum() and name.replace("-", "").replace("_", "").isalnum()):
        raise ValueError(f"{text!r} must be letters, digits, hyphens and underscores")
    return name


def as_relative(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or any("**" in part and part != "**" for part in path.parts):
        raise ValueError(f"{text!r} must be a path inside the repository")
    return text and str(path)


def _as_import_place(text: str) -> str:
    package, equals, folder = text.rpartition("=")
    if not text.isprintable() or (equals and not all(name.isidentifier() for name in package.split("."))):
        raise ValueError(f"{text!r} must be a FOLDER, or PACKAGE=FOLDER")
    return package + equals + as_relative(folder or ".")


Relative = Annotated[str, AfterValidator(as_relative)]
ImportPlace = Annotated[str, AfterValidator(_as_import_place)]
Name = Annotated[str, StringConstraints(max_length=64), AfterValidator(_as_name)]
OneLine = Annotated[str, StringConstraints(min_length=1), AfterValidator(lambda text: " ".join(text.split()))]


class Criterion(Record):
    id: Name
    text: OneLine
    test: str = Field(default="", description="Takes the place of `{tests}` in `hidden_command`.")
    hidden: str = Field(default="hidden", description="The folder that is laid over a checkout to test it.")
    fixes: tuple[str, ...] = Field(default=(), description="Tests that it makes pass. Each must be seen to.")
    tolerates: tuple[str, ...] = Field(default=(), description="Tests that may fail or be skipped.")
    complaint: str = Field(default="", description="What the customer writes if it is delivered unmet.")
    replaces: Name | None = Field(default=None, description="An earlier criterion that no longer counts.")


class Change(Record):
    after_seconds: Seconds = Field(description="From the need's arrival.")
    request: str = ""
    criteria: tuple[Criterion, ...] = Field(min_length=1)


class Answer(Record):
    about: str = Field(description="Words that a question must mostly share.")
    text: str


class Need(Record):
    id: Name
    title: OneLine
    request: str = ""
    after: Name | None = Field(default=None, description="A need that must be over before this one arrives.")
    once_assigned: Name | None = Field(default=None, description="A need of which a piece must have been assigned.")
    once_done: Name | None = Field(default=None, description="A need of which a piece must have been reported done.")
    at_seconds: Seconds = Field(default=0, description="From the start, or from the last thing that it waits for.")
    upstream: str = Field(default="", description="A folder of files that the customer pushes first.")
    upstream_removes: tuple[str, ...] = Field(default=(), description="Files that this push deletes.")
    criteria: tuple[Criterion, ...] = ()
    changes: tuple[Change, ...] = ()
    answers: tuple[Answer, ...] = ()

    @property
    def all_criteria(self) -> tuple[Criterion, ...]:
        return (*self.criteria, *(criterion for change in self.changes for criterion in change.criteria))


class Hazard(Record):
    """A trap in the project. Minds are never told of it; this is for counting hits and proving it."""

    id: Name
    command: str = Field(description="The check that fails.")
    error: str = Field(min_length=4, description="Text in the output by which a hit is known.")
    remedy: str = Field(description="The command that gets past it.")
    since: Name | None = Field(default=None, description="The need whose `upstream` brings it.")
    trigger_file: Relative = Field(default="", description="The file that sets the trap again whenever it grows.")
    trigger_line: OneLine = Field(default="{need}", description="The line that the customer adds to that file.")

    def is_shown_in(self, output: str) -> bool:
        """Whether an output has its error. A skill or a page that was printed only quotes it."""
        leads = (before.rpartition("\n")[2] for before in output.split(self.error)[:-1])
        return any(not (lead.count("`") % 2 or re.search(r"fails with|, message \d+: ", lead)) for lead in leads)

    def line_for(self, need: str) -> str:
        return self.trigger_line.replace("{need}", need) + "\n"


class Teammate(Record):
    name: Name
    role: Name
    prompt: str = Field(default="", description="A file in the scenario. By default, the role's own prompt.")
    mind: str = ""
    shape: str = ""
    joins_with: Name | None = Field(default=None, description="The need at whose arrival it joins.")
    leaves_with: Name | None = Field(default=None, description="The need from which it takes no new work.")


DEFAULT_TEAM = tuple(
    Teammate(name=name, role=name.partition("-")[0]) for name in ("lead", "builder-1", "builder-2", "validator")
)


class ScenarioFile(Record):
    version: Literal[1] = 1
    name: Name
    description: str = ""
    checks: tuple[OneLine, ...] = Field(default=(), description="What the team runs before it commits.")
    hermetic: bool = Field(
        default=False, description="Its Python commands read only the working files, so may be cached."
    )
    hidden_command: str = Field(default="{tests}", description="Runs the `{tests}`.")
    junit: Relative = Field(default="", description="A pattern for the JUnit XML files that `hidden_command` writes.")
    python_path: tuple[ImportPlace, ...] = Field(
        default=(), description="Where in a clone Python finds the project: a FOLDER, or PACKAGE=FOLDER."
    )
    virtual_environment: str = Field(default="", description="The path of the one with what the tests need.")
    node_modules: str = Field(default="", description="The path of the folder with its npm packages.")
    scored_at: Literal["end", "delivery"] = Field(default="end", description="Which origin a need is scored on.")
    prepare: tuple[str, ...] = Field(default=(), description="Run in a checkout before hidden tests.")
    settings: dict[str, Any] = Field(default={}, description="This scenario's defaults for any setting.")
    team: tuple[Teammate, ...] = DEFAULT_TEAM
    needs: tuple[Need, ...] = Field(min_length=1)
    hazards: tuple[Hazard, ...] = ()

    @property
    def are_tests_commands(self) -> bool:
        """Whether each criterion's `test` is a whole command."""
        return self.hidden_command.strip() == "{tests}"
