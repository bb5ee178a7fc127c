"""What an agent had in context at a finding, and which boundary dropped the fact that it needed."""

from collections.abc import Iterable
from dataclasses import dataclass

from factory.audit.checks.rules import HABITS, mistake_of, rules_in
from factory.audit.evidence import Evidence
from factory.audit.finding import Finding
from factory.audit.knowledge import Knowledge
from factory.audit.needed import fact_needed
from factory.errors import BadInput
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
from factory.transcript.messages import Message
from factory.world import events as e


@dataclass(frozen=True)
class Explanation:
    turn: e.TurnStarted
    context: list[Message]
    # The fact that would have prevented it, in words.
    needed: str
    # `in-context`, `masked`, `compacted`, `session-ended`, `other-session` or `never-seen`.
    fate: str
    # Where the agent had last seen the fact, and the event that took it out of view.
    seen_in: tuple[str, int] | None = None
    dropped_at: int | None = None


def explain(run: RunFolder, finding: Finding) -> Explanation:
    evidence = Evidence(run)
    knowledge = Knowledge(evidence)
    if (turn := knowledge.turn_at(finding.agent, finding.events[-1])) is None:
        raise BadInput(f"{run.path}: does not record what {finding.agent} had in context at {finding.id}")
    fact = fact_needed(evidence, finding)
    where, needed = knowledge.whereabouts(fact, turn), fact.words
    seen_in = (where.seen.session, where.seen.message) if where.seen else None
    if seen_in and (habit := HABITS.get(mistake_of(finding))):
        rules = rules_in(run.transcripts[seen_in[0]][seen_in[1]], habit)
        needed += f' (it had been told: "{rules[-1]}")' if rules else ""
    return Explanation(turn, run.context_of(turn), needed, where.fate, seen_in, where.dropped_at)


def possible_causes(run: RunFolder, finding: Finding, findings: Iterable[Finding]) -> list[Finding]:
    """The agent's earlier errors on the same mail."""
    batch = Evidence(run).batch_at(finding.agent, finding.events[-1])
    own = (other for other in findings if other.agent == finding.agent)
    return [other for other in own if batch and batch.start <= other.events[-1] < finding.events[-1]]


def event_before_session(run: RunFolder, session: str) -> int:
    """The last event at which a fork's lesson reaches the session, which reads its memory as the clock steps to it."""
    start = next(event for event in of_kind(run.events, e.SessionStarted) if event.session == session)
    return max((event.seq for event in run.events[: start.seq] if event.t < start.t), default=0)
