"""What the graph joins: recall over several hops, patterns and lineage."""

import json
from itertools import count

import networkx
import pytest

from factory.cli.main import main
from factory.errors import BadInput
from factory.memory.entities import entities_of
from factory.memory.graph import graph_of
from factory.memory.lineage import lineage
from factory.memory.memory import Memory
from factory.memory.recurring import recurrences
from factory.memory.search import hops
from tests.learner import sessions
from tests.learner.sessions import STALE, agent, claude, claude_call, edited, hazard, jsonl, suite_fails, user

ROUNDING = user("Fix the invoice rounding."), edited("billing/money.py")
QUESTION = "who approves invoice rounding"


@pytest.fixture
def memory(tmp_path):
    with Memory.open(tmp_path / "memory", create=True) as opened:
        yield opened


@pytest.fixture
def talk(memory, tmp_path):
    order = count(1)
    return lambda *said: sessions.learn_from(memory, sessions.chat(tmp_path / f"s{next(order)}.jsonl", said))


@pytest.fixture
def work(memory, tmp_path):
    """Learns a session of Claude Code in a project: what the person said, and then a file's edit."""
    order = count(1)

    def learn(project, said, path=""):
        name = f"w{next(order)}"
        edit = claude_call(f"{name}-edit", "Edit", "Done.", file_path=path) if path else []
        sessions.learn_from(memory, jsonl(tmp_path / f"{name}.jsonl", [claude("user", said, name, cwd=project), *edit]))

    return learn


def hopped(memory, query, owners=None):
    return [(hit.through, hit.text) for hit in memory.recall(query, owners) if hit.through]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Edited /w/.claude/worktrees/x/src/a.py", ["/w/src/a.py"]),
        ("See ./docs/a.md, setup.cfg and the Makefile.", ["docs/a.md", "setup.cfg", "Makefile"]),
        ("Use os.path, e.g. for https://example.com/a.html and/or /tmp/x.py", []),
        ("Ran `cd web && timeout 9 npm run build -- --prod | tail`", ["npm run build"]),
        ("`uv run pytest tests/a.py` printed: b.py ok", ["tests/a.py", "pytest"]),
        ("`git status` printed: a.py", []),
        ("`make` failed, printing: no rule to make target all", ["no rule to make target all", "make"]),
        ("Call `parse_date()` with `true`.", ["parse_date"]),
    ],
)
def test_an_item_names_its_commands_files_errors_and_symbols(text, names):
    assert [entity.name for entity in entities_of(text)] == names


def test_recall_goes_from_a_request_through_its_file_to_other_sessions_and_on(memory, talk, monkeypatch):
    talk(*ROUNDING)
    talk(user("Sign-off for money.py follows docs/owners.md."))
    talk(user("Priya heads docs/owners.md."))
    talk(user("Omar heads payroll/money.py."))
    assert [through for through, _ in hopped(memory, QUESTION)] == ["billing/money.py", "docs/owners.md"]
    assert "through billing/money.py" in "".join(hit.render() for hit in memory.recall(QUESTION))
    assert memory.recall(QUESTION)[0].text == "user: Fix the invoice rounding."
    monkeypatch.setattr(hops, "MAX_HOPS", 0)
    assert not hopped(memory, QUESTION)


def test_an_error_leads_to_what_was_said_of_it_elsewhere(memory, talk):
    talk(user("Run the nightly export."), suite_fails())
    talk(user("Seed the accounts."), suite_fails(), agent("Two workers share it."))
    assert (STALE, "assistant: Two workers share it.") in hopped(memory, "nightly export")


def test_a_file_that_many_sessions_name_joins_none(memory, talk):
    talk(*ROUNDING)
    for n in range(hops.MAX_SESSIONS + 1):
        talk(user(f"Look at billing/money.py, part {n}."))
    assert not hopped(memory, QUESTION)


def test_a_hop_reaches_nothing_that_is_another_agents_or_forgotten(memory, tmp_path):
    for order, (name, said) in enumerate([("ada", ROUNDING), ("bo", [agent("Priya heads billing/money.py.")])], 1):
        signed = [user(m.text, "lead") if m.role == "user" else m for m in said]
        sessions.learn_from(memory, sessions.segment(tmp_path / "archive", order, signed, name=name))
    assert hopped(memory, QUESTION) and not hopped(memory, QUESTION, frozenset({"ada"}))
    memory.forget(next(hit.id for hit in memory.recall(QUESTION) if hit.through))
    assert not hopped(memory, QUESTION)


