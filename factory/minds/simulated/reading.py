"""What one message says, as far as the mind can tell from its text."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from factory.english.markdown import prose_in
from factory.english.rules import standing_rules
from factory.minds.simulated import looks
from factory.minds.simulated.actions import Action, Read, Result, Send, as_action
from factory.minds.simulated.guidance import rules_of_skill
from factory.transcript import carried, prompts
from factory.transcript.mail import Mail, is_a_mail, mails_in
from factory.transcript.messages import Message, ToolCall, split_contexts
from factory.transcript.tool_outputs import is_masked, receipt_in

_MEMO_SIZE = 8_192


@dataclass
class Reading:
    identity: tuple[str, str] | None = None
    # Each teammate's role.
    roster: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)
    has_forum: bool = False
    # Rules from the prompt and memory, and rules that are not yet written down anywhere.
    kept_rules: list[str] = field(default_factory=list)
    new_rules: list[str] = field(default_factory=list)
    # Each skill's description.
    skills: dict[str, str] = field(default_factory=dict)
    # Mail that has just arrived, and mail that is only shown: looked up, carried over, or sent by me.
    arrived: list[Mail] = field(default_factory=list)
    shown: list[Mail] = field(default_factory=list)
    steps: list[tuple[Action, Result]] = field(default_factory=list)
    # Files that I have read and words that I have searched for, where only a note or my own call is left of that.
    files_met: list[str] = field(default_factory=list)
    words_met: list[str] = field(default_factory=list)
    retired_rules: list[str] = field(default_factory=list)
    retired_skills: list[str] = field(default_factory=list)
    # What I wrote to stand in for an earlier context.
    summary: str = ""
    # The kinds of context that the harness added.
    contexts: list[str] = field(default_factory=list)


_memo: dict[str, Reading] = {}


def read(message: Message) -> Reading:
    """A message's reading. It is remembered by content, which carries nothing from one call to the next."""
    if (reading := _memo.get(message.digest)) is None:
        if len(_memo) >= _MEMO_SIZE:
            _memo.clear()
        reading = _memo[message.digest] = _read(message)
    return reading


def _read(message: Message) -> Reading:
    reading = Reading()
    for call in message.calls:
        _read_call(reading, call)
    if message.role == "assistant":
        return reading
    # A mail may quote anything, so a message that starts as one is only mail.
    is_mail = is_a_mail(message.text)
    said, contexts = (message.text, []) if is_mail else split_contexts(message.text)
    for context in contexts:
        _read_context(reading, context.kind, context.text)
    if message.role == "user":
        reading.arrived = mails_in(said)
        return reading
    reading.identity = prompts.identity_in(said)
    reading.roster = prompts.roster_in(said)
    reading.checks = prompts.checks_in(said)
    reading.has_forum = "read_forum" in said
    reading.kept_rules += _standing_in(said)
    return reading


@lru_cache(maxsize=64)
def _standing_in(system: str) -> list[str]:
    return standing_rules("\n".join(prose_in(system)))


def _read_context(reading: Reading, kind: str, text: str) -> None:
    reading.contexts.append(kind)
    if kind in ("memory", "lessons"):
        reading.kept_rules += prompts.rules_in(text)
        reading.skills = prompts.split_at_skills(text)[1]
    elif kind == "retired":
        reading.retired_rules, reading.retired_skills = prompts.retired_in(text)
    elif kind == "roster":
        reading.roster = prompts.roster_in(text)
    elif kind in ("summary", "handover", "handoff", "thread", "transcript"):
        reading.new_rules += carried.rules_in(text)
        reading.shown += mails_in(text)
        reading.files_met += looks.files_in(text)
        reading.summary = text if kind in ("summary", "handover") else reading.summary
        for call in carried.calls_in(text):
            _read_call(reading, call)


def _read_call(reading: Reading, call: ToolCall) -> None:
    action, output = as_action(call.name, dict(call.arguments)), call.output or ""
    if action is None:
        return
    if is_masked(output):
        reading.files_met += filter(None, [looks.file_of(action)])
        reading.words_met += filter(None, [looks.word_of(action)])
        return
    reading.steps.append((action, Result(output)))
    if isinstance(action, Read) and action.path.startswith("../mail/"):
        reading.shown += mails_in(output)
    elif isinstance(action, Read) and action.path.endswith("/SKILL.md"):
        reading.kept_rules += rules_of_skill(output)
    elif isinstance(action, Send) and (sent := receipt_in(output)):
        reading.shown.append(replace(sent, subject=action.subject, body=action.body, status=action.status))
