"""What templates can do with a value."""

from collections.abc import Callable

from factory import wording
from factory.report.run.labels import label_of
from factory.report.run.timeline_svg import drawn

FILTERS: dict[str, Callable[..., object]] = {
    "clock": wording.clock,
    "duration": wording.duration,
    "dollars": wording.dollars,
    "compact": wording.compact,
    "counted": wording.counted,
    "gist": wording.gist,
    "label": label_of,
    "drawn": drawn,
    "grouped": "{:,.0f}".format,
    "share": "{:.0%}".format,
    "category": wording.category_name,
}
