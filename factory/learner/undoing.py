"""Remedies that were run in time and yet did not hold, because something that came after undid them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from factory.learner.actions import Action, Step
from factory.learner.extract.recoveries import MAX_DISTANCE

Key = tuple[str, ...]


@dataclass(frozen=True)
class Undoing:
    """A command failed after its remedy had been run, and the same remedy then cured it."""

    failure: Action
    remedy: frozenset[Key]
    # What ran between the remedy and the failure. Empty if an edit may be the cause.
    suspects: frozenset[Key]


def undoings(command: Key, actions: Sequence[Action]) -> Iterator[Undoing]:
    runs = [n for n, a in enumerate(actions) if a.finished and is_run_of(command, a)]
    for order, (previous, position) in enumerate(zip((-1, *runs), runs, strict=False)):
        failure = actions[position]
        if not failure.failed or not failure.met_a_hazard:
            continue
        before = actions[previous + 1 : position]
        soon = (n for n in runs[order + 1 :] if n <= position + MAX_DISTANCE) if _commands(before) else ()
        cured = next((n for n in soon if not actions[n].shows(failure.error)), None)
        if cured is None:
            continue
        last_failure = max(n for n in runs[order:] if n < cured)
        remedy = _commands(actions[last_failure + 1 : cured])
        if not remedy or not remedy <= _commands(before):
            continue
        between = _since(remedy, before)
        if any(action.effect == "edit" for action in between):
            yield Undoing(failure, remedy, frozenset())
        elif suspects := _commands(between):
            # What followed the remedy at another time, and did no harm, is cleared.
            clean = (n for n in runs if not actions[n].shows(failure.error))
            harmless = (_commands(_since(remedy, actions[:n])) for n in clean if remedy <= _commands(actions[:n]))
            yield Undoing(failure, remedy, suspects.difference(*harmless))


def is_run_of(command: Key, action: Action) -> bool:
    """Whether an action is the command, perhaps with more arguments or under a launcher."""
    key = action.key if isinstance(action, Step) else ()
    return any(key[start : start + len(command)] == command for start in range(len(key)))


def _commands(actions: Sequence[Action]) -> frozenset[Key]:
    return frozenset(
        a.key for a in actions if isinstance(a, Step) and a.effect == "run" and a.finished and not a.failed
    )


def _since(remedy: frozenset[Key], actions: Sequence[Action]) -> list[Action]:
    return list(takewhile(lambda action: not (isinstance(action, Step) and action.key in remedy), reversed(actions)))
