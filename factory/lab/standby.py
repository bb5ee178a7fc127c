"""The processes that are slow to start. One set can serve any number of runs, one after another."""

from contextlib import ExitStack, closing

from factory.learner.client import LearnerProcess
from factory.world.fast.cache import ResultCache
from factory.world.fast.hermetic import HermeticPython
from factory.world.fast.warm import WarmPython
from factory.world.shell import Shell


class Standby:
    def __init__(self) -> None:
        self._learner: LearnerProcess | None = None
        self._python: WarmPython | None = None

    def learner(self) -> LearnerProcess:
        self._learner = self._learner or LearnerProcess()
        return self._learner

    def python(self) -> WarmPython:
        self._python = self._python or WarmPython()
        return self._python

    def speed_up(self, shell: Shell, cleanup: ExitStack, *, is_own: bool) -> None:
        """Gives a shell the fast path. What may be someone else's run only reads the cache."""
        cache = cleanup.enter_context(closing(ResultCache(writable=is_own)))
        shell.shortcut = HermeticPython(cache, self.python, shell.settings)

    def close(self) -> None:
        for process in (self._learner, self._python):
            if process:
                process.close()
        self._learner = self._python = None
