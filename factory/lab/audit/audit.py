"""Runs every check that has its evidence, and prices what they find."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from factory import extensions
from factory.errors import BadInput
from factory.lab.audit import claims, mails, repositories, rules, tax, verdicts
from factory.lab.audit.evidence import Evidence
from factory.lab.audit.finding import Check, Cost, Finding
from factory.lab.comparison import unplanned_faults
from factory.lab.folder import RunFolder
from factory.lab.running import Host, unusual_toolchain
from factory.lab.scoring import Scorer
from factory.lab.standby import Standby
from factory.lab.voices import is_simulated
from factory.world import events as e
from factory.world import sandbox
from factory.world.shell import Shell

# Each check, the kinds that it finds, and the evidence that it needs.
_CHECKS: tuple[tuple[Callable[[Evidence], Iterable[Finding]], tuple[str, ...], tuple[str, ...]], ...] = (
    (repositories.unpushed_work, ("unpushed-work",), ("clones",)),
    (repositories.behind_origin, ("stale-clone", "fetched-not-merged"), ("clones",)),
    (repositories.collision, ("collision",), ("tools",)),
    (repositories.duplicate_work, ("duplicate-work",), ("tools",)),
    (claims.false_claims, ("false-done", "amplified-claim"), ("mail", "origin")),
    (mails.wrong_signature, ("wrong-signature",), ("mail",)),
    (verdicts.mirroring_tests, ("test-mirrors-code",), ("hidden-tests",)),
    (verdicts.wrong_verdicts, ("validator-miss", "validator-false-alarm"), ("hidden-tests",)),
    (mails.wrong_address, ("wrong-address",), ("mail",)),
    (mails.misrouted_mail, ("misrouted-mail",), ("tasks",)),
    (mails.dropped_task, ("dropped-task",), ("tasks", "contexts")),
)
_SECOND_PASS = (
    (rules.rule_broken, "rule-broken", ("contexts",)),
    (rules.repeated_mistake, "repeated-mistake", ("mail",)),
)
KINDS = (*(kind for _, kinds, _ in _CHECKS for kind in kinds), *(kind for _, kind, _ in _SECOND_PASS))

_EVIDENCE = {
    "mail": "mail",
    "tasks": "X-Task and X-Status headers",
    "tools": "tool calls",
    "origin": "a repository",
    "clones": "the state of each clone",
    "contexts": "a record of what was in context",
    "hidden-tests": "hidden tests, and a sandbox (or --no-sandbox) to run them in",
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

    def rates(self, kind: str) -> dict[str, float | None]:
        count = self.counts[kind]
        return {
            "count": count,
            "per_need": count / self.needs if self.needs else None,
            "per_turn": count / self.turns if self.turns else None,
        }

    def tax_total(self, item: str) -> Cost:
        costs = [boundary.tax[item] for boundary in self.boundaries or ()]
        return Cost(sum(c.turns for c in costs), sum(c.seconds for c in costs), sum(c.tokens for c in costs))

    def to_json(self) -> dict[str, Any]:
        rates = {kind: self.rates(kind) for kind in self.counts} | dict.fromkeys(self.not_checkable, "not checkable")
        totals = {item: asdict(self.tax_total(item)) for item in tax.ITEMS} if self.boundaries is not None else None
        return {**asdict(self), "rates": rates, "boundary_tax": totals or "not checkable"}


def audit(run: RunFolder, host: Host | None = None, own_checks: Sequence[str] = ()) -> Audit:
    with _scorer_for(run, host or Host()) as scorer:
        evidence = Evidence(run, scorer)
        findings: list[Finding] = []
        checked: list[str] = []
        not_checkable: dict[str, str] = {}

        def attempt(find: Callable[[], Iterable[Finding]], kinds: Sequence[str], needs: Sequence[str]) -> None:
            if lacking := [_EVIDENCE.get(need, need) for need in needs if need not in evidence.available]:
                not_checkable.update(dict.fromkeys(kinds, f"needs {' and '.join(lacking)}"))
            else:
                findings.extend(list(find()))
                checked.extend(kinds)

        for check, kinds, needs in _CHECKS:
            attempt(partial(check, evidence), kinds, needs)
        for second, kind, needs in _SECOND_PASS:
            attempt(partial(second, evidence, findings), [kind], needs)
        for own in map(_load_check, own_checks):
            attempt(partial(own.find, evidence), [own.kind], own.needs)

    findings.sort(key=lambda finding: finding.events[-1:])
    findings = [_priced(evidence, finding, f"F{number}") for number, finding in enumerate(findings, 1)]
    counts = Counter(finding.kind for finding in findings)
    return Audit(
        mind=run.mind,
        findings=findings,
        counts={kind: counts[kind] for kind in (*checked, *counts)},
        not_checkable=not_checkable,
        needs=len(evidence.of(e.NeedArrived)),
        turns=len(evidence.of(e.TurnEnded)),
        boundaries=tax.boundaries(evidence) if "contexts" in evidence.available else None,
        advice=rules.advice(findings, run.settings_at().guards),
        frame_faults=[fault.seq for fault in unplanned_faults(run)],
        log_edited=run.is_edited,
    )


def _priced(evidence: Evidence, finding: Finding, name: str) -> Finding:
    stint = evidence.stint_at(finding.agent, max(finding.events, default=0))
    is_frames = stint and stint.is_repeat and finding.kind in ("duplicate-work", "dropped-task")
    return replace(finding, id=name, cost=_cost(evidence, finding), at_fault="frame" if is_frames else finding.at_fault)


def _cost(evidence: Evidence, finding: Finding) -> Cost:
    """The turns that putting it right took. What nobody noticed cost no turns, though it may have cost a criterion."""
    if not finding.noticed or finding.kind == "repeated-mistake":
        return Cost()
    notice = evidence.events[finding.noticed - 1]
    if isinstance(notice, e.MailSent):
        stint = next((stint for stint in evidence.stints if notice in stint.mails and stint.end), None)
        return evidence.cost(stint.agent, stint.start, stint.end or 0) if stint else Cost()
    push = evidence.after(notice.seq, e.Pushed, agent=finding.agent)
    mail = evidence.after(notice.seq, e.MailSent, sender=finding.agent)
    return evidence.cost(finding.agent, notice.seq, min((event.seq for event in (push, mail) if event), default=0))


@contextmanager
def _scorer_for(run: RunFolder, host: Host) -> Iterator[Scorer | None]:
    """Hidden tests run over code that may be anyone's, so with no sandbox they are left out unless allowed."""
    settings = run.settings_at().changed({"toolchain": run.settings_at(-1).toolchain})
    is_allowed = (not host.sandbox or sandbox.is_available()) and (host.trust or not unusual_toolchain(run))
    if not run.scenario or not run.origin or not is_allowed:
        yield None
        return
    with ExitStack() as cleanup:
        shell = cleanup.enter_context(closing(Shell(lambda: settings, host.sandbox)))
        if host.cache and run.scenario.spec.hermetic and is_simulated(settings):
            standby = host.standby or cleanup.enter_context(closing(Standby()))
            standby.speed_up(shell, cleanup, is_own=host.trust)
        yield Scorer(run.scenario, run.origin, shell)


def _load_check(reference: str) -> Check:
    check = extensions.load("check", reference)()
    if not isinstance(check, Check) or not check.kind:
        raise BadInput(f"{reference}: a check must be a subclass of factory.Check, with a `kind`")
    return check
