"""The append-only event log."""

import json
from collections.abc import Callable, Iterator
from hashlib import sha256
from pathlib import Path

import simpy

from factory.errors import BadInput
from factory.world.events import KINDS, VERSION, RunStarted, Stamped

compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class EventLog:
    def __init__(self, path: Path, clock: simpy.Environment) -> None:
        # Unbuffered, so that `watch` sees each event at once and `kill -9` tears at most the last line.
        self._file = path.open("xb", buffering=0)
        self._clock = clock
        self._hash = sha256()
        self._listeners: list[Callable[[Stamped], None]] = []
        self.seq = 0

    def emit(self, event: Stamped) -> None:
        self.seq += 1
        event.seq, event.t = self.seq, float(self._clock.now)
        line = to_line(event)
        self._file.write(line)
        self._hash.update(line)
        for listener in self._listeners:
            listener(event)

    def listen(self, listener: Callable[[Stamped], None]) -> None:
        self._listeners.append(listener)

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def close(self) -> None:
        self._file.close()


def to_line(event: Stamped) -> bytes:
    record = {"seq": event.seq, "t": event.t, "kind": event.kind, **vars(event)}
    return compact_json(record).encode() + b"\n"


def from_line(line: bytes, place: str) -> Stamped:
    try:
        record = json.loads(line)
        if record["kind"] == RunStarted.kind and record["version"] > VERSION:
            raise BadInput(f"{place}: log version {record['version']} is from a newer release of factory")
        event = KINDS[record.pop("kind")](**record)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(f"{place}: not an event: {error}") from None
    assert isinstance(event, Stamped)
    return event


def read_events(path: Path) -> Iterator[Stamped]:
    """Every whole line of a log. A torn last line is what a killed or live run leaves."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip():
                yield from_line(line, f"{path}:{number}")
