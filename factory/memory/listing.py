"""Reading a memory out: its items with their history, and the graph that they form."""

import json
import sqlite3
from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Any

from factory.memory.ledger import Known, sources_of
from factory.memory.lessons import Item, Link, Revision, Source, Use

if TYPE_CHECKING:
    import networkx


def item_of(db: sqlite3.Connection, known: Known) -> Item:
    def history(table: str) -> list[tuple[sqlite3.Row, Source]]:
        query = f"SELECT * FROM {table} JOIN sessions ON session = n WHERE item = ? ORDER BY {table}.rowid"
        rows = db.execute(query, (known.n,))
        return [(r, Source(r["name"], r["message"], "", r["time"], r["run"], r["agent"])) for r in rows]

    linked = "SELECT relation, id FROM links JOIN items ON target = n WHERE item = ? ORDER BY n"
    return Item(
        known.id,
        known.kind,
        known.text,
        known.owner or None,
        known.person,
        known.status,
        known.standing,
        known.valid_from,
        known.valid_to,
        known.name,
        tuple(known.detail.steps),
        sources_of(db, known.n),
        tuple(Revision(row["change"], row["reason"], source) for row, source in history("revisions")),
        tuple(Use(source, row["outcome"]) for row, source in history("uses")),
        tuple(Link(*row) for row in db.execute(linked, (known.n,))),
        json.loads(known.detail.value) if known.kind == "summary" else {},
    )


def graph_of(items: Iterable[Item]) -> "networkx.MultiDiGraph[str]":
    """Nodes have a `kind` and edges a `relation`. Every attribute is one that GraphML can hold."""
    import networkx

    graph: Any = networkx.MultiDiGraph()

    def connect(start: str, relation: str, end: str, **attributes: object) -> None:
        graph.add_edge(start, end, f"e{next(edge_numbers)}", relation=relation, **attributes)

    def named(kind: str, name: str) -> str:
        graph.add_node(f"{kind}:{name}", kind=kind, text=name)
        return f"{kind}:{name}"

    def session(source: Source) -> str:
        node = f"session:{source.run}:{source.agent}:{source.session}"
        if node not in graph:
            graph.add_node(node, kind="session", text=source.session, run=source.run)
            if source.agent:
                connect(node, "session-of", named("agent", source.agent))
        return node

    edge_numbers = count()
    for item in items:
        fields = ("kind", "text", "person", "status", "standing", "valid_from", "valid_to", "name")
        graph.add_node(item.id, owner=item.owner or "", **{field: getattr(item, field) for field in fields})
        if item.owner:
            connect(item.id, "owned-by", named("agent", item.owner))
        if item.person and item.kind != "episode":
            connect(item.id, "said-by", named("person", item.person))
        for source in item.sources:
            connect(item.id, "evidence", session(source), message=source.message, quote=source.quote)
        for use in item.uses:
            connect(item.id, "used-in", session(use.source), message=use.source.message, outcome=use.outcome)
        for link in item.links:
            connect(item.id, link.relation, link.target)
    return graph
