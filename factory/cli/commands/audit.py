import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from factory.cli import options
from factory.cli.terminal.output import say, say_json, table
from factory.wording import counted, duration

if TYPE_CHECKING:
    from factory.audit.audit import Audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("--check", action="append", default=[], metavar="FILE.py:Class", help="a check of your own")
    options.add_host(parser, stored=True)


def main(args: argparse.Namespace) -> int:
    from factory.audit.audit import audit
    from factory.simulation.record.folder import RunFolder

    result = audit(RunFolder(args.run), options.host_from(args), args.check)
    if args.json:
        say_json(result.to_json())
        return 0
    doubtful = len(result.findings) - len(result.certain)
    count = f"{len(result.certain)}{f', and {doubtful} uncertain' * bool(doubtful)}"
    say(f"Findings: {count}; needs: {result.needs}; turns: {result.turns}; mind: {result.mind}")
    for section in (_findings, _relapses, _rates, _tax, _advice):
        if text := section(result):
            say("\n" + text)
    return 0


def _findings(result: "Audit") -> str:
    lines = []
    for finding in result.findings:
        noticed = f"noticed at {finding.noticed}" if finding.noticed else "never noticed"
        turns, seconds = finding.cost.turns, finding.cost.seconds
        cost = f"; cost {counted(turns, 'turn')}, {duration(seconds)}" if turns else ""
        lines.append(
            f"{finding.id:<4} {finding.kind}{' (uncertain)' * finding.uncertain}: {' '.join(finding.detail.split())}"
        )
        lines.append(
            f"     events {', '.join(map(str, finding.events))}; {noticed}{cost}; the {finding.at_fault}'s fault"
        )
    return "\n".join(lines)


def _relapses(result: "Audit") -> str:
    lines = [f"{relapse.id:<4} {relapse.detail}, at event {relapse.events[-1]}" for relapse in result.relapses]
    return "\n".join(["Relapses, which are not errors:", *lines]) if lines else ""


def _rates(result: "Audit") -> str:
    rows = [["", "count", "per need", "per 100 turns"]]
    for kind, count in result.counts.items():
        per_need = f"{count / result.needs:.2f}" if result.needs else "-"
        rows.append([kind, str(count), per_need, f"{100 * count / result.turns:.2f}" if result.turns else "-"])
    return "\n".join([table(rows), *(f"{kind}: not checkable, {why}" for kind, why in result.not_checkable.items())])


def _tax(result: "Audit") -> str:
    from factory.audit.tax import ITEMS

    if result.boundaries is None:
        return "The tax of forgetting: not checkable, needs sessions that record their usage"
    after = f"turns after {counted(len(result.boundaries), 'boundary', 'boundaries')}"
    rows = [["The tax of forgetting", "turns", "time", "uncached tokens", after]]
    for item, cost in result.tax_totals.items():
        across = cost.turns - result.forgetting[item].turns
        rows.append([f"  {ITEMS[item]}", str(cost.turns), duration(cost.seconds), f"{cost.tokens:,}", str(across)])
    unchecked = (f"  {ITEMS[item]}: not checkable, {why}" for item, why in result.tax_not_checkable.items())
    return "\n".join([table(rows), *unchecked])


def _advice(result: "Audit") -> str:
    lines = [
        f"Broken {advice.times_broken} times: {advice.rule}"
        + (f"\n  A guard would hold it: --set guards={advice.guard}" if advice.guard else "")
        for advice in result.advice
    ]
    if result.log_edited:
        lines.append("The log has been edited since the run ended. `factory replay` shows where.")
    if result.frame_faults:
        events = ", ".join(map(str, result.frame_faults[:10]))
        lines.append(f"The frame failed unplanned, at events {events}. This run is flagged in comparisons.")
    return "\n".join(lines)
