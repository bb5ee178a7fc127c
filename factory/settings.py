"""Every setting of a run. Each can be given as `--set KEY=VALUE`, in a scenario, or as an experiment's factor."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from factory.errors import BadInput, unknown
from factory.prices import DEFAULT_MODEL, KINDS, OWN, Price, listed_price
from factory.profile import given_by, profile_path
from factory.servers import Serving, figures_of
from factory.userfiles import or_word, placed, read_text, validate

FAULT_KINDS = (
    "session-loss",
    "session-crash",
    "session-hang",
    "session-overflow",
    "reset",
    "reset-unwarned",
    "scratch-loss",
    "learner-kill",
    "model-outage",
    "mail-late",
    "mail-doubled",
)


@dataclass(frozen=True)
class Fault:
    kind: str
    rate: float = 0.0
    at_seconds: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Fault":
        timed = "@" in text
        kind, _, figure = text.strip().lower().partition("@" if timed else ":")
        if kind not in FAULT_KINDS:
            raise ValueError(unknown("fault", kind, FAULT_KINDS))
        try:
            value = float(figure)
        except ValueError:
            value = math.nan
        if not 0 <= value <= (1e9 if timed else 1):
            raise ValueError(f"{text!r} must be KIND:RATE, with a rate from 0 to 1, or KIND@SECONDS")
        return cls(kind, at_seconds=value) if timed else cls(kind, rate=value)


def _listed(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _nested(table: Any) -> Any:
    """A table in which `reasoning.effort` has become the key `effort` of the table `reasoning`."""
    if not isinstance(table, Mapping):
        return table
    result: dict[str, Any] = {}
    for dotted, value in table.items():
        key, _, inner = str(dotted).partition(".")
        old = result.get(key)
        result[key] = _nested({**(old if isinstance(old, Mapping) else {}), inner: value}) if inner else value
    return result


# The kinds of mind that send requests. In `request_fields`, a table by such a name is for that kind alone.
_SENDERS = ("openai", "pi", "anthropic", "responses")
_FIELDS_OF_THE_FRAME = ("model", "messages", "input", "system", "tools", "stream")

Guard = Literal["done-needs-push", "push-needs-green"]
ToolKind = Literal["look", "edit", "test", "other"]
CountOrOff = Annotated[int, Field(ge=0), or_word("off", 0)]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
Rate = Annotated[float, Field(ge=1e-3)]


class Settings(Serving):
    seed: int = 1

    shape: str = "per-task"
    shapes: dict[str, str] = Field(default={}, description="A shape for a role or a named agent.")
    shape_options: dict[str, float] = Field(default={}, description="Handed to every shape.")
    parallel_sessions: Annotated[int, Field(ge=1, le=64)] = 1
    workspace: Literal["clone", "worktree"] = "clone"
    carry: Literal["nothing", "handoff", "thread", "transcript"] = "nothing"
    reinject: bool = True
    window_tokens: Annotated[int, Field(ge=512)] = 98_304
    # Compaction starts this far below the window, and keeps this much of the tail: Pi's defaults.
    # In a small window each is held to a quarter of it.
    reserve_tokens: Count = 16_384
    keep_recent_tokens: Count = 20_000
    # With `room`, the tail and the summary are each held to a quarter of what the prompt and the mail leave free.
    compact_within: Literal["window", "room"] = "window"
    context_policy: str = "summarise"
    keep_outputs: Annotated[Annotated[int, Field(ge=0)] | None, or_word("all")] = None
    max_reply_tokens: Count = 4_096
    max_output_characters: Annotated[int, Field(ge=200)] = 8_000

    mind: str = "simulated"
    minds: dict[str, str] = Field(default={}, description="A mind for a role or a named agent.")
    request_fields: Annotated[dict[str, JsonValue], BeforeValidator(_nested)] = Field(
        default={}, description="Added to the body of each request to a real model's server."
    )
    profile: dict[str, float | list[float]] = Field(
        default={}, description="Overrides of the simulated mind's profile."
    )

    learning: Literal["none", "self", "per-turn", "learner"] = "learner"
    sharing: Literal["private", "role", "team"] = "private"
    forum: bool = False
    extractor: str = ""
    learner_trigger: Literal["commit", "sessions", "need", "idle"] = "commit"
    learner_every_sessions: Count = 5
    learner_hardware: Literal["shared", "own"] = "shared"
    learner_reply_tokens: Count = 300
    lesson_delivery: Literal["at-start", "next-mail"] = "at-start"
    hand_to_learner: Literal["task", "batch", "turn"] = "task"
    commit_early: bool = False
    consolidate_at_tokens: CountOrOff = 0
    resume_from_archive: bool = False

    server: str = Field(default="constant", description="Sets every serving setting that is not given beside it.")
    tool_seconds: Annotated[Seconds | None, or_word("drawn")] = None
    tool_median_seconds: dict[ToolKind, Seconds] = Field(default={}, description="Scales the draws of a kind.")
    price_model: str = DEFAULT_MODEL
    price: Price = Price()

    max_turns: Count = 20_000
    max_turns_per_batch: Count = 120
    max_mails_per_need: Count = 80
    max_rounds_without_progress: CountOrOff = 6
    max_sim_seconds: Seconds = 30 * 86_400.0
    max_tokens: CountOrOff = 0
    max_dollars: Annotated[Annotated[float, Field(ge=0)] | None, or_word("off")] = None
    stop_after_tasks: CountOrOff = 0
    arrivals: Literal["scenario", "backlog"] = "scenario"
    hazard_rate: Annotated[float, Field(ge=0, le=1)] = 0.5
    patience_seconds: Seconds = 1_800.0
    max_reminders: Annotated[int, Field(ge=0)] = 3

    command_timeout_seconds: Rate = 120.0
    command_memory_megabytes: Annotated[int, Field(ge=64)] = 2_048
    command_processes: CountOrOff = 0
    command_disk_megabytes: CountOrOff = 0

    toolchain: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()

    guards: Annotated[tuple[Guard, ...], BeforeValidator(_listed)] = ()
    faults: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    fault_seconds: Seconds = 1_800.0

    @field_validator("faults")
    @classmethod
    def _faults_parse(cls, faults: tuple[str, ...]) -> tuple[str, ...]:
        for fault in faults:
            Fault.parse(fault)
        return faults

    @field_validator("request_fields")
    @classmethod
    def _fields_can_be_sent(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for table in (fields, *(fields[kind] for kind in _SENDERS if kind in fields)):
            if not isinstance(table, dict):
                raise ValueError(f"under {', '.join(_SENDERS)} goes a table of fields for that kind of mind")
            if taken := [name for name in table if name in _FIELDS_OF_THE_FRAME]:
                raise ValueError(f"{taken[0]!r} is for factory itself to fill in")
            if any(re.fullmatch(r"(x.)?api.?key|authorization", name, re.IGNORECASE) for name in table):
                raise ValueError("settings are stored with the run, so a key belongs in the environment")
        json.dumps(fields, allow_nan=False)
        return fields

    @model_validator(mode="before")
    @classmethod
    def _nest_dotted_keys(cls, table: Any) -> Any:
        return merged({}, table) if isinstance(table, Mapping) else table

    @property
    def compact_at_tokens(self) -> int:
        return self.window_tokens - min(self.reserve_tokens, self.window_tokens // 4)

    def shape_of(self, name: str, role: str) -> str:
        return self.shapes.get(name) or self.shapes.get(role) or self.shape

    def mind_of(self, name: str, role: str) -> str:
        return self.minds.get(name) or self.minds.get(role) or self.mind

    @property
    def named_minds(self) -> dict[str, str]:
        """Each spec of a mind or an extractor, by its key in `--set`."""
        own = {f"minds.{who}": mind for who, mind in self.minds.items()}
        return {"mind": self.mind, **own, **({"extractor": self.extractor} if self.extractor else {})}

    def request_fields_of(self, kind: str) -> dict[str, Any]:
        own = self.request_fields.get(kind)
        shared = {name: value for name, value in self.request_fields.items() if name not in _SENDERS}
        return shared | (own if isinstance(own, dict) else {})

    def changed(self, changes: Mapping[str, Any], source: str = "settings") -> "Settings":
        """These settings with a user's changes. A server, a price model or a profile brings its figures along."""
        return self.amended(_with_what_they_imply(merged({}, changes), self.price), source)

    def changed_by_file(self, changes: Mapping[str, Any], path: Path) -> "Settings":
        """The same for the `[settings]` of a file, so that a problem is given with its line."""
        try:
            complete = _with_what_they_imply(merged({}, changes), self.price)
        except BadInput as error:
            raise BadInput(placed(str(error), path)) from None
        table, text = merged(self.model_dump(), complete), read_text(path) if changes else ""
        return validate(table, Settings, str(path), text, under=["settings"])

    def amended(self, stored: Mapping[str, Any], source: str = "settings") -> "Settings":
        """These settings with changes that a run has stored, which are complete as they stand."""
        return validate(merged(self.model_dump(), stored), Settings, source)


