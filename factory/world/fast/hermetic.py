"""The fast path for commands that a scenario declares to depend on the working files alone.

Such a command is a function from files to an output and changed files. Its result is looked up in the cache, or
else worked out in a fork of a warm interpreter. Either way its writes are made, and the log is the same.
"""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from factory.settings import COMMAND_LIMITS, Settings, default_settings
from factory.world.cache import ResultCache
from factory.world.fast.git.routine import RoutineGit
from factory.world.fast.looking import is_a_look, look, without_pipe
from factory.world.fast.warm import HERE, Effect, WarmPython
from factory.world.files import Changes, File, Snapshot, WorkingFiles
from factory.world.host_failures import lower_limits, may_be_the_hosts
from factory.world.shell.command import Outcome, Scope
from factory.world.shell.shell import ROOT, Shell
from factory.world.shell.shortcuts import AgentClone, Shortcuts

_PLAIN_PYTHON = re.compile(r"python3? +(?:-m +[\w.]+|\.?\w[\w./-]*\.py)(?: +[\w./=:,@+-]+)*")


@dataclass
class HermeticPython(Shortcuts):
    shell: Shell
    cache: ResultCache
    warm: Callable[[], WarmPython]
    checkouts: Path | None = None
    # Whether routine git is done in process too.
    with_git: bool = False
    has_declined: bool = False

    def for_clone(self, clone: AgentClone) -> Shortcuts:
        return RoutineGit(clone, self, self.shell.tidy) if self.with_git else self

    def outcome_of(self, command: str, scope: Scope) -> Outcome | None:
        outcome = self._if_plain(command, scope)
        self.has_declined |= outcome is None
        return outcome

    def _if_plain(self, command: str, scope: Scope) -> Outcome | None:
        """The outcome, or None if the command or the folder is not plain enough."""
        command, pipe = without_pipe(command)
        if not (_PLAIN_PYTHON.fullmatch(command) or is_a_look(command)) or not has_usual_limits(self.shell.settings()):
            return None
        files = scope.files or WorkingFiles(scope.folder)
        if (before := files.snapshot()) is None:
            return None
        if is_a_look(command):
            seen = look(command, before)
            return seen and Outcome(seen.exit_code, self.shell.tidy(seen.output, scope))
        if (effect := self._effect_of(command, before)) is None:
            return None
        files.change(effect.changes)
        here = ROOT + str(scope.folder).removeprefix(str(scope.root))
        return pipe(Outcome(effect.exit_code, effect.output.replace(HERE, here)))

    def _effect_of(self, command: str, files: Snapshot) -> Effect | None:
        key = _key_of(command, files)
        if stored := self.cache.get(key):
            return _decoded(stored)
        effect = self.warm().compute(command.split()[1:], files)
        if not effect or may_be_the_hosts(effect.output):
            return None
        self.cache.put(key, _encoded(effect))
        return effect


def has_usual_limits(settings: Settings) -> bool:
    """The fast path knows what commands do under the default limits and programs only."""
    usual = default_settings()
    # What keeps within the usual limit does the same where that limit is off, as it is in older runs.
    is_usual = not settings.toolchain and all(getattr(settings, n) in (0, getattr(usual, n)) for n in COMMAND_LIMITS)
    return is_usual and not lower_limits(settings.command_memory_megabytes * 1024**2)


def _key_of(command: str, files: Snapshot) -> bytes:
    listing = sorted(files.items())
    shapes = [(path, file.is_executable, file.content is None or len(file.content)) for path, file in listing]
    key = sha256(json.dumps([sys.version, sys.base_prefix, command, shapes]).encode())
    key.update(b"".join([file.content or b"" for _, file in listing]))
    return key.digest()


def _encoded(effect: Effect) -> bytes:
    written = {
        path: (is_executable, None if content is None else content.decode("latin-1"))
        for path, (is_executable, content) in effect.changes.written.items()
    }
    return json.dumps([effect.exit_code, effect.output, written, effect.changes.removed]).encode()


def _decoded(stored: bytes) -> Effect:
    exit_code, output, written, removed = json.loads(stored)
    files = {
        path: File(is_executable, None if text is None else text.encode("latin-1"))
        for path, (is_executable, text) in written.items()
    }
    return Effect(exit_code, output, Changes(files, removed))
