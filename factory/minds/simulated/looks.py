"""The ways to look at a project, each spelled as a call beside the function that reads its output back."""

import json
import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from factory.minds.simulated.actions import Action, Read, Result, Run
from factory.transcript.tool_outputs import EMPTY, file_of_cut, is_refusal, page_in

MAX_HITS = 30

_PLAIN_PATH = r"(?!-)[\w./-]+"
_SHELL_READ = re.compile(rf"(?:cat|head -n (\d+)|sed -n '(\d+),(\d+)p') ({_PLAIN_PATH})", re.ASCII)
_SEARCH = re.compile(r"git grep -(?:il|in|nw) (\w[\w-]*)(?: \| head -\d+)?")
_LISTING = re.compile(rf"ls ({_PLAIN_PATH})", re.ASCII)


class Excerpt(NamedTuple):
    """Some lines of a file. The shell's are not exact: it trims them, and tidies what looks like a time."""

    path: str
    # None if there is no such file.
    text: str | None
    first_line: int = 1
    # None at the end of the file.
    next_line: int | None = None
    is_exact: bool = True


class Hit(NamedTuple):
    path: str
    # 0 if the search listed only names.
    line: int
    text: str


def reading_of(path: str, lines: range | None, *, in_shell: bool) -> Action:
    """A look at some lines of a file, or at all of it."""
    if not (in_shell and re.fullmatch(_PLAIN_PATH, path, re.ASCII)):
        return Read(path, lines.start, len(lines)) if lines else Read(path)
    if not lines:
        return Run(f"cat {path}")
    return Run(f"sed -n '{lines.start},{lines[-1]}p' {path}" if lines.start > 1 else f"head -n {len(lines)} {path}")


def excerpt_in(action: Action, result: Result) -> Excerpt | None:
    if isinstance(action, Read):
        text, next_line = page_in(result.output)
        return Excerpt(
            action.path, None if is_refusal(text) else "" if text == EMPTY else text, action.offset, next_line
        )
    found = _SHELL_READ.fullmatch(action.command) if isinstance(action, Run) else None
    if not found or not result.ok or file_of_cut(result.output):
        return None
    first, last = int(found[2] or 1), int(found[1] or found[3] or 0)
    has_ended = not last or result.output.count("\n") + 3 < last - first
    return Excerpt(found[4], result.output + "\n", first, None if has_ended else last + 1, is_exact=False)


def file_of(action: Action) -> str:
    """The file that a call reads, which shows even if its output does not."""
    if isinstance(action, Read):
        return action.path
    return found[4] if isinstance(action, Run) and (found := _SHELL_READ.fullmatch(action.command)) else ""


def word_of(action: Action) -> str:
    """The word that a call searches for."""
    return found[1] if isinstance(action, Run) and (found := _SEARCH.fullmatch(action.command)) else ""


def files_line(paths: Iterable[str]) -> str:
    return f"Files that I have read: {json.dumps(list(paths))}"


def files_in(note: str) -> list[str]:
    """The reverse of `files_line`."""
    lists = re.findall(r"(?m)^Files that I have read: \[(.*)\]$", note)
    return [path for listed in lists for path in re.findall(rf'"({_PLAIN_PATH})"', listed)]


def search_for(word: str, *, names_only: bool) -> Run:
    return Run(f"git grep -il {word}" if names_only else f"git grep -in {word} | head -{MAX_HITS}")


def uses_of(name: str) -> Run:
    return Run(f"git grep -nw {name} | head -{MAX_HITS}")


def hits_in(action: Action, result: Result) -> tuple[str, list[Hit]] | None:
    """The word that a search was for, and what it found."""
    if not (word := word_of(action)):
        return None
    lines = re.findall(rf"(?m)^({_PLAIN_PATH})(?::(\d+):(.*))?$", result.output)
    return word, [Hit(path, int(line or 0), text) for path, line, text in lines]


def place_of(texts: Iterable[str], path: str) -> Run:
    """A search for the lines of one file that hold any of the texts."""
    return Run(shlex.join(["grep", "-nF", *(part for text in texts for part in ("-e", text)), "--", path]))


def lines_in(result: Result) -> list[int]:
    return [int(number) for number in re.findall(r"(?m)^(\d+):", result.output)]


def listing_of(folder: str) -> Run | None:
    return Run(f"ls {folder}") if re.fullmatch(_PLAIN_PATH, folder, re.ASCII) else None


def names_in(action: Action, result: Result) -> tuple[str, list[str]] | None:
    """The folder that was listed, and what is in it."""
    found = _LISTING.fullmatch(action.command) if isinstance(action, Run) else None
    return (
        (found[1], result.output.split("\n") if result.ok else []) if found and not file_of_cut(result.output) else None
    )
