"""How a push leaves a sandbox in which origin is read-only.

The agent's `git push` starts a stand-in for `git receive-pack`, which rings and then relays bytes over two
named pipes. The frame answers by starting the real one, so only git's own protocol ever changes origin.
"""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from factory.world.git.program import git_environment, git_program

_STAND_IN = """#!/bin/sh
door=${0%/*}
echo >"$door/bell"
cat "$door/out" &
exec cat >"$door/in"
"""


class PushRelay:
    def __init__(self, folder: Path, origin: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.is_guarded = False
        self._origin = origin
        self._answers: list[subprocess.Popen[bytes]] = []
        for name in ("bell", "in", "out"):
            os.mkfifo(folder / name)
        _write_script(folder / "receive-pack", _STAND_IN)
        self._hooks = folder.with_name("hooks")
        self._hooks.mkdir()
        self.bell = os.open(folder / "bell", os.O_RDWR | os.O_NONBLOCK)

    @property
    def processes(self) -> list[int]:
        """The `receive-pack` of each push under way. A guard's checks run below it."""
        return [answer.pid for answer in self._answers]

    def set_hook(self, script: str | None) -> None:
        """Sets or clears the pre-receive hook, which can refuse a push."""
        self.is_guarded = bool(script)
        (self._hooks / "pre-receive").unlink(missing_ok=True)
        if script:
            _write_script(self._hooks / "pre-receive", script)

    def answer(self) -> None:
        os.read(self.bell, 4096)
        if len(self._answers) >= 64:
            return
        environment = git_environment("factory", 0, **{"core.hooksPath": str(self._hooks)})
        self._answers.append(
            subprocess.Popen(
                ["/bin/sh", "-c", 'exec "$0" receive-pack "$1" <in >out', git_program(), self._origin],
                cwd=self.folder,
                env={**environment, "PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        )

    def hang_up(self) -> None:
        """The command is over. A push that it finished has been written; any other is abandoned."""
        while self._answers:
            answer = self._answers.pop()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(answer.pid, signal.SIGTERM)
            answer.wait()

    def close(self) -> None:
        os.close(self.bell)


def _write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)
