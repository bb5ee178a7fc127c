"""A run's headline figures, worked out from its log."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from statistics import fmean, median
from typing import Any, TypeVar

from factory.prices import Price
from factory.transcript.mail import CUSTOMER
from factory.world import events
from factory.world.ledger import LEARNER, Ledger
from factory.world.timesheet import CATEGORIES

E = TypeVar("E", bound=events.Stamped)


@dataclass(frozen=True)
class Summary:
    """A run's figures. `run --json` prints exactly these fields, and docs/runs.md defines each."""

    scenario: str
    shape: str
    learning: str
    mind: str
    seed: int
    outcome: str
    reason: str
    needs: int
    needs_delivered: int
    needs_unscored: int
    criteria: int
    criteria_met: int
    criteria_by_exit_code: int
    sim_seconds: float
    sessions: int
    sessions_lost: int
    turns: int
    mails: int
    commits: int
    context_tokens: dict[str, int]
    compactions: int
    seconds: dict[str, float]
    tokens: dict[str, int]
    learner: dict[str, float]
    hazard_hits: int
    skills: int
    log_sha256: str
    _: KW_ONLY
    server: str = ""
    price_model: str = ""
    usage: dict[str, int] = field(default_factory=dict)
    dollars: float = 0.0
    learner_usage: dict[str, int] = field(default_factory=dict)
    learner_dollars: float = 0.0
    reported_usage: dict[str, int] | None = None
    reported_dollars: float | None = None
    reported_turns: int = 0
    lead_seconds: float = 0.0
    no_need_seconds: float = 0.0
    needs_not_arrived: int = 0
    unread: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)

    @property
    def mind_and_models(self) -> str:
        return f"{self.mind} ({', '.join(self.models)})" if self.models else self.mind

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def of_kind(log: Sequence[events.Stamped], kind: type[E]) -> list[E]:
    return [event for event in log if isinstance(event, kind)]


def processed_tokens(log: Sequence[events.Stamped], ledger: Ledger) -> dict[str, dict[str, int]]:
    """The tokens that the server processed, by agent and category."""
    start, end = log[:1], log[-1:]
    # The turns in version 1 of the log count the tools as uncached each time. Its last event does not.
    for first, last in zip(of_kind(start, events.RunStarted), of_kind(end, events.RunEnded), strict=False):
        if first.version == 1 and last.outcome != "imported":
            return last.tokens
    return {name: {c: spent[c] for c in CATEGORIES} for name, spent in ledger.processed.items()}


def lead_seconds(log: Sequence[events.Stamped]) -> dict[str, float]:
    """For each need that arrived, the time until it was last closed, or else until the log ends."""
    closed = {delivery.need: delivery.t for delivery in of_kind(log, events.NeedDelivered)}
    return {need.need: closed.get(need.need, log[-1].t) - need.t for need in of_kind(log, events.NeedArrived)}


def no_need_seconds(log: Sequence[events.Stamped], needs: Collection[str]) -> float:
    """The time in which the customer was waiting for none of the needs."""
    seconds, since, open_needs = 0.0, 0.0, set[str]()
    for event in log if needs else ():
        seconds, since = seconds + (0 if open_needs else event.t - since), event.t
        if isinstance(event, events.MailSent) and event.sender == CUSTOMER and event.status in ("need", "rework"):
            open_needs.add(event.task)
        elif isinstance(event, events.NeedDelivered):
            open_needs.discard(event.need)
    return seconds


def summarise(
    log: Sequence[events.Stamped],
    criteria_of: dict[str, list[str]],
    *,
    scenario: str,
    shape: str,
    learning: str,
    mind: str,
    seed: int,
    server: str,
    price_model: str,
    price: Price,
    commits: int,
    skills: int,
    log_sha256: str,
    unread: list[str],
    models: Sequence[str] = (),
) -> Summary:
    """Works out a log's figures. `criteria_of` gives each need's tested criteria, and the log lacks the rest."""
    counts = Counter(type(event) for event in log)
    end = next(iter(of_kind(log, events.RunEnded)), None)
    met = next((score.met for score in of_kind(log, events.Scored)), None)
    # A need that was closed with nothing of it on origin was claimed, not delivered.
    delivered = {
        delivery.need
        for delivery in of_kind(log, events.NeedDelivered)
        if met is None or not (tested := criteria_of.get(delivery.need)) or any(map(met.get, tested))
    }
    turns = of_kind(log, events.TurnEnded)
    # An imported call that was aborted has no prompt.
    first_turns = {t.session: t for t in reversed(turns) if t.prompt_tokens or not t.outside}.values()
    team = [name for name in end.seconds if name != LEARNER] if end else []
    ledger = Ledger(log)
    tokens = processed_tokens(log, ledger)
    return Summary(
        scenario=scenario,
        shape=shape,
        learning=learning,
        mind=mind,
        seed=seed,
        commits=commits,
        skills=skills,
        log_sha256=log_sha256,
        unread=unread,
        models=list(models),
        outcome=end.outcome if end else "unfinished",
        reason=end.reason if end else "the run was cut short, or is still going",
        needs=len(criteria_of),
        needs_delivered=len(delivered),
        needs_unscored=sum(not tested for tested in criteria_of.values()),
        criteria=sum(map(len, criteria_of.values())) if met is None else len(met),
        criteria_met=sum(met.values()) if met else 0,
        criteria_by_exit_code=sum(len(score.exit_code_only) for score in of_kind(log, events.Scored)),
        sim_seconds=log[-1].t if log else 0.0,
        sessions=counts[events.SessionStarted],
        sessions_lost=sum(ended.lost for ended in of_kind(log, events.SessionEnded)),
        turns=len(turns),
        mails=counts[events.MailSent],
        context_tokens={
            "start_median": round(median([turn.prompt_tokens for turn in first_turns] or [0])),
            "peak": max((turn.prompt_tokens for turn in turns), default=0),
        },
        compactions=counts[events.Compacted],
        seconds={c: sum(end.seconds[name][c] for name in team) if end else 0.0 for c in CATEGORIES},
        tokens={c: sum(spent[c] for name, spent in tokens.items() if name != LEARNER) for c in CATEGORIES},
        learner={
            "seconds": end.seconds.get(LEARNER, {}).get("consolidating", 0.0) if end else 0.0,
            "tokens": ledger.learner.usage.processed,
        },
        hazard_hits=counts[events.HazardHit],
        server=server,
        price_model=price_model,
        usage=ledger.team.usage._asdict(),
        dollars=ledger.team.dollars(price),
        learner_usage=ledger.learner.usage._asdict(),
        learner_dollars=ledger.learner.dollars(price),
        reported_usage=ledger.reported.usage._asdict() if ledger.is_all_reported else None,
        reported_dollars=ledger.reported.dollars(price) if ledger.is_all_reported else None,
        reported_turns=len(ledger.reported.calls),
        lead_seconds=fmean(lead_seconds(log).values() or [0]),
        no_need_seconds=no_need_seconds(log, criteria_of),
        needs_not_arrived=len(criteria_of.keys() - {arrival.need for arrival in of_kind(log, events.NeedArrived)}),
    )
