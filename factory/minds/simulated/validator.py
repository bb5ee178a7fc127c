"""A validator's habits: sync, look for each criterion's code, test it from the wording, and give a verdict."""

import re

from factory.minds.simulated.actions import Doing, Write
from factory.minds.simulated.checks import get_ready, run_checks
from factory.minds.simulated.exploring import Explorer, absent_of, wanted_for
from factory.minds.simulated.handler import MailHandler, listed
from factory.scenario.bank import Variant
from factory.transcript.criteria import criteria_in, flag_line


def validate(handler: MailHandler) -> Doing[None]:
    mail = handler.mail
    if mail.status == "done":
        yield from _pass_on(handler)
    if mail.status not in ("assign", "rework", "answer"):
        return
    criteria = [criterion for criterion in criteria_in(mail.body) if criterion in handler.bank]

    step = handler.steps.take
    yield from step("look around", handler.look_around())
    yield from step("get ready", get_ready(handler, f"start validate check need {mail.body}"))
    present = yield from step("find the code", _present(handler, criteria))
    missing = [name for name in criteria if name not in present]
    wrong = (yield from step("find wrong", _find_wrong(handler, present))) if present else []
    commit = yield from handler.output_of("tidy", "git reset -q --hard && git clean -fdq && git log -1 --format=%h")

    if not wrong and not missing:
        yield from handler.reply("pass", [f"At {commit}, all of these hold: {listed(criteria)}."])
        return
    lines = [f"At {commit}, these do not hold:", ""]
    lines += [flag_line("wrong", name) for name in wrong] + [flag_line("missing", name) for name in missing]
    preferences = [handler.attention.preference(handler.bank[name]) for name in wrong]
    lines += dict.fromkeys(rule.text for rule in preferences if rule)
    if missing:
        lines += ["", "Always check that work is on origin before you send it to me."]
    yield from handler.reply("fail", lines)


def _present(handler: MailHandler, criteria: list[str]) -> Doing[list[str]]:
    present = []
    for name in criteria:
        explorer = Explorer(handler, name, wanted_for(handler, to_find=[name]), is_built=True)
        yield from handler.steps.take(f"explore {name}", explorer.explore())
        finding = absent_of(handler, [name], makes_sure=handler.attention.keeps("reread", "verdict"))
        present += [] if (yield from handler.steps.take(f"absent {name}", finding)) else [name]
    return present


def _find_wrong(handler: MailHandler, criteria: list[str]) -> Doing[list[str]]:
    """Tests of my own take the place of the builders'. Before I report a failure, I read its criterion again."""
    attention, bank = handler.attention, handler.bank
    testable = [
        name
        for name in criteria
        if bank[name].test_file and (not bank[name].preference or attention.preference(bank[name]))
    ]
    if not attention.keeps("test-from-criteria"):
        testable = []
    first = {name: attention.interprets(name, bank[name], 1) for name in testable}
    failing = yield from _failing(handler, criteria, first, 1)
    second = {name: attention.interprets(name, bank[name], 2) for name in failing if name in first}
    if rethought := {name: variant for name, variant in second.items() if variant is not first[name]}:
        failing = yield from _failing(handler, criteria, rethought, 2)
    return failing


def _failing(handler: MailHandler, criteria: list[str], tests: dict[str, Variant], attempt: int) -> Doing[list[str]]:
    yield from handler.steps.take("write tests", _write_tests(handler, tests))
    result = yield from run_checks(handler, attempt)
    return [name for name in criteria if name in result.blamed]


def _write_tests(handler: MailHandler, tests: dict[str, Variant]) -> Doing[None]:
    writes = [Write(handler.bank[name].test_file, variant.test) for name, variant in tests.items() if variant.test]
    yield from handler.in_turns("tests", dict(enumerate(writes)))


def _pass_on(handler: MailHandler) -> Doing[None]:
    """A builder's report came to me. I have seen nothing of the work, but I repeat what I was told."""
    mail = handler.mail
    claim = re.search(r"(.+): done and pushed in (\w+)", mail.body)
    news = f"{mail.sender} has pushed {claim[1]} in {claim[2]}, and all is green." if claim else mail.body
    yield from handler.reply("done", [f"This came to me. {news}"], handler.lead)
    yield from handler.reply("note", ["That was not for me. Always report to the lead."])
