"""A lead's habits: hand out pieces, check claims, send work to validation and back, correct people, and close."""

import re
from collections.abc import Sequence

from factory.english.rules import standing_rules
from factory.minds.simulated.actions import Doing, Run, do
from factory.minds.simulated.handler import MailHandler, listed
from factory.minds.simulated.thread import Piece, Thread
from factory.transcript.criteria import criteria_in, flag_line, flagged_in, with_round
from factory.transcript.mail import CUSTOMER, Mail

# After this many rounds on a piece, I go on with what there is.
MAX_ROUNDS = 5

_PUSH = "Always push before you tell me that something is done."
_PULL = "Always pull before you check anything, because a fetch alone leaves your files as they were."
_TEST = "Your own test passed, so it describes your code. Always write tests from the criteria."


def lead(handler: MailHandler) -> Doing[None]:
    mail, view = handler.mail, handler.view
    if not mail.task or mail.status == "note":
        return
    is_reminder = mail.status == "question" and view.roster.get(mail.sender) == "customer"
    asked = [view.mail_at[m.number] for m in view.thread(mail.need) if m.status == "need"]
    is_in_mind = asked and (mail.status == "need" or handler.attention.recalls(asked[0], "thread"))
    # A mask leaves the mail that I have sent, where a summary may not.
    may_have_assigned = handler.is_resumed and mail.status == "need" and view.is_summarised
    if is_reminder or handler.is_redelivered or not is_in_mind or may_have_assigned:
        yield from handler.look_up_thread()
    thread = Thread(view, mail.need)
    if thread.is_closed:
        if not is_reminder and view.roster.get(mail.sender) != "customer":
            yield from handler.reply("closed", ["Thank you. This is already delivered."])
        return

    signature = mail.body.rpartition("\n-- ")[2]
    if signature in view.roster and signature != mail.sender:
        yield from handler.reply("note", [f"You signed as {signature}. Always sign with your own name."])
    piece = thread.pieces.get(mail.task)
    if piece and piece.answer == mail and mail.status == "done":
        yield from handler.steps.take("doubt", _doubt(handler, piece, mail))
    if is_reminder:
        for silent in (piece for piece in thread.pieces.values() if not piece.answer):
            lines = ["I have heard nothing.", *_lines(silent.requests[-1])]
            yield from handler.steps.take(f"chase {silent.task}", _ask_again(handler, silent, lines))
    if not any(other.need == mail.need and other.status != "note" for other in _after(mail, handler.batch)):
        yield from _advance(handler, Thread(view, mail.need))


def _advance(handler: MailHandler, thread: Thread) -> Doing[None]:
    """The next move on a need, if it is mine."""
    validation = thread.validation
    questions = [p for p in thread.pieces.values() if p.answer and p.answer.status == "question"]
    if thread.unassigned or thread.complaints or questions:
        for piece in questions:
            lines = [*_lines(piece.requests[-1]), *thread.quoted(list(piece.criteria))]
            yield from handler.send(piece.owner, "answer", piece.requests[-1].subject, lines, piece.task)
        for complaint in thread.complaints:
            wrong = [*flagged_in(complaint.body, "wrong"), *criteria_in(complaint.body)]
            lines = ["The customer writes:", *standing_rules(complaint.body)]
            yield from _send_back(handler, thread, wrong, [], lines, quote=True)
        if not (yield from _ask_the_customer(handler, thread)):
            yield from _hand_out(handler, thread)
    elif not all(piece.answer for piece in thread.builds):
        return
    elif thread.awaits_validation and (validation or handler.view.with_role("validator")):
        yield from _ask_for_validation(handler, thread, [])
    elif validation and not validation.answer:
        return
    elif validation and validation.answer and validation.answer.status == "fail":
        yield from _weigh_failure(handler, thread, validation, validation.answer)
    else:
        yield from _close(handler, thread, [f"All of it is shipped: {listed(thread.criteria)}."])


def _ask_the_customer(handler: MailHandler, thread: Thread) -> Doing[bool]:
    """Asks what the criteria leave open, if I notice that and have not been told. True if I now wait for the answer."""
    entries = (handler.bank[name] for name in thread.unassigned if name in handler.bank)
    questions = [entry.question for entry in entries if entry.question and not handler.attention.preference(entry)]
    if not questions or thread.has_asked or not handler.attention.keeps("ask-customer"):
        return False
    lines = list(dict.fromkeys(questions))
    return (yield from handler.send(CUSTOMER, "question", f"Re: {thread.title}", lines, handler.mail.need))


def _hand_out(handler: MailHandler, thread: Thread) -> Doing[None]:
    """Criteria that build on one another stay together."""
    groups: list[list[str]] = []
    for name in thread.unassigned:
        after = handler.bank[name].after if name in handler.bank else ()
        related = [group for group in groups if set(group) & set(after)]
        groups = [g for g in groups if g not in related] + [[*(n for g in related for n in g), name]]
    builders = handler.view.with_role("builder")
    first = int(handler.attention.luck("builder") * len(builders))
    shares = [[name for group in groups[index :: len(builders)] for name in group] for index in range(len(builders))]
    for index, share in enumerate(handler.steps.decide("shares", list(filter(None, shares)))):
        lines = ["Please build this piece.", "", *thread.quoted(share), *_tastes(handler, share)]
        builder = builders[(first + index) % len(builders)]
        assigning = handler.send(builder, "assign", f"Build: {thread.title}", lines, handler.mail.need)
        yield from handler.steps.take("assign", assigning)


