"""The pages of an experiment, down to the runs behind each figure."""

import shlex
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from factory.experiments.analyse.results import Results, read_results
from factory.experiments.analyse.rows import TABLE, Row, read_rows
from factory.experiments.analyse.sentences import interval_of, shown, verdict_on
from factory.report import experiment_plots as draw
from factory.report.plots import Plot, publish
from factory.report.run.pages import RunReport
from factory.report.site import Link, Site
from factory.simulation.host import Host
from factory.simulation.record.folder import RunFolder
from factory.userfiles import inside

_TABS = (Link("Answer", "index.html"), Link("Metrics", "metrics.html"))
_WORDING = {"shown": shown, "interval_of": interval_of, "verdict_on": verdict_on}


@dataclass(frozen=True)
class MetricPage:
    name: str
    page: str
    means: Plot
    contrasts: Plot | None
    winners: list[Plot]


def write_experiment(site: Site, folder: Path, host: Host, runs_an_arm: int) -> None:
    results = read_results(folder)
    rows_by_arm: defaultdict[str, list[Row]] = defaultdict(list)
    for row in read_rows(folder):
        rows_by_arm[row.arm].append(row)
    shutil.copyfile(folder / TABLE, site.folder / TABLE)
    arms = {arm.name: f"arm-{number}.html" for number, arm in enumerate(results.arms, 1)}

    def page(name: str, template: str, **values: object) -> None:
        site.page(name, f"experiment/{template}", results=results, arms=arms, tabs=_TABS, **_WORDING, **values)

    for number, arm in enumerate(results.arms, 1):
        own, runs = rows_by_arm[arm.name], {}
        for row in islice(_worth_showing(own, folder), runs_an_arm):
            name = f"arm-{number}-seed-{row.seed}"
            RunReport(RunFolder(inside(folder, row.folder)), host).write(site.below(name, results.name))
            runs[row.folder] = f"{name}/index.html"
        commands = {row.folder: _command(inside(folder, row.folder), host) for row in _worth_showing(own, folder)}
        page(arms[arm.name], "arm.html", arm=arm, rows=own, runs=runs, commands=commands)
    measured = [name for name in results.compared if all(name in arm.means for arm in results.arms)]
    metrics = [_metric_page(site, results, name, number) for number, name in enumerate(measured, 1)]
    for metric in metrics:
        page(metric.page, "metric.html", metric=metric)
    page("metrics.html", "metrics.html", metrics=metrics)
    advised = results.recommendation.metric if results.recommendation else ""
    curved = dict.fromkeys(curve.metric for curve in sorted(results.curves, key=lambda c: c.metric not in measured[:1]))
    page(
        "index.html",
        "overview.html",
        chief=min(metrics, key=lambda metric: metric.name != advised, default=None),
        curves={name: _plot(site, f"curve-{n}", draw.curves_plot, results, name) for n, name in enumerate(curved, 1)},
        sweeps=[
            (headline, sweep, _plot(site, f"sweep-{number}-{n}", draw.sweep_plot, results, headline, sweep))
            for number, headline in enumerate(results.headlines, 1)
            for n, sweep in enumerate(headline.sweeps, 1)
            if not sweep.is_flat
        ],
        sensitivities=[
            (headline, _plot(site, f"sensitivity-{number}", draw.sensitivity_plot, results, headline))
            for number, headline in enumerate(results.headlines, 1)
            if headline.sensitivity
        ],
    )


def _plot(site: Site, name: str, drawing: Callable[..., str], *what: object) -> Plot:
    return publish(site, name, drawing(*what), drawing(*what, is_narrow=True))


def _command(run: Path, host: Host) -> str:
    """The command that reports on a run from any folder, as this report would have."""
    flags = ["--no-sandbox"] * (not host.sandbox) + ["--trust"] * host.trust
    return shlex.join(["factory", "report", str(run.resolve()), *flags])


def _worth_showing(rows: Sequence[Row], folder: Path) -> Iterator[Row]:
    """The runs that are still there, those that failed first."""
    for row in sorted(rows, key=lambda row: (not row.failed, row.seed)):
        if row.folder and (inside(folder, row.folder) / "manifest.json").is_file():
            yield row


def _metric_page(site: Site, results: Results, name: str, number: int) -> MetricPage:
    maps = (winners for winners in results.winner_maps if winners.metric == name)
    is_contrasted = any(contrast.metric == name for contrast in results.contrasts)
    return MetricPage(
        name,
        f"metric-{number}.html",
        _plot(site, f"means-{number}", draw.means_plot, results, name),
        _plot(site, f"contrasts-{number}", draw.contrasts_plot, results, name) if is_contrasted else None,
        [publish(site, f"winners-{number}-{n}", draw.winners_plot(results, each)) for n, each in enumerate(maps, 1)],
    )
