"""What a round of learning did."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from factory.memory.lessons import LessonChange


def new_request() -> str:
    """A name for one round of learning. Its jobs carry it, so its report outlives the process."""
    return os.urandom(12).hex()


class ExtractionFailed(Exception):
    """A model gave the extractor no answer that it can use."""


def extraction_error(file: Path, kind: type[Exception], reason: str) -> str:
    return f"{file}: extraction failed: {kind.__name__}: {reason}"


def is_extraction_error(error: str) -> bool:
    """Whether one of a report's errors is about a file that could be read."""
    return ": extraction failed: " in error


def is_the_models(error: str) -> bool:
    """Whether one of a report's errors comes of a model's answer, and not of the learner or the machine."""
    return f": {ExtractionFailed.__name__}: " in error


@dataclass(frozen=True)
class Report:
    # Items of every kind.
    added: int = 0
    updated: int = 0
    retired: int = 0
    # Jobs.
    failed: int = 0
    # Files that are no sessions. `notices` names them.
    skipped: int = 0
    # The changes to skills, rules and preferences.
    lessons: tuple[LessonChange, ...] = ()
    sessions_new: int = 0
    sessions_seen: int = 0
    lines_skipped: int = 0
    # Why each failed. These name files, so they stay out of any log that is compared.
    errors: tuple[str, ...] = field(default=(), compare=False)
    # What was not understood in files that were learned all the same.
    notices: tuple[str, ...] = field(default=(), compare=False)
    added_by_kind: Mapping[str, int] = field(default_factory=dict, hash=False)
