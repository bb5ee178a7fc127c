"""`factory memory`: inspect, export, serve or correct a memory."""

import argparse
from collections.abc import Callable
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import get_args

from factory.cli.commands import learn, memory_hook, memory_install, memory_review
from factory.cli.terminal.output import say, say_json, table
from factory.errors import BadInput
from factory.learner.notes import file_note
from factory.learner.service.queue import Queue
from factory.learner.service.worker import retry_failed
from factory.memory import health
from factory.memory.graph import graph_of
from factory.memory.leftovers import leftovers
from factory.memory.lessons import LESSON_KINDS, Item, Kind
from factory.memory.lineage import lineage
from factory.memory.memory import Memory
from factory.memory.recurring import recurrences
from factory.memory.store import projects
from factory.memory.store.listing import active_counts
from factory.memory.store.worth import worth_of
from factory.memory.wording import in_project

Action = Callable[[Memory, argparse.Namespace], int | None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, action: Action, purpose: str) -> argparse.ArgumentParser:
        sub = actions.add_parser(name, help=purpose, description=purpose)
        sub.set_defaults(action=action)
        sub.add_argument("--memory", type=Path, required=True, metavar="DIR")
        if action not in (_serve, memory_hook.main):
            sub.add_argument("--json", action="store_true")
        return sub

    add("status", _status, "show the learner's queue and what the memory holds")
    learn.add_extractor_argument(add("retry", _retry, "learn the failed and pending jobs again"))
    listing = add("list", _list, "list what was learned")
    listing.add_argument("--kind", action="append", choices=get_args(Kind), type=str.lower)
    add("show", _show, "show an item's evidence and history").add_argument("item", metavar="ID_OR_SKILL")
    memory_review.add_arguments(add("review", memory_review.main, "accept, edit or reject the lessons that wait"))
    add("forget", _forget, "remove an item for good").add_argument("item", metavar="ID_OR_SKILL")
    add("graph", _graph, "export the graph").add_argument("--out", type=Path, required=True, metavar="FILE.graphml")
    add("patterns", _patterns, "list the errors that come back, and the files that change together")
    tracing = add("lineage", _lineage, "show the history of a lesson, command, file or error across sessions")
    tracing.add_argument("item", metavar="NAME")
    add("check", _check, "measure the lookups and tokens needed to find what old sessions learned")
    embed = add("embed", _embed, "keep vectors from a local embedding model (needs the embeddings extra)")
    embed.add_argument("--model", metavar="NAME_OR_FOLDER", help="default: Xenova/all-MiniLM-L6-v2")
    serve = add("serve", _serve, "offer the tools `file` and `recall` over MCP, on stdio")
    serve.add_argument("--agent", metavar="NAME", help="file as this agent, and see only what it may see")
    memory_install.add_arguments(add("install", memory_install.main, "put skills and rules where coding agents look"))
    memory_hook.add_arguments(add("hook", memory_hook.main, "what `install --hook` runs when a session ends"))


def main(args: argparse.Namespace) -> int:
    # A hook may be set up before anything has been learned. Its install makes the folder, if it goes ahead.
    is_to_come = args.action is memory_install.main and args.hook and not args.memory.exists()
    with Memory(args.memory) if is_to_come else Memory.open(args.memory, create=args.action is _serve) as memory:
        return args.action(memory, args) or 0


def _print(args: argparse.Namespace, document: object, text: str) -> None:
    if args.json:
        say_json(document)
    else:
        say(text)


def _status(memory: Memory, args: argparse.Namespace) -> int:
    status = Queue(memory.db).status()
    held = {**active_counts(memory.db), "skill": memory.skill_count()}
    lines = [
        f"Jobs: {status.pending} pending, {status.failed} failed, {status.done} done "
        f"({status.nothing_to_learn} with nothing to learn). Lag: {status.lag_seconds:g} s.",
        f"Holds: {', '.join(f'{kind} {count:,}' for kind, count in held.items())}.",
        *(f"failed: {failure}" for failure in status.failures),
    ]
    if status.failed or status.pending:
        lines.append("`factory memory retry` takes them up again.")
    _print(args, {**asdict(status), "items": held}, "\n".join(lines))
    return 0


def _retry(memory: Memory, args: argparse.Namespace) -> int:
    report = retry_failed(memory, learn.extractor_for(args))
    learn.show(report, args.json)
    return 1 if report.failed else 0


def _list(memory: Memory, args: argparse.Namespace) -> None:
    items = memory.items(args.kind or [kind for kind in get_args(Kind) if kind not in ("episode", "summary")])
    has_projects = projects.has_several(memory.db)

    def worded(item: Item) -> str:
        return in_project(item.text, item.project if has_projects else "")

    worth = worth_of(memory.db, items)

    def figures(item: Item) -> tuple[str, ...]:
        if item.id not in worth:
            return "-", "-", "-"
        uses = len(item.uses) if item.kind == "skill" else None
        return tuple("-" if n is None else f"{n:,}" for n in (uses, *astuple(worth[item.id])))

    rows = [(i.id, i.status, i.owner or "-", i.person or "-", *figures(i), worded(i)) for i in items]
    heading = ("id", "status", "owner", "said by", "uses", "tokens saved", "carried", "text")
    text = table([heading, *rows], len(heading)) if rows else "Nothing of that kind."
    _print(args, {"items": [asdict(i) | (asdict(worth[i.id]) if i.id in worth else {}) for i in items]}, text)


