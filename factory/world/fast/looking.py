"""The shell's commands that only show working files, and `head` or `tail` at the end of a pipe."""

import re
import shlex
from collections.abc import Callable

from factory.world.files import FOLDER, Snapshot
from factory.world.shell.command import Outcome

_PATH = r"((?!-)[\w./-]+)"
_LINES = re.compile(rf"(?:cat|head -n ([1-9]\d{{0,6}})|sed -n '([1-9]\d{{0,6}}),(\d{{1,7}})p') {_PATH}", re.ASCII)
_LISTING = re.compile(rf"ls {_PATH}", re.ASCII)
_SEARCH = re.compile(rf"grep -nF(?: -e (?:[\w@%+=:,./-]+|(?:'[^'\n]*'|\"'\")+))+ -- {_PATH}", re.ASCII)
# `head` may stop a program early, so it is known only after one that changes nothing.
_PIPE = re.compile(r"(git grep [\w -]+) \| head -([1-9]\d?)|(python3? [^|;&]+) 2>&1 \| tail -([1-9]\d?)")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def is_a_look(command: str) -> bool:
    return any(pattern.fullmatch(command) for pattern in (_LINES, _LISTING, _SEARCH))


def look(command: str, files: Snapshot) -> Outcome | None:
    """What the command prints. None for any other command, and where it would complain."""
    if (found := _LINES.fullmatch(command)) and (lines := _lines_of(found[4], files)) is not None:
        first = int(found[2] or 1)
        return Outcome(0, "".join(lines[first - 1 : max(int(found[1] or found[3] or len(lines)), first)]))
    if (found := _SEARCH.fullmatch(command)) and (lines := _lines_of(found[1], files)) is not None:
        texts = shlex.split(command)[3:-2:2]
        hits = [f"{n}:{line.rstrip(chr(10))}\n" for n, line in enumerate(lines, 1) if any(t in line for t in texts)]
        return Outcome(0 if hits else 1, "".join(hits))
    if (found := _LISTING.fullmatch(command)) and (found[1] == "." or files.get(found[1]) == FOLDER):
        parts = (path.rpartition("/") for path in files)
        names = sorted(name for folder, _, name in parts if (folder or ".") == found[1] and not name.startswith("."))
        return Outcome(0, "".join(f"{name}\n" for name in names)) if "".join(names).isascii() else None
    return None


def without_pipe(command: str) -> tuple[str, Callable[[Outcome], Outcome]]:
    """A command without the `head` or `tail` at its end, and what that does to its outcome."""
    if not (pipe := _PIPE.fullmatch(command)):
        return command, lambda outcome: outcome
    kept = slice(int(pipe[2])) if pipe[2] else slice(-int(pipe[4]), None)
    return pipe[1] or pipe[3], lambda outcome: Outcome(0, "".join(_LINE.findall(outcome.output)[kept]))


def _lines_of(path: str, files: Snapshot) -> list[str] | None:
    content = files[path].content if path in files else None
    if content is None or not content.isascii() or b"\0" in content:
        return None
    return _LINE.findall(content.decode())
