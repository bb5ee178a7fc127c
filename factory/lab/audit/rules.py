"""Errors that were foretold: against a rule that was in context, or made a second time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from factory.lab.audit.evidence import Evidence, changes_in, command_in
from factory.lab.audit.finding import Finding
from factory.minds.simulated.language import habits_named, standing_rules
from factory.transcript.mail import mails_in
from factory.transcript.messages import Message
from factory.world import events as e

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
}
GUARDS = {"push": "done-needs-push", "verify-claims": "done-needs-push", "run-checks": "push-needs-green"}


@dataclass(frozen=True)
class Advice:
    rule: str
    times_broken: int
    # None where no guard exists for it.
    guard: str | None


def rules_in(message: Message, habit: str) -> list[str]:
    """What a message tells its reader about a habit."""
    if message.role == "assistant":
        return []
    mails = mails_in(message.text) if message.text.startswith("<mail") else []
    listed = re.findall(r"(?m)^(?:- |Rule: )(.+)$", message.text.partition("\n# Skills\n")[0]) if not mails else []
    prose = standing_rules("\n".join(mail.body for mail in mails) or message.text)
    return [rule for rule in dict.fromkeys(listed + prose) if habits_named(rule).get(habit)]


def rule_broken(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[Finding]:
    slips = [(f.agent, f.events[-1], HABITS[f.kind], f.need) for f in findings if f.kind in HABITS]
    reported = set()
    for agent, seq, habit, need in [*slips, *_unchecked_commits(evidence)]:
        turn = evidence.before(seq, e.TurnStarted, agent=agent)
        stint = evidence.stint_at(agent, seq)
        occasion = (agent, stint.start if stint else seq, habit)
        rules = [rule for message in evidence.run.context_of(turn) for rule in rules_in(message, habit)] if turn else []
        if turn and rules and occasion not in reported:
            reported.add(occasion)
            yield Finding(
                "rule-broken", agent, (turn.seq, seq), f"{agent} broke a rule in its context: {rules[-1]}", need
            )


def repeated_mistake(evidence: Evidence, findings: Sequence[Finding]) -> Iterator[Finding]:
    """The same agent made the same kind of error, or hit the same hazard, after it had come to light."""
    # A collision takes two, and a false "done" is already counted as the unpushed work behind it.
    own = [f for f in findings if f.kind not in ("collision", "false-done", "rule-broken")]
    hits = [
        Finding(f"hazard {hit.hazard}", hit.agent, (hit.tool_event,), "", noticed=hit.seq)
        for hit in evidence.of(e.HazardHit)
    ]
    known: dict[tuple[str, str], Finding] = {}
    for finding in sorted(own + hits, key=lambda finding: finding.events[-1]):
        earlier = known.get((finding.agent, finding.kind))
        if earlier and earlier.noticed and earlier.noticed < finding.events[-1]:
            events = (earlier.events[-1], finding.events[-1])
            detail = f"{finding.agent} repeated a mistake that had come to light: {finding.kind}"
            yield Finding("repeated-mistake", finding.agent, events, detail, finding.need, noticed=finding.noticed)
        if finding.noticed and not earlier:
            known[finding.agent, finding.kind] = finding


def advice(findings: Sequence[Finding], guards: Sequence[str]) -> list[Advice]:
    """Rules that keep being broken, and the guard that would hold each."""
    broken = [finding.detail.partition(": ")[2] for finding in findings if finding.kind == "rule-broken"]
    habit_of = {rule: next((h for h in habits_named(rule) if h in GUARDS), rule) for rule in broken}
    wording = {habit: rule for rule, habit in habit_of.items()}
    counts = Counter(habit_of[rule] for rule in broken)
    repeated = [(habit, count) for habit, count in counts.most_common() if count > 1]
    return [
        Advice(wording[habit], count, GUARDS.get(habit)) for habit, count in repeated if GUARDS.get(habit) not in guards
    ]


def _unchecked_commits(evidence: Evidence) -> Iterator[tuple[str, int, str, str]]:
    for stint in evidence.stints if evidence.checks else ():
        changes = [tool.seq for tool, _, _ in changes_in(stint.tools)]
        commit = next((t for t in reversed(stint.tools) if "git commit" in command_in(t) and not t.failed), None)
        if (
            commit
            and changes
            and not any(evidence.is_check(t) for t in stint.tools if changes[0] < t.seq <= commit.seq)
        ):
            yield stint.agent, commit.seq, "run-checks", ""
