"""A command as the extractor's model, such as the user's own agent in print mode. It reads a prompt and prints JSON."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from factory.errors import BadInput
from factory.learner.extract.own_sessions import MARK, VARIABLE
from factory.learner.service.report import ExtractionFailed
from factory.transcript.messages import Message, Text, ToolCall
from factory.transcript.mind import Reply, Tool
from factory.transcript.text import clip, one_line

# An agent has a large window, and each start of it is slow and paid for.
CHUNK_CHARACTERS = 40_000
FAILURES_TO_GIVE_UP = 3

_OBJECT = re.compile(r'\{\s*"')
_MAX_OUTPUT_BYTES = 1_000_000


def words_of(line: str) -> list[str]:
    """The command's words, which no shell reads. Files get their whole path, since it runs in another folder."""
    try:
        words = [str(Path.home() / word[2:]) if word.startswith("~/") else word for word in shlex.split(line)]
    except ValueError as error:
        raise BadInput(f"--extractor: {line!r}: {str(error).lower()}") from None
    if not words:
        raise BadInput("--extractor: name the command too, as in 'command:claude -p'")
    if not (program := shutil.which(words[0])):
        raise BadInput(f"--extractor: {words[0]}: no such program, or it may not be run")
    first = str(Path(program).absolute()) if "/" in words[0] else words[0]
    return [first, *(str(Path(word).absolute()) if _is_file(word) else word for word in words[1:])]


class CommandMind:
    def __init__(self, words: Sequence[str], timeout_seconds: float) -> None:
        self._words, self._timeout_seconds = words, timeout_seconds
        self._failures: list[str] = []

    def respond(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        # One that is logged out or hangs would otherwise be waited for once for each of a thousand files.
        if len(self._failures) >= FAILURES_TO_GIVE_UP:
            raise ExtractionFailed(f"not asked, after {FAILURES_TO_GIVE_UP} failures in a row: {self._failures[-1]}")
        (tool,) = tools
        form = (
            f"Use no tools. Reply with one JSON object and nothing else, to this schema: {json.dumps(tool.parameters)}"
        )
        system, *rest = (part.text for message in messages for part in message.parts if isinstance(part, Text))
        try:
            printed = self._run("\n\n".join([MARK, system, form, "The transcript:", *rest]))
            if (claims := _claims_in(printed)) is None:
                raise ExtractionFailed(f'printed no JSON with a list of "claims": {_excerpt(printed)}')
        except ExtractionFailed as error:
            self._failures.append(f"{self._words[0]} {error}")
            raise ExtractionFailed(self._failures[-1]) from None
        self._failures.clear()
        return Reply(calls=(ToolCall("1", tool.name, {"claims": claims}),))

    def _run(self, prompt: str) -> str:
        """Runs it in an empty folder, where an agent finds no project's files, rules or hooks."""
        with tempfile.TemporaryDirectory(prefix="factory-extractor-") as scratch:
            # Files, because a pipe stays open for as long as anything that the command started.
            request, output, errors, folder = (Path(scratch, name) for name in ("in", "out", "errors", "work"))
            request.write_text(prompt, "utf-8")
            folder.mkdir()
            env = {**os.environ, VARIABLE: "1", "PWD": str(folder)}
            with request.open("rb") as stdin, output.open("wb") as stdout, errors.open("wb") as stderr:
                try:
                    process = subprocess.Popen(
                        self._words,
                        stdin=stdin,
                        stdout=stdout,
                        stderr=stderr,
                        cwd=folder,
                        env=env,
                        start_new_session=True,
                    )
                except OSError as error:
                    raise ExtractionFailed(f"could not be started: {error.strerror}") from None
            if code := self._wait(process):
                raise ExtractionFailed(f"exited with {code}: {_excerpt(_end_of(errors) or _end_of(output))}")
            return _end_of(output)

    def _wait(self, process: "subprocess.Popen[bytes]") -> int:
        try:
            return process.wait(self._timeout_seconds)
        except subprocess.TimeoutExpired:
            cause = f"gave no answer in {self._timeout_seconds:g} s; --extractor-timeout allows more"
            raise ExtractionFailed(cause) from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _claims_in(printed: str) -> list[object] | None:
    """The last list of claims, be it among prose, in a code fence, or in the `result` of an agent's own JSON."""
    for start in reversed([found.start() for found in _OBJECT.finditer(printed)]):
        with contextlib.suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(printed, start)
            claims = _claims_in(found["result"]) if isinstance(found.get("result"), str) else found.get("claims")
            if isinstance(claims, list):
                return claims
    return None


def _is_file(word: str) -> bool:
    with contextlib.suppress(OSError):
        return ("/" in word or "." in word) and Path(word).is_file()
    return False


def _end_of(file: Path) -> str:
    with file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - _MAX_OUTPUT_BYTES))
        return opened.read().decode(errors="replace").strip()


def _excerpt(printed: str) -> str:
    return one_line(clip(printed, 300)) or "(nothing)"
