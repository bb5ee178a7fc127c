"""What a run came to: its needs, and where its seconds and tokens went."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from factory.audit.causes import CAUSES, causes_of
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import Summary, of_kind, processed_tokens
from factory.wording import counted, duration
from factory.world import events as e
from factory.world.ledger import LEARNER, Ledger
from factory.world.timesheet import Timesheet


@dataclass(frozen=True)
class NeedFate:
    arrival: e.NeedArrived
    closing: e.Stamped | None
    # The hidden tests' verdict on each criterion that was scored.
    met: dict[str, bool]


@dataclass(frozen=True)
class Spending:
    """Seconds and tokens, by agent and then by category."""

    seconds: Mapping[str, Mapping[str, float]]
    tokens: Mapping[str, Mapping[str, int]]
    # False if it was added up from the turns, which leaves out idle time and tools.
    is_booked: bool

    @property
    def team_tokens(self) -> int:
        return sum(sum(tokens.values()) for name, tokens in self.tokens.items() if name != LEARNER)


@dataclass(frozen=True)
class Cause:
    name: str
    seconds: float
    dollars: float


def headline(summary: Summary) -> str:
    time = duration(summary.sim_seconds)
    if summary.outcome == "imported":
        return f"{counted(summary.sessions, 'session')} and {counted(summary.mails, 'mail')} over {time}"
    unmet = summary.criteria - summary.criteria_met
    but = f", with {counted(unmet, 'criterion', 'criteria')} unmet" if unmet else ""
    delivered = f"{summary.needs_delivered} of {counted(summary.needs - summary.needs_not_arrived, 'need')} delivered"
    absent = "yet to arrive" if summary.outcome == "unfinished" else "never arrived"
    delivered += f", and {summary.needs_not_arrived} {absent}" * bool(summary.needs_not_arrived)
    return (
        f"{delivered} in {time}{but}"
        if summary.outcome == "done"
        else f"{summary.outcome.capitalize()} after {time}: {delivered}"
    )


def closings_of(log: Sequence[e.Stamped]) -> dict[str, e.Stamped]:
    """The event at which each need was last closed. An imported run has only the mail to whoever asked for it."""
    mails = of_kind(log, e.MailSent)
    askers = {mail.task: mail.sender for mail in mails if mail.status == "need"}
    if any(end.outcome == "imported" for end in of_kind(log[-1:], e.RunEnded)):
        return {mail.task: mail for mail in mails if mail.status == "closed" and mail.to == askers.get(mail.task)}
    return {delivery.need: delivery for delivery in of_kind(log, e.NeedDelivered)}


def need_fates(log: Sequence[e.Stamped]) -> list[NeedFate]:
    closings = closings_of(log)
    met = {name: is_met for score in of_kind(log, e.Scored) for name, is_met in score.met.items()}
    return [
        NeedFate(need, closings.get(need.need), {name: met[name] for name in need.criteria if name in met})
        for need in of_kind(log, e.NeedArrived)
    ]


def causes_in(run: RunFolder) -> list[Cause]:
    """The causes that cost anything, the longest first. An imported run has no critical path, and so no times."""
    split = causes_of(run)
    seconds = {} if run.manifest.imported else split["sim_seconds"]
    causes = (Cause(name, seconds.get(key, 0), split["dollars"][key]) for key, name in CAUSES.items())
    return sorted(
        (c for c in causes if c.seconds >= 0.5 or c.dollars >= 0.0005), key=lambda c: (-c.seconds, -c.dollars)
    )


def spending_of(run: RunFolder) -> Spending:
    ends, tokens = of_kind(run.events, e.RunEnded), processed_tokens(run.events, Ledger(run.events))
    if ends and not run.manifest.imported:
        in_order = {agent: tokens[agent] for agent in (*ends[0].seconds, *tokens) if agent in tokens}
        return Spending(ends[0].seconds, in_order, is_booked=True)
    timesheets: defaultdict[str, Timesheet] = defaultdict(Timesheet)
    for event in run.events:
        if isinstance(event, e.TurnStarted):
            timesheets[event.agent].book("queueing", event.queued_seconds)
        elif isinstance(event, e.TurnEnded):
            timesheets[event.agent].book(event.category, event.seconds)
    return Spending({agent: timesheet.seconds for agent, timesheet in timesheets.items()}, tokens, is_booked=False)