def test_a_file_is_one_node_within_its_project_and_joins_no_other_project(memory, work):
    work("/shop", "Fix the invoice rounding.", "/shop/billing/money.py")
    work("/shop", "Priya heads money.py.")
    work("/game", "Omar heads billing/money.py.")
    assert [text for _, text in hopped(memory, QUESTION)] == ["user: Priya heads money.py."]
    graph = graph_of(memory.items())
    files = {node: graph.in_degree(node) for node in graph if node.startswith("file:")}
    assert files == {"file:/shop/billing/money.py": 2, "file:/game/billing/money.py": 1}
    assert graph.in_degree("project:/shop") == 2
    with pytest.raises(BadInput, match="fits 2 nodes"):
        lineage(memory.items(), "money.py")


def test_an_error_that_comes_back_is_a_pattern_with_its_skill_once_there_is_one(memory, talk):
    talk(user("One."), suite_fails(), suite_fails())
    assert recurrences(graph_of(memory.items())) == []
    talk(user("Two."), suite_fails())
    assert [(r.sessions, r.skills) for r in recurrences(graph_of(memory.items()))] == [(("s1", "s2"), ())]
    talk(user("Three."), *hazard())
    (found,) = recurrences(graph_of(memory.items()))
    assert STALE in found.text and found.skills == (memory.items(["skill"])[0].name,)


def test_files_that_change_together_are_a_pattern_and_one_that_always_changes_is_not(memory, talk):
    for n in range(6):
        talk(user(f"Task {n}."), edited("NEWS.md"), *map(edited, ("api/a.proto", "api/a.go") if n % 2 else ()))
    assert [r.text for r in recurrences(graph_of(memory.items()))] == ["api/a.go, api/a.proto"]


def test_lineage_follows_what_replaced_what_from_either_end(memory, talk):
    for port in (3000, 4000, 5000):
        talk(user(f"The server uses port {port}."))
    facts = memory.items(["fact"])
    assert lineage(memory.items(), facts[0].id) == lineage(memory.items(), facts[2].id) == facts


def test_the_commands_show_a_skills_history_the_patterns_and_the_nodes(memory, talk, tmp_path, capsys):
    def run(*arguments, code=0):
        assert main(["memory", *arguments, "--memory", str(memory.path)]) == code
        return capsys.readouterr().out

    talk(user("One."), suite_fails())
    talk(user("Two."), *hazard())
    name = memory.items(["skill"])[0].name
    for asked in (name, "IDX-41"):
        items = json.loads(run("lineage", asked, "--json"))["items"]
        assert [(i["kind"], i["sources"][0]["session"]) for i in (items[0], items[-1])] == [
            ("episode", "s1"),
            ("skill", "s2"),
        ]
    assert "s2:" in run("lineage", "reindex.py") and name in run("patterns")
    run("lineage", "nothing.py", code=2)
    run("graph", "--out", str(tmp_path / "g.graphml"))
    assert {"error", "file"} <= {kind for _, kind in networkx.read_graphml(tmp_path / "g.graphml").nodes(data="kind")}


def test_a_project_in_a_temporary_folder_has_files_but_its_scratch_does_not(memory, work):
    work("/tmp/a/shop", "Fix the total.", "/tmp/a/shop/src/cart.ts")
    work("/tmp/a/shop", "Try it out.", "/tmp/a/shop-copy/probe.ts")
    assert [item.text for item in lineage(memory.items(), "cart.ts")] == ["Edited /tmp/a/shop/src/cart.ts"]
    with pytest.raises(BadInput):
        lineage(memory.items(), "probe.ts")


@pytest.mark.parametrize(("folder", "skills"), [("/tmp/a/shop", 1), ("/tmp/a/copy", 0)])
def test_a_recovery_counts_in_a_temporary_folder_only_if_that_is_the_project(memory, tmp_path, folder, skills):
    runs = [("make", "error: no schema", True), ("make gen", "", False), ("make", "ok", False)]
    lines = [claude("user", "Build it.", "u", cwd="/tmp/a/shop")]
    for n, (command, output, failed) in enumerate(runs):
        lines += claude_call(f"c{n}", "Bash", output, failed, command=f"cd {folder} && {command}")
    sessions.learn_from(memory, jsonl(tmp_path / "s.jsonl", lines))
    assert memory.skill_count() == skills
