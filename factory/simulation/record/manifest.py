"""What a run was given: its manifest, and the amendments that a fork or a person made along the way."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from factory.appending import Appender
from factory.errors import BadInput
from factory.userfiles import Record, read_text, validate

VERSION = 1


class Manifest(Record):
    format: Literal["factory-run"] = "factory-run"
    version: int = VERSION
    scenario: str
    mind: str
    # As given, every one of them, so that a later release's defaults cannot change this run.
    settings: dict[str, Any]
    # The SHA-256 of each file under inputs/. A memory store is one entry, hashed by its content.
    inputs: dict[str, str]
    # Where in inputs/ each profile and extension that the settings name was copied to.
    copies: dict[str, str] = {}  # noqa: RUF012
    toolchain: dict[str, str]
    # By variable, the servers of the `anthropic:` and `responses:` minds. They are compared, and never used.
    base_urls: dict[str, str] = {}  # noqa: RUF012
    # For a fork, the SHA-256 of its parent's log.
    parent: str | None = None
    # True of a run that `factory import` put together. It has no scenario or replies.
    imported: bool = False

    def write(self, folder: Path) -> None:
        write_json(folder / "manifest.json", self.model_dump())


class LessonTable(Record):
    """A rule, or a skill with a trigger and steps. With no owner, everyone has it."""

    rule: str = ""
    trigger: str = ""
    steps: tuple[str, ...] = ()
    owner: str | None = None


class MailTable(Record):
    to: str
    subject: str
    body: str
    task: str = ""


class Amendment(Record):
    """Takes effect at the first step of the clock after event `at`."""

    version: Literal[1] = 1
    at: int
    settings: dict[str, Any] = {}  # noqa: RUF012
    # A store under inputs/ that takes the place of the run's memory.
    memory: str = ""
    lessons: tuple[LessonTable, ...] = ()
    forget: tuple[str, ...] = ()
    mails: tuple[MailTable, ...] = ()

    def append_to(self, folder: Path) -> None:
        with closing(Appender(folder / "amendments.jsonl")) as file:
            file.add(self.model_dump_json().encode() + b"\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    if not path.is_file() and any(folder.glob("*.trials.jsonl")):
        raise BadInput(
            f"{folder}: an experiment, not a run. Its runs are in {folder / 'runs'}, "
            "and the command that started it takes it up again."
        )
    if not path.is_file() and any((folder / made).exists() for made in ("inputs/scenario", "spare-replies.jsonl")):
        raise BadInput(f"{path}: is missing. If the run was killed before it began, delete the folder and start again")
    if not path.is_file():
        raise BadInput(f"{folder}: not a run, which is a folder that holds manifest.json")
    table = parse_json(read_text(path), str(path))
    if isinstance(table, dict) and isinstance(table.get("version"), int) and table["version"] > VERSION:
        raise BadInput(f"{path}: version {table['version']} is from a newer release of factory")
    return validate(table, Manifest, str(path))


def read_amendments(folder: Path) -> list[Amendment]:
    path = folder / "amendments.jsonl"
    lines = read_text(path).split("\n")[:-1] if path.exists() else []
    places = [f"{path}:{number}" for number in range(1, len(lines) + 1)]
    return [validate(parse_json(line, at), Amendment, at) for line, at in zip(lines, places, strict=True)]


def parse_json(text: str, place: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{place}: not valid JSON: {error}") from None


def write_json(path: Path, document: object) -> None:
    """A reader sees the old file or the new one, never half of either."""
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    partial.replace(path)
