"""The processes that are slow to start. One set can serve any number of runs, one after another."""

from factory.learner.client import LearnerProcess
from factory.world.warm import WarmPython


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

    def close(self) -> None:
        for process in (self._learner, *self._pythons.values()):
            if process:
                process.close()
        self._learner, self._pythons = None, {}
