"""The little that the mind understands of prose: rules, habits, quoted commands, errors and word overlap."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files

FIRING_OVERLAP = 0.6

_COMMON = frozenset(
    """a about after all also always an and any are as at be been before but by can cannot could do does error
    errors exception fail failed failing fails failure file files for from has have how i if in into is it its
    must no not of on or run running runtimeerror should so such systemexit than that the their then there this
    to use using want was were when whenever which while will with would you your""".split()  # noqa: SIM905
)
_STANDING = re.compile(r"(?i)\b(?:always|never|from now on|next time|make sure|remember to|i prefer)\b")
_ERROR = re.compile(r"(?i)^\s*(?:E\s+)?(?:[\w.]*(?:error|exception|exit)\w*|fatal)\b[^:\n]{0,20}: *\S")
_NOT_THE_CAUSE = re.compile(r"ERROR: \w+ \(|Failed to import test module|AssertionError")


def words(text: str) -> list[str]:
    """The words that carry meaning, in order, each once."""
    found = re.findall(r"[^\W_][\w-]*", text.lower())
    return list(dict.fromkeys(word for word in found if len(word) > 1 and word not in _COMMON))


def overlaps(phrase: str, situation: str) -> bool:
    wanted = {word.removesuffix("s") for word in words(phrase)}
    present = {word.removesuffix("s") for word in words(situation)}
    return bool(wanted) and len(wanted & present) >= FIRING_OVERLAP * len(wanted)


@lru_cache(maxsize=4096)
def fires(trigger: str, situation: str) -> bool:
    """A trigger is alternatives, and one of them is enough."""
    return any(overlaps(clause, situation) for clause in re.split(r",? or (?:when|if)\b|[;.] ", trigger))


def standing_rules(text: str) -> list[str]:
    """The sentences that tell the reader how to behave from now on."""
    prose = [line for line in text.split("\n") if not line.startswith(("- [", "|"))]
    sentences = (sentence for line in prose for sentence in re.split(r"(?<=[.!?]) +(?=[A-Z])", line))
    return [sentence.strip("- ") for sentence in sentences if _STANDING.search(sentence)]


def quoted_commands(text: str) -> list[str]:
    """What stands in backticks or a fenced block and looks like a command rather than a name."""
    fenced = [line for block in re.findall(r"(?s)```\w*\n(.*?)```", text) for line in block.split("\n")]
    inline = re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text))
    candidates = (candidate.strip().removeprefix("$ ") for candidate in inline + fenced)
    return list(dict.fromkeys(c for c in candidates if re.match(r"\./\S|make$|[a-z][\w./-]* +\S", c)))


@lru_cache(maxsize=1024)
def error_line(output: str) -> str:
    """The line that gives a failure's cause. Empty when only assertions failed."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    causes = [line for line in lines if _ERROR.match(line) and not _NOT_THE_CAUSE.search(line)]
    if causes or "assert" in output.lower():
        return causes[-1][:300] if causes else ""
    return lines[-2][:300] if len(lines) > 1 else ""


def rare_words(error: str, count: int = 3) -> list[str]:
    """Codes first, then the longest words."""
    candidates = [word for word in words(error) if len(word) >= 4]
    return sorted(candidates, key=lambda word: (word.isalpha(), -len(word)))[:count]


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
