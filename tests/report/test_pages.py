import json
import re
import shlex
import shutil
from itertools import combinations, groupby, product
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from factory.audit.audit import audit
from factory.audit.causes import causes_of
from factory.audit.importing.assembly import import_run
from factory.errors import BadInput
from factory.memory import forum
from factory.memory.lessons import Claim, Lesson, Source
from factory.memory.memory import Memory
from factory.memory.store import compare
from factory.report.run import pages as run_pages
from factory.report.run import places
from factory.report.writing import write_report
from factory.wording import dollars, duration
from tests.report.pages import HOSTILE, PHONE, Page, copy_with, faults_in
from tests.support import events, factory, git

EXPERIMENT = """
scenario = "greeter"
metrics = ["sim_seconds"]
curves = true
winners = "shape"
factors.shape = ["per-mail", "long-running"]
"""


def one_page_of_each_kind(report):
    def kind(path):
        return re.sub(r"-[0-9a-f]+\b", "", str(path.relative_to(report)))

    return [next(paths) for _, paths in groupby(sorted(report.rglob("*.html"), key=kind), kind)]


def assert_sound(report, visit):
    assert faults_in(report) == []
    page = visit(report / "index.html", **PHONE)
    for path in one_page_of_each_kind(report):
        page.goto(path.as_uri())
        assert page.evaluate("[document.documentElement.scrollWidth, window.hacked]") == [360, None], path.name


def assert_plots_fit_a_phone(page):
    plots = page.locator(".plot:has(.narrow) .scroll, .timeline .scroll")
    assert page.locator(".plot").first.locator(".narrow svg").is_visible()
    assert set(plots.evaluate_all("views => views.map(view => view.scrollWidth - view.clientWidth)")) == {0}


def test_a_phone_shows_the_whole_timeline_and_the_whole_plot_of_context(troubled_report, visit):
    assert_plots_fit_a_phone(visit(troubled_report / "index.html", **PHONE))


@pytest.mark.parametrize("width", [360, 740, 900, 1280])
def test_no_moment_on_the_timeline_is_hidden_by_another_mark(lossy_report, visit, width):
    page = visit(lossy_report / "index.html", viewport={"width": width, "height": 3000})
    boxes = page.locator(".lane use").evaluate_all("uses => uses.map(use => use.getBoundingClientRect().toJSON())")
    bars = page.locator(".lane rect").evaluate_all("bars => bars.map(bar => bar.getBoundingClientRect().toJSON())")

    def overlap(a, b):
        sides = (("left", "right"), ("top", "bottom"))
        return all(min(a[end], b[end]) - max(a[start], b[start]) > 1 for start, end in sides)

    assert len(boxes) > 50 and not any(overlap(a, b) for a, b in (*combinations(boxes, 2), *product(boxes, bars)))


def test_a_filter_still_filters_after_back(troubled_report, visit):
    page = visit(troubled_report / "events-1.html")
    page.fill("[data-filters]", "compaction tokens_before")
    left = page.locator(".log li:visible").count()
    page.locator(".log li:visible i a").first.click()
    page.wait_for_url("**/session-*")
    page.go_back()
    expect(page.locator(".log li:not([hidden])")).to_have_count(left)


def test_the_overview_names_faults_and_changed_settings_but_not_what_a_server_implies(lossy, lossy_report, visit):
    page = visit(lossy_report / "index.html")
    assert page.locator("#given code").all_text_contents() == [
        *("session-loss:0.2", "shape=per-mail", "profile.slip_rate=0.3"),
        *("learning=self", "sharing=team", "server=constant"),
    ]
    assert f"struck {len(events(lossy, 'fault'))} times" in page.inner_text("#given")


def test_the_causes_of_time_and_dollars_add_up_to_the_runs_own_figures(lossy, lossy_report, visit):
    page = visit(lossy_report / "index.html")
    totals = [duration(lossy.summary.sim_seconds), dollars(lossy.summary.dollars)]
    assert page.locator("#causes .total .figure").all_text_contents() == totals
    lost = duration(causes_of(lossy)["sim_seconds"]["stalls"])
    assert lost in page.inner_text("#causes tr:has-text('Lost sessions')")


