"""What I write down when asked: a summary, a handoff note, or lessons. Each holds only what I have in view."""

import math
from dataclasses import replace
from typing import Any

from factory.memory.files.skills import error_of, path_for, step_for, trigger_for
from factory.minds.simulated.attention import Attention
from factory.minds.simulated.guidance import commands_of_skill, fires
from factory.minds.simulated.looks import files_line
from factory.minds.simulated.view import Remedy, View
from factory.transcript.carried import rule_line
from factory.transcript.mail import CUSTOMER
from factory.transcript.messages import estimate_tokens

_HEADING = "Where things stand:"


def summary(view: View, attention: Attention, progress: str, need_in_hand: str, max_tokens: int | None) -> str:
    """Over its limit, a summary leaves out the files, the rules that are written down, and the oldest threads."""
    files = _files(view, attention)
    kept = [rule for rank, rule in enumerate(view.rules) if attention.summarises_rule(rank)]
    remedies = {remedy.error: remedy.as_rule for remedy in view.remedies()}.values()
    kept += [rule for rank, rule in enumerate(remedies) if rule not in kept and attention.summarises("remedy", rank)]
    threads = {need: _gist(view, need) for need in _threads(view, attention) if need != need_in_hand}
    needed = [progress, _HEADING, *([_gist(view, need_in_hand)] if need_in_hand else [])]

    def text() -> str:
        return "\n".join([*map(rule_line, kept), *files, *needed, *threads.values()])

    if estimate_tokens(text()) > (max_tokens or math.inf):
        files = []
    if estimate_tokens(text()) > (max_tokens or math.inf):
        kept = [rule for rule in kept if rule not in view.rules or not view.rules[rule].is_written_down]
    while threads and estimate_tokens(text()) > (max_tokens or math.inf):
        del threads[next(iter(threads))]
    return text()


def handoff(view: View, attention: Attention) -> str:
    return "\n".join([*_files(view, attention), _HEADING, *(_gist(view, need) for need in _threads(view, attention))])


def _files(view: View, attention: Attention) -> list[str]:
    paths = [path for path in view.files.paths if attention.summarises("file", path)]
    return [files_line(paths)] if paths else []


def _threads(view: View, attention: Attention) -> list[str]:
    """The recent needs that I do not know to be closed, and think to mention."""
    recent = list(dict.fromkeys(mail.need for _, mail in sorted(view.mails.items())))[-3:]
    return [n for n in recent if n and view.thread(n)[-1].status != "closed" and attention.summarises("thread", n)]


def _gist(view: View, need: str) -> str:
    """A thread cut down to its lists and first lines, without the verdicts and reports that later ones replace."""
    thread = view.thread(need)
    latest = {(mail.task, mail.sender): mail for mail in thread}
    gists = []
    for mail in thread:
        is_replaced = mail is not latest[mail.task, mail.sender] and mail.sender != CUSTOMER
        if not is_replaced or mail.status in ("assign", "rework", "answer", "closed"):
            first, *rest = mail.body.split("\n")
            listed = [] if is_replaced and mail.status != "assign" else [line for line in rest if line.startswith("- ")]
            gists.append(replace(mail, body="\n".join([first, *listed])).render())
    return "\n".join(gists)


def lessons(view: View, attention: Attention) -> dict[str, Any]:
    """The arguments of `remember`."""
    noticed = [(rule.text, rule.at) for rule in view.rules.values() if not rule.is_written_down]
    remedies = {remedy.error: remedy for remedy in view.remedies()}.values()
    kept = {
        "rules": [text for rank, (text, at) in enumerate(noticed) if attention.recalls(at, "lesson", rank)],
        "skills": [
            {
                "trigger": trigger_for(remedy.command, remedy.error),
                "steps": [step_for(remedy.fix), step_for(remedy.command)],
            }
            for rank, remedy in enumerate(remedies)
            if attention.recalls(remedy.at, "skill", rank)
        ],
    }
    failures = [(name, remedy) for remedy in view.remedies() for name in view.skills if _failed(view, name, remedy)]
    failed = [name for rank, (name, remedy) in enumerate(failures) if attention.recalls(remedy.at, "failure", rank)]
    return kept | ({"retire": list(dict.fromkeys(failed))} if failed else {})


def _failed(view: View, skill: str, remedy: Remedy) -> bool:
    """Whether I followed a skill and still met the error that it is for, or it undid the command that was needed."""
    seen, ran = view.last_read(f"../{path_for(skill)}"), list(remedy.precautions)
    steps = commands_of_skill(seen.result.output, view.checks) if seen else []
    if not steps or not set(steps) <= set(ran) or remedy.fix in steps:
        return False
    if remedy.fix in ran:
        return ran.index(remedy.fix) < max(map(ran.index, steps))
    return fires(error_of(view.skills[skill]), remedy.error)
