"""Ground truth: what the hidden tests say of a commit."""

import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from factory.lab.failures import failing_tests
from factory.lab.scenario import Scenario
from factory.lab.scenariofile import Criterion
from factory.world.repos import Origin
from factory.world.shell import Outcome, Room, Shell


class Scorer:
    def __init__(self, scenario: Scenario, origin: Origin, shell: Shell) -> None:
        self._scenario = scenario
        self._origin = origin
        self._shell = shell
        self._verdicts: dict[tuple[str, str], bool] = {}

    def met(self, commit: str, criteria: Iterable[str]) -> dict[str, bool]:
        """The verdict on each criterion that has a hidden test."""
        known = self._scenario.criteria
        tested = [known[name] for name in dict.fromkeys(criteria) if name in known and known[name].test]
        pending = [criterion for criterion in tested if (commit, criterion.id) not in self._verdicts]
        for hidden, group in groupby(pending, lambda criterion: criterion.hidden):
            with self._shell.throwaway_checkout() as checkout:
                self._origin.export(commit, checkout)
                verdicts = judge(self._scenario, self._shell, checkout, hidden, list(group))
            self._verdicts |= {(commit, name): verdict for name, verdict in verdicts.items()}
        return {criterion.id: self._verdicts[commit, criterion.id] for criterion in tested}


def judge(
    scenario: Scenario, shell: Shell, checkout: Path, hidden: str, criteria: Sequence[Criterion]
) -> dict[str, bool]:
    """Lays the hidden tests over a throwaway checkout and runs them, in as few processes as will do."""
    make_ready(scenario, shell, checkout, hidden)

    def settle(group: Sequence[Criterion]) -> dict[str, bool]:
        outcome = run_hidden(scenario, shell, checkout, group)
        if outcome.exit_code == 0 or len(group) == 1:
            return {criterion.id: failing_tests(outcome) <= set(criterion.tolerates) for criterion in group}
        # The output only suggests which tests to try on their own.
        suspects = [c for c in group if re.search(rf"{re.escape(c.test)}\b", outcome.output)] or list(group)
        others = [criterion for criterion in group if criterion not in suspects]
        parts = [*([suspect] for suspect in suspects), others]
        return {name: verdict for part in parts if part for name, verdict in settle(part).items()}

    # Where each test is a whole command, they cannot share one.
    groups = [[c] for c in criteria] if scenario.spec.hidden_command.strip() == "{tests}" else [list(criteria)]
    return {name: verdict for group in groups for name, verdict in settle(group).items()}


def make_ready(scenario: Scenario, shell: Shell, checkout: Path, hidden: str) -> str:
    """Puts the hidden tests in place and runs the `prepare` commands. Returns what those printed."""
    if (scenario.folder / hidden).is_dir():
        lay_over(scenario.folder / hidden, checkout)
    return "".join(run_in(shell, checkout, command).output for command in scenario.spec.prepare)


def run_hidden(scenario: Scenario, shell: Shell, checkout: Path, criteria: Sequence[Criterion]) -> Outcome:
    return run_in(shell, checkout, scenario.spec.hidden_command.replace("{tests}", " ".join(c.test for c in criteria)))


def run_in(shell: Shell, checkout: Path, command: str) -> Outcome:
    return shell.run_check(command, Room(checkout.parent, checkout, checkout))


def lay_over(source: Path, target: Path) -> None:
    """Copies files into a checkout without following any link that the checkout holds."""
    for path in source.iterdir():
        copy = target / path.name
        if copy.is_symlink() or copy.is_file():
            copy.unlink()
        if path.is_dir():
            copy.mkdir(exist_ok=True)
            lay_over(path, copy)
        else:
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copy(path, copy)
