"""The learner as a child process, spoken to in JSON lines over pipes."""

import contextlib
import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from factory.errors import BadInput
from factory.learner.report import Report, new_request
from factory.memory.lessons import LessonChange

__all__ = ["ExtractorSpec", "LearnerDied", "LearnerProcess", "LessonChange", "Report"]

MAX_ATTEMPTS = 4
# Not `-m`, which would look for `factory` in the current folder, or find factory_boy.
_START = "import sys; sys.path.insert(0, sys.argv[1]); from factory.learner.process import main; main()"


@dataclass(frozen=True)
class ExtractorSpec:
    """A mind's spec string or `file.py:Class`, and where a model's replies are recorded."""

    mind: str
    replies: Path
    # When false no model is called, and a reply that was not recorded fails its task.
    live: bool = True


class LearnerDied(Exception):
    """The learner's process died on every attempt. Its tasks stay pending."""


class LearnerProcess:
    """Not bound to one memory, so it can stay warm across runs."""

    def __init__(self) -> None:
        self._child = _spawn()

    @property
    def pid(self) -> int:
        return self._child.pid

    def learn(
        self,
        memory: Path,
        batches: Sequence[Path],
        extractor: ExtractorSpec | None = None,
        kill: bool = False,
    ) -> Report:
        """Blocks until the batches are learned. `kill` injects a fault: SIGKILL once the work has begun."""
        request = {
            "id": new_request(),
            "memory": str(memory.resolve()),
            "batches": [str(batch.resolve()) for batch in batches],
            "directory": str(Path.cwd()),
            "extractor": extractor and {**vars(extractor), "replies": str(extractor.replies.resolve())},
        }
        for attempt in range(MAX_ATTEMPTS):
            try:
                answer = self._ask(request, kill and attempt == 0)
            except BaseException:
                # Its answer would otherwise be taken for that of the next request.
                self._stop()
                raise
            if answer and "error" in answer:
                raise BadInput(answer["error"])
            if answer:
                return Report.from_json(answer["report"])
            self._stop()
            self._child = _spawn()
        raise LearnerDied(f"the learner died {MAX_ATTEMPTS} times on {memory}; `factory memory retry` resumes it")

    def close(self) -> None:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            assert self._child.stdin
            self._child.stdin.close()
            self._child.wait(2)
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, request: dict[str, Any], kill: bool) -> dict[str, Any] | None:
        """None if the child died first."""
        stdin, stdout = self._child.stdin, self._child.stdout
        assert stdin and stdout
        try:
            stdin.write(json.dumps(request).encode() + b"\n")
            stdin.flush()
        except (OSError, ValueError):
            return None
        for line in stdout:
            if kill or not line.endswith(b"\n"):
                return None
            answer: dict[str, Any] = json.loads(line)
            if "working" not in answer:
                return answer
        return None

    def _stop(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()


def _spawn() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])]
    # In a session of its own, a Ctrl-C at the terminal cannot reach it even before it has started up.
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
