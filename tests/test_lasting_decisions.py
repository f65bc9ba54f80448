"""What a new session hears of other sessions' decisions."""

import json
import re
from contextlib import closing
from unittest import mock

import pytest

from cairn.brief import KINDS
from cairn.project import refs
from cairn.support import files
from tests import reftables
from tests.ledgers import handoff_at, ledger_of

LASTING = "Lasting decisions of this project"
OTHERS = "Decisions of other sessions"


def section(text, title):
    return text.partition(f"## {title}\n")[2].partition("\n\n")[0].removesuffix("\n</cairn-context>")


def day_of_work(day):
    decisions = "".join(
        f"- Task {day}: do backfill {n} in a separate PR\n  - Why: the review of the first one is long enough\n"
        for n in range(4)
    )
    return f"## Decisions\n{decisions}## Constraints\n- Don't push task {day}\n## Next steps\n- Finish task {day}"


def test_a_month_of_use_stays_small(user):
    handoff_at(user, "## Decisions\n- [project] Money is integer cents\n  - Why: floats drift", -30, "first")
    for day in range(20):
        handoff_at(user, day_of_work(day), day - 21, f"day{day}")
    text = user.start("new")
    assert len(text.encode()) <= 3000
    assert "[project] (30 days ago) Money is integer cents" in section(text, LASTING)
    assert text.index(LASTING) < text.index(OTHERS)
    assert len((section(text, LASTING) + section(text, OTHERS)).encode()) <= 1500
    days = [int(day) for day in re.findall(r"Task (\d+)", section(text, OTHERS))]
    assert days[:5] == [18, 18, 18, 18, 17] and days == sorted(days, reverse=True)
    assert f"Left out: {76 - len(days)} × {OTHERS}. See `cairn log`." in text
    assert "integer cents" in section(user.run("resume").stdout, LASTING)


@pytest.mark.parametrize(
    "brief",
    [
        "## Decisions\n- [project] Cents",
        "## Decisions\n- Cents [project]",
        "## Entscheidungen\n- **[Projekt]** Cents",
        "## Decisions\n- Cents\n  - Scope: project",
        json.dumps({**{bucket: [] for bucket in KINDS}, "decisions": [{"text": "Cents", "scope": "project"}]}),
    ],
)
def test_a_decision_is_tagged_like_a_constraint(user, brief):
    user.handoff(brief)
    assert (user.entry("Cents")["text"], user.entry("Cents")["scope"]) == ("Cents", "project")


def test_the_tag_is_asked_for_can_come_later_and_passes_to_a_replacement(user):
    assert "or decision with [project]" in user.hook("pre-compact")
    user.handoff("## Decisions\n- Cents")
    cents = user.entry("Cents")["id"]
    user.handoff(f"## Decisions\n- [{cents}] [project] Cents")
    user.handoff("## Next steps\n- Other work", "s2")
    assert section(user.start("a"), LASTING) == f"- [{cents}] [project] Cents"
    user.handoff(f"## Decisions\n- [replaces {cents}] Mills")
    user.handoff("## Next steps\n- More work", "s2")
    assert section(user.start("b"), LASTING) == f"- [{user.entry('Mills')['id']}] [project] Mills"


@pytest.mark.parametrize("writer", ["this version", "the release"])
def test_what_three_sessions_stated_lasts(user, request, writer):
    options = {"launcher": request.getfixturevalue("released")} if writer == "the release" else {}
    user.handoff("## Decisions\n- Thrice\n- Twice\n- Repeated\n- [project] Tagged\n- [project] Ended", "a", **options)
    user.handoff("## Decisions\n- Repeated\n## Next steps\n- Go on", "a", **options)
    user.handoff("## Decisions\n- Thrice\n- Twice", "b", **options)
    ended = next(entry["id"] for entry in user.json("log", **options) if entry["text"] in ("Ended", "[project] Ended"))
    user.handoff(f"## Decisions\n- Thrice\n## Discarded\n- [{ended}] Given up", "c", **options)
    user.handoff("## Next steps\n- Other work", "d", **options)
    version = user.sql("PRAGMA user_version")
    assert re.findall(r"[A-Z]\w+", section(user.start("new"), LASTING)) == ["Tagged", "Thrice"]
    assert user.sql("PRAGMA user_version") == version


