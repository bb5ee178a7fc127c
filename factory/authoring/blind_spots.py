"""The differences between designs that a scenario, however sound, gives no chance to show."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from factory.errors import BadInput
from factory.scenario.scenario import Scenario
from factory.simulation.host import Host
from factory.simulation.record.summary import of_kind
from factory.simulation.running import start
from factory.world.events import NeedArrived, NeedDelivered, Stamped

# A context is near the window from this share of the size at which it is compacted.
NEAR = 0.75


@dataclass(frozen=True)
class BlindSpot:
    kind: str
    text: str


@dataclass(frozen=True)
class _Trial:
    log: Sequence[Stamped]
    peak_tokens: int
    compactions: int


def blind_spots(scenario: Scenario, host: Host, toolchain: Sequence[str], *, is_sound: bool) -> Iterator[BlindSpot]:
    """A scenario's blind spots. Only a sound one is worth the run that measures its contexts."""
    trial = _trial(scenario, host, toolchain) if is_sound else None
    if _is_one_chain(scenario) or (trial and not _has_overlap(trial.log)):
        yield BlindSpot(
            "no-overlap",
            "no overlap: no two needs are open at once, so it cannot show how a design copes with several tasks. "
            "Let some arrive together, with `once_assigned` or `once_done`.",
        )
    has_tastes = any(entry.preference for entry in scenario.bank.values())
    has_feedback = any(c.complaint for c in scenario.criteria.values()) or any(n.answers for n in scenario.spec.needs)
    if not (scenario.spec.hazards or has_tastes or has_feedback):
        yield BlindSpot(
            "nothing-to-learn",
            "nothing to learn: it has no hazard, preference, complaint or answer, so learning can save only the "
            "team's own slips. Add a hazard that several needs meet.",
        )
    if (scenario.folder / "repo/AGENTS.md").is_file() and not (scenario.folder / "AGENTS.md").is_file():
        yield BlindSpot(
            "rules-not-given",
            "rules not given: no session starts with repo/AGENTS.md. To give the team those rules, copy it to stand "
            "beside scenario.toml.",
        )
    limit = scenario.default_settings().compact_at_tokens
    if trial and not trial.compactions and trial.peak_tokens < NEAR * limit:
        yield BlindSpot(
            "never-near-the-window",
            f"never near the window: a long-running session peaked at {trial.peak_tokens:,} tokens and is compacted "
            f"at {limit:,}, so it cannot show what compaction costs. Add needs, or lower `window_tokens`.",
        )
    elif is_sound and not trial:
        yield BlindSpot(
            "window-not-measured",
            "the simulated mind cannot play it, so whether a session comes near the window was not measured.",
        )


def _trial(scenario: Scenario, host: Host, toolchain: Sequence[str]) -> _Trial | None:
    """One run in the shape whose contexts grow most. No model, shape or extractor of the scenario's is started."""
    own = scenario.default_settings()
    changes = {
        "shape": "long-running",
        "shapes": dict.fromkeys(own.shapes, "long-running"),
        "mind": "simulated",
        "minds": dict.fromkeys(own.minds, "simulated"),
        "extractor": "",
        "learning": "none",
        "faults": (),
        **({"toolchain": toolchain} if toolchain else {}),
    }
    with tempfile.TemporaryDirectory(prefix="factory-", ignore_cleanup_errors=True) as folder:
        try:
            run = start(scenario.folder, changes, Path(folder), host=host)
        except BadInput:
            return None
        return _Trial(run.events, run.summary.context_tokens["peak"], run.summary.compactions)


def _is_one_chain(scenario: Scenario) -> bool:
    needs = scenario.spec.needs
    return [need.after for need in needs[1:]] == [need.id for need in needs[:-1]]


def _has_overlap(log: Sequence[Stamped]) -> bool:
    closed = {delivery.need: delivery.seq for delivery in of_kind(log, NeedDelivered)}
    arrivals = of_kind(log, NeedArrived)
    return any(one.seq < other.seq < closed.get(one.need, len(log)) for one in arrivals for other in arrivals)
