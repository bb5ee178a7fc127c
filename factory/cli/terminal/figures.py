"""Runs' figures as a table, one column a run."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from factory.cli.terminal.output import say, say_json, short_path, table
from factory.errors import unknown
from factory.wording import counted, dollars, duration, gist

if TYPE_CHECKING:
    from factory.simulation.record.folder import RunFolder
    from factory.simulation.record.summary import Summary


def _share(category: str) -> Callable[["Summary"], str]:
    return lambda run: f"{run.seconds[category] / total:.0%}" if (total := sum(run.seconds.values())) else "?"


_ROWS: dict[str, Callable[["Summary"], object]] = {
    "needs delivered": lambda run: (
        f"{run.needs_delivered}/{run.needs - run.needs_not_arrived}"
        + f" ({run.needs_not_arrived} not arrived)" * bool(run.needs_not_arrived)
    ),
    "criteria met": lambda run: "not scored" if run.outcome == "unfinished" else f"{run.criteria_met}/{run.criteria}",
    "simulated time": lambda run: duration(run.sim_seconds),
    "  working": _share("work"),
    "  queueing": _share("queueing"),
    "  re-orienting": _share("reorienting"),
    "lead time of a need": lambda run: duration(run.lead_seconds),
    "time with no need open": lambda run: duration(run.no_need_seconds),
    "dollars": lambda run: dollars(run.dollars),
    "  and for the learner": lambda run: dollars(run.learner_dollars),
    "tokens, in all": lambda run: f"{sum(run.usage.values()) + sum(run.learner_usage.values()):,}",
    "  not cached": lambda run: f"{sum(run.tokens.values()) + run.learner['tokens']:,}",
    "sessions": lambda run: run.sessions,
    "turns": lambda run: run.turns,
    "mails": lambda run: run.mails,
    "commits": lambda run: run.commits,
    "context at start": lambda run: f"{run.context_tokens['start_median']:,}",
    "context at peak": lambda run: f"{run.context_tokens['peak']:,}",
    "compactions": lambda run: run.compactions,
    "hazard hits": lambda run: run.hazard_hits,
    "skills in memory": lambda run: run.skills,
}


def heading(run: "Summary") -> str:
    given = f"learning: {run.learning}, mind: {run.mind_and_models}, server: {run.server}, prices: {run.price_model}"
    return f"{run.scenario}, seed {run.seed}, {given}\n"


def side_by_side(summaries: Sequence["Summary"], headings: Sequence[str]) -> str:
    rows = [[name, *(str(figure(run)) for run in summaries)] for name, figure in _ROWS.items()]
    return table([["", *headings], *rows])


def print_run(run: "RunFolder", *, as_json: bool) -> None:
    from factory.simulation.record.comparison import unplanned_faults

    summary = run.summary
    if as_json:
        say_json({**summary.to_json(), "folder": str(run.path)})
        return
    say(heading(summary))
    say(side_by_side([summary], [summary.shape]))
    say(f"\n{summary.outcome.capitalize()}: {summary.reason}.")
    if summary.outcome == "budget":
        limit = summary.reason.rpartition("(")[2].rstrip(")")
        fork = f"factory fork {short_path(run.path)} --at {_before_its_last_turn(run)} --set {limit}=N --out DIR"
        say(f"To go on, give a higher limit N in a fork: {fork}")
    for name, objection in run.objections.items():
        say(f"Unmet: {name}: {objection}.")
    say_unread(summary.unread)
    if reported := summary.reported_usage:
        for whose, usage in (("the simulated server", summary.usage), ("the model's own", reported)):
            say(f"Tokens by {whose}: " + ", ".join(f"{n:,} {kind.replace('_', ' ')}" for kind, n in usage.items()))
        say(f"At the run's prices, the model's own count comes to {dollars(summary.reported_dollars or 0)}.")
    elif summary.reported_turns:
        turns = f"{summary.reported_turns} of {counted(summary.turns, 'turn')}"
        say(f"A model's own server reported its cache for only {turns}, so there is no bill by its count.")
    if overflows := len(unplanned_faults(run)):
        advice = "Check window_tokens against the model's own window."
        if not summary.turns:
            advice = "Not even a first prompt fits in window_tokens."
        say(f"Sessions overflowed {counted(overflows, 'time')}. {advice}")
    if summary.needs_unscored:
        say(f"Unscored, for want of hidden tests: {counted(summary.needs_unscored, 'need')}.")
    if summary.criteria_by_exit_code:
        criteria = counted(summary.criteria_by_exit_code, "criterion", "criteria")
        say(f"Judged by an exit code alone, with no test seen to run: {criteria}.")
    say(f"The run is in {short_path(run.path)}. Try `factory watch`, `audit` or `report` on it.")


def say_unread(unread: Sequence[str]) -> None:
    from factory.english.habits import habit_names, unknown_habits

    if unread:
        say("The simulated mind cannot act on these rules and skills. A rule can name its habit, as in [habit: push].")
        for text in unread:
            typos = (unknown("habit", name, habit_names()) for name in unknown_habits(text))
            say("\n    ".join([f"  {gist(text, 200)}", *typos]))


def _before_its_last_turn(run: "RunFolder") -> int:
    """An event at which no limit had yet been found to be passed, since a later turn was let through."""
    from factory.world.events import TurnStarted

    admitted = (event.t - event.queued_seconds for event in run.events if isinstance(event, TurnStarted))
    return bisect_left(run.events, max(admitted, default=0), key=lambda event: event.t)
