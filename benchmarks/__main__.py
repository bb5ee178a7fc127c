"""`python -m benchmarks [NAME...]` prints one table. The slow ones run only by name, or with `all`."""

import sys
from importlib import import_module

from factory.cli.terminal.output import table
from factory.errors import unknown

QUICK = ("runs", "depot", "turn_overhead", "scale", "audit_accuracy", "from_git", "locomo", "two_sessions", "report")
SLOW = ("thousand", "learner_scale", "real_model", "serving", "invariants", "experiment", "real_project", "calibrate")


def main(names: list[str]) -> None:
    if strangers := set(names) - {*QUICK, *SLOW, "all"}:
        sys.exit(unknown("benchmark", strangers.pop(), (*QUICK, *SLOW, "all")))
    rows = [("", "measured", "target or reference")]
    for name in (*QUICK, *SLOW) if "all" in names else names or QUICK:
        print(f"measuring {name}", file=sys.stderr)
        rows += import_module(f"benchmarks.{name}").measure()
    print("The mind is the simulated one, unless a row names another.\n")
    print(table(rows, text_columns=3))
    if not names:
        print(f"\nLeft out, as each takes minutes: {', '.join(SLOW)}. `make bench WHICH=all` has them.")


if __name__ == "__main__":
    main(sys.argv[1:])
