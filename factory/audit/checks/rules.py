"""Errors that the agent had been warned of: it had a rule in context, or had made the same error before."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from factory.audit.evidence import Evidence
from factory.audit.finding import Finding
from factory.english.habits import habits_named
from factory.english.rules import sentences_in, standing_rules
from factory.memory.files.rules import bullets_in
from factory.transcript import carried
from factory.transcript.mail import is_a_mail, mails_in
from factory.transcript.messages import Message, split_contexts
from factory.transcript.prompts import retired_in, split_at_skills
from factory.world import events as e

# The phrase list lacks this habit, since the simulated mind never weakens a test.
KEEP_TESTS = "keep-tests"
_KEEPS_TESTS = re.compile(
    r"(?i)\b(?:never|not|don't)\b[^.\n]{0,40}\b(?:weaken|skip|disable|delete|remove|loosen)\b[^.\n]{0,40}\b(?:test|assert)"
)
# The habit that each kind of error breaks, as the phrase list names it.
HABITS = {
    "unpushed-work": "push",
    "false-done": "push",
    "stale-clone": "sync",
    "fetched-not-merged": "merge",
    "amplified-claim": "verify-claims",
    "wrong-signature": "sign",
    "test-mirrors-code": "test-from-criteria",
    "wrong-address": "address",
    "misrouted-mail": "route",
    "dropped-task": "answer-every-mail",
    "weakened-tests": KEEP_TESTS,
}
# An order in a mail binds its reader as a rule does.
_ORDER = re.compile(
    r"(?i)\W*(?:(?:and|also|please|first|reminder|rule[\w ]*:|going forward|in future|before [^,]+,)\W+)*"
    r"(?:git |pull|push|fetch|merge|rebase|sync|run|check|verify|confirm|sign|report|answer|take|only|do not|don.t)"
)
GUARDS = {"push": "done-needs-push", "verify-claims": "done-needs-push", "run-checks": "push-needs-green"}


@dataclass(frozen=True)
class Advice:
    rule: str
    times_broken: int
    # None where no guard exists for it.
    guard: str | None


@dataclass(frozen=True)
class _Slip:
    agent: str
    seq: int
    habit: str
    need: str = ""


def rules_in(message: Message, habit: str) -> list[str]:
    """What a message tells its reader about a habit."""
    rules = () if message.role == "assistant" else _rules_stated(message.text)
    if habit == KEEP_TESTS:
        return list(filter(_KEEPS_TESTS.search, rules))
    return [rule for rule in rules if any(habits_named(part).get(habit) for part in (rule, *rule.split(", and ")[1:]))]


def _rules_in_force(messages: Iterable[Message], habit: str) -> list[str]:
    rules: list[str] = []
    for message in messages:
        retired = "\n".join(retired_in(message.text)[0])
        rules = [rule for rule in rules if rule not in retired] + rules_in(message, habit)
    return rules


def rule_broken(evidence: Evidence) -> Iterator[Finding]:
    certain = [finding for finding in evidence.findings if finding.kind in HABITS and not finding.uncertain]
    slips = [_Slip(f.agent, f.events[-1], HABITS[f.kind], f.need) for f in certain]
    reported = set()
    for slip in [*slips, *_unchecked_commits(evidence)]:
        turn = evidence.before(slip.seq, e.TurnStarted, evidence.in_lane(slip.agent, slip.seq))
        batch = evidence.batch_at(slip.agent, slip.seq)
        occasion = (slip.agent, batch.start if batch else slip.seq, slip.habit)
        if not turn or occasion in reported:
            continue
        if rules := _rules_in_force(evidence.told_at(turn), slip.habit):
            reported.add(occasion)
            detail = f"{slip.agent} broke a rule in its context: {rules[-1]}"
            yield Finding("rule-broken", slip.agent, (turn.seq, slip.seq), detail, slip.need)


def rule_of(finding: Finding) -> str:
    """The rule that a `rule-broken` finding quotes in its detail."""
    return finding.detail.partition(": ")[2]


def repeated_mistake(evidence: Evidence) -> Iterator[Finding]:
    """The same agent made the same kind of error, or hit the same hazard, after it had come to light."""
    # A collision takes two, and a false "done" is already counted as the unpushed work behind it.
    own = [f for f in evidence.findings if f.kind not in ("collision", "false-done", "rule-broken") and not f.uncertain]
    hits = [
        Finding(hazard_kind(hit.hazard), hit.agent, (hit.tool_event,), "", noticed=hit.seq)
        for hit in evidence.of(e.HazardHit)
    ]
    known: dict[tuple[str, str], Finding] = {}
    for finding in sorted(own + hits, key=lambda finding: finding.events[-1]):
        earlier = known.get((finding.agent, finding.kind))
        if earlier and earlier.noticed and earlier.noticed < finding.events[-1]:
            events = (earlier.events[-1], finding.events[-1])
            detail = f"{finding.agent} repeated a mistake that had come to light: {finding.kind}"
            need, criteria = finding.need, finding.criteria
            yield Finding("repeated-mistake", finding.agent, events, detail, need, criteria, noticed=finding.noticed)
        if not earlier and (noticed := min(filter(None, (finding.noticed, _told_off(evidence, finding))), default=0)):
            known[finding.agent, finding.kind] = replace(finding, noticed=noticed)


def mistake_of(finding: Finding) -> str:
    """A finding's kind, or for a `repeated-mistake` the kind that its detail names."""
    return finding.detail.rpartition(": ")[2] if finding.kind == "repeated-mistake" else finding.kind


