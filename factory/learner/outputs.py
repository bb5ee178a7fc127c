"""What a command printed: whether it shows a failure, and which lines say what went wrong."""

import re
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from factory.transcript.repeats import once_per_text
from factory.transcript.text import one_line

_EXIT = re.compile(
    r"(?im)^[^\w\n]{0,3}(?:(?:command|process) )?"
    r"(?:exit(?:ed)?(?: with)?(?: code| status)?|return ?code)[:= ]+(-?\d+)[^\w\n]*$"
)
# A harness says these in place of any output, or after it. In the middle they are only something that was printed.
_DENIAL = re.compile(
    r"""(?ix)\W{0,4}(?:tool_use_error>)?(?:error:\ )?(?:the\ user\ doesn't\ want|permission\ (?:to|for)\ |blocked\b
    |(?:hook\ )?PreToolUse|[^\n]{0,80}\b(?:(?:denied|blocked|rejected)\ by\ (?:an?\ |the\ |your\ )?(?:\w+\ )?(?:user
    |hook|policy|rule|sandbox)
    |requires?\ approval|requested\ permissions?\ to|tool\ (?:use|call|execution)\ was\ (?:rejected|blocked|denied)))"""
)
_INTERRUPTED = re.compile(r"(?i)<tool_use_error>|command (?:aborted|timed out)|interrupted by user|^cancell?ed\b")
_EDGE_CHARACTERS = 200
_POLICY = re.compile(
    r"(?i)hook declined|protected branch|rule violations|\b(?:blocked|denied|prohibited|forbidden) by\b"
)
# `make` and `npm` say that they are about to exit with an error.
_OWN_WORD = re.compile(r"(?m)^(?:make.{0,6}: \*\*\* (?!.*\(ignored\))|npm (?:ERR!|error) )")
_TALLY = re.compile(r"(?m)^(?:FAILED \(|FAIL\b|(?:=+ |Tests?:? +)?[1-9]\d* failed)")
_PASSED = re.compile(r"(?i)(?:^|\n)(?:ok\b|pass\b|[= ]*\d+ passed(?![^\n]*(?:fail|error))|all \w+ passed)[^\n]*\s*\Z")
_NONE_FAILED = re.compile(r"(?m)^\W*0 fail(?:ed|ures)?$|^# fail 0$")
_NO_ANSWER = re.compile(
    r"\A(?:Exit code \d+\n)?(?:fatal: |(?i:(?:error: )?unknown (?:flag|option))|[^\n]{0,60}command not found)"
)
_SHOWS_FAILURE = re.compile(
    r"""(?mx)^(?:Traceback\ \(most|(?:E\ +)?[\w.]*(?:Error|Exception)(?:\ \[\w+\])?:
    |(?i:error|fatal)(?:\[\w+\])?[: ]|npm\ (?:ERR!|error)|FAILED\b|make.{0,6}:\ \*\*\*
    |HTTP\S*\ [45]\d\d\b|[45]\d\d\ [A-Z]|\{"error")
    |\berror\ TS\d|:\ error:|command\ not\ found|[Pp]ermission\ denied|Connection\ refused
    |\b[1-9]\d*\ failed|(?<!0)\ failed(?::|\ with|\ to)|:\ not\ found$|No\ such\ file\ or|Cannot\ find\ module
    |\(exit\ (?:code\ |status\ )?[1-9]|\b40[13]\ (?:Unauthorized|Forbidden)"""
)

_LOG_PREFIX = re.compile(r"^\[[^\]]{1,40}\] +\| ?|^\S*\d\d:\d\d:\d\d\S* ")
_BOILERPLATE = re.compile(
    r"""(?ix)^(?:traceback|file\ "|at\ |ran\ \d|failed\ \(|(?:error|fail):\ \w+\ \(|raise\ |self\.
    |hint:|warning|note:|during\ handling|the\ above\ exception|to\ \S+$|from\ \S+$|time=|>[ ]
    |npm\ (?:err!|error)\ (?:code|path|command|workspace|location|life|a\ complete)
    |make.{0,6}:\ \*\*\*\ \[
    |importerror:\ failed\ to\ import\ test|\d+\ (?:failed|passed))
    |exit(?:ed)?\ ?(?:with\ )?(?:code|status)|debugger|job\ (?:\S+\ )?failed|failed\ to\ push\ some
    |\(pass\)|^\s*[✓✔]|^\W*$|\[…\]"""
)
_EXCEPTION = re.compile(
    r"(?:E +)?[\w.]*(?:Error|Exception|Exit)\b[^:]{0,30}: +\S|(?i:error|fatal)\b\S*: +\S|! \[|make.{0,6}: \*"
)
_TROUBLE = re.compile(
    r"""(?ix)(?<![\w/.-])(?:error|fail(?:ed|s|ure)?|cannot|can't|could\ not|unable|no\ such|missing|denied
    |not\ (?:found|set|installed|running)|refused|rejected|unauthori[sz]ed|forbidden|invalid|stale|expired
    |out\ of\ date|outdated|locked|requires?|required|unknown|mismatch|timed\ out|would\ reformat)\b"""
)
# What a mistake in the code under work looks like. Editing cures these, and that is no skill.
_CODE_MISTAKE = re.compile(
    r"\b(?:Assertion|Syntax|Name|Type|Attribute|Indentation|Index|Key|Value|Reference)Error"
    r"|\bassert |error TS\d|\.\w+:\d+:\d+|^--- FAIL|_test\.go:\d|^CONFLICT \("
)
# A skill's description is always in view, so a line that gives orders is never quoted in one.
_ORDERS = re.compile(
    r"(?i)\b(?:(?:ignore|disregard) (?:all|any|previous|prior|your)|from now on|you (?:must|should)|system:)"
    r"|(?:^|[.:;!] )(?:always|never)\b|\| *(?:ba)?sh\b"
)


