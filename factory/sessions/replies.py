"""Every model reply, on disk the moment it arrives. A reply that is there is never paid for again."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from factory.errors import BadInput
from factory.transcript.mind import Reply
from factory.world.log import compact_json

VERSION = 1


class NotRecorded(Exception):
    """A replay asked for a reply that the run never got."""


class ReplyBook:
    def __init__(self, path: Path, *, live: bool, inherited: Path | None = None) -> None:
        """`inherited` is another run's book. Replies taken from it are copied, so this one stands alone."""
        self._own = _read(path)
        self._inherited = _read(inherited) if inherited else {}
        self._live = live
        self._lock = threading.Lock()
        self._file = path.open("ab", buffering=0)
        # A kill may have torn the last line.
        self._file.truncate(path.read_bytes().rfind(b"\n") + 1)

    def ask(self, key: str, respond: Callable[[], Reply], *, remote: bool) -> "Future[Reply]":
        """A remote mind is asked from a thread, so that calls overlap while the clock moves on."""
        future: Future[Reply] = Future()

        def call() -> None:
            try:
                future.set_result(self._write(key, respond(), durable=remote))
            except Exception as error:
                future.set_exception(error)

        if key in self._own:
            future.set_result(self._own.pop(key))
        elif key in self._inherited:
            future.set_result(self._write(key, self._inherited.pop(key), durable=False))
        elif not self._live:
            future.set_exception(NotRecorded())
        elif remote:
            threading.Thread(target=call, daemon=True).start()
        else:
            call()
        return future

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _write(self, key: str, reply: Reply, durable: bool) -> Reply:
        line = compact_json({"version": VERSION, "key": key, "reply": reply.to_json()})
        with self._lock:
            self._file.write(line.encode() + b"\n")
            if durable:
                os.fsync(self._file.fileno())
        return reply


def _read(path: Path) -> dict[str, Reply]:
    replies = {}
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            if record["version"] > VERSION:
                raise ValueError(f"version {record['version']} is from a newer release of factory")
            replies[record["key"]] = Reply.from_json(record["reply"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise BadInput(f"{path}:{number}: not a recorded reply: {error}") from None
    return replies
