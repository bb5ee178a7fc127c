"""The learner's own process. It answers one request a line, and ends with its parent."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from factory.errors import BadInput
from factory.learner.extractors import build_extractor
from factory.learner.learning import learn
from factory.memory.store import Memory


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, args=(os.getppid(),), daemon=True).start()
    # Whatever an extractor or a model prints must not get into the pipe.
    pipe = os.dup(1)
    os.dup2(2, 1)

    def send(answer: dict[str, Any]) -> None:
        data = json.dumps(answer).encode() + b"\n"
        try:
            while data:
                data = data[os.write(pipe, data) :]
        except BrokenPipeError:
            os._exit(0)

    for line in sys.stdin.buffer:
        try:
            send({"report": _serve(json.loads(line), lambda _: send({"working": True}))})
        except (BadInput, OSError) as error:
            send({"error": str(error)})


def _serve(request: dict[str, Any], on_task: Callable[[Path], None]) -> dict[str, Any]:
    os.chdir(request["directory"])
    spec = request["extractor"]
    extractor = build_extractor(spec["mind"], Path(spec["replies"]), spec["live"]) if spec else None
    with Memory.open(Path(request["memory"]), create=True) as memory:
        batches = [Path(batch) for batch in request["batches"]]
        return asdict(learn(memory, batches, extractor, request["id"], on_task=on_task))


def _follow_parent(parent: int) -> None:
    """The pipe's end goes unnoticed in the middle of a long task, or while a forked sibling holds it open."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)
