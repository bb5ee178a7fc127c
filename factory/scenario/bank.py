"""The bank stands for skill at coding: for each criterion, a right way to write it and plausibly wrong ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import Field, field_validator

from factory.errors import BadInput
from factory.transcript.failures import covers, failing_tests
from factory.userfiles import Record, inside, load

# A file's text, or None where there is no such file.
Files = Mapping[str, str | None]


class Hunk(Record):
    """Replaces `old`, which occurs once in the file, with `new`. With no `old`, it creates the file."""

    file: str
    old: str = ""
    new: str = ""
    delete: bool = Field(default=False, description="Removes the file instead.")
    executable: bool = Field(default=False, description="For a file that it creates.")

    @field_validator("file")
    @classmethod
    def _stays_in_the_repository(cls, file: str) -> str:
        return _relative(file)

    def is_in(self, files: Files) -> bool:
        text = files.get(self.file)
        if self.delete or text is None:
            return self.delete and text is None
        # A hunk that only removes text leaves `new` there both before and after.
        return self.new in text and (self.old in self.new or self.old not in text)

    def reversed(self) -> "Hunk":
        return Hunk(file=self.file, old=self.new, new=self.old, delete=not self.old)


class VariantTable(Record):
    fill: dict[str, str] = Field(default={}, description="Values for the entry's `<<holes>>`.")
    edits: tuple[Hunk, ...] | None = Field(default=None, description="In place of the entry's edits.")
    test: str | None = Field(default=None, description="In place of the entry's test.")


class EntryTable(Record):
    after: tuple[str, ...] = Field(default=(), description="Criteria whose code this one builds on.")
    edits: tuple[Hunk, ...] = ()
    test_file: str = ""
    test: str = Field(default="", description="The whole text of `test_file`.")
    preference: str = Field(
        default="",
        description="Words of a taste that the criterion leaves unsaid. Until told, the mind errs.",
    )
    question: str = Field(default="", description="How to ask the customer for the `preference`, if its lack shows.")
    right: VariantTable = VariantTable()
    wrong: tuple[VariantTable, ...] = ()

    @field_validator("test_file")
    @classmethod
    def _stays_in_the_repository(cls, file: str) -> str:
        return file and _relative(file)


class BankFile(Record):
    version: Literal[1] = 1
    criteria: dict[str, EntryTable]


@dataclass(frozen=True)
class Variant:
    hunks: tuple[Hunk, ...]
    # A visible test that this variant passes.
    test: str


@dataclass(frozen=True)
class Entry:
    after: tuple[str, ...]
    right: Variant
    wrong: tuple[Variant, ...]
    test_file: str
    preference: str
    question: str = ""
    # What the scenario says of the criterion's tests: those that it makes pass, and those that may fail.
    fixes: tuple[str, ...] = ()
    tolerates: tuple[str, ...] = ()
    # The functions in its test file that were there before it, and that it leaves as they are.
    older_tests: tuple[str, ...] = ()
    # Whether it is met only if the project's other tests pass too.
    answers_for_all: bool = False

    @property
    def variants(self) -> tuple[Variant, ...]:
        return (self.right, *self.wrong)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(hunk.file for variant in self.variants for hunk in variant.hunks))

    def is_to_blame_for(self, output: str) -> bool:
        """Whether the output of a check that failed shows a failure of this criterion's."""
        failing = failing_tests(output)
        related = [test for test in failing if not self._is_unrelated(test)]
        if len(related) < len(failing):
            output = "\n".join(f"FAIL {test}" for test in related)
        if self.answers_for_all:
            return bool(output)
        if self.fixes and related:
            return any(covers(fix, test) or covers(test, fix) for fix in self.fixes for test in related)
        stems = [PurePosixPath(file).stem for file in (self.test_file, *self.files)]
        tests = "|".join(re.escape(stem) for n, stem in enumerate(stems) if stem and (n == 0 or "test" in stem))
        return bool(tests and re.search(rf"(?im)^.*(?:fail|error|not ok|✖).*\b(?:{tests})\b", output))

    def _is_unrelated(self, test: str) -> bool:
        function = re.split(r"\.|::", test.partition("[")[0])[-1]
        return function in self.older_tests or any(covers(label, test) for label in self.tolerates)

    def telling(self, variant: Variant) -> Sequence[Hunk]:
        """The hunks by which a variant is known: those that differ, since later work may have changed the rest."""
        return [hunk for hunk in variant.hunks if hunk not in self._shared_hunks] or variant.hunks

    @cached_property
    def _shared_hunks(self) -> frozenset[Hunk]:
        return frozenset(self.right.hunks).intersection(*(variant.hunks for variant in self.wrong))

    def variant_in(self, files: Files) -> Variant | None:
        longest_first = sorted(self.variants, key=lambda variant: -len(variant.hunks))
        return next((v for v in longest_first if all(hunk.is_in(files) for hunk in self.telling(v))), None)

    def hunks_toward(self, wanted: Variant, files: Files) -> list[Hunk]:
        """What turns the files into `wanted`, from nothing, from another variant or from half an attempt."""
        if present := self.variant_in(files):
            undo = [hunk.reversed() for hunk in reversed(present.hunks) if hunk not in wanted.hunks]
            return undo + [hunk for hunk in wanted.hunks if hunk not in present.hunks]
        return [hunk for hunk in wanted.hunks if not hunk.is_in(files)]


