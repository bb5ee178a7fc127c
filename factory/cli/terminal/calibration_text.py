"""What `factory calibrate` prints."""

import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from factory.calibration.sessions.bill import PARTS, Bill
from factory.calibration.sessions.calibration import Calibration, Measurement
from factory.calibration.sessions.estimates import Estimate
from factory.calibration.sessions.figures import Spread
from factory.calibration.sessions.simulating import Simulation
from factory.cli.terminal.output import table
from factory.wording import compact, counted, dollars, gist

_LISTED = 5
_FEW_MISSES = 2
_UNRECORDED = {
    "output": "the output of {turns} whose count is a placeholder",
    "summaries": "the {calls} that wrote a compaction's summary",
}


def findings(result: Calibration, out: Path) -> str:
    sections = _read(result), _cost(result.measured.bill), _repriced(result), _profile(result, out)
    return "\n\n".join(text for section in sections if (text := "\n".join(section)))


def _read(result: Calibration) -> Iterator[str]:
    files, figures = result.files, result.measured.figures
    size = f"{files.bytes / 1e6:,.1f} MB" if files.bytes >= 1e5 else f"{files.bytes / 1e3:.1f} kB"
    counts = f"{counted(figures.sessions, 'session')}, {counted(figures.turns, 'turn')}"
    yield f"Read {counted(files.read, 'file')} ({size}): {counts}, {counted(figures.compactions, 'compaction')}."
    if files.minds:
        minds = ", ".join(f"{counted(runs, 'run')} with the mind {gist(mind)}" for mind, runs in files.minds.items())
        yield f"Among them: {minds}. A run's times and cache are simulated."
    if figures.subagents:
        cost = dollars(result.measured.bill.subagent_dollars)
        yield f"{counted(figures.subagents, 'subagent')} took {figures.subagent_turns:,} of the turns, for {cost}."
    if files.repeated_turns:
        yield f"Left out {counted(files.repeated_turns, 'copy', 'copies')} of turns that were already counted."
    yield from _some([f"Skipped {reason}" for reason in files.skipped])
    yield from _some([f"Skipped {reason}" for reason in files.skipped_lines])


def _some(lines: list[str]) -> Iterator[str]:
    yield from (line.replace("\n", " ") for line in lines[:_LISTED])
    if len(lines) > _LISTED:
        yield f"... and {len(lines) - _LISTED:,} more, which --json lists."


def _cost(bill: Bill) -> Iterator[str]:
    total = dollars(bill.dollars)
    yield {
        "recorded": f"They cost {total}, as the files record it.",
        "price list": f"They cost {total}: the recorded tokens at today's list prices. The files record no cost.",
        "both": f"They cost {total}: {dollars(bill.recorded_dollars)} as recorded, the rest at today's list prices.",
        "none": "The files record no cost, and no tokens of a model with a list price.",
    }[bill.source]
    unpriced = bill.unpriced_turns.items()
    yield from _some([f"No price for {gist(name, 60)!r}: {counted(n, 'turn')} left out of it." for name, n in unpriced])
    if bill.turns_without_usage:
        yield f"No tokens are recorded for {counted(bill.turns_without_usage, 'turn')}."
    if not any(bill.usage.values()):
        return
    rows = [("Where it went", "turns", "tokens", "dollars", "share")]
    for name, part in bill.parts.items():
        cost = (dollars(part.dollars), f"{part.dollars / bill.dollars:.0%}") if bill.dollars else ("-", "-")
        rows.append((f"  {PARTS[name]}", f"{part.turns:,}", compact(part.tokens), *cost))
    yield "\n" + table(rows)
    if (at_messages := bill.other_misses_at_messages) > max(bill.parts["other_misses"].turns / 2, _FEW_MISSES):
        yield f"{at_messages:,} of the other misses came with a new message: the harness may rewrite its prompt then."
    for name, part in bill.unrecorded.items():
        if part.dollars >= 0.001:
            what = _UNRECORDED[name].format(turns=counted(part.turns, "turn"), calls=counted(part.turns, "call"))
            yield f"Not in the files, and so not above: an estimated {dollars(part.dollars)} for {what}."


