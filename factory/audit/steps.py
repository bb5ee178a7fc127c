"""What each tool call did to the code, and to which commit's files. The clone's state decides, not the tool's name."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from factory.transcript.commands import CommandPart, command_of, is_edit_tool, parts_of, path_of
from factory.transcript.messages import ToolCall
from factory.transcript.pipelines import SCRATCH, key_of
from factory.world import events as e
from factory.world.git.repos import Origin

Act = Literal["edit", "check", "run", "commit"]

# What each harness calls the new text of a write or an edit.
_NEW_TEXT_KEYS = ("content", "new", "newText", "new_string", "edits")
_FETCHED = re.compile(r"(?:refs/remotes/)?origin(?:/(?:main|HEAD))?|FETCH_HEAD|@\{u(?:pstream)?\}")
_IN_THE_CLONE = re.compile(r"(?:\.\.|.*/agents/[\w-]+)/(?:repo|task-[\w.-]+)(?:/|$)")
_MOVES_HEAD = ("pull", "merge", "rebase", "checkout", "switch", "reset")


@dataclass(frozen=True)
class Step:
    tool: e.ToolRan
    act: Act
    # The latest commit of origin's main that the files were built on, and the latest that had been fetched.
    # Both are empty where the record has no states of clones.
    base: str = ""
    fetched: str = ""
    # Whether the files were a temporary checkout, and not the clone's own.
    is_in_copy: bool = False
    # The commit of a temporary checkout that the agent has made for the mail in hand.
    copy: str = ""
    runs_tests: bool = False
    # Of an edit, where its command shows them.
    path: str = ""
    text: str = ""


@dataclass
class Clone:
    """Follows one agent's clone through its tool calls."""

    origin: Origin | None
    origin_at: Callable[[int], str]
    # The key of each command in the scenario's checks.
    checks: Sequence[tuple[str, ...]]
    # The commit of its latest temporary checkout, and the same if that was made for the mail in hand.
    copy: str = ""
    fresh_copy: str = ""
    base: str = ""
    _last: e.ToolRan | None = None
    _bases: dict[str, str] = field(default_factory=dict)

    def follow(self, tool: e.ToolRan) -> list[Step]:
        parts = parts_in(tool)
        steps = list(self._steps_of(tool, parts, self._base_after(tool, parts)))
        self._last = tool if tool.head else self._last
        return steps

    def _steps_of(self, tool: e.ToolRan, parts: Sequence[CommandPart], after: str) -> Iterator[Step]:
        last, now = self._last, tool.tracking or ""
        before, self.base = self.base or after, after
        moves = any(part.runs_git(*_MOVES_HEAD) for part in parts)
        fetches = any(part.runs_git("fetch", "pull", "remote", "push") for part in parts)
        base = before if moves and last else self.origin_at(0) if moves and after else after
        fetched = (last.tracking or "" if last else base) if fetches else now
        has_committed = any(part.commits or part.concludes_a_merge for part in parts) and (
            not last or last.head != tool.head
        )
        has_changes = tool.dirty is not False or has_committed
        if is_edit_tool(tool.name) and not tool.failed and has_changes:
            path = path_of(_call(tool))
            text = next((str(tool.arguments[key]) for key in _NEW_TEXT_KEYS if key in tool.arguments), "")
            if not path.startswith("../") or _IN_THE_CLONE.match(path):
                yield Step(tool, "edit", base, fetched, path=path, text=text)

        # A script or a formatter names no file, but the clone shows that it changed one.
        is_unexplained = bool(tool.head and has_changes and not (last and last.dirty) and not any(map(_paths, parts)))
        is_in_copy = False
        for part in parts:
            if part.words[0] in ("cd", "pushd", "popd"):
                is_in_copy = _leaves_the_clone(part.words[-1], is_in_copy)
            elif part.runs_git("archive", "clone") or part.git[:2] == ["worktree", "add"]:
                is_from_origin = part.runs_git("clone") and "origin" in part.text
                self.copy = self.origin_at(tool.seq) if is_from_origin else self._named(part, fetched) or base
                self.fresh_copy = self.copy
            elif part.runs_git("fetch", "remote", *_MOVES_HEAD) and "--" not in part.git:
                fetched = now if part.runs_git("fetch", "pull", "remote") else fetched
                if is_in_copy and part.runs_git(*_MOVES_HEAD):
                    self.copy = self._named(part, fetched) or (self.origin_at(tool.seq) if part.merges else self.copy)
                elif part.runs_git(*_MOVES_HEAD):
                    base = after if part.merges else self._named(part, fetched) or after
                yield from [Step(tool, "commit", base, fetched)] * (has_committed and part.concludes_a_merge)
            elif part.commits or part.concludes_a_merge:
                yield from [Step(tool, "commit", base, fetched)] * (has_committed or not (tool.head or tool.failed))
            elif has_changes and not is_in_copy and (paths := _paths(part)):
                text = part.here_document or part.text
                yield from (Step(tool, "edit", base, fetched, path=path, text=text) for path in paths)
            elif not part.inquires and not part.git:
                is_check = part.tests or any(_runs(part, check) for check in self.checks)
                act: Act = "check" if is_check else "edit" if is_unexplained and not is_in_copy else "run"
                on_copy = is_in_copy and bool(self.copy)
                yield Step(tool, act, self.copy if on_copy else base, fetched, on_copy, self.fresh_copy, part.tests)
                is_unexplained &= is_in_copy

    def _named(self, part: CommandPart, fetched: str) -> str:
        """The commit of origin's that a git command names, or nothing."""
        for word in part.git[1:]:
            if _FETCHED.fullmatch(word):
                return fetched
            if self.origin and re.fullmatch(r"[0-9a-f]{7,40}", word) and (commit := self.origin.resolve(word)):
                return commit
        return ""

    def _base_after(self, tool: e.ToolRan, parts: Sequence[CommandPart]) -> str:
        if not tool.head or not self.origin:
            return self.base
        if tool.head not in self._bases:
            # Origin never sees a commit that is rebased or abandoned, so its base is told from how it was made.
            starts_afresh = (p.runs_git(*_MOVES_HEAD) and any(map(_FETCHED.fullmatch, p.git)) for p in parts)
            if self.origin.resolve(tool.head):
                self._bases[tool.head] = tool.head
            elif tool.tracking and (any(part.merges for part in parts) or any(starts_afresh)):
                self._bases[tool.head] = tool.tracking
            else:
                self._bases[tool.head] = self.base or self.origin_at(0)
        return self._bases[tool.head]


