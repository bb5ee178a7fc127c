"""Fits the simulated mind's parameters. Each estimate undoes the way in which the mind uses its parameter."""

import numpy as np
from scipy.special import betaincinv

from factory.calibration.sessions.estimates import (
    Estimate,
    estimate,
    groups_of,
    interval,
    line_through,
    without_outliers,
)
from factory.calibration.sessions.table import CALL_KINDS, Column, Table
from factory.profile import PARAMETERS, load_profile
from factory.transcript.messages import CHARACTERS_PER_TOKEN
from factory.wording import counted

COULD_NOT_TELL = "the files could not tell; this is the default"
# With fewer cases than this, a parameter keeps its default.
MIN_CASES = 10
# The system prompt, the tools and the first mail of a bundled team, by the frame's estimate.
TEAM_PROMPT_TOKENS = 1_870

_MAX_TOKENS = 100_000
# What the frame counts for each message and each call, beside their text.
_FRAMING_CHARACTERS = 16
# Beside a longer output, a small error in the size of a token would drown the reasoning.
_SHORT_OUTPUT_CHARACTERS = 2_000


def fit_parameters(table: Table) -> dict[str, Estimate]:
    """Every parameter of a profile, in its order."""
    default, groups = load_profile().parameters, groups_of(table)
    found = _token_size(table, groups)
    size = found["characters_per_token"].value if found else default["characters_per_token"]
    found |= _prefix(table, size) | _thinking(table, size, groups) | _habits(table, groups)
    return {name: found.get(name) or Estimate(default[name], "default", COULD_NOT_TELL) for name in PARAMETERS}


def _plain_steps(table: Table) -> Column:
    """The turns whose context grew by the previous turn and by nothing else that could be counted."""
    turns = table.turns
    is_plain = table.is_own & table.goes_on & (turns.told == 0) & (table.before(turns.saw_image + turns.is_cut) == 0)
    return np.asarray(is_plain & (table.context > table.before(table.context)) & (table.before(turns.calls) > 0))


def _token_size(table: Table, groups: Column) -> dict[str, Estimate]:
    turns, rows = table.turns, np.flatnonzero(_plain_steps(table) & (table.has_real_output | (not table.counts_output)))
    if len(rows) < 2 * MIN_CASES:
        return {}
    # Where the reply's own count is real, taking it off takes the noise of reasoning with it.
    reply = turns.output if table.counts_output else turns.said + turns.called
    terms = np.column_stack(
        [table.before(column) for column in (turns.returned, reply, turns.calls)] + [np.ones(len(reply))]
    )
    growth = table.context - table.before(table.context)
    rows = without_outliers(growth, terms, rows, 0.02)

    def size(rows: Column) -> float:
        return 1 / float(np.clip(line_through(growth, terms, rows)[0], 1 / 16, 1))

    if terms[rows, 0].std() < 20 or not 1 < size(rows) < 16:
        return {}
    how = f"from how a context grows with the output of tools, over {counted(len(rows), 'turn')}"
    return {"characters_per_token": estimate(size(rows), "fitted", how, interval(size, rows, groups))}


def _prefix(table: Table, size: float) -> dict[str, Estimate]:
    rows = np.flatnonzero(table.is_own & table.is_first)
    if not len(rows):
        return {}
    team = TEAM_PROMPT_TOKENS * CHARACTERS_PER_TOKEN / size
    prefixes = np.clip(table.context - team, 0, _MAX_TOKENS)

    def spread(rows: Column) -> Column:
        # The ends are cut off, since a session that was resumed looks like one with a vast prefix.
        return np.quantile(prefixes[rows], np.linspace(0.05, 0.95, 11))

    def mean(rows: Column) -> float:
        return _mean_of(spread(rows))

    how = f"the first context of {counted(len(rows), 'session')}, less {team:,.0f} tokens for the team's own prompt"
    found = {"prefix_tokens": estimate(mean(rows), "measured", how, interval(mean, rows, table.turns.session))}
    if len(rows) > 1 and mean(rows) >= 1:
        found["prefix_spread"] = Estimate(_whole(spread(rows)), "measured", "from the 5th to the 95th percentile")
    return found


