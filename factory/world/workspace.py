"""An agent's home: its clone, its notes, and the folders in which the frame shows it things."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import simpy

from factory.world.clonestate import SCRIPT, CloneReader, CloneState, state_from_script
from factory.world.pushdoor import PushDoor
from factory.world.repos import BRANCH, Origin, git_environment
from factory.world.shell import ROOT, Outcome, Room, Shell, in_bash

MAX_READ_BYTES = 4 * 1024 * 1024

_SHOWN = ("mail", "skills", "outputs")


class OutOfBounds(Exception):
    """A file tool was pointed at something that the agent may not touch."""


class Workspace:
    def __init__(
        self,
        agent: str,
        clock: simpy.Environment,
        origin: Origin,
        shell: Shell,
        door: PushDoor,
        is_trusted: Callable[[], bool],
    ) -> None:
        self.agent = agent
        self.home = origin.path.parent / "agents" / agent
        self.folder = self.home / "repo"
        self._clock = clock
        self._origin = origin
        self._shell = shell
        self._door = door
        self._is_trusted = is_trusted
        self._readers: dict[Path, CloneReader] = {}
        self._state: CloneState | None = None
        self._shown: dict[Path, str] = {}
        for name in (*_SHOWN, "notes"):
            (self.home / name).mkdir(parents=True)
        origin.clone(self.folder)

    def enter(self, task: str) -> None:
        """Moves into the task's own worktree and branch, or with no task into the clone."""
        self.folder, self._state = self.home / "repo", None
        if not task:
            return
        name = f"task-{task}"
        if not (self.home / name).exists():
            # git links a worktree by an absolute path, which differs inside and outside the sandbox.
            add = f"git worktree add --track -b task/{task} ../{name} origin/{BRANCH}"
            link = f"echo 'gitdir: ../repo/.git/worktrees/{name}' >../{name}/.git"
            self.bash(f"{add} && {link} && echo ../../../../{name}/.git >.git/worktrees/{name}/gitdir")
        if (self.home / name).is_dir():
            self.folder, self._state = self.home / name, None

    def bash(self, command: str) -> Outcome:
        self._state = None
        return self._shell.shortcut(command, self._room()) or self.run(in_bash(command))

    def run(self, command: Sequence[str]) -> Outcome:
        self._state = None
        door, config = None, {}
        if self._shell.sandboxed or self._door.is_guarded:
            door, folder = self._door, f"{ROOT}/door" if self._shell.sandboxed else self._door.folder
            config["remote.origin.receivepack"] = f"'{folder}/receive-pack'"
        return self._shell.run(command, self._room(), git_environment(self.agent, self._clock.now, **config), door)

    def state(self) -> CloneState:
        if self._state is None and self._is_trusted():
            self._state = self._readers.setdefault(self.folder, CloneReader(self.folder)).state()
        elif self._state is None:
            self._state = state_from_script(self.bash(SCRIPT).output)
        return self._state

    def read(self, path: str) -> str:
        file = self._resolve(path, also=_SHOWN)
        if not file.is_file():
            raise OutOfBounds(f"{path} is not a file" if file.exists() else f"{path} does not exist")
        if file.stat().st_size > MAX_READ_BYTES:
            raise OutOfBounds(f"{path} is larger than {MAX_READ_BYTES} bytes; look into it with bash")
        return file.read_bytes().decode(errors="replace")

    def write(self, path: str, text: str) -> None:
        file = self._resolve(path)
        if file.exists() and not file.is_file():
            raise OutOfBounds(f"{path} is not a file")
        self._state = None
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="replace"))

    def show(self, path: str, text: str) -> str:
        """Puts a file where the agent can read but not change it, and returns its path from the clone."""
        file = self.home / path
        if self._shown.get(file) != text:
            self._shown[file] = text
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode(errors="replace"))
        return f"../{path}"

    def lose_scratch(self) -> None:
        self.bash("rm -rf ../notes; mkdir ../notes")
        shutil.rmtree(self.home / "outputs")
        (self.home / "outputs").mkdir()

    def _room(self) -> Room:
        read_only = (self._origin.path, *(self.home / name for name in _SHOWN))
        return Room(self._origin.path.parent, self.folder, self.home, read_only)

    def _resolve(self, path: str, also: Sequence[str] = ()) -> Path:
        # No command is running while a file tool does, so a link cannot change after this check.
        seen_home = f"{ROOT}/agents/{self.agent}/"
        named = self.home / path.removeprefix(seen_home) if path.startswith(seen_home) else self.folder / path
        try:
            real = os.path.realpath(named)
        except ValueError:
            raise OutOfBounds(f"{path!r} is not a usable path") from None
        allowed = tuple(f"{self.home}/{name}/" for name in (self.folder.name, "notes", *also))
        if not f"{real}/".startswith(allowed):
            raise OutOfBounds(f"{path} is outside your workspace")
        # realpath gives up at a loop of links and takes the rest as written, which may hold another link.
        if os.path.realpath(real) != real:
            raise OutOfBounds(f"{path!r} is not a usable path")
        return Path(real)
