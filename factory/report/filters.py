"""What templates can do with a value."""

from collections.abc import Callable

from factory import wording
from factory.report.timeline_svg import drawn
from factory.transcript.messages import ToolCall


def call_gist(call: ToolCall) -> str:
    return wording.gist(str(next(iter(call.arguments.values()), "")), 100)


def call_arguments(call: ToolCall) -> str:
    return call.malformed or "\n".join(f"{name}: {value}" for name, value in call.arguments.items())


FILTERS: dict[str, Callable[..., object]] = {
    "clock": wording.clock,
    "duration": wording.duration,
    "compact": wording.compact,
    "counted": wording.counted,
    "gist": wording.gist,
    "call_gist": call_gist,
    "call_arguments": call_arguments,
    "drawn": drawn,
    "grouped": "{:,.0f}".format,
    "share": "{:.0%}".format,
    "category": lambda name: name.replace("reorienting", "re-orienting"),
}
