"""An experiment's sweeps and maps as rows of text, the heading first."""

from factory.experiments.analyse.results import Headline, Results, WinnerMap
from factory.experiments.analyse.sentences import shown


def sweep_rows(results: Results, headline: Headline) -> list[list[str]]:
    contrast, metric = headline.contrast, results.metrics[headline.contrast.metric]
    rows = [[f"{contrast.a} - {contrast.b}", metric.label, "95% interval", "after correction"]]
    for point in (point for sweep in headline.sweeps for point in sweep.points):
        difference, *ends = (shown(figure, metric, is_difference=True) for figure in (point.difference, *point.ci95))
        interval = " to ".join(ends) if len(results.seeds) > 1 else ""
        rows.append([point.level, difference, interval, "detectable" if point.detectable else "not detectable"])
    return rows


def map_rows(results: Results, winners: WinnerMap) -> list[list[str]]:
    metric, cells = results.metrics[winners.metric], {cell.place: cell for cell in winners.cells}
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    texts = {place: f"{cell.verdict} {shown(cell.means[cell.winner], metric)}" for place, cell in cells.items()}
    return [[f"best in {metric.label}", *columns], *([row, *(texts[row, c] for c in columns)] for row in rows)]
