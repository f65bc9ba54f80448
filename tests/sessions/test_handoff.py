import json
import stat

import pytest

from cairn.base.brief import KINDS
from tests.support.user import BRIEF, CODE, TOKEN, summary_with

EMPTY = {bucket: [] for bucket in KINDS}
YAML = "".join(f"{bucket}: []\n" for bucket in KINDS if bucket != "verbatim")


def test_handoff_log_get_resume_archive(user):
    brief = user.handoff(BRIEF)
    assert [entry["kind"] for entry in user.json("log")] == [
        *("brief", "decision", "constraint", "constraint", "verbatim", "next_step")
    ]
    decision = user.entry("Postgres")
    assert user.json("get", decision["id"][:5])["why"] == "Redis lost jobs on failover"
    assert (decision["branch"], decision["session"], decision["brief"]) == ("main", "s1", brief)
    assert CODE in user.run("resume").stdout
    user.run("archive", decision["id"])
    assert "Postgres" not in user.run("resume").stdout + user.start("s2")
    assert user.entry("Postgres")["status"] == "archived"
    assert stat.S_IMODE((user.state / "cairn.sqlite").stat().st_mode) == 0o600
    assert user.sql("PRAGMA journal_mode") == [("delete",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["b.JSON", "b.yml", "-"])
def test_json_and_yaml_as_people_save_them(user, encoding, name):
    values = ["0755", "no", "1.10", "Größe"]
    text = (
        json.dumps({**EMPTY, "verbatim": values}, indent=1)
        if "JSON" in name
        else f"{YAML}verbatim: [{', '.join(values)}]\n"
    )
    data = ("\n" + text).replace("\n", "\r\n").encode(encoding)
    (user.project / name).write_bytes(data)
    user.run("handoff", name, stdin=data)
    assert user.texts("verbatim") == values


@pytest.mark.parametrize(
    ("brief", "complaint"),
    [
        (json.dumps({"decisions": []}), "'evidence' is a required"),
        (json.dumps({**EMPTY, "decisions": ["ok", {"why": "x"}]}), "decisions, item 2: 'text' is a required"),
        (json.dumps({**EMPTY, "constraints": [" "]}), "constraints, item 1: the text is empty"),
        ("## Decisions\n- A\n  - Status: maybe", "decisions, item 1, status"),
        ("## Decisions\n- A\n- [replaces abcdef12] B", "decisions, item 2: there is no entry abcdef12"),
        ('{"decisions": [', "not valid JSON"),
        (YAML + "verbatim: [a", "not valid YAML"),
        ("Only prose.", "needs at least one of the headings"),
        ("\n", "empty"),
        (b"## Decisions\n- Gr\xf6\xdfe", "Save it as UTF-8"),
        pytest.param("x" * (5 << 20), "the limit is 4 MB", id="size"),
        pytest.param("[" * 100_000, "levels of nesting", id="deep JSON"),
        pytest.param(YAML + "verbatim: " + "[" * 100_000, "nesting", id="deep YAML"),
        pytest.param(
            YAML + "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 99}x]\n" for n in range(1, 7)),
            "too large",
            id="alias bomb",
        ),
    ],
)
def test_an_invalid_brief_is_refused_and_stores_nothing(user, brief, complaint):
    assert complaint in user.run("handoff", stdin=brief, code=1).stderr
    assert user.json("log", "--all") == []


@pytest.mark.launcher
def test_without_the_packages_markdown_waits_for_validation(user, bare_python):
    bare = {"PATH": str(bare_python)}
    assert user.json("handoff", stdin=BRIEF, env=bare)["validation"] == "unvalidated"
    assert "cairn install" in user.run("handoff", stdin=json.dumps(EMPTY), env=bare, code=1).stderr
    (user.state / "python").unlink()
    user.handoff("## Decisions\n- Another", "s2")
    assert [entry["validation"] for entry in user.json("log") if entry["kind"] == "brief"] == ["valid", "valid"]