def _repriced(result: Calibration) -> Iterator[str]:
    bill, repricing = result.measured.bill, result.repricing
    if not any(bill.usage.values()):
        return
    costs = {_lifetime(seconds): cost for seconds, cost in repricing.cache_seconds.items() if bill.dollars}
    costs |= {f"at the prices {'' if ',' in name else 'of '}{name}": cost for name, cost in repricing.prices.items()}
    rows = [
        (f"  {what}", dollars(cost), f"{round(cost / bill.dollars - 1, 2) + 0:+.0%}" if bill.dollars else "-")
        for what, cost in costs.items()
    ]
    yield table([("Arithmetic: the same calls, at the same times", "dollars", "change"), *rows])
    if bill.unpriced_turns and bill.dollars:
        yield "Another price list covers the turns that had no price too."


def _lifetime(seconds: int) -> str:
    size, unit = next(pair for pair in ((3_600, "hour"), (60, "minute"), (1, "second")) if seconds % pair[0] == 0)
    return f"with a cache of {counted(seconds // size, unit)}" if seconds else "with no cache"


def _profile(result: Calibration, out: Path) -> Iterator[str]:
    estimates = result.parameters | result.settings
    told = {name: e for name, e in estimates.items() if e.basis != "default" and not isinstance(e.value, tuple)}
    rows = [
        (f"  {name}", estimate.basis, _value(estimate.value), _interval(estimate)) for name, estimate in told.items()
    ]
    yield f"Wrote {out}." + f" Its intervals come from resampling {result.unit}." * any(e.ci95 for e in told.values())
    if rows:
        yield table([("", "", "value", "95% interval"), *rows], text_columns=2)
    untold = ", ".join(name for name, estimate in estimates.items() if estimate.basis == "default")
    yield textwrap.fill(f"The files could not tell these, which keep their defaults: {untold}.", 100)


def _value(value: object) -> str:
    return f"{value:,}" if type(value) in (int, float) else str(value).lower()


def _interval(estimate: Estimate) -> str:
    return " to ".join(map(_value, estimate.ci95 or ()))


def _spread(spread: Spread | None) -> str:
    return f"{compact(spread.median)} / {compact(spread.p90)}" if spread else "-"


def _figure(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _cached_share(bill: Bill) -> float | None:
    prompts = sum(bill.usage.values()) - bill.usage["output"]
    return bill.usage["cache_read"] / prompts if prompts else None


_ROWS: dict[str, Callable[[Measurement], str]] = {
    "sessions": lambda m: f"{m.figures.sessions:,}",
    "turns a session": lambda m: _figure(
        (m.figures.turns - m.figures.subagent_turns) / (m.figures.sessions or 1), ".0f"
    ),
    "first context": lambda m: _spread(m.figures.first_context),
    "peak context": lambda m: _spread(m.figures.peak_context),
    "tokens added a turn": lambda m: _spread(m.figures.tokens_added),
    "output tokens a turn": lambda m: _spread(m.figures.output_tokens),
    "seconds a reply": lambda m: _spread(m.figures.turn_seconds),
    "turns before the first edit": lambda m: _spread(m.figures.before_first_edit.turns),
    "tokens before the first edit": lambda m: _spread(m.figures.before_first_edit.tokens),
    "share of calls that explore": lambda m: _figure(m.figures.exploring_share, ".0%"),
    "calls an exploring turn": lambda m: _figure(m.figures.calls_per_exploring_turn, ".2f"),
    "characters from an exploring call": lambda m: _spread(m.figures.output_characters["look"]),
    "characters from a test": lambda m: _spread(m.figures.output_characters["test"]),
    "share of prompts read from the cache": lambda m: _figure(_cached_share(m.bill), ".0%"),
    "dollars for 100 turns": lambda m: dollars(100 * m.bill.dollars / m.figures.turns) if m.bill.dollars else "-",
}


def side_by_side(measured: Measurement, simulation: Simulation | None) -> str:
    columns = {"measured": measured}
    lines = []
    if simulation:
        runs = counted(len(simulation.outcomes), "run")
        lines.append(f"Simulation: the simulated mind with this profile, in {runs} of {simulation.scenario}.")
        lines.append("Its work is not yours, so a gap shows how far its results carry over.")
        if unfinished := [outcome for outcome in simulation.outcomes if outcome != "done"]:
            lines.append(f"The team did not finish in {counted(len(unfinished), 'run')}: {', '.join(unfinished)}.")
        columns |= {"simulated mind": simulation.measured} if simulation.measured else {}
    rows = [(f"  {name}", *map(cell, columns.values())) for name, cell in _ROWS.items()]
    return "\n".join([*lines, table([("A pair is the median / 90th percentile", *columns), *rows])])
