"""Follows one context, and counts the choices for which a profile has a parameter."""

from collections import Counter, deque
from collections.abc import Sequence

from factory.calibration.sessions.table import Habits
from factory.transcript.commands import path_of
from factory.transcript.formats.tools import Kind, commands_in, file_read_by, reading_of, searches
from factory.transcript.messages import ToolCall

_SEARCHES_IN_MIND = 8
# These need nothing from an earlier call.
_GIT_SURVEYS = ("status", "log", "ls-files")


class HabitCounter:
    """A read counts if it is the first of a file that a search has named. Other reads are seldom a choice."""

    def __init__(self) -> None:
        # The output of each recent search, with the number of its turn.
        self._searches: deque[tuple[int, str]] = deque(maxlen=_SEARCHES_IN_MIND)
        self._met: set[str] = set()
        self._strays: set[str] = set()
        self._edited: set[str] = set()
        self._turn = 0
        # The turn of the last call, and its sort: "read", "survey" or nothing.
        self._last = 0, ""
        self._has_edits = self._has_untested_edits = False

    def count(self, calls: Sequence[ToolCall], kinds: Sequence[Kind]) -> Habits[float]:
        self._turn += 1
        counts: Counter[str] = Counter()
        for call, kind in zip(calls, kinds, strict=True):
            sort = self._look(call, counts) if kind == "look" else ""
            self._last = self._turn, sort
            if kind == "edit":
                self._edit(path_of(call), counts)
            elif kind in ("test", "other"):
                self._run(call, kind, counts)
        return Habits(*(counts[name] for name in Habits._fields))

    def _look(self, call: ToolCall, counts: Counter[str]) -> str:
        sort, known_since = "", 0
        if (path := file_read_by(call)) and path not in self._met:
            self._met.add(path)
            # A search gives relative paths, and a read may take an absolute one.
            tail = "/".join(path.split("/")[-2:])
            if known_since := next((turn for turn, output in self._searches if tail in output), 0):
                sort = "read"
                self._strays.add(path)
                counts.update(reads=1, stray_files=1, whole_reads=reading_of(call) == "whole")
                counts["shell_reads"] += bool(commands_in(call))
        elif searches(call):
            self._searches.append((self._turn, call.output or ""))
        elif any(part.runs_git(*_GIT_SURVEYS) for part in commands_in(call)):
            sort = "survey"
        last_turn, last_sort = self._last
        if sort and sort == last_sort and known_since < last_turn:
            counts.update(could_join=1, joined=last_turn == self._turn)
        return sort

    def _edit(self, path: str, counts: Counter[str]) -> None:
        self._has_edits = self._has_untested_edits = True
        if path not in self._edited:
            self._edited.add(path)
            self._met.add(path)
            counts.update(edited_files=1, stray_files=-(path in self._strays))

    def _run(self, call: ToolCall, kind: Kind, counts: Counter[str]) -> None:
        self._has_untested_edits &= kind != "test"
        if self._has_edits and any(part.commits for part in commands_in(call)):
            counts.update(commits=1, untested_commits=self._has_untested_edits)
            self._has_edits = False
