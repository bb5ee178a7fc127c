"""This machine's part in a run. None of it changes the log."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from factory.errors import BadInput
from factory.scenario.scenario import Scenario
from factory.simulation.warm import WarmProcesses
from factory.world.events import Stamped
from factory.world.shell import sandbox


@dataclass(frozen=True)
class Host:
    sandbox: bool = True
    cache: bool = True
    # Allows a stored run's own Python files and toolchain folders, which no sandbox holds.
    trust: bool = False
    # Processes that outlive a run, in place of its own.
    warm: WarmProcesses | None = None
    on_start: Callable[[Scenario], None] | None = None
    on_event: Callable[[Stamped], None] | None = None

    def checked(self, *, is_harmless: bool = False) -> "Host":
        """This host, with `sandbox` as it really is. Only harmless code may do without one that was asked for."""
        if not self.sandbox or sandbox.is_available():
            return self
        if is_harmless:
            return replace(self, sandbox=False)
        raise BadInput(
            "this would run code that a model or another person wrote, and there is no sandbox for it.\n"
            f"bubblewrap: {sandbox.fault()}\n"
            "Or pass --no-sandbox to run that code with your own rights."
        )
