"""One line on stderr that follows a run, when stderr is a terminal."""

import sys
import time
from collections import Counter
from collections.abc import Callable

from factory.wording import counted, duration
from factory.world.events import RunEnded, Stamped


def run_progress() -> Callable[[Stamped], None] | None:
    if not sys.stderr.isatty():
        return None
    counts: Counter[str] = Counter()
    shown_at = 0.0

    def show(event: Stamped) -> None:
        nonlocal shown_at
        counts[event.kind] += 1
        if isinstance(event, RunEnded):
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - shown_at > 0.1:
            shown_at = time.monotonic()
            turns, mails = counted(counts["turn-end"], "turn"), counted(counts["mail"], "mail")
            figures = f"{turns}, {mails}, {counts['delivery']} delivered"
            print(f"\r\x1b[K{duration(event.t)}: {figures}", end="", file=sys.stderr, flush=True)

    return show
