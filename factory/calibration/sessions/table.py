"""Sessions as columns of numbers. No text is kept, so a turn takes a few hundred bytes however long it was."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from factory.prices import Tariff
from factory.transcript.formats.tools import Kind
from factory.transcript.messages import CHARACTERS_PER_TOKEN

Column = NDArray[Any]
# A `float` in one row, and a `Column` in the table.
Cell = TypeVar("Cell")

CALL_KINDS: tuple[Kind, ...] = get_args(Kind)
# No tokenizer packs more than this into a token, so a reply with fewer tokens has a placeholder for its count.
_MAX_CHARACTERS_PER_TOKEN = 20


class Turns(NamedTuple, Generic[Cell]):
    """Calls of a model. A flag is 0 or 1, and what the file does not say is NaN."""

    session: Cell
    # The row of the last turn in the same context that has usage, or -1.
    previous: Cell
    is_subagent: Cell
    is_echo: Cell
    is_summary: Cell
    is_new_task: Cell
    follows_compaction: Cell
    # The context at which the harness compacted of its own accord, or 0.
    compacted_at: Cell

    model: Cell
    input: Cell
    cache_read: Cell
    cache_write: Cell
    output: Cell
    hour_write: Cell
    recorded_dollars: Cell
    started: Cell
    seconds: Cell

    # Characters: told since the last turn, said in the reply, written in its calls, and returned by them.
    told: Cell
    said: Cell
    called: Cell
    returned: Cell
    saw_image: Cell
    # Whether an output may be shorter than what the model saw, as an import cuts the long ones.
    is_cut: Cell
    calls: Cell
    looks: Cell
    edits: Cell


class Calls(NamedTuple, Generic[Cell]):
    """Calls of tools."""

    turn: Cell
    # Its place in CALL_KINDS.
    kind: Cell
    in_shell: Cell
    returned: Cell
    # Known only for a turn's single call.
    seconds: Cell


class Habits(NamedTuple, Generic[Cell]):
    """For each turn, how often a choice came up and how it went. `habits.py` defines them."""

    reads: Cell
    whole_reads: Cell
    shell_reads: Cell
    could_join: Cell
    joined: Cell
    stray_files: Cell
    edited_files: Cell
    commits: Cell
    untested_commits: Cell


@dataclass(frozen=True)
class Model:
    # As the file has it, so it may be printed but never goes into a profile.
    name: str
    tariff: Tariff | None
    # The server of the run that it comes from, if any.
    server: str = ""
    # The figures in which that run departed from its bundled server.
    serving: dict[str, Any] = field(default_factory=dict)


@dataclass
class Files:
    """What became of the files."""

    read: int = 0
    bytes: int = 0
    # Whole files, and lines of those that were read. Each is a place with the reason.
    skipped: list[str] = field(default_factory=list)
    skipped_lines: list[str] = field(default_factory=list)
    repeated_turns: int = 0
    # The minds of the runs among them, each with its number of runs.
    minds: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Table:
    turns: Turns[Column]
    habits: Habits[Column]
    calls: Calls[Column]
    models: list[Model]
    files: Files

    @cached_property
    def context(self) -> Column:
        return np.asarray(self.turns.input + self.turns.cache_read + self.turns.cache_write)

    @cached_property
    def is_own(self) -> Column:
        """The turns that show how the agent works: not its subagents', unless there are no others."""
        is_work = self.turns.is_summary == 0
        is_own = is_work & (self.turns.is_subagent == 0)
        return np.asarray(is_own if is_own.any() else is_work)

    @cached_property
    def is_first(self) -> Column:
        """Each session's first turn. A file that takes up a session midway has a later one with no previous turn."""
        turns, is_first = self.turns, np.zeros(len(self.context), bool)
        rows = np.flatnonzero((turns.previous < 0) & (turns.is_summary == 0) & (self.context > 0))
        rows = rows[np.argsort(turns.started[rows], kind="stable")]
        is_first[rows[np.unique(turns.session[rows], return_index=True)[1]]] = True
        return np.asarray(is_first & (turns.follows_compaction == 0))

    @cached_property
    def prefix(self) -> Column:
        """The first context of each turn's session, less the task. The median of those where the start is missing."""
        session, first = self.turns.session.astype(int), self.is_first
        known = np.maximum(self.context - self.turns.told // CHARACTERS_PER_TOKEN, 0)[first]
        prefixes = np.full(session.max() + 1, np.median(known) // 1 if len(known) else 0)
        prefixes[session[first]] = known
        return np.asarray(prefixes[session])

    @cached_property
    def goes_on(self) -> Column:
        """The turns whose context is the previous turn's with more at its end."""
        return np.asarray((self.turns.previous >= 0) & (self.turns.follows_compaction == 0))

    @cached_property
    def pause_seconds(self) -> Column:
        """How long the cache has lain idle since the previous turn."""
        return np.asarray(self.turns.started - self.before(self.turns.started + self.turns.seconds))

    @cached_property
    def has_placeholder(self) -> Column:
        """The turns whose count of output is too small for what they wrote, as Claude Code often records it."""
        written = self.turns.said + self.turns.called
        return np.asarray((self.context > 0) & (self.turns.output * _MAX_CHARACTERS_PER_TOKEN < written))

    @cached_property
    def has_real_output(self) -> Column:
        """Judged by session, since the real counts among many placeholders are those of untypical replies."""
        session = self.turns.session.astype(int)
        is_sound = np.bincount(session, self.has_placeholder) <= 0.05 * np.bincount(session)
        return np.asarray(is_sound[session] & (self.context > 0))

    @property
    def counts_output(self) -> bool:
        """Whether most turns have a real count of their output."""
        return bool(self.has_real_output[self.is_own].sum() > (self.context[self.is_own] > 0).sum() / 2)

    def before(self, column: Column) -> Column:
        """A column's value at each turn's previous one. NaN where there is none."""
        previous = self.turns.previous.astype(int)
        return np.where(previous >= 0, column[previous], np.nan)

    def of_calls(self, column: Column) -> Column:
        """A column's value at each call's turn."""
        return np.asarray(column[self.calls.turn.astype(int)])
