"""A command as the pipelines that it runs one after another, and what makes two of them the same."""

import re
from dataclasses import dataclass
from functools import cached_property

from factory.transcript.commands import CommandPart, Effect, parts_of
from factory.transcript.repeats import once_per_text

SCRATCH = re.compile(r"(?:^|[\s=\"'])(?:/private)?/(?:tmp|var/folders)\b|\$\{?TMPDIR|\bmktemp\b")

_VERBOSITY = ("-q", "-v", "-vv", "-x", "-s", "--quiet", "--verbose", "--silent", "--debug", "--no-pager")


@dataclass(frozen=True)
class Pipeline:
    # Without the filters at its end.
    parts: tuple[CommandPart, ...]
    is_filtered: bool
    # Where the `cd`s before it went, if that is a relative path.
    directory: str
    # Whether they went to a temporary folder, or to one that only the shell knew.
    is_elsewhere: bool

    @property
    def joint(self) -> str:
        return self.parts[0].joint

    @cached_property
    def main(self) -> CommandPart:
        return next((part for part in self.parts if not part.inquires), self.parts[0])

    @cached_property
    def effect(self) -> Effect:
        if any(_changes_work(part) or part.runs_git("add", "commit") for part in self.parts):
            return "edit"
        return "look" if self.main.inquires else "run"

    @cached_property
    def text(self) -> str:
        """As typed, less what only steers its output or times it."""
        return " | ".join(" ".join(_essential(part)) for part in self.parts)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Its program and arguments, the same whatever its prefixes, filters and verbosity."""
        words = ["git", *self.main.git] if self.main.git else self.main.words
        if re.fullmatch(r"python[\d.]*", words[0]) and words[1:2] == ["-m"] and words[2:]:
            words = [words[0], f"{words[2].replace('.', '/')}.py", *words[3:]]
        return tuple(word.removeprefix("./") or word for word in words if word not in _VERBOSITY) or (words[0],)


@once_per_text
def pipelines_of(command: str) -> tuple[Pipeline, ...]:
    groups: list[list[CommandPart]] = []
    for part in parts_of(command):
        if part.is_nested and not part.edits:
            continue
        if part.joint == "|" and groups:
            groups[-1].append(part)
        else:
            groups.append([part])
    pipelines, directory, is_elsewhere = [], "", False
    for parts in groups:
        if parts[0].words[0] == "cd":
            place = parts[0].words[-1]
            is_elsewhere = place.startswith("$") or bool(SCRATCH.match(place))
            is_relative = len(parts[0].words) == 2 and not place.startswith(("/", "~", "$", "-"))
            directory = "/".join(filter(None, (directory, parts[0].typed[-1]))) if is_relative else ""
            continue
        kept = len(parts)
        while kept > 1 and _is_filter(parts[kept - 1]):
            kept -= 1
        pipelines.append(Pipeline(tuple(parts[:kept]), kept < len(parts), directory, is_elsewhere))
    return tuple(pipelines)


@once_per_text
def key_of(command: str) -> tuple[str, ...]:
    """The key of the last thing that a command runs."""
    pipelines = pipelines_of(command)
    running = [pipeline for pipeline in pipelines if pipeline.effect != "look"] or pipelines
    return running[-1].key if running else ()


def relative_to(project: str, text: str) -> str:
    """A text with the project's folder as `.`, so that a project under `/tmp` is not taken for scratch."""
    if not SCRATCH.match(project) or not SCRATCH.sub("", project).strip("/"):
        return text
    # macOS shows the same folder with and without `/private`.
    return re.sub(rf"(?:/private)?{re.escape(project.removeprefix('/private'))}(?![\w.-])", ".", text)


def _is_log(path: str) -> bool:
    return path.endswith((".log", ".out")) or bool(SCRATCH.match(path))


def _is_filter(part: CommandPart) -> bool:
    return part.inquires or (part.words[0] == "tee" and _is_log(part.words[-1]))


def _changes_work(part: CommandPart) -> bool:
    only_logs = bool(part.targets) and all(map(_is_log, part.targets)) and not part.has_here_document
    return (part.edits and not only_logs) or "--abort" in part.git


def _essential(part: CommandPart) -> list[str]:
    prefixes = [word for word in part.typed[: part.start] if "=" in word or word == "sudo"]
    words = list(part.typed[part.start :])
    if part.git and words[1:2] == ["-C"] and part.words[2].startswith(("/", "~")):
        del words[1:3]
    return [*prefixes, *words]
