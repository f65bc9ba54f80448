"""The viewer in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from bench import fill
from bench.harness import Home
from cairn import hosts
from cairn.extras.viewer import sessions
from cairn.extras.viewer.page import html
from tests.conftest import shared
from tests.support.browser import written
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, CODE, User

HOSTILE = "</script><img src=x onerror=document.title='run'><!--"
SAID = "Leave the invoice numbering as it is"
WIDTHS = {"desktop": 1100, "phone": 360}


def in_claude_code(user):
    user.start("s1")
    log = Transcript(user).typed(SAID).said("I will, as of 4f9c2ab17e05d3c8.", 20_000).edited("billing.py")
    log.ran("make check", "error: no rule for check", 2).said("It is done.", 150_000)
    user.compact("s1", "Changed billing.py.")
    log.compacted("Changed billing.py.").said("Going on.", 30_000).typed("Now the reminders, please")
    user.denial("git push origin topic", "s1")


def in_codex(user):
    log = Rollout(user).typed(SAID)
    user.start("c1", **log.payload)
    log.item("AgentMessage", content=[{"text": "I will, as of 4f9c2ab17e05d3c8."}]).counted(20_000)
    log.item("FileChange", changes={f"{user.project}/billing.py": {}}).ran("make check", "error: no rule for check", 2)
    log.counted(150_000)
    user.hook("pre-compact", "c1", **log.payload)
    log.compacted(SAID)
    user.start("c1", "compact", **log.payload)
    log.counted(30_000).typed("Now the reminders, please")
    user.denial("git push origin topic", "c1", **log.payload)


@pytest.fixture(scope="module", params=[in_claude_code, in_codex])
def project_page(request, tmp_path_factory):
    user = User(tmp_path_factory.mktemp("view").resolve() / "home")
    user.run("rule", "add", "Do not push", "--command", "git push")
    user.handoff(BRIEF + "## Evidence\n- It lost 17 jobs\n## Discarded\n- Polling the table", "earlier")
    (user.project / "a.py").write_text("1")
    user.save("An outdated note", "--anchor", "a.py")
    user.save("A fresh note")
    (user.project / "a.py").write_text("2")
    request.param(user)
    user.handoff("Decision: Send reminders weekly", "another")
    return written(user)


@pytest.fixture(params=WIDTHS)
def page(request, project_page, open_page):
    return open_page(project_page, WIDTHS[request.param], permissions=["clipboard-read", "clipboard-write"])


def test_finding_what_i_said(page):
    page.keyboard.type("/INVOICE number")
    hit = page.locator(".hit").first
    expect(hit.locator(".turn.user mark")).to_have_text(["invoice number"])
    expect(hit).to_contain_text("I will, as of")
    hit.get_by_text("Open the conversation here").click()
    conversation = page.locator("[data-conversation]")
    expect(conversation.locator(".turn.user").first).to_be_focused()
    for text in ("billing.py", "make check", "error: no rule for check", "Now the reminders"):
        expect(conversation).to_contain_text(text)


def test_reading_the_fill_at_a_compaction(page):
    page.fill("input", SAID)  # a session that a search finds has its chart too
    expect(page.locator("text.tokens")).to_contain_text(["0", "50K", "100K", "150K"])
    expect(page.locator("text.time").first).to_contain_text(":00")
    told = re.compile(r"Compaction 1 · Jan 5, 2026.* · 150,000 tokens before, 30,000 after")
    page.locator(".mark.compaction").hover(force=True)
    expect(page.locator(".readout")).to_have_text(told)
    page.locator(".chart").press("Home")
    expect(page.locator(".readout")).to_contain_text("20,000 tokens")
    page.keyboard.press("Tab")
    expect(page.locator(".readout")).to_have_text(told)


def test_seeing_what_was_given_and_what_was_lost(page):
    page.get_by_text("What the agent was given at the start").click()
    expect(page.locator("pre.given")).to_contain_text("Queue jobs in Postgres")
    page.locator("summary", has_text="Compaction 1").click()
    expect(page.locator(".fates").first).to_contain_text(re.compile("^Lost: .*4f9c2ab17e05d3c8"))
    page.get_by_text("What Cairn gave the agent").click()
    expect(page.locator("pre.given").last).to_contain_text("before the compaction")
    page.get_by_role("link", name="Next session").click()
    expect(page.locator("pre.given")).to_contain_text("Send reminders weekly")


def test_dealing_with_stale_notes(page):
    expect(page.locator(".notice")).to_contain_text("Stale notes: 1.")
    page.get_by_text("Review them").click()
    expect(page.locator("h3")).to_have_text(["An outdated note", "A fresh note"])
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert re.fullmatch(r"cairn check --confirm \w{12}", page.evaluate("navigator.clipboard.readText()"))
    expect(page.get_by_text("Copied")).to_have_count(0)


def test_seeing_my_rules(page):
    page.get_by_role("link", name="Rules").click()
    rule = page.locator("article", has_text="Do not push")
    for text in ("Effect: stops git push", "Calls stopped: 1", "git push origin topic", "cairn rule lift"):
        expect(rule).to_contain_text(text)


@pytest.mark.parametrize("width", WIDTHS.values())
def test_an_empty_project(user, open_page, width):
    text = open_page(written(user), width).inner_text("body")
    assert "This page shows" in text and "cairn import" in text and "Written " in text and "Nothing" not in text


def test_the_filter_sees_what_the_reader_sees(project_page, open_page):
    page = open_page(project_page)
    page.get_by_text("Conversation").click()
    page.fill("input", "jobs")
    expect(page.locator("h2")).to_have_text(["Tasks", "Decisions"])
    expect(page.locator(".part.briefs")).to_contain_text("It lost 17 jobs")
    expect(page.locator("#section-decisions")).not_to_contain_text("17 jobs")
    expect(page.locator("[data-conversation] .turn").first).to_be_visible()
    page.fill("input", "polling")
    expect(page.locator(".part.deadEnds mark")).to_have_text("Polling")
    for hidden in ("accepted", "searchable", "(["):
        page.fill("input", hidden)
        expect(page.locator("main")).to_contain_text("Nothing on this page")


def test_text_stays_text_and_whole(user, open_page):
    Transcript(user).typed(HOSTILE, "word " * 1000 + "the very end").said("a", 20_000).compacted()
    user.start("s1")
    user.handoff(BRIEF)
    user.handoff(f"## Decisions\n- [replaces {user.entry('Postgres')['id']}] {HOSTILE}")
    user.save(HOSTILE)
    page = open_page(written(user, env={"CAIRN_LANG": "de"}))
    page.locator("summary", has_text="verloren").click()
    page.get_by_text("Alle 5.012 Zeichen").click()
    expect(page.locator(".fates")).to_contain_text("the very end")
    page.click("a[href='#decisions']")
    expect(page.locator("article.closed .meta")).to_contain_text("ersetzt")
    page.click("a[href='#tasks']")
    page.locator("summary", has_text="Stand").click()
    assert page.locator("article article pre").first.text_content() == CODE
    page.fill("input", "onerror")
    expect(page.locator("#section-notes h3")).to_have_text(HOSTILE)
    assert page.title() == "app · Cairn" and page.locator("img").count() == 0


def test_a_long_session_keeps_its_peak_and_its_labels_apart(user, open_page):
    log = Transcript(user).typed("A very long piece of work")
    for turn in range(1500):
        log.said("Done", tokens=195_000 if turn == 777 else 20_000 + turn % 40 * 2000)
        if turn % 40 == 39:
            log.compacted()
    user.run("import")
    page = open_page(written(user), WIDTHS["phone"], color_scheme="dark")
    expect(page.locator(".session")).to_contain_text("peak 195,000 tokens")
    heights = [float(point.split(",")[1]) for point in page.locator("polyline").get_attribute("points").split()]
    assert len(heights) < 700 and min(heights) < 30
    boxes = [label.bounding_box() for label in page.locator(".mark text").all()]
    assert len(boxes) > 5 and all(a["x"] + a["width"] < b["x"] for a, b in zip(boxes, boxes[1:]))
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 24, 26)"


def test_real_sessions(user, open_page):
    user.run("import", shared("samples", "long-session.jsonl"), shared("hosts", "codex", "captured", "rollout.jsonl"))
    page = open_page(written(user), WIDTHS["phone"])
    expect(page.locator("polyline")).to_have_count(2)
    for summary in page.locator("summary").all()[::-1]:
        summary.click()
    assert page.locator(".turn").count() > 40


def test_sessions_that_are_left_out_are_counted(user, open_page, monkeypatch):
    for name in "abc":
        Transcript(user, name).typed(f"The request of session {name}")
    user.run("import")
    monkeypatch.setattr(sessions, "MAX_CHARACTERS", 1)
    path = user.home / "view.html"
    path.write_text(html(hosts.workspace(str(user.project))), "utf-8")
    assert "left out, to keep this page quick: 2." in open_page(path).inner_text("body")


def test_ten_thousand_entries_are_drawn_a_page_at_a_time(tmp_path, open_page):
    home = Home(tmp_path / "large")
    fill.decisions(home, 10_000)
    page = open_page(written(home))
    page.click("a[href='#decisions']")
    expect(page.locator("article")).to_have_count(50)
    page.get_by_text("Show more (9,950 left)").click()
    expect(page.locator("article")).to_have_count(100)


@pytest.mark.launcher
def test_without_out_it_opens_the_browser(user):
    user.run("view", env={"BROWSER": f"sh -c 'echo $0 > {user.home}/opened' %s"})
    assert (user.home / "opened").read_text().strip() == next((user.state / "index").glob("*.html")).as_uri()
