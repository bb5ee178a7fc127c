"""Findings, mails, turns, pushes and sessions lead to one another."""

import re
from dataclasses import replace

import pytest

from factory.audit.audit import audit
from factory.report.run import pages
from factory.report.run.commit_trails import CommitTrails, Trail
from factory.report.run.diffs import change_of
from factory.report.run.places import Places
from tests.report.pages import faults_in
from tests.support import events, git

# Where a link has led: an entry of a transcript or a thread, a row, or a push's page.
HERE = ".entry:target, .entry:has(> :target), .row:target, .log li:target, main:has(> h1:target)"


def follow(page, link):
    address = link.evaluate("link => link.href")
    link.click()
    page.wait_for_url(address)
    return page.locator(HERE)


@pytest.fixture(scope="module")
def false_dones(lossy, host):
    return [finding for finding in audit(lossy, host).findings if finding.kind == "false-done"]


def test_a_false_done_leads_to_the_push_of_its_rebased_commit_and_back(lossy, lossy_report, visit):
    page = visit(lossy_report / "findings.html")
    row = page.locator(".row", has_text="was done, but").filter(has_text="rebased as").first
    name, (lost, arrived) = row.get_attribute("id"), row.locator("code").all_text_contents()
    made = next(call for call in events(lossy, "tool") if call.head.startswith(lost))
    assert git(lossy.path / "origin.git", "log", "-1", "--format=%s", arrived).strip() in made.arguments["command"]
    push = follow(page, row.locator("a", has_text="'s push of"))
    assert arrived in push.inner_text()
    row = follow(page, push.locator(f"a[href$='#{name}']"))
    assert lost in follow(page, row.locator("a", has_text="git commit")).text_content()


def test_a_commit_that_never_arrived_is_not_taken_for_another(lossy, false_dones):
    pushes = [(push, change_of(lossy.origin, push)) for push in events(lossy, "push")]
    finding, trail = next(
        (finding, trail)
        for finding in false_dones
        for trail in CommitTrails(lossy.events, pushes).of(finding)
        if trail.change
    )
    others = [(push, change) for push, change in pushes if push is not trail.push]
    assert CommitTrails(lossy.events, others).of(finding) == [Trail(trail.commit, trail.made, None)]


def test_a_claim_that_names_no_commit_leads_to_the_next_push(lossy, false_dones):
    finding = replace(false_dones[0], detail="nothing had been pushed for it")
    later = [push for push in events(lossy, "push", agent=finding.agent) if push.seq > finding.events[-1]]
    trails = CommitTrails(lossy.events, [(push, None) for push in events(lossy, "push")])
    assert trails.of(finding) == [Trail("", None, later[0])]


def test_every_link_of_a_finding_says_what_it_is_and_leads_to_a_link_back(lossy_report, visit):
    page = visit(lossy_report / "findings.html")
    links = page.locator(".row p a").evaluate_all("links => links.map(a => [a.closest('.row').id, a.href, a.text])")
    assert len(links) > 20 and not any(re.search(r"event \d", text) for _, _, text in links)
    for name, address, _ in links[::3]:
        page.goto(address)
        assert page.locator(HERE).locator(f"a[href='findings.html#{name}']").count(), (name, address)


def test_a_push_its_turn_and_the_mail_after_it_lead_to_one_another(lossy, lossy_report, visit):
    push = events(lossy, "push")[-1]
    page = visit(lossy_report / f"push-{push.seq}.html")
    turn = follow(page, page.locator(".lede a", has_text="call"))
    here = follow(page, turn.locator("a", has_text=f"push of {push.new[:7]}"))
    mail = follow(page, here.locator(".lede a", has_text="done mail"))
    assert mail.locator("a", has_text=f"push of {push.new[:7]}").count() == 1
    address = page.url
    turn = follow(page, mail.locator("a", has_text="written in"))
    follow(page, turn.locator("a", has_text="done mail"))
    assert page.url == address


def test_a_lost_session_and_the_one_that_took_up_its_mail_lead_to_one_another(lossy, lossy_report, visit):
    loss = events(lossy, "session-end", lost=True)[0]
    mail = events(lossy, "mail-taken", session=loss.session)[-1].mails[0]
    again = next(taken for taken in events(lossy, "mail-taken") if taken.seq > loss.seq and mail in taken.mails)
    page = visit(lossy_report / Places(lossy.events).page_of(loss.seq))
    start = follow(page, page.locator(".note:has-text('is lost') a", has_text=again.session))
    assert page.inner_text("h1") == f"Session {again.session}"
    assert "is lost" in follow(page, start.locator("a", has_text=f"the loss of {loss.session}")).inner_text()


def test_doubts_relapses_and_a_boundarys_fault_are_told_apart_from_errors(lossy, host, report, visit, monkeypatch):
    found = audit(lossy, host)
    doubt, excused, relapse, error = (replace(f, uncertain=False, at_fault="agent") for f in found.findings[:4])
    findings = [replace(doubt, uncertain=True), replace(excused, at_fault="boundary"), error]
    monkeypatch.setattr(
        pages, "audit", lambda *_: replace(found, findings=findings, relapses=[replace(relapse, id="R1")])
    )
    folder = report(lossy.path)
    assert faults_in(folder) == []
    page = visit(folder / "index.html")
    assert page.inner_text(".tile:has-text('Findings') b") == "2"
    assert [page.locator(f".lane a.{kind}").count() for kind in ("finding", "uncertain")] == [2, 1]
    assert "at fault in 1 finding. Not counted: 1 uncertain finding and 1 relapse." in page.inner_text(".lede")
    page = visit(folder / "findings.html")
    chips = [page.locator(f"#{finding.id} .chip").all_text_contents() for finding in findings]
    assert chips == [["uncertain, and not counted"], ["the boundary's fault"], []]
    assert "R1 relapse" in follow(page, page.locator("#R1 p a").last).inner_text()
