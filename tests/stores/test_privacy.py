"""What is forgotten is in no byte, what was never to be recorded is not, and nothing of the user's is deleted."""

import json
import time

import pytest

from cairn.base import paths
from cairn.cli import main
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, ROOT, summary_with

MARKER = "zebraquux"


def plant_everywhere(user):
    """Session s1 says the marker through every way in."""
    user.start("s1")
    transcript = Transcript(user).typed(f"Typed {MARKER}").said(MARKER).ran(f"make {MARKER}", f"error: {MARKER}", 1)
    transcript.edited(MARKER).queue("enqueue", f"Waiting {MARKER}").notified("a1", "completed", result=MARKER)
    transcript.used("ExitPlanMode", {"plan": MARKER}).used("TaskCreate", {"subject": MARKER}, "Task #1 created")
    transcript.subagent("a2").edited(f"sub-{MARKER}")
    user.hook("tool", agent_id="a3", tool_name="Write", tool_input={"file_path": f"/{MARKER}"})
    user.compact("s1", summary_with(f"## Decisions\n- Use {MARKER}\n## Verbatim\n- `{MARKER}`"))
    user.handoff(f"## Constraints\n- [project] Never {MARKER}\n## Decisions\n- [replaces {user.entry(MARKER)['id']}] {MARKER} 2")  # fmt: skip
    Transcript(user, "s2").typed("Other work")
    assert MARKER in user.compact("s2", "")
    user.hook("pre-compact")
    user.hook("subagent-stop", agent_id="a", agent_type="", last_assistant_message=summary_with(MARKER))
    for command in (["import"], ["search", MARKER], ["audit"]):
        user.run(*command)
    user.run("view", env={"BROWSER": "true"})
    project = next((user.state / "history").glob("*.sqlite")).stem
    waiting = json.dumps({"summary": MARKER, "origin": {"session": "s1"}})
    leftovers = {
        f"pending/{project}/1.json": waiting,
        f"pending/{project}/2.json.0123abcd.tmp": waiting,
        "sessions/0123456789abcdef.json.0123abcd.tmp": MARKER,
        "errors.log": f"2026-01-05T10:00:00.000Z stop: {MARKER}\n",
    }
    for name, content in leftovers.items():
        (user.state / name).parent.mkdir(parents=True, exist_ok=True)
        (user.state / name).write_text(content)
    return transcript


def is_stored(user):
    return MARKER.encode() in user.stored_bytes().lower()


@pytest.mark.parametrize("scope", [["--session", "s1"], []])
def test_a_marker_from_every_way_in_is_gone_from_every_byte(user, scope):
    plant_everywhere(user)
    user.run("forget", *scope, "--yes")
    assert not is_stored(user)
    for command in (["import"], ["audit"], ["search", "make"], ["resume"]):
        user.run(*command)
    user.hook("stop")
    assert not is_stored(user)


def test_purging_leaves_nothing_of_cairns(user):
    user.run("install")
    plant_everywhere(user)
    user.run("config", "set", "window", "9")
    user.hook("stop", "off", env={"CAIRN_OFF": "1"})
    user.run("uninstall", "--purge", "--yes")
    assert not user.state.exists()


def test_the_privacy_page_names_every_place():
    page = (ROOT / "docs" / "privacy.md").read_text("utf-8")
    tops = {"".join(place.template.partition("/")[:2]) for place in paths.PLACES}
    assert [top for top in tops if f"`{top}`" not in page] == []


@pytest.mark.parametrize("flags", [[], ["--purge", "--yes"]])
def test_the_users_own_files_in_cairn_home_stay(unlucky, flags):
    user = unlucky
    names = [
        *("python/tool.py", "plugin/mine.js", "projects/app/main.py", "projects/list.json", "sessions/notes.json"),
        *("history/2025.sqlite", "index/index.html", "pending/todo/a.json", "hosts/prod.json", "bin/tool", "root"),
        *("runtime/node/x", "bytecode/a.pyc", "tabs/song", "errors.log", "models.json", "config.json"),
    ]
    mine = {user.state / name: '{"mine": true}' for name in names}
    for path, content in mine.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    user.run("install")
    user.start("s1")
    user.handoff(BRIEF)
    Transcript(user).typed("Go")
    for command in (["stop"], ["import"], ["forget", "--yes"]):
        user.run(*command)
    user.hook("session-end")
    assert "Saved the task" in user.run("handoff", stdin=BRIEF, launcher=user.state / "bin" / "cairn").stdout
    user.run("uninstall", *flags)
    assert {path: path.read_text() for path in mine} == mine
    if flags:
        assert {path for path in user.state.rglob("*") if path.is_file()} == set(mine)


def test_forgetting_after_a_relink(user):
    user.handoff(BRIEF, "s0")
    user.project, old = user.project.rename(user.home / "moved"), user.project
    plant_everywhere(user)
    Transcript(user, "s3").typed(f"Erased before {MARKER}")
    user.run("forget", "--session", "s3", "--yes")
    user.run("doctor", "--relink", old)
    user.run("forget", "--session", "s1", "--yes")
    user.run("import")
    assert not is_stored(user) and "Queue jobs in Postgres" in user.texts("decision")


