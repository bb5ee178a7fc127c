"""A memory's items as a graph, with their sessions, projects, agents and people, and the entities that they name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias

from factory.memory import wording
from factory.memory.entities import Entity, entities_of
from factory.memory.lessons import Item, Source

if TYPE_CHECKING:
    import networkx

Graph: TypeAlias = "networkx.MultiDiGraph[str]"


def graph_of(items: Iterable[Item]) -> Graph:
    """The items' graph. Nodes have a `kind` and edges a `relation`, and GraphML can hold every attribute."""
    import networkx

    graph: Any = networkx.MultiDiGraph()

    def connect(start: str, relation: str, end: str, **attributes: object) -> None:
        graph.add_edge(start, end, f"e{next(edge_numbers)}", relation=relation, **attributes)

    def named(kind: str, name: str) -> str:
        graph.add_node(f"{kind}:{name}", kind=kind, text=name)
        return f"{kind}:{name}"

    def session(source: Source) -> str:
        node = session_node(source)
        if node not in graph:
            graph.add_node(node, kind="session", text=source.session, run=source.run)
            if source.agent:
                connect(node, "session-of", named("agent", source.agent))
        return node

    edge_numbers, items = count(), list(items)
    mentions = {item.id: [_placed(e, item.project) for e in _entities_of(item)] for item in items}
    names = _one_name_each([mention for own in mentions.values() for mention in own])
    for item in items:
        fields = ("kind", "text", "person", "status", "standing", "valid_from", "valid_to", "name")
        graph.add_node(item.id, owner=item.owner or "", **{field: getattr(item, field) for field in fields})
        if item.owner:
            connect(item.id, "owned-by", named("agent", item.owner))
        if item.person and item.kind != "episode":
            connect(item.id, "said-by", named("person", item.person))
        for source in item.sources:
            connect(item.id, "evidence", session(source), message=source.message, quote=source.quote)
            if item.project and not ends_of(graph, session(source), "in-project"):
                connect(session(source), "in-project", named("project", item.project))
        for kind, name in dict.fromkeys((mention[0].kind, names[mention]) for mention in mentions[item.id]):
            connect(item.id, _relation(item, kind), named(kind, name))
        for use in item.uses:
            connect(item.id, "used-in", session(use.source), message=use.source.message, outcome=use.outcome)
        for link in item.links:
            connect(item.id, link.relation, link.target)
    return graph


def session_node(source: Source) -> str:
    return f"session:{source.run}:{source.agent}:{source.session}"


def starts_of(graph: Graph, end: str, relation: str) -> list[str]:
    return [start for start, _, own in graph.in_edges(end, data="relation") if own == relation]


def ends_of(graph: Graph, start: str, relation: str) -> list[str]:
    return [end for _, end, own in graph.out_edges(start, data="relation") if own == relation]


def _entities_of(item: Item) -> Sequence[Entity]:
    """A summary only repeats its session's episodes."""
    return () if item.kind == "summary" else entities_of(item.text, item.steps, item.project)


def _relation(item: Item, kind: str) -> str:
    if kind == "error":
        return "cures" if item.kind == "skill" else "failed-with"
    is_a_call = item.kind == "episode" and not item.person
    return (
        "edited" if is_a_call and wording.path_in(item.text) else "ran" if is_a_call and kind == "command" else "names"
    )


def _placed(entity: Entity, project: str) -> tuple[Entity, str]:
    """An entity with the project that it is confined to. Only a file is."""
    return entity, project if entity.kind == "file" else ""


def _one_name_each(mentions: Sequence[tuple[Entity, str]]) -> dict[tuple[Entity, str], str]:
    """Gives the mentions of one thing one name: an error's shortest, and a file's longest if it has only one."""
    alike: defaultdict[tuple[str, str, tuple[str, ...]], list[Entity]] = defaultdict(list)
    distinct = dict.fromkeys(mentions)
    for entity, project in distinct:
        for length in range(1, len(entity.parts) + 1) if entity.kind == "file" else [len(entity.parts)]:
            alike[entity.kind, project, entity.parts[:length]].append(entity)
    names = {}
    for entity, project in distinct:
        name = entity.name
        if entity.kind == "error":
            starts = (("error", "", entity.parts[:length]) for length in range(1, len(entity.parts) + 1))
            name = next(alike[start][0].name for start in starts if start in alike)
        elif entity.kind == "file":
            fuller = alike["file", project, entity.parts]
            longest = max(fuller, key=lambda other: len(other.parts))
            name = longest.name if all(map(longest.may_be, fuller)) else name
            name = name if not project or name.startswith(("/", "~")) else f"{project}/{name}"
        names[entity, project] = name
    return names
