"""What passes from one brief to the next, and from one session to another."""

import re
from contextlib import closing
from unittest import mock

import pytest

from cairn import hosts
from cairn.base.plumbing import journal
from cairn.core import resume as resuming
from tests.support.ledgers import handoff_at
from tests.support.transcripts import Rollout
from tests.support.user import BRIEF, CODE, summary_with

TAKEN_OVER = "This session has taken over the task"


def resume(user, session, **arguments):
    return user.tool("resume", {"session_id": session, **arguments})["text"]


def binding(user, session):
    return re.findall(r"constraint: (.*)", user.hook("pre-compact", session))


def rows(user):
    """Of the ledger, and of the journal of tasks."""
    joins = sum(len(path.read_text().split("\n")) for path in user.state.glob("projects/*.tasks"))
    return user.sql("SELECT count(*) FROM ledger_rows")[0][0] + joins


@pytest.mark.parametrize("way", ["tool", "command"])
def test_resume_adopts_the_task(user, way):
    first = user.handoff(BRIEF, "a")
    if way == "tool":
        assert TAKEN_OVER in resume(user, "b")
    else:
        assert TAKEN_OVER in user.run("resume", env={"CODEX_THREAD_ID": "b"}).stdout
    assert "Don't commit yet" in user.context("subagent-start", "b", agent_id="x")
    second = user.handoff("## Next steps\n- Ship", "b")
    assert user.json("get", first)["superseded_by"] == second and user.texts("next_step") == ["Ship"]
    text = resume(user, "c")
    assert all(kept in text for kept in ("Don't commit yet", CODE, "## Decisions\n", "Postgres"))
    assert binding(user, "c") == ["Don't commit yet", "Never edit migrations/ by hand"]


def test_what_the_adopter_lifts_is_lifted_for_the_first_session_too(user):
    user.handoff("## Constraints\n- Don't commit yet\n- Keep the API", "a")
    resume(user, "b")
    user.handoff(f"## Constraints\n- Use tabs\n## Discarded\n- [{user.entry('commit')['id']}] Allowed now", "b")
    resume(user, "a")
    assert sorted(binding(user, "a")) == ["Keep the API", "Use tabs"]


def test_a_parallel_session_keeps_what_an_adopter_lifts(user):
    for session in ("parallel", "a"):
        user.handoff(f"## Constraints\n- Don't commit yet\n## Next steps\n- Step {session}", session)
    resume(user, "b")
    user.handoff(f"## Discarded\n- [{user.entry('commit')['id']}] Allowed now", "b")
    assert (binding(user, "parallel"), binding(user, "b")) == (["Don't commit yet"], [])


def test_only_the_first_resume_of_anothers_current_brief_writes(user):
    old = user.handoff("## Constraints\n- Don't commit yet", "a")
    user.handoff("## Next steps\n- Ship", "a")
    before = rows(user)
    assert TAKEN_OVER not in user.run("resume").stdout + user.tool("resume")["text"] + resume(user, "a")
    assert "has not taken over" in resume(user, "b", id=old)
    assert (rows(user), binding(user, "b")) == (before, [])
    text = resume(user, "b")
    after = rows(user)
    assert resume(user, "b") == text and rows(user) == after > before


def test_resuming_another_brief_gives_up_the_first(user):
    briefs = [user.handoff(f"## Constraints\n- Rule {name}\n- Shared\n## Next steps\n- {name}", name) for name in "xy"]
    for brief in briefs:
        resume(user, "b", id=brief)
    assert sorted(binding(user, "b")) == ["Rule y", "Shared"]
    user.handoff("## Next steps\n- Ship", "b")
    assert user.texts("next_step") == ["x", "Ship"] and sorted(binding(user, "x")) == ["Rule x", "Shared"]


def test_resume_in_a_read_only_home_gives_the_brief_and_says_what_failed(user, monkeypatch):
    user.handoff(BRIEF, "a")
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setattr(journal, "append", mock.Mock(side_effect=OSError(30, "Read-only file system")))
    with closing(hosts.workspace(str(user.project), "b")) as workspace:
        text = resuming.resume(workspace, adopt=True)
    assert CODE in text and "could not record that this session takes over" in text and TAKEN_OVER not in text


