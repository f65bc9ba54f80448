"""What a release stored must open in every later one. Never change a sample: add a folder for a new format."""

import json
import shutil

import pytest

from cairn.base.plumbing.text import digest
from tests.support.transcripts import Transcript
from tests.support.user import CODE, ROOT

SAMPLES = ROOT / "tests" / "formats"


@pytest.fixture
def upgraded(user):
    """A user with the home of sample 2, which was /home/dev. Only the files that say where things are now are adapted.

    The session `first` stated a rule, used one allowance, and was cleared into `cleared`, which has an unused one.
    `adopter` resumed the brief of `author`. `worker` has just compacted. `erased` and `off` are withheld.
    """
    sample, transcripts = SAMPLES / "2", user.transcript_path("any").parent
    shutil.copytree(sample / "home", user.state)
    shutil.copytree(sample / "transcripts", transcripts)
    (user.project / ".cairn").mkdir()
    shutil.copyfile(sample / "events.jsonl", user.project / ".cairn" / "events.jsonl")
    for path in [path for pattern in ("projects/*", "sessions/*", "pending/*/*") for path in user.state.glob(pattern)]:
        text = path.read_text().replace("/home/dev/.claude/projects/-home-dev-project", str(transcripts))
        path.write_text(text.replace("/home/dev/project", str(user.project)))
    (record,) = user.state.glob("projects/*.json")
    record.rename(record.with_name(f"{digest(str(user.project / '.git'))}.json"))
    return user


def rules(user):
    return {rule["text"]: rule for rule in user.json("rule", "list")}


def holds_the_frozen_log(user, frozen):
    """A later version may say more of an entry, never less."""
    now = {entry["id"]: entry for entry in user.json("log", "--all")}
    return all(
        entry.items() <= now[entry["id"]].items() for entry in json.loads((frozen / "expected-log.json").read_text())
    )


def test_a_whole_home_of_format_1_opens(user):
    frozen = SAMPLES / "1"
    project = json.loads((frozen / "project.json").read_text())["id"]
    places = {
        "cairn.sqlite": user.state / "cairn.sqlite",
        "config.json": user.state / "config.json",
        "project.json": user.state / "projects" / f"{digest(str(user.project / '.git'))}.json",
        "history.sqlite": user.state / "history" / f"{project}.sqlite",
        "pending.json": user.state / "pending" / project / "1.json",
        "events.jsonl": user.project / ".cairn" / "events.jsonl",
    }
    for name, place in places.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(frozen / name, place)
    (user.project / "a.py").write_text("zero\none\ntwo\n")
    assert holds_the_frozen_log(user, frozen) and "Waited in a file" in user.texts("decision")
    assert "Keep the API" in user.start("s2", "compact") and CODE in user.texts("verbatim")
    assert user.run("config", "get", "window").stdout == "150000\n"
    assert [(hit["title"], hit["stale"]) for hit in user.json("search", "anchored gone")] == [("Anchored", False)]
    assert user.found("vendor") == ["Never touch vendor/."]
    restored = [fact["text"] for fact in user.json("audit")[0]["facts"] if fact["fate"] == "restored"]
    assert restored == ["Never touch vendor/.", "a.py", "make test"]


def test_a_whole_home_of_format_2_opens(upgraded):
    user = upgraded
    assert holds_the_frozen_log(user, SAMPLES / "2")
    assert sorted(user.texts("decision")) == ["Queue all jobs in Postgres", "Waited in a file"]
    assert user.texts("open_question") == [] and user.entry("Is Redis still needed?")
    assert user.run("config", "get", "window").stdout == "150000\n"
    assert user.found("staging") == ["Deploys need the VPN"] and user.found("parser vendor")
    assert "Don't commit yet" in user.context("subagent-start", "adopter", agent_id="a")
    assert "Don't commit yet" not in user.context("subagent-start", "worker", agent_id="a")
    state = user.start("worker", "compact")
    assert all(part in state for part in ("plan\n- Parser", "Cover the grammar", "make test", "a.py")), state
    assert "Write the lexer first" in user.run("get", "h7").stdout


@pytest.mark.parametrize("lost", ["cairn.sqlite", "cairn.sqlite.copy.jsonl"])
def test_either_copy_of_the_ledger_is_enough(upgraded, lost):
    (upgraded.state / lost).unlink()
    assert holds_the_frozen_log(upgraded, SAMPLES / "2") and upgraded.denial("git push", "cleared")
    assert lost in upgraded.errors()
    (upgraded.state / "errors.log").unlink()


