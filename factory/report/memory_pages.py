"""The pages of a memory: its lessons, its graph and its forum."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from factory.memory import forum
from factory.memory.files.rules import attributed
from factory.memory.graph import graph_of, session_node
from factory.memory.lessons import LESSON_KINDS, Item
from factory.memory.memory import Memory
from factory.report.lesson_families import families_of
from factory.report.run.lesson_traces import LessonTraces
from factory.report.site import Link, Site

# These are most of a memory, and are read in the graph rather than on pages of their own.
_UNPAGED = ("episode", "summary")
_TABS = (Link("Lessons", "index.html"), Link("Graph", "graph.html"), Link("Forum", "forum.html"))
# The graph's page draws this many lessons. Each has its picture on its own page too.
MAX_PICTURES = 100


def write_memory(site: Site, path: Path, traces: LessonTraces | None = None) -> None:
    """Writes a memory's pages. `traces` are those in its run, if it has one."""
    with Memory.open(path) as memory:
        items, posts, rules = memory.items(), forum.posts_in(memory), memory.briefing().rules
    families = families_of((item for item in items if item.kind not in _UNPAGED), traces)
    pages = {item.id: family.page for family in families for item in family.items}

    def page(name: str, template: str, **values: object) -> None:
        site.page(name, f"memory/{template}", tabs=_TABS, traces=traces, name=path.resolve().name, **values)

    lessons = [family for family in families if family.items[0].kind in LESSON_KINDS]
    lessons.sort(key=lambda family: (family.items[0].kind != "skill", -family.outcomes["helped"]))
    page(
        "index.html",
        "lessons.html",
        lessons=lessons,
        others=[family for family in families if family.items[0].kind not in LESSON_KINDS],
        counts=Counter(
            item.kind for item in (*(f.items[0] for f in families), *(i for i in items if i.id not in pages))
        ),
        rules=rules,
    )
    for family in families:
        page(family.page, "lesson.html", family=family, pages=pages)
    page("graph.html", "graph.html", graph=_graph(items, pages, traces), lessons=lessons, most=MAX_PICTURES)
    posts += _posts_by_learner(item for item in items if item.kind in (*LESSON_KINDS, "decision", "pattern"))
    replies: defaultdict[str, list[forum.Post]] = defaultdict(list)
    for post in posts:
        for address in dict.fromkeys((post.corrects, *post.cites)):
            replies[address].append(post)
    page("forum.html", "forum.html", posts=posts, replies=replies, pages=pages)


def _title(item: Item) -> str:
    return attributed(item.kind, item.text, item.person) if item.kind == "preference" else item.text


def _graph(items: Sequence[Item], pages: dict[str, str], traces: LessonTraces | None) -> dict[str, object]:
    """A node is its id, kind, text, owner and page. An edge is two places in the list of nodes, and a relation."""
    graph = graph_of(items)
    cited = {session_node(s): traces.cite(s) for item in items for s in item.sources} if traces else {}
    pages = pages | {node: place.href for node, place in cited.items() if place}
    titles = {item.id: _title(item) for item in items}
    place = {node: index for index, node in enumerate(graph)}
    return {
        "nodes": [
            (n, of.get("kind", "item"), titles.get(n) or of.get("text", n), of.get("owner", ""), pages.get(n, ""))
            for n, of in graph.nodes(data=True)
        ],
        "edges": list(dict.fromkeys((place[a], place[b], relation) for a, b, relation in graph.edges(data="relation"))),
    }


def _posts_by_learner(items: Iterable[Item]) -> list[forum.Post]:
    """What the learner concluded. An item that superseded another is that one's correction."""
    posts: dict[str, forum.Post] = {}
    for item in items:
        if item.sources and item.status != "tentative":
            earlier = (posts.get(link.target) for link in item.links if link.relation == "supersedes")
            corrects = next((post.address for post in earlier if post), "")
            author = f"learner, for {item.owner}" if item.owner else "learner"
            body = "\n".join(item.steps)
            posts[item.id] = forum.Post(author, item.sources[0].time, _title(item), body, (item.id,), corrects)
    return list(posts.values())