def _thinking(table: Table, size: float, groups: Column) -> dict[str, Estimate]:
    """An edit is left out, because code has another size of token and would swamp the rest."""
    turns, is_real = table.turns, table.is_own & table.has_real_output
    if table.counts_output:
        thinking, is_case = turns.output - turns.called / size, is_real & (turns.calls > 0) & (turns.edits == 0)
        source = "their counts of output"
    else:
        visible = turns.called + turns.returned + _FRAMING_CHARACTERS * (1 + turns.calls)
        thinking = table.context - table.before(table.context + visible / size)
        is_case = _plain_steps(table) & (table.before(turns.edits) == 0)
        is_case &= table.before(turns.returned) < _SHORT_OUTPUT_CHARACTERS
        source = "the growth of the context, as the counts of output are placeholders"
    thinking, rows = np.clip(thinking, 0, _MAX_TOKENS), np.flatnonzero(is_case)
    if len(rows) < MIN_CASES:
        return {}

    def mean(rows: Column) -> float:
        return float(thinking[rows].mean())

    how = f"what {counted(len(rows), 'turn')} without an edit wrote beyond their calls, from {source}"
    found = {"thinking_tokens": estimate(mean(rows), "measured", how, interval(mean, rows, groups))}
    if (spread := _whole(np.quantile(thinking[rows], np.linspace(0, 1, 21).clip(0.01, 0.99))))[-1]:
        found["thinking_spread"] = Estimate(spread, "measured", "from the 1st to the 99th percentile")
    return found


def _habits(table: Table, groups: Column) -> dict[str, Estimate]:
    habits, session = table.habits, table.turns.session.astype(int)
    chances = {
        "whole_reads": (habits.whole_reads, habits.reads, "first reads of a file that a search named were whole"),
        "shell_reads": (habits.shell_reads, habits.reads, "such reads went through the shell"),
        "grouping": (habits.joined, habits.could_join, "looks that need not have waited joined the call before"),
    }
    # Where hardly a test is seen, the likelier cause is a test command that we do not know.
    if (table.calls.kind == CALL_KINDS.index("test")).sum() >= MIN_CASES:
        chances["slip_rate"] = habits.untested_commits, habits.commits, "commits had no test since the last edit"
    found = {
        name: _chance(hits * table.is_own, cases * table.is_own, what, groups)
        for name, (hits, cases, what) in chances.items()
    }

    # A session that edited none of the files that it found came to review them, so none was beside its point.
    is_case = table.is_own & (np.bincount(session, habits.stray_files < 0) > 0)[session]
    strays, edited = habits.stray_files * is_case, habits.edited_files * is_case
    if edited.sum() >= MIN_CASES and habits.reads[is_case].sum() >= MIN_CASES:

        def ratio(rows: Column) -> float:
            return float(np.clip(strays[rows].sum() / max(edited[rows].sum(), 1), 0, 20))

        rows = np.flatnonzero((strays != 0) | (edited > 0))
        how = f"{strays.sum():,.0f} files were found, read and never edited, and {edited.sum():,.0f} were edited"
        found["stray_looks"] = estimate(ratio(rows), "measured", how, interval(ratio, rows, groups))
    return {name: value for name, value in found.items() if value}


def _chance(hits: Column, cases: Column, what: str, groups: Column) -> Estimate | None:
    if (total := int(cases.sum())) < MIN_CASES:
        return None

    def share(rows: Column) -> float:
        return float(hits[rows].sum() / cases[rows].sum())

    rows, seen = np.flatnonzero(cases), int(hits.sum())
    # Resampling finds no doubt in 0 of 12, so the interval is never narrower than Jeffreys's for a binomial.
    ends = [
        *betaincinv(seen + 0.5, total - seen + 0.5, [0.025, 0.975]),
        share(rows),
        *(interval(share, rows, groups) or ()),
    ]
    return estimate(share(rows), "measured", f"{seen:,} of {total:,} {what}", (min(ends), max(ends)))


def _mean_of(quantiles: Column) -> float:
    return float((quantiles[1:] + quantiles[:-1]).mean() / 2)


def _whole(quantiles: Column) -> tuple[int, ...]:
    return tuple(round(float(quantile)) for quantile in quantiles)
