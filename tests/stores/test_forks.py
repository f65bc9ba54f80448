"""A fork's copies of its parent's records: counted once, and withheld where the parent's are."""

import json
import time
import uuid

import pytest

from tests.support.copilot_events import Events
from tests.support.opencode_store import Store, text
from tests.support.transcripts import Rollout, Transcript

SECRET = "The zebra merger is on Friday"


class Claude:
    def __init__(self, user):
        self.user = user
        self.logs = {"old": Transcript(user, "old")}

    def say(self, session, words):
        self.logs[session].typed(words).said(f"Noted: {words}")

    def fork(self):
        self.logs["new"] = self.logs["old"].fork("new")

    def hook(self, event, session, **fields):
        return self.user.hook(event, session, transcript_path=str(self.logs[session].path), **fields)


class Codex(Claude):
    """Only the older format copies, and it gives the copies a new time."""

    def __init__(self, user):
        self.user = user
        self.logs = {"old": Rollout(user, "old")}

    def say(self, session, words):
        turn = f"{'a' if session == 'old' else 'z'}{uuid.uuid4()}"  # ids are in the order of time
        log = self.logs[session].event("task_started", turn_id=turn)
        log.event("user_message", message=words).event("agent_message", message=f"Noted: {words}")

    def fork(self):
        self.logs["new"] = Rollout(self.user, "new", forked_from_id="old")
        for record in self.logs["old"].records():
            self.logs["new"].write({**record, "timestamp": "2026-01-06T10:00:00.000Z"})


class Copilot:
    def __init__(self, user):
        self.logs = {"old": Events(user, "old")}

    def say(self, session, words):
        self.logs[session].add("user.message", content=words).add("assistant.message", content=f"Noted: {words}")

    def fork(self):
        self.logs["new"] = self.logs["old"].fork("new")

    def hook(self, event, session, **fields):
        return self.logs[session].hook(event, **fields)


class OpenCode:
    def __init__(self, user):
        self.store = Store(user)
        self.store.session("old")
        self.said = []

    def say(self, session, words):
        now = int(time.time() * 1000)
        request = ({"role": "user", "time": {"created": now}}, text(words))
        reply = ({"role": "assistant", "time": {"created": now, "completed": now + 200}}, text(f"Noted: {words}"))
        for message in (request, reply):
            self.said.append(message)
            self.store.message(*message, session=session)

    def fork(self):
        time.sleep(0.2)  # until the last reply is complete
        self.store.session("new")
        for message in self.said:
            self.store.message(*message, session="new")

    def hook(self, event, session, **fields):
        return self.store.hook(event, session, **fields)


@pytest.fixture(params=[Claude, Codex, Copilot, OpenCode])
def host(request, user):
    return request.param(user)


def turn(host, session, words):
    host.hook("prompt", session, prompt="")
    host.say(session, words)
    host.hook("stop", session)


def read_fork(user, host, way):
    host.say("new", "Rename the walrus table")
    if way == "hooks":
        host.hook("session-start", "new", source="fork")
        host.hook("stop", "new")
    else:
        user.run("import")


def has_only_the_forks_own_words(user):
    assert "Rename the walrus table" in user.found("walrus") and not user.errors()
    return b"zebra" not in user.stored_bytes().lower()


@pytest.mark.parametrize("way", ["hooks", "import"])
@pytest.mark.parametrize("forgotten", ["before the fork", "before it is read", "after it is read"])
def test_a_forgotten_session_does_not_live_on_in_its_fork(user, host, way, forgotten):
    turn(host, "old", SECRET)
    steps = [host.fork, lambda: read_fork(user, host, way)]
    place = ["before the fork", "before it is read", "after it is read"].index(forgotten)
    steps.insert(place, lambda: user.run("forget", "--session", "old", "--yes"))
    for step in steps:
        step()
    user.run("import")
    assert has_only_the_forks_own_words(user)


