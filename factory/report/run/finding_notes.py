"""The links back to a finding, from each event that the page of findings leads to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from markupsafe import Markup

from factory.audit.finding import Finding
from factory.report.run.commit_trails import Trail


def notes_of(findings: Iterable[Finding], trails: Mapping[str, Sequence[Trail]]) -> dict[int, Markup]:
    """By event. A finding is told in full where it happened, and is only named elsewhere."""
    told: defaultdict[int, str] = defaultdict(str)
    named: defaultdict[int, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        is_relapse = finding.id.startswith("R")
        name = "relapse" if is_relapse else escape(finding.kind)
        link = f'<a href="findings.html#{finding.id}">{finding.id} {name}</a>' + " (uncertain)" * finding.uncertain
        for seq in finding.events[-1:]:
            style = "alert mild" if is_relapse or finding.uncertain else "alert"
            told[seq] += f'<p class="{style}">{link} {escape(finding.detail)}</p>'
        roles = dict.fromkeys(finding.events[:-1], "Evidence for")
        if finding.noticed:
            roles[finding.noticed] = "Brings to light"
        for trail in trails.get(finding.id, ()):
            if trail.made:
                roles[trail.made.seq] = "Makes the commit of"
            if trail.push:
                roles[trail.push.seq] = "Carries the commit of" if trail.commit else "The first push after"
        for seq in roles.keys() - finding.events[-1:]:
            named[seq][roles[seq]].append(link)
    for seq, links in named.items():
        told[seq] += "".join(f'<p class="quiet">{role} {", ".join(own)}.</p>' for role, own in links.items())
    return {seq: Markup(html) for seq, html in told.items()}
