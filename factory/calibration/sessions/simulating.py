"""Runs a fitted profile, and measures the runs as the user's own sessions were measured."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from factory.calibration.sessions.calibration import Measurement, measurement_of
from factory.calibration.sessions.reading import read_sessions
from factory.simulation.host import Host
from factory.simulation.running import start


@dataclass(frozen=True)
class Simulation:
    scenario: str
    # How each run ended, by seed from 1.
    outcomes: list[str]
    # None if no run got as far as a reply.
    measured: Measurement | None

    def to_json(self) -> dict[str, Any]:
        figures = self.measured.to_json() if self.measured else {}
        return {"mind": "simulated", "scenario": self.scenario, "outcomes": self.outcomes, **figures}


def simulate(profile: Path, scenario: str, seeds: int, host: Host) -> Simulation:
    """There is no learner, as the measured sessions had none of ours."""
    settings = {"mind": f"simulated:{profile.resolve()}", "learning": "none"}
    with TemporaryDirectory(prefix="factory-calibrate-") as folder:
        summaries = [
            start(scenario, {**settings, "seed": seed}, Path(folder, str(seed)), host=host).summary
            for seed in range(1, seeds + 1)
        ]
        measured = measurement_of(read_sessions([folder])) if any(run.turns for run in summaries) else None
    return Simulation(summaries[0].scenario, [run.outcome for run in summaries], measured)