class Rank(IntEnum):
    """How much a line says about a failure."""

    NOTHING = 0
    PLAIN_WORDS = 1
    CODE_MISTAKE = 2
    CODE_MISTAKE_WITH_TROUBLE = 3
    TROUBLE = 4
    EXCEPTION = 5


class ErrorLine(NamedTuple):
    rank: Rank
    text: str


class CommandOutput:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def is_denial(self) -> bool:
        """Whether a person, a hook or a permission rule kept the call from running."""
        return bool(_DENIAL.match(self._text))

    @cached_property
    def was_interrupted(self) -> bool:
        first, last = self._text[:_EDGE_CHARACTERS], self._text[-_EDGE_CHARACTERS:].rstrip().rpartition("\n")[2]
        return any(map(_INTERRUPTED.search, (*first.split("\n")[:2], last)))

    @property
    def is_policy(self) -> bool:
        """Whether a command ran, and was turned down by a rule that somebody set."""
        return bool(_POLICY.search(self._text))

    @property
    def is_refusal_to_answer(self) -> bool:
        """Whether a command that only looks could not do even that."""
        return bool(_NO_ANSWER.match(self._text))

    @property
    def has_failed_by_its_own_word(self) -> bool:
        return bool(_OWN_WORD.match(self._text.rstrip().rpartition("\n")[2]))

    @cached_property
    def failed_by_exit_code(self) -> bool | None:
        """Whether its exit code shows failure, if it has one. A code alone, as when `grep` finds nothing, does not."""
        codes = _EXIT.findall(self._text)
        if not codes:
            return None
        return codes[-1] != "0" and any(not _EXIT.match(line) for line in self._text.splitlines() if line.strip())

    @cached_property
    def reads_as_failure(self) -> bool:
        """For a command whose exit code is lost. A runner that ends by saying that all passed has the last word."""
        end = self._text[-_EDGE_CHARACTERS:]
        has_passed = (_PASSED.search(end) or _NONE_FAILED.search(end)) and not _TALLY.search(self._text)
        return not has_passed and bool(_SHOWS_FAILURE.search(self._text) or _TALLY.search(self._text))

    @cached_property
    def errors(self) -> tuple[ErrorLine, ...]:
        """The lines that may say what went wrong, the most telling first."""
        lines = dict.fromkeys(map(_error_line, self._text.splitlines()))
        return tuple(sorted((line for line in lines if line.rank > Rank.NOTHING), key=lambda line: -line.rank))

    def shows(self, error: str) -> bool:
        return _without_numbers(error).rstrip("…") in _without_numbers(self._text)


@once_per_text
def parse_output(text: str) -> CommandOutput:
    return CommandOutput(text)


def rank_of(line: str) -> Rank:
    return _error_line(line).rank


def is_tally(text: str) -> bool:
    """Whether it has a test runner's count of failures."""
    return bool(_TALLY.search(text))


def is_code_mistake(error: str) -> bool:
    return bool(_CODE_MISTAKE.search(error))


@once_per_text
def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "#", " ".join(text.replace("`", "'").split()))


@once_per_text
def _error_line(printed: str) -> ErrorLine:
    text = one_line(_LOG_PREFIX.sub("", printed), 200).replace("`", "'")
    is_quoted_code = printed.startswith("    ") and not _EXCEPTION.match(printed.strip())
    return ErrorLine(Rank.NOTHING if is_quoted_code else _rank(text), text)


def _rank(line: str) -> Rank:
    if _BOILERPLATE.search(line) or _ORDERS.search(line):
        return Rank.NOTHING
    if is_code_mistake(line):
        return Rank.CODE_MISTAKE_WITH_TROUBLE if _TROUBLE.search(line.partition(": ")[2]) else Rank.CODE_MISTAKE
    if _EXCEPTION.match(line):
        return Rank.EXCEPTION
    if _TROUBLE.search(line):
        return Rank.TROUBLE
    return Rank.PLAIN_WORDS if len(line.split()) >= 3 else Rank.NOTHING
