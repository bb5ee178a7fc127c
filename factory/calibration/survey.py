"""All the probes on one mind, and the profile file that comes of them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from factory.calibration.fit import Condition, Estimate, conditions_of, fit, mean_of
from factory.calibration.missing import why_missing
from factory.calibration.project import BANK, Project
from factory.calibration.scene import Overflow, Scene
from factory.calibration.speed import measure_speed
from factory.calibration.trials import ORDERS, Count, Trials
from factory.minds.spec import build_mind, parse_spec
from factory.profile import PARAMETERS
from factory.settings import default_settings
from factory.simulation.host import Host

HEADING = "# Measured on "


@dataclass(frozen=True)
class Survey:
    mind: str
    trials: int
    seed: int
    conditions: list[Condition]
    parameters: dict[str, Estimate]
    speed: dict[str, Estimate]
    # For each parameter that the trials were meant to give and did not.
    why_missing: dict[str, str]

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
            *(f"# No {name}: {reason}." for name, reason in self.why_missing.items()),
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
    host: Host,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Survey:
    """Runs every probe on a mind. Each condition gets about `trials` chances."""
    named = parse_spec(spec)
    # The simulated mind runs only what the trials tell it to, which needs no sandbox.
    is_simulated = named.kind == "simulated"
    sandboxed = not is_simulated and host.checked().sandbox
    mind = build_mind(spec, seed=seed, window_tokens=window_tokens, max_reply_tokens=max_reply_tokens, bank=BANK)
    overflowed: set[str] = set()
    shortfalls: defaultdict[str, set[str]] = defaultdict(set)
    with ExitStack() as cleanup:
        scene = Scene(mind, Project(default_settings(), cleanup, sandboxed=sandboxed, is_simulated=is_simulated))
        probes = Trials(scene, seed, window_tokens)
        conditions = conditions_of(_counts(probes, scene, trials, on_progress, overflowed, shortfalls))
    parameters = fit(conditions)
    if len(scene.unseen_tokens) > 1:
        unseen = mean_of(scene.unseen_tokens)
        low, high = (max(0.0, end) for end in unseen.ci95)
        parameters["thinking_tokens"] = Estimate(max(0.0, unseen.value), (low, high))
    speed = {} if is_simulated else measure_speed(mind)
    reasons = why_missing(parameters, conditions, overflowed, shortfalls)
    return Survey(named.label, trials, seed, conditions, parameters, speed, reasons)


def _counts(
    probes: Trials,
    scene: Scene,
    trials: int,
    on_progress: Callable[[int], None],
    overflowed: set[str],
    shortfalls: defaultdict[str, set[str]],
) -> Iterator[Count]:
    """Adds to `overflowed` each probe of which a trial did not fit, and to `shortfalls` how others fell short."""
    several_chances = (probes.recall, probes.rules, probes.summary, probes.lesson)
    for number in range(trials):
        for probe in (probes.push, *(several_chances if number % ORDERS == 0 else ())):
            # The counts before an overflow are kept.
            try:
                yield from probe()
            except Overflow:
                overflowed.add(probe.__name__)
            shortfalls[probe.__name__] |= scene.shortfalls
            scene.shortfalls.clear()
        on_progress(number + 1)


def _line(name: str, estimate: Estimate) -> str:
    low, high = estimate.ci95
    return f"{name} = {estimate.value:.4g}  # ci95 = [{low:.4g}, {high:.4g}]"
