"""A transcript's entries as HTML. They are most of a report, and a template takes three times as long over them."""

from collections.abc import Iterable, Iterator
from html import escape

from markupsafe import Markup

from factory.audit.finding import Finding
from factory.report.run.places import Places
from factory.report.run.transcripts import Entry
from factory.transcript.messages import Message, ToolCall
from factory.wording import category_name, clock, gist


def articles_of(entries: Iterable[Entry], agent: str, places: Places) -> Markup:
    return Markup("\n".join(line for entry in entries for line in _article(entry, agent, places)))


def finding_note(finding: Finding) -> Markup:
    link = (
        f'<a href="findings.html#{finding.id}">{finding.id} {escape(finding.kind)}</a>'
        + " (uncertain)" * finding.uncertain
    )
    return Markup(f'<p class="alert">{link} {escape(finding.detail)}</p>')


def _article(entry: Entry, agent: str, places: Places) -> Iterator[str]:
    message = entry.message
    kind = f'class="entry card {escape(message.role)}" id="m{message.number:d}"' if message else 'class="entry note"'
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
    yield from map(finding_note, entry.findings)
    yield "</article>"


def _header(entry: Entry, agent: str, places: Places) -> Iterator[str]:
    if message := entry.message:
        speaker = agent if message.role == "assistant" else message.name or message.role
        yield f'<span class="number">{message.number:d}</span><b>{escape(speaker)}</b>'
    if entry.reply:
        category = escape(entry.reply.category)
        yield f'<span class="chip"><i class="{category}"></i>{category_name(category)}</span>'
    if entry.note:
        mails = [places.mails[number] for number in entry.mails if number in places.mails]
        links = "".join(f' <a href="{places.of(mail.seq)}">mail {mail.number:d}</a>' for mail in mails)
        yield f"<span>{escape(entry.note)}{links}</span>"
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
