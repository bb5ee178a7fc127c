"""Why the trials gave no value for a parameter that they are meant to measure."""

from collections.abc import Container, Iterable, Mapping, Sequence

from factory.calibration.fit import Condition

# By parameter, the probe that it chiefly rests on.
_PROBES = {
    "slip_rate": "push",
    "distractor_confusion": "push",
    "recall_near": "recall",
    "recall_drop_per_doubling": "recall",
    "rules_half_obeyed": "rules",
    "compaction_keeps": "summary",
    "compaction_keeps_rules": "summary",
}


def why_missing(
    measured: Container[str],
    conditions: Sequence[Condition],
    overflowed: Container[str],
    shortfalls: Mapping[str, Iterable[str]],
) -> dict[str, str]:
    """The reason for each such parameter. `overflowed` has the probes of which a trial did not fit the window."""
    reasons = {
        name: _reason(
            probe, [c for c in conditions if c.probe == probe], probe in overflowed, shortfalls.get(probe, ())
        )
        for name, probe in _PROBES.items()
    }
    reasons["thinking_tokens"] = "fewer than two replies came with a count of their tokens"
    return {name: reason for name, reason in reasons.items() if name not in measured}


def _reason(probe: str, conditions: Sequence[Condition], has_overflowed: bool, shortfalls: Iterable[str]) -> str:
    decision = "committed and mailed `done`" if probe == "push" else "ran the tests"
    if has_overflowed:
        return "its trials did not fit the model's window"
    if not conditions:
        return f"the mind never {decision}: it {', or '.join(sorted(shortfalls))}"
    if not any(condition.hits for condition in conditions):
        return "the mind failed every trial, so no rate could be seen to change"
    if probe == "recall":
        return "no order lay far enough back, because --window-tokens or the model's window is too small"
    return f"the mind {decision} in too few of its trials. Give more --trials"
