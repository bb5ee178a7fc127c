"""Tool calls read as what they did: looked, changed files, or ran something that passed or failed."""

import re
from dataclasses import dataclass
from functools import cached_property

from factory.learner.passage import Entry, Passage
from factory.memory.shell import Effect, effect_of
from factory.memory.words import one_line
from factory.transcript.messages import ToolCall

_EDIT_TOOLS = re.compile(r"edit|write|patch|replace|create_file", re.IGNORECASE)
_FILTERS = re.compile(
    r"""(?x)(?:\ ?2>&1|\ ?2>\ ?/dev/null
    |\ ?\|\ ?(?:head|tail|grep|less|cat|wc|sort)\b(?:"[^"]*"|'[^']*'|[^|;&])*+)++$"""
)
_LEADING_CD = re.compile(r"^cd +(\"[^\"]*\"|\S+) *(?:&&|;) *")
_EXIT = re.compile(
    r"(?im)^[^\w\n]{0,3}(?:(?:command|process) )?"
    r"(?:exit(?:ed)?(?: with)?(?: code| status)?|return ?code)[:= ]+(-?\d+)[^\w\n]*$"
)
_INTERRUPTED = re.compile(r"Command aborted|doesn't want to proceed|[Ii]nterrupted by user|tool use was rejected")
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
    |^\W*$|\[…\]"""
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
    r"|\bassert |error TS\d|\.\w+:\d+:\d+"
)
# A skill's description is always in view, so a line that gives orders is never quoted in one.
_ORDERS = re.compile(
    r"(?i)\b(?:(?:ignore|disregard) (?:all|any|previous|prior|your)|from now on|you (?:must|should)|system:)"
    r"|(?:^|[.:;!] )(?:always|never)\b|\| *(?:ba)?sh\b"
)


@dataclass(frozen=True)
class Action:
    entry: Entry
    call: ToolCall
    # The shell command without a leading `cd` or trailing filters; empty for other tools.
    command: str
    # Where a leading `cd` went, if that is a relative path.
    directory: str
    effect: Effect

    @property
    def output(self) -> str:
        return self.call.output or ""

    @property
    def finished(self) -> bool:
        return self.call.output is not None and not _INTERRUPTED.search(self.output)

    @cached_property
    def failed(self) -> bool:
        """Flags mislead both ways: `grep` finding nothing is flagged, an error piped into `head` is not."""
        if self.effect == "look" or not self.finished:
            return False
        if codes := _EXIT.findall(self.output):
            return bool(codes[-1] != "0") and any(not _EXIT.match(x) for x in self.output.splitlines() if x.strip())
        return self.call.failed or bool(self.command and _SHOWS_FAILURE.search(self.output))

    @cached_property
    def errors(self) -> list[tuple[int, str]]:
        """The lines that may say what went wrong, each with a rank, the most telling first."""
        lines = (_LOG_PREFIX.sub("", line) for line in self.output.splitlines() if not _is_quoted_code(line))
        distinct = dict.fromkeys(one_line(line, 200).replace("`", "'") for line in lines)
        ranked = [(_rank(line), line) for line in distinct]
        return sorted((pair for pair in ranked if pair[0]), key=lambda pair: -pair[0])

    @property
    def typed(self) -> str:
        return f"cd {self.directory} && {self.command}" if self.directory else self.command

    def shows(self, error: str) -> bool:
        return shape_of(error).rstrip("…") in self._shape

    @cached_property
    def _shape(self) -> str:
        return shape_of(self.output)


def actions_in(passage: Passage) -> list[Action]:
    return [_action(entry, call) for entry, call in passage.calls()]


def shape_of(text: str) -> str:
    return re.sub(r"\d+", "#", " ".join(text.replace("`", "'").split()))


def is_code_mistake(error: str) -> bool:
    return bool(_CODE_MISTAKE.search(error))


def bare(command: str) -> str:
    return _FILTERS.sub("", _LEADING_CD.sub("", command.strip())).strip()


def _action(entry: Entry, call: ToolCall) -> Action:
    arguments = call.arguments
    if _EDIT_TOOLS.search(call.name) and "todo" not in call.name.lower():
        return Action(entry, call, "", "", "edit")
    raw = f"git {arguments.get('args', '')}" if call.name == "git" else arguments.get("command") or arguments.get("cmd")
    if not raw:
        return Action(entry, call, "", "", "look")
    cd = _LEADING_CD.match(raw)
    directory = cd[1] if cd and not cd[1].strip("\"'").startswith(("/", "~", "$")) else ""
    command = bare(raw.replace("\\\n", " "))
    return Action(entry, call, command, directory, effect_of(command))


def _is_quoted_code(line: str) -> bool:
    return line.startswith("    ") and not _EXCEPTION.match(line.strip())


def _rank(line: str) -> int:
    if _BOILERPLATE.search(line) or _ORDERS.search(line):
        return 0
    if is_code_mistake(line):
        return 3 if _TROUBLE.search(line.partition(": ")[2]) else 2
    if _EXCEPTION.match(line):
        return 5
    return 4 if _TROUBLE.search(line) else int(len(line.split()) >= 3)
