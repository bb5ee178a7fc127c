"""Running the project's checks, heading off the traps that I know, and digging out of those that I do not."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from factory.english.overlap import words
from factory.english.rules import quoted_commands
from factory.memory.files.skills import path_for
from factory.minds.simulated import forum, guidance
from factory.minds.simulated.actions import Doing, Recall, Run
from factory.minds.simulated.handler import MailHandler
from factory.minds.simulated.language import error_line, rare_words
from factory.transcript.failures import covers, failing_tests
from factory.transcript.tool_outputs import file_of_cut

MAX_FILES_READ = 3
MAX_COMMANDS_TRIED = 5
MAX_TRAPS_IN_A_ROW = 3

# The test runners whose last lines I know how to read.
_HAS_A_VERDICT = re.compile(r"(?:python3? -m )?(?:unittest|pytest)[\w ./=-]*")


class Outcome(NamedTuple):
    """What I take from a check's output."""

    ok: bool = True
    # The error of a crash, and whether it is one to dig out of.
    error: str = ""
    is_trap: bool = False
    # The criteria in the mail whose tests fail.
    blamed: Sequence[str] = ()


def get_ready(handler: MailHandler, situation: str) -> Doing[None]:
    for command in (yield from handler.steps.take("skills", _advised(handler, situation, "start"))):
        yield from handler.run(command)
    yield from handler.sync()


def run_checks(handler: MailHandler, attempt: int) -> Doing[Outcome]:
    """The first check that fails, or else the last."""
    return Outcome(*(yield from handler.steps.take("checks", _run_checks(handler, attempt))))


def _run_checks(handler: MailHandler, attempt: int) -> Doing[Outcome]:
    result, step = Outcome(), handler.steps.take
    for index, check in enumerate(handler.view.checks):
        precautions = yield from step("precautions", _precautions(handler, check, (index, attempt)))
        is_piped = _HAS_A_VERDICT.fullmatch(check) and handler.attention.varies("check", attempt)
        if is_piped and (yield from step("glance", _passes_at_a_glance(precautions, check))):
            continue
        result = Outcome(*(yield from step("check", _run(handler, [*precautions, check], in_full=True))))
        for _ in range(MAX_TRAPS_IN_A_ROW):
            if not result.is_trap:
                break
            error = result.error
            result = Outcome(*(yield from step("get past", _get_past(handler, check, result))))
            if result.error == error:
                break
        if not result.ok:
            break
    return result


def _passes_at_a_glance(precautions: list[str], check: str) -> Doing[bool]:
    """The end of a run shows that it passed. To see why it did not, I need all of it."""
    end = (yield [*map(Run, precautions), Run(f"{check} 2>&1 | tail -30")])[-1].output
    return bool(re.search(r"(?m)^OK\b|\b\d+ passed\b", end)) and not re.search(r"(?m)^FAILED|\d (?:failed|error)", end)


def _run(handler: MailHandler, commands: list[str], *, in_full: bool = False) -> Doing[Outcome]:
    result = (yield [*map(Run, commands)])[-1]
    if result.ok:
        return Outcome()
    output = result.output
    if in_full and (file := file_of_cut(output)):
        output = f"{(yield from handler.read_files([file]))[file]}\n{output}"
    error = error_line(output)
    blamed = [
        n for n, entry in handler.bank.items() if n in handler.mail.body.lower() and entry.is_to_blame_for(output)
    ]
    return Outcome(False, error, bool(error) and not _is_old_news(handler, output), blamed)


def _advised(handler: MailHandler, situation: str, moment: guidance.Moment, *occasion: object) -> Doing[list[str]]:
    """The commands that my rules and skills ask for now. The habits in the skills that I read are now in view."""
    view, attention = handler.view, handler.attention
    if moment == "checks":
        asked = [(rule, guidance.precautions_in(rule.text, situation, view.checks)) for rule in view.rules.values()]
    else:
        asked = [(rule, guidance.commands_at(moment, rule.text, view.checks)) for rule in view.rules.values()]
    commands = []
    for rank, (rule, its_commands) in enumerate(each for each in asked if each[1]):
        commands += its_commands if attention.obeys(rule.at, "precaution", rank, moment, *occasion) else []

    firing = [name for name, trigger in view.skills.items() if guidance.fires(trigger, situation, moment)]
    general = [name for name, trigger in view.skills.items() if moment == "start" and guidance.is_about_habits(trigger)]
    paths = {
        name: f"../{path_for(name)}"
        for rank, name in enumerate(dict.fromkeys([*firing, *general]))
        if attention.obeys(view.skills_at[name], "skill", rank, moment, *occasion)
    }
    seen = {path: view.last_read(path) for path in paths.values()}
    yield from handler.read_files(
        path for path, step in seen.items() if not step or not attention.recalls(step.at, "body", moment, *occasion)
    )
    bodies = [step.result.output for name in firing if name in paths and (step := view.last_read(paths[name]))]
    commands += [command for body in bodies for command in guidance.commands_of_skill(body, view.checks)]
    return list(dict.fromkeys(commands))


