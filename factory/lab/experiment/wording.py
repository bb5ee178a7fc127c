"""An experiment's results as sentences."""

from factory.lab.experiment.metrics import METRICS, shown
from factory.lab.experiment.results import Contrast, Sensitivity


def difference_of(contrast: Contrast) -> str:
    difference, low, high = (
        shown(value, METRICS[contrast.metric], is_difference=True) for value in (contrast.difference, *contrast.ci95)
    )
    return f"{difference} (95% interval {low} to {high})" if contrast.pairs > 1 else f"{difference} (one seed)"


def sentence_for(contrast: Contrast) -> str:
    label, a, b = METRICS[contrast.metric].label, f"'{contrast.a}'", f"'{contrast.b}'"
    if contrast.detectable:
        direction = "higher" if contrast.difference > 0 else "lower"
        parts = [f"{a} is {direction} in {label} than {b}: {difference_of(contrast)}"]
    else:
        parts = [f"No detectable difference in {label} between {a} and {b}: {difference_of(contrast)}"]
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
