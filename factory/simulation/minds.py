"""From the settings' names for minds to the minds themselves, built only when a reply is not on record."""

import json
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from factory.extensions import split_file_reference
from factory.minds.base_urls import check_base_urls
from factory.minds.refusals import warn_once
from factory.minds.simulated.mind import SimulatedMind
from factory.minds.spec import MindSpec, build_mind, parse_spec
from factory.prices import DEFAULT_MODEL, listed_tariff
from factory.profile import PARAMETERS, Profile
from factory.scenario.bank import Bank
from factory.scenario.scenario import Scenario
from factory.sessions.model import LazyMind
from factory.settings import Settings
from factory.transcript.mind import Mind
from factory.userfiles import inside, load


class Minds:
    def __init__(self, inputs: Path, copies: Mapping[str, str], base_urls: Mapping[str, str], bank: Bank) -> None:
        self._inputs = inputs
        self._copies = copies
        self._base_urls = base_urls
        self._bank = bank
        self._minds: dict[str, LazyMind] = {}

    def forget(self) -> None:
        """Drops the minds that were built, because the settings have changed."""
        self._minds.clear()

    def named(self, text: str, settings: Settings) -> LazyMind:
        if text not in self._minds:
            self._minds[text] = self._build(text, settings)
        return self._minds[text]

    def local(self, reference: str) -> str:
        """A reference to a user's file, turned to the run's own copy of it."""
        if reference in self._copies and (in_file := split_file_reference(self._copies[reference])):
            return f"{inside(self._inputs, str(in_file[0]))}:{in_file[1]}"
        return reference

    def _build(self, text: str, settings: Settings) -> LazyMind:
        spec = parse_spec(text)
        if spec.kind == "simulated":
            # A parameter that the copy lacks came later, so today's default profile has no say in it.
            profile = load(inside(self._inputs, self._copies[text]), Profile).changed(settings.profile)
            simulated = SimulatedMind(self._bank, profile, settings.seed)
            parameters = profile.model_dump(include=set(PARAMETERS), exclude_none=True, exclude_defaults=True)
            identity = json.dumps([spec.kind, settings.seed, parameters], sort_keys=True)
            return LazyMind(spec.label, identity, lambda: simulated, is_simulated=True)
        fields = settings.request_fields_of(spec.kind)

        def build() -> Mind:
            # A mind that a fork replaces is still asked for a turn that was under way.
            check_base_urls([text], self._base_urls)
            return build_mind(
                self.local(text),
                seed=settings.seed,
                window_tokens=settings.window_tokens,
                max_reply_tokens=settings.max_reply_tokens,
                request_fields=fields,
            )

        harness = "pi" if spec.kind == "pi" else "loop"
        identity = json.dumps([spec.label, settings.seed, *([fields] if fields else [])], sort_keys=True)
        return LazyMind(spec.label, identity, _once(build), False, harness)


def mind_label(settings: Settings) -> str:
    """Which mind produced a run, such as `simulated` or `simulated + builder=openai`."""
    others = [f"{who}={parse_spec(mind).label}" for who, mind in sorted(settings.minds.items())]
    return " + ".join([parse_spec(settings.mind).label, *others])


def is_simulated(settings: Settings) -> bool:
    return all(parse_spec(mind).kind == "simulated" for mind in (settings.mind, *settings.minds.values()))


def check_keys(settings: Settings, scenario: Scenario) -> None:
    for spec in _specs_of(settings, scenario):
        spec.check_key()


def warn_of_default_prices(settings: Settings, scenario: Scenario) -> None:
    """One list prices a whole run, whatever its minds, and `max_dollars` goes by it."""
    hosted = [spec for spec in _specs_of(settings, scenario) if spec.kind in ("anthropic", "responses")]
    for spec in hosted if settings.price_model == DEFAULT_MODEL else ():
        tariff = listed_tariff(spec.argument)
        if not tariff or tariff.price != settings.price:
            cure = f"price_model={spec.argument}" if tariff else "price.input=N --set price.output=N"
            warn_once(f"dollars and max_dollars go by the prices of {DEFAULT_MODEL}. For {spec.label}, --set {cure}")


def _specs_of(settings: Settings, scenario: Scenario) -> list[MindSpec]:
    return [parse_spec(settings.mind_of(mate.name, mate.role)) for mate in scenario.spec.team]


def _once(build: Callable[[], Mind]) -> Callable[[], Mind]:
    lock = threading.Lock()
    built: list[Mind] = []

    def get() -> Mind:
        with lock:
            built[:] = built or [build()]
            return built[0]

    return get
