"""For each kind of error, the fact that would have prevented it."""

import re
from collections.abc import Callable

from factory.audit.checks.rules import HABITS, KEEP_TESTS, hazard_kind, mistake_of, rule_of, rules_in
from factory.audit.checks.weakening import pushes
from factory.audit.evidence import Evidence
from factory.audit.finding import Finding
from factory.audit.knowledge import Fact
from factory.scenario.tables import Hazard
from factory.transcript.mail import mails_in
from factory.world import events as e

_REMINDERS = {
    "push": "to push before it reports",
    "sync": "to pull before it starts",
    "merge": "to merge what it fetches",
    "verify-claims": "to check a claim before it passes it on",
}


def fact_needed(evidence: Evidence, finding: Finding) -> Fact:
    kind, scenario = mistake_of(finding), evidence.run.scenario
    if hazard := hazard_of(evidence, finding):
        return _shown(f"the remedy `{hazard.remedy}`", _spelling_of(hazard.remedy))
    if kind == "rule-broken":
        return _quoted(f"the rule {rule_of(finding)!r}", rule_of(finding))
    if kind == pushes.KIND:
        return Fact("a rule against weakening tests", lambda message: rules_in(message, KEEP_TESTS))
    if scenario and finding.criteria and kind.startswith(("validator", "test")):
        return _quoted(f"the wording of {finding.criteria[0]}", scenario.criteria[finding.criteria[0]].text)
    if kind in ("wrong-signature", "wrong-address"):
        return Fact("the team's names and addresses", lambda message: message.role == "system")
    mail = evidence.events[finding.events[0] - 1]
    if isinstance(mail, e.MailSent) and kind in ("duplicate-work", "dropped-task", "misrouted-mail"):
        return _mail(evidence.assignments.get(mail.task, mail) if kind == "misrouted-mail" else mail)
    habit = HABITS[kind] if HABITS.get(kind) in _REMINDERS else "sync"
    return Fact(f"a reminder {_REMINDERS[habit]}", lambda message: rules_in(message, habit))


def hazard_of(evidence: Evidence, finding: Finding) -> Hazard | None:
    return next((hazard for hazard in evidence.hazards if mistake_of(finding) == hazard_kind(hazard.id)), None)


def _shown(words: str, is_in: Callable[[str], object]) -> Fact:
    return Fact(words, lambda message: is_in(message.text), is_in)


def _quoted(words: str, text: str) -> Fact:
    return _shown(words, lambda shown: text in shown)


def _mail(mail: e.MailSent) -> Fact:
    return Fact(
        f"mail {mail.number}, from {mail.sender} to {mail.to}",
        lambda message: any(told.number == mail.number for told in mails_in(message.text)),
        lambda shown: mail.body in shown,
    )


def _spelling_of(command: str) -> Callable[[str], object]:
    """A test for a command in a text, also with `-m tools.x` for `tools/x.py`, or another interpreter."""
    words = [word for word in re.findall(r"[\w-]+", command) if not re.fullmatch(r"python[\d.]*|py|-m|sh|bash", word)]
    return re.compile(r"(?:\.py)?\W{1,3}".join(map(re.escape, words)) if words else re.escape(command)).search
