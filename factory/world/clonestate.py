"""A clone's HEAD, tracking ref and dirty flag, which the log holds after every tool call."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pygit2
from pygit2.enums import FileStatus

from factory.world.repos import BRANCH, open_repository

# For a clone that a real model has written to, git is asked inside the sandbox.
SCRIPT = f"""git rev-parse -q --verify HEAD || echo; git rev-parse -q --verify origin/{BRANCH} || echo
git --no-optional-locks status --porcelain --untracked-files=normal 2>/dev/null | head -n 1"""


@dataclass(frozen=True)
class CloneState:
    head: str | None = None
    tracking: str | None = None
    dirty: bool | None = None


def state_from_script(output: str) -> CloneState:
    head, tracking, change, *_ = [*output.split("\n"), "", ""]
    return (
        CloneState(head, tracking if len(tracking) == 40 else None, bool(change)) if len(head) == 40 else CloneState()
    )


class CloneReader:
    """Reads the same in process, which is only for clones that a trusted mind has written to."""

    def __init__(self, clone: Path) -> None:
        self._clone = clone
        self._repository: pygit2.Repository | None = None
        # A path that was dirty last time. It usually still is, which saves looking at all the others.
        self._witness = ""

    def state(self) -> CloneState:
        try:
            self._repository = repository = self._repository or open_repository(self._clone)
            tracking = repository.references.get(f"refs/remotes/origin/{BRANCH}")
            head = str(repository.head.target)
            return CloneState(head, str(tracking.target) if tracking else None, self._is_dirty(repository))
        except (pygit2.GitError, KeyError, OSError):
            return CloneState()

    def _is_dirty(self, repository: pygit2.Repository) -> bool:
        with suppress(KeyError, ValueError, pygit2.GitError):
            if self._witness and repository.status_file(self._witness) not in (FileStatus.CURRENT, FileStatus.IGNORED):
                return True
        self._witness = next(iter(repository.status(untracked_files="all")), "")
        return bool(self._witness)