def command_in(tool: e.ToolRan) -> str:
    return command_of(_call(tool))


def parts_in(tool: e.ToolRan) -> tuple[CommandPart, ...]:
    return parts_of(command_in(tool))


def _call(tool: e.ToolRan) -> ToolCall:
    return ToolCall(tool.call, tool.name, tool.arguments)


def _runs(part: CommandPart, check: tuple[str, ...]) -> bool:
    return any(key_of(part.text)[start : start + len(check)] == check for start in range(3))


def _leaves_the_clone(place: str, is_outside: bool) -> bool:
    if _IN_THE_CLONE.match(place) or place in ("-", "popd", "$OLDPWD"):
        return False
    return is_outside or place.startswith(("$", "../", "~")) or bool(SCRATCH.match(place))


def _paths(part: CommandPart) -> list[str]:
    """The files in the clone that a command says it changes."""
    program, *words = part.words
    operands = [word for word in words if not word.startswith("-")]
    if program in ("sed", "perl") and part.edits and not part.targets:
        named = [word for word in operands[1:] if re.fullmatch(r"[\w./*-]+\.\w+", word)]
    elif program in ("tee", "rm") or part.runs_git("rm", "mv"):
        named = operands[bool(part.git) :]
    else:
        named = operands[-1:] if program in ("cp", "mv") else list(part.targets)
    return [path for path in named if not path.startswith(("/", "$", "../", "~")) or _IN_THE_CLONE.match(path)]
