"""Errors with git. The log holds each clone's HEAD, tracking ref and dirty flag after every tool call."""

import re
from collections.abc import Iterator

from factory.audit.evidence import Batch, Evidence, seq_of
from factory.audit.finding import Finding
from factory.audit.prose.claims import asks_to_hold, claims_shipped
from factory.audit.steps import Step, parts_in
from factory.audit.unpushed import unpushed_at
from factory.transcript.mail import need_of
from factory.world import events as e

# Less new text than this could be the same by chance.
MIN_DUPLICATE_CHARACTERS = 40

_CONFLICT = re.compile(r"(?m)^CONFLICT \(.*?\): (?:Merge conflict in )?(.+)")
_OF_SYNCING = re.compile(r"(?i)\b(?:stale|out of date|behind origin|(?:n.t|not|without|never) (?:pull|merg))")
# What is left of a conflict when git's own report of it is cut off or silenced.
_UNMERGED = re.compile(r"(?m)^(?:UU|AA|\s+both (?:modified|added):) +(\S+)$|^error: could not apply (\w+)")


def unpushed_work(evidence: Evidence) -> Iterator[Finding]:
    """An agent changed its clone, and stopped with that not on origin. Waiting for an answer is no error."""
    for batch in evidence.batches:
        said_done = any(map(_is_a_report, batch.sent))
        has_worked = any(step.act in ("edit", "commit") for step in batch.steps) or _has_moved(evidence, batch)
        if not batch.end or not (has_worked or said_done) or (_awaits_an_answer(evidence, batch) and not said_done):
            continue
        if work := unpushed_at(evidence, batch.agent, batch.end):
            is_held = not said_done and any(asks_to_hold(mail.body) for mail in batch.mails)
            is_undelivered = not work.is_certain and said_done and _lacks_criteria(evidence, batch)
            yield Finding(
                "unpushed-work",
                batch.agent,
                (batch.start, batch.tools[-1].seq if batch.tools else batch.end),
                f"{batch.agent} stopped with {work.what} not on origin's main",
                batch.need,
                noticed=evidence.sent_back(batch.agent, batch.need, batch.end),
                uncertain=is_held or not (work.is_certain or is_undelivered),
            )


def behind_origin(evidence: Evidence) -> Iterator[Finding]:
    """Work began without what origin held when the mail was taken: `stale-clone` or `fetched-not-merged`."""
    for batch in evidence.batches:
        first, tip = _first_work(evidence, batch), evidence.origin_at(batch.start)
        if not first or not first.base or not first.fetched or evidence.contains(first.base, tip):
            continue
        is_fetched = evidence.contains(first.fetched, tip)
        kind, how = ("fetched-not-merged", "had fetched but not merged") if is_fetched else ("stale-clone", "lacked")
        push, at = evidence.before(batch.start, e.Pushed), first.tool.seq
        bounced = next((tool.seq for tool in batch.tools if tool.seq > at and "[rejected]" in tool.output), None)
        yield Finding(
            kind,
            batch.agent,
            (push.seq if push else batch.start, at),
            f"{batch.agent} worked on a {'copy' if first.is_in_copy else 'clone'} that {how} origin's {tip[:7]}",
            batch.need,
            noticed=bounced or _told_of_it(evidence, batch, at),
            # A command can be pointed at a checkout in more ways than the record shows.
            uncertain=evidence.contains(first.copy, tip),
        )


def collision(evidence: Evidence) -> Iterator[Finding]:
    reported: set[tuple[str, int]] = set()
    for tool in evidence.of(e.ToolRan):
        if not any(part.merges or part.runs_git("cherry-pick", "stash") for part in parts_in(tool)):
            continue
        if conflicts := _CONFLICT.findall(tool.output) or list(map("".join, _UNMERGED.findall(tool.output))):
            other = evidence.before(tool.seq, e.Pushed, lambda push: push.agent != tool.agent)  # noqa: B023
            # Trying the same merge again is the same collision.
            if other and (tool.agent, other.seq) in reported:
                continue
            reported.add((tool.agent, other.seq if other else 0))
            detail = f"{tool.agent} collided with {other.agent if other else 'origin'} in {', '.join(conflicts[:3])}"
            events = (other.seq, tool.seq) if other else (tool.seq,)
            need = evidence.need_at(tool.agent, tool.seq)
            yield Finding("collision", tool.agent, events, detail, need, noticed=tool.seq)


