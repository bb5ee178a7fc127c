"""One scripted turn with the installed Pi, which shows that its tools act where the frame says."""

import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from factory.errors import BadInput
from factory.sessions.pi.process import Idle, ModelRequest, PiProcess, ToolStep
from factory.sessions.pi.program import INSTALL, InstalledPi, find_pi
from factory.transcript.messages import ToolCall
from factory.transcript.mind import MindUnavailable, Reply

_FOLDER = "/factory/agents/lead/repo"
_CALLS = (
    ToolCall("1", "write", {"path": "a.txt", "content": "old"}),
    ToolCall("2", "read", {"path": "a.txt"}),
    ToolCall("3", "edit", {"path": "a.txt", "edits": [{"oldText": "old", "newText": "new"}]}),
    ToolCall("4", "bash", {"command": "true"}),
)
_EFFECTS = [*(f"{step} {_FOLDER}/a.txt" for step in ("write", "read", "read", "write")), "bash true"]


def check_pi() -> None:
    """Raises `BadInput` for a Pi that would fail in a run, or that would end one with nothing done."""
    _check(find_pi())


@cache
def _check(installed: InstalledPi) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="factory-pi-") as folder,
        closing(PiProcess(Path(folder, "session.jsonl"), "rehearsal")) as pi,
    ):
        try:
            _rehearse(pi)
        except MindUnavailable as error:
            release = ".".join(map(str, installed.release))
            raise BadInput(f"Pi {release} cannot be used. {error}\nTo get one that works: {INSTALL}") from None


def _rehearse(pi: PiProcess) -> None:
    pi.prompt("Begin.")
    pi.request_in(pi.next_move())
    pi.give_reply(Reply(calls=_CALLS))
    effects = []
    while isinstance(move := pi.next_move(), ToolStep):
        if move.path or move.command:
            effects.append(f"{move.step} {move.path or move.command}")
        pi.answer(move, _FOLDER if move.step == "folder" else "old")
    if effects != _EFFECTS:
        raise pi.failure(f"its tools did {effects}, and should have done {_EFFECTS}")
    if isinstance(move, ModelRequest):
        pi.give_reply(Reply("Done."))
    if isinstance(move, Idle) or pi.next_move() != Idle():
        raise pi.failure("its loop did not end with the model's last words")
