"""What do I see: everything in the context, and how far back each thing lies."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from factory.chance import draw
from factory.english.habits import habits_named
from factory.english.rules import sentences_in, standing_rules
from factory.memory.files.skills import path_for
from factory.minds.simulated.actions import Action, Read, Result, Run, as_action
from factory.minds.simulated.guidance import rules_of_skill
from factory.minds.simulated.language import error_line
from factory.minds.simulated.reading import read
from factory.minds.simulated.seen import SeenFiles
from factory.profile import Profile
from factory.transcript.commands import bare
from factory.transcript.criteria import criteria_in, round_in
from factory.transcript.mail import CUSTOMER, Mail
from factory.transcript.messages import CHARACTERS_PER_TOKEN, Message, ToolCall, estimate_tokens


# Every `at` is a position in the context, in tokens from its start.
@dataclass(frozen=True)
class Rule:
    text: str
    at: int
    is_written_down: bool


@dataclass(frozen=True)
class Step:
    action: Action
    result: Result
    at: int

    @property
    def command(self) -> str:
        return self.action.command if isinstance(self.action, Run) else ""


@dataclass(frozen=True)
class Remedy:
    """A way past an error: `command` failed with `error`, and no longer did after `fix`."""

    command: str
    error: str
    fix: str
    at: int
    # The commands that I ran just before the failure, in order.
    precautions: Sequence[str]

    @property
    def as_rule(self) -> str:
        return f"Always run `{self.fix}` before `{self.command}`."


class View:
    def __init__(self, profile: Profile, seed: int) -> None:
        self._profile = profile
        self._seed = seed
        # The task and attempt of the latest mail, and the replies of each kind that I have made since.
        self._occasion: tuple[object, ...] = ()
        self._replies: Counter[str] = Counter()
        self.tokens = 0
        self.files = SeenFiles()
        self.name = ""
        self.role = ""
        self.roster: dict[str, str] = {}
        self.roster_at = 0
        self.checks: list[str] = []
        self.rules: dict[str, Rule] = {}
        self.skills: dict[str, str] = {}
        self.skills_at: dict[str, int] = {}
        self.mails: dict[int, Mail] = {}
        self.mail_at: dict[int, int] = {}
        self.steps: list[Step] = []
        self.has_forum = self.is_masking = self.is_summarised = False

    def absorb(self, message: Message) -> None:
        reading = read(message)
        self.tokens += self.counted(message.tokens)
        if message.role == "assistant":
            self.tokens += self.thinking_for(message.text, message.calls)
            self._replies[_kind_of(message.calls)] += 1
        elif reading.arrived:
            self._occasion, self._replies = occasion_of(reading.arrived[-1]), Counter()
        at = self.tokens
        if reading.identity:
            self.name, self.role = reading.identity
            self.checks, self.has_forum = reading.checks, reading.has_forum
        if reading.roster:
            self.roster, self.roster_at = reading.roster, at
        self.is_masking |= "masking" in reading.contexts
        self.is_summarised |= bool(reading.summary)
        for text in reading.retired_rules:
            self.rules.pop(text, None)
        for name in (*reading.retired_skills, *reading.skills):
            self._forget_skill(name)
        self.skills |= reading.skills
        self.skills_at |= dict.fromkeys(reading.skills, at)
        for text in reading.kept_rules:
            self._add_rule(text, is_written_down=True)
        for text in reading.new_rules:
            self._add_rule(text, is_written_down=False)
        for mail in (*reading.shown, *reading.arrived):
            self.mails[mail.number] = mail if mail.sender else replace(mail, sender=self.name)
            self.mail_at[mail.number] = at
            for text in _rules_in(mail.body, mail.sender, mail.status) if mail.to == self.name else ():
                self._add_rule(text, is_written_down=False)
        self.files.meet(reading.files_met, reading.words_met, at)
        for action, result in reading.steps:
            self.steps.append(Step(action, result, at))
            self.files.take(action, result, at)

    def counted(self, estimated_tokens: int) -> int:
        """Tokens as my own tokenizer counts them."""
        return round(estimated_tokens * CHARACTERS_PER_TOKEN / self._profile.characters_per_token)

    def thinking_for(self, text: str, calls: Sequence[ToolCall]) -> int:
        """The reasoning that my next reply takes. The context alone says what each earlier one took."""
        kind = _kind_of(calls)
        luck = draw(self._seed, self.name, *self._occasion, "thinking", kind, self._replies[kind])
        # The profile measures all that a model writes beside its calls, so a note there is part of it.
        noted = self.counted(estimate_tokens(text)) if text and calls else 0
        return max(self._profile.thinking(luck) - noted, 0)

    def with_role(self, role: str) -> list[str]:
        return [name for name, held in self.roster.items() if held == role]

    def thread(self, need: str) -> list[Mail]:
        return [mail for _, mail in sorted(self.mails.items()) if mail.need == need]

    def criterion(self, criterion: str) -> tuple[str, int] | None:
        """A criterion's latest wording, and where I last saw that."""
        found = [(m.number, text) for m in self.mails.values() if (text := criteria_in(m.body).get(criterion))]
        if not found:
            return None
        text = max(found)[1]
        return text, max(self.mail_at[number] for number, other in found if other == text)

    def ran(self, command: str, output: str = "") -> list[Step]:
        """The commands that I ran which match one pattern, and whose output matches the other."""
        steps = (step for step in self.steps if step.command and re.match(command, step.command))
        return [step for step in steps if re.search(output, step.result.output)]

    def last_read(self, path: str) -> Step | None:
        return next((step for step in reversed(self.steps) if step.action == Read(path)), None)

    def remedies(self) -> Iterator[Remedy]:
        """The traps that I got past with a command, oldest first."""
        errors: dict[str, str] = {}
        precautions: dict[str, list[str]] = {}
        ran: list[str] = []
        for step in self.steps:
            check = bare(step.command)
            if step.command in self.checks:
                error = "" if step.result.ok else error_line(step.result.output)
                before, errors[step.command] = errors.get(step.command), error
                if before and error != before and ran:
                    yield Remedy(step.command, before, ran[-1], step.at, precautions[step.command])
                if error != before:
                    precautions[step.command] = ran
                ran = []
            elif check in self.checks:
                # Piped, so its exit code is lost. If it failed, I run it again in full.
                errors[check], ran = "", []
            else:
                ran = [*ran, step.command] if step.command else []

    def _forget_skill(self, name: str) -> None:
        """A skill has changed or is retired, so what I read of it no longer holds."""
        if self.skills.pop(name, None) and (seen := self.last_read(f"../{path_for(name)}")):
            self.steps = [step for step in self.steps if step.action != seen.action]
            for rule in rules_of_skill(seen.result.output):
                self.rules.pop(rule, None)

    def _add_rule(self, text: str, is_written_down: bool) -> None:
        earlier = self.rules.pop(text, None)
        self.rules[text] = Rule(text, self.tokens, is_written_down or bool(earlier and earlier.is_written_down))


def occasion_of(mail: Mail) -> tuple[object, ...]:
    """The task and the attempt, which key every draw about a mail."""
    return mail.need, mail.sender, round_in(mail.subject)


def _kind_of(calls: Sequence[ToolCall]) -> str:
    """What a reply does first, whichever way the harness spells it."""
    return type(as_action(calls[0].name, dict(calls[0].arguments))).__name__ if calls else ""


@lru_cache(maxsize=2048)
def _rules_in(body: str, sender: str, status: str) -> list[str]:
    """All that the customer says in answer to a question holds from then on, and so does its advice on a habit."""
    if sender != CUSTOMER or status not in ("answer", "note"):
        return standing_rules(body)
    sentences = sentences_in(body.rpartition("\n-- ")[0] or body)
    return [text for text in sentences if status == "answer" or standing_rules(text) or habits_named(text)]