def test_an_adopted_brief_comes_back_after_a_codex_compaction_as_possibly_done(user):
    user.handoff(BRIEF, "a")
    payload = Rollout(user).payload
    user.start("c1", **payload)
    resume(user, "c1")
    text = user.start("c1", "compact", **payload)
    assert "Don't commit yet" in text and "since outranks it" in text and "may be done)\n- Port the worker" in text


def test_an_adoption_survives_a_repair_and_goes_with_a_forgotten_session(user):
    user.handoff("## Constraints\n- Mind the zebra", "a")
    resume(user, "b")
    (user.state / "cairn.sqlite").unlink()
    assert binding(user, "b") == ["Mind the zebra"]
    user.run("forget", "--session", "a", "--yes")
    assert b"zebra" not in user.stored_bytes()


def test_values_and_dead_ends_last_as_long_as_their_chain(user):
    first = "## Verbatim\n- Bucket: `eu-7`\n- Port: `8080`\n- `TRIES=3`\n## Discarded\n- Redis\n- Polling\n"
    user.compact("s1", summary_with(first + "## Evidence\n- Seen"))
    second = "## Verbatim\n- Port: `9090`\n- `TRIES=5`\n## Decisions\n- Polling"
    text = user.compact("s1", summary_with(second))
    assert re.findall("^- .*", text, re.MULTILINE) == ["- Bucket: `eu-7`", "- Redis"]
    user.compact("s1", summary_with("## Next steps\n- Ship"))
    assert re.findall("`(.*)`", user.start("s2")) == ["9090", "TRIES=5", "eu-7"]
    assert (user.texts("discarded"), user.texts("evidence")) == (["Redis"], [])


def test_a_lifted_constraint_is_no_lasting_dead_end(user):
    user.handoff("## Constraints\n- Don't commit yet")
    user.handoff(f"## Discarded\n- [{user.entry('commit')['id']}]")
    assert user.compact("s1", summary_with("## Next steps\n- Ship")) == ""
    assert user.texts("discarded") == []


def test_earlier_values_get_their_share_newest_first(user):
    for number in range(40):
        handoff_at(user, f"## Verbatim\n- `value-{number}-{'x' * 60}`", 0)
    text = user.compact("s1", summary_with("## Next steps\n- Ship"))
    shown = [int(number) for number in re.findall(r"value-(\d+)", text)]
    assert shown == list(range(39, 26, -1)) and "27 × Verbatim" in text
    assert user.run("resume").stdout.count("value-") == 40


@pytest.mark.parametrize("author", ["s1", "another"])
def test_a_sessions_own_constraints_come_before_the_projects(user, author):
    user.handoff("## Constraints\n- Don't commit yet")
    rules = "".join(f"- [project] Rule {n}: {'keep to the layout of the services, ' * 3}\n" for n in range(15))
    user.handoff("## Constraints\n" + rules, author)
    texts = [
        user.hook("pre-compact"),
        user.context("subagent-start", agent_id="a"),
        user.start("s1", "compact"),
        user.run("resume", user.handoff("## Next steps\n- Ship")).stdout,
        user.clear("s1", "s2"),
    ]
    assert [re.search("commit yet|Rule", text)[0] for text in texts] == ["commit yet"] * 5


def test_a_handoff_names_the_standing_entry_that_a_new_one_resembles(user):
    handoff_at(user, "## Decisions\n- The retry cap is 3600 s\n- Queue jobs in Postgres", -3)
    old = user.entry("3600")["id"]
    brief = "## Decisions\n- Cap retries at 1800 s\n- Log jobs as JSON"
    (line,) = user.tool("handoff", {"brief": brief, "session_id": "s1"})["similar"]
    assert f'"Cap retries at 1800 s" resembles [{old}] "The retry cap is 3600 s" (3 days ago)' in line
    text = user.start("s1", "compact")
    assert "] Cap retries at 1800 s" in text and "] (3 days ago) The retry cap is 3600 s" in text
    again = user.run("handoff", "--session", "s1", stdin=brief.replace("- Cap", f"- [replaces {old}] Cap")).stdout
    assert "resembles" not in again and not any("3600" in text for text in user.texts("decision"))
    assert "resembles" in user.run("handoff", stdin="## Constraints\n- Cap retries at 60 s").stdout
