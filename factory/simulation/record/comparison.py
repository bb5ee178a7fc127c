"""Where two runs part, and what else differs between what they were given."""

from dataclasses import dataclass
from itertools import zip_longest

from factory.servers import Serving
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import read_amendments
from factory.world.events import Amended, FaultStruck, Stamped


@dataclass(frozen=True)
class Parting:
    """The first events that differ, an amendment's own entry aside. None where that log has ended."""

    a: Stamped | None
    b: Stamped | None


def parting_of(a: RunFolder, b: RunFolder) -> Parting | None:
    logs = ([event for event in run.events if not isinstance(event, Amended)] for run in (a, b))
    for one, other in zip_longest(*logs):
        if one is None or other is None or _content(one) != _content(other):
            return Parting(one, other)
    return None


def given_differences(a: RunFolder, b: RunFolder) -> dict[str, tuple[object, object]]:
    """Every setting, input and tool that differs. More than one of them is a confound."""
    of_both = a.manifest.base_urls.keys() & b.manifest.base_urls.keys()
    one, other = (
        {
            **run.settings_at().model_dump(mode="json"),
            **{f"inputs/{name}": digest[:8] for name, digest in run.manifest.inputs.items() if "named/" not in name},
            **run.manifest.toolchain,
            **{name: url for name, url in run.manifest.base_urls.items() if name in of_both},
            **_interventions(run),
        }
        for run in (a, b)
    )
    differing = {key: (one.get(key), other.get(key)) for key in one | other if one.get(key) != other.get(key)}
    # Another server or price model is one difference, however many figures come with it.
    implied = {"server": Serving.model_fields, "price_model": ("price",)}
    return {k: pair for k, pair in differing.items() if not any(k in implied.get(name, ()) for name in differing)}


def unplanned_faults(run: RunFolder) -> list[FaultStruck]:
    """Faults of the frame that nobody asked for. A run with any is no fair party to a comparison."""
    return [event for event in run.events if isinstance(event, FaultStruck) and not event.planned]


def _interventions(run: RunFolder) -> dict[str, str]:
    amendments = read_amendments(run.path)
    given = {
        "lessons added": [f"{x.rule or x.trigger!r} at {a.at}" for a in amendments for x in a.lessons],
        "lessons removed": [f"{name} at {a.at}" for a in amendments for name in a.forget],
        "mail injected": [f"{mail.subject!r} to {mail.to} at {a.at}" for a in amendments for mail in a.mails],
    }
    return {what: "; ".join(items) for what, items in given.items() if items}


def _content(event: Stamped) -> object:
    # An amendment's entry shifts places in the log by one, and a mind's name is nothing that happened.
    return event.kind, {key: value for key, value in vars(event).items() if key not in ("seq", "tool_event", "mind")}