def test_an_imported_run_says_when_its_needs_were_closed(greeter, report, visit, tmp_path):
    imported = import_run(None, greeter.path / "mail", None, tmp_path / "run", {})
    page = visit(report(imported.path) / "index.html")
    assert "never" not in page.text_content("main")
    page.click("#needs td.figure a")
    assert "closed" in page.inner_text(":target header")


def test_every_page_of_a_run_opens_on_a_phone_with_no_error_request_or_dead_link(troubled_report, visit):
    assert_sound(troubled_report, visit)


def test_the_first_page_gives_the_verdict_and_marks_everything_that_happened(troubled, troubled_report, visit, host):
    page, summary = visit(troubled_report / "index.html"), troubled.summary
    assert f"{summary.needs_delivered} of 3 needs delivered" in page.inner_text("h1")
    assert page.inner_text(".mind") == "mind: simulated"
    assert page.locator(".names text").all_text_contents()[1:] == [*troubled.events[0].team, "learner"]
    expected = {
        "session": summary.sessions,
        "mail": summary.mails,
        "push": len(events(troubled, "push")),
        "compaction": summary.compactions,
        "loss": summary.sessions_lost,
        "finding": len(audit(troubled, host).certain),
    }
    assert all(expected.values())
    assert {kind: page.locator(f".lane a.{kind}").count() for kind in expected} == expected


def test_one_click_on_a_mark_reaches_the_mail_or_the_diff(troubled, troubled_report, visit):
    page = visit(troubled_report / "index.html")
    page.locator(".lane a.mail").first.click()
    assert events(troubled, "mail")[0].body.strip() in page.inner_text(":target")
    page.go_back()
    page.locator(".lane a.push").first.click()
    page.wait_for_url("**/push-*")
    push = troubled.events[int(page.url.rpartition("#e")[2]) - 1]
    diff = git(troubled.path / "origin.git", "diff", push.old, push.new).splitlines(keepends=True)
    added = [line for line in diff if line.startswith("+") and not line.startswith("+++")]
    assert added and page.locator(".diff .added").all_text_contents() == added


def test_a_turn_after_a_compaction_shows_exactly_what_was_in_context(troubled, troubled_report, visit):
    cut = events(troubled, "compaction")[0]
    turn = [turn for turn in events(troubled, "turn-start", session=cut.session) if turn.seq > cut.seq][2]
    name, _, anchor = places.Places(troubled.events).of(turn.seq).partition("#")
    page, given = visit(troubled_report / name, f"#{anchor}"), troubled.context_of(turn)
    shown = page.locator(".entry:visible").evaluate_all("entries => entries.map(entry => entry.id)")
    assert len(turn.context) > 1 and shown[:-1] == [f"m{message.number}" for message in given]
    page.click("text=Show the whole session")
    page.wait_for_selector("#in-view", state="hidden")
    assert page.locator(".entry:visible").count() > len(shown)
    expect(page.locator(f"#{shown[-1]}")).to_be_in_viewport()


def test_every_event_has_a_link_of_its_own(troubled, troubled_report, visit):
    ids = {name for path in troubled_report.glob("events-*.html") for name in Page(path).ids}
    assert ids >= {f"e{event.seq}" for event in troubled.events}
    page = visit(troubled_report / "index.html", "#e2")
    page.wait_for_url("**/events-1.html#e2")
    assert troubled.events[1].title in page.inner_text(":target")


