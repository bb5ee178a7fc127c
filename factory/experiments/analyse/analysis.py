"""From an experiment's finished trials to its results."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from factory.audit.causes import CAUSES
from factory.experiments.analyse import flips, sentences
from factory.experiments.analyse import results as r
from factory.experiments.analyse.lineage import lineage_in
from factory.experiments.analyse.metrics import METRICS
from factory.experiments.analyse.recommendation import Adviser, ranked
from factory.experiments.analyse.rows import Row
from factory.experiments.analyse.scores import Scores, charge, charged
from factory.experiments.analyse.statistics import ALPHA, Sample, holm, within
from factory.experiments.analyse.sweeps import Sweeps
from factory.experiments.execute.journal import Journal
from factory.experiments.plan.plan import Pair, Plan, PlannedArm
from factory.experiments.plan.schedule import Schedule
from factory.experiments.plan.spec import HeadlineTable, Setup
from factory.wording import counted

# The choices of an arm that are meant to change each part of a run's inputs.
_MEANT_TO_CHANGE = {
    "inputs/scenario": {"scenario", "needs", "team", "team_size"},
    "inputs/named": {"shape", "shapes", "mind", "minds", "extractor", "context_policy"},
    "inputs/memory": {"memory", "trained_on", "without"},
}
# Arms that differ in these do different jobs, so none is the one to choose.
_OF_THE_JOB = {"scenario", "needs"}
_SPEEDS = {"server", "latency_seconds", "prompt_tokens_per_second", "generated_tokens_per_second"}


class Analysis:
    def __init__(self, plan: Plan, schedule: Schedule, journal: Journal, folder: Path) -> None:
        self._plan = plan
        self._schedule = schedule
        self._journal = journal
        self._folder = folder
        self._sweeps = Sweeps(plan, schedule, journal)
        self._scores = {
            name: Scores.of(journal.get(trial.key) for trial in schedule.of_arm(arm)) for name, arm in plan.arms.items()
        }
        values = {metric: charged(metric, list(self._scores.values())) for metric in METRICS}
        # By metric, then by arm.
        self._values = {metric: dict(zip(plan.arms, arms, strict=True)) for metric, arms in values.items() if arms}
        # A control has lessons from the scenario's answers, which nobody can deploy.
        self._rivals = {name: arm for name, arm in plan.arms.items() if not arm.recipe.setup.control}

    def results(self) -> r.Results:
        plan = self._plan
        compared = [metric for metric in plan.spec.metrics if metric in self._values]
        contrasts = [contrast for metric in compared for contrast in self._contrasts(metric)]
        arms = [self._arm(arm) for arm in plan.arms.values()]
        recommendation = self._recommendation(
            [*(headline.metric for headline in plan.spec.headlines), *compared], contrasts
        )
        sweep_winners = tuple(self._sweeps.winners(recommendation.metric)) if recommendation else ()
        if recommendation:
            changes = (flips.who_wins(winners, self._rivals) for winners in sweep_winners)
            said = (*recommendation.sentences, *self._recipe(recommendation), *changes)
            recommendation = recommendation.model_copy(update={"sentences": said})
        headlines = list(self._headlines(contrasts, recommendation))
        answers = [*(recommendation.sentences if recommendation else ()), *(h.contrast.sentence for h in headlines)]
        return r.Results(
            name=plan.name,
            question=plan.spec.question or f"What difference does {' or '.join(plan.factors)} make?",
            answer=answers[0] if answers else "No run left any figure to compare.",
            mind=plan.mind,
            scenarios=tuple(dict.fromkeys(arm.scenario for arm in plan.arms.values())),
            seeds=tuple(plan.seeds),
            runs=sum(arm.runs for arm in arms),
            failed=sum(arm.failed for arm in arms),
            factors=dict(plan.factors),
            compared=tuple(compared),
            metrics={metric: METRICS[metric] for metric in self._values},
            arms=tuple(arms),
            headlines=tuple(headlines),
            contrasts=tuple(contrasts),
            curves=tuple(self._curves()) if plan.spec.curves else (),
            winner_maps=tuple(
                self._winner_map(m, contrasts) for m in compared if plan.spec.winners and METRICS[m].better
            ),
            warnings=tuple(dict.fromkeys([*self._warnings(contrasts), *self._cautions(recommendation)])),
            ranking={metric: ranked(metric, self._values[metric]) for metric in compared},
            recommendation=recommendation,
            sweep_winners=sweep_winners,
            swept_runs=self._sweeps.runs,
        )

    @property
    def measured(self) -> list[str]:
        """The metrics that any run has."""
        return [m for m in METRICS if not all(np.isnan(scores.columns[m]).all() for scores in self._scores.values())]

    def _recommendation(self, wanted: Sequence[str], contrasts: Sequence[r.Contrast]) -> r.Recommendation | None:
        arms = [arm for arm in self._rivals.values() if not self._without_a_run(arm)]
        differs_in = (
            [key for key in arms[0].given if any(a.given[key] != arms[0].given[key] for a in arms)] if arms else []
        )
        if not _OF_THE_JOB.isdisjoint(differs_in):
            return None
        # What a server or a profile brings along is no choice of its own.
        chosen = {*Setup.model_fields, *(key for arm in arms for key in arm.recipe.settings)}
        differs_in = [key for key in differs_in if key in chosen]
        apart = [(contrast.metric, {contrast.a, contrast.b}) for contrast in contrasts if contrast.detectable]
        return Adviser(self._values, [arm.name for arm in arms], apart, self._causes).recommend(wanted, differs_in)

    def _recipe(self, advice: r.Recommendation) -> Iterator[str]:
        """What to set in order to have the best arm, where its name does not say."""
        given = self._plan.arms[advice.best].recipe.settings
        # A value with a slash names a staged file, which means nothing to the reader.
        own = [f"{k}={v}" for k, v in given.items() if k in advice.differs_in and isinstance(v, str | int | float)]
        if own := [setting for setting in own if setting not in advice.best and "/" not in setting]:
            yield f"'{advice.best}' sets {sentences.joined(own)}."

    def _causes(self, metric: str, a: str, b: str) -> dict[str, float]:
        """What the difference `a` minus `b` is made of, or nothing if the metric has no split."""
        split = "dollars" if metric == "total_dollars" else metric
        ones, others = (self._scores[arm].causes.get(split) for arm in (a, b))
        if not ones or not others:
            return {}

        def gap(name: str) -> float:
            return fmean(self._values[name][a]) - fmean(self._values[name][b])

        causes = {cause: (ones[cause] - others[cause]) / len(self._plan.seeds) for cause in CAUSES}
        causes |= {"learner": gap("learner_dollars")} if metric == "total_dollars" else {}
        has_failed = self._scores[a].failed.any() or self._scores[b].failed.any()
        return causes | ({"failed_runs": gap(metric) - sum(causes.values())} if has_failed else {})

    def rows(self) -> Iterator[Row]:
        for arm in self._plan.arms.values():
            for trial in self._schedule.of_arm(arm):
                run, folder = self._journal.get(trial.key), self._schedule.folder_of(trial)
                kept = folder.as_posix() if (self._folder / folder).exists() else ""
                yield Row(
                    arm.name,
                    trial.seed,
                    arm.mind,
                    run.outcome,
                    run.reason,
                    kept,
                    run.log_sha256,
                    arm.levels,
                    run.metrics,
                )

    def _arm(self, arm: PlannedArm) -> r.Arm:
        scores = self._scores[arm.name]
        memory = self._folder / self._schedule.folder_of(next(self._schedule.of_arm(arm))) / "memory"
        return r.Arm(
            name=arm.name,
            levels=dict(arm.levels),
            mind=arm.mind,
            control=arm.recipe.setup.control,
            runs=len(scores.failed),
            failed=int(scores.failed.sum()),
            outcomes=dict(scores.outcomes),
            frame_faults=tuple(seed for seed, has in zip(self._plan.seeds, scores.frame_faults, strict=True) if has),
            means={
                metric: Sample.of(values[arm.name]).estimate(METRICS[metric].most)
                for metric, values in self._values.items()
            },
            lineage=tuple(lineage_in(memory)) if memory.is_dir() else (),
        )

    def _contrasts(self, metric: str) -> Iterator[r.Contrast]:
        pairs, values = self._plan.pairs, self._values[metric]
        samples = [Sample.of(np.subtract(values[pair.a.name], values[pair.b.name]).tolist()) for pair in pairs]
        for pair, sample, corrected in zip(pairs, samples, holm([sample.p for sample in samples]), strict=True):
            both = (self._scores[pair.a.name], self._scores[pair.b.name])
            differs_in = pair.a.differs_in(pair.b)
            contrast = r.Contrast(
                metric=metric,
                a=pair.a.name,
                b=pair.b.name,
                factor=pair.factor,
                pairs=sample.size,
                difference=sample.mean,
                ci95=within(sample.interval(), -METRICS[metric].most, METRICS[metric].most),
                ci95_corrected=within(sample.interval(len(pairs)), -METRICS[metric].most, METRICS[metric].most),
                effect_size=sample.effect_size,
                p=sample.p,
                p_corrected=corrected,
                detectable=corrected < ALPHA,
                seeds_to_settle=None if corrected < ALPHA else sample.seeds_to_settle(len(pairs)),
                differs_in=tuple(differs_in),
                confounds=tuple(self._confounds(pair, set(differs_in))),
                failed=sum(int(scores.failed.sum()) for scores in both),
                frame_faults=sum(sum(scores.frame_faults) for scores in both),
                sentence="",
                causes=self._causes(metric, pair.a.name, pair.b.name),
            )
            sentence = self._without_a_run(pair.a) or self._without_a_run(pair.b) or sentences.sentence_for(contrast)
            yield contrast.model_copy(update={"sentence": sentence})

    def _without_a_run(self, arm: PlannedArm) -> str:
        """The sentence for an arm whose figures are all charges for failure, or nothing."""
        if set(self._scores[arm.name].outcomes) != {"error"}:
            return ""
        reason = self._journal.get(next(self._schedule.of_arm(arm)).key).reason
        return f"Every run of '{arm.name}' broke off, so it cannot be compared. The first: {reason}"

    def _confounds(self, pair: Pair, differs_in: set[str]) -> list[str]:
        """What the manifests of paired runs differ in, that the arms do not account for."""
        meant = {part for part, keys in _MEANT_TO_CHANGE.items() if keys & differs_in}
        if pair.a.recipe.setup.trained_on:
            meant.add("inputs/memory")
        frames = zip(self._scores[pair.a.name].frames, self._scores[pair.b.name].frames, strict=True)
        return sorted({key for a, b in frames if a and b for key in {*a, *b} if a.get(key) != b.get(key)} - meant)

    def _headline_tables(self, advice: r.Recommendation | None) -> Sequence[HeadlineTable]:
        """Unless the file names them or profiles were run for them: the best arm against its nearest rival."""
        plan = self._plan
        if not advice or plan.spec.headlines or self._schedule.profiled:
            return plan.headlines
        pairs = {frozenset((pair.a.name, pair.b.name)) for pair in plan.pairs}
        rivals = (arm for arm in ranked(advice.metric, self._values[advice.metric]) if {arm, advice.best} in pairs)
        rival = next(rivals, None)
        metrics = dict.fromkeys((advice.metric, *plan.spec.metrics))
        return [HeadlineTable(metric=m, a=advice.best, b=rival) for m in metrics] if rival else plan.headlines

    def _headlines(self, contrasts: Sequence[r.Contrast], advice: r.Recommendation | None) -> Iterator[r.Headline]:
        by_arms = {(c.metric, frozenset((c.a, c.b))): c for c in contrasts}
        for table in self._headline_tables(advice):
            if contrast := by_arms.get((table.metric, frozenset((table.a, table.b)))):
                profiled = self._sweeps.over_profiles(contrast)
                is_real = not (self._plan.arms[table.a].is_simulated or self._plan.arms[table.b].is_simulated)
                trust = sentences.trust_in(profiled, is_real=is_real)
                yield r.Headline(
                    contrast=contrast,
                    sensitivity=profiled,
                    checked_by_real_model=is_real,
                    trust=trust,
                    sweeps=tuple(self._sweeps.over_settings(contrast)),
                )

    def _curves(self) -> Iterator[r.Curve]:
        """A need that never arrived is charged as a failed run is, against the arm's other runs and needs."""
        for arm in self._plan.arms.values():
            runs = [self._journal.get(trial.key).needs for trial in self._schedule.of_arm(arm)]
            needs = tuple(dict.fromkeys(need for run in runs for need in run))
            for metric in dict.fromkeys(metric for run in runs for figures in run.values() for metric in figures):
                columns = [np.array([run.get(need, {}).get(metric, np.nan) for run in runs]) for need in needs]
                values = charge(metric, columns, [np.isnan(column) for column in columns]) or []
                points = tuple(Sample.of(point).estimate(METRICS[metric].most) for point in values)
                yield r.Curve(arm=arm.name, metric=metric, needs=needs, points=points)

    def _winner_map(self, metric: str, contrasts: Sequence[r.Contrast]) -> r.WinnerMap:
        factor, best = self._plan.spec.winners, max if METRICS[metric].better == "higher" else min
        apart = {frozenset((c.a, c.b)) for c in contrasts if c.metric == metric and c.detectable}
        groups: dict[tuple[tuple[str, str], ...], dict[str, str]] = defaultdict(dict)
        for arm in self._plan.arms.values():
            groups[tuple(item for item in arm.levels.items() if item[0] != factor)][arm.levels[factor]] = arm.name
        cells = []
        for levels, arms in groups.items():
            means: Mapping[str, float] = {level: fmean(self._values[metric][arm]) for level, arm in arms.items()}
            winner = best(means, key=means.__getitem__)
            clear = all(frozenset((arms[winner], arm)) in apart for level, arm in arms.items() if level != winner)
            cells.append(r.Cell(levels=dict(levels), winner=winner, clear=clear, means=dict(means)))
        return r.WinnerMap(factor=factor, metric=metric, cells=tuple(cells))

    def _warnings(self, contrasts: Sequence[r.Contrast]) -> Iterator[str]:
        for name, arm in self._plan.arms.items():
            scores = self._scores[name]
            if scores.failed.any():
                first = self._journal.get(list(self._schedule.of_arm(arm))[int(scores.failed.argmax())].key)
                count = f"{scores.failed.sum()} of {counted(len(scores.failed), 'run')}"
                yield f"'{name}': {count} failed, each charged the worst cost seen. The first: {first.reason}"
            if short := int((scores.columns["needs_not_arrived"] > 0).sum()):
                yield (
                    f"'{name}': in {counted(short, 'run')} a need never arrived. "
                    "Its criteria are not scored, so the share of criteria met is of less work."
                )
            if faults := sum(scores.frame_faults):
                yield f"'{name}': the frame failed unasked in {counted(faults, 'run')}, so its comparisons are unfair."
        for confound in dict.fromkeys(confound for contrast in contrasts for confound in contrast.confounds):
            yield f"Confound: runs that are compared also differ in {confound}."
        yield from self._sweeps.failures()
        for metric in self._plan.spec.metrics:
            if metric not in self._values:
                runs = "every run, so it is not compared" if metric in self.measured else "any run"
                yield f"{metric} could not be measured in {runs}."

    def _cautions(self, advice: r.Recommendation | None) -> Iterator[str]:
        """Reasons why the runs may not bear on the question."""
        if advice and self._plan.sweeps and all(arm.name != advice.best for arm in self._plan.swept_arms):
            yield f"'{advice.best}' is in no headline, so it was not swept."
        arms = self._plan.arms.values()
        if advice and not _SPEEDS.isdisjoint(advice.differs_in):
            yield "The arms are served at different speeds, so a cause can grow though its turns are the same."
        varies_learning = len({(arm.given["learning"], arm.given["sharing"]) for arm in arms}) > 1
        if varies_learning and not any(map(any, self._values.get("hazard_hits", {"": [1]}).values())):
            yield "No arm met a hazard, so there was little to learn, and learning could hardly pay."
        waiting = [
            name
            for name, scores in self._scores.items()
            if (seconds := scores.causes.get("sim_seconds")) and 2 * seconds["customer"] > seconds.total()
        ]
        if waiting:
            yield (
                f"In {sentences.listed(waiting)} the team mostly waited for the customer, which hides differences in "
                "time. Compare `lead_seconds`, or set `arrivals=backlog`."
            )
