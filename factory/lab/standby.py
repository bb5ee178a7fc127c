"""The processes that are slow to start. One set can serve any number of runs, one after another."""

from contextlib import ExitStack, closing
from functools import partial

from factory.learner.client import LearnerProcess
from factory.world.fast.cache import ResultCache
from factory.world.fast.hermetic import HermeticPython
from factory.world.fast.warm import WarmPython
from factory.world.shell import Shell


class Standby:
    def __init__(self) -> None:
        self._learner: LearnerProcess | None = None
        self._pythons: dict[bool, WarmPython] = {}

    def learner(self) -> LearnerProcess:
        self._learner = self._learner or LearnerProcess()
        return self._learner

    def python(self, sandboxed: bool) -> WarmPython:
        if sandboxed not in self._pythons:
            self._pythons[sandboxed] = WarmPython(sandboxed)
        return self._pythons[sandboxed]

    def speed_up(self, shell: Shell, cleanup: ExitStack, *, is_own: bool) -> None:
        """Gives a shell the fast path. What may be someone else's run only reads the cache."""
        cache = cleanup.enter_context(closing(ResultCache(writable=is_own)))
        shell.shortcut = HermeticPython(cache, partial(self.python, shell.sandboxed), shell.settings)

    def close(self) -> None:
        for process in (self._learner, *self._pythons.values()):
            if process:
                process.close()
        self._learner, self._pythons = None, {}
