"""The log as rows of a table. There can be 100,000, so they are written without a template."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from markupsafe import Markup

from factory.report.run.places import Places
from factory.wording import clock, gist
from factory.world import events as e

_SHOWN_APART = frozenset(("seq", "t", "agent", "sender", "session"))


def rows_of(events: Iterable[e.Stamped], places: Places, notes: Mapping[int, str]) -> Markup:
    """`notes` has the HTML to add for an event."""
    return Markup("\n".join(_row(event, places, notes.get(event.seq, "")) for event in events))


def _row(event: e.Stamped, places: Places, note: str) -> str:
    fields, seq = vars(event), int(event.seq)
    who = fields.get("agent") or fields.get("sender") or fields.get("owner") or ""
    page = places.page_of(seq)
    kind = event.kind if page.startswith("events") else f'<a href="{page}#e{seq}">{event.kind}</a>'
    return (
        f'<li id="e{seq}"><a href="#e{seq}">{seq}</a><time>{clock(event.t)}</time>'
        f"<b>{escape(str(who))}</b><i>{kind}</i><span>{escape(_content(event))}</span>{note}</li>"
    )


def _content(event: e.Stamped) -> str:
    if isinstance(event, e.MessageAdded | e.TurnEnded):
        return gist("; ".join(map(_part, event.message["parts"])))
    if isinstance(event, e.ToolRan):
        return f"{event.name} {'failed' if event.failed else 'gave'}: {gist(event.output)}"
    if isinstance(event, e.MailSent):
        return f"to {event.to}: {gist(event.subject)}"
    # Most of these have no other page, so they are shown whole.
    return "; ".join(f"{name}: {value}" for name, value in vars(event).items() if name not in _SHOWN_APART)


def _part(part: dict[str, Any]) -> str:
    if part["type"] == "tool":
        return f"{part['name']} {next(iter(part['arguments'].values()), '')}"
    return str(part.get("text") or part.get("uri", ""))
