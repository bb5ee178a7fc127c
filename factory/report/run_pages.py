"""The pages of one run."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from factory.errors import BadInput
from factory.lab.audit.audit import audit
from factory.lab.audit.finding import Finding
from factory.lab.audit.tax import ITEMS
from factory.lab.folder import RunFolder
from factory.lab.running import Host
from factory.lab.summary import of_kind
from factory.memory.lessons import Source
from factory.report import log_lines, timeline, verdict
from factory.report.context_plot import context_svg
from factory.report.diffs import change_of
from factory.report.memory_pages import write_memory
from factory.report.places import EVENTS_A_PAGE, Places, log_page
from factory.report.plots import publish
from factory.report.site import Link, Site
from factory.report.transcripts import entries_of, outline_of
from factory.transcript.archive import read_batch
from factory.world import events as e


class RunReport:
    def __init__(self, run: RunFolder, host: Host) -> None:
        self.run, self.summary = run, run.summary
        if stray := next((n for n, event in enumerate(run.events, 1) if event.seq != n), None):
            raise BadInput(f"{run.log_path}: event {stray} is missing or out of place")
        self.audit = audit(run, host)
        self.places = Places(run.events)
        self.spending = verdict.spending_of(run)
        self.headline = verdict.headline(self.summary)
        self.team = [name for start in of_kind(run.events[:1], e.RunStarted) for name in start.team]
        self.is_imported = run.manifest.imported
        self.title = self.summary.scenario + ("" if self.is_imported else f", {self.summary.shape}")
        self.findings_at: defaultdict[int, list[Finding]] = defaultdict(list)
        for finding in self.audit.findings:
            self.findings_at[finding.events[-1] if finding.events else 0].append(finding)
        self._run_names = _run_names(run.path / "sessions")
        self._marks = timeline.marks_of(run.events, self.audit.findings, self.places)

    def timeline(self, start: float, end: float, events: int) -> timeline.Timeline:
        return timeline.lay_out(self._marks, self.team, self.places, start, end, events)

    @property
    def findings_by_kind(self) -> list[tuple[str, list[Finding]]]:
        """The commonest first."""
        kinds: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.audit.findings:
            kinds[finding.kind].append(finding)
        return sorted(kinds.items(), key=lambda kind: -len(kind[1]))

    def write(self, site: Site) -> None:
        log, summary, memory = self.run.events, self.summary, self.run.path / "memory"
        parts = [log[first : first + EVENTS_A_PAGE] for first in range(0, len(log), EVENTS_A_PAGE)]
        tabs = [Link(name.capitalize(), f"{name}.html") for name in ("findings", "sessions", "mail", "commits")]
        tabs = [Link("Overview", "index.html"), *tabs, *([Link("Events", log_page(1))] if log else [])]
        if memory.is_dir():
            tabs.append(Link("Memory", "memory/index.html"))
            write_memory(site.below("memory", self.title), memory, summary.mind, self._href_of)

        def page(name: str, template: str, **values: object) -> None:
            site.page(name, f"run/{template}", report=self, places=self.places, tabs=tabs, **values)

        svg = context_svg(log, summary.mind, seconds=summary.sim_seconds, tokens=summary.context_tokens["peak"])
        page(
            "index.html",
            "overview.html",
            timeline=self.timeline(0, summary.sim_seconds, len(log)),
            context=svg and publish(site, "context", svg),
            needs=verdict.need_fates(log),
            tax={item: self.audit.tax_total(item) for item in ITEMS} if self.audit.boundaries else {},
            parts=parts,
            events_a_page=EVENTS_A_PAGE,
        )
        pushes = of_kind(log, e.Pushed)
        changes = [change_of(self.run.origin, push) for push in pushes]
        page("findings.html", "findings.html")
        page("sessions.html", "sessions.html", sessions=list(map(outline_of, self.places.stretches.values())))
        page("mail.html", "mail.html")
        page("commits.html", "commits.html", pushes=list(zip(pushes, changes, strict=True)))
        for push, change in zip(pushes, changes, strict=True):
            page(self.places.page_of(push.seq), "push.html", push=push, change=change)
        for thread in self.places.threads:
            page(thread.page, "thread.html", thread=thread)
        for session, stretches in self.places.stretches.items():
            messages = self.run.transcripts.get(session, {})
            for index, stretch in enumerate(stretches):
                entries = entries_of(stretch, messages, self.findings_at)
                page(stretch.page, "session.html", stretches=stretches, index=index, entries=entries)
        for index, part in enumerate(parts):
            lanes = self.timeline(part[0].t, part[-1].t, len(part)) if len(parts) > 1 else None
            rows = log_lines.rows_of(part, self.places)
            page(log_page(part[0].seq), "events.html", parts=parts, index=index, rows=rows, timeline=lanes)

    def _href_of(self, source: Source) -> str | None:
        """A memory can also cite earlier runs, whose sessions have the same names."""
        href = self.places.of_message(source.session, source.message)
        return f"../{href}" if href and source.run in ("", self._run_names(source.session)) else None


def _run_names(archive: Path) -> Callable[[str], str]:
    """What the archive calls the run in each session. Only the batches that are asked about are read."""
    files = {file.stem.partition("-")[2]: file for file in archive.glob("*.jsonl")}
    return cache(lambda session: read_batch(files[session]).run if session in files else "")
