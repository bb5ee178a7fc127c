"""The sizes of sessions. Real ones and simulated ones are measured by this same code."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from factory.calibration.sessions.reading import read_sessions
from factory.calibration.sessions.table import CALL_KINDS, Column, Table


@dataclass(frozen=True)
class Spread:
    count: int
    median: float
    p90: float
    mean: float


@dataclass(frozen=True)
class RunUp:
    """What comes before a task's first edit, over the tasks that have one."""

    turns: Spread | None
    tokens: Spread | None


@dataclass(frozen=True)
class Figures:
    """None stands where the files hold no case. Subagents count in `turns`, and in nothing below `compactions`."""

    sessions: int
    turns: int
    subagents: int
    subagent_turns: int
    compactions: int

    first_context: Spread | None
    # Of each session.
    peak_context: Spread | None
    # From one call's context to the next, within a task.
    tokens_added: Spread | None
    # None where most of the counts are placeholders.
    output_tokens: Spread | None
    turn_seconds: Spread | None
    # By kind of call: look, edit, test, other (shell commands) and talk (other tools).
    call_shares: dict[str, float]
    output_characters: dict[str, Spread | None]
    calls_per_exploring_turn: float | None
    before_first_edit: RunUp
    before_first_edit_of_later_task: RunUp

    @property
    def exploring_share(self) -> float | None:
        return self.call_shares.get("look")


def measure(paths: Iterable[Path | str]) -> Figures:
    """The figures of session files, runs, and folders of either."""
    return figures_of(read_sessions(paths))


def figures_of(table: Table) -> Figures:
    turns, calls, own, context = table.turns, table.calls, table.is_own, table.context
    is_other = ~own & (turns.is_subagent > 0)
    peaks = np.zeros(int(turns.session.max()) + 1)
    np.maximum.at(peaks, turns.session[own].astype(int), context[own])
    of_kind = {kind: table.of_calls(own) & (calls.kind == place) for place, kind in enumerate(CALL_KINDS)}
    own_calls, explores = turns.calls[own].sum(), own & (turns.looks > 0) & (turns.looks == turns.calls)
    first_tasks, later_tasks = _run_ups(table)
    return Figures(
        sessions=len(np.unique(turns.session[own])),
        turns=len(own),
        subagents=len(np.unique(turns.session[is_other])),
        subagent_turns=int(is_other.sum()),
        compactions=int(turns.follows_compaction.sum()),
        first_context=spread_of(context[own & table.is_first]),
        peak_context=spread_of(peaks[peaks > 0]),
        tokens_added=spread_of((context - table.before(context))[own & table.goes_on & (turns.is_new_task == 0)]),
        output_tokens=spread_of(turns.output[own & table.has_real_output]) if table.counts_output else None,
        turn_seconds=spread_of(turns.seconds[own & (turns.seconds > 0)]),
        call_shares={kind: round(float(rows.sum() / own_calls), 4) for kind, rows in of_kind.items() if own_calls},
        output_characters={kind: spread_of(calls.returned[rows]) for kind, rows in of_kind.items()},
        calls_per_exploring_turn=round(float(turns.calls[explores].mean()), 3) if explores.any() else None,
        before_first_edit=first_tasks,
        before_first_edit_of_later_task=later_tasks,
    )


def spread_of(values: Column) -> Spread | None:
    if not len(values := values[~np.isnan(values)]):
        return None
    return Spread(len(values), *(round(float(x), 2) for x in (*np.quantile(values, [0.5, 0.9]), values.mean())))


def _run_ups(table: Table) -> tuple[RunUp, RunUp]:
    turns, context = table.turns, table.context
    begins = table.is_first | (turns.is_new_task > 0)
    # For each row whose task has had no edit yet: where the task began, and its turns so far.
    waiting: dict[int, tuple[int, int]] = {}
    found = []
    for row in np.flatnonzero(table.is_own & (context > 0)).tolist():
        task = waiting.pop(int(turns.previous[row]), None)
        task = (row, 0) if begins[row] else task if table.goes_on[row] else None
        if task and turns.edits[row]:
            found.append((table.is_first[task[0]], task[1], context[row] - context[task[0]]))
        elif task:
            waiting[row] = task[0], task[1] + 1
    is_first, counts, tokens = np.array(found, float).reshape(-1, 3).T
    first, later = (RunUp(spread_of(counts[rows]), spread_of(tokens[rows])) for rows in (is_first > 0, is_first == 0))
    return first, later