def hazard_kind(hazard: str) -> str:
    return f"hazard {hazard}"


def advice(findings: Sequence[Finding], guards: Sequence[str]) -> list[Advice]:
    """Rules that keep being broken, and the guard that would hold each."""
    broken = [rule_of(finding) for finding in findings if finding.kind == "rule-broken"]
    habit_of = {rule: next((h for h in habits_named(rule) if h in GUARDS), rule) for rule in broken}
    wording = {habit: rule for rule, habit in habit_of.items()}
    counts = Counter(habit_of[rule] for rule in broken)
    repeated = [(habit, count) for habit, count in counts.most_common() if count > 1]
    return [
        Advice(wording[habit], count, GUARDS.get(habit)) for habit, count in repeated if GUARDS.get(habit) not in guards
    ]


# Every session of an agent starts with much the same text.
@lru_cache(maxsize=512)
def _rules_stated(text: str) -> tuple[str, ...]:
    mails = mails_in(text) if is_a_mail(text) else []
    for context in () if mails else split_contexts(text)[1]:
        text = text.replace(context.text, "") if context.kind == "retired" else text
    above_skills = "" if mails else split_at_skills(text)[0]
    listed = bullets_in(above_skills) + carried.rules_in(above_skills)
    told = _rules_in_mail("\n".join(mail.body for mail in mails)) if mails else standing_rules(text)
    return tuple(dict.fromkeys(listed + told))


def _unchecked_commits(evidence: Evidence) -> Iterator[_Slip]:
    """A batch's last commit, if no check came before it, or none at all after the last edit that it holds."""
    for batch in evidence.batches if evidence.checks else ():
        acts = "".join({"edit": "e", "check": "k", "commit": "c"}.get(step.act, "-") for step in batch.steps)
        if found := re.fullmatch(r"[^e]*e[^k]*(c)[^c]*|.*e[^k]*(c)[^ck]*", acts):
            commit = batch.steps[found.start(found.lastindex or 1)].tool
            # With files left over, the last edit may not be in the commit.
            yield from [_Slip(batch.agent, commit.seq, "run-checks")] * bool(found[1] or not commit.dirty)


def _told_off(evidence: Evidence, finding: Finding) -> int | None:
    """The first later mail that gives the agent a rule against this error. An assignment gives such rules anyway."""

    def gives_a_rule(mail: e.MailSent) -> bool:
        rules = () if mail.status == "assign" else _rules_in_mail(mail.body)
        return any(habits_named(rule).get(HABITS[finding.kind]) for rule in rules)

    told = (
        evidence.after(finding.events[-1], e.MailSent, gives_a_rule, to=finding.agent)
        if finding.kind in HABITS
        else None
    )
    return told.seq if told else None


def _rules_in_mail(body: str) -> list[str]:
    orders = [sentence for sentence in sentences_in(body) if _ORDER.match(sentence) and not sentence.endswith("?")]
    return orders + standing_rules(body)