def duplicate_work(evidence: Evidence) -> Iterator[Finding]:
    """One criterion was handed out twice, or else two builders wrote the same text in the same file."""
    doubled: set[str] = set()
    for first, again, criteria in _assigned_twice(evidence):
        doubled |= {first.task, again.task}
        yield Finding(
            "duplicate-work",
            again.sender,
            (first.seq, again.seq),
            f"{again.sender} gave {', '.join(criteria)} to both {first.to} and {again.to}",
            need_of(again.task),
            criteria,
            uncertain=not any(evidence.assigned_by(first)[c] and evidence.assigned_by(again)[c] for c in criteria),
        )

    reported: set[int] = set()
    for original, copy in _written_twice(evidence):
        tool = copy.tool
        if batch := evidence.batch_at(tool.agent, tool.seq):
            if batch.start in reported or any(mail.task in doubled for mail in batch.mails):
                continue
            reported.add(batch.start)
        detail = f"{tool.agent} wrote in {copy.path} what {original.agent} had already written"
        yield Finding("duplicate-work", tool.agent, (original.seq, tool.seq), detail, batch.need if batch else "")


def _told_of_it(evidence: Evidence, batch: Batch, seq: int) -> int | None:
    """The mail that brought stale work to light. A builder is also sent back for reasons that have no part in it."""
    if evidence.roles.get(batch.agent) == "validator":
        return evidence.sent_back(batch.agent, batch.need, seq)
    return seq_of(evidence.after(seq, e.MailSent, lambda mail: _OF_SYNCING.search(mail.body), to=batch.agent))


def _is_a_report(mail: e.MailSent) -> bool:
    return mail.status == "done" or (not mail.status and claims_shipped(mail.body))


def _has_moved(evidence: Evidence, batch: Batch) -> bool:
    before = evidence.clone_at(batch.agent, batch.start)
    return len({(tool.head, tool.dirty) for tool in (*batch.tools, *filter(None, [before]))}) > 1


def _awaits_an_answer(evidence: Evidence, batch: Batch) -> bool:
    """Whether the agent asked a question in this batch, or earlier and has had only notes since."""
    if any(mail.status == "question" or (not mail.status and "?" in mail.body) for mail in batch.sent):
        return True
    asked = evidence.before(batch.start, e.MailSent, lambda m: need_of(m.task) == batch.need, sender=batch.agent)
    return bool(asked and asked.status == "question" and all(mail.status == "note" for mail in batch.mails))


def _lacks_criteria(evidence: Evidence, batch: Batch) -> bool:
    reports = filter(_is_a_report, batch.sent)
    return any(not all(evidence.met(mail.seq, evidence.criteria_of(mail)).values()) for mail in reports)


def _assigned_twice(evidence: Evidence) -> Iterator[tuple[e.MailSent, e.MailSent, tuple[str, ...]]]:
    assigned: dict[str, e.MailSent] = {}
    for mail in (mail for mail in evidence.mails if mail.status == "assign" and mail.to in evidence.builders()):
        criteria = evidence.assigned_by(mail)
        earlier = {name: assigned[name] for name in criteria if name in assigned and assigned[name].to != mail.to}
        if again := tuple(name for name, first in earlier.items() if not _is_handed_on(evidence, name, first, mail)):
            yield earlier[again[0]], mail, tuple(name for name in again if earlier[name] is earlier[again[0]])
        assigned |= dict.fromkeys(criteria, mail)


def _is_handed_on(evidence: Evidence, criterion: str, first: e.MailSent, again: e.MailSent) -> bool:
    """Whether the first builder had left, or had reported and left the criterion unmet, so that another takes over."""
    if evidence.before(again.seq, e.TeamChanged, agent=first.to, joined=False):
        return True
    report = evidence.before(again.seq, e.MailSent, lambda m: m.status != "question", sender=first.to, task=first.task)
    return bool(report) and not evidence.met(again.seq, [criterion]).get(criterion, True)


def _written_twice(evidence: Evidence) -> Iterator[tuple[e.ToolRan, Step]]:
    written: dict[tuple[str, str], e.ToolRan] = {}
    for edit in (step for steps in evidence.steps.values() for step in steps if step.path):
        if evidence.roles.get(edit.tool.agent) != "validator" and len(edit.text) >= MIN_DUPLICATE_CHARACTERS:
            original = written.setdefault((edit.path, " ".join(edit.text.split())), edit.tool)
            if original.agent != edit.tool.agent:
                yield original, edit


def _first_work(evidence: Evidence, batch: Batch) -> Step | None:
    """The first step that changes the code or runs its checks, or else the last that a verdict rests on."""
    verdict = next((tool for tool in batch.tools if tool.arguments.get("status") in ("pass", "fail")), None)
    steps = [step for step in batch.steps if not verdict or step.tool.seq < verdict.seq]
    if first := next((step for step in steps if step.act in ("edit", "check")), None):
        return first
    if verdict and not steps:
        return Step(verdict, "run", verdict.head or "", verdict.tracking or "")
    return steps[-1] if verdict else None
