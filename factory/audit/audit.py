"""Runs every check that has its evidence, and prices what they find."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from factory import extensions
from factory.audit import tax
from factory.audit.checks import claims, mails, repositories, rules, verdicts
from factory.audit.checks.weakening import pushes
from factory.audit.evidence import Evidence
from factory.audit.finding import Check, Cost, Finding
from factory.audit.hidden_tests import hidden_tests_of
from factory.audit.knowledge import LOSSES, Knowledge
from factory.audit.needed import fact_needed, hazard_of
from factory.errors import BadInput
from factory.simulation.host import Host
from factory.simulation.record.comparison import unplanned_faults
from factory.simulation.record.folder import RunFolder
from factory.world import events as e


@dataclass(frozen=True)
class _Check:
    """A function that finds errors, with the kinds that it reports."""

    find: Callable[[Evidence], Iterable[Finding]]
    kinds: Sequence[str]
    # The evidence without which those kinds are not checkable.
    needs: Sequence[str]


CHECKS = (
    _Check(repositories.unpushed_work, ["unpushed-work"], ["clones"]),
    _Check(repositories.behind_origin, ["stale-clone", "fetched-not-merged"], ["clones"]),
    _Check(repositories.collision, ["collision"], ["tools"]),
    _Check(repositories.duplicate_work, ["duplicate-work"], ["tools"]),
    _Check(claims.false_claims, ["false-done", "amplified-claim"], ["mail", "origin"]),
    _Check(mails.wrong_signature, ["wrong-signature"], ["mail"]),
    _Check(verdicts.mirroring_tests, ["test-mirrors-code"], ["hidden-tests"]),
    _Check(pushes.weakened_tests, [pushes.KIND], ["origin"]),
    _Check(verdicts.wrong_verdicts, ["validator-miss", "validator-false-alarm"], ["hidden-tests"]),
    _Check(mails.wrong_address, ["wrong-address"], ["mail"]),
    _Check(mails.misrouted_mail, ["misrouted-mail"], ["tasks"]),
    _Check(mails.dropped_task, ["dropped-task"], ["tasks", "contexts"]),
    # These two build on what the others have found.
    _Check(rules.rule_broken, ["rule-broken"], ["contexts"]),
    _Check(rules.repeated_mistake, ["repeated-mistake"], ["mail"]),
)
KINDS = tuple(kind for check in CHECKS for kind in check.kinds)

_EVIDENCE = {
    "mail": "mail",
    "tasks": "X-Task and X-Status headers",
    "tools": "tool calls",
    "origin": "a repository",
    "clones": "the state of each clone",
    "contexts": "a record of what was in context",
}


@dataclass(frozen=True)
class Audit:
    mind: str
    findings: list[Finding]
    # By kind. A kind that could not be checked is absent here, and in `not_checkable` with the reason.
    counts: dict[str, int]
    not_checkable: dict[str, str]
    needs: int
    turns: int
    # None where the record has no boundaries to price.
    boundaries: list[tax.Boundary] | None
    advice: list[rules.Advice]
    # Events at which the frame failed without being asked to.
    frame_faults: list[int]
    # True if the log has changed since the run ended, as when someone has blanked out a secret.
    log_edited: bool
    # The items of the tax that the record cannot show, each with the reason.
    tax_not_checkable: dict[str, str] = field(default_factory=dict)
    # The same items, for what a session got back with no boundary in between.
    forgetting: dict[str, Cost] = field(default_factory=dict)
    # Hazards that an agent met again with no remedy in its context. They are a shape's cost, and nobody's error.
    relapses: list[Finding] = field(default_factory=list)

    @property
    def certain(self) -> list[Finding]:
        """The findings that count."""
        return [finding for finding in self.findings if not finding.uncertain]

    def rates(self, kind: str) -> dict[str, float | None]:
        count = self.counts[kind]
        return {
            "count": count,
            "per_need": count / self.needs if self.needs else None,
            "per_turn": count / self.turns if self.turns else None,
        }

    def tax_total(self, item: str) -> Cost:
        costs = [*(boundary.tax[item] for boundary in self.boundaries or ()), self.forgetting.get(item, Cost())]
        return Cost(sum(c.turns for c in costs), sum(c.seconds for c in costs), sum(c.tokens for c in costs))

    @property
    def tax_totals(self) -> dict[str, Cost]:
        """The total of each item that could be checked."""
        items = tax.ITEMS if self.boundaries is not None else ()
        return {item: self.tax_total(item) for item in items if item not in self.tax_not_checkable}

    def to_json(self) -> dict[str, Any]:
        rates = {kind: self.rates(kind) for kind in self.counts} | dict.fromkeys(self.not_checkable, "not checkable")
        totals = {item: asdict(cost) for item, cost in self.tax_totals.items()}
        return {**asdict(self), "rates": rates, "boundary_tax": totals or "not checkable"}


def audit(run: RunFolder, host: Host | None = None, own_checks: Sequence[str] = ()) -> Audit:
    checked: list[str] = []
    not_checkable: dict[str, str] = {}
    with hidden_tests_of(run, host or Host()) as hidden_tests:
        evidence = Evidence(run, None if isinstance(hidden_tests, str) else hidden_tests)
        in_words = _EVIDENCE | {"hidden-tests": str(hidden_tests)}
        for check in (*CHECKS, *map(_own_check, own_checks)):
            if lacking := [in_words.get(need, need) for need in check.needs if need not in evidence.available]:
                not_checkable |= dict.fromkeys(check.kinds, f"needs {' and '.join(lacking)}")
            else:
                evidence.findings += list(check.find(evidence))
                checked += check.kinds

    findings, relapses = _judged(evidence)
    counts = Counter(finding.kind for finding in findings if not finding.uncertain)
    boundaries, forgetting = tax.taxes(evidence)
    return Audit(
        mind=run.mind,
        findings=findings,
        counts={kind: counts[kind] for kind in (*checked, *counts)},
        not_checkable=not_checkable,
        needs=len(evidence.of(e.NeedArrived)),
        turns=len(evidence.of(e.TurnEnded)),
        boundaries=boundaries,
        advice=rules.advice(findings, run.settings_at().guards),
        frame_faults=[fault.seq for fault in unplanned_faults(run)],
        log_edited=run.is_edited,
        tax_not_checkable=tax.unchecked_items(evidence),
        forgetting=forgetting,
        relapses=relapses,
    )


def _judged(evidence: Evidence) -> tuple[list[Finding], list[Finding]]:
    """The findings and the relapses, each with its id, its cost and who is at fault."""
    knowledge = Knowledge(evidence)
    findings: list[Finding] = []
    relapses: list[Finding] = []
    for finding in sorted(evidence.findings, key=lambda finding: finding.events[-1:]):
        is_bundled = finding.kind in KINDS and "contexts" in evidence.available
        turn = knowledge.turn_at(finding.agent, finding.events[-1]) if is_bundled else None
        fate = knowledge.whereabouts(fact_needed(evidence, finding), turn).fate if turn else ""
        finding = replace(finding, cost=_cost(evidence, finding), at_fault=_at_fault(evidence, finding, fate))
        if (hazard := hazard_of(evidence, finding)) and fate != "in-context":
            detail = f"{finding.agent} had no remedy in context when it met again: {rules.hazard_kind(hazard.id)}"
            at_fault = "boundary" if fate in LOSSES else "nobody"
            relapses.append(replace(finding, id=f"R{len(relapses) + 1}", detail=detail, at_fault=at_fault))
        else:
            findings.append(replace(finding, id=f"F{len(findings) + 1}"))
    return findings, relapses


def _at_fault(evidence: Evidence, finding: Finding, fate: str) -> str:
    batch = evidence.batch_at(finding.agent, max(finding.events, default=0))
    if batch and batch.is_repeat and finding.kind in ("duplicate-work", "dropped-task"):
        return "frame"
    return "boundary" if fate in LOSSES and finding.kind != "collision" else finding.at_fault


def _cost(evidence: Evidence, finding: Finding) -> Cost:
    """The turns spent on putting a finding right. One that nobody noticed cost none, though maybe a criterion."""
    if not finding.noticed or finding.kind == "repeated-mistake":
        return Cost()
    notice = evidence.events[finding.noticed - 1]
    if isinstance(notice, e.MailSent):
        batch = evidence.batch_that_handled(notice)
        return evidence.cost(batch.agent, batch.start, batch.end or 0) if batch else Cost()
    push = evidence.after(notice.seq, e.Pushed, agent=finding.agent)
    mail = evidence.after(notice.seq, e.MailSent, sender=finding.agent)
    return evidence.cost(finding.agent, notice.seq, min((event.seq for event in (push, mail) if event), default=0))


def _own_check(reference: str) -> _Check:
    check = extensions.load("check", reference)()
    if not isinstance(check, Check) or not check.kind:
        raise BadInput(f"{reference}: a check must be a subclass of factory.Check, with a `kind`")
    return _Check(check.find, [check.kind], check.needs)
