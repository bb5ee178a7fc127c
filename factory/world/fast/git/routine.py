"""Recognises the routine commands, and hands to git each step that turns out to be unusual."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from factory.world.fast.git import changes, questions
from factory.world.fast.git.clone import Clone, Unusual
from factory.world.fast.looking import is_a_look, without_pipe
from factory.world.git.program import BRANCH, git_version
from factory.world.shell.command import Outcome, Scope
from factory.world.shell.shortcuts import AgentClone, Shortcuts

# The first and last versions of git that these were compared with.
KNOWN_VERSIONS = ((2, 39), (2, 56))
# Past about 16,000 objects git lengthens its short ids. This leaves a run as many again to add.
MAX_OBJECTS = 8_000

Routine = Callable[..., str | Outcome]


def _left_to_git(clone: Clone) -> str:
    raise Unusual


# A pattern's groups are the routine's arguments.
_ROUTINES: dict[str, Routine] = {
    r"status -sb": questions.short_status,
    r"ls-files": questions.tracked_files,
    r"log -1 --format=%h": questions.short_head,
    r"log --oneline -([1-9]\d?)": questions.latest_commits,
    rf"log --oneline ([0-9a-f]{{7,40}})\.\.origin/{BRANCH}": questions.commits_since,
    r"branch -r --contains ([0-9a-f]{7,40})": questions.remote_branches_with,
    r"grep -icIF -e ([\w./-]+(?: -e [\w./-]+)*)": questions.count_lines_with,
    r"grep -(il|in|nw) (\w[\w-]*)": questions.search,
    r"add (?:-A|\.)": changes.add_all,
    r"commit -m '([^']+)'": changes.commit_added,
    r"fetch( -q)?": changes.fetch,
    r"pull( --rebase)?": changes.pull,
    r"push": changes.push,
    r"reset -q --hard": changes.reset_hard,
    r"clean -fdq": changes.clean,
    rf"commit -qm '[^']+'|rebase --abort|reset --hard origin/{BRANCH}|clean -fd": _left_to_git,
}
_WORD = r"(?:[\w=%./-]+|'[^'\n]*')"
_STEP = re.compile(rf"(^| && |; )git ({_WORD}(?: {_WORD})*)", re.ASCII)


@dataclass(frozen=True)
class _Step:
    arguments: Sequence[str]
    routine: Routine
    groups: Sequence[str]
    # True after `&&`.
    needs_success: bool

    def run(self, clone: Clone) -> Outcome:
        try:
            clone.check_on_branch()
            said = self.routine(clone, *self.groups)
        except Unusual:
            return clone.real_git(self.arguments, {})
        return Outcome(0, said) if isinstance(said, str) else said


class RoutineGit(Shortcuts):
    """The shortcuts for one clone: its routine git, until any other command has been started in it."""

    def __init__(self, clone: AgentClone, others: Shortcuts, tidy: Callable[[str, Scope], str]) -> None:
        self._clone = Clone(**vars(clone))
        self._others = others
        self._tidy = tidy
        version = tuple(map(int, re.findall(r"\d+", git_version())[:2]))
        is_small = sum(1 for _ in self._clone.repository.odb) <= MAX_OBJECTS
        self._is_usable = KNOWN_VERSIONS[0] <= version <= KNOWN_VERSIONS[1] and is_small

    def outcome_of(self, command: str, scope: Scope) -> Outcome | None:
        unpiped, pipe = without_pipe(command)
        if self._is_usable and (routine := _run_routine(unpiped, self._clone)):
            routine = pipe(routine)
            return Outcome(routine.exit_code, self._tidy(routine.output, scope))
        outcome = self._others.outcome_of(command, scope)
        self._is_usable = self._is_usable and (bool(outcome) or _leaves_git_alone(command, self._clone))
        return outcome


def _leaves_git_alone(command: str, clone: Clone) -> bool:
    """Whether a command that is not routine git still cannot reach the clone's .git."""
    on_a_file = re.fullmatch(r"(?:rm -f --|chmod -- \+x) ([\w./-]+)", command, re.ASCII)
    return is_a_look(command) or bool(on_a_file and on_a_file[1] in (clone.reader.files.snapshot() or ()))


def _run_routine(command: str, clone: Clone) -> Outcome | None:
    """Does a command that is routine git from end to end. Any other gives None, with nothing done."""
    if not (steps := _steps_of(command)):
        return None
    exit_code, said = 0, ""
    for step in steps:
        if not (step.needs_success and exit_code):
            outcome = step.run(clone)
            exit_code, said = outcome.exit_code, said + outcome.output
    return Outcome(exit_code, said)


@lru_cache(maxsize=1024)
def _steps_of(command: str) -> Sequence[_Step]:
    steps, understood = [], ""
    for joint, typed in _STEP.findall(command):
        for pattern, routine in _ROUTINES.items():
            if match := re.fullmatch(pattern, typed, re.ASCII):
                steps.append(_Step(shlex.split(typed), routine, match.groups(""), needs_success=joint == " && "))
                understood += f"{joint}git {typed}"
    return steps if understood == command and command.startswith("git ") else ()
