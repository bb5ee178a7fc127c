"""What an audit finds, and what a check is."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from factory.audit.evidence import Evidence


@dataclass(frozen=True)
class Cost:
    """What an agent spent on putting something right."""

    turns: int = 0
    seconds: float = 0.0
    tokens: int = 0


@dataclass(frozen=True)
class Finding:
    kind: str
    agent: str
    # The log's events that show it. The last is the one at which it happened.
    events: tuple[int, ...]
    detail: str
    need: str = ""
    criteria: tuple[str, ...] = ()
    # Who said it, in order, for a claim that was passed on.
    chain: tuple[str, ...] = ()
    # The event at which someone first reacted to it. None if nobody did.
    noticed: int | None = None
    # The audit fills in the rest.
    id: str = ""
    cost: Cost = field(default_factory=Cost)
    # `agent`, `frame`, or `boundary` if one had taken what the agent needed.
    at_fault: str = "agent"
    # Whether the evidence leaves it in doubt. Such a finding is listed, but not counted.
    uncertain: bool = False


class Check:
    """The base of a user's own check. The bundled ones are functions of the same form as `find`."""

    kind = ""
    # The evidence without which it is "not checkable": mail, tasks, tools, clones, contexts or hidden-tests.
    needs: tuple[str, ...] = ()

    def find(self, evidence: "Evidence") -> Iterable[Finding]:
        raise NotImplementedError