Bank = Mapping[str, Entry]


def applied(hunks: list[Hunk], files: Files) -> Files | None:
    """The files after the hunks, or None if one of them does not fit."""
    result = dict(files)
    for hunk in hunks:
        text = result.get(hunk.file)
        if hunk.delete or not hunk.old:
            result[hunk.file] = None if hunk.delete else hunk.new
        elif text is not None and text.count(hunk.old) == 1:
            result[hunk.file] = text.replace(hunk.old, hunk.new)
        else:
            return None
    return result


def load_bank(folder: Path) -> Bank:
    """All the TOML files in a scenario's `bank` folder."""
    bank: dict[str, Entry] = {}
    problems = []
    for path in sorted(path for path in folder.glob("*") if path.suffix.lower() == ".toml"):
        try:
            inside(folder, path.name)
            for criterion, table in load(path, BankFile).criteria.items():
                if criterion.lower() in bank:
                    raise BadInput(f"{path}: criteria.{criterion}: is in the bank twice")
                right, *wrong = (_variant(table, v, f"{path}: {criterion}") for v in (table.right, *table.wrong))
                after = tuple(name.lower() for name in table.after)
                if table.question and not table.preference:
                    raise BadInput(f"{path}: criteria.{criterion}: has a question, but no preference for it to ask for")
                wish = table.preference, " ".join(table.question.split())
                bank[criterion.lower()] = Entry(after, right, tuple(wrong), table.test_file, *wish)
        except BadInput as error:
            problems.append(str(error))
    if problems:
        raise BadInput("\n".join(problems))
    return bank


def _variant(entry: EntryTable, table: VariantTable, place: str) -> Variant:
    """A wrong variant takes from the right one whatever holes it does not fill itself."""
    values = entry.right.fill | table.fill

    def filled(text: str) -> str:
        return re.sub(r"<<(\w+)>>", lambda hole: values.get(hole[1], hole[0]), text)

    edits = entry.edits if table.edits is None else table.edits
    test = entry.test if table.test is None else table.test
    if test and not entry.test_file:
        raise BadInput(f"{place}: has a test, but no test_file to put it in")
    template = test + "".join(hunk.new for hunk in edits)
    if unused := [name for name in table.fill if f"<<{name}>>" not in template]:
        raise BadInput(f"{place}: fill gives {unused[0]!r}, but no edit or test has <<{unused[0]}>>")
    return Variant(tuple(hunk.model_copy(update={"new": filled(hunk.new)}) for hunk in edits), filled(test))


def _relative(file: str) -> str:
    path = PurePosixPath(file)
    if not file or path.is_absolute() or {"..", ".git"} & set(path.parts):
        raise ValueError(f"{file!r} must be a path inside the repository")
    return file
