"""A lead's habits: hand out pieces, check claims, send work to validation and back, correct people, and close."""

import re
from collections.abc import Sequence

from factory.minds.simulated.actions import Doing, Run, do
from factory.minds.simulated.errand import Errand, listed
from factory.minds.simulated.language import standing_rules
from factory.minds.simulated.thread import Piece, Thread
from factory.minds.simulated.view import criteria_in, flagged_in
from factory.transcript.mail import Mail

# After this many rounds on a piece, I go on with what there is.
MAX_ROUNDS = 5

_PUSH = "Always push before you tell me that something is done."
_PULL = "Always pull before you check anything, because a fetch alone leaves your files as they were."
_TEST = "Your own test passed, so it describes your code. Always write tests from the criteria."


def lead(errand: Errand) -> Doing[None]:
    mail, view = errand.mail, errand.view
    if not mail.task or mail.status == "note":
        return
    is_reminder = mail.status == "question" and view.roster.get(mail.sender) == "customer"
    asked = [view.mail_at[m.number] for m in view.thread(mail.need) if m.status == "need"]
    is_in_mind = asked and (mail.status == "need" or errand.attention.recalls(asked[0], "thread"))
    if is_reminder or errand.is_redelivered or not is_in_mind:
        yield from errand.look_up_thread()
    thread = Thread(view, mail.need)
    if thread.is_closed:
        if not is_reminder and view.roster.get(mail.sender) != "customer":
            yield from errand.reply("closed", ["Thank you. This is already delivered."])
        return

    signature = mail.body.rpartition("\n-- ")[2]
    if signature in view.roster and signature != mail.sender:
        yield from errand.reply("note", [f"You signed as {signature}. Always sign with your own name."])
    piece = thread.pieces.get(mail.task)
    if piece and piece.answer == mail and mail.status == "done":
        yield from _doubt(errand, piece, mail)
    if is_reminder:
        for silent in (piece for piece in thread.pieces.values() if not piece.answer):
            yield from _ask_again(errand, silent, ["I have heard nothing.", *_lines(silent.requests[-1])])
    if not any(other.need == mail.need and other.status != "note" for other in _after(mail, errand.batch)):
        yield from _advance(errand, Thread(view, mail.need))


def _advance(errand: Errand, thread: Thread) -> Doing[None]:
    """The next move on a need, if it is mine."""
    validation = thread.validation
    questions = [p for p in thread.pieces.values() if p.answer and p.answer.status == "question"]
    if thread.unassigned or thread.complaints or questions:
        for piece in questions:
            lines = [*_lines(piece.requests[-1]), *thread.quoted(list(piece.criteria))]
            yield from errand.send(piece.owner, "answer", piece.requests[-1].subject, lines, piece.task)
        for complaint in thread.complaints:
            wrong = [*flagged_in(complaint.body, "wrong"), *criteria_in(complaint.body)]
            lines = ["The customer writes:", *standing_rules(complaint.body)]
            yield from _send_back(errand, thread, wrong, [], lines, quote=True)
        yield from _hand_out(errand, thread)
    elif not all(piece.answer for piece in thread.builds):
        return
    elif thread.awaits_validation and (validation or errand.view.with_role("validator")):
        yield from _ask_for_validation(errand, thread, [])
    elif validation and not validation.answer:
        return
    elif validation and validation.answer and validation.answer.status == "fail":
        yield from _weigh_failure(errand, thread, validation, validation.answer)
    else:
        yield from _close(errand, thread, [f"All of it is shipped: {listed(thread.criteria)}."])


def _hand_out(errand: Errand, thread: Thread) -> Doing[None]:
    """Criteria that build on one another stay together."""
    groups: list[list[str]] = []
    for name in thread.unassigned:
        after = errand.bank[name].after if name in errand.bank else ()
        related = [group for group in groups if set(group) & set(after)]
        groups = [g for g in groups if g not in related] + [[*(n for g in related for n in g), name]]
    builders = errand.view.with_role("builder")
    first = int(errand.attention.luck("builder") * len(builders))
    for index in range(min(len(groups), len(builders))):
        share = [name for group in groups[index :: len(builders)] for name in group]
        lines = ["Please build this piece.", "", *thread.quoted(share), *_tastes(errand, share)]
        builder = builders[(first + index) % len(builders)]
        yield from errand.send(builder, "assign", f"Build: {thread.title}", lines, errand.mail.need)


