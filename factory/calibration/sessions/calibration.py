"""All that `factory calibrate` finds in a set of sessions."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from factory.calibration.sessions.bill import Bill, bill_of, dollars_paid, rates_paid
from factory.calibration.sessions.cache import cache_of
from factory.calibration.sessions.estimates import Estimate, resamples_sessions
from factory.calibration.sessions.figures import Figures, figures_of
from factory.calibration.sessions.harness import fit_settings
from factory.calibration.sessions.parameters import fit_parameters
from factory.calibration.sessions.profile_file import profile_text
from factory.calibration.sessions.repricing import Repricing, reprice
from factory.calibration.sessions.table import Files, Table
from factory.prices import Tariff


@dataclass(frozen=True)
class Measurement:
    """What sessions record, with nothing fitted."""

    figures: Figures
    bill: Bill
    # Over all calls, those of subagents and summaries too.
    peak_tokens: int

    def to_json(self) -> dict[str, Any]:
        first = self.figures.first_context
        context = {"start_median": round(first.median) if first else None, "peak": self.peak_tokens or None}
        bill = asdict(self.bill)
        money = {"dollars": bill.pop("dollars"), "usage": bill.pop("usage"), "cost": bill}
        return {**asdict(self.figures), "context_tokens": context, **money}


@dataclass(frozen=True)
class Calibration:
    files: Files
    measured: Measurement
    repricing: Repricing
    parameters: dict[str, Estimate]
    settings: dict[str, Estimate]
    # What the intervals resampled.
    unit: str

    @property
    def profile(self) -> str:
        return profile_text(self.measured.figures, self.parameters, self.settings, self.unit)

    def to_json(self) -> dict[str, Any]:
        return {
            "files": vars(self.files),
            "measured": self.measured.to_json(),
            "repriced": asdict(self.repricing),
            "parameters": {name: asdict(estimate) for name, estimate in self.parameters.items()},
            "settings": {name: asdict(estimate) for name, estimate in self.settings.items()},
        }


def measurement_of(table: Table) -> Measurement:
    return Measurement(figures_of(table), bill_of(table, cache_of(table), rates_paid(table)), int(table.context.max()))


def calibrate(table: Table, lifetimes: Iterable[int] = (), tariffs: Iterable[Tariff] = ()) -> Calibration:
    """`lifetimes` and `tariffs` are those under which the same work is priced again."""
    measured, parameters, cache, rates = (
        measurement_of(table),
        fit_parameters(table),
        cache_of(table),
        rates_paid(table),
    )
    return Calibration(
        files=table.files,
        measured=measured,
        repricing=reprice(table, cache, rates, lifetimes, tariffs),
        parameters=parameters,
        settings=fit_settings(table, cache, dollars_paid(table, rates), parameters["characters_per_token"].value),
        unit="sessions" if resamples_sessions(table) else "stretches of turns, as the sessions are too few",
    )
