"""`factory experiment`: compare settings over many seeds, with intervals."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from factory.cli.output import say, say_json, table
from factory.errors import BadInput
from factory.lab.experiment.metrics import shown
from factory.lab.experiment.results import Contrast, Results
from factory.lab.experiment.spec import bundled_names
from factory.settings import parse_assignment
from factory.wording import duration

MAX_CONTRASTS_SHOWN = 60
MAX_METRICS_SHOWN = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="NAME_OR_FILE", help=f"a file, or one of: {', '.join(bundled_names())}")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder, or one to go on with")
    parser.add_argument("--seeds", type=int, metavar="N", help="how many seeds each arm gets")
    parser.add_argument("--first-seed", type=int, metavar="N")
    parser.add_argument("--profiles", type=int, metavar="N", help="try each headline on N plausible minds")
    parser.add_argument("--mind", metavar="SPEC", help="the mind of every arm")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of every arm")
    parser.add_argument("--from", dest="start", metavar="RUN@EVENT", help="fork every arm from here")
    parser.add_argument("--keep", choices=("some", "all", "first", "failed"), help="which seeds' run folders to keep")
    parser.add_argument("--workers", type=int, metavar="N", help="local processes; by default, one for each core")
    parser.add_argument("--scheduler", default="", metavar="ADDRESS", help="run on this Dask cluster")
    parser.add_argument("--dry-run", action="store_true", help="estimate the cost, and write nothing")
    parser.add_argument("--no-sandbox", action="store_true", help="run commands with your own rights")
    parser.add_argument("--trust", action="store_true", help="allow the Python files of the run given with --from")
    parser.add_argument("--json", action="store_true")


def main(args: argparse.Namespace) -> int:
    from factory.lab.experiment.conducting import Means, conduct, estimate, planned
    from factory.lab.experiment.plan import Overrides
    from factory.lab.experiment.trial import Permissions

    if args.workers is not None and args.workers < 1:
        raise BadInput(f"--workers {args.workers}: must be at least 1")
    if not args.out and not args.dry_run:
        raise BadInput("--out DIR is needed, unless this is a --dry-run")
    file = {key: value for key in ("seeds", "first_seed", "start", "keep") if (value := getattr(args, key)) is not None}
    settings = dict(map(parse_assignment, args.set)) | ({"mind": args.mind} if args.mind else {})
    permissions = Permissions(sandbox=not args.no_sandbox, trust=args.trust)
    with planned(args.experiment, Overrides(file, settings, args.profiles)) as plan:
        if args.dry_run:
            cost = estimate(plan, permissions)
            text = (
                f"{cost.runs:,} runs in {cost.arms} arms (mind: {cost.mind}), scaled up from the simulated mind:\n"
                f"  {duration(cost.core_seconds)} of one core, and {cost.disk_bytes / 1e6:,.0f} MB of disk\n"
                f"  with a real model, {cost.tokens:,} tokens and {duration(cost.model_seconds)} at the set rates"
            )
            say_json(asdict(cost)) if args.json else say(text)
            return 0
        with _progress_bar() as on_progress:
            results = conduct(plan, args.out, Means(args.workers, args.scheduler, permissions, on_progress))
    if args.json:
        say_json(results.model_dump(mode="json"))
    else:
        say("\n\n".join([*_sections(results), f"Everything is in {args.out}: experiment.json and results.csv."]))
    return 0


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), "runs, {task.fields[failed]} failed", TimeRemainingColumn())
    console = Console(stderr=True, quiet=not sys.stderr.isatty())
    with Progress(*columns, console=console, transient=True, disable=console.quiet, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None, failed=0)
        yield lambda done, total, failed: bar.update(task, completed=done, total=total, failed=failed)


def _sections(results: Results) -> Iterator[str]:
    counts = f"{results.runs} runs, {results.failed} failed; {len(results.seeds)} seeds an arm"
    yield f"{results.question}\nMind: {results.mind}. Scenario: {', '.join(results.scenarios)}. {counts}."
    yield "\n".join(f"{h.contrast.sentence}\n  {h.trust}" for h in results.headlines) or results.answer
    metrics = {name: results.metrics[name] for name in results.compared[:MAX_METRICS_SHOWN]}
    rows = [
        [
            arm.name + " (control)" * bool(arm.control),
            str(arm.failed),
            *(shown(arm.means[name].mean, metric) for name, metric in metrics.items()),
        ]
        for arm in results.arms
    ]
    yield table([["arm", "failed", *(metric.label for metric in metrics.values())], *rows])
    is_many = len(results.contrasts) > MAX_CONTRASTS_SHOWN
    contrasts = [c for c in results.contrasts if c.detectable or not is_many][:MAX_CONTRASTS_SHOWN]
    if contrasts:
        header = ["metric", "a", "b", "a - b", "95% interval", "effect", "after correction"]
        yield table([header, *(_row(contrast, results) for contrast in contrasts)], text_columns=3)
    if is_many:
        detectable = sum(contrast.detectable for contrast in results.contrasts)
        yield f"Of {len(results.contrasts)} contrasts, {detectable} are detectable, and {len(contrasts)} are shown."
    if results.warnings:
        yield "\n".join(results.warnings)


def _row(contrast: Contrast, results: Results) -> list[str]:
    metric = results.metrics[contrast.metric]
    difference, low, high = (shown(v, metric, is_difference=True) for v in (contrast.difference, *contrast.ci95))
    settle = f" (needs {contrast.seeds_to_settle:,} seeds)" if contrast.seeds_to_settle else ""
    return [
        metric.label,
        contrast.a,
        contrast.b,
        difference,
        f"{low} to {high}",
        "" if contrast.effect_size is None else f"{contrast.effect_size:+.2f}",
        f"p = {contrast.p_corrected:.2g}" if contrast.detectable else f"no detectable difference{settle}",
    ]
