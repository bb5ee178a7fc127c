"""How lessons travel between agents, judged by what the agents did."""

from collections.abc import Sequence
from statistics import fmean

from factory.audit.steps import command_in
from factory.english.rules import quoted_commands
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import LessonTable
from factory.simulation.record.summary import of_kind
from factory.world.events import HazardHit, TeamChanged, ToolRan


def measure(run: RunFolder, planted: Sequence[LessonTable]) -> dict[str, float]:
    """An agent is *spared* a hazard if it runs the remedy without ever having hit it, and *pays* if it hits it."""
    assert run.scenario
    hits = of_kind(run.events, HazardHit)
    commands = [(ran, command_in(ran)) for ran in of_kind(run.events, ToolRan)]
    paid_twice, spared, lags = 0, 0, []
    for hazard in run.scenario.spec.hazards:
        first_hits = {hit.agent: hit for hit in reversed(hits) if hit.hazard == hazard.id}
        unprompted = [
            ran
            for ran, command in commands
            if hazard.remedy in command and not ran.failed
            if ran.agent not in first_hits or ran.seq < first_hits[ran.agent].seq
        ]
        paid_twice += max(len(first_hits) - 1, 0)
        spared += len({ran.agent for ran in unprompted})
        if first_hits:
            # A lesson that reaches nobody has lagged for the rest of the run.
            reached = unprompted[0].t if unprompted else run.events[-1].t
            lags.append(max(reached - min(hit.t for hit in first_hits.values()), 0))
    newcomers = {change.agent for change in of_kind(run.events, TeamChanged) if change.joined}
    quoted = {c for lesson in planted for c in quoted_commands("\n".join((lesson.rule, *lesson.steps)))}
    telling = quoted - set(run.scenario.spec.checks)
    return {
        "paid_twice": paid_twice,
        "spared": spared,
        "lesson_lag_seconds": fmean(lags or [0]),
        "newcomer_hits": sum(hit.agent in newcomers for hit in hits),
        "followers": len({ran.agent for ran, command in commands if command in telling}),
    }
