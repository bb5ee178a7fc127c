from factory.cli.main import main
from factory.memory.memory import Memory
from factory.wording import clock
from tests.learner.sessions import chat, learn_from, user
from tests.support import events


def test_a_skill_that_agents_wrote_themselves_shows_each_read_on_the_runs_clock(lossy, lossy_report, visit):
    reads = [call for call in events(lossy, "tool", name="read") if "/unittest-" in call.arguments["path"]]
    page = visit(lossy_report / "memory/index.html")
    assert page.inner_text(".tile:has-text('Skills') b") == str(lossy.summary.skills)
    page.click("text=python3 -m unittest")
    rows = page.locator(".spread tr:has(.chip:text-is('read'))")
    rows.first.wait_for()
    assert rows.locator("td.quiet").all_text_contents() == [clock(read.t) for read in reads]


def test_the_graph_shows_from_whom_an_agent_had_a_skill_and_leads_to_where_it_read_it(lossy, lossy_report, visit):
    first = events(lossy, "lesson", lesson_kind="skill")[0]
    read = next(c for c in events(lossy, "tool") if first.lesson in c.output and c.agent != first.owner)
    page = visit(lossy_report / "memory/graph.html", java_script_enabled=False)
    picture = page.locator("#pictures .card", has_text=first.text)
    learner = picture.locator(".holder", has_text=f"{first.owner} learned it")
    reader = picture.locator(".reader", has_text=f"{read.agent} had it from {first.owner}")
    assert learner.bounding_box()["x"] + learner.bounding_box()["width"] < reader.bounding_box()["x"]
    reader.locator("small:has-text('read in') a").first.click()
    assert first.lesson in page.text_content(".entry:target")


def test_the_graph_shows_who_said_a_rule(tmp_path, report, visit):
    with Memory.open(tmp_path / "memory", create=True) as memory:
        learn_from(memory, chat(tmp_path / "s.jsonl", [user("Never push on a Friday.", "ana")]))
    assert visit(report(tmp_path / "memory") / "graph.html").inner_text(".origin") == "ana said it"


def test_a_preference_is_shown_as_its_persons_and_never_as_everyones(tmp_path):
    with Memory.open(tmp_path / "memory", create=True) as memory:
        learn_from(memory, chat(tmp_path / "s.jsonl", [user("I prefer tabs.", name) for name in ("ana", "bob")]))
    out = tmp_path / "pages"
    assert main(["report", str(tmp_path / "memory"), "--out", str(out)]) == 0
    index, pages = (out / "index.html").read_text(), [page.read_text() for page in out.glob("item-*.html")]
    assert '"chip">everyone' not in index
    for name in ("ana", "bob"):
        assert f'"chip">preference of {name}<' in index
        assert sum(f"<h2>Preference of {name}</h2>" in page for page in pages) == 1
        assert all(f"Preference of {name}: " in (out / page).read_text() for page in ("forum.html", "graph.html"))


def test_the_graph_credits_a_rule_that_an_agent_wrote_down_to_the_teammate_who_mailed_it(run, report, visit):
    made = run("hub", learning="self", profile={"slip_rate": 0.5})
    learned = [lesson.text for lesson in events(made, "lesson", lesson_kind="rule") if lesson.owner != "lead"]
    told = next(text for text in learned if any(text in mail.body for mail in events(made, "mail", sender="lead")))
    picture = visit(report(made.path) / "memory/graph.html").locator("#pictures .card", has_text=told)
    assert "lead said it" in picture.locator(".origin").all_inner_texts()


def test_a_run_that_is_opened_as_a_memory_points_to_its_own(greeter, caplog):
    Memory.open(greeter.path).close()
    assert str(greeter.path / "memory") in caplog.text
