"""The viewer in a real Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from bench import fill
from bench.harness import Home
from tests import browser
from tests.conftest import require, shared
from tests.transcripts import Rollout, Transcript
from tests.user import BRIEF, CODE

HOSTILE = "</script><img src=x onerror=document.title='run'><!--"


@pytest.fixture
def open_view(tmp_path):
    require(browser.PATH, "Chromium")
    with sync_playwright() as playwright:
        program, faults = browser.chromium(playwright), []

        def show(owner, **options):
            owner.run("view", "--out", path := tmp_path / "view.html")
            page = program.new_page(**options)
            page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(path.as_uri())
            return page

        yield show
        program.close()
    assert faults == []


def test_a_project_by_keyboard_with_text_that_stays_text(user, open_view):
    Transcript(user).typed(HOSTILE).said("a", 20_000).said("b", 150_000).compacted().said("c", 30_000)
    user.start("s1")
    user.handoff(BRIEF)
    new = f"## Decisions\n- [replaces {user.entry('Postgres')['id']}] {HOSTILE}\n## Evidence\n- It lost 17 jobs"
    user.handoff(f"{new}\n## Verbatim\n```\n{CODE}\n```")
    (user.project / "a.py").write_text("1")
    user.save(HOSTILE, "--anchor", "a.py")
    user.save("A fresh one")
    (user.project / "a.py").write_text("2")
    page = open_view(user)
    assert [page.locator(part).count() for part in ("rect", "line.compaction", "line.handoff")] == [3, 1, 2]
    assert "150,000 (75%)" in page.inner_text("article")
    assert page.inner_text("summary") == "Compaction 1 0 kept by host 0 restored by Cairn 1 search only"
    for key in ["Tab"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("tr")).to_contain_text(["search only" + HOSTILE])
    for key in ["Shift+Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("h2").first).to_have_text("Decisions")
    assert page.locator("pre").text_content() == CODE
    page.click("a[href='#decisions']")
    expect(page.locator("article.closed")).to_contain_text("Queue jobs in Postgres")
    page.click("summary")
    expect(page.locator("article").first).to_contain_text("Supersedes: Queue jobs in Postgres")
    expect(page.locator("details")).to_contain_text("It lost 17 jobs")
    page.click("a[href='#memories']")
    expect(page.locator("h3")).to_have_count(2)
    page.keyboard.type("/stale")
    expect(page.locator("h3")).to_have_text([HOSTILE])
    assert page.title() == "app · Cairn" and page.locator("img").count() == 0


def real_sessions(user):
    return [shared("samples", "long-session.jsonl"), shared("hosts", "codex", "captured", "rollout.jsonl")]


def made_up_sessions(user):
    transcript = Transcript(user)
    for turn in range(1, 71):
        transcript.typed(f"Step {turn}: read {'a/long/path/' * 20}").said("Done", tokens=2000 * turn)
    return [transcript.compacted().path, Rollout(user).typed("Hello").counted(50_000).path]


@pytest.mark.parametrize("sessions", [made_up_sessions, real_sessions])
def test_a_long_imported_session_in_the_dark_on_a_phone(user, open_view, sessions):
    user.run("import", *sessions(user))
    page = open_view(user, color_scheme="dark", viewport={"width": 360, "height": 700})
    assert max(len(line.get_attribute("points").split()) for line in page.locator("polyline").all()) > 50
    page.click("summary")
    page.wait_for_selector("td")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 24, 26)"


def test_ten_thousand_entries_are_drawn_a_page_at_a_time(tmp_path, open_view):
    home = Home(tmp_path / "large")
    fill.decisions(home, 10_000)
    page = open_view(home)
    page.click("a[href='#decisions']")
    expect(page.locator("article")).to_have_count(50)
    page.click("button")
    expect(page.locator("article")).to_have_count(100)
    assert "10,000" in page.inner_text("nav")


def test_an_empty_project_and_a_codex_session(user, open_view):
    assert open_view(user).inner_text("main") == "Nothing found."
    Rollout(user).typed("Hello").counted(100_000)
    user.run("import")
    assert "100,000 (50%)" in open_view(user).inner_text("main")


def test_without_out_it_opens_the_browser(user):
    user.run("view", env={"BROWSER": f"sh -c 'echo $0 > {user.home}/opened' %s"})
    assert (user.home / "opened").read_text().strip() == next((user.state / "index").glob("*.html")).as_uri()