@pytest.mark.parametrize("way", ["hooks", "import"])
@pytest.mark.parametrize("went_on", [True, False])
def test_what_was_said_while_off_stays_out_of_a_fork(user, host, way, went_on):
    turn(host, "old", "Feed the otters")
    user.run("config", "set", "enabled", "false")
    turn(host, "old", SECRET)
    user.run("config", "set", "enabled", "true")
    if went_on:
        turn(host, "old", "Go on")
    host.fork()
    read_fork(user, host, way)
    assert has_only_the_forks_own_words(user)
    assert [message.text for message in user.events("user")].count("Feed the otters") == 2


def test_what_was_said_while_history_was_off_comes_only_by_an_import(user, host):
    user.run("config", "set", "history", "false")
    turn(host, "old", SECRET)
    user.run("config", "set", "history", "true")
    host.fork()
    read_fork(user, host, "hooks")
    assert has_only_the_forks_own_words(user)
    user.run("import")
    assert SECRET in user.found("zebra")


def test_copies_are_marked_and_found_once(user, host):
    turn(host, "old", SECRET)
    host.fork()
    read_fork(user, host, "hooks")
    first, copy, own = user.events("user")
    assert (first.original, copy.original, own.original) == (0, first.seq, 0)
    assert user.found("zebra").count(SECRET) == 1


@pytest.mark.parametrize("is_read", [True, False])
def test_forgetting_a_fork_leaves_its_parent_whole(user, host, is_read):
    host.say("old", SECRET)
    if is_read:
        host.hook("stop", "old")
    host.fork()
    read_fork(user, host, "hooks")
    user.run("forget", "--session", "new", "--yes")
    user.run("import")
    assert SECRET in user.found("zebra") and b"walrus" not in user.stored_bytes()


def test_what_a_fork_was_given_goes_with_its_parent_whose_file_may_be_gone(user):
    host = Claude(user)
    turn(host, "old", SECRET)
    host.fork()
    read_fork(user, host, "hooks")
    assert SECRET in user.compact("new", "<summary>Short.</summary>")
    host.logs["old"].path.unlink()
    user.run("forget", "--session", "old", "--yes")
    host.logs["new"].fork("newer")
    user.run("import")
    assert has_only_the_forks_own_words(user)


def test_forgotten_records_stay_out_when_they_are_written_again_but_come_by_name(user):
    log = Transcript(user).typed(SECRET)
    user.hook("stop")
    user.run("forget", "--session", "s1", "--yes")
    log.write(log.records()[0]).typed("Rename the walrus table")
    user.hook("stop")
    assert has_only_the_forks_own_words(user)
    user.run("import", log.path)
    assert [message.text for message in user.events("user")] == [SECRET, "Rename the walrus table"]


def test_a_large_codex_fork_is_read_in_order(user):
    host = Codex(user)
    host.say("old", "Begin")
    for number in range(50):
        host.logs["old"].event("agent_message", message=f"Zebra {number}").event("agent_reasoning", text="x" * 100_000)
    user.run("forget", "--session", "old", "--yes")
    host.fork()
    read_fork(user, host, "hooks")
    assert has_only_the_forks_own_words(user)


@pytest.mark.parametrize("read_first", ["s1", "s2"])
def test_the_audit_counts_a_copied_compaction_once(user, read_first):
    log = Transcript(user).typed("Round the heron prices down, always.").said("Rounded.").compacted()
    fork = log.fork("s2")
    fork.path.write_text("".join(json.dumps(record) + "\n" for record in fork.records()[-2:]))
    fork.typed("Rename the walrus table").said("Renamed.").compacted()
    user.hook("stop", read_first)
    assert sorted((each["session"], each["number"]) for each in user.json("audit")) == [("s1", 1), ("s2", 2)]


def test_the_audit_counts_once_what_a_codex_fork_continues(user):
    parent = Rollout(user, "a" * 36, history_mode="paginated").typed("Round the heron prices down.").compacted()
    base = {"thread_id": "a" * 36, "end_byte_offset": parent.path.stat().st_size}
    Rollout(user, "b" * 36, history_mode="paginated", history_base=base).typed("Go on.")
    user.run("import")
    assert [each["session"] for each in user.json("audit")] == ["a" * 36]
