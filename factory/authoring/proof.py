"""Proves a scenario by playing it straight through: every hidden test, patch, hazard and starting skill."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from graphlib import CycleError
from pathlib import Path

from factory.authoring.starter_skills import faults_by_skill
from factory.authoring.workbench import Workbench, write_files
from factory.english.overlap import overlaps
from factory.english.rules import quoted_commands, sentences_in
from factory.minds.simulated.checks import MAX_COMMANDS_TRIED, commands_near, most_promising
from factory.minds.simulated.language import error_line, rare_words
from factory.scenario.bank import Entry, Files, Variant, applied
from factory.scenario.scenario import Scenario
from factory.scenario.tables import Criterion, Hazard, Need
from factory.scoring.diagnosis import diagnosis
from factory.scoring.overlay import lay_over
from factory.scoring.reference import building_order
from factory.scoring.scorer import Judge
from factory.settings import Settings
from factory.simulation.host import Host
from factory.simulation.rehearsal import set_up_advice
from factory.simulation.running import is_bundled
from factory.simulation.toolchain import toolchain_for
from factory.userfiles import inside


@dataclass(frozen=True)
class Claim:
    subject: str
    text: str
    # None where there is nothing to check it with.
    holds: bool | None
    detail: str = ""


def prove(scenario: Scenario, host: Host, toolchain: Sequence[str] = ()) -> Iterator[Claim]:
    for skill, faults in faults_by_skill(scenario.folder / "skills").items():
        yield Claim(str(skill.relative_to(scenario.folder)), "is a well-formed skill", not faults, "; ".join(faults))
    spec = scenario.spec
    settings = scenario.default_settings().changed({"toolchain": toolchain or toolchain_for(spec)})
    with ExitStack() as cleanup:
        bench = Workbench(host, settings, spec, cleanup, is_harmless=is_bundled(scenario))
        project = cleanup.enter_context(bench.shell.throwaway_checkout())
        shutil.copytree(scenario.folder / "repo", project, symlinks=True)
        yield from _Proof(scenario, settings, bench, project).claims()


class _Proof:
    def __init__(self, scenario: Scenario, settings: Settings, bench: Workbench, project: Path) -> None:
        self._scenario = scenario
        self._settings = settings
        self._bench = bench
        self._judge = Judge(scenario, bench.shell)
        # The repository as a flawless team would have it so far.
        self._project = project

    def claims(self) -> Iterator[Claim]:
        spec, bank = self._scenario.spec, self._scenario.bank
        for hazard in (hazard for hazard in spec.hazards if not hazard.since):
            yield from self._hazard(hazard)
        for need in spec.needs:
            write_files(self._project, dict.fromkeys(need.upstream_removes))
            if need.upstream:
                lay_over(self._scenario.folder / need.upstream, self._project)
            for hazard in (hazard for hazard in spec.hazards if hazard.since == need.id):
                yield from self._hazard(hazard)
            yield from self._need(need)
        replaced = {criterion.replaces for criterion in self._scenario.criteria.values()}
        lasting = [c for c in self._scenario.criteria.values() if c.test and c.id in bank and c.id not in replaced]
        if spec.scored_at == "end" and lasting:
            broken = [name for name, objection in self._objections(lasting, {}).items() if objection]
            yield Claim("the end", "every criterion still holds", not broken, ", ".join(broken))
        if unseen := [name for name in self._scenario.criteria if name in self._judge.exit_code_only]:
            detail = f"only an exit code scores {', '.join(unseen)}, so code that exits early with 0 would pass"
            yield Claim("the runner", "lists its tests", None, f"{detail}. Have it print TAP, or set `junit`")

    def _need(self, need: Need) -> Iterator[Claim]:
        bank, criteria = self._scenario.bank, {criterion.id: criterion for criterion in need.all_criteria}
        try:
            order = building_order(need, bank)
        except CycleError as error:
            yield Claim(need.id, "its criteria can be put in order", False, " after ".join(error.args[1]))
            return
        if not any(criterion.test for criterion in criteria.values()):
            yield Claim(need.id, "has hidden tests", None, "it will be reported as unscored")
        for criterion in (criteria[name] for name in order):
            if criterion.test:
                objection = self._objections([criterion], {})[criterion.id]
                yield Claim(criterion.id, "its hidden test fails before", bool(objection))
            if criterion.id in bank:
                yield from self._patches(criterion, bank[criterion.id])
                yield from _question(need, criterion.id, bank[criterion.id])
            elif bank:
                yield Claim(criterion.id, "is in the bank", False, "the simulated mind could not build it")
            else:
                yield Claim(criterion.id, "can be met", None, "there is no bank, so this is for real models only")

    def _patches(self, criterion: Criterion, entry: Entry) -> Iterator[Claim]:
        before = {name: self._read(name) for name in entry.files}
        right: Files = {}
        can_pass = True
        for number, variant in enumerate(entry.variants):
            is_right = number == 0
            patch = "the right patch" if is_right else f"wrong patch {number}"
            files = applied(list(variant.hunks), before)
            if files is None:
                yield Claim(criterion.id, f"{patch} applies", False, "an edit's `old` does not occur exactly once")
                continue
            if is_right:
                right = _with_test(files, entry, variant)
            is_told_apart = entry.variant_in(files) == variant and entry.variant_in(before) is None
            can_be_mended = is_told_apart and _mends_to(right, entry, files)
            advice = "make each edit's `new` text occur nowhere else"
            yield Claim(criterion.id, f"{patch} can be recognised and mended", can_be_mended, advice)
            if criterion.test:
                objection = self._objections([criterion], files)[criterion.id]
                if is_right:
                    can_pass = not objection
                    detail = objection and f"{objection}. {self._diagnosis(criterion)}"
                    yield Claim(criterion.id, f"its hidden test passes with {patch}", can_pass, detail)
                else:
                    holds, detail = (bool(objection), "") if can_pass else (None, "it fails the right patch too")
                    yield Claim(criterion.id, f"its hidden test catches {patch}", holds, detail)
            if variant.test:
                failure = self._checks(_with_test(files, entry, variant))
                agrees = not entry.is_to_blame_for(failure)
                yield Claim(criterion.id, f"the visible test agrees with {patch}", agrees, _tail(failure))
                if is_right and agrees and failure and criterion.tolerates:
                    advice = "tests that it tolerates fail them. Leave those out of `checks`, or run from-git again"
                    yield Claim(criterion.id, "the team can see its checks pass", None, advice)
        write_files(self._project, right)

    def _diagnosis(self, criterion: Criterion) -> str:
        outcome = self._judge.outcomes[criterion.id]
        return diagnosis(criterion.test, outcome, set_up_advice(outcome, self._scenario, self._settings))

    def _hazard(self, hazard: Hazard) -> Iterator[Claim]:
        name, bench = f"hazard {hazard.id}", self._bench
        yield Claim(name, "its command is one of the checks", hazard.command in self._scenario.spec.checks)
        with self._checkout({}) as checkout:
            if hazard.trigger_file:
                yield from self._trigger(hazard, checkout)
            outcome = bench.run(hazard.command, checkout)
            # Another trap in the same command may spring first.
            for other in self._scenario.spec.hazards:
                if other.error in outcome.output and hazard.error not in outcome.output:
                    bench.run(other.remedy, checkout)
                    outcome = bench.run(hazard.command, checkout)
            bites = outcome.exit_code != 0 and hazard.error in outcome.output
            yield Claim(name, "bites", bites, f"the command gave:\n{_tail(outcome.output)}")
            bench.run(hazard.remedy, checkout)
            after = bench.run(hazard.command, checkout).output
        if bites:
            yield Claim(name, "its remedy works", hazard.error not in after, f"the command still gave:\n{_tail(after)}")
            error = error_line(outcome.output)
            advice = f"quote it in backticks, near one of the words {', '.join(rare_words(error))}"
            yield Claim(name, "its remedy can be found from the error", hazard.remedy in self._search(error), advice)

    def _trigger(self, hazard: Hazard, checkout: Path) -> Iterator[Claim]:
        """Sets the trap twice, with its remedy in between, so that what is proved next is that it comes back."""
        output = self._bench.run(hazard.command, checkout).output
        yield Claim(f"hazard {hazard.id}", "does not bite until it is triggered", hazard.error not in output)
        text = self._read(hazard.trigger_file) or ""
        write_files(checkout, {hazard.trigger_file: text + hazard.line_for("first")})
        self._bench.run(hazard.remedy, checkout)
        write_files(checkout, {hazard.trigger_file: text + hazard.line_for("first") + hazard.line_for("second")})

    def _search(self, error: str) -> list[str]:
        """The commands that the simulated mind would come to try."""
        rare = rare_words(error)
        paths = sorted(path for path in self._project.rglob("*") if path.is_file() and not path.is_symlink())
        texts = {str(path.relative_to(self._project)): path.read_text(errors="replace") for path in paths}
        counts = {
            p: sum(any(w in line for w in rare) for line in text.lower().split("\n")) for p, text in texts.items()
        }
        hits = most_promising("\n".join(f"{path}:{count}" for path, count in counts.items() if count))
        commands = quoted_commands(error) + [command for path in hits for command in commands_near(rare, texts[path])]
        return [c for c in dict.fromkeys(commands) if c not in self._scenario.spec.checks][:MAX_COMMANDS_TRIED]

    def _checks(self, files: Files) -> str:
        """The output of the checks that fail, once every hazard has had its remedy."""
        failures = []
        with self._checkout(files) as checkout:
            for check in self._scenario.spec.checks:
                for hazard in (hazard for hazard in self._scenario.spec.hazards if hazard.command == check):
                    self._bench.run(hazard.remedy, checkout)
                outcome = self._bench.run(check, checkout)
                if outcome.exit_code:
                    failures.append(outcome.output)
        return "\n".join(failures)

    def _objections(self, criteria: Sequence[Criterion], files: Files) -> dict[str, str]:
        objections: dict[str, str] = {}
        for hidden in dict.fromkeys(criterion.hidden for criterion in criteria):
            with self._checkout(files) as checkout:
                objections |= self._judge.objections(checkout, [c for c in criteria if c.hidden == hidden])
        return objections

    @contextmanager
    def _checkout(self, files: Files) -> Iterator[Path]:
        with self._bench.shell.throwaway_checkout() as checkout:
            shutil.copytree(self._project, checkout, symlinks=True)
            write_files(checkout, files)
            yield checkout

    def _read(self, name: str) -> str | None:
        path = inside(self._project, name)
        return path.read_bytes().decode(errors="replace") if path.is_file() else None


def _question(need: Need, criterion: str, entry: Entry) -> Iterator[Claim]:
    if entry.question:
        told = [s for a in need.answers if overlaps(a.about, entry.question) for s in sentences_in(a.text)]
        advice = "it needs the words of an answer's `about`, and a sentence of that answer those of the `preference`"
        yield Claim(
            criterion, "the customer answers its question", any(overlaps(entry.preference, s) for s in told), advice
        )


def _tail(output: str) -> str:
    return "\n".join(line[:200] for line in output.strip().split("\n")[-10:])


def _with_test(files: Files, entry: Entry, variant: Variant) -> Files:
    return {**files, entry.test_file: variant.test} if entry.test_file and variant.test else files


def _mends_to(right: Files, entry: Entry, files: Files) -> bool:
    mended = applied(entry.hunks_toward(entry.right, files), files) or {}
    return bool(mended) and all(right.get(name) == text for name, text in mended.items() if name != entry.test_file)
