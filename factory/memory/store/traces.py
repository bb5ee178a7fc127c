"""How a forgotten item is recognised in other texts: by its words, by its commands, or as the agent repeated it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from factory.memory.store.meaning import content_of
from factory.memory.words import terms

SENTENCE = re.compile(r"(?m)\S.*?(?:[.!?](?=\s)|$)")
# The share of an item's terms that an echo has: in the reply to it, and anywhere else.
IN_REPLY, ELSEWHERE = 0.3, 0.75
# An episode keeps only the start of a long command.
_COMMAND_CHARACTERS = 150


@dataclass(frozen=True)
class Traces:
    wordings: tuple[str, ...] = ()
    # As a skill quotes them, with `<pid>` and `~` for what was typed.
    commands: tuple[str, ...] = ()

    def are_in(self, text: str) -> bool:
        return any(words in text for words in self.wordings) or self.has_command(text)

    def has_command(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [_as_typed(command) for command in self.commands]


def echoes_in(text: str, wordings: Sequence[str], share: float) -> list[str]:
    """The sentences that have this share of a wording's terms. Outside a reply, one term in common is chance."""
    contents = [content for words in wordings if (content := content_of(words))]
    least = 1 if share == IN_REPLY else 2
    return [
        sentence
        for sentence in SENTENCE.findall(text)
        if any(len(content.intersection(terms(sentence))) >= max(least, share * len(content)) for content in contents)
    ]


def _as_typed(command: str) -> re.Pattern[str]:
    pieces = re.split(r'"<text>"|<\w+>|~(?=/)', command[:_COMMAND_CHARACTERS])
    end = r"(?![\w-])" if len(command) <= _COMMAND_CHARACTERS else ""
    return re.compile(r"(?<![\w-])" + ".{1,200}?".join(map(re.escape, pieces)) + end)
