"""Finding and reading things in the viewer, in a real Chromium."""

import shlex

import pytest
from playwright.sync_api import expect

from tests.support.browser import written
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF


@pytest.fixture
def view(user, open_page):
    def show(*arguments, **options):
        user.run("import")
        return open_page(written(user), *arguments, **options)

    return show


def at(log, time):
    log.common["timestamp"] = f"2026-01-{time}:00Z"
    return log


def test_a_task_has_its_sessions_decisions_and_rules_together(user, view):
    user.start("s1")
    Transcript(user).typed("Move the job queue")
    user.handoff(BRIEF)
    user.clear("s1", "s2")
    Transcript(user, "s2").typed("Now port the worker, please")
    Transcript(user, "other").typed("Write the release notes")
    user.handoff("Decision: Keep a changelog", "other")
    page = view()
    task = page.locator(".task", has_text="Move the job queue")
    expect(page.locator(".task")).to_have_count(2)
    for text in ("Queue jobs in Postgres", "Don't commit yet", "Sessions (2)", "cairn resume t"):
        expect(task).to_contain_text(text)
    expect(task).not_to_contain_text("changelog")
    page.get_by_role("link", name="Decisions").click()
    expect(page.locator("article", has_text="Keep a changelog")).to_contain_text("Task: Write the release notes")


def test_every_kind_of_rule_is_shown(user, view):
    personal = user.json("rule", "add", "Drafts only", "--personal", "--mode", "remind", "--command", "gh pr create")
    user.run("rule", "add", "No drafts here", "--overrides", personal["id"])
    user.run("rule", "add", "Lint first", "--command", "git commit", "--requires", "make lint")
    user.run("rule", "add", "Ask to merge", "--mode", "ask", "--tool", "mcp__github__merge")
    page = view()
    expected = {
        "Drafts only": ["every project", "reminds at gh pr create", "overridden here by"],
        "No drafts here": [f"overrides {personal['id']}"],
        "Lint first": ["stops git commit until make lint has passed"],
        "Ask to merge": ["asks before mcp__github__merge"],
    }
    for rule, texts in expected.items():
        for text in texts:
            expect(page.locator("article", has_text=rule)).to_contain_text(text)


@pytest.mark.parametrize("query", ['"retry cap"', "“retry cap”", "Don’t", "it's", '"retry cap'])
def test_quotes_and_apostrophes_of_any_shape(user, view, query):
    Transcript(user).typed("Don't raise the retry\ncap, it’s fine").said("The cap on each retry stays.")
    page = view()
    page.fill("input", query)
    expect(page.locator(".hit")).to_have_count(1)
    expect(page.locator(".hit .turn.user mark")).to_have_count(1)


def test_the_exact_phrase_is_first_and_in_its_excerpt(user, view):
    filler = "Get that and a PR and all that up. "
    at(Transcript(user, "old"), "01T10:00").typed("Hello", filler).said(
        filler * 40 + "Let's get a `PR` up. " + filler * 40
    )
    for number in range(12):
        Transcript(user, f"s{number}").typed("Hello", filler, filler + "Again.")
    page = view()
    page.fill("input", "get a pr up")
    first, second = (page.locator(".hit > .turn:not(.neighbour)").nth(place) for place in (0, 1))
    expect(first.locator("mark")).to_have_text(["get a ", "PR", " up"])
    expect(second.locator("mark")).to_have_text(["Get", "PR", "up"])


def test_getting_around_during_a_search(user, view):
    (user.project / "a.py").write_text("1")
    user.save("An outdated note", "--anchor", "a.py")
    (user.project / "a.py").write_text("2")
    for number in range(12):
        Transcript(user, f"s{number}").typed(f"Invoice {number}").said("Done")
    page = view()
    page.evaluate("scrollTo(0, 1500)")
    page.fill("input", "invoice")
    expect(page.locator(".hit").first).to_be_in_viewport(ratio=1)
    assert page.locator(".hit").first.bounding_box()["y"] > page.locator("header").bounding_box()["height"]
    for link, section in [("Rules", "rules"), ("Review them", "notes"), ("Review them", "notes")]:
        page.fill("input", "invoice")
        page.get_by_role("link", name=link).click()
        expect(page.locator(f"#section-{section} article")).to_be_in_viewport()


def _moved_by_hand(user):
    (user.project / "a.py").rename(user.project / "b.py")


def _moved_changed_and_committed(user):
    user.git("mv", "a.py", "b.py")
    (user.project / "b.py").write_text("# new\n" + (user.project / "b.py").read_text())
    user.git("commit", "-qam", "Move")


