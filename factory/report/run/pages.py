"""The pages of one run."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from factory.audit.audit import audit
from factory.audit.finding import Finding
from factory.audit.tax import ITEMS
from factory.report.memory_pages import write_memory
from factory.report.plots import NARROW_INCHES, publish
from factory.report.run import given, log_lines, verdict
from factory.report.run.commit_trails import CommitTrails
from factory.report.run.context_plot import context_svg
from factory.report.run.diffs import change_of
from factory.report.run.finding_notes import notes_of
from factory.report.run.lesson_traces import LessonTraces
from factory.report.run.marks import marks_in_each, marks_of
from factory.report.run.places import EVENTS_A_PAGE, Places, log_page
from factory.report.run.timeline import Timeline, lay_out
from factory.report.run.transcript_html import articles_of
from factory.report.run.transcripts import entries_of, outline_of
from factory.report.site import Link, Site
from factory.simulation.host import Host
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
from factory.world import events as e

# Takes the page's name, its template and the template's values.
WritePage = Callable[..., None]


class RunReport:
    def __init__(self, run: RunFolder, host: Host) -> None:
        self.run, self.summary = run, run.summary
        self.audit = audit(run, host)
        self.places = Places(run.events)
        self.spending = verdict.spending_of(run)
        self.headline = verdict.headline(self.summary)
        self.team = [name for start in of_kind(run.events[:1], e.RunStarted) for name in start.team]
        self.is_imported = run.manifest.imported
        self.title = self.summary.scenario + ("" if self.is_imported else f", {self.summary.shape}")
        self._pushes = [(push, change_of(run.origin, push)) for push in of_kind(run.events, e.Pushed)]
        trails = CommitTrails(run.events, self._pushes)
        self.trails = {finding.id: trails.of(finding) for finding in self.audit.findings}
        self.notes = notes_of([*self.audit.findings, *self.audit.relapses], self.trails)
        self._marks = marks_of(run.events, self.audit.findings, self.places)
        self._parts = [run.events[first : first + EVENTS_A_PAGE] for first in range(0, len(run.events), EVENTS_A_PAGE)]

    def timeline(self, seconds: float) -> Timeline:
        """The whole run, on a scale that reaches to `seconds`."""
        return lay_out(self._marks, self.team, self.places, 0, seconds, is_thinned=len(self._parts) > 1)

    @property
    def findings_by_kind(self) -> list[tuple[str, list[Finding]]]:
        """The commonest first."""
        kinds: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.audit.findings:
            kinds[finding.kind].append(finding)
        return sorted(kinds.items(), key=lambda kind: -len(kind[1]))

    @property
    def errors_by_kind(self) -> list[tuple[str, list[Finding]]]:
        """The same, without the uncertain ones."""
        kinds = ((kind, [f for f in findings if not f.uncertain]) for kind, findings in self.findings_by_kind)
        return sorted((kind for kind in kinds if kind[1]), key=lambda kind: -len(kind[1]))

    def write(self, site: Site) -> None:
        tabs = [Link("Overview", "index.html")]
        tabs += [Link(name.capitalize(), f"{name}.html") for name in ("findings", "sessions", "mail", "commits")]
        if self._parts:
            tabs.append(Link("Events", log_page(1)))
        if (memory := self.run.path / "memory").is_dir():
            tabs.append(Link("Memory", "memory/index.html"))
            write_memory(site.below("memory", self.title), memory, LessonTraces(self.run, self.places))

        def page(name: str, template: str, **values: object) -> None:
            site.page(name, f"run/{template}", report=self, places=self.places, tabs=tabs, **values)

        self._write_overview(page, site)
        page("findings.html", "findings.html")
        self._write_sessions(page)
        self._write_mail(page)
        self._write_commits(page)
        self._write_events(page)

    def _write_overview(self, page: WritePage, site: Site) -> None:
        log, summary = self.run.events, self.summary
        draw = partial(
            context_svg, log, summary.mind, seconds=summary.sim_seconds, tokens=summary.context_tokens["peak"]
        )
        svg = draw()
        page(
            "index.html",
            "overview.html",
            timeline=self.timeline(summary.sim_seconds),
            context=svg and publish(site, "context", svg, draw(inches=NARROW_INCHES)),
            causes=verdict.causes_in(self.run),
            faults=given.injected_faults(self.run),
            settings=given.changed_settings(self.run),
            amendments=of_kind(log, e.Amended),
            needs=verdict.need_fates(log),
            tax={ITEMS[item]: cost for item, cost in self.audit.tax_totals.items()},
            parts=self._parts,
            events_a_page=EVENTS_A_PAGE,
        )

    def _write_sessions(self, page: WritePage) -> None:
        page("sessions.html", "sessions.html", sessions=list(map(outline_of, self.places.stretches.values())))
        for session, stretches in self.places.stretches.items():
            messages = self.run.transcripts.get(session, {})
            for index, stretch in enumerate(stretches):
                articles = articles_of(entries_of(stretch, messages), stretch.agent, self.places, self.notes)
                page(stretch.page, "session.html", stretches=stretches, index=index, articles=articles)

    def _write_mail(self, page: WritePage) -> None:
        page("mail.html", "mail.html")
        for thread in self.places.threads:
            page(thread.page, "thread.html", thread=thread)

    def _write_commits(self, page: WritePage) -> None:
        page("commits.html", "commits.html", pushes=self._pushes)
        for push, change in self._pushes:
            page(self.places.page_of(push.seq), "push.html", push=push, change=change)

    def _write_events(self, page: WritePage) -> None:
        """Writes the log's pages. With more than one, each has the timeline of its own events."""
        spans = [(part[0].t, part[-1].t) for part in self._parts]
        for index, marks in enumerate(marks_in_each(spans, self._marks)):
            part = self._parts[index]
            lanes = lay_out(marks, self.team, self.places, *spans[index]) if len(spans) > 1 else None
            rows = log_lines.rows_of(part, self.places, self.notes)
            page(log_page(part[0].seq), "events.html", parts=self._parts, index=index, rows=rows, timeline=lanes)
