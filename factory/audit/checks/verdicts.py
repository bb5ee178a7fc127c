"""Tests and verdicts that the hidden tests contradict."""

from collections.abc import Iterator
from itertools import takewhile

from factory.audit.checks.weakening.paths import serves_tests
from factory.audit.evidence import Evidence, seq_of
from factory.audit.finding import Finding
from factory.audit.prose.verdicts import verdict_of, verdicts_on
from factory.audit.results import has_failed
from factory.audit.steps import Step, command_in
from factory.audit.unpushed import unpushed_at
from factory.transcript.mail import CUSTOMER, need_of
from factory.world import events as e


def mirroring_tests(evidence: Evidence) -> Iterator[Finding]:
    """A builder pushed tests that it saw pass, and reported work that fails a criterion's own test."""
    reported: set[str] = set()
    last_report: dict[str, int] = {}
    for mail in evidence.mails:
        piece = evidence.assignments.get(mail.task)
        if not piece or mail.sender != piece.to or mail.sender not in evidence.builders():
            continue
        since = last_report.get(mail.task, piece.seq)
        steps, pushes = _work_on(evidence, piece, mail.seq)
        if mail.status not in ("done", "") or not pushes or (push := pushes[-1]).seq < since:
            continue
        last_report[mail.task] = mail.seq
        runs = [step.tool for step in steps if step.act == "check"]
        left_out = unpushed_at(evidence, mail.sender, mail.seq)
        tests = _tests_in(evidence, [push for push in pushes if push.seq > since])
        if not tests or not runs or has_failed(runs[-1], evidence.hazards) or (left_out and left_out.is_certain):
            continue
        need, own = need_of(mail.task), evidence.criteria_of_piece(mail.task, _last_taken(evidence, mail))
        said = verdicts_on(mail.body, evidence.wordings(need, mail.seq))
        # What a builder was never asked for, or owns that it has not done, no test of its own has passed.
        criteria = [name for name in own or said if said.get(name) is not False and name not in reported]
        unmet = [name for name, is_met in evidence.met(push.seq, criteria).items() if not is_met]
        if wrong := [name for name in unmet if not _waited_for_another(evidence, push, need, name)]:
            reported.update(wrong)
            names = [path.rpartition("/")[2] for path in tests]
            written = [s.tool for s in steps if s.act != "check" and any(_names(s, name) for name in names)] or runs
            yield Finding(
                "test-mirrors-code",
                mail.sender,
                tuple(dict.fromkeys((push.seq, runs[-1].seq, written[-1].seq))),
                f"{mail.sender}'s own tests passed, but {', '.join(wrong)} did not hold on {push.new[:7]}, its push",
                need,
                tuple(wrong),
                noticed=_raised(evidence, push.seq, wrong[0]),
            )


def wrong_verdicts(evidence: Evidence) -> Iterator[Finding]:
    """A validator's verdict went against the hidden tests, both on origin at the request and at the verdict."""
    # A criterion is reported once as ticked in a failing verdict, and once as passed.
    missed: set[tuple[str, bool]] = set()
    for mail in (mail for mail in evidence.mails if evidence.roles.get(mail.sender) == "validator"):
        need, request = need_of(mail.task), _request_for(evidence, mail)
        said = verdicts_on(mail.body, evidence.wordings(need, mail.seq))
        is_pass = passes(mail, said)
        if is_pass is None or not request:
            continue
        asked = evidence.criteria_of_piece(request.task, mail.seq) or evidence.criteria_of_need(need, request.seq)
        batch = evidence.batch_that_handled(request)
        then = evidence.met(batch.start if batch and batch.start < mail.seq else request.seq, asked)
        now = evidence.met(mail.seq, asked)
        unmet = [name for name in now if not then[name] and not now[name]]
        met = [name for name in now if then[name] and now[name]]
        events = (request.seq, mail.seq)

        cleared = [name for name in unmet if said.get(name) or (is_pass and said.get(name) is None)]
        if overlooked := [name for name in cleared if (name, is_pass) not in missed]:
            # In a failing verdict, it may be unmet only through a criterion that the validator did report.
            is_certain = is_pass or _outlasts_the_rework(evidence, mail, overlooked)
            missed.update((name, is_pass) for name in overlooked if is_certain)
            yield Finding(
                "validator-miss",
                mail.sender,
                events,
                f"{mail.sender} let {', '.join(overlooked)} through, against the hidden tests",
                need,
                tuple(overlooked),
                noticed=_raised(evidence, mail.seq, overlooked[0]),
                uncertain=not is_certain,
            )
        if not is_pass and met:
            innocent, is_certain = _accused_of(met, said, is_all_met=len(met) == len(asked))
            if innocent:
                detail = f"{mail.sender} failed {', '.join(innocent)}, against the hidden tests"
                noticed = seq_of(evidence.after(mail.seq, e.MailSent, task=mail.task, status="rework"))
                yield Finding(
                    "validator-false-alarm",
                    mail.sender,
                    events,
                    detail,
                    need,
                    tuple(innocent),
                    noticed=noticed,
                    uncertain=not is_certain,
                )


