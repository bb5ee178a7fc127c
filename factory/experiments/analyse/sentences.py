"""An experiment's results in words."""

from collections.abc import Mapping, Sequence

from factory.audit.causes import CAUSES, chief_causes
from factory.experiments.analyse.metrics import METRICS
from factory.experiments.analyse.results import Arm, Contrast, Interval, Metric, Sensitivity

MAX_ARMS_NAMED = 4
# From here on, two decimals of an hour say enough.
MAX_SECONDS_SHOWN = 99.5
# Beside a run's own causes, a difference can hold the learner's bill, and what failed runs were charged.
NAMES = CAUSES | {"learner": "the learner", "failed_runs": "the charge for failed runs"}


def shown(value: float, metric: Metric, *, is_difference: bool = False) -> str:
    sign = "+" if is_difference else ""
    value += 0.0  # no minus zero
    if metric.unit == "share":
        return f"{100 * value:{sign}.1f}{' points' if is_difference else '%'}"
    if metric.unit == "dollars":
        return f"{'-' if value < 0 else sign}${abs(value):,.2f}"
    if metric.unit == "seconds":
        if 0 < abs(value) < MAX_SECONDS_SHOWN:
            return f"{value:{sign}.2g} s"
        return f"{value / 3600:{sign}.2f} h"
    return f"{value / 1000:{sign},.1f}k" if metric.unit == "tokens" else f"{value:{sign}.2f}"


def arm_label(arm: Arm) -> str:
    return f"{arm.name} (control)" if arm.control else arm.name


def interval_of(contrast: Contrast, metric: Metric) -> str:
    """An interval in words. It is left out with one seed, which says nothing of the spread."""
    if contrast.pairs < 2:
        return ""
    return " to ".join(shown(end, metric, is_difference=True) for end in contrast.ci95)


def sentence_for(contrast: Contrast) -> str:
    label, a, b = METRICS[contrast.metric].label, f"'{contrast.a}'", f"'{contrast.b}'"
    if contrast.detectable:
        direction = "higher" if contrast.difference > 0 else "lower"
        parts = [f"{a} is {direction} in {label} than {b}: {_difference_of(contrast)}"]
        parts[0] += because_of(contrast.causes, METRICS[contrast.metric])
    elif contrast.difference and contrast.ci95[0] * contrast.ci95[1] > 0:
        # The interval alone would say that there is a difference.
        direction = "higher" if contrast.difference > 0 else "lower"
        parts = [f"{a} was {direction} in {label} than {b}, which may be luck: {_why_unsettled(contrast)}"]
    else:
        parts = [f"No detectable difference in {label} between {a} and {b}: {_difference_of(contrast)}"]
    if contrast.seeds_to_settle:
        parts.append(f"about {contrast.seeds_to_settle:,} seeds would settle it")
    if contrast.failed:
        parts.append(f"{contrast.failed} of their runs failed")
    if contrast.frame_faults:
        parts.append(f"the frame failed unasked in {contrast.frame_faults} of their runs")
    if contrast.confounds:
        parts.append(f"confounded by {', '.join(contrast.confounds)}")
    return "; ".join(parts) + "."


def trust_in(sensitivity: Sensitivity | None, *, is_real: bool) -> str:
    if is_real:
        return "A real model took part in these runs."
    if not sensitivity:
        return "Not swept over profiles. No real model has checked it."
    ties = f", and the arms tie in {sensitivity.ties:.0%}" if sensitivity.ties else ""
    flips = [f"{i.parameter} = {i.flips_at:.3g}" for i in sensitivity.influences if i.flips_at is not None]
    flip = f" It flips near {' or '.join(flips)}." if flips else ""
    holds = f"The sign holds in {sensitivity.sign_holds:.0%} of {sensitivity.profiles} plausible profiles{ties}."
    return f"{holds}{flip} No real model has checked it."


def verdict_on(is_detectable: bool, interval: Interval) -> str:
    """An interval that leaves out zero may still fail the corrected test."""
    return "detectable" if is_detectable else "may be luck" if interval[0] * interval[1] > 0 else "not detectable"


def because_of(causes: Mapping[str, float], metric: Metric) -> str:
    """The end of a sentence that names the chief causes of its difference, or nothing."""
    chief = [f"{NAMES[cause]} ({shown(amount, metric, is_difference=True)})" for cause, amount in chief_causes(causes)]
    return f", chiefly from {joined(chief)}" if chief else ""


def listed(arms: Sequence[str], remarks: Mapping[str, str] | None = None) -> str:
    names = [f"'{arm}'{remarks[arm] if remarks else ''}" for arm in arms[:MAX_ARMS_NAMED]]
    return joined([*names, f"{len(arms) - len(names)} more"] if arms[MAX_ARMS_NAMED:] else names)


def joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def _why_unsettled(contrast: Contrast) -> str:
    difference = shown(contrast.difference, METRICS[contrast.metric], is_difference=True)
    if contrast.effect_size is None:
        return f"{difference} on {'one seed' if contrast.pairs == 1 else f'each of only {contrast.pairs} seeds'}"
    return f"{difference}, with p = {contrast.p_corrected:.2g} once corrected for the other comparisons"


def _difference_of(contrast: Contrast) -> str:
    metric = METRICS[contrast.metric]
    difference, interval = shown(contrast.difference, metric, is_difference=True), interval_of(contrast, metric)
    return f"{difference} (95% interval {interval})" if interval else f"{difference} (one seed)"
