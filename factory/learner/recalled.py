"""Memory that came back into a session. It is never fresh evidence."""

import re
from dataclasses import dataclass

from factory.learner.actions import Action
from factory.learner.entries import Entry
from factory.learner.passage import Passage
from factory.memory import skills
from factory.memory.lessons import Claim
from factory.memory.repeats import once_per_text
from factory.memory.words import terms
from factory.transcript.messages import ContextRef

_MEMORY_FILE = re.compile(r"SKILL\.md|AGENTS\.md|CLAUDE\.md|^(?:factory )?recall\b")
_RETIRED_HIT = re.compile(r"(?m)^.*\[retired(?:;[^\]\n]*)?\]$")
_MIN_ECHO_TERMS = 3


@dataclass(frozen=True)
class Recalled:
    """The lines of memory that a passage shows, each with the message that brought it."""

    lines: tuple[tuple[int, frozenset[str]], ...]
    texts: tuple[tuple[int, str], ...]

    @classmethod
    def of(cls, passage: Passage) -> "Recalled":
        looked_up = tuple((a.entry.message.number, a.output) for a in passage.actions if is_recall(a))
        given = [
            (entry.message.number, part.text)
            for entry in passage.entries
            for part in entry.message.parts
            if isinstance(part, ContextRef)
        ]
        return cls(tuple((n, line) for n, text in (*given, *looked_up) for line in _terms_by_line(text)), looked_up)

    def is_echo(self, sentence: str, entry: Entry) -> bool:
        """Whether the agent is only repeating what it was shown."""
        if not self.lines or len(words := set(terms(sentence))) < _MIN_ECHO_TERMS:
            return False
        number = entry.message.number
        return any(n < number and len(words & line) >= 0.7 * len(words) for n, line in self.lines)

    def taught(self, skill: Claim) -> bool:
        commands, number = skills.commands_in(skill.steps), skill.sources[-1].message
        shown = (_RETIRED_HIT.sub("", text) for n, text in self.texts if n < number)
        return bool(commands) and any(all(f"`{c}`" in text for c in commands) for text in shown)


@once_per_text
def _terms_by_line(text: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(terms(line)) for line in text.splitlines())


def is_recall(action: Action) -> bool:
    name = action.call.name.lower()
    return name.endswith("recall") or name == "skill" or bool(_MEMORY_FILE.search(action.command or action.path))