def _doubt(errand: Errand, piece: Piece, claim: Mail) -> Doing[None]:
    view = errand.view
    commit = re.search(r"\b[0-9a-f]{7,40}\b", claim.body)
    let_down = [view.mail_at[n] for n, mail in view.mails.items() if flagged_in(mail.body, "missing")]
    earlier = view.ran("git fetch .* --contains", "origin/main")
    wary = errand.attention.keeps("verify-claims", cue_at=max(let_down, default=None), lookalikes=len(earlier))
    if not commit or not wary or len(piece.requests) >= MAX_ROUNDS:
        return
    if not (yield from _is_on_origin(commit[0])):
        missing = [f"- missing: [{name}]" for name in piece.criteria]
        yield from _ask_again(errand, piece, [f"{commit[0]} is not on origin. {_PUSH}", "", *missing])


def _is_on_origin(commit: str) -> Doing[bool]:
    result = yield from do(Run(f"git fetch -q && git branch -r --contains {commit}"))
    return result.ok and "origin/main" in result.output


def _ask_for_validation(errand: Errand, thread: Thread, preface: list[str]) -> Doing[None]:
    """I pass on what the builders told me, whether or not I checked it."""
    done = [piece for piece in thread.builds if piece.answer and "not " not in piece.answer.body]
    news = [f"{piece.owner} has pushed {listed(piece.criteria)}." for piece in done]
    criteria = list(thread.criteria)
    lines = [*preface, *news, "Please validate:", "", *thread.quoted(criteria), *_tastes(errand, criteria)]
    if thread.validation:
        yield from _ask_again(errand, thread.validation, lines)
    else:
        validators = errand.view.with_role("validator")
        validator = validators[int(errand.attention.luck("validator") * len(validators))]
        yield from errand.send(validator, "assign", f"Validate: {thread.title}", lines, errand.mail.need)


def _weigh_failure(errand: Errand, thread: Thread, validation: Piece, verdict: Mail) -> Doing[None]:
    wrong, missing = flagged_in(verdict.body, "wrong"), flagged_in(verdict.body, "missing")
    if len(validation.requests) >= MAX_ROUNDS or not set(wrong + missing) & set(thread.criteria):
        yield from _close(errand, thread, [f"We could not finish {listed(wrong + missing)}."])
        return
    if checked := re.match(r"At (\w+),", verdict.body):
        since = (yield from do(Run(f"git fetch -q && git log --oneline {checked[1]}..origin/main"))).output
        if any(f"[{name}]" in since for name in wrong + missing):
            yield from _ask_for_validation(errand, thread, [f"You checked a stale clone. {_PULL}", ""])
            return
    tastes = _tastes(errand, wrong)
    advice = [_PUSH] * bool(missing) + (tastes or [_TEST] * bool(wrong))
    yield from _send_back(errand, thread, wrong, missing, ["Validation failed.", *advice], quote=False)


def _send_back(
    errand: Errand, thread: Thread, wrong: list[str], missing: list[str], lines: list[str], *, quote: bool
) -> Doing[None]:
    for piece in thread.builds:
        flags = [f"- wrong: [{name}]" for name in dict.fromkeys(wrong) if name in piece.criteria]
        flags += [f"- missing: [{name}]" for name in missing if name in piece.criteria]
        quoted = thread.quoted([name for name in piece.criteria if name in wrong]) if quote else []
        if flags:
            # Each builder hears only the advice that its own piece calls for.
            unfit = [a for a, flag in ((_PUSH, "missing"), (_TEST, "wrong")) if flag + ":" not in "".join(flags)]
            advice = [line for line in lines if line not in unfit]
            yield from _ask_again(errand, piece, [*advice, "", *flags, *quoted])


def _ask_again(errand: Errand, piece: Piece, lines: list[str]) -> Doing[None]:
    subject = f"{piece.requests[0].subject} (round {len(piece.requests) + 1})"
    yield from errand.send(piece.owner, "rework", subject, lines, piece.task)


def _close(errand: Errand, thread: Thread, lines: list[str]) -> Doing[None]:
    yield from errand.send("customer", "closed", f"Re: {thread.title}", lines, errand.mail.need)


def _tastes(errand: Errand, criteria: Sequence[str]) -> list[str]:
    """What I know of the customer's preferences that bears on these criteria."""
    attention = errand.attention
    rules = {name: attention.preference(errand.bank[name]) for name in criteria if name in errand.bank}
    heeded = (rule for name, rule in rules.items() if rule and attention.obeys(rule.at, "taste", name))
    return list(dict.fromkeys(" ".join(standing_rules(rule.text)) or f"Always: {rule.text}" for rule in heeded))


def _lines(request: Mail) -> list[str]:
    return [line for line in request.body.split("\n") if line.startswith("- ")]


def _after(mail: Mail, batch: Sequence[Mail]) -> Sequence[Mail]:
    return batch[[id(other) for other in batch].index(id(mail)) + 1 :]
