"""Runs side by side, on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

from factory.report.plots import Plot, publish
from factory.report.run.context_plot import context_svg
from factory.report.run.given import as_set
from factory.report.run.pages import RunReport
from factory.report.run.timeline import Timeline
from factory.report.site import Site
from factory.simulation.host import Host
from factory.simulation.record.comparison import given_differences, parting_of
from factory.simulation.record.folder import RunFolder


@dataclass(frozen=True)
class Column:
    name: str
    # The folder of the run's own pages.
    base: str
    report: RunReport
    timeline: Timeline
    context: Plot | None


def write_comparison(site: Site, runs: Sequence[RunFolder], host: Host) -> None:
    reports = [RunReport(run, host) for run in runs]
    names = _names(runs)
    seconds = max(run.summary.sim_seconds for run in runs)
    tokens = max(run.summary.context_tokens["peak"] for run in runs)
    columns = []
    for number, (name, report) in enumerate(zip(names, reports, strict=True), 1):
        report.write(site.below(f"run-{number}", "Side by side"))
        log = report.run.events
        svg = context_svg(log, report.summary.mind, seconds=seconds, tokens=tokens, inches=11.5 / min(len(runs), 3))
        context = publish(site, f"context-{number}", svg) if svg else None
        columns.append(Column(name, f"run-{number}/", report, report.timeline(seconds), context))
    # Each run is held against the first.
    pairs = [given_differences(runs[0], run) for run in runs[1:]]
    firsts = {key: first for pair in pairs for key, (first, _) in pair.items()}
    given = {key: [first, *(pair.get(key, (first, first))[1] for pair in pairs)] for key, first in firsts.items()}
    site.page(
        "index.html",
        "comparison.html",
        columns=columns,
        given={key: list(map(as_set, values)) for key, values in given.items()},
        partings=[parting_of(runs[0], run) for run in runs[1:]],
        kinds=list(dict.fromkeys(kind for report in reports for kind, _ in report.findings_by_kind)),
    )


def _names(runs: Sequence[RunFolder]) -> list[str]:
    for names in ([run.summary.shape for run in runs], [run.path.name for run in runs]):
        if len(set(names)) == len(runs) and "unknown" not in names:
            return names
    return [f"run {number}" for number in range(1, len(runs) + 1)]
