"""What a tool call did: its shell command, the command's parts, and whether each looks, edits, tests or pushes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from factory.transcript.messages import ToolCall
from factory.transcript.repeats import once_per_text
from factory.transcript.shell import SimpleCommand, commands_in, unquoted

Effect = Literal["look", "edit", "run"]

TEST_RUNNER = re.compile(
    r"\b(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|ava|tape?|node --test|(?:go|cargo) test)\b"
)
_TEST_SCRIPT = re.compile(r"\b(?:npm|make|mvn|yarn|pnpm) (?:run )?test\b")
# What other harnesses call their tools, in lower case.
READING_TOOLS = ("read", "read_file", "notebookread")
SEARCHING_TOOLS = ("grep", "glob", "ls", "find", "lsp", "webfetch", "websearch")
_LOOKING_TOOLS = ("read", "recall", "read_forum")
_EDITING_TOOL = re.compile(r"(?i)(?!.*(?:todo|stdin)).*(?:edit|write|patch|replace|create_file)")
_LOOKING = re.compile(
    r"""(?x)ack|ag|awk|cat|cd|date|diff|dir|du|echo|false|fd|file|find|e?grep|head|jq|less|ls|man|more|nl|printenv
    |printf|ps|pwd|read_forum|recall|rg|sed|sleep|sort|stat|tail|test|tree|true|type|uniq|wc|whereis|which|whoami|\["""
)
_GIT_LOOKING = re.compile(r"blame|diff|grep|log|ls-(?:files|remote|tree)|rev-(?:list|parse)|show|status")
_INQUIRING = re.compile(
    r"lsof|pgrep|pidof|netstat|ss|df|free|uname|id|hostname|realpath|readlink|basename|dirname|cut|tr|column|xxd|od|cmp"
)
# The subcommands by which any program is asked how things stand.
_QUESTIONS = re.compile(
    r"list|ls|show|view|status|diff|logs?|info|describe|ps|inspect|version|help|search|checks|tasks|--list|-l|--get"
    r"|reflog|cat-file|merge-base|fsck|count-objects|show-ref|for-each-ref|diff-(?:tree|index)"
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
# Programs that only run the command after their options.
_WRAPPERS = ("env", "time", "timeout", "gtimeout", "nice", "nohup", "stdbuf", "exec", "sudo")
_SHELLS = ("sh", "bash", "zsh")
_MAX_SHELLS = 4


@dataclass(frozen=True)
class CommandPart(SimpleCommand):
    """One program with its arguments: what stands between `&&`, `||`, `;`, `|` and line ends."""

    @cached_property
    def start(self) -> int:
        """Where its program is among the typed words, after any assignments and wrappers such as `timeout 60`."""
        is_wrapped = False
        for place, word in enumerate(self.typed):
            is_wrapped = is_wrapped or word in _WRAPPERS
            if not (word in _WRAPPERS or _ASSIGNMENT.match(word) or (is_wrapped and re.match(r"[-\d]", word))):
                return place
        return 0

    @cached_property
    def words(self) -> list[str]:
        """Its program and arguments, without their quotes."""
        return [unquoted(word) for word in self.typed[self.start :]]

    @cached_property
    def git(self) -> list[str]:
        """Git's subcommand and its arguments, or nothing if it does not run git."""
        names = [] if _LOOKING.fullmatch(self.words[0]) else [word.rpartition("/")[2] for word in self.words]
        is_git = "git" in names[:1] or ("git" in names and names[0] == "xargs")
        rest = self.words[names.index("git") + 1 :] if is_git else []
        while rest and rest[0].startswith("-"):
            rest = rest[2 if rest[0] in ("-c", "-C") else 1 :]
        return rest

    def runs_git(self, *subcommands: str) -> bool:
        return bool(self.git) and self.git[0] in subcommands

    @cached_property
    def looks(self) -> bool:
        """Whether it only finds something out."""
        words = self.words
        if self.edits:
            return False
        if words[0] == "git":
            lists = self.runs_git("branch", "remote") and all(word.startswith("-") for word in self.git[1:])
            return lists or not self.git or bool(_GIT_LOOKING.fullmatch(self.git[0]))
        asks = words[-1] in ("--help", "--version", "-h") or words[:2] == ["factory", "recall"] or words == ["env"]
        return asks or bool(_LOOKING.fullmatch(words[0]) or _ASSIGNMENT.match(words[0]))

    @property
    def inquires(self) -> bool:
        """Whether it looks, or asks any program how things stand, as `docker ps` does."""
        subcommands = self.git[:2] or self.words[1:3]
        is_question = _INQUIRING.fullmatch(self.words[0]) or any(map(_QUESTIONS.fullmatch, subcommands))
        return self.looks or (bool(is_question) and not self.edits and not self.tests)

    @property
    def prints_files(self) -> bool:
        """Whether its output may be any text at all, and so says nothing of how it ended."""
        return bool(_LOOKING.fullmatch(self.words[0]))

    @cached_property
    def edits(self) -> bool:
        """Whether it changes the files under work, by writing to them or by having git discard changes."""
        forced = self.runs_git("reset", "checkout") and not {"--hard", "--", "."}.isdisjoint(self.git)
        program = self.words[0]
        in_place = not {"sed", "perl"}.isdisjoint(self.words) and any(re.match(r"-\w*i", w) for w in self.words)
        # A script that is given as a here-document most often rewrites a file.
        is_script = self.has_here_document and not self.git and not _LOOKING.fullmatch(program)
        writes = bool(self.targets) or program == "tee" or in_place or is_script
        return forced or writes or self.runs_git("clean", "restore", "stash")

    @property
    def tests(self) -> bool:
        """Whether it runs tests, which `grep pytest` and a commit's message do not."""
        only_names = self.git or _LOOKING.fullmatch(self.words[0])
        return not only_names and bool(TEST_RUNNER.search(self.text) or _TEST_SCRIPT.search(self.text))

    @property
    def installs(self) -> bool:
        return bool(re.search(r"\b(?:install|sync|add|ci)\b", self.text))

    @property
    def commits(self) -> bool:
        return self.runs_git("commit")

    @property
    def concludes_a_merge(self) -> bool:
        return self.runs_git("merge", "rebase", "cherry-pick") and "--continue" in self.git

    @property
    def pushes(self) -> bool:
        return self.runs_git("push")

    @property
    def merges(self) -> bool:
        """Whether it brings another branch's commits into this one."""
        return self.runs_git("pull", "merge", "rebase") and "--abort" not in self.git


def is_edit_tool(name: str) -> bool:
    return bool(_EDITING_TOOL.match(name))


def path_of(call: ToolCall) -> str:
    """The file that a tool was given, or nothing."""
    return str(call.arguments.get("path") or call.arguments.get("file_path") or "")


def command_of(call: ToolCall) -> str:
    """The shell command that a call amounts to, or nothing."""
    if call.name == "git":
        return "git " + as_line(call.arguments.get("args")).strip().removeprefix("git ")
    return "" if is_edit_tool(call.name) else as_line(call.arguments.get("command") or call.arguments.get("cmd"))


def as_line(argument: object) -> str:
    """A tool's argument as text. Some harnesses give a command as a list of words, or as `["bash", "-c", COMMAND]`."""
    if isinstance(argument, list) and all(isinstance(word, str) for word in argument):
        argument = argument[-1] if argument[1:2] in (["-c"], ["-lc"]) else " ".join(argument)
    return argument if isinstance(argument, str) else ""


def only_looks(call: ToolCall) -> bool:
    """Whether a call changes nothing and only finds something out."""
    parts = parts_of(command_of(call))
    return call.name in _LOOKING_TOOLS or (bool(parts) and all(part.looks for part in parts))


def orients(call: ToolCall) -> bool:
    """Whether a call only finds out how things stand, which may take a fetch or a pull."""
    parts = parts_of(command_of(call))
    if not parts:
        return call.name.lower() in (*_LOOKING_TOOLS, *READING_TOOLS, *SEARCHING_TOOLS)
    return all(part.looks or part.runs_git("fetch", "pull") for part in parts)


@once_per_text
def parts_of(command: str) -> tuple[CommandPart, ...]:
    """A command's parts in order. Those of a script that is given to `sh -c` follow that part."""
    return tuple(_split(command, _MAX_SHELLS))


@once_per_text
def effect_of(command: str) -> Effect:
    """What a command does as a whole. One that starts a commit counts as an edit."""
    parts = parts_of(command)
    if any(part.edits for part in parts) or (parts and parts[0].runs_git("add", "commit")):
        return "edit"
    return "look" if all(part.looks for part in parts) else "run"


@once_per_text
def bare(command: str) -> str:
    """The command without a leading `cd`, trailing filters, or the redirection of its errors."""
    text, parts = command.replace("\\\n", " ").strip(), [part for part in parts_of(command) if not part.is_nested]
    while len(parts) > 1 and parts[-1].joint == "|" and parts[-1].looks and text.endswith(parts[-1].text):
        text = text.removesuffix(parts.pop().text).rstrip().removesuffix("&").removesuffix("|").rstrip()
    if len(parts) > 1 and parts[0].words[0] == "cd" and parts[1].joint != "||" and text.startswith(parts[0].text):
        text = text.removeprefix(parts[0].text).lstrip("&; \n")
    return re.sub(r"(?: ?2>&1| ?2> ?/dev/null)+$", "", text)


def directory_of(command: str) -> str:
    """Where a leading `cd` goes, if that is a relative path."""
    parts = parts_of(command)
    is_cd = len(parts) > 1 and parts[0].words[0] == "cd" and len(parts[0].words) == 2
    return parts[0].typed[-1] if is_cd and not parts[0].words[1].startswith(("/", "~", "$")) else ""


def _split(command: str, shells: int) -> Iterator[CommandPart]:
    for simple in commands_in(command):
        yield (part := CommandPart(**vars(simple)))
        for shell, option, script in zip(part.words, part.words[1:], part.words[2:], strict=False):
            if shells and shell.rpartition("/")[2] in _SHELLS and option in ("-c", "-lc"):
                yield from (replace(inner, is_nested=True) for inner in _split(script, shells - 1))