@pytest.mark.parametrize("change", ["cut short", "first line gone", "written anew"])
def test_a_forgotten_transcript_that_shrinks_stays_forgotten(user, change):
    transcript = Transcript(user).typed(*(f"{MARKER} {number} {'x' * 500}" for number in range(4)))
    user.hook("stop")
    user.run("forget", "--session", "s1", "--yes")
    rows = transcript.path.read_text().splitlines(True)
    kept = {"cut short": rows[:2], "first line gone": rows[1:], "written anew": [json.dumps(json.loads(rows[0])) + "\n"]}  # fmt: skip
    transcript.path.write_text("".join(kept[change]))
    if change == "written anew":
        user.hook("stop")
    transcript.typed("Afterwards")
    user.hook("stop")
    user.run("import")
    assert user.found("afterwards") == ["Afterwards"] and not is_stored(user)


@pytest.mark.parametrize("last_hook", ["stop", "prompt"])
@pytest.mark.parametrize("switch", ["variable", "setting"])
def test_turns_while_cairn_was_off_are_never_recorded(user, switch, last_hook):
    off = {"env": {"CAIRN_OFF": "1"}} if switch == "variable" else {}
    user.start("s1")
    transcript, rollout = Transcript(user).typed("Before"), Rollout(user)
    user.hook("stop")
    if switch == "setting":
        user.run("config", "set", "enabled", "false", "--project")
    for log, payload in ((transcript, {}), (rollout, {"session": "c1", **rollout.payload})):
        user.hook("prompt", **payload, **off)
        log.typed(MARKER)
        user.hook(last_hook, **payload, **off)
        log.typed(f"Written late {MARKER}").compacted()
    transcript.subagent("a1").edited(MARKER)
    user.run("config", "unset", "enabled", "--project")
    for command in (["audit"], ["import"], ["import", transcript.path], ["search", "x"]):
        user.run(*command)
    user.start("s1", "resume")
    transcript.typed("Afterwards")
    user.hook("stop")
    assert [event.text for event in user.events("user")] == ["Before", "Afterwards"] and not is_stored(user)


@pytest.mark.parametrize(
    ("content", "is_told"),
    [
        ('{"retention_days": 3650,}', True),
        ('{"retention_days": "ten years"}', True),
        ('{"retention_days": 3650.0}', False),
        ('\ufeff{"Retention-Days": 3650}\r\n', False),
    ],
)
def test_an_unreadable_setting_prunes_nothing(unlucky, content, is_told):
    transcript = Transcript(unlucky).typed("Ancient")
    unlucky.hook("stop")
    unlucky.sql("UPDATE events SET read = read - 200 * 86400", next((unlucky.state / "history").glob("*.sqlite")))
    (unlucky.state / "config.json").write_text(content)
    transcript.typed("Fresh")
    unlucky.hook("session-end")
    notice = json.loads(unlucky.hook("session-start", "s2", source="startup") or "{}").get("systemMessage", "")
    assert ("Cairn: " in notice) == is_told
    assert unlucky.events("user")[0].text == "Ancient"


@pytest.mark.parametrize("where", ["config", "value", "project"])
def test_a_damaged_off_switch_stays_off_and_says_so(unlucky, where):
    unlucky.run("config", "set", "enabled", "false", *(["--project"] if where == "project" else []))
    path = next(unlucky.state.glob("projects/*.settings.json" if where == "project" else "config.json"))
    path.write_text('{"enabled": "nope"}' if where == "value" else path.read_text().replace("}", ",}"))
    assert "Cairn is off until" in unlucky.hook("session-start", source="startup")
    Transcript(unlucky).typed(MARKER)
    unlucky.compact("s1", summary_with(f"Decision: {MARKER}"))
    assert not is_stored(unlucky)


def test_a_wrong_clock_prunes_nothing_but_time_that_really_passes_does(user, monkeypatch):
    user.run("config", "set", "retention_days", "90")
    transcript, start = Transcript(user).typed("First"), time.time()
    user.hook("stop")
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.chdir(user.project)

    def kept_on(day):
        monkeypatch.setattr(time, "time", lambda: start + day * 86400)
        main(["search", "first"])
        return [event.text for event in user.events("user")]

    assert kept_on(100) == kept_on(100.5) == kept_on(1) == ["First"]
    transcript.typed("Read in 1970")
    assert kept_on(-20_000) == kept_on(2) == kept_on(5) == kept_on(105) == ["First", "Read in 1970"]
    assert kept_on(106.5) == []


def test_a_misspelt_setting_is_reported(user):
    user.run("config", "set", "window", "9")
    (user.state / "config.json").write_text('{"retentionDays": 30}')
    assert "no setting 'retentiondays'" in user.hook("session-start", source="startup")
    assert "Did you mean retention_days?" in user.run("config", code=1).stderr + user.run("doctor", code=1).stdout