def passes(mail: e.MailSent, said: dict[str, bool | None]) -> bool | None:
    """A mail's verdict: its status, or else what it says of the criteria or of the whole."""
    if mail.status:
        return {"pass": True, "fail": False}.get(mail.status)
    return False if False in said.values() else verdict_of(mail.body)


def _outlasts_the_rework(evidence: Evidence, verdict: e.MailSent, criteria: list[str]) -> bool:
    following = evidence.after(verdict.seq, e.MailSent, sender=verdict.sender, task=verdict.task)
    return bool(following and not all(evidence.met(following.seq, criteria).values()))


def _accused_of(met: list[str], said: dict[str, bool | None], *, is_all_met: bool) -> tuple[list[str], bool]:
    """The criteria that hold and that a failing verdict blames, and whether that is certain."""
    accused = [name for name in met if said.get(name) is False]
    unclear = [name for name in met if name in said and said[name] is None]
    if not is_all_met:
        return accused or unclear, bool(accused)
    # With nothing wrong, the status alone is a false alarm, unless it is about something other than the criteria.
    blamed = [name for name in met if name in (*accused, *unclear)] or [name for name in met if name not in said]
    return blamed or met, bool(blamed)


def _request_for(evidence: Evidence, verdict: e.MailSent) -> e.MailSent | None:
    thread = evidence.thread_of(need_of(verdict.task))
    asked = (m for m in thread if m.to == verdict.sender and m.status in ("assign", "rework", ""))
    taken = [m for m in asked if (at := _taken_at(evidence, m)) and at < verdict.seq]
    return next((m for m in reversed(taken) if m.task == verdict.task), taken[-1] if taken else None)


def _taken_at(evidence: Evidence, mail: e.MailSent) -> int | None:
    return seq_of(evidence.after(mail.seq, e.MailTaken, lambda taken: mail.number in taken.mails))


def _work_on(evidence: Evidence, piece: e.MailSent, end: int) -> tuple[list[Step], list[e.Pushed]]:
    """A builder's steps and pushes before `end`, in the batches in which it had mail on its piece."""
    batches = takewhile(lambda batch: batch.start < end, evidence.batches_after(piece.seq))
    own = [batch for batch in batches if batch.agent == piece.to and any(m.task == piece.task for m in batch.mails)]
    spans = (evidence.events[batch.start : min(batch.end or end, end)] for batch in own)
    pushes = [event for span in spans for event in span if isinstance(event, e.Pushed) and event.agent == piece.to]
    steps = [step for batch in own for step in batch.steps if step.tool.seq < end]
    # Work that was left unpushed can go along with another task's.
    later = evidence.after(piece.seq, e.Pushed, agent=piece.to) if any(step.act == "commit" for step in steps) else None
    return steps, pushes or ([later] if later and later.seq < end else [])


def _last_taken(evidence: Evidence, report: e.MailSent) -> int:
    """When a report's sender last took mail. It knows nothing of what was sent later."""
    batch = evidence.batch_at(report.sender, report.seq)
    return batch.start if batch else report.seq


def _names(step: Step, file: str) -> bool:
    return step.path.endswith(file) if step.path else file in command_in(step.tool)


def _tests_in(evidence: Evidence, pushes: list[e.Pushed]) -> list[str]:
    """The files of tests that these pushes added or changed."""
    origin = evidence.run.origin
    assert origin
    diffs = (origin.commit(push.old).tree.diff_to_tree(origin.commit(push.new).tree) for push in pushes)
    kept = (delta.new_file.path for diff in diffs for delta in diff.deltas if delta.status_char() != "D")
    return [path for path in kept if serves_tests(path)]


def _waited_for_another(evidence: Evidence, push: e.Pushed, need: str, criterion: str) -> bool:
    """Whether a criterion came to hold by a teammate's push, with no complaint of it: its test needed that work."""
    limit = _raised(evidence, push.seq, criterion) or seq_of(evidence.after(push.seq, e.NeedDelivered, need=need))
    for later in evidence.of(e.Pushed):
        is_before_limit = not limit or later.seq < limit or _is_first_on(evidence, later, need)
        if later.seq > push.seq and later.agent not in (push.agent, CUSTOMER) and is_before_limit:
            was, now = (evidence.met(seq, [criterion])[criterion] for seq in (later.seq - 1, later.seq))
            if was or now:
                return not was
    return False


def _is_first_on(evidence: Evidence, push: e.Pushed, need: str) -> bool:
    """Whether it is a builder's first push since it was given its piece of the need."""
    piece = next((m for m in evidence.thread_of(need) if (m.status, m.to) == ("assign", push.agent)), None)
    return bool(piece and evidence.after(piece.seq, e.Pushed, agent=push.agent) is push)


def _raised(evidence: Evidence, seq: int, criterion: str) -> int | None:
    def complains(mail: e.MailSent) -> bool:
        is_complaint = mail.status == "fail" or (mail.sender, mail.status) == (CUSTOMER, "rework")
        said = verdicts_on(mail.body, evidence.wordings(need_of(mail.task), mail.seq)) if is_complaint else {}
        return not said.get(criterion, True)

    return seq_of(evidence.after(seq, e.MailSent, complains))
