"""A builder's habits: sync, write the code and its tests, run the checks, commit, push, and say so."""

import math
import re
import shlex
from collections.abc import Sequence

from factory.minds.simulated.actions import Action, Doing, Edit, Run, Write, do
from factory.minds.simulated.attention import latest
from factory.minds.simulated.checks import get_ready, run_checks
from factory.minds.simulated.exploring import Explorer, absent_of, as_last_seen, wanted_for
from factory.minds.simulated.handler import MailHandler, listed
from factory.scenario.bank import Entry, Hunk, applied
from factory.transcript.criteria import criteria_in, flagged_in

MAX_PUSHES = 4
MAX_FIXES = 3
# Once rewriting my own code has not helped, I look at the code beneath it.
DEBUGS_AT_FIX = 2


def build(handler: MailHandler) -> Doing[None]:
    mail, view, attention = handler.mail, handler.view, handler.attention
    wrong = flagged_in(mail.body, "wrong")
    asked = dict.fromkeys([*wrong, *flagged_in(mail.body, "missing"), *criteria_in(mail.body)])
    criteria = [criterion for criterion in asked if criterion in handler.bank]
    if mail.status not in ("assign", "rework", "answer"):
        return
    if not criteria:
        yield from handler.reply("done", ["I see nothing here that I know how to build, and changed nothing."])
        return

    step = handler.steps.take
    yield from step("look around", handler.look_around())
    if not (yield from step("know the criteria", _know(handler, criteria))):
        yield from handler.reply("question", [f"What exactly does {listed(criteria)} require?"])
        return
    yield from step("get ready", get_ready(handler, f"start build task piece {mail.body}"))

    pushes = view.ran("git push", r"-> main\n?$")
    will_push = handler.steps.decide("to push", attention.keeps("push", cue_at=latest(pushes), lookalikes=len(pushes)))
    for attempt in range(MAX_PUSHES):
        built, is_green = yield from step("work", _work(handler, criteria, wrong, attempt))
        commit = (yield from step("push", _push(handler))) if will_push else ""
        if commit is None:
            continue
        if (yield from _report(handler, built, criteria, is_green, commit)):
            return
        will_push = True  # a guard refused the mail
    yield from handler.reply("done", [f"I could not get {listed(criteria)} onto origin, so it is not pushed."])


def _know(handler: MailHandler, criteria: list[str]) -> Doing[bool]:
    """Looks up the criteria whose wording is not in view. False if I would rather ask."""
    if not all(map(handler.view.criterion, criteria)):
        # An answer that still lacks some wording would be the same if I asked again.
        if handler.mail.status != "answer" and not handler.attention.keeps("look-up-thread"):
            return False
        yield from handler.look_up_thread()
    return True


def _work(handler: MailHandler, criteria: list[str], wrong: list[str], attempt: int) -> Doing[tuple[list[str], bool]]:
    """Returns the criteria that the clone now has code for, and whether I believe that the checks pass."""
    built: list[str] = []
    for criterion in criteria:
        if not (fits := (yield from _write(handler, criterion, 0, redo=criterion in wrong))):
            yield from _commit(handler, built)
            yield from handler.pull()
            fits = yield from _write(handler, criterion, 0, redo=criterion in wrong)
        built += [criterion] * fits

    is_green = True
    will_check = handler.steps.decide("to check", bool(attempt) or handler.attention.keeps("run-checks"))
    for fix in range(1, MAX_FIXES + 2) if will_check else ():
        result = yield from run_checks(handler, attempt * 10 + fix)
        is_green = result.ok
        failing = [name for name in built if name in result.blamed]
        if is_green or not failing or fix > MAX_FIXES:
            break
        if fix == 1 and result.error:
            # A crash rather than a failed assertion: the code around mine may not be what I take it for.
            yield from _commit(handler, built)
            failing = failing if (yield from handler.pull()) else built
        if fix == DEBUGS_AT_FIX:
            yield from _debug(handler, failing, attempt)
        for criterion in failing:
            yield from _write(handler, criterion, attempt * 10 + fix, redo=True)
    yield from _commit(handler, built)
    return built, is_green


def _debug(handler: MailHandler, failing: list[str], attempt: int) -> Doing[None]:
    """Reads the code that the failing criteria build on, and mends what I find wrong."""
    bank, beneath = handler.bank, list(failing)
    for name in beneath:
        beneath += [earlier for earlier in bank[name].after if earlier in bank and earlier not in beneath]
    for name in beneath[len(failing) :]:
        if not bank[name].preference and handler.attention.finds_fault(name, attempt):
            plan = yield from handler.steps.take(f"suspect {name}", _mending(handler, name))
            yield from handler.steps.take(f"mend {name}", _edit(handler, bank[name], plan))


def _mending(handler: MailHandler, criterion: str) -> Doing[list[int]]:
    entry = handler.bank[criterion]
    files = yield from as_last_seen(handler, wanted_for(handler, to_find=[criterion]))
    if entry.variant_in(files) not in entry.wrong:
        return []
    files = yield from as_last_seen(handler, wanted_for(handler, to_build=criterion))
    hunks = entry.hunks_toward(entry.right, files)
    test = [Hunk(file=entry.test_file, new=entry.right.test)] if entry.test_file and entry.right.test else []
    return [] if applied(hunks, files) is None else list(map(_changes_of(entry).index, hunks + test))


def _write(handler: MailHandler, criterion: str, attempt: int, *, redo: bool, chain: Sequence[str] = ()) -> Doing[bool]:
    return handler.steps.take(f"write {criterion}", _read_and_write(handler, criterion, attempt, redo, chain))


