"""Ground truth: what the hidden tests say of a commit. A criterion is met only if its tests were seen to pass."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

from factory.scenario.scenario import Scenario
from factory.scenario.tables import Criterion
from factory.scoring.overlay import lay_over
from factory.scoring.paths import files_in, is_test, modules_among
from factory.scoring.reference import Reference
from factory.scoring.restoring import remove_shadows, restore_set_up, restore_tests
from factory.scoring.runners.report import Report, Result
from factory.scoring.runners.running import is_first_hand, run_in, run_tests
from factory.transcript.failures import each_failure, title_and_place
from factory.world.git.repos import Origin
from factory.world.shell.command import Outcome
from factory.world.shell.limit_notes import note_in, setting_behind
from factory.world.shell.shell import TIMED_OUT, Shell

# The version of the rule by which a criterion counts as met. Under the first, exit code 0 was enough.
RULE = 3


class Scorer:
    def __init__(self, scenario: Scenario, origin: Origin, shell: Shell) -> None:
        self._scenario = scenario
        self._origin = origin
        self._shell = shell
        self._judge = Judge(scenario, shell)
        self._verdicts: dict[tuple[str, str], str] = {}
        # By criterion: why it was unmet when last asked about, or "".
        self.objections: dict[str, str] = {}

    def met(self, commit: str, criteria: Iterable[str]) -> dict[str, bool]:
        """The verdict on each criterion that has a hidden test."""
        known = self._scenario.criteria
        tested = [known[name] for name in dict.fromkeys(criteria) if name in known and known[name].test]
        pending = [criterion for criterion in tested if (commit, criterion.id) not in self._verdicts]
        for _, group in groupby(pending, lambda criterion: criterion.hidden):
            with self._shell.throwaway_checkout() as checkout:
                self._origin.export(commit, checkout)
                objections = self._judge.objections(checkout, list(group))
            self._verdicts |= {(commit, name): objection for name, objection in objections.items()}
        self.objections |= {criterion.id: self._verdicts[commit, criterion.id] for criterion in tested}
        return {criterion.id: not self.objections[criterion.id] for criterion in tested}

    def exit_code_only(self, criteria: Iterable[str]) -> list[str]:
        """Those of the judged criteria whose verdict rests on nothing but an exit code."""
        return [name for name in criteria if name in self._judge.exit_code_only]


class Judge:
    def __init__(self, scenario: Scenario, shell: Shell) -> None:
        self._scenario = scenario
        self._shell = shell
        self._reference_runs: dict[str, Report] = {}
        # By command: the runners that report when the scenario's own code is tested.
        self._usual_runners: dict[str, set[str]] = {}
        self._hidden_files: dict[str, set[str]] = {}
        self.exit_code_only: set[str] = set()
        # By criterion: how its latest run ended, and what that printed.
        self.outcomes: dict[str, Outcome] = {}

    def objections(self, checkout: Path, criteria: Sequence[Criterion]) -> dict[str, str]:
        """Why each criterion is unmet, or "" where it is met. They share a `hidden` folder. Changes the checkout."""
        prepared = self._make_ready(checkout, criteria)
        settled = self._met_together(checkout, criteria)
        objections = {}
        for criterion in (criterion for criterion in criteria if criterion.id not in settled):
            report = self._run(checkout, [criterion])
            self.outcomes[criterion.id] = Outcome(report.outcome.exit_code, prepared + report.outcome.output)
            objections[criterion.id] = self._objection(criterion, report)
        return {criterion.id: objections.get(criterion.id, "") for criterion in criteria}

    def rehearse(self, criterion: Criterion) -> tuple[str, Report]:
        """The objection to the scenario's own code, if there is one, and the one run of the tests that it took."""
        report = self._reference_run(criterion)
        return self._objection(criterion, report), report

    def _met_together(self, checkout: Path, criteria: Sequence[Criterion]) -> set[str]:
        """Saves processes: the criteria that one shared run shows to be met. The rest each get a run of their own."""
        sharing = [c for c in criteria if not c.fixes and not any(word.startswith("-") for word in c.test.split())]
        if len(sharing) < 2 or self._scenario.spec.are_tests_commands:
            return set()
        report = self._run(checkout, sharing)
        if "python" not in report.runners or not report.is_whole:
            return set()
        results = report.results

        def has_passed(label: str) -> bool:
            return {result.status for result in results if result.is_among([label])} == {"passed"}

        return {criterion.id for criterion in sharing if all(map(has_passed, criterion.test.split()))}

    def _objection(self, criterion: Criterion, report: Report) -> str:
        objection, outcome = self._fault_in(criterion, report), report.outcome
        if objection and outcome.exit_code == TIMED_OUT and (note := note_in(outcome.output)):
            return f"the tests ran into {setting_behind(note) or 'a limit'} {note}"
        return objection

    def _fault_in(self, criterion: Criterion, report: Report) -> str:
        command, outcome = self._command([criterion]), report.outcome
        expected = report.runners if is_first_hand(report, command) else self._runners_of(criterion, report)
        if not expected <= report.runners:
            return "the runner listed no tests"
        if not expected:
            self.exit_code_only.add(criterion.id)
            failing = each_failure(outcome.output)
            is_tolerated = failing and outcome.exit_code != TIMED_OUT and self._are_tolerated(criterion, failing)
            return "" if outcome.exit_code == 0 or is_tolerated else f"the command exited with {outcome.exit_code}"
        if not report.is_finished:
            return "the runner did not come to its end"
        if not report.is_whole:
            return f"the command exited with {outcome.exit_code}"
        results = self._counted(criterion, report.results)
        if failed := [result.name for result in results if result.status == "failed"]:
            return f"{failed[0]} failed"
        passed = [result for result in results if result.status == "passed"]
        for skipped in (result for result in results if result.status == "skipped"):
            if not passed or not self._may_be_skipped(criterion, skipped):
                return f"{skipped.name} was skipped, and is not in `tolerates`"
        for name in criterion.fixes:
            # Some names, such as that of a file which could not be loaded, are listed only while they fail.
            if not _has(passed, name) and _has(self._reference_run(criterion).results, name):
                return f"{name} did not run"
        return "" if passed else "no test ran"

    def _runners_of(self, criterion: Criterion, report: Report) -> set[str]:
        """The runners that list tests for this command. The team's code may have silenced or imitated one."""
        command = self._command([criterion])
        if command not in self._usual_runners:
            reference = self._reference_run(criterion)
            if reference.outcome.exit_code and not reference.listings:
                return report.runners  # the scenario's own code does not get as far as the tests
            self._usual_runners[command] = reference.runners
        return self._usual_runners[command]

    def _counted(self, criterion: Criterion, results: Sequence[Result]) -> list[Result]:
        """The results that count: not the tolerated tests, nor the team's own that only ran beside the scenario's."""
        given = {*self._hidden(criterion), *self._reference.after[criterion.id]}
        results = [result for result in results if not self._is_tolerated(criterion, result, results)]
        named = [*criterion.test.split(), *criterion.fixes]

        def is_the_teams(result: Result) -> bool:
            return is_test(result.file) and result.file not in given and not result.is_among(named)

        has_hidden = any(result.file in self._hidden(criterion) for result in results)
        return [result for result in results if not (has_hidden and is_the_teams(result))]

    def _is_tolerated(self, criterion: Criterion, test: Result, results: Sequence[Result]) -> bool:
        """A name that several tests share forgives only those of them that do not pass on the scenario's own code."""
        labels = [label for label in criterion.tolerates if test.is_among([label])]
        if not labels or any(title_and_place(label)[0] != test.title for label in labels):
            return bool(labels)
        if sum(result.title == test.title for result in results) == 1:
            return True
        if test.status == "passed":
            return False
        if test.status == "failed" and test.name in labels:
            return True
        usual = self._reference_run(criterion).results
        broken = [result.name for result in usual if result.title == test.title and result.status != "passed"]
        # Without a right patch, the others may be the very tests that the work has to mend.
        return test.name in (broken if criterion.id in self._scenario.bank else broken[:1])

    def _are_tolerated(self, criterion: Criterion, printed: frozenset[str]) -> bool:
        """The same, for failures that are only printed."""
        others = printed - set(criterion.tolerates)
        if any(title_and_place(name)[0] not in criterion.tolerates for name in others):
            return False
        return not others or others <= each_failure(self._reference_run(criterion).outcome.output)

    def _may_be_skipped(self, criterion: Criterion, test: Result) -> bool:
        if criterion.id in self._scenario.bank:
            return test.name in self._reference_run(criterion).names("skipped")
        return bool(criterion.fixes) and not test.is_among(criterion.fixes)

    def _reference_run(self, criterion: Criterion) -> Report:
        """The same tests on the scenario's own code. It takes a run, so it is asked for only in doubt."""
        if criterion.id not in self._reference_runs:
            with self._shell.throwaway_checkout() as checkout:
                self._reference.write(criterion.id, checkout)
                self._make_ready(checkout, [criterion])
                self._reference_runs[criterion.id] = self._run(checkout, [criterion])
        return self._reference_runs[criterion.id]

    def _make_ready(self, checkout: Path, criteria: Sequence[Criterion]) -> str:
        """Puts the hidden tests in place and runs the `prepare` commands. Returns what those printed."""
        scenario, last = self._scenario, criteria[-1]
        own, hidden = self._reference.after[last.id], self._hidden(last)
        if hidden and scenario.spec.are_tests_commands and all(criterion.fixes for criterion in criteria):
            asked_for = {file for c in criteria if c.id in scenario.bank for file in scenario.bank[c.id].files}
            restore_tests(checkout, set(files_in(checkout)), own, spared=asked_for | hidden)
        present = set(files_in(checkout))
        restore_set_up(checkout, present, own, self._reference.versions)
        remove_shadows(checkout, present, hidden, self._reference.versions)
        if hidden:
            lay_over(scenario.folder / last.hidden, checkout)
        return "".join(run_in(self._shell, checkout, command).output for command in scenario.spec.prepare)

    def _run(self, checkout: Path, criteria: Sequence[Criterion]) -> Report:
        modules = modules_among([*self._reference.versions, *self._hidden(criteria[-1])])
        return run_tests(self._shell, checkout, self._command(criteria), modules, self._scenario.spec.junit)

    def _command(self, criteria: Sequence[Criterion]) -> str:
        return self._scenario.spec.hidden_command.replace("{tests}", " ".join(c.test for c in criteria))

    def _hidden(self, criterion: Criterion) -> set[str]:
        if criterion.hidden not in self._hidden_files:
            folder = self._scenario.folder / criterion.hidden
            self._hidden_files[criterion.hidden] = set(files_in(folder)) if folder.is_dir() else set()
        return self._hidden_files[criterion.hidden]

    @cached_property
    def _reference(self) -> Reference:
        return Reference(self._scenario)


def _has(results: Iterable[Result], label: str) -> bool:
    return any(result.is_among([label]) for result in results)