COMMAND_LIMITS = ("command_timeout_seconds", "command_memory_megabytes", "command_processes", "command_disk_megabytes")
_OF_A_PROFILE = (
    *("window_tokens", "reserve_tokens", "keep_recent_tokens", "max_output_characters", "tool_median_seconds"),
    *("server", *Serving.model_fields, "price_model", "price"),
)


@cache
def default_settings() -> Settings:
    """What a new run starts from.

    The defaults of the class itself are those of a stored run that lacks the setting, so they may never change.
    """
    boundaries = {"lesson_delivery": "next-mail", "hand_to_learner": "batch", "compact_within": "room"}
    limits = {"command_processes": 2_048, "command_disk_megabytes": 4_096}
    return Settings().changed({"server": "strix-halo", **boundaries, **limits})


def _with_what_they_imply(changes: dict[str, Any], price: Price) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    changes = merged(_settings_of(changes.get("mind"), changes), changes)
    if isinstance(server := changes.get("server"), str):
        implied |= figures_of(server := server.strip() if "." in server else server.strip().lower())
        changes["server"] = Path(server).name
    # A rate that is given alone is that of every token of every call.
    for phase in (phase for phase in ("prompt", "generated") if f"{phase}_tokens_per_second" in changes):
        implied |= {f"{phase}_halving_tokens": 0, f"{phase}_sharing": 0}
    if "tool_median_seconds" in changes:
        implied["tool_seconds"] = None
    given = merged({}, changes["price"]) if isinstance(changes.get("price"), Mapping) else {}
    # Beside all four prices, the model's name is only a label.
    has_all_prices = given.keys() >= set(KINDS)
    if isinstance(model := changes.get("price_model"), str) and model != OWN and not has_all_prices:
        price = Price() if model == DEFAULT_MODEL else listed_price(model.strip())
        implied["price"] = price.model_dump()
    if given:
        changes["price"] = given
        implied |= {"price_model": OWN, "price": price.beside(given)}
        if not has_all_prices:
            changes.pop("price_model", None)  # or a mixture would pass for the model's own prices
    return merged(implied, changes)


