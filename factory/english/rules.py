"""Rules in prose: which sentences are rules, which habits they name, and which commands they quote."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files

_STANDING = re.compile(r"(?i)\b(?:always|never|from now on|next time|make sure|remember to|i prefer)\b")


def sentences_in(text: str) -> list[str]:
    """The sentences of a mail or a prompt, without its criteria and tables."""
    prose = [line for line in text.split("\n") if not line.startswith(("- [", "|"))]
    return [s.strip("- ") for line in prose for s in re.split(r"(?<=[.!?]) +(?=[A-Z])", line) if s.strip("- ")]


def standing_rules(text: str) -> list[str]:
    """The sentences that tell the reader how to behave from now on."""
    return [sentence for sentence in sentences_in(text) if _STANDING.search(sentence)]


def quoted_commands(text: str) -> list[str]:
    """What stands in backticks or a fenced block and looks like a command rather than a name."""
    fenced = [line for block in re.findall(r"(?s)```\w*\n(.*?)```", text) for line in block.split("\n")]
    inline = re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text))
    candidates = (candidate.strip().removeprefix("$ ") for candidate in inline + fenced)
    return list(dict.fromkeys(c for c in candidates if re.match(r"\./\S|make$|[a-z][\w./-]* +\S", c)))


@lru_cache(maxsize=4096)
def habits_named(rule: str) -> Mapping[str, bool]:
    """Each habit that a rule speaks of: True if it asks for the habit, False if it tells against it."""
    text = rule.lower().replace("`", "")
    named = {}
    for habit, (phrases, against) in _phrase_list().items():
        if any(pattern.search(text) for pattern in against):
            named[habit] = False
        elif any(pattern.search(text) for pattern in phrases):
            named[habit] = True
    return named


@cache
def _phrase_list() -> dict[str, tuple[list[re.Pattern[str]], list[re.Pattern[str]]]]:
    def compiled(phrases: list[str]) -> list[re.Pattern[str]]:
        gap = r"\W+(?:[\w'-]+\W+){0,5}"
        return [re.compile(r"\b" + gap.join(map(re.escape, phrase.split(" * ")))) for phrase in phrases]

    table = tomllib.loads(files(__package__).joinpath("habits.toml").read_text(encoding="utf-8"))
    return {habit: (compiled(row["phrases"]), compiled(row.get("against", []))) for habit, row in table.items()}
