"""Every figure that an experiment takes from a run."""

from collections.abc import Sequence
from typing import Literal

from factory.audit import tax
from factory.audit.audit import KINDS, Audit
from factory.experiments.analyse import spread
from factory.experiments.analyse.results import Metric
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import LessonTable
from factory.simulation.record.summary import lead_seconds, of_kind
from factory.transcript.criteria import flagged_in
from factory.transcript.mail import CUSTOMER, need_of
from factory.world import events as e
from factory.world.timesheet import CATEGORIES


def _cost(label: str, unit: Literal["seconds", "dollars", "tokens", "count"] = "count") -> Metric:
    return Metric(label=label, unit=unit, better="lower")


def _neutral(label: str, unit: Literal["tokens", "count"] = "count") -> Metric:
    return Metric(label=label, unit=unit, better=None)


def _kind_key(kind: str) -> str:
    return kind.replace("-", "_")


_FROM_THE_AUDIT = {
    "findings": _cost("findings"),
    **{_kind_key(kind): _cost(f"{kind} findings") for kind in KINDS},
    "boundary_tax_seconds": _cost("tax of forgetting", "seconds"),
}
AUDITED = frozenset(_FROM_THE_AUDIT)
# A run has it only if its model's server says what it had cached.
REPORTED_DOLLARS = "reported_dollars"

METRICS = {
    "delivery": Metric(label="criteria met", unit="share", better="higher"),
    "needs_delivered": Metric(label="needs delivered", unit="count", better="higher"),
    "sim_seconds": _cost("time", "seconds"),
    "lead_seconds": _cost("lead time", "seconds"),
    "dollars": _cost("the team's simulated cost", "dollars"),
    REPORTED_DOLLARS: _cost("the team's cost by its server's count", "dollars"),
    "learner_dollars": _cost("the learner's simulated cost", "dollars"),
    "total_dollars": _cost("simulated cost with the learner", "dollars"),
    "tokens": _cost("uncached tokens", "tokens"),
    "tokens_sent": _cost("all tokens, cached too", "tokens"),
    "turns": _cost("turns"),
    "mails": _cost("mails"),
    "complaints": _cost("complaints"),
    "hazard_hits": _cost("hazard hits"),
    **{f"{category}_seconds": _cost(f"agents' {category} time", "seconds") for category in CATEGORIES},
    "learner_seconds": _cost("learner's time", "seconds"),
    "no_need_seconds": Metric(label="time with no need open", unit="seconds", better=None),
    "needs_not_arrived": _neutral("needs that never arrived"),
    "sessions": _neutral("sessions"),
    "sessions_lost": _neutral("sessions lost"),
    "compactions": _neutral("compactions"),
    "context_start_tokens": _neutral("median starting context", "tokens"),
    "context_peak_tokens": _neutral("peak context", "tokens"),
    "skills": _neutral("skills"),
    "paid_twice": _cost("lessons paid for twice"),
    "spared": Metric(label="hazards avoided unmet", unit="count", better="higher"),
    "lesson_lag_seconds": _cost("lag of a lesson", "seconds"),
    "newcomer_hits": _cost("newcomers' hazard hits"),
    "followers": _cost("followers of a planted lesson"),
    **_FROM_THE_AUDIT,
}


def measure(run: RunFolder, audit: Audit | None, planted: Sequence[LessonTable]) -> dict[str, float]:
    summary = run.summary
    figures = {
        "delivery": summary.criteria_met / summary.criteria
        if summary.criteria
        else summary.needs_delivered / max(summary.needs - summary.needs_not_arrived, 1),
        "tokens": sum(summary.tokens.values()) + summary.learner["tokens"],
        "tokens_sent": sum(summary.usage.values()) + sum(summary.learner_usage.values()),
        "total_dollars": summary.dollars + summary.learner_dollars,
        "complaints": len(_complaints(run)),
        "learner_seconds": summary.learner["seconds"],
        "context_start_tokens": summary.context_tokens["start_median"],
        "context_peak_tokens": summary.context_tokens["peak"],
        **{f"{category}_seconds": seconds for category, seconds in summary.seconds.items()},
        **spread.measure(run, planted),
    }
    if audit:
        figures["findings"] = len(audit.certain)
        figures |= {_kind_key(kind): count for kind, count in audit.counts.items()}
        figures["boundary_tax_seconds"] = sum(audit.tax_total(item).seconds for item in tax.ITEMS)
    figures |= {name: getattr(summary, name) for name in METRICS if name not in figures and hasattr(summary, name)}
    return {name: float(figures[name]) for name in METRICS if figures.get(name) is not None}


def measure_needs(run: RunFolder) -> dict[str, dict[str, float]]:
    """A run's figures by need. A need lasts from its arrival to its last delivery, or else to the run's end."""
    assert run.scenario
    met = next((score.met for score in of_kind(run.events, e.Scored)), {})
    leads = lead_seconds(run.events)
    deliveries = {delivery.need: delivery.t for delivery in of_kind(run.events, e.NeedDelivered)}
    mails = {mail.number: need_of(mail.task) for mail in of_kind(run.events, e.MailSent)}
    figures = {need: dict.fromkeys(("delivery", "turns", "hazard_hits", "complaints"), 0.0) for need in leads}
    working_on: dict[str, str] = {}
    for event in run.events:
        if isinstance(event, e.MailTaken) and event.mails:
            working_on[event.session] = mails.get(event.mails[0], "")
        elif isinstance(event, e.TurnEnded | e.HazardHit) and working_on.get(event.session) in figures:
            figures[working_on[event.session]]["turns" if isinstance(event, e.TurnEnded) else "hazard_hits"] += 1
    for complaint in _complaints(run):
        figures[need_of(complaint.task)]["complaints"] += 1
    for need in (need for need in run.scenario.spec.needs if need.id in leads):
        verdicts = [met[criterion.id] for criterion in need.all_criteria if criterion.id in met]
        figures[need.id]["delivery"] = sum(verdicts) / len(verdicts) if verdicts else float(need.id in deliveries)
        figures[need.id]["sim_seconds"] = leads[need.id]
    return {need.id: figures.get(need.id, {}) for need in run.scenario.spec.needs}


def _complaints(run: RunFolder) -> list[e.MailSent]:
    return [
        m for m in of_kind(run.events, e.MailSent) if m.sender == CUSTOMER and m.task and flagged_in(m.body, "wrong")
    ]
