"""A fitted profile as TOML. It holds only numbers and our own words."""

import textwrap
from collections.abc import Iterator, Mapping

import tomli_w

from factory.calibration.sessions.estimates import Estimate
from factory.calibration.sessions.figures import Figures
from factory.wording import counted


def profile_text(
    figures: Figures, parameters: Mapping[str, Estimate], settings: Mapping[str, Estimate], unit: str
) -> str:
    """`unit` is what the intervals resampled."""
    source = f"{counted(figures.sessions, 'session')} with {counted(figures.turns, 'turn')}"
    lines = [f"# Written by `factory calibrate` from {source}.", "version = 2", "", *_lines(parameters)]
    lines += ["", f"# 95% intervals, from resampling {unit}.", "[intervals]"]
    intervals = {name: estimate.ci95 for name, estimate in {**parameters, **settings}.items() if estimate.ci95}
    # A key with a dot is quoted, or it would name a table.
    lines += [f"{_toml(name) if '.' in name else name} = {_toml(ends)}" for name, ends in intervals.items()]
    return "\n".join([*lines, "", "[settings]", *_lines(settings), ""])


def _lines(estimates: Mapping[str, Estimate]) -> Iterator[str]:
    for name, estimate in estimates.items():
        if estimate.value is None:
            yield f"# {name}: the files could not tell; the default holds."
            continue
        comment = estimate.how if estimate.basis == "default" else f"{estimate.basis}: {estimate.how}"
        yield from textwrap.wrap(f"{comment}.", 120, initial_indent="# ", subsequent_indent="# ")
        yield f"{name} = {_toml(estimate.value)}"


def _toml(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_toml, value))}]"
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()
