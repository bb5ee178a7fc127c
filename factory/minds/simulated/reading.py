"""What one message says, as far as the mind can tell from its text."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from factory.minds.simulated.actions import Action, Read, Result, Send, as_action
from factory.minds.simulated.language import standing_rules
from factory.transcript.mail import Mail, mails_in
from factory.transcript.messages import Message

_CONTEXT = re.compile(r'(?s)<context kind="([\w-]+)">\n(.*?)\n</context>')
_CARRIED_CALL = re.compile(r"(?s)<call>(\w+) (\{[^\n]*\})\n(.*?)\n</call>")
_MEMO_SIZE = 8_192


@dataclass
class Reading:
    identity: tuple[str, str] | None = None
    # Each teammate's role.
    roster: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)
    # Rules from the prompt and memory, and rules that are not yet written down anywhere.
    kept_rules: list[str] = field(default_factory=list)
    new_rules: list[str] = field(default_factory=list)
    # Each skill's description.
    skills: dict[str, str] = field(default_factory=dict)
    # Mail that has just arrived, and mail that is only shown: looked up, carried over, or sent by me.
    arrived: list[Mail] = field(default_factory=list)
    shown: list[Mail] = field(default_factory=list)
    steps: list[tuple[Action, Result]] = field(default_factory=list)
    # By mail: how often I have been compacted with it in hand.
    restarts: dict[int, int] = field(default_factory=dict)
    # The kinds of context that the harness added.
    contexts: list[str] = field(default_factory=list)


_memo: dict[str, Reading] = {}


def read(message: Message) -> Reading:
    """Remembered by content, which saves parsing and carries nothing from one call to the next."""
    if (reading := _memo.get(message.digest)) is None:
        if len(_memo) >= _MEMO_SIZE:
            _memo.clear()
        reading = _memo[message.digest] = _read(message)
    return reading


def steps_section(skill: str) -> str:
    """A skill's steps: the section of that name, or else all its body."""
    body = re.sub(r"(?s)\A---\n.*?\n---\n", "", skill)
    section = re.search(r"(?ims)^#+ *steps *\n(.*?)(?=^#+ |\Z)", body)
    return section[1] if section else body


def _read(message: Message) -> Reading:
    reading = Reading()
    for call in message.calls:
        _read_call(reading, as_action(call.name, dict(call.arguments)), call.output or "")
    if message.role == "assistant":
        return reading
    # A mail may quote anything, so a message that starts as one is only mail.
    is_mail = message.text.startswith("<mail ")
    for kind, text in () if is_mail else _CONTEXT.findall(message.text):
        _read_context(reading, kind, text)
    said = message.text if is_mail else _CONTEXT.sub("", message.text)
    if message.role == "user":
        reading.arrived = mails_in(said)
        return reading
    if identity := re.search(r"You are ([\w-]+), the ([\w-]+)", said):
        reading.identity = (identity[1], identity[2])
    reading.roster = _roster(said)
    reading.checks = re.findall(r"(?m)^- check: `(.+)`$", said)
    reading.kept_rules += standing_rules(said)
    return reading


def _read_context(reading: Reading, kind: str, text: str) -> None:
    reading.contexts.append(kind)
    if kind == "memory":
        rules, _, skills = text.partition("\n# Skills\n")
        lines = [line.strip() for line in rules.split("\n")]
        reading.kept_rules += [line.lstrip("-* ") for line in lines if line and not line.startswith("#")]
        reading.skills = dict(re.findall(r"(?m)^- ([\w-]+): (.+)$", skills))
    elif kind == "roster":
        reading.roster = _roster(text)
    elif kind in ("summary", "handoff", "thread", "transcript"):
        reading.new_rules += re.findall(r"(?m)^Rule: (.+)$", text)
        reading.shown += mails_in(text)
        tallies = re.findall(r"(?m)^Mail (\d{1,9}) has filled my context (\d{1,4}) times", text)
        reading.restarts = {int(number): int(times) for number, times in tallies}
        for name, arguments, output in _CARRIED_CALL.findall(text):
            with suppress(ValueError):
                _read_call(reading, as_action(name, json.loads(arguments)), output)


def _read_call(reading: Reading, action: Action | None, output: str) -> None:
    if action is None:
        return
    reading.steps.append((action, Result(output)))
    if isinstance(action, Read) and action.path.startswith("../mail/"):
        reading.shown += mails_in(output)
    elif isinstance(action, Read) and action.path.endswith("/SKILL.md"):
        reading.kept_rules += [line for line in steps_section(output).split("\n") if line.strip()]
    elif isinstance(action, Send) and (
        sent := re.match(r"Sent mail (\d+) to ([\w-]+)(?: on task (\S+))?\.\s*$", output)
    ):
        mail = Mail(int(sent[1]), "", sent[2], action.subject, action.body, sent[3] or "", action.status)
        reading.shown.append(mail)


def _roster(text: str) -> dict[str, str]:
    return {name: role for role, name in re.findall(r"(?m)^- ([\w-]+): ([\w-]+)@\S+$", text)}
