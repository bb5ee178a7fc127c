"""Mail, recall and the forum as real programs, which work in a pipeline or after `&&` like any other."""

import json
import shutil
import socket
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from factory.sessions.pi import command_client
from factory.transcript.messages import ToolCall
from factory.transcript.mind import Tool

T = TypeVar("T")

# Pi has tools of its own for these.
_NOT_COMMANDS = ("bash", "git", "read", "write", "edit")
_TAKE_A_QUERY = ("recall", "read_forum")

_MAX_REQUEST_BYTES = 1024 * 1024
_REQUEST_SECONDS = 10
_POLL_SECONDS = 0.005


def with_commands(
    programs: Path, tools: Sequence[Tool], shell: Callable[[], T], carry_out: Callable[[ToolCall], ToolCall]
) -> T:
    """Runs `shell` with these tools as commands in `programs`, and only for so long: no other agent can use them.

    It is `shell` that moves to another thread, so that mail and memory stay on the simulation's.
    """
    address = programs / command_client.SOCKET
    names = [tool.name for tool in tools if tool.name not in _NOT_COMMANDS]
    try:
        for name in names:
            shutil.copyfile(command_client.__file__, programs / name)
            (programs / name).chmod(0o755)
        with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(1) as worker:
            listener.bind(str(address))
            listener.listen()
            listener.settimeout(_POLL_SECONDS)
            running = worker.submit(shell)
            while not running.done():
                with suppress(TimeoutError):
                    _answer(listener.accept()[0], names, carry_out)
        return running.result()
    finally:
        for name in (*names, address.name):
            (programs / name).unlink(missing_ok=True)


def call_for(words: Sequence[str]) -> ToolCall:
    """The tool call that a command line stands for. The tool itself checks the arguments."""
    name, *rest = words
    if name in _TAKE_A_QUERY and not any(word.startswith("--query") for word in rest):
        return ToolCall("", name, {"query": " ".join(rest)})
    arguments = {}
    remaining = iter(rest)
    for word in remaining:
        flag, equals, value = word.partition("=")
        arguments[flag.removeprefix("--")] = value if equals else next(remaining, "")
    return ToolCall("", name, arguments)


def _answer(connection: socket.socket, names: Sequence[str], carry_out: Callable[[ToolCall], ToolCall]) -> None:
    with connection, connection.makefile("rb") as request:
        connection.settimeout(_REQUEST_SECONDS)
        try:
            words = json.loads(request.readline(_MAX_REQUEST_BYTES))
        except (OSError, ValueError, RecursionError):
            return
        if isinstance(words, list) and words and words[0] in names:
            call = carry_out(call_for([str(word) for word in words]))
            with suppress(OSError):
                connection.sendall(json.dumps([call.output, call.failed]).encode())
