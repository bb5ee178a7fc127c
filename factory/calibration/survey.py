"""All the probes on one mind, and the profile file that comes of them."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from factory.calibration.fit import Condition, Estimate, conditions_of, fit, mean_of
from factory.calibration.scene import BANK, Overflow, Scene
from factory.calibration.speed import measure_speed
from factory.calibration.trials import ORDERS, Count, Trials
from factory.minds.spec import build_mind, parse_spec
from factory.profile import PARAMETERS

HEADING = "# Measured on "


@dataclass(frozen=True)
class Survey:
    mind: str
    trials: int
    seed: int
    conditions: list[Condition]
    parameters: dict[str, Estimate]
    speed: dict[str, Estimate]

    @property
    def unmeasured(self) -> list[str]:
        return [name for name in PARAMETERS if name not in self.parameters]

    def as_profile(self) -> str:
        command = f"factory probe --trials {self.trials} --seed {self.seed}"
        lines = [
            f"{HEADING}{json.dumps(self.mind)} by `{command}`.",
            "version = 1",
            "",
            *(_line(name, estimate) for name, estimate in self.parameters.items()),
            "",
            f"# Not measured, so taken from the default profile: {', '.join(self.unmeasured)}.",
        ]
        if self.speed:
            lines += ["", "# Speed is a setting of a run. Give these with --set."]
            lines += [f"# {_line(name, estimate)}" for name, estimate in self.speed.items()]
        return "\n".join(lines) + "\n"


def survey(
    spec: str,
    trials: int,
    seed: int,
    window_tokens: int,
    max_reply_tokens: int,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Survey:
    """Runs every probe on a mind. Each condition gets about `trials` chances."""
    mind = build_mind(spec, seed=seed, window_tokens=window_tokens, max_reply_tokens=max_reply_tokens, bank=BANK)
    scene = Scene(mind)
    probes = Trials(scene, seed, window_tokens)
    counts: list[Count] = []
    for number in range(trials):
        several_chances = (probes.recall, probes.rules, probes.summary, probes.lesson)
        for probe in (probes.push, *(several_chances if number % ORDERS == 0 else ())):
            with suppress(Overflow):
                # One by one, so that those before an overflow are kept.
                for count in probe():
                    counts.append(count)
        on_progress(number + 1)
    conditions = conditions_of(counts)
    parameters = fit(conditions)
    if len(scene.unseen_tokens) > 1:
        unseen = mean_of(scene.unseen_tokens)
        low, high = (max(0.0, end) for end in unseen.ci95)
        parameters["thinking_tokens"] = Estimate(max(0.0, unseen.value), (low, high))
    named = parse_spec(spec)
    speed = {} if named.kind == "simulated" else measure_speed(mind)
    return Survey(named.label, trials, seed, conditions, parameters, speed)


def _line(name: str, estimate: Estimate) -> str:
    low, high = estimate.ci95
    return f"{name} = {estimate.value:.4g}  # ci95 = [{low:.4g}, {high:.4g}]"