def _show(memory: Memory, args: argparse.Namespace) -> None:
    item = memory.item(args.item)
    _print(args, asdict(item), _describe(item))


def _describe(item: Item) -> str:
    fields = {"name": item.name, "owner": item.owner, "said by": item.person, "project": item.project}
    fields |= {"held from": item.valid_from, "held until": item.valid_to}
    sections = {
        "steps": list(item.steps),
        **{name.replace("_", " "): [v] if isinstance(v, str) else v for name, v in item.sections.items()},
        "evidence": [f"{s.session}:{s.message}  {s.quote}" for s in item.sources],
        "history": [f"{r.source.session}:{r.source.message}  {r.change}  {r.reason}" for r in item.revisions],
        "uses": [f"{u.source.session}:{u.source.message}  {u.outcome}" for u in item.uses],
        "links": [f"{link.relation} {link.target}" for link in item.links],
    }
    lines = [f"{item.id}  {item.status}, standing {item.standing}", item.text, ""]
    lines += [f"{name}: {value}" for name, value in fields.items() if value]
    for name, entries in sections.items():
        lines += [f"{name}:", *(f"  {entry}".rstrip() for entry in entries)] if entries else []
    return "\n".join(lines)


def _forget(memory: Memory, args: argparse.Namespace) -> None:
    item = memory.item(args.item)
    left = leftovers(memory, memory.forget(args.item))
    sessions = list(dict.fromkeys(source.session for source in item.sources))
    places = {
        "Other items still have its words; `memory forget` each that should go:": left.items,
        "These files of the memory still have its words; edit or delete them:": left.files,
        "Installed copies still have its words; run `memory install` again there, or edit them:": left.installed,
        "Session files are never changed. It came from:": sessions,
    }
    lines = [f"Forgot {args.item}. It will not be learned again."]
    for heading, names in places.items():
        lines += [heading, *(f"  {name}" for name in names)] if names else []
    if item.kind in LESSON_KINDS:
        lines.append("A copy that you installed in any other folder stays until you run `memory install` there.")
    _print(args, {"forgotten": args.item, "left": {**asdict(left), "sessions": sessions}}, "\n".join(lines))


def _graph(memory: Memory, args: argparse.Namespace) -> None:
    import networkx

    if args.out.resolve().is_relative_to(memory.path.resolve()) and args.out.suffix != ".graphml":
        raise BadInput(f"{args.out}: inside the memory, the file's name must end in .graphml")
    graph = graph_of(memory.items())
    args.out.parent.mkdir(parents=True, exist_ok=True)
    networkx.write_graphml(graph, args.out)
    size = {"nodes": graph.number_of_nodes(), "edges": graph.number_of_edges()}
    _print(args, size, f"Wrote {size['nodes']:,} nodes and {size['edges']:,} edges to {args.out}.")


def _patterns(memory: Memory, args: argparse.Namespace) -> None:
    found = recurrences(graph_of(memory.items()))
    rows = [
        (str(len(r.sessions)), r.kind, ", ".join(r.skills) or ("none" if r.kind == "error" else "-"), r.text)
        for r in found
    ]
    text = table([("sessions", "kind", "skill", "what recurs"), *rows], 4) if rows else "Nothing recurs yet."
    _print(args, {"patterns": [asdict(recurrence) for recurrence in found]}, text)


def _lineage(memory: Memory, args: argparse.Namespace) -> None:
    items = lineage(memory.items(), args.item)
    rows = [
        (
            i.valid_from[:10] or "-",
            f"{i.sources[0].session}:{i.sources[0].message}" if i.sources else "-",
            i.id,
            i.status,
            i.text,
        )
        for i in items
    ]
    _print(
        args, {"items": [asdict(item) for item in items]}, table([("day", "from", "id", "status", "text"), *rows], 5)
    )


def _check(memory: Memory, args: argparse.Namespace) -> int:
    result = health.check(memory)
    figures = {name: getattr(result, name) for name in ("healthy", "found", "lookups_median", "tokens_median")}
    lines = [
        f"Found {result.found} of {len(result.probes)} old items, in a median of {result.lookups_median:g} "
        f"lookup(s) and {result.tokens_median:g} tokens. A briefing takes {result.briefing_tokens} tokens.",
        *(f"not found: {probe.id} by {probe.queries[-1]!r}" for probe in result.probes if not probe.found),
    ]
    text = "\n".join(lines) if result.probes else "This memory has learned nothing to look for."
    _print(args, {**figures, **asdict(result)}, text)
    return 0 if result.healthy else 1


def _embed(memory: Memory, args: argparse.Namespace) -> None:
    count = memory.embed(args.model)
    _print(args, {"embedded": count}, f"Embedded {count:,} items. `factory learn` keeps them up to date.")


def _serve(memory: Memory, args: argparse.Namespace) -> None:
    from factory.memory.server import build_server

    build_server(memory, args.agent, partial(file_note, memory, args.agent)).run("stdio")
