"""What git says of a change after a commit or a fast-forward. Only text that is added or edited is described."""

from dataclasses import dataclass

import pygit2
from pygit2.enums import DeltaStatus, DiffOption, FileMode

from factory.world.fast.git.clone import Unusual, check_path

COLUMNS = 80
_MODES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)


@dataclass(frozen=True)
class ChangedFile:
    path: str
    blob: pygit2.Oid
    mode: FileMode
    is_new: bool
    insertions: int
    deletions: int

    @property
    def lines(self) -> int:
        return self.insertions + self.deletions


def changed_files(old: pygit2.Tree, new: pygit2.Tree) -> list[ChangedFile]:
    """A deletion might be half of a rename, which is for git to detect."""
    changed = []
    for patch in old.diff_to_tree(new, DiffOption.INDENT_HEURISTIC):
        assert patch
        delta, (_, insertions, deletions) = patch.delta, patch.line_stats
        file, is_new = delta.new_file, delta.status == DeltaStatus.ADDED
        if delta.is_binary or file.mode not in _MODES or not (is_new or file.mode == delta.old_file.mode):
            raise Unusual
        check_path(file.path)
        changed.append(ChangedFile(file.path, file.id, file.mode, is_new, insertions, deletions))
    if not any(file.lines for file in changed):
        raise Unusual
    return changed


def totals(changed: list[ChangedFile]) -> str:
    counts = [
        (len(changed), "file{s} changed"),
        (sum(file.insertions for file in changed), "insertion{s}(+)"),
        (sum(file.deletions for file in changed), "deletion{s}(-)"),
    ]
    summary = ", ".join(f"{count} {what.format(s='' if count == 1 else 's')}" for count, what in counts if count)
    return f" {summary}\n" + "".join(f" create mode {file.mode:o} {file.path}\n" for file in changed if file.is_new)


def graph(changed: list[ChangedFile]) -> str:
    most_lines = max(file.lines for file in changed)
    name_width, number_width = max(len(file.path) for file in changed), len(str(most_lines))
    bar_width = COLUMNS - name_width - number_width - 6
    # git would rather shorten the names.
    if bar_width < min(most_lines, COLUMNS * 3 // 8 - number_width - 6):
        raise Unusual
    rows = (
        f" {file.path:<{name_width}} | {file.lines:>{number_width}} {_bar(file, most_lines, bar_width)}"
        for file in changed
    )
    return "".join(f"{row.rstrip()}\n" for row in rows)


def _bar(file: ChangedFile, most_lines: int, width: int) -> str:
    def scaled(lines: int) -> int:
        return 1 + lines * (width - 1) // most_lines if lines and most_lines >= width else lines

    # The smaller side is scaled and the larger takes the rest, so that both always show.
    length = max(scaled(file.lines), bool(file.insertions) + bool(file.deletions))
    plus = scaled(file.insertions) if file.insertions < file.deletions else length - scaled(file.deletions)
    return "+" * plus + "-" * (length - plus)
