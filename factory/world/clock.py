"""Simulated time."""

from collections.abc import Generator
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import simpy

T = TypeVar("T")
# A step that takes simulated time, and is called with `yield from`.
Process = Generator[simpy.Event, Any, T]

EPOCH = datetime(2026, 1, 5, 9, tzinfo=UTC)


def date_at(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=int(seconds))


def ticks(seconds: float) -> float:
    """Rounds to an eighth of a second, which a float holds exactly, so that booked seconds add up."""
    return round(seconds * 8) / 8


class Signal:
    """Wakes whoever waits for it, any number of times."""

    def __init__(self, clock: simpy.Environment) -> None:
        self._clock = clock
        self._event = clock.event()

    def wait(self) -> simpy.Event:
        return self._event

    def fire(self) -> None:
        if self._event.callbacks:
            fired, self._event = self._event, self._clock.event()
            fired.succeed()


def step(clock: simpy.Environment) -> None:
    try:
        clock.step()
    except Exception as error:
        # simpy raises a copy for each process that the error went through. The first has the trace.
        while type(error.__cause__) is type(error):
            error = error.__cause__
        raise error from error.__cause__
