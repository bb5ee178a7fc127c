"""An experiment's cost and results, for the terminal."""

from collections.abc import Iterator, Sequence

from factory.cli.terminal.output import table
from factory.experiments.analyse.results import Contrast, Results
from factory.experiments.analyse.sentences import interval_of, shown
from factory.experiments.analyse.tables import arm_rows, cause_rows, map_rows, sweep_rows
from factory.experiments.execute.estimating import Cost
from factory.wording import counted, dollars, duration

MAX_CONTRASTS_SHOWN = 60
MAX_METRICS_SHOWN = 5
MAX_CAUSES_SHOWN = 3
MAX_MAPS_SHOWN = 2
MAX_SWEEPS_SHOWN = 3


def cost_text(cost: Cost) -> str:
    megabytes = f"{cost.disk_bytes / 1e6:,.0f}" if cost.disk_bytes >= 1e6 else "under 1"
    return (
        f"{counted(cost.runs, 'run')} in {cost.arms} arms (mind: {cost.mind}), scaled up from the simulated mind:\n"
        f"  {duration(cost.core_seconds)} of one core, and {megabytes} MB of disk\n"
        f"  with a real model, {cost.tokens:,} uncached tokens, {dollars(cost.dollars)} and "
        f"{duration(cost.model_seconds)} on the set server"
    )


def sections_of(results: Results) -> Iterator[str]:
    counts = f"{counted(results.runs, 'run')}, {results.failed} failed; {counted(len(results.seeds), 'seed')} an arm"
    counts += f"; {counted(results.swept_runs, 'more run')} for sweeps" if results.swept_runs else ""
    yield f"{results.question}\nMind: {results.mind}. Scenario: {', '.join(results.scenarios)}. {counts}."
    if advice := results.recommendation:
        others = [key for key in advice.differs_in if key not in results.factors]
        yield "\n".join([*advice.sentences, *[f"The arms differ in: {', '.join(advice.differs_in)}."] * bool(others)])
    if results.warnings:
        yield "\n".join(results.warnings)
    yield "\n".join(f"{h.contrast.sentence}\n  {h.trust}" for h in results.headlines) or results.answer
    yield table(arm_rows(results, results.shown(MAX_METRICS_SHOWN)))
    is_many = len(results.contrasts) > MAX_CONTRASTS_SHOWN
    contrasts = [c for c in results.contrasts if c.detectable or not is_many][:MAX_CONTRASTS_SHOWN]
    if contrasts:
        yield _contrasts_table(contrasts, results)
    if causes := [h.contrast for h in results.headlines if h.contrast.causes][:MAX_CAUSES_SHOWN]:
        yield table(cause_rows(results, causes))
    swept = [headline for headline in results.headlines if not all(sweep.is_flat for sweep in headline.sweeps)]
    for headline in swept[:MAX_SWEEPS_SHOWN]:
        yield "\n".join([*(sweep.sentence for sweep in headline.sweeps), table(sweep_rows(results, headline))])
    for winners in results.winner_maps[:MAX_MAPS_SHOWN]:
        if len(winners.cells) > 1:
            yield f"{table(map_rows(results, winners))}\n?: not detectably ahead of all the others"
    if is_many:
        detectable = sum(contrast.detectable for contrast in results.contrasts)
        yield f"{len(results.contrasts)} contrasts: {detectable} detectable, {len(contrasts)} shown."
    if len(results.seeds) == 1:
        yield "One seed gives no interval, and cannot tell a difference from luck. Give --seeds more."


def _contrasts_table(contrasts: Sequence[Contrast], results: Results) -> str:
    has_spread = len(results.seeds) > 1
    rows = [["metric", "a", "b", "a - b", *(["95% interval", "effect", "after correction"] if has_spread else [])]]
    for contrast in contrasts:
        metric = results.metrics[contrast.metric]
        rows.append([metric.label, contrast.a, contrast.b, shown(contrast.difference, metric, is_difference=True)])
        if has_spread:
            effect = "" if contrast.effect_size is None else f"{contrast.effect_size:+.2f}"
            rows[-1] += [interval_of(contrast, metric), effect, _verdict(contrast)]
    return table(rows, text_columns=3)


def _verdict(contrast: Contrast) -> str:
    if contrast.detectable:
        return f"p = {contrast.p_corrected:.2g}"
    settle = f" (needs {contrast.seeds_to_settle:,} seeds)" if contrast.seeds_to_settle else ""
    return f"{'may be luck' if contrast.ci95[0] * contrast.ci95[1] > 0 else 'no detectable difference'}{settle}"