def _settings_of(mind: object, beside: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a simulated mind's profile brings along. A server or prices given beside it replace its own."""
    kind, _, name = str(mind).partition(":")
    if kind.strip().lower() != "simulated" or not name.strip():
        return {}
    path = profile_path(name.strip())
    own = merged({}, given_by(name.strip()).get("settings", {}))
    if others := [key for key in own if key not in _OF_A_PROFILE]:
        raise BadInput(
            placed(f"settings.{others[0]}: {unknown('setting of a profile', others[0], _OF_A_PROFILE)}", path)
        )
    if "." in str(own.get("server")):
        raise BadInput(placed("settings.server: a profile may only name a bundled server", path))
    Settings().changed_by_file(own, path)
    replaced = [*Serving.model_fields] * ("server" in beside) + ["price"] * ("price_model" in beside)
    return {key: value for key, value in own.items() if key not in replaced}


# A fork changes the settings midway, so the parts of a run ask for them afresh.
CurrentSettings = Callable[[], Settings]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` on top. A table merges, and `shapes.lead` names one key of it."""
    result = dict(base)
    for dotted, value in changes.items():
        key, _, inner = str(dotted).strip().partition(".")
        key = key.lower().replace("-", "_")
        value = {inner: value} if inner else value
        old = result.get(key)
        result[key] = {**old, **value} if isinstance(old, Mapping) and isinstance(value, Mapping) else value
    return result


def parse_assignment(text: str) -> tuple[str, Any]:
    """`KEY=VALUE` from the command line. Values stay text, which the settings convert, but for JSON lists.

    A request's fields have no types to convert to, so there a value is JSON wherever it can be read as such.
    """
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise BadInput(f"--set {text}: expected KEY=VALUE")
    if re.match(r"\s*request[-_]fields\b", key, re.IGNORECASE):
        try:
            return key, json.loads(value)
        except (ValueError, RecursionError):
            if value.lstrip().startswith(("{", "[")):
                raise BadInput(f"--set {key}: the value is not valid JSON; put it in single quotes") from None
    try:
        return key, json.loads(value) if value.startswith("[") else value.strip()
    except (ValueError, RecursionError):
        raise BadInput(f"--set {text}: the list is not valid JSON; commas alone also work") from None