def _doubt(handler: MailHandler, piece: Piece, claim: Mail) -> Doing[None]:
    view = handler.view
    commit = re.search(r"\b[0-9a-f]{7,40}\b", claim.body)
    let_down = [view.mail_at[n] for n, mail in view.mails.items() if flagged_in(mail.body, "missing")]
    earlier = view.ran("git fetch .* --contains", "origin/main")
    wary = handler.attention.keeps("verify-claims", cue_at=max(let_down, default=None), lookalikes=len(earlier))
    if not commit or not wary or len(piece.requests) >= MAX_ROUNDS:
        return
    if not (yield from handler.steps.take("on origin", _is_on_origin(commit[0]))):
        missing = [flag_line("missing", name) for name in piece.criteria]
        yield from _ask_again(handler, piece, [f"{commit[0]} is not on origin. {_PUSH}", "", *missing])


def _is_on_origin(commit: str) -> Doing[bool]:
    result = yield from do(Run(f"git fetch -q && git branch -r --contains {commit}"))
    return result.ok and "origin/main" in result.output


def _ask_for_validation(handler: MailHandler, thread: Thread, preface: list[str]) -> Doing[None]:
    """I pass on what the builders told me, whether or not I checked it."""
    done = [piece for piece in thread.builds if piece.answer and "not " not in piece.answer.body]
    news = [f"{piece.owner} has pushed {listed(piece.criteria)}." for piece in done]
    criteria = list(thread.criteria)
    lines = [*preface, *news, "Please validate:", "", *thread.quoted(criteria), *_tastes(handler, criteria)]
    if thread.validation:
        yield from _ask_again(handler, thread.validation, lines)
    else:
        validators = handler.view.with_role("validator")
        validator = validators[int(handler.attention.luck("validator") * len(validators))]
        yield from handler.send(validator, "assign", f"Validate: {thread.title}", lines, handler.mail.need)


def _weigh_failure(handler: MailHandler, thread: Thread, validation: Piece, verdict: Mail) -> Doing[None]:
    wrong, missing = flagged_in(verdict.body, "wrong"), flagged_in(verdict.body, "missing")
    if len(validation.requests) >= MAX_ROUNDS or not set(wrong + missing) & set(thread.criteria):
        yield from _close(handler, thread, [f"We could not finish {listed(wrong + missing)}."])
        return
    checked = re.match(r"At (\w+),", verdict.body)
    if checked and (yield from handler.steps.take("stale", _has_moved(checked[1], wrong + missing))):
        yield from _ask_for_validation(handler, thread, [f"You checked a stale clone. {_PULL}", ""])
        return
    tastes = _tastes(handler, wrong)
    advice = [_PUSH] * bool(missing) + (tastes or [_TEST] * bool(wrong))
    yield from _send_back(handler, thread, wrong, missing, ["Validation failed.", *advice], quote=False)


def _has_moved(commit: str, criteria: list[str]) -> Doing[bool]:
    """Whether work on any of the criteria has reached origin since the commit."""
    since = (yield from do(Run(f"git fetch -q && git log --oneline {commit}..origin/main"))).output
    return any(f"[{name}]" in since for name in criteria)


def _send_back(
    handler: MailHandler, thread: Thread, wrong: list[str], missing: list[str], lines: list[str], *, quote: bool
) -> Doing[None]:
    for piece in thread.builds:
        flags = [flag_line("wrong", name) for name in dict.fromkeys(wrong) if name in piece.criteria]
        flags += [flag_line("missing", name) for name in missing if name in piece.criteria]
        quoted = thread.quoted([name for name in piece.criteria if name in wrong]) if quote else []
        if flags:
            # Each builder hears only the advice that its own piece calls for.
            unfit = [a for a, names in ((_PUSH, missing), (_TEST, wrong)) if piece.criteria.keys().isdisjoint(names)]
            advice = [line for line in lines if line not in unfit]
            yield from _ask_again(handler, piece, [*advice, "", *flags, *quoted])


def _ask_again(handler: MailHandler, piece: Piece, lines: list[str]) -> Doing[None]:
    subject = with_round(piece.requests[0].subject, len(piece.requests) + 1)
    yield from handler.send(piece.owner, "rework", subject, lines, piece.task)


def _close(handler: MailHandler, thread: Thread, lines: list[str]) -> Doing[None]:
    yield from handler.send("customer", "closed", f"Re: {thread.title}", lines, handler.mail.need)


def _tastes(handler: MailHandler, criteria: Sequence[str]) -> list[str]:
    """What I know of the customer's preferences that bears on these criteria."""
    attention = handler.attention
    rules = {name: attention.preference(handler.bank[name]) for name in criteria if name in handler.bank}
    heeded = (rule for name, rule in rules.items() if rule and attention.obeys(rule.at, "taste", name))
    return list(dict.fromkeys(" ".join(standing_rules(rule.text)) or f"Always: {rule.text}" for rule in heeded))


def _lines(request: Mail) -> list[str]:
    return [line for line in request.body.split("\n") if line.startswith("- ")]


def _after(mail: Mail, batch: Sequence[Mail]) -> Sequence[Mail]:
    return batch[[id(other) for other in batch].index(id(mail)) + 1 :]
