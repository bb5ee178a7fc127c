"""An experiment's tables as rows of text, the heading first."""

from collections.abc import Sequence

from factory.experiments.analyse.results import Contrast, Headline, Results, WinnerMap
from factory.experiments.analyse.sentences import NAMES, arm_label, shown, verdict_on


def arm_rows(results: Results, names: Sequence[str]) -> list[list[str]]:
    metrics = {name: results.metrics[name] for name in names}
    rows = [["arm", "failed", *(metric.label for metric in metrics.values())]]
    for arm in results.arms:
        means = (shown(arm.means[name].mean, metric) for name, metric in metrics.items())
        rows.append([arm_label(arm), str(arm.failed), *means])
    return rows


def cause_rows(results: Results, contrasts: Sequence[Contrast]) -> list[list[str]]:
    metrics = [results.metrics[contrast.metric] for contrast in contrasts]
    rows = [["where it comes from", *(f"{c.a} - {c.b}" for c in contrasts)], ["", *(m.label for m in metrics)]]
    for cause, name in NAMES.items():
        if any(amounts := [contrast.causes.get(cause, 0.0) for contrast in contrasts]):
            rows.append([name, *(shown(a, m, is_difference=True) for a, m in zip(amounts, metrics, strict=True))])
    return rows


def sweep_rows(results: Results, headline: Headline) -> list[list[str]]:
    contrast, metric = headline.contrast, results.metrics[headline.contrast.metric]
    rows = [[f"{contrast.a} - {contrast.b}", metric.label, "95% interval", "after correction"]]
    for point in (point for sweep in headline.sweeps for point in sweep.points):
        difference, *ends = (shown(figure, metric, is_difference=True) for figure in (point.difference, *point.ci95))
        interval = " to ".join(ends) if len(results.seeds) > 1 else ""
        rows.append([point.level, difference, interval, verdict_on(point.detectable, point.ci95)])
    return rows


def map_rows(results: Results, winners: WinnerMap) -> list[list[str]]:
    metric, cells = results.metrics[winners.metric], {cell.place: cell for cell in winners.cells}
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    texts = {place: f"{cell.verdict} {shown(cell.means[cell.winner], metric)}" for place, cell in cells.items()}
    return [[f"best in {metric.label}", *columns], *([row, *(texts[row, c] for c in columns)] for row in rows)]
