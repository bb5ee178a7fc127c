"""What a run was given that its scenario does not say: faults and changed settings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from factory.errors import BadInput
from factory.prices import OWN
from factory.settings import Fault
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.summary import of_kind
from factory.world import events as e

# The page gives the first two elsewhere, and the last is found on the machine.
_NOT_LISTED = ("seed", "faults", "toolchain")


@dataclass(frozen=True)
class Injected:
    """One kind of fault, as it was asked for, and each time that it struck."""

    asked: list[str]
    strikes: list[e.FaultStruck]


def injected_faults(run: RunFolder) -> list[Injected]:
    moments = (-1, *(amended.seq for amended in of_kind(run.events, e.Amended)))
    kinds = {asked: Fault.parse(asked).kind for seq in moments for asked in run.settings_at(seq).faults}
    strikes = [strike for strike in of_kind(run.events, e.FaultStruck) if strike.planned]
    return [
        Injected([asked for asked in kinds if kinds[asked] == kind], [s for s in strikes if s.fault == kind])
        for kind in dict.fromkeys(kinds.values())
    ]


def changed_settings(run: RunFolder) -> dict[str, tuple[str, str]]:
    """Each setting that the run began with and its scenario would not have given it, with both values."""
    if not run.scenario:
        return {}
    settings, usual = run.settings_at(-1), run.scenario.default_settings()
    # A named server or price model is one change, however many figures come with it.
    if settings.server != usual.server and "." not in settings.server:
        with suppress(BadInput):
            usual = usual.changed({"server": settings.server}).model_copy(update={"server": usual.server})
    if settings.price_model != OWN:
        usual = usual.model_copy(update={"price": settings.price})
    own, default = (_flat(each.model_dump(mode="json", exclude=set(_NOT_LISTED))) for each in (settings, usual))
    return {key: (value, default.get(key, "unset")) for key, value in own.items() if value != default.get(key)}


def as_set(value: object) -> str:
    """One setting's value as `--set` would spell it."""
    if isinstance(value, Mapping):
        return " ".join(f"{key}={text}" for key, text in _flat(value).items()) or "none"
    return _flat({"": value})[""]


def _flat(table: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """A table as `--set` would spell it."""
    flat: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = (
                ",".join(map(_spelled, value)) or "none" if isinstance(value, list) else _spelled(value)
            )
    return flat


def _spelled(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "unset", True: "true", False: "false"}[value]
    return f"{value:.12g}" if isinstance(value, float) else str(value)
