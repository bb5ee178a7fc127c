"""A clone's HEAD, tracking ref and dirty flag, which the log holds after every tool call."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pygit2
from pygit2.enums import FileStatus

from factory.world.files import WorkingFiles
from factory.world.git.program import BRANCH
from factory.world.git.repos import TRACKING, open_repository
from factory.world.host_failures import stop_if_host_failed

# For a clone that a real model has written to, git is asked inside the sandbox. The shell may print warnings first.
_START = "the state is:"
SCRIPT = f"""echo {_START}; git rev-parse -q --verify HEAD || echo; git rev-parse -q --verify origin/{BRANCH} || echo
git --no-optional-locks status --porcelain --untracked-files=normal 2>/dev/null | head -n 1"""


@dataclass(frozen=True)
class CloneState:
    head: str | None = None
    tracking: str | None = None
    dirty: bool | None = None


def state_from_script(output: str) -> CloneState:
    head, tracking, change, *_ = [*output.partition(f"{_START}\n")[2].split("\n"), "", ""]
    if len(head) != 40:
        return CloneState()
    return CloneState(head, tracking if len(tracking) == 40 else None, bool(change))


class CloneReader:
    """Reads the same in process, which is only for clones that a trusted mind has written to."""

    def __init__(self, files: WorkingFiles) -> None:
        self.files = files
        # A path that makes the clone dirty. While it still does, no other needs looking at.
        self._witness = ""

    @cached_property
    def repository(self) -> pygit2.Repository:
        return open_repository(self.files.folder)

    def close(self) -> None:
        """Closes the packs that libgit2 holds open. The reader can still be used."""
        if "repository" in vars(self):
            self.repository.free()

    def state(self) -> CloneState:
        try:
            tracking = self.repository.references.get(TRACKING)
            head = str(self.repository.head.target)
            return CloneState(head, str(tracking.target) if tracking else None, self.is_dirty())
        except (pygit2.GitError, KeyError, OSError) as error:
            stop_if_host_failed(error)
            return CloneState()

    def is_dirty(self) -> bool:
        touched = self.files.take_touched()
        # A file such as .gitignore changes what counts for all the others.
        if touched is None or self._witness in touched or any(".git" in path.lower() for path in touched):
            self._witness = self._first_dirty([self._witness] if self._witness else []) or self._look_everywhere()
        elif not self._witness:
            self._witness = self._first_dirty(touched)
        return bool(self._witness)

    def note_clean(self) -> None:
        """Whoever has just committed or checked out every file knows this without looking."""
        self.files.take_touched()
        self._witness = ""

    def _first_dirty(self, paths: Iterable[str]) -> str:
        try:
            clean = (FileStatus.CURRENT, FileStatus.IGNORED)
            return next((path for path in paths if self.repository.status_file(path) not in clean), "")
        except (KeyError, ValueError, pygit2.GitError):  # a folder, or a file that has come and gone
            return self._look_everywhere()

    def _look_everywhere(self) -> str:
        return next(iter(self.repository.status(untracked_files="all")), "")
