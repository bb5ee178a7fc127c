"""`factory probe`: measure a mind, and write the profile that makes the simulated mind behave like it."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from factory.calibration.fit import Estimate
from factory.calibration.survey import Survey, survey
from factory.cli import options
from factory.cli.terminal.output import complain, say, say_json, table
from factory.errors import BadInput
from factory.minds.spec import FORMS, build_mind, parse_spec
from factory.settings import Settings
from factory.simulation.host import Host
from factory.transcript.mind import MindUnavailable

_SIMULATED_TRIALS = 300
_PAID_TRIALS = 24
_MAX_TRIALS = 100_000

_CONDITIONS = {
    "lesson": "follows a lesson in the next session",
    "push": "pushes before saying done, after {level} earlier pushes",
    "recall": "follows an order {depth_tokens:,} tokens back",
    "rules": "follows a rule among {level}",
    "summary": "keeps an order in a summary",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = Settings()
    trials = f"chances in each condition (default: {_SIMULATED_TRIALS} if simulated, else {_PAID_TRIALS})"
    parser.add_argument("--mind", metavar="SPEC", default="simulated", help=FORMS)
    parser.add_argument("--out", metavar="FILE.toml", type=Path, required=True)
    parser.add_argument("--trials", metavar="N", type=int, help=trials)
    parser.add_argument("--seed", metavar="N", type=int, default=defaults.seed)
    parser.add_argument("--window-tokens", metavar="N", type=int, default=defaults.window_tokens)
    parser.add_argument("--max-reply-tokens", metavar="N", type=int, default=defaults.max_reply_tokens)
    parser.add_argument("--server", action="store_true", help="measure its server instead, for --set server=FILE.toml")
    parser.add_argument("--slots", metavar="N", type=int, default=defaults.slots, help="with --server: its slots")
    parser.add_argument("--no-sandbox", action="store_true", help="run the mind's commands with your own rights")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    try:
        return _probe(args)
    except MindUnavailable as error:
        complain(str(error))
        return 2


def _probe(args: argparse.Namespace) -> int:
    usual = _SIMULATED_TRIALS if parse_spec(args.mind).kind == "simulated" else _PAID_TRIALS
    trials = usual if args.trials is None else args.trials
    if not 1 <= trials <= _MAX_TRIALS:
        raise BadInput(f"--trials must be from 1 to {_MAX_TRIALS:,}")
    limits = {"window_tokens": args.window_tokens, "max_reply_tokens": args.max_reply_tokens}
    Settings().changed({**limits, "slots": args.slots}, "probe")
    _check_can_write(args.out)
    if args.server:
        return _probe_server(args)

    def show_progress(done: int) -> None:
        if sys.stderr.isatty():
            print(f"trial {done} of {trials}", end="\r" if done < trials else "\r\x1b[K", file=sys.stderr)

    host = Host(sandbox=not args.no_sandbox)
    result = survey(args.mind, trials, args.seed, **limits, host=host, on_progress=show_progress)
    args.out.write_text(result.as_profile(), encoding="utf-8")
    if args.json:
        say_json({**asdict(result), "unmeasured": result.unmeasured})
    else:
        _print(result, args.out)
    return 0


def _probe_server(args: argparse.Namespace) -> int:
    from factory.calibration.server import LONG_REPLY_TOKENS, SHORT_REPLY_TOKENS, survey_server

    if (spec := parse_spec(args.mind)).kind == "simulated":
        raise BadInput("--server measures a real model's server; give --mind, such as openai:http://127.0.0.1:8080/v1")
    if args.out.suffix.lower() != ".toml":
        raise BadInput(f"{args.out}: the name of a server's file must end in .toml")
    brief, wordy = (
        build_mind(args.mind, seed=args.seed, window_tokens=args.window_tokens, max_reply_tokens=tokens)
        for tokens in (SHORT_REPLY_TOKENS, LONG_REPLY_TOKENS)
    )
    result = survey_server(spec.label, brief, wordy, args.window_tokens, args.slots)
    args.out.write_text(result.as_file(), encoding="utf-8")
    if args.json:
        checks = [{**vars(check), "error": check.error} for check in result.checks]
        say_json({"mind": result.mind, "server": result.serving.model_dump(exclude_unset=True), "checks": checks})
        return 0
    rows = [
        (c.what, f"{c.measured_seconds:.2f} s", f"{c.predicted_seconds:.2f} s", f"{c.error:+.0%}")
        for c in result.checks
    ]
    say(f"mind: {result.mind}\n\n{result.as_file()}")
    say(table([("calls that were not fitted", "took", "predicted", "error"), *rows]))
    say(f"\nUse it with: factory run hub --set server={args.out}")
    return 0


def _check_can_write(out: Path) -> None:
    """Refuses an output that cannot be written, before any call is paid for."""
    if out.exists() and not (out.is_file() and out.stat().st_size == 0):
        raise BadInput(f"{out}: already exists, and is never overwritten; choose another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    existed = out.exists()
    out.touch()
    if not existed:
        out.unlink()


def _print(result: Survey, out: Path) -> None:
    say(f"mind: {result.mind}\n")
    observed = [
        (_CONDITIONS[c.probe].format(**vars(c)), f"{c.hits}/{c.chances}", _interval(c.rate)) for c in result.conditions
    ]
    say(table([("the mind", "times", "95% interval"), *observed]) + "\n")
    fitted = [(name, f"{e.value:.4g}", _interval(e)) for name, e in (result.parameters | result.speed).items()]
    say(table([("parameter", "value", "95% interval"), *fitted]) + "\n")
    for name, reason in result.why_missing.items():
        say(f"No {name}: {reason}.")
    say(f"Never probed: {', '.join(name for name in result.unmeasured if name not in result.why_missing)}.")
    say(f"Use it with: factory run hub --mind simulated:{out}")


def _interval(estimate: Estimate) -> str:
    return "{:.4g} to {:.4g}".format(*estimate.ci95)