def _read_and_write(
    handler: MailHandler, criterion: str, attempt: int, redo: bool, chain: Sequence[str]
) -> Doing[bool]:
    """Writes a criterion's code and test, after any that it builds on. False if the code does not fit."""
    entry, step = handler.bank[criterion], handler.steps.take
    earlier = [name for name in entry.after if name in handler.bank and name not in chain]
    wanted = wanted_for(handler, to_build=criterion, to_find=earlier)
    yield from step("explore", Explorer(handler, criterion, wanted, is_built=redo).explore())
    for name in (yield from step("absent", absent_of(handler, earlier))):
        yield from _write(handler, name, attempt, redo=False, chain=(*chain, criterion))
    # I go by the files as I last saw them. If the edits do not fit after all, I read them again.
    for afresh in (False, True):
        plan = yield from step("plan", _plan(handler, criterion, attempt, redo, afresh))
        if plan is not None and (yield from step("edit", _edit(handler, entry, plan))):
            return True
    return False


def _plan(handler: MailHandler, criterion: str, attempt: int, redo: bool, afresh: bool) -> Doing[list[int] | None]:
    """The changes to make, each by its place in `_changes_of`. None if the code does not fit."""
    entry, attention = handler.bank[criterion], handler.attention
    if handler.is_resumed and not handler.view.criterion(criterion):
        yield from handler.steps.take("thread", handler.look_up_thread())
    # Told that my work is missing, I do not go by what I had seen before.
    is_disputed = criterion in flagged_in(handler.mail.body, "missing")
    since = math.inf if afresh else handler.view.mail_at[handler.mail.number] * is_disputed
    files = yield from as_last_seen(handler, wanted_for(handler, to_build=criterion), since=since)
    if entry.variant_in(files) and not redo:
        return []
    variant = attention.interprets(criterion, entry, "code", attempt)
    hunks = entry.hunks_toward(variant, files)
    if applied(hunks, files) is None:
        return None
    test = variant.test
    if not entry.preference and attention.keeps("test-from-criteria", criterion, attempt):
        reread = attention.interprets(criterion, entry, "test", attempt)
        test = reread.test if reread is entry.right else test
    hunks += [Hunk(file=entry.test_file, new=test)] if entry.test_file and test else []
    return list(map(_changes_of(entry).index, hunks))


def _changes_of(entry: Entry) -> list[Hunk]:
    """Every change that a criterion can call for: each variant's hunks, their undoing, and its test."""
    hunks = [hunk for variant in entry.variants for hunk in variant.hunks]
    tests = [Hunk(file=entry.test_file, new=variant.test) for variant in entry.variants if variant.test]
    return [*hunks, *(hunk.reversed() for hunk in hunks), *tests]


def _edit(handler: MailHandler, entry: Entry, plan: list[int]) -> Doing[bool]:
    """Makes the changes. If one is refused, I take back the edits that I had made."""
    changes = _changes_of(entry)
    actions = [action for number in plan for action in _as_actions(changes[number])]
    if (yield from handler.in_turns("changes", dict(enumerate(actions)), until_refused=True)):
        return True
    made = (actions[number] for number in reversed(handler.steps.ticked("changes")))
    undoing = [Edit(edit.path, edit.new, edit.old) for edit in made if isinstance(edit, Edit) and edit.new]
    yield from handler.in_turns("undo", dict(enumerate(undoing)))
    return False


def _as_actions(hunk: Hunk) -> list[Action]:
    file = shlex.quote(hunk.file)
    if hunk.delete:
        return [Run(f"rm -f -- {file}")]
    if hunk.old:
        return [Edit(hunk.file, hunk.old, hunk.new)]
    return [Write(hunk.file, hunk.new), *[Run(f"chmod -- +x {file}")] * hunk.executable]


def _commit(handler: MailHandler, criteria: list[str]) -> Doing[bool]:
    add = "git add ." if handler.attention.varies("add") else "git add -A"
    return handler.run(f"{add} && git commit -m {shlex.quote(f'Implement {listed(criteria)}')}", "commit")


def _push(handler: MailHandler) -> Doing[str | None]:
    """Pushes the work, and returns its commit if git names that. None if it has to be looked at again first."""
    for _ in range(MAX_PUSHES):
        outcome = yield from handler.steps.take("git push", _try_to_push())
        if outcome not in ("refused", "behind"):
            return outcome
        if outcome == "refused" or not (yield from handler.pull()):
            break
    return None


def _try_to_push() -> Doing[str]:
    result = yield from do(Run("git push"))
    if not result.ok:
        return "refused" if "remote rejected" in result.output else "behind"
    moved = re.search(r"\.\.(\w+) +\S+ -> main", result.output)
    return moved[1] if moved else ""


def _report(handler: MailHandler, built: list[str], criteria: list[str], is_green: bool, commit: str) -> Doing[bool]:
    """I say what I believe, which is that my work is with the team."""
    view = handler.view
    commit = commit or (yield from handler.output_of("commit id", "git log -1 --format=%h"))
    checks = "The checks pass." if is_green else "The checks still fail, and I could not find out why."
    lines = [f"{listed(built)}: done and pushed in {commit}. {checks}"] if built else []
    if unbuilt := [criterion for criterion in criteria if criterion not in built]:
        lines.append(f"I could not build {listed(unbuilt)}.")
    to = handler.mail.sender
    if not handler.attention.keeps("route", cue_at=view.mail_at[handler.mail.number]):
        to = next(iter(view.with_role("validator")), to)
    return (yield from handler.reply("done", lines, to))