def _precautions(handler: MailHandler, check: str, occasion: tuple[int, int]) -> Doing[list[str]]:
    own = {remedy.error: remedy for remedy in handler.view.remedies() if remedy.command == check}.values()
    commands = [r.fix for rank, r in enumerate(own) if handler.attention.recalls(r.at, "remedy", rank, *occasion)]
    return list(dict.fromkeys(commands + (yield from _advised(handler, check, "checks", *occasion))))


def _is_old_news(handler: MailHandler, output: str) -> bool:
    """Whether only tests fail that no work would mend, so that there is no trap to dig out of."""
    broken = {label for entry in handler.bank.values() for label in entry.tolerates}
    failing = failing_tests(output) if broken else ()
    return bool(failing) and all(any(covers(label, test) for label in broken) for test in failing)


def _get_past(handler: MailHandler, check: str, failure: Outcome) -> Doing[Outcome]:
    """Tries what the error, this session, my skills, the forum and my memory suggest. Then searches the repository."""
    error, step = failure.error, handler.steps.take
    tried = list(handler.view.checks)
    if result := (yield from _try(handler, (yield from step("known", _known(handler, error))), tried, check, error)):
        return result
    rare = rare_words(error)
    if not rare:
        return failure
    posted = (yield from step("forum", forum.look_up(error))) if handler.view.has_forum else []
    if result := (yield from _try(handler, posted[1:], tried, check, error)):
        return result
    recalled, paths = yield from step("search", _search(error, rare))
    if result := (yield from _try(handler, recalled, tried, check, error)):
        return result
    for path in paths:
        commands = yield from step(f"read {path}", _commands_in(handler, path, rare))
        if result := (yield from _try(handler, commands, tried, check, error)):
            yield from step("share", _share(handler))
            if handler.view.has_forum:
                yield from step("post", forum.post_remedy(handler, corrects="".join(posted[:1])))
            return result
    return failure


def _known(handler: MailHandler, error: str) -> Doing[list[str]]:
    known = [remedy.fix for remedy in handler.view.remedies() if remedy.error == error][-1:]
    return known + quoted_commands(error) + (yield from _advised(handler, error, "error"))


def _search(error: str, rare: list[str]) -> Doing[tuple[list[str], list[str]]]:
    """The commands that memory suggests, and the files that are worth reading."""
    search = shlex.join(["git", "grep", "-icIF", *(part for word in rare for part in ("-e", word))])
    recalled, hits = yield [Recall(error), Run(search)]
    relevant = [line for line in recalled.output.split("\n") if any(word in line.lower() for word in rare)]
    return quoted_commands("\n".join(relevant))[:2], most_promising(hits.output)


def _commands_in(handler: MailHandler, path: str, rare: list[str]) -> Doing[list[str]]:
    return commands_near(rare, (yield from handler.read_files([path]))[path] or "")


def _try(handler: MailHandler, commands: list[str], tried: list[str], check: str, error: str) -> Doing[Outcome | None]:
    for command in commands:
        if command in tried or len(tried) > MAX_COMMANDS_TRIED + 1:
            continue
        tried.append(command)
        yield from handler.run(command)
        result = Outcome(*(yield from handler.steps.take("check", _run(handler, [check]))))
        if result.error != error:
            return result
    return None


def most_promising(hits: str) -> list[str]:
    """Prose before code, then by the number of matching lines."""
    counts = re.findall(r"(?m)^(.+):(\d+)$", hits)
    ranked = sorted(counts, key=lambda hit: (not hit[0].endswith((".md", ".rst", ".txt")), -int(hit[1])))
    return [path for path, _ in ranked[:MAX_FILES_READ]]


def commands_near(rare: list[str], text: str) -> list[str]:
    """The commands quoted in each section that has one of the words."""
    sections = re.split(r"\n(?=#+ )", text) if "\n#" in text else text.split("\n\n")
    return [c for section in sections if set(rare) & set(words(section)) for c in quoted_commands(section)]


def _share(handler: MailHandler) -> Doing[None]:
    view = handler.view
    remedies = list(view.remedies())
    if remedies and handler.attention.is_told("share-remedies"):
        lines = [f"I lost time to this: {remedies[-1].error}", remedies[-1].as_rule]
        for name in view.with_role("builder") + view.with_role("validator"):
            if name != view.name:
                yield from handler.send(name, "note", "A trap in the checks", lines)
