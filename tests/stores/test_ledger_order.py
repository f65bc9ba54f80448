"""Order comes from the sequence of writing, whatever the clock said."""

import json
from contextlib import closing

import pytest

from cairn.base.brief import MAX_ITEMS, markdown
from cairn.base.plumbing.text import digest
from cairn.stores.ledger import exchange
from tests.support.ledgers import handoff_at, ledger_of
from tests.support.user import User, summary_with


def brief(name):
    return f"## Decisions\n- {name} one\n- {name} two\n## Next steps\n- {name} step"


@pytest.mark.parametrize(("first", "second"), [(100, 0), (0, -3)])
def test_the_brief_written_last_is_the_newest(user, first, second):
    handoff_at(user, brief("Early"), first, "s1")
    handoff_at(user, brief("Late"), second, "s2")
    for text in (user.start("s3"), user.run("resume").stdout):
        assert "Late step" in text and "- Early step" not in text
    assert user.texts("decision") == ["Early one", "Early two", "Late one", "Late two"]
    logged = json.dumps(user.tool("decision_log"))
    assert logged.index('"Late one') < logged.index('"Late two') < logged.index('"Early one')


def test_a_limit_cuts_off_the_end_of_the_oldest_brief(user):
    for name, days in (("A", 100), ("B", -100), ("C", 0)):
        handoff_at(user, brief(name), days, name)
    expected = ["C one", "C two", "B one", "B two", "A one", "A two"]
    ledger = ledger_of(user)
    with closing(ledger.database):
        for limit in range(8):
            assert [entry.text for entry in ledger.held("project", "decision", limit)] == expected[:limit]


def test_news_are_what_was_written_since(user):
    handoff_at(user, "## Constraints\n- [project] Old rule", 0, "s1")
    assert "Old rule" in user.start("s2")
    notes = user.state / "sessions" / f"{digest('s2')}.json"
    told = json.loads(notes.read_text())
    notes.write_text(json.dumps({**told, "told": told["told"] + 100 * 86400}))
    handoff_at(user, f"## Constraints\n- [project] New one\n## Discarded\n- [{user.entry('Old rule')['id']}]", -3, "s3")
    news = user.start("s2", "resume")
    assert "New one" in news and "No longer in force" in news
    assert user.start("s2", "resume") == ""


def test_an_older_import_does_not_outrank_the_projects_own_brief(user, tmp_path):
    other = User(tmp_path / "another machine")
    handoff_at(other, brief("Imported"), -2, "s0")
    (user.home / "export").write_text(other.run("export").stdout)
    user.handoff(brief("Own"))
    assert "items: 4." in user.run("import", user.home / "export").stdout
    assert "Own step" in user.start("s2")


def test_an_export_is_read_in_batches_and_blocks_no_writer(user):
    handoff_at(user, "## Decisions\n" + "".join(f"- Number {n}\n" for n in range(450)), 0)
    ledger = ledger_of(user)
    with closing(ledger.database):
        lines = exchange.export(ledger)
        first = [next(lines), next(lines)]
        user.handoff("Decision: Meanwhile", "s2")
        assert len([*first, *lines]) == 1 + 451 + 2


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("Constraints", "No questions"),
        ("Constraints", "No new decisions"),
        ("Constraints", "Keine Fragen"),
        ("Constraints", "None of the ids may change"),
        ("Constraints", "None of the identifiers in the public API may change, whatever the reason is"),
        ("Constraints", "None given to the client may be cached"),
        ("Constraints", "None. Never push."),
        ("Constraints", "None (but never push)"),
        ("Verbatim", "nil"),
        ("Verbatim", "empty"),
    ],
)
def test_an_item_that_only_looks_like_none_is_kept(heading, text):
    assert [item["text"] for item in markdown.parse(f"## {heading}\n- {text}").items()] == [text]


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("Open questions", "No questions"),
        ("Constraints", "No new constraints"),
        ("Constraints", "None at this time."),
        ("Constraints", "None — the user set no constraints."),
        ("Decisions", "None (only read code so far)"),
        ("Decisions", "nil"),
        ("Verbatim", "None"),
    ],
)
def test_none_is_no_item(heading, text):
    assert markdown.parse(f"## {heading}\n- {text}").items() == []


@pytest.mark.launcher  # under coverage, the hook would run out of time
@pytest.mark.parametrize("count", [MAX_ITEMS + 1, 15 * MAX_ITEMS])
def test_a_compaction_brief_over_the_limit_is_kept_as_a_summary(user, count):
    items = "## Decisions\n" + "".join(f"- D{n}\n" for n in range(count))
    assert "plain summary" in user.hook("post-compact", trigger="manual", compact_summary=summary_with(items))
    (entry,) = user.json("log")
    assert entry["form"] == "summary" and items in entry["text"]
