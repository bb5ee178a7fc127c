"""Errors in the sending of mail, and in not sending it."""

import re
from collections.abc import Iterator

from factory.audit.evidence import Evidence, seq_of
from factory.audit.finding import Finding
from factory.audit.prose.claims import claims_shipped
from factory.audit.prose.signatures import signer_of
from factory.audit.prose.verdicts import verdict_of
from factory.transcript.mail import CUSTOMER, need_of
from factory.world import events as e


def wrong_signature(evidence: Evidence) -> Iterator[Finding]:
    on_signing = [mail for mail in evidence.mails if re.search(r"(?i)\bsign", mail.body)]
    for mail in evidence.mails:
        signer = signer_of(mail.body, [*evidence.roles, CUSTOMER], mail.to)
        if signer and signer != mail.sender:
            told = next((m.seq for m in on_signing if m.seq > mail.seq and m.to == mail.sender), None)
            detail = f"{mail.sender} signed as {signer}"
            yield Finding("wrong-signature", mail.sender, (mail.seq,), detail, need_of(mail.task), noticed=told)


def wrong_address(evidence: Evidence) -> Iterator[Finding]:
    for refusal in evidence.of(e.MailRefused):
        if refusal.cause == "address":
            detail = f"{refusal.sender} wrote to {refusal.to}, which does not exist"
            yield Finding("wrong-address", refusal.sender, (refusal.seq,), detail, noticed=refusal.seq)


def misrouted_mail(evidence: Evidence) -> Iterator[Finding]:
    """A mail reached a real mailbox, but not that of whoever has to act on it."""
    assignments: dict[str, e.MailSent] = {}
    for mail in evidence.mails:
        assignment = assignments.setdefault(mail.task, mail) if mail.status == "assign" else assignments.get(mail.task)
        is_report = mail.status in ("done", "pass", "fail") or (not mail.status and claims_shipped(mail.body))
        meant = None
        if assignment and is_report and mail.sender == assignment.to:
            meant = assignment.sender
        elif assignment and mail.status == "rework":
            meant = assignment.to
        elif mail.status == "closed" and mail.task == need_of(mail.task):
            meant = CUSTOMER
        elif mail.status == "assign" and mail.to in (CUSTOMER, mail.sender):
            meant = "a teammate"
        batch = evidence.batch_at(mail.sender, mail.seq)
        # A copy to someone else is no error.
        has_copy = batch and any((m.to, m.task, m.status) == (meant, mail.task, mail.status) for m in batch.sent)
        if meant and mail.to != meant and not has_copy:
            reply = seq_of(evidence.after(mail.seq, e.MailSent, sender=mail.to, task=mail.task))
            detail = f"{mail.sender} sent {mail.status or 'its report'} on {mail.task} to {mail.to}, not {meant}"
            yield Finding("misrouted-mail", mail.sender, (mail.seq,), detail, need_of(mail.task), noticed=reply)


def dropped_task(evidence: Evidence) -> Iterator[Finding]:
    """An agent took a mail that called for its next move, and the need then stood still."""
    outcome = next((end.outcome for end in evidence.of(e.RunEnded)), "")
    dropped: set[int] = set()
    parked: set[str] = set()
    for batch in (batch for batch in evidence.batches if batch.end):
        for mail in batch.mails:
            need = need_of(mail.task)
            if not need or mail.number in dropped or mail.status in ("note", "closed"):
                continue
            if not mail.status and not (evidence.roles.get(batch.agent) == "lead" and _reports(mail)):
                continue
            # A report is for the lead to act on. One that went elsewhere is its sender's error.
            if mail.status in ("done", "pass", "fail") and evidence.roles.get(batch.agent) != "lead":
                continue
            thread = [m for m in evidence.thread_of(need) if m.seq > mail.seq and m.status != "note"]
            is_request = mail.status in ("need", "assign", "rework")
            # A request is answered on its own task. Anything else only has to keep the need moving.
            bearing = [m for m in thread if not is_request or m.task == mail.task or batch.agent == m.sender]
            following = bearing[0] if bearing else None
            if following:
                is_reminder = (following.sender, following.status) == (CUSTOMER, "question")
                stood_still = following.sender != batch.agent and (is_request or is_reminder)
            else:
                stood_still = outcome == "stalled" or (is_request and outcome == "done")
            has_moved = any(need_of(sent.task) == need and sent.status != "note" for sent in batch.sent)
            # A note that the work must wait is an answer, so long as the work is taken up in the end.
            if not has_moved and any(need_of(sent.task) == need for sent in batch.sent):
                is_taken_up = any(m.sender == batch.agent for m in thread) or outcome not in ("stalled", "done")
                stood_still = stood_still and not is_taken_up and need not in parked
                parked.add(need)
            is_waiting = not is_request and _is_someone_elses_move(evidence, mail)
            if not has_moved and not is_waiting and stood_still:
                dropped.add(mail.number)
                detail = f"{batch.agent} took mail {mail.number} on {mail.task} and did nothing about it"
                events = (mail.seq, batch.end or batch.start)
                yield Finding("dropped-task", batch.agent, events, detail, need, noticed=seq_of(following))


def _reports(mail: e.MailSent) -> bool:
    return claims_shipped(mail.body) or verdict_of(mail.body) is not None


def _is_someone_elses_move(evidence: Evidence, mail: e.MailSent) -> bool:
    """Whether the need was closed, or another piece of it was still out, when a report came in."""
    thread = [m for m in evidence.thread_of(need_of(mail.task)) if m.seq <= mail.seq]
    last = {m.task: m.status for m in thread if m.status != "note"}
    pieces = [status for task, status in last.items() if task != need_of(task)]
    return last.get(need_of(mail.task)) == "closed" or bool({"assign", "rework", "answer"} & set(pieces))
