"""The errors that a user is meant to read."""

import json
import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches

MAX_LISTED = 64
MAX_LISTED_BESIDE_A_SUGGESTION = 8


class BadInput(Exception):
    """Something the user gave cannot be used. The message names the file, the place and the cause."""


class NotASession(BadInput):
    """A file is sound, but of another kind. Among sessions it is named and skipped."""


class Interrupted(Exception):
    """A run stopped before its end, and its folder can be resumed."""

    def __init__(self, message: str, *, by_user: bool = False) -> None:
        super().__init__(message)
        self.by_user = by_user


class HostFailure(BadInput):
    """This machine let a run down: a full disk, a limit, a faulty environment variable, or a learner that failed."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that is spelled most like `name`, however unlike it is."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_lower, n=1, cutoff=0)
    return by_lower[matches[0]] if matches else None


def json_fault(error: json.JSONDecodeError) -> str:
    """The parser's message with its column. Some of its messages end in "at", for the place to follow."""
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The sentence for a name that does not exist. It suggests another only if this could be a slip for it."""
    names = sorted(known)
    if not names:
        return f"unknown {what} {name!r}; there are none"
    if likely := [candidate for candidate in names if could_be_a_slip(name, candidate)]:
        return f"unknown {what} {name!r}; did you mean {nearest(name, likely)!r}?{_few_choices(names)}"
    choices = f" (known: {', '.join(names)})" if len(names) <= MAX_LISTED else ""
    return f"unknown {what} {name!r}{choices}."


def unknown_to_agent(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that an agent got wrong. It always suggests one, as stored logs have it."""
    names = sorted(known)
    if not names:
        return unknown(what, name, names)
    return f"unknown {what} {name!r}; did you mean {nearest(name, names)!r}?{_few_choices(names)}"


def could_be_a_slip(typed: str, meant: str) -> bool:
    """One is found at the start of a word of the other, or they share two letters in three."""
    shorter, longer = sorted((re.sub(r"[\W_]+", " ", text.lower()).strip() for text in (typed, meant)), key=len)
    if len(shorter) >= 3 and f" {shorter}" in f" {longer}":
        return True
    if 3 * len(shorter) < 2 * len(longer):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, shorter, longer).get_matching_blocks())
    return 3 * shared >= 2 * len(longer)


def _few_choices(names: Sequence[str]) -> str:
    return f" (one of: {', '.join(names)})" if 1 < len(names) <= MAX_LISTED_BESIDE_A_SUGGESTION else ""
