"""Patterns that no one session shows: errors that come back, and files that change together."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from factory.memory.graph import Graph, ends_of, starts_of

MIN_SESSIONS_WITH_ERROR = 2
MIN_SESSIONS_TOGETHER = 3
# Of the sessions that edited either of two files, the share that edited both.
MIN_SHARE_TOGETHER = 0.7


@dataclass(frozen=True)
class Recurrence:
    kind: Literal["error", "files"]
    text: str
    sessions: tuple[str, ...]
    projects: tuple[str, ...]
    # The active skills for an error.
    skills: tuple[str, ...] = ()


def recurrences(graph: Graph) -> list[Recurrence]:
    """The most frequent first."""
    return sorted([*_errors(graph), *_files(graph)], key=lambda found: (-len(found.sessions), found.text))


def _errors(graph: Graph) -> Iterator[Recurrence]:
    for error in _of_kind(graph, "error"):
        if len(sessions := _sessions(graph, error, "failed-with")) >= MIN_SESSIONS_WITH_ERROR:
            cures = (graph.nodes[skill] for skill in starts_of(graph, error, "cures"))
            names = {skill["name"] for skill in cures if skill["status"] == "active"}
            yield Recurrence("error", graph.nodes[error]["text"], *_where(graph, sessions), tuple(sorted(names)))


def _files(graph: Graph) -> Iterator[Recurrence]:
    import networkx

    edited = {file: _sessions(graph, file, "edited") for file in _of_kind(graph, "file")}
    often_edited_in: defaultdict[str, set[str]] = defaultdict(set)
    for file, sessions in edited.items():
        for session in sessions if len(sessions) >= MIN_SESSIONS_TOGETHER else ():
            often_edited_in[session].add(file)
    together: networkx.Graph[str] = networkx.Graph()
    for file, sessions in edited.items():
        for other in set().union(*(often_edited_in[session] for session in sessions)) - {file}:
            if len(sessions & edited[other]) >= MIN_SHARE_TOGETHER * len(sessions | edited[other]):
                together.add_edge(file, other)
    for files in networkx.find_cliques(together):
        if len(shared := set.intersection(*(edited[file] for file in files))) >= MIN_SESSIONS_TOGETHER:
            yield Recurrence("files", ", ".join(sorted(graph.nodes[f]["text"] for f in files)), *_where(graph, shared))


def _of_kind(graph: Graph, kind: str) -> list[str]:
    return [node for node, own in graph.nodes(data="kind") if own == kind]


def _sessions(graph: Graph, entity: str, relation: str) -> set[str]:
    return {session for item in starts_of(graph, entity, relation) for session in ends_of(graph, item, "evidence")}


def _where(graph: Graph, sessions: set[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the sessions, and of their projects."""
    projects = {project for session in sessions for project in ends_of(graph, session, "in-project")}
    names, places = (tuple(sorted(graph.nodes[node]["text"] for node in nodes)) for nodes in (sessions, projects))
    return names, places
