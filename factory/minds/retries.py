"""Trying a request again after a fault that may pass, for every mind that has a server."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from factory.minds.refusals import Refusal
from factory.transcript.mind import MindUnavailable
from factory.wording import duration

BACKOFF_SECONDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)

# A longer wait would look like a hang, and a run that stops can be resumed.
_MAX_WAIT_SECONDS = 120
_MAX_SILENT_SECONDS = 5

_Answer = TypeVar("_Answer")


def with_retries(attempt: Callable[[], _Answer], server: str, backoff_seconds: Sequence[float]) -> _Answer:
    """`attempt` raises a `Refusal`, or `MindUnavailable` if it cannot reach the server. The last is passed on."""
    for pause in backoff_seconds:
        asked = 0.0
        try:
            return attempt()
        except MindUnavailable:
            pass
        except Refusal as refusal:
            if not refusal.is_temporary:
                raise
            asked = _seconds_asked_in(refusal.headers)
            request = f"{server} asks for a wait of {duration(asked)}"
            if asked > _MAX_WAIT_SECONDS:
                raise MindUnavailable(f"{request}, so try again after that. It answered {refusal}") from None
            if asked > _MAX_SILENT_SECONDS:
                logging.getLogger(__name__).warning("waiting, because %s. It answered %s", request, refusal)
        time.sleep(max(pause, asked))
    return attempt()


def _seconds_asked_in(headers: Mapping[str, str]) -> float:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * seconds
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(mktime_tz(date) - time.time(), 0) if date else 0
    except (ValueError, OverflowError):
        return 0
