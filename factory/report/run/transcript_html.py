"""A transcript's entries as HTML. They are most of a report, and a template takes three times as long over them."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape

from markupsafe import Markup

from factory.report.run.labels import label_of
from factory.report.run.places import Places
from factory.report.run.transcripts import Entry
from factory.transcript.messages import Message, ToolCall
from factory.wording import category_name, clock, gist
from factory.world import events as e


def articles_of(entries: Iterable[Entry], agent: str, places: Places, notes: Mapping[int, str]) -> Markup:
    """`notes` has the HTML to add for an event."""
    return Markup("\n".join(line for entry in entries for line in _article(entry, agent, places, notes)))


def _article(entry: Entry, agent: str, places: Places, notes: Mapping[int, str]) -> Iterator[str]:
    if message := entry.message:
        kind = f'class="entry card {escape(message.role)}" id="m{message.number:d}"'
    else:
        kind = f'class="entry note" id="n{entry.events[0].seq:d}"'
    context = f' data-context="{escape(str(entry.turn.context))}"' if entry.turn else ""
    yield f"<article {kind}{context}>"
    yield "".join([f'<span class="anchor" id="e{event.seq:d}"></span>' for event in entry.events])
    yield "<header>"
    yield from _header(entry, agent, places)
    yield "</header>"
    if message:
        yield _said(message)
        yield from map(_call, message.calls)
    for hazard in entry.hazards:
        yield f'<p class="alert mild">Hits the hazard {escape(hazard)}.</p>'
    for event in entry.events:
        for effect in places.effects.get(event.seq, ()):
            yield f'<p class="quiet">Leads to {_link(effect, places)}.</p>'
        if event.seq in notes:
            yield notes[event.seq]
    yield "</article>"


def _link(event: e.Stamped, places: Places) -> str:
    return f'<a href="{places.of(event.seq)}">{escape(label_of(event))}</a>'


def _succession(event: e.InSession, places: Places) -> str:
    if isinstance(event, e.SessionEnded) and (successor := places.successors.get(event.session)):
        return f' Its successor is <a href="{places.of(successor.seq)}">{escape(successor.session)}</a>.'
    ends = places.predecessors.get(event.session, ())
    return "".join(f" Follows {_link(end, places)}." for end in ends if places.successors[end.session] is event)


def _header(entry: Entry, agent: str, places: Places) -> Iterator[str]:
    if message := entry.message:
        speaker = agent if message.role == "assistant" else message.name or message.role
        yield f'<span class="number">{message.number:d}</span><b>{escape(speaker)}</b>'
    if entry.reply:
        category = escape(entry.reply.category)
        yield f'<span class="chip"><i class="{category}"></i>{category_name(category)}</span>'
    if entry.note:
        mails = [places.mails[number] for number in entry.mails if number in places.mails]
        links = ",".join(f" {_link(mail, places)}" for mail in mails) + "." * bool(mails)
        yield f"<span>{escape(entry.note)}{links}{_succession(entry.events[0], places)}</span>"
    yield '<span class="quiet end">'
    if entry.turn:
        yield f'<a href="#e{entry.turn.seq:d}">in context: {escape(entry.context)}</a> &middot;'
    if entry.events:
        yield f'<a href="{places.in_log(entry.events[0].seq)}">{clock(entry.events[0].t)}</a></span>'
    else:
        yield "from an earlier part, still in context</span>"


def _said(message: Message) -> str:
    said = f'<div class="said">{escape(message.text)}</div>'
    if message.role == "system":
        return f"<details><summary>{escape(gist(message.text, 90))}</summary>{said}</details>"
    return said if message.text else ""


def _call(call: ToolCall) -> str:
    opened, chip = (" open", ' <span class="chip bad">failed</span>') if call.failed else ("", "")
    first_argument = gist(str(next(iter(call.arguments.values()), "")), 100)
    arguments = call.malformed or "\n".join([f"{name}: {value}" for name, value in call.arguments.items()])
    output = "No result was recorded." if call.output is None else call.output
    return (
        f'<details class="call"{opened}><summary><b>{escape(call.name)}</b> {escape(first_argument)}{chip}</summary>\n'
        f'<pre>{escape(arguments)}</pre><pre class="output">{escape(output)}</pre></details>'
    )
