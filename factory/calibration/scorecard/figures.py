"""The figures of one run that the claims need, beyond an experiment's own metrics. A figure with no case is absent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from factory.calibration.sessions.figures import figures_of
from factory.calibration.sessions.habits import HabitCounter
from factory.calibration.sessions.reading import read_sessions
from factory.calibration.sessions.table import Table
from factory.prices import KINDS
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
from factory.transcript.formats.tools import kind_of
from factory.transcript.mail import need_of
from factory.transcript.messages import Message
from factory.world import events as e
from factory.world.ledger import usage_of

TURNS_AROUND_A_COMPACTION = 20

Figures = Iterator[tuple[str, float]]


def measure(folder: Path) -> dict[str, float]:
    run, table = RunFolder(folder), read_sessions([folder])
    totals: defaultdict[str, float] = defaultdict(float, needs=run.summary.needs)
    for figures in (_sizes(table), _around_compactions(table), _bill(run), _builders(run), _commits(run.events)):
        for name, value in figures:
            totals[name] += float(value)
    return dict(totals)


def _sizes(table: Table) -> Figures:
    """What `factory calibrate` measures of real sessions, under dotted names such as `tokens_added.median`."""

    def flattened(prefix: str, value: object) -> Figures:
        if isinstance(value, dict):
            for name, inner in value.items():
                yield from flattened(f"{prefix}.{name}", inner)
        elif isinstance(value, int | float):
            yield prefix, value

    return flattened("size", asdict(figures_of(table)))


def _around_compactions(table: Table) -> Figures:
    """Only compactions with a whole stretch of turns on each side count."""
    turns, span = table.turns, TURNS_AROUND_A_COMPACTION
    explores = (turns.looks > 0) & (turns.looks == turns.calls)
    for session in np.unique(turns.session):
        rows = np.flatnonzero(table.is_own & (turns.session == session))
        segments = np.split(rows, np.flatnonzero(turns.follows_compaction[rows]))
        for before, after in pairwise(segments):
            if min(len(before), len(after)) > span:
                yield "measured_compactions", 1
                for side, stretch in (("before", before[-span - 1 :]), ("after", after[: span + 1])):
                    yield f"growth_{side}_compaction", table.context[stretch[-1]] - table.context[stretch[0]]
                    yield f"exploring_turns_{side}_compaction", explores[stretch[:-1]].sum()


def _bill(run: RunFolder) -> Figures:
    price = run.settings_at().price
    for turn in of_kind(run.events, e.TurnEnded):
        for kind, tokens in zip(KINDS, usage_of(turn), strict=True):
            yield f"{kind}_tokens", tokens
            yield f"{kind}_dollars", tokens * price.of(kind, turn.prompt_tokens) / 1e6


def _builders(run: RunFolder) -> Figures:
    """A builder's session is what a benchmark of one coding agent calls a run. A successor takes up a begun need."""
    assert run.scenario
    builders = {mate.name for mate in run.scenario.spec.team if mate.role == "builder"}
    needs = {mail.number: need_of(mail.task) for mail in of_kind(run.events, e.MailSent)}
    price = run.settings_at().price
    first_sessions: dict[tuple[str, str], str] = {}
    is_successor: dict[str, bool] = {}
    for event in run.events:
        if isinstance(event, e.MailTaken) and event.agent in builders and event.session not in is_successor:
            work = event.agent, next((needs[number] for number in event.mails), "")
            is_successor[event.session] = first_sessions.setdefault(work, event.session) != event.session
            yield from (("builder_sessions", 1), ("successors", is_successor[event.session]))
        elif isinstance(event, e.TurnEnded) and event.session in is_successor:
            yield "builder_dollars", usage_of(event).dollars(price)
            # A summary or a note is paid for, but it is no step of the task.
            if event.category not in ("compacting", "consolidating"):
                yield "builder_turns", 1
                if is_successor[event.session]:
                    yield from (("successor_turns", 1), ("successor_prompt_tokens", event.prompt_tokens))


def _commits(log: Sequence[e.Stamped]) -> Figures:
    """Commits of edits, and those with no test since the last edit, by whether the session has been compacted."""
    counters: defaultdict[str, HabitCounter] = defaultdict(HabitCounter)
    compacted: set[str] = set()
    for event in log:
        if isinstance(event, e.Compacted):
            compacted.add(event.session)
        elif isinstance(event, e.TurnEnded):
            calls = Message.from_json(event.message).calls
            habits = counters[event.session].count(calls, [kind_of(call) for call in calls])
            side = "after" if event.session in compacted else "before"
            yield f"commits_{side}_compaction", habits.commits
            yield f"untested_commits_{side}_compaction", habits.untested_commits
