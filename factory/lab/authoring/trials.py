"""Tries a real commit: which tests does it turn from failing to passing, and which wrong versions fail them?"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pygit2

from factory.lab.authoring.history import Change, changes_between
from factory.lab.authoring.patches import doubtful_versions, hunks_between, is_prose
from factory.lab.authoring.workbench import Workbench, write_files
from factory.lab.failures import UNNAMED, failing_tests
from factory.minds.simulated.bank import Files, Hunk, applied
from factory.userfiles import inside
from factory.world.repos import write_tree
from factory.world.shell import TIMED_OUT, Outcome

MAX_WRONG_PATCHES = 2
MAX_WRONG_PATCHES_TRIED = 4


@dataclass
class Trial:
    commit: pygit2.Commit
    changes: list[Change]
    # Why it cannot be a need. Empty if it can.
    skipped: str = ""
    fixes: frozenset[str] = frozenset()
    still_failing: frozenset[str] = frozenset()
    right: list[Hunk] = field(default_factory=list)
    # Each with the tests that it fails.
    wrong: list[tuple[list[Hunk], frozenset[str]]] = field(default_factory=list)


class Trials:
    def __init__(self, bench: Workbench, command: str, repeats: int) -> None:
        self._bench = bench
        self._command = command
        self._repeats = repeats
        self._known: dict[pygit2.Oid, frozenset[str]] = {}
        self._last = Outcome(0, "")
        # Tests that gave two answers on the same code, at any commit.
        self.flaky: set[str] = set()
        self.runs = 0
        self.test_seconds = 0.0

    def of(self, commit: pygit2.Commit) -> Trial:
        trial = Trial(commit, list(changes_between(commit.parents[0].tree, commit.tree)))
        code = [change for change in trial.changes if not change.is_test and not change.is_asset]
        if all(is_prose(change.path) for change in code):
            trial.skipped = "it changes no code, only tests, prose or binary files" if trial.changes else "it is empty"
            return trial
        texts = {change.path: change.texts for change in code}
        before: Files = {path: old for path, (old, _) in texts.items()}
        # Before the change means with its tests and assets, but without its code.
        failing_before = (
            self._failing(commit.tree, before) if code != trial.changes else self._at(commit.parents[0].tree)
        )
        if not failing_before:
            trial.skipped = "no test fails without it"
            return trial
        trial.still_failing = self._at(commit.tree, stop_at_green=False)
        trial.fixes = failing_before - trial.still_failing - self.flaky
        if UNNAMED in trial.still_failing or not trial.fixes:
            last_line = self._last.output.strip().rpartition("\n")[2][:160]
            is_flaky = failing_before <= self.flaky
            trial.skipped = (
                "only flaky tests fail without it" if is_flaky else f"the tests fail with it too: {last_line}"
            )
            return trial

        modes = {change.path: bool(change.new and change.new.is_executable) for change in code}
        trial.right = [h for path, pair in texts.items() for h in hunks_between(path, *pair, executable=modes[path])]
        for hunks in islice(doubtful_versions(trial.right), MAX_WRONG_PATCHES_TRIED):
            if len(trial.wrong) < MAX_WRONG_PATCHES and (files := applied(hunks, before)):
                failing = self._run(commit.tree, files) - trial.still_failing
                # One that hangs is wrong too, but would cost every run its whole time limit.
                if failing - self.flaky and self._last.exit_code != TIMED_OUT:
                    trial.wrong.append((hunks, failing))
        return trial

    def settle(self, trials: Iterable[Trial]) -> None:
        """A test may have shown itself flaky only at a later commit."""
        for trial in (trial for trial in trials if not trial.skipped):
            trial.fixes -= self.flaky
            trial.wrong = [(hunks, failing) for hunks, failing in trial.wrong if failing - self.flaky]
            trial.skipped = "" if trial.fixes else "only flaky tests fail without it"

    def _at(self, tree: pygit2.Tree, *, stop_at_green: bool = True) -> frozenset[str]:
        if tree.id not in self._known:
            self._known[tree.id] = self._failing(tree, {}, stop_at_green=stop_at_green)
        return self._known[tree.id]

    def _failing(self, tree: pygit2.Tree, files: Files, *, stop_at_green: bool = True) -> frozenset[str]:
        """The tests that fail in any of the repeats. Those that do not fail in all are flaky."""
        results = [self._run(tree, files)]
        while len(results) < self._repeats and (results[0] or not stop_at_green):
            results.append(self._run(tree, files))
        self.flaky |= frozenset.union(*results) - frozenset.intersection(*results)
        return frozenset.union(*results)

    def _run(self, tree: pygit2.Tree, files: Files) -> frozenset[str]:
        with self._bench.folder() as checkout:
            write_tree(tree, checkout)
            write_files(checkout, files)
            started = time.monotonic()
            self._last = self._bench.run(self._command, checkout)
            self.test_seconds += time.monotonic() - started
        self.runs += 1
        return failing_tests(self._last)


def store(folder: Path, changes: Sequence[Change]) -> None:
    """Writes the files that the changes leave."""
    for change in changes:
        if change.new:
            path = inside(folder, change.path)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(change.new.content)
            path.chmod(0o755 if change.new.is_executable else 0o644)
