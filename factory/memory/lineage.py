"""The history of a lesson, a file, a command or an error, across all the sessions that had a part in it."""

from collections.abc import Sequence
from typing import get_args

from factory.errors import BadInput
from factory.memory.entities import EntityKind
from factory.memory.graph import Graph, ends_of, graph_of
from factory.memory.lessons import Item
from factory.transcript.formats.contents import seconds_of

_DESCENT = ("supersedes", "drawn-from")
_MAX_CHOICES = 8


def lineage(items: Sequence[Item], name: str) -> list[Item]:
    """The items in the history of what `name` names, oldest first.

    An item's history is what it replaced or was drawn from, what came of it, and so on, with each meeting of the errors
    that any of them is for. An entity's is every item that names it, with theirs.
    """
    import networkx

    graph = graph_of(items)
    descent = networkx.Graph((a, b) for a, b, relation in graph.edges(data="relation") if relation in _DESCENT)
    found = {item.id for item in items if name and name in (item.id, item.name)} or set(
        graph.pred[_entity(graph, name)]
    )
    for relatives in networkx.connected_components(descent):
        found |= relatives if relatives & found else set()
    found |= {met for item in found for error in ends_of(graph, item, "cures") for met in graph.pred[error]}
    return sorted((item for item in items if item.id in found), key=lambda item: seconds_of(item.valid_from) or 0)


def _entity(graph: Graph, name: str) -> str:
    """A file may be named by the end of its path, and an error by any piece of it."""
    if graph.nodes.get(name, {}).get("kind") in get_args(EntityKind):
        return name
    entities = {node: of for node, of in graph.nodes(data=True) if of.get("kind") in get_args(EntityKind)}
    fitting: list[str] = [node for node, of in entities.items() if f"/{of['text']}".endswith(f"/{name}")]
    fitting = fitting or [node for node, of in entities.items() if of["kind"] == "error" and name in of["text"]]
    if not fitting:
        raise BadInput(f"no item, skill, command, file or error of this memory is named {name!r}")
    if fitting[1:]:
        raise BadInput("\n".join([f"{name!r} fits {len(fitting)} nodes; give one in full:", *fitting[:_MAX_CHOICES]]))
    return fitting[0]