def test_restating_superseding_and_ending_only_append(user):
    first = user.handoff(BRIEF)
    before = user.sql("SELECT * FROM ledger_rows")
    queue, commit, rule = (user.entry(text)["id"] for text in ("Postgres", "commit", "migrations"))
    user.handoff(
        f"## Decisions\n- [replaces {queue}] Use SQS\n## Constraints\n- [{rule}] Hands off migrations\n"
        f"## Discarded\n- [{commit}]"
    )
    assert (user.texts("decision"), user.texts("constraint")) == (["Use SQS"], ["Never edit migrations/ by hand"])
    assert user.texts("next_step") == []
    assert [user.json("get", name)["status"] for name in (first, queue, commit)] == [
        "superseded",
        "superseded",
        "ended",
    ]
    assert user.sql("SELECT * FROM ledger_rows")[: len(before)] == before
    assert "Port the worker" in user.run("resume", first).stdout


def test_the_same_text_again_adds_nothing(user):
    assert user.handoff(BRIEF) == user.handoff(BRIEF)
    user.handoff(BRIEF.replace("Postgres", "Postgres."), "s2")
    assert [entry["kind"] for entry in user.json("log", "--all")].count("brief") == 2
    assert len(user.json("log", "--all")) == 7


def test_a_restatement_can_accept_a_proposal(user):
    user.handoff("## Decisions\n- Cap retries\n  - Status: proposed")
    user.handoff(f"## Decisions\n- [{user.entry('Cap')['id']}] Cap them\n  - Status: accepted")
    assert user.entry("Cap retries")["status"] == "accepted"


def test_an_imperfect_compaction_brief_is_kept(unlucky):
    unlucky.compact("s1", summary_with("## Decisions\n- [replaces abcdef12] A\n  - Status: maybe"))
    brief, decision = unlucky.json("log")
    assert (brief["validation"], decision["text"], decision["status"]) == ("invalid", "A", "accepted")


def test_secrets_reach_no_file(unlucky):
    unlucky.handoff(json.dumps({**EMPTY, "evidence": [{"claim": "c", "quote": TOKEN}]}))
    unlucky.hook("subagent-stop", agent_type="", agent_id="a", last_assistant_message=f"<summary>{TOKEN}</summary>")
    unlucky.hook("post-compact", "s2", compact_summary=summary_with(f"## Verbatim\n- `{TOKEN}`"))
    unlucky.run("hook", TOKEN, stdin="{}")
    assert unlucky.texts("verbatim") == ["[redacted: github-token]"]
    assert TOKEN.encode() not in unlucky.stored_bytes()


def test_stored_text_cannot_drive_the_terminal(user):
    user.handoff("## Decisions\n- a\x1b]0;title\x07b'); DROP TABLE ledger_rows; --")
    for command in ("log", "resume"):
        assert "a\\x1b]0;title\\x07b'); DROP" in user.run(command).stdout


def test_settings(user):
    user.run("config", "set", "window", "100000")
    user.run("config", "set", "window", "50000", "--project")
    assert user.run("config", "get", "window").stdout == "50000\n"
    assert user.run("config", "get", "window", cwd=user.repository("other")).stdout == "100000\n"
    assert user.run("config", "get", "window", env={"CAIRN_WINDOW": "7000"}).stdout == "7000\n"
    user.run("config", "unset", "window", "--project")
    assert "window = 100000" in user.run("config").stdout
    assert "500 to 9000" in user.run("config", "set", "injection_bytes", "20000", code=1).stderr
    assert "no setting 'colour'" in user.run("config", "get", "colour", code=1).stderr
    user.run("config", "set", "window", code=2)
    (user.state / "config.json").write_text("{broken")
    assert "not valid JSON" in user.run("config", "set", "nudge", "on", code=1).stderr
    assert (user.state / "config.json").read_text() == "{broken"


def test_a_pasted_json_brief_in_other_letter_case(user):
    document = {**{key.title(): [] for key in KINDS}, "Constraints": [{"Text": "No ORM", "scope": " PROJECT"}]}
    user.handoff(f"```json\n{json.dumps(document)}\n```\n")
    assert user.entry("No ORM")["scope"] == "project"


def test_a_reason_can_be_corrected(user):
    user.handoff("Decision: Use A\nWhy: wrong")
    user.handoff(f"Decision: [replaces {user.entry('Use A')['id']}] Use A\nWhy: right")
    assert [entry["why"] for entry in user.json("log") if entry["kind"] == "decision"] == ["right"]
