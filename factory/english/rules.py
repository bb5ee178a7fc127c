"""Rules in prose: which sentences are rules, and which commands they quote."""

import re
from functools import lru_cache

from factory.english.clauses import clauses_in

_STANDING = re.compile(r"(?i)\b(?:always|never|from now on|next time|make sure|remember to|i prefer|habits?(?= *:))\b")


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
def commands_asked(text: str) -> tuple[str, ...]:
    """The commands that a rule quotes, but for those that it warns against."""
    commands = quoted_commands(text)
    for number, command in enumerate(commands):
        text = text.replace(f"`{command}`", f" command{number} ").replace(f"`$ {command}`", f" command{number} ")
    clauses = clauses_in(re.sub(r": +(?=command\d)", " ", re.sub(r"`[^`\n]*`", "something", text)))
    warned = " ".join(clause.text for clause in clauses if clause.stance in ("rejected", "narrowed")).split()
    return tuple(command for number, command in enumerate(commands) if f"command{number}" not in warned)
