"""One Pi process in RPC mode. Whatever it wants, from the model or of the workspace, arrives on one queue."""

import json
import queue
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factory.minds.openai.server import serving
from factory.sessions.pi.program import find_pi, pi_environment
from factory.transcript.messages import Message
from factory.transcript.mind import MindUnavailable, Reply, Tool

# Pi does nothing slow by itself: the model and the commands are the harness's to wait for.
_SILENCE_SECONDS = 120
_EXIT_SECONDS = 5
_LONGEST_TIMER_MILLISECONDS = 2**31 - 1

# With no built-in tools, a Pi that fails to load the extension has no way around the sandbox.
_FLAGS = """--mode rpc --offline --provider factory --no-builtin-tools --no-extensions --no-skills
--no-prompt-templates --no-themes --no-context-files"""


@dataclass(frozen=True)
class ModelRequest:
    messages: Sequence[Message]
    tools: Sequence[Tool]


@dataclass(frozen=True)
class ToolStep:
    """A question from extension.js."""

    id: str
    step: str
    call: str = ""
    command: str = ""
    path: str = ""
    content: str = ""
    output: str = ""
    failed: bool = False


@dataclass(frozen=True)
class Idle:
    """Pi's loop has ended, and it waits for a prompt."""


Move = ModelRequest | ToolStep | Idle


class PiProcess:
    def __init__(self, session_file: Path, model: str) -> None:
        self._installed = find_pi()
        self._moves: queue.SimpleQueue[Move | str] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        session_file.parent.mkdir(exist_ok=True)
        with ExitStack() as cleanup:
            # Pi obeys files in its working folder, so that is never one that an agent can write to.
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="factory-pi-")))
            _configure(folder, cleanup.enter_context(serving(self, model)), model)
            extension = Path(__file__).with_name("extension.js")
            self._complaints = folder / "stderr"
            self._process = subprocess.Popen(
                [
                    self._installed.program,
                    *_FLAGS.split(),
                    "--model",
                    model,
                    "-e",
                    extension,
                    "--session",
                    session_file.resolve(),
                ],
                cwd=folder,
                env={"PI_CODING_AGENT_DIR": str(folder), **pi_environment()},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=cleanup.enter_context(self._complaints.open("wb")),
                # Ctrl-C is for the run. Pi leaves when its stdin closes, even if the run is killed.
                start_new_session=True,
            )
            self._cleanup = cleanup.pop_all()
        threading.Thread(target=self._listen, daemon=True).start()

    def next_move(self) -> Move:
        try:
            move = self._moves.get(timeout=_SILENCE_SECONDS)
        except queue.Empty:
            move = f"it said nothing for {_SILENCE_SECONDS} seconds"
        if isinstance(move, str):
            raise self.failure(move)
        return move

    def request_in(self, move: Move) -> ModelRequest:
        if not isinstance(move, ModelRequest) or not move.tools:
            raise self.failure("it did not ask the model with its tools; this release may not be supported")
        return move

    def failure(self, cause: str) -> MindUnavailable:
        said = self._complaints.read_text(errors="replace")[-600:]
        return MindUnavailable(f"Pi stopped working: {cause}\n{said}".strip())

    def prompt(self, text: str) -> None:
        self._send({"type": "prompt", "message": text})

    def give_reply(self, reply: Reply) -> None:
        self._replies.put(reply)

    def answer(self, step: ToolStep, text: str, failed: bool = False) -> None:
        value = json.dumps({"text": text, "failed": failed})
        self._send({"type": "extension_ui_response", "id": step.id, "value": value})

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        """The model as Pi knows it. The request waits here while the agent queues for a slot."""
        self._moves.put(ModelRequest(messages, tools))
        if (reply := self._replies.get()) is None:
            raise MindUnavailable("the session has ended")
        return reply

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        self._process.kill()
        self._process.wait()
        self._replies.put(None)
        self._cleanup.close()

    def _send(self, command: Mapping[str, Any]) -> None:
        assert self._process.stdin
        # If Pi has gone, its listener says so.
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(command).encode() + b"\n")
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        # Bytes, since text would also be split at U+2028, which may be inside a string.
        with self._process.stdout as lines:
            for line in lines:
                with suppress(ValueError):
                    if move := _move_in(json.loads(line), self._installed.idle_event):
                        self._moves.put(move)
        self._moves.put("it exited")


def _move_in(event: Mapping[str, Any], idle_event: str) -> Move | str | None:
    """Text stands for a failure."""
    if event["type"] == "extension_ui_request" and event["method"] == "input":
        return ToolStep(event["id"], **json.loads(event["title"]))
    if event["type"] == "agent_end" and (error := event["messages"][-1].get("errorMessage")):
        return str(error)
    return Idle() if event["type"] == idle_event else event.get("error")


def _configure(folder: Path, url: str, model: str) -> None:
    provider = {
        "baseUrl": url,
        "api": "openai-completions",
        "apiKey": "unused",
        "compat": {"supportsDeveloperRole": False, "supportsReasoningEffort": False},
        "models": [{"id": model}],
    }
    # Compaction and retries are the frame's, so that they are the same under every harness.
    settings = {
        "compaction": {"enabled": False},
        # A call waits here for as long as its agent queues, so each of Pi's two timers is off.
        "httpIdleTimeoutMs": 0,
        "retry": {"enabled": False, "provider": {"maxRetries": 0, "timeoutMs": _LONGEST_TIMER_MILLISECONDS}},
    }
    (folder / "models.json").write_text(json.dumps({"providers": {"factory": provider}}))
    (folder / "settings.json").write_text(json.dumps(settings))
