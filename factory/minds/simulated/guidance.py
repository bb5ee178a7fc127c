"""What the mind makes of a rule or a skill: the habits that it names, and the commands to run, with their moment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from factory.english.habits import habits_named
from factory.english.markdown import rules_in
from factory.english.overlap import overlaps
from factory.english.rules import commands_asked
from factory.memory.files.skills import command_of, error_of, instructions_in
from factory.scenario.bank import Bank

Moment = Literal["start", "checks", "error"]

# How people name each moment when they do not quote a command or an error.
_NAMED: dict[Moment, re.Pattern[str]] = {
    "start": re.compile(
        r"(?i)\b(?:start|begin)\w*(?: \w+){0,3} (?:task|work|job|piece|session)|\byou (?:start|begin)\b"
    ),
    "checks": re.compile(
        r"(?i)\b(?:before|prior to|about to|when(?:ever)?|for|how to)(?: \w+){0,4} (?:test|check|lint|commit|suite)"
    ),
    "error": re.compile(
        r"(?i)\b(?:tests?|checks?|suite|build|lint\w*)(?: \w+){0,2} (?:fail|refus|crash|break|won.t|error)"
    ),
}
# These have habits of their own, which know when their time is.
_HABITUAL = re.compile(r"git (?:pull|push|fetch|merge|rebase|commit|log|add)\b")
_PLACEHOLDER = re.compile(r"<[\w -]+>")


@dataclass(frozen=True)
class Guidance:
    habits: Mapping[str, bool]
    commands: Sequence[str]
    # When the commands are run, in words.
    moments: Sequence[str]
    # The criteria whose preference it states.
    preferences: Sequence[str]

    @property
    def is_understood(self) -> bool:
        return bool(self.habits or self.preferences or (self.commands and self.moments))


def of_rule(rule: str, checks: Sequence[str], bank: Bank) -> Guidance:
    by_moment = {f"before `{check}`": precautions_in(rule, check, checks) for check in checks}
    by_moment["at the start of a task"] = commands_at("start", rule, checks)
    by_moment["when a check crashes"] = commands_at("error", rule, checks)
    return Guidance(
        habits_named(rule),
        list(dict.fromkeys(command for commands in by_moment.values() for command in commands)),
        [moment for moment, commands in by_moment.items() if commands],
        [name for name, entry in bank.items() if overlaps(entry.preference, rule)],
    )


def of_skill(trigger: str, markdown: str, checks: Sequence[str], bank: Bank, situations: Mapping[str, str]) -> Guidance:
    """`situations` are the tasks and errors that the scenario holds, each under the words for its moment."""
    rules = [of_rule(rule, checks, bank) for rule in rules_of_skill(markdown)]
    moments = [f"before `{check}`" for check in checks if fires(trigger, check, "checks")]
    moments += ["at the start of a task"] * fires(trigger, "", "start")
    moments += ["when a check crashes"] * bool(fires(trigger, "", "error") or error_of(trigger))
    moments += [moment for moment, situation in situations.items() if fires(trigger, situation)]
    is_opened = bool(moments) or is_about_habits(trigger)
    return Guidance(
        {name: is_asked for rule in rules if is_opened for name, is_asked in rule.habits.items()},
        commands_of_skill(markdown, checks),
        list(dict.fromkeys(moments)),
        [name for rule in rules if is_opened for name in rule.preferences],
    )


@lru_cache(maxsize=4096)
def fires(trigger: str, situation: str, moment: Moment | None = None) -> bool:
    """Whether one of a trigger's alternatives fits the situation, or names the moment in a person's words."""
    if moment and not command_of(trigger) and _NAMED[moment].search(trigger):
        return True
    return any(overlaps(clause, situation) for clause in re.split(r",? or (?:when|if)\b|[;.] ", trigger))


@lru_cache(maxsize=1024)
def is_about_habits(trigger: str) -> bool:
    """Whether a skill is for a part of every task, so that it is worth reading at the start."""
    parts = r"task|work|job|piece|mail|report|finish|done|review|validat|push|pull|git|commit|team|customer|always"
    return not command_of(trigger) and bool(re.search(rf"(?i)\b(?:{parts})", trigger))


def precautions_in(rule: str, check: str, checks: Sequence[str]) -> list[str]:
    """The commands that a rule asks for before a check. One that names no check means the first."""
    if f"`{check}`" in rule:
        return _runnable(rule, checks)
    names_another = any(f"`{other}`" in rule for other in checks)
    return commands_at("checks", rule, checks) if check == checks[0] and not names_another else []


def commands_at(moment: Moment, rule: str, checks: Sequence[str]) -> list[str]:
    if "`" not in rule or not _NAMED[moment].search(rule):
        return []
    return [command for command in _runnable(rule, checks) if not _HABITUAL.match(command)]


@lru_cache(maxsize=1024)
def rules_of_skill(markdown: str) -> list[str]:
    return rules_in(instructions_in(markdown))


def commands_of_skill(markdown: str, checks: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(command for rule in rules_of_skill(markdown) for command in _runnable(rule, checks)))


def _runnable(text: str, checks: Sequence[str]) -> list[str]:
    return [command for command in commands_asked(text) if command not in checks and not _PLACEHOLDER.search(command)]
