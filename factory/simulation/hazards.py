"""The scenario's traps: when they are set again, and the times that an agent walks into one."""

from collections.abc import Sequence

from factory.chance import draw
from factory.scenario.tables import Hazard
from factory.settings import Settings
from factory.world.events import HazardHit, ToolRan
from factory.world.log import EventLog


def triggers_for(need: str, hazards: Sequence[Hazard], settings: Settings) -> list[tuple[str, str]]:
    """The file and the new line of each hazard that comes back with a need."""
    back = (hazard for hazard in hazards if draw(settings.seed, "hazard", hazard.id, need) < settings.hazard_rate)
    return [(hazard.trigger_file, hazard.line_for(need)) for hazard in back if hazard.trigger_file]


class HazardWatch:
    def __init__(self, hazards: Sequence[Hazard], log: EventLog) -> None:
        self._hazards = hazards
        self._log = log
        self._trapped: set[tuple[str, str]] = set()

    def notice(self, ran: ToolRan) -> None:
        """Trying again while still in the trap is the same hit."""
        if ran.name != "bash":
            return
        for hazard in self._hazards:
            # A command that is piped into another hides its exit code.
            is_tried = hazard.command in str(ran.arguments.get("command"))
            trap = (ran.session, hazard.id)
            shows_error = hazard.is_shown_in(ran.output)
            if is_tried and not shows_error:
                self._trapped.discard(trap)
            elif shows_error and (ran.failed or is_tried) and trap not in self._trapped:
                self._trapped.add(trap)
                self._log.emit(HazardHit(agent=ran.agent, session=ran.session, hazard=hazard.id, tool_event=ran.seq))