def test_stored_guards_stop_their_calls_and_go_on_counting(upgraded):
    def stops():
        return [rules(upgraded)[text]["stops"] for text in ("Do not push", "Keep the schema")]

    assert stops() == [2, 1]
    assert all("Do not push" in upgraded.denial("git push", session) for session in ("first", "cleared"))
    assert "Keep the schema" in upgraded.denial("rm db/a", "new") and not upgraded.denial("git push", "new")
    assert stops() == [4, 2]


def test_an_unused_allowance_lets_one_call_of_its_session_pass(upgraded):
    assert rules(upgraded)["No tags"]["allowed"]
    stopped = [bool(upgraded.denial("git tag v1", session)) for session in ("new", "cleared", "cleared")]
    assert stopped == [True, False, True]


def test_a_used_message_stays_used(upgraded):
    def allow(quote):
        given = {"action": "allow", "id": rules(upgraded)["Do not push"]["id"], "quote": quote}
        return upgraded.tool("rule", {**given, "session_id": "first"})

    assert "one call already" in allow("Push this one commit.") and upgraded.denial("git push", "first")
    Transcript(upgraded, "first").typed("Now push the next one.")
    assert allow("Now push the next one.")["allowed"] and not upgraded.denial("git push", "first")


def test_what_waited_for_a_session_reaches_it(upgraded):
    reply = json.loads(upgraded.hook("prompt", "worker"))
    assert "61af0 → 9fceb02d" in reply["hookSpecificOutput"]["additionalContext"]
    assert "Leave vendor/ alone" in reply["systemMessage"]


def test_what_was_withheld_stays_out(upgraded):
    for session in ("erased", "off"):
        upgraded.start(session, "resume")
        Transcript(upgraded, session).typed(f"The otter came later, in {session}.")
        upgraded.hook("stop", session)
    upgraded.run("import")
    assert len(upgraded.found("otter")) == 2
    assert b"walrus" not in upgraded.stored_bytes() and b"narwhal" not in upgraded.stored_bytes()


@pytest.mark.parametrize("frozen", sorted(SAMPLES.iterdir()), ids=lambda folder: folder.name)
def test_an_export_opens(user, frozen):
    user.run("import", frozen / "export.jsonl")
    assert holds_the_frozen_log(user, frozen)


@pytest.fixture
def clone(user):
    """Of the project of sample 3, which was /home/dev/app."""
    user.git("remote", "add", "origin", "https://example.com/acme/app.git")
    user.env["GIT_COMMITTER_DATE"] = "2026-01-01T00:00:00Z"  # a branch that was made anew would end the task
    user.git("checkout", "-q", "-b", "queue")
    return user


def has_the_work_of_sample_3(user):
    """`first` was cleared into `second`, which a limit cut off. `finished` is done, and `erased` was forgotten."""
    assert [(task["title"], task["state"]) for task in user.json("task", "list")] == [("The job queue", "cut off")]
    assert all(part in user.run("resume").stdout for part in ("Half of it is ported.", "Queue jobs in Postgres"))
    user.start("new")
    stopped = {"git push": "No git push yet", "git commit": "make check", "gh pr create": "as drafts"}
    assert all(words in user.denial(command, "new") for command, words in stopped.items())
    assert not user.denial("git tag v1", "finished") and rules(user)["Ask before merging"]["mode"] == "ask"


def test_a_whole_home_of_format_3_opens(clone):
    sample, transcripts = SAMPLES / "3", clone.transcript_path("any").parent
    shutil.copytree(sample / "home", clone.state)
    shutil.copytree(sample / "transcripts", transcripts)
    shutil.copyfile(sample / "cairn-id", clone.project / ".git" / "cairn-id")
    (clone.project / ".cairn").mkdir()
    shutil.copyfile(sample / "events.jsonl", clone.project / ".cairn" / "events.jsonl")
    assert holds_the_frozen_log(clone, sample) and rules(clone)["No git push yet"]["stops"] == 1
    has_the_work_of_sample_3(clone)
    assert clone.found("settings page") and clone.found("commit", "--source", "memory")
    clone.run("import")
    assert b"walrus" not in clone.stored_bytes()


def test_a_sync_folder_of_format_3_opens(clone):
    folder = shutil.copytree(SAMPLES / "3" / "synced", clone.home / "synced")
    clone.run("sync", env={"CAIRN_SYNC_FOLDER": folder})
    has_the_work_of_sample_3(clone)


def test_an_export_of_personal_rules_opens(user):
    user.run("import", "--personal", SAMPLES / "3" / "personal.jsonl")
    assert rules(user)["Open pull requests as drafts"]["scope"] == "personal"


def test_a_projects_first_id_is_still_made_the_same_way():
    assert digest("/home/dev/project/.git") == "70c28366859886be"