def test_the_timeline_is_walked_and_zoomed_with_the_keyboard(troubled_report, visit):
    page = visit(troubled_report / "index.html")
    width = page.locator(".lanes").bounding_box()["width"]
    page.press("[aria-label='Zoom in']", "Enter")
    assert page.locator(".lanes").bounding_box()["width"] == pytest.approx(2 * width)
    for key in ("Tab", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    assert "Session lead-1" in page.inner_text("#tip")
    page.keyboard.press("Enter")
    page.wait_for_url("**/session-*")


def test_the_theme_follows_the_system_until_it_is_switched(troubled_report, visit):
    page = visit(troubled_report / "index.html", color_scheme="dark")

    def brightness(selector, name):
        return int(re.findall(r"\d+", page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{name}"))[0])

    assert brightness("body", "backgroundColor") < 50 < 200 < brightness(".plot text", "fill")
    page.click("#theme")
    assert brightness(".plot text", "fill") < 50 < 200 < brightness("body", "backgroundColor")


def test_a_skill_leads_to_the_message_that_it_was_learned_from(troubled_report, visit):
    page = visit(troubled_report / "memory/index.html")
    page.click("text=python3 -m unittest")
    page.wait_for_selector(".spread .chip:text-is('helped')")
    page.locator("blockquote a").first.click()
    assert "catalogue" in page.text_content(".entry:target")


def test_hostile_text_stays_text_on_every_page(greeter, report, visit, tmp_path):
    def poison(value, key=""):
        if isinstance(value, dict):
            return {name: poison(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [poison(inner, key) for inner in value]
        is_text = key in ("text", "body", "subject", "title", "output", "reason", "command", "path", "session", "task")
        return value + HOSTILE if is_text or value == "lead" else value

    copy = copy_with(greeter, tmp_path / "run", poison)
    with Memory.open(copy / "memory") as memory:
        memory.teach(Lesson(trigger=HOSTILE, steps=(HOSTILE,), rule=HOSTILE), "lead")
        forum.publish(memory, HOSTILE, "", HOSTILE, HOSTILE)
    pages = report(copy)
    assert_sound(pages, visit)
    for name in ("index.html", "thread-3.html", "memory/forum.html", "memory/graph.html"):
        text = visit(pages / name).text_content("main")
        assert "<img class=hostile" in text and "\u202e" not in text
    ElementTree.parse(pages / "context.svg")


@pytest.mark.parametrize("kept", [0, 1, 9, 700])
def test_a_killed_run_renders_whatever_it_had_come_to(troubled, report, tmp_path, kept):
    copy = copy_with(troubled, tmp_path / "run", lambda records: records[:kept])
    with (copy / "events.jsonl").open("a") as log:
        log.write('{"seq": ')
    pages = report(copy)
    assert faults_in(pages) == []
    assert "Unfinished after" in (pages / "index.html").read_text()


@pytest.mark.parametrize(
    "parts", [("sessions", "mail", "origin.git"), (None, "mail", None), (None, None, "origin.git")]
)
def test_an_imported_run_renders_from_whatever_was_imported(greeter, report, tmp_path, parts):
    imported = import_run(*(part and greeter.path / part for part in parts), tmp_path / "run", {})
    pages = report(imported.path)
    assert faults_in(pages) == []
    assert "mind: <b>imported</b>" in (pages / "index.html").read_text()


def test_a_long_run_is_cut_into_pages_that_still_hold_every_mail(troubled, report, monkeypatch):
    for module in (places, run_pages):
        monkeypatch.setattr(module, "EVENTS_A_PAGE", 400)
    monkeypatch.setattr(places, "EVENTS_A_STRETCH", 60)
    monkeypatch.setattr(places, "MAILS_A_PAGE", 5)
    pages = report(troubled.path)
    assert faults_in(pages) == []
    assert "would overlap are left out" in (pages / "index.html").read_text()
    marks = {m for page in pages.glob("events-*") for m in re.findall(r'class="mail" href="(\S+)"', page.read_text())}
    assert len(marks) == troubled.summary.mails


def test_the_demo_ends_by_pointing_to_its_runs_side_by_side(tmp_path, visit):
    said = factory("demo", "greeter", "--out", "demo", cwd=tmp_path).stdout
    assert said.endswith("open demo/report/index.html\n")
    assert faults_in(tmp_path / "demo/report") == []
    page = visit(tmp_path / "demo/report/index.html", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "the same but for shape" in page.inner_text(".lede")
    assert len({"".join(lanes.locator(".tick").all_text_contents()) for lanes in page.locator(".lanes").all()}) == 1
    page.click("h2 >> text=long-running")
    page.wait_for_selector(".trail >> text=greeter, long-running")


def test_an_experiment_gives_its_answer_and_leads_to_the_runs_behind_it(tmp_path, report, visit):
    (tmp_path / "two.toml").write_text(EXPERIMENT)
    done = factory("experiment", "two.toml", "--seeds", 2, "--workers", 1, "--no-sandbox", "--out", "two", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    pages = report(tmp_path / "two")
    assert_sound(pages, visit)
    page = visit(pages / "index.html")
    assert page.inner_text("h1") == json.loads((tmp_path / "two/experiment.json").read_text())["answer"]
    assert "Mind: simulated" in "".join(ElementTree.parse(pages / "means-1.svg").getroot().itertext())
    assert_plots_fit_a_phone(visit(pages / "index.html", **PHONE))
    page.click("a.chip:has-text('per-mail')")
    page.click("a:text-is('seed 1')")
    page.wait_for_selector(".trail >> text=greeter, per-mail")


def test_an_arm_with_failed_runs_gives_both_means_and_a_command_that_works(tmp_path, report, visit):
    design = 'scenario = "greeter"\nmetrics = ["sim_seconds"]\nfactors.max_turns = [3, 1000]\n'
    (tmp_path / "cut.toml").write_text(design)
    factory("experiment", "cut.toml", "--seeds", 2, "--workers", 1, "--no-sandbox", "--out", "a b", cwd=tmp_path)
    page = visit((pages := report(tmp_path / "a b")) / "metrics.html")
    mean = page.inner_text("tr:has-text('2 failed') td")
    page.click("tr:has-text('2 failed') a")
    assert page.inner_text("#compared td") == mean != page.inner_text("tr:has-text('as measured') td")
    _, *arguments = shlex.split(page.inner_text("tr:has-text('seed 2') code"))
    done = factory(*arguments, cwd=pages)
    assert done.returncode == 0, done.stderr


def test_a_large_graph_draws_a_few_nodes_at_a_time_and_can_be_searched_and_walked(tmp_path, report, visit):
    with Memory.open(tmp_path / "memory", create=True) as memory, memory.writing() as tx:
        for n in range(300):
            source = Source(f"chat {n // 100}+&=", n, agent="ada")
            compare.apply(tx, Claim("episode", f"Service s{n}x listens.", (source,)), "ada")
    page = visit(report(tmp_path / "memory") / "graph.html")
    assert "episode \N{MULTIPLICATION SIGN}300" in page.text_content("#drawing")
    page.fill("#query", "S217x")
    page.click("#matches a")
    page.click("#drawing a.session text")
    page.click("text=of 100: show more")
    assert "17\N{EN DASH}32 of 100" in page.text_content("#drawing") and page.locator("#drawing circle").count() < 20


def test_the_forum_reads_without_javascript_and_a_corrected_post_says_so(tmp_path, report, visit):
    with Memory.open(tmp_path / "memory", create=True) as memory:
        wrong = forum.publish(memory, "ada", "", "The port is 80", "")
        right = forum.publish(memory, "bob", "", "The port is 8080", "", corrects=wrong.address)
    page = visit(report(tmp_path / "memory") / "forum.html", f"#{wrong.address}", java_script_enabled=False)
    assert "By ada" in page.inner_text(":target")
    assert f"Corrected by bob in {right.address}" in page.inner_text(":target")


def test_the_same_run_gives_the_same_report(greeter, report):
    source = greeter.path
    one, other = ({p.relative_to(r): p.read_bytes() for p in r.rglob("*.*")} for r in (report(source), report(source)))
    assert one == other


def test_what_cannot_be_reported_is_refused_and_nothing_is_left_or_lost(greeter, host, tmp_path):
    gapped = copy_with(greeter, tmp_path / "runs/gapped", lambda records: records[:4] + records[5:])
    broken = shutil.copytree(greeter.path / "memory", tmp_path / "memory")
    (broken / "memory.sqlite").write_text("not a database" * 100)
    (tmp_path / "empty").mkdir()
    causes = {
        tmp_path / "absent": "no such folder",
        tmp_path / "empty": "not a run",
        tmp_path / "runs": "holds runs but is not one",
        gapped: "where event 5 should be",
        broken: "not a usable memory",
    }
    for source, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            write_report([source], tmp_path / "out", host)
        assert not (tmp_path / "out").exists()
    with pytest.raises(BadInput, match="never overwritten"):
        write_report([greeter.path], broken, host)
    assert (broken / "memory.sqlite").exists()
