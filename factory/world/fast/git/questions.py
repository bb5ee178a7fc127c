"""The git commands that only look. Each returns what git would print."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from pygit2.enums import FileStatus

from factory.world.fast.git.clone import Clone, Unusual, check_path, commits_between, line_back, subject_of
from factory.world.git.program import BRANCH
from factory.world.git.repos import MAIN, TRACKING
from factory.world.shell.command import Outcome

_STATUS_CODES = {FileStatus.WT_MODIFIED: " M", FileStatus.WT_DELETED: " D", FileStatus.WT_NEW: "??"}


def short_head(clone: Clone) -> str:
    return f"{clone.head.short_id}\n"


def latest_commits(clone: Clone, count: str) -> str:
    commits = islice(line_back(clone.head), int(count))
    return "".join(f"{commit.short_id} {subject_of(commit.raw_message)}\n" for commit in commits)


def commits_since(clone: Clone, short_id: str) -> str:
    commits = commits_between(clone.commit_named(short_id), clone.tracking)
    return "".join(f"{commit.short_id} {subject_of(commit.raw_message)}\n" for commit in commits)


def remote_branches_with(clone: Clone, short_id: str) -> str:
    if set(clone.repository.references) != {MAIN, TRACKING, "refs/remotes/origin/HEAD"}:
        raise Unusual
    commits_between(clone.commit_named(short_id), clone.tracking)
    return f"  origin/HEAD -> origin/{BRANCH}\n  origin/{BRANCH}\n"


def tracked_files(clone: Clone) -> str:
    return "".join(f"{path}\n" for path in clone.tracked())


def short_status(clone: Clone) -> str:
    clone.plain_files()
    ahead, behind = clone.repository.ahead_behind(clone.head.id, clone.tracking.id)
    distance = ", ".join(f"{word} {count}" for word, count in (("ahead", ahead), ("behind", behind)) if count)
    changes = clone.repository.status(untracked_files="normal") if clone.reader.is_dirty() else {}
    if not _STATUS_CODES.keys() >= set(changes.values()):
        raise Unusual
    paths = sorted(changes, key=lambda path: (changes[path] == FileStatus.WT_NEW, path))
    for path in paths:
        check_path(path.rstrip("/"))
    lines = [f"## {BRANCH}...origin/{BRANCH}" + (f" [{distance}]" if distance else "")]
    lines += [f"{_STATUS_CODES[FileStatus(changes[path])]} {path}" for path in paths]
    return "\n".join(lines) + "\n"


def count_lines_with(clone: Clone, words: str) -> Outcome:
    """`git grep -icIF`."""
    found = _lines_with(clone, [word.lower() for word in words.split()[::2]])
    return _as_grep([f"{path}:{len(lines)}" for path, lines in found])


def search(clone: Clone, flags: str, word: str) -> Outcome:
    """`git grep` with `-il`, `-in` or `-nw`."""
    found = list(_lines_with(clone, [word.lower()]))
    if flags == "il":
        return _as_grep([path for path, _ in found])
    fits = re.compile(rf"(?<!\w){word}(?!\w)" if flags == "nw" else "").search
    return _as_grep([f"{path}:{number}:{line}" for path, lines in found for number, line in lines if fits(line)])


def _lines_with(clone: Clone, words: list[str]) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """For each file that has one of the words in any letter case, those lines with their numbers."""
    files = clone.plain_files()
    for path in clone.tracked():
        text, lower = _as_text(files[path].content or b"" if path in files else b"")
        if present := [word for word in words if word in lower]:
            lines, lowered = text.split("\n"), lower.split("\n")
            numbers = {number for word in present for number, line in enumerate(lowered, 1) if word in line}
            yield path, [(number, lines[number - 1]) for number in sorted(numbers)]


@lru_cache(maxsize=512)
def _as_text(content: bytes) -> tuple[str, str]:
    """A file's text, and the same in lower case. Beyond ASCII, the same letter depends on how git was built."""
    if not content.isascii() or b"\0" in content:
        raise Unusual
    return content.decode(), content.decode().lower()


def _as_grep(lines: list[str]) -> Outcome:
    return Outcome(0 if lines else 1, "".join(f"{line}\n" for line in lines))
