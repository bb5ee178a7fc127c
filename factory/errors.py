"""The errors that a user is meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(Exception):
    """Something the user gave cannot be used. The message names the file, the place and the cause."""


class Interrupted(Exception):
    """A run stopped before its end, and its folder can be resumed."""

    def __init__(self, message: str, *, by_user: bool = False) -> None:
        super().__init__(message)
        self.by_user = by_user


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that is spelled most like `name`, however unlike it is."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_lower, n=1, cutoff=0)
    return by_lower[matches[0]] if matches else None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The sentence for a name that does not exist."""
    names = sorted(known)
    if not names:
        return f"unknown {what} {name!r}; there are none"
    choices = f" (one of: {', '.join(names)})" if 1 < len(names) <= 8 else ""
    return f"unknown {what} {name!r}; did you mean {nearest(name, names)!r}?{choices}"
