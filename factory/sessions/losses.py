"""The faults that end a session without warning. One is planned as a batch of mail begins, and strikes during it."""

from dataclasses import dataclass

from factory.sessions.session import SessionOver
from factory.world.world import World

# A planned loss strikes within this many turns of a batch's start, or else at its end.
WITHIN_TURNS = 8

_REASONS = ("crash", "hang", "overflow")


@dataclass
class PlannedLoss:
    loss: SessionOver
    turns_left: int

    def count_turn(self) -> None:
        if self.turns_left == 0:
            raise self.loss
        self.turns_left -= 1


def plan_loss(world: World, agent: str) -> PlannedLoss | None:
    for reason in ("loss", *_REASONS):
        fault = f"session-{reason}"
        if world.strikes(fault, agent):
            if reason == "loss":
                reason = _REASONS[world.faults.pick(fault, agent, "how", len(_REASONS))]
            return PlannedLoss(SessionOver(reason, lost=True), world.faults.pick(fault, agent, "when", WITHIN_TURNS))
    return None