@pytest.mark.parametrize(
    "change, place",
    [
        (_moved_by_hand, "b.py:2-3"),
        (_moved_changed_and_committed, "b.py:3-4"),
        (lambda user: (user.project / "a.py").write_text("all new"), "a.py"),
        (lambda user: (user.project / "a.py").unlink(), "no file"),
    ],
    ids=["moved", "moved in git", "rewritten", "gone"],
)
def test_still_true_gives_a_command_that_works(user, view, change, place):
    (user.project / "a.py").write_text("".join(f"line_{number} = {number}\n" for number in range(20)))
    user.git("add", "a.py")
    user.git("commit", "-qm", "Add")
    user.save("Two lines", "--anchor", "a.py:2-3")
    change(user)
    page = view()
    page.get_by_text("Review them").click()
    command = page.locator(".copyable", has_text="Still true").locator("code").inner_text()
    assert f"Confirmed for {place};" in user.run(*shlex.split(command)[1:], "--strict").stdout
    assert user.found("lines") == ["Two lines"]


def test_a_guessed_window_is_marked_as_one(user, view):
    Transcript(user, "near").typed("Near the end").said("Yes", 195_000)
    Transcript(user, "past").typed("Past the end").said("Yes", 260_000)
    Rollout(user).typed("Stated by the host").counted(50_000)
    page = view()
    expect(page.locator(".task", has_text="Near")).to_contain_text("(98% of a guessed window of 200,000)")
    expect(page.locator(".task", has_text="Past the")).to_contain_text("(past the assumed window of 200,000, so")
    expect(page.locator(".task", has_text="Stated")).to_contain_text("(25% of 200,000)")


def test_a_compaction_drops_at_its_marker_from_the_hosts_count(user, view):
    log = Transcript(user).typed("Read the dump").said("Reading.", 20_000)
    at(log, "05T10:05").said("More.", 60_000).ran("cat dump")
    at(at(log, "05T10:10").compacted(), "05T10:15").said("Going on.", 30_000)
    page = view()
    page.locator(".mark.compaction").focus()
    expect(page.locator(".readout")).to_contain_text("150,000 tokens before, 30,000 after")
    points = [tuple(map(float, point.split(","))) for point in page.locator("polyline").get_attribute("points").split()]
    ((before, after),) = [(a, b) for a, b in zip(points, points[1:]) if b[1] > a[1]]
    assert before[0] == after[0] == float(page.locator(".mark.compaction line").get_attribute("x1"))
    expect(page.locator(".key span")).to_contain_text(["Tokens in the context", "Compaction", "red zone"])


def test_a_session_over_several_days_has_dates(user, view):
    at(Transcript(user).typed("Begin").said("Begun.", 20_000), "08T09:00").typed("Go on").said("Done.", 50_000)
    page = view(timezone_id="UTC")
    page.get_by_text("Conversation").click()
    expect(page.locator("text.time")).to_contain_text(["Jan 5, 10:00", "Jan 8, 9:00"])
    expect(page.locator(".turn.user time")).to_contain_text(["Jan 5, 10:00", "Jan 8, 9:00"])


def test_the_focus_never_hides_under_the_header(user, view):
    for number in range(20):
        user.run("rule", "add", f"Rule {number}")
    page = view()
    page.get_by_role("button", name="Copy").last.focus()
    for _ in range(19):
        page.keyboard.press("Shift+Tab")
        header = page.locator("header").bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= header["y"] + header["height"]


def test_a_replys_markdown_is_drawn_and_loads_nothing(user, view):
    reply = "## Done\n- **Bold** and `a*b*c`\n\n| x | y |\n|---|---|\n| 1 | 2 |\n```sh\n# as **is**\n```\n"
    Transcript(user).typed("Keep **my** stars").said(reply + "[docs](javascript:run) <img src=x> 2 * 3 * 4")
    page = view()
    page.get_by_text("Conversation").click()
    drawn = {".heading": ["Done"], "strong": ["Bold"], "code": ["a*b*c"], "td": list("xy12"), "pre": ["# as **is**"]}
    for selector, texts in {**drawn, "a, img, em": []}.items():
        expect(page.locator(".prose").locator(selector)).to_have_text(texts)
    expect(page.locator(".prose")).to_contain_text("docs (javascript:run) <img src=x> 2 * 3 * 4")
    expect(page.locator(".turn.user")).to_contain_text("Keep **my** stars")


def test_showing_earlier_turns_keeps_the_later_ones(user, view):
    Transcript(user).typed(*(f"Message {number}." for number in range(200)))
    page = view()
    page.fill("input", '"Message 100."')
    page.get_by_text("Open the conversation here").click()
    turns = page.locator("[data-conversation] .turn")
    page.locator("[data-conversation]").get_by_text("Show more").click()
    for first in (57, 17, 0):
        page.get_by_text("Show earlier").click()
        expect(turns.first).to_contain_text(f"Message {first}.")
        expect(turns.last).to_contain_text("Message 179.")


def test_on_a_phone_every_target_fits_a_finger(user, view):
    Transcript(user).typed("Invoice " * 200).said("Done", 20_000).compacted()
    user.handoff(BRIEF)
    page = view(360, has_touch=True)
    for query in ("", "invoice"):
        page.fill("input", query)
        boxes = [each.bounding_box() for each in page.locator(":is(a, button, summary, input):visible").all()]
        assert len(boxes) > 8 and min(min(box["width"], box["height"]) for box in boxes) >= 44
