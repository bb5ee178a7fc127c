"""Memory that came back into a session. It is never fresh evidence."""

import re
from collections import defaultdict
from collections.abc import Iterable

from factory.learner.actions import Action
from factory.learner.entries import Entry
from factory.memory.files import skills
from factory.memory.lessons import Claim
from factory.memory.wording import without_retired
from factory.memory.words import terms
from factory.transcript.formats.speakers import QUESTION, RELAYED
from factory.transcript.messages import ContextRef
from factory.transcript.repeats import once_per_text

# Distinct lines, and distinct lookups, of one session.
MAX_REMEMBERED = 20_000

_MEMORY_FILE = re.compile(r"SKILL\.md|AGENTS\.md|CLAUDE\.md|^(?:factory )?recall\b")
_MIN_ECHO_TERMS = 3
_ECHO_SHARE = 0.7


class Recalled:
    """The memory that a session has been shown, each piece with the message that first brought it."""

    def __init__(self) -> None:
        self._lines: dict[frozenset[str], int] = {}
        self._lines_with: defaultdict[str, list[frozenset[str]]] = defaultdict(list)
        # For each lookup, what it had between backticks.
        self._quoted: dict[frozenset[str], int] = {}

    def __len__(self) -> int:
        return len(self._lines) + len(self._quoted)

    def note(self, entries: Iterable[Entry], actions: Iterable[Action]) -> None:
        """Takes in the messages that come next, and their calls. Noting them twice changes nothing."""
        shown = [
            (entry.message.number, part.text, False)
            for entry in entries
            for part in entry.message.parts
            if isinstance(part, ContextRef) and part.kind not in (*RELAYED, QUESTION)
        ]
        shown += [(a.entry.line_of(a.call), a.output, True) for a in actions if is_recall(a)]
        for number, text, was_looked_up in sorted(shown):
            for line in _terms_by_line(text):
                if line not in self._lines and len(self._lines) < MAX_REMEMBERED:
                    self._lines[line] = number
                    for word in line:
                        self._lines_with[word].append(line)
            if was_looked_up and len(self._quoted) < MAX_REMEMBERED:
                self._quoted.setdefault(frozenset(without_retired(text).split("`")[1:-1]), number)

    def is_echo(self, sentence: str, entry: Entry) -> bool:
        """Whether the agent is only repeating what it was shown."""
        if not self._lines or len(words := set(terms(sentence))) < _MIN_ECHO_TERMS:
            return False
        number, needed = entry.message.number, _ECHO_SHARE * len(words)
        # A line that has enough of the words has one of the rarest, so only those lines are compared.
        rarest = sorted((self._lines_with.get(word, []) for word in words), key=len)[: len(words) - int(needed) + 1]
        return any(self._lines[line] < number and len(words & line) >= needed for lines in rarest for line in lines)

    def taught(self, skill: Claim) -> bool:
        commands, number = skills.commands_in(skill.steps), skill.sources[-1].message
        return bool(commands) and any(n < number and quoted.issuperset(commands) for quoted, n in self._quoted.items())


@once_per_text
def _terms_by_line(text: str) -> tuple[frozenset[str], ...]:
    lines = (frozenset(terms(line)) for line in text.splitlines())
    return tuple(line for line in lines if len(line) >= _MIN_ECHO_TERMS)


def is_recall(action: Action) -> bool:
    name = action.call.name.lower()
    return name.endswith("recall") or name == "skill" or bool(_MEMORY_FILE.search(action.command or action.path))