def test_one_task_that_passes_through_three_sessions_makes_nothing_last(user):
    for session in "abc":
        user.tool("resume", {"session_id": session})
        user.handoff(f"## Decisions\n- Backfill later\n## Next steps\n- Step {session}", session)
    user.handoff("## Next steps\n- Other work", "d")
    text = user.start("new")
    assert LASTING not in text and "Backfill later" in section(text, OTHERS)


def test_finding_them_takes_no_more_steps_among_many_decisions(user):
    def steps():
        counted = []
        with closing((ledger := ledger_of(user)).database):
            ledger.database._connect().set_progress_handler(lambda: counted.append(1), 1)
            assert [entry.text for entry in ledger.lasting_decisions(10)] == ["Tagged", "Thrice"]
        return len(counted)

    for session in "abc":
        handoff_at(user, "## Decisions\n- Thrice\n- [project] Tagged", 0, session)
    among_few = steps()
    for session in "dde":
        handoff_at(user, "## Decisions\n" + "".join(f"- Number {n}\n" for n in range(300)), 0, session)
    assert steps() < among_few + 100


def test_the_releases_ledger_gives_them_in_a_read_only_home_and_as_it_writes_on(user, released, monkeypatch):
    def lasting():
        with closing((ledger := ledger_of(user)).database):
            return [entry.text for entry in ledger.lasting_decisions(10)]

    for session in "abc":
        user.handoff("## Decisions\n- Early", session, launcher=released)
    with monkeypatch.context() as patch:
        patch.setattr(files.Lock, "__enter__", mock.Mock(side_effect=OSError(30, "Read-only file system")))
        assert lasting() == ["Early"]
    assert lasting() == ["Early"]
    for session in "abc":
        user.handoff("## Decisions\n- Late", session, launcher=released)
    assert lasting() == ["Late", "Early"]


@pytest.mark.parametrize("packed", [False, True])
def test_a_deleted_branchs_decisions_come_last(user, packed):
    for branch in ("team/alive", "team/gone"):
        user.git("checkout", "-qb", branch)
        user.handoff(f"## Decisions\n- Made on {branch}", branch[5:])
    user.git("checkout", "-q", "main")
    user.git("tag", "team/gone")
    user.git("branch", "-D", "team/gone")
    if packed:
        user.git("pack-refs", "--all")
    for text in (user.start("new"), user.handoff("## Next steps\n- Other work") and user.run("resume").stdout):
        assert re.findall(r"\] (.*)", section(text, OTHERS)) == [
            "(branch team/alive) Made on team/alive",
            "(branch team/gone, which no longer exists) Made on team/gone",
        ]


def test_branches_are_looked_up_in_reftables(user):
    git_dir = user.project / ".git"
    reftables.add_table(git_dir, {"HEAD": "refs/heads/main", "refs/heads/a": None, "refs/heads/b": None})
    newest = reftables.add_table(git_dir, {"refs/heads/c": None})
    assert refs.missing_branches(str(git_dir), {"a", "b", "c", "d"}) == {"d"}
    header = newest.read_bytes()[:24]
    first = header + b"r" + b"".join(reftables.block([(b"refs/heads/a", 0, b"\0")], 24))
    second = b"r" + b"".join(reftables.block([(b"refs/heads/d", reftables.COMMIT, bytes(21))], 0))
    for padding in (0, 4096):  # `a` is deleted, and `d` stands in a second block
        newest.write_bytes(first.ljust(padding, b"\0") + second + header)
        assert refs.missing_branches(str(git_dir), {"a", "b", "c", "d"}) == {"a", "c"}
