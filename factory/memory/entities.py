"""The commands, files, errors and symbols that an item names. They are the nodes that join one session to another.

They are read from the item's text and never stored, so every memory has them, and they go when it is forgotten.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from factory.memory import wording
from factory.memory.files import skills
from factory.transcript.formats.contents import without_worktree
from factory.transcript.pipelines import SCRATCH, pipelines_of, relative_to
from factory.transcript.repeats import once_per_text

EntityKind = Literal["command", "file", "error", "symbol"]

# Fewer words than this, as in "exit status", could be any error.
MIN_ERROR_TERMS = 3

_URL = re.compile(r"\b\w{2,10}://\S+")
_TOKEN = re.compile(r"[\w./~@-]+")
_IN_A_FOLDER = re.compile(r".*/(?:[\w.@-]*\.[a-zA-Z]\w{0,7}|[A-Z][a-z]+file)")
# With no folder before it, only a known ending tells a file from `os.path` or `example.com`.
_BY_ITSELF = re.compile(
    r"[\w.-]+\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|h|cc|cpp|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|env"
    r"|lock|xml|html|s?css|tf|proto)|[A-Z][a-z]+file"
)
_QUOTED = re.compile(r"`([^`\n]{2,200})`")
_SYMBOL = re.compile(r"(?=.*(?:[a-zA-Z]_[a-zA-Z]|[a-z][A-Z]))([A-Za-z_]\w+)(?:\(\))?")
_PLAIN_WORD = re.compile(r"[a-z][\w:-]*")
_LAUNCHER = re.compile(r"^(?:(?:bundle|pnpm) exec|(?:uv|poetry|pipenv) run|npx|bunx) ")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|(?:ba|z)?sh|for|if|export|source")


@dataclass(frozen=True, order=True)
class Entity:
    kind: EntityKind
    # From the most telling part on: a path runs backwards. A shorter mention has only the first few.
    parts: tuple[str, ...]
    name: str = field(compare=False)

    def may_be(self, other: "Entity") -> bool:
        """Whether two mentions can be of one thing, as `money.py` and `billing/money.py` can."""
        if self.kind != other.kind or self.kind == "command":
            return self == other
        return all(ours == theirs for ours, theirs in zip(self.parts, other.parts, strict=False))


def entities_of(text: str, steps: Sequence[str] = (), project: str = "") -> tuple[Entity, ...]:
    """A temporary file is no node, unless the project itself lies among them."""
    found = dict.fromkeys(entity for piece in (text, *steps) for entity in _entities_in(piece))
    return tuple(e for e in found if e.kind != "file" or not SCRATCH.match(relative_to(project, e.name)))


@once_per_text
def _entities_in(text: str) -> tuple[Entity, ...]:
    error, command = wording.error_in(text) or skills.error_of(text), wording.command_in(text)
    # What a tool printed names many files and concerns few.
    said = command or ("" if wording.action_in(text) and not wording.path_in(text) else text.removesuffix(error))
    quoted = _QUOTED.findall(said) if not command else []
    # One quoted word is seldom a command, unless it is what a skill is for.
    commands = [command] if command else [span for span in quoted if " " in span or error]
    symbols = (Entity("symbol", (found[1],), found[1]) for span in quoted if (found := _SYMBOL.fullmatch(span)))
    return (*_errors(error), *_files(said), *(e for typed in commands for e in _commands(typed)), *symbols)


def _errors(error: str) -> Iterator[Entity]:
    if len(words := skills.trigger_key(error).split()) >= MIN_ERROR_TERMS:
        yield Entity("error", tuple(words), error)


def _files(text: str) -> Iterator[Entity]:
    for token in _TOKEN.findall(_URL.sub("", text)):
        path = token.rstrip(".").lstrip("@")
        is_file = ("." in path or path.endswith("file")) and (_IN_A_FOLDER if "/" in path else _BY_ITSELF).fullmatch(
            path
        )
        if is_file:
            path = re.sub(r"^(?:\.\.?/)+", "", without_worktree(path))
            yield Entity("file", tuple(filter(None, reversed(path.split("/")))), path)


def _commands(typed: str) -> Iterator[Entity]:
    """A command is its program and subcommand, or the task that it runs. A script is a file instead."""
    for pipeline in pipelines_of(typed):
        program, *rest = _LAUNCHER.sub("", " ".join(pipeline.key)).split() or [""]
        if pipeline.effect == "run" and _PLAIN_WORD.fullmatch(program) and not _INTERPRETER.fullmatch(program):
            words = [program, *takewhile(_PLAIN_WORD.fullmatch, rest)][: 3 if rest[:1] == ["run"] else 2]
            yield Entity("command", tuple(words), " ".join(words))
