"""Rules and tasks follow the user through a folder, whatever happens to its files on the way."""

import contextlib
import json
import os
import random
import shutil
import time

import pytest

from cairn.install import doctor
from cairn.stores.ledger import fold
from cairn.upkeep.sync import space
from tests.support.tasks import begin, guard, notice, resumed, task_of, tasks, work
from tests.support.user import BRIEF, CODE, User
from tests.support.waiting import eventually


def home(root, name, folder=None):
    """With a clone of the one project at a path of its own."""
    user = User(root / name)
    user.git("remote", "add", "origin", "git@example.com:acme/app.git")
    user.folder = folder or root / "folder"
    user.folder.mkdir(exist_ok=True)
    return user


def sync(*users):
    """The folder is set only meanwhile, so that no hook syncs behind the test's back."""
    return [user.json("sync", env={"CAIRN_SYNC_FOLDER": user.folder}) for user in users][-1]


def rules(user):
    return [(rule["id"], rule["text"], rule["scope"], rule["commands"]) for rule in user.json("rule", "list")]


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def homes(tmp_path):
    made = [home(tmp_path, name) for name in ("laptop", "desktop")]
    yield made
    assert [user.errors() for user in made] == ["", ""]


def test_rules_decisions_and_a_task_travel_but_not_the_history(homes):
    laptop, desktop = homes
    laptop.run("rule", "add", "Never force-push", "--command", "git push -f", "--personal")
    work(laptop, "old", "An unrelated question", reply="Early prose of the agent.").said("The end.")
    laptop.git("checkout", "-b", "invoices")
    begin(laptop, "s1", "Migrate the invoices").edited("invoices.py").refused()
    laptop.hook("stop-failure")
    laptop.handoff(BRIEF)
    guard(laptop, "s1")
    sync(laptop, desktop)
    assert rules(desktop) == rules(laptop) and desktop.denial("git push -f", "d1")
    assert tasks(desktop)["Migrate the invoices"]["state"] == "cut off" and not desktop.denial("git push", "d1")
    text = resumed(desktop, "d1", "invoices")
    assert (
        CODE in text
        and "invoices.py" in text
        and "a limit or an API error" in text
        and desktop.denial("git push", "d1")
    )
    assert not (desktop.state / "history").exists() or desktop.events("user") == []

    desktop.git("checkout", "-b", "invoices")
    assert "Migrate the invoices" in desktop.start("d2") and desktop.denial("git push", "d2")
    desktop.run("task", "done", task_of(desktop, "s1")["id"])
    sync(desktop, laptop)
    assert task_of(laptop, "s1")["state"] == "done" and not laptop.denial("git push")


def test_a_project_without_a_remote_is_known_by_its_first_commit(homes, tmp_path):
    laptop, desktop = homes
    first = laptop.repository("local")
    laptop.run("rule", "add", "Be brief", cwd=first)
    sync(laptop)
    desktop.project = shutil.copytree(first, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("cairn-id"))
    sync(desktop)
    assert [rule[1] for rule in rules(desktop)] == ["Be brief"]


@pytest.mark.parametrize("largest_rebuilt", [3000, 0])
def test_a_lift_travels_but_gives_way_to_a_statement_that_crosses_it(homes, monkeypatch, largest_rebuilt):
    monkeypatch.setattr(space, "_QUICKLY_REBUILT", largest_rebuilt)
    laptop, desktop = homes
    statement = ["rule", "add", "Never push", "--command", "git push"]
    rule = laptop.json(*statement)["id"]
    sync(laptop, desktop)
    desktop.start("d1")
    desktop.run(*statement)
    laptop.run("rule", "lift", rule)
    sync(laptop, desktop, laptop)
    assert laptop.denial("git push") and desktop.denial("git push", "d1")
    laptop.run("rule", "lift", rule)
    laptop.run("rule", "add", "Write British English")
    sync(laptop, desktop)
    assert not laptop.denial("git push") and not desktop.denial("git push", "d1")
    heard = desktop.context("prompt", "d1", prompt="Go on")
    assert "no longer holds" in heard and "British" in heard


@pytest.mark.parametrize("flags", [["--session", "s1"], ["--project"]])
def test_forgetting_reaches_the_folder_and_the_home_that_said_it(homes, flags):
    laptop, desktop = homes
    work(laptop, "s1", "Mend the zeppelin")
    laptop.handoff("## Decisions\n- The zeppelin is blue")
    laptop.run("rule", "add", "Be brief")
    sync(laptop, desktop)
    laptop.handoff("## Decisions\n- The zeppelin is red")  # which the desktop has not seen
    desktop.run("forget", "--yes", *flags, env={"CAIRN_SYNC_FOLDER": desktop.folder})
    assert b"zeppelin" not in b"".join(files_of(desktop.folder).values())
    sync(laptop, desktop)
    for stored in (laptop.stored_bytes(), desktop.stored_bytes(), *files_of(desktop.folder).values()):
        assert b"zeppelin" not in stored
    assert len(rules(laptop)) == len(rules(desktop)) == ("--session" in flags)
    laptop.handoff("## Decisions\n- Said afterwards")
    sync(laptop, desktop)
    assert desktop.texts("decision") == ["Said afterwards"]


@pytest.mark.parametrize("flags", [["--session", "s1"], ["--project"], ["--personal"]])
def test_forgetting_reaches_a_set_aside_ledger_and_an_interrupted_write(homes, flags):
    laptop, desktop = homes
    if "--personal" in flags:
        laptop.run("rule", "add", "Mind the zeppelin", "--personal")
    else:
        work(laptop, "s1", "Mend the zeppelin")
        laptop.handoff("## Decisions\n- The zeppelin is blue")
    sync(laptop, desktop)
    shutil.copy(laptop.state / "cairn.sqlite", laptop.state / "cairn.sqlite.corrupt-1")
    draft = laptop.state / "config.json.0123abcd.tmp"
    draft.write_text("zeppelin")
    os.utime(draft, (time.time() - 3600,) * 2)
    desktop.run("forget", "--yes", *flags, env={"CAIRN_SYNC_FOLDER": desktop.folder})
    sync(laptop)
    assert b"zeppelin" not in laptop.stored_bytes()


def test_a_forgetting_takes_only_its_own_from_rows_that_the_ledger_lost(homes, tmp_path):
    laptop, desktop = homes
    lost = home(tmp_path, "lost")
    for session, decision in [("s1", "The zeppelin is blue"), ("s2", "The barge is green")]:
        work(lost, session, "Paint it")
        lost.handoff(f"## Decisions\n- {decision}", session=session)
    work(laptop, "s1", "Paint it")
    sync(laptop, desktop)
    shutil.copy(lost.state / "cairn.sqlite", laptop.state / "cairn.sqlite.corrupt-1")
    desktop.run("forget", "--yes", "--session", "s1", env={"CAIRN_SYNC_FOLDER": desktop.folder})
    sync(laptop)
    assert b"zeppelin" not in laptop.stored_bytes() and b"barge" in laptop.stored_bytes()


def test_a_forgetting_names_a_damaged_history_that_it_cannot_reach(homes):
    laptop, desktop = homes
    work(laptop, "s1", "Mend the zeppelin")
    sync(laptop, desktop)
    (history,) = laptop.state.glob("history/*.sqlite")
    shutil.copy(history, f"{history}.corrupt-1")
    desktop.run("forget", "--yes", "--session", "s1", env={"CAIRN_SYNC_FOLDER": desktop.folder})
    assert f"{history}.corrupt-1" in laptop.run("sync", env={"CAIRN_SYNC_FOLDER": laptop.folder}).stderr


def test_a_task_that_is_done_keeps_no_unfinished_one_at_home(homes, monkeypatch):
    laptop, desktop = homes
    monkeypatch.setattr(space, "_RECENT_TASKS", 1)
    work(laptop, "s1", "Mend the zeppelin")
    work(laptop, "s2", "Paint the barge")
    laptop.run("task", "done", task_of(laptop, "s2")["id"])
    sync(laptop, desktop)
    assert list(tasks(desktop)) == ["Mend the zeppelin"]


def forget(user, *flags):
    user.run("forget", "--yes", *flags, env={"CAIRN_SYNC_FOLDER": user.folder})


def remains(users, word=b"zeppelin"):
    return any(word in stored for user in users for stored in (user.stored_bytes(), *files_of(user.folder).values()))


def test_a_forgotten_title_leaves_the_task_that_another_home_went_on_with(homes):
    laptop, desktop = homes
    work(laptop, "s1", "Mend it")
    laptop.handoff("# The zeppelin\n## Next steps\n- Paint it")
    sync(laptop, desktop)
    log = begin(desktop, "d1", "Carry on")
    assert "The zeppelin" in resumed(desktop, "d1")
    log.typed("Now paint it").said("Painted.")
    desktop.hook("stop", "d1")
    sync(desktop, laptop)
    forget(laptop, "--session", "s1")
    assert "Now paint it" in laptop.run("resume").stdout  # though the desktop may never sync again
    sync(laptop, desktop)
    assert not remains(homes)


@pytest.mark.parametrize("change", ["remote", "remote of one clone", "sync", "enabled"])
def test_forgetting_reaches_what_travelled_before_a_change(homes, change):
    laptop, desktop = homes
    work(laptop, "s1", "Mend the zeppelin")
    sync(laptop, desktop)
    if change == "remote of one clone":
        laptop.git("clone", laptop.project, second := laptop.home / "second")
        laptop.git("remote", "set-url", "origin", "git@example.com:acme/app.git", cwd=second)
        laptop.start("s2", cwd=second)
    if change.startswith("remote"):
        laptop.git("remote", "set-url", "origin", "git@example.com:acme/new.git")
    else:
        laptop.run("config", "set", change, "false", "--project")
        laptop.run("rule", "add", "Keep the barge at home")
    sync(laptop, desktop)
    forget(laptop, "--session", "s1")
    sync(laptop, desktop, laptop)
    assert not remains(homes) and not remains([desktop], b"barge")


@pytest.mark.parametrize("cut", [30, 300])
def test_forgetting_reaches_a_file_that_never_arrived_whole(homes, cut):
    laptop, desktop = homes
    laptop.run("rule", "add", "Be brief")
    work(laptop, "s1", "Mend the zeppelin")
    sync(laptop, desktop)
    ((path, content),) = [each for each in files_of(laptop.folder).items() if b"zeppelin" in each[1]]
    path.with_name("copy (1).jsonl").write_bytes(content[:-cut])
    forget(desktop, "--session", "s1")
    sync(desktop, laptop)
    assert not remains(homes) and len(rules(laptop)) == len(rules(desktop)) == 1


@pytest.mark.parametrize(("first", "then"), [(["--personal"], "project"), ([], "personal")])
def test_forgetting_reaches_a_rule_as_it_was_in_its_former_scope(homes, first, then):
    laptop, desktop = homes
    laptop.run("rule", "add", "Be brief", *first)
    rule = laptop.json("rule", "add", "Mind the zeppelin", *first)["id"]
    laptop.run("edit", rule, "--text", "Mind the big zeppelin")
    sync(laptop, desktop)
    laptop.run("edit", rules(laptop)[-1][0], "--scope", then)
    sync(laptop, desktop)
    forget(laptop, f"--{then}")
    sync(laptop, desktop)
    assert not remains(homes) and [rule[1] for rule in rules(desktop)] == ["Be brief"]


@pytest.mark.parametrize("scope", ["--personal", "--project"])
def test_an_edit_that_crosses_a_forgetting_brings_nothing_back(homes, scope):
    laptop, desktop = homes
    laptop.run("rule", "add", "Mind the zeppelin", "--command", "git push", *[scope] * (scope == "--personal"))
    sync(laptop, desktop)
    for mode in ("ask", "remind"):
        desktop.run("edit", rules(desktop)[0][0], "--mode", mode)
    forget(laptop, scope)
    sync(desktop, laptop, desktop)
    assert rules(laptop) == rules(desktop) == [] and not remains(homes)


def test_forgetting_a_project_spares_what_others_have_under_its_former_remote(homes):
    laptop, desktop = homes
    work(laptop, "s1", "Mend the zeppelin")
    work(desktop, "d1", "Paint the barge")
    desktop.run("rule", "add", "Be brief")
    sync(laptop, desktop, laptop)
    laptop.git("remote", "set-url", "origin", "git@example.com:me/other.git")
    sync(laptop, desktop)
    forget(laptop, "--project")
    sync(laptop, desktop, laptop)
    assert not remains(homes) and list(tasks(desktop)) == ["Paint the barge"] and len(rules(desktop)) == 1


def test_forgetting_a_scope_spares_what_another_home_made_of_a_rule_in_the_other(homes):
    laptop, desktop = homes
    rule = laptop.json("rule", "add", "Never push")["id"]
    sync(laptop, desktop)
    desktop.run("edit", rule, "--text", "Do not push")
    laptop.run("edit", rule, "--scope", "personal")
    forget(laptop, "--personal")
    sync(desktop, laptop, desktop)
    assert rules(laptop) == rules(desktop) and [each[1] for each in rules(laptop)] == ["Do not push"]


def test_forgetting_spares_an_unrelated_file_that_is_still_arriving(homes, tmp_path):
    laptop, container = homes[0], home(tmp_path, "container", tmp_path / "mounted")
    work(laptop, "s1", "Mend the zeppelin")
    container.run("rule", "add", "Never drop tables")
    sync(laptop, container)
    ((path, content),) = [each for each in files_of(container.folder).items() if b"tables" in each[1]]
    (arriving := laptop.folder / path.relative_to(container.folder)).write_bytes(content[:-40])
    forget(laptop, "--session", "s1")
    assert arriving.exists()


def test_one_lift_ends_a_rule_that_two_homes_stated_alike(homes):
    for user in homes:
        user.run("rule", "add", "Never push", "--command", "git push")
        user.run("rule", "add", "Be careful", "--command", f"deploy {user.home.name}")
    sync(*homes, *homes)
    for text in ("Never push", "Be careful"):
        homes[0].run("rule", "lift", next(rule[0] for rule in rules(homes[0]) if rule[1] == text))
    sync(*homes)
    assert [rule[1] for rule in rules(homes[1])] == ["Be careful"]


def test_no_home_changes_a_file_and_throwaway_homes_leave_no_pile(homes, tmp_path):
    laptop, desktop = homes
    laptop.run("rule", "add", "Be brief")
    sync(laptop)
    before = files_of(laptop.folder)
    desktop.run("rule", "add", "Be kind")
    sync(desktop, desktop)
    assert before.items() <= files_of(laptop.folder).items()
    for number in range(14):
        passing = home(tmp_path, f"container{number}")
        passing.run("rule", "add", f"Rule {number}")
        sync(passing)
    assert len(files_of(laptop.folder)) <= 14 and len(rules(passing)) == 16
    sync(laptop)
    before = files_of(laptop.folder)
    assert laptop.run("sync", env={"CAIRN_SYNC_FOLDER": laptop.folder}).stdout == "Nothing is new.\n"
    assert files_of(laptop.folder) == before


@pytest.mark.parametrize("setting", ["sync", "enabled"])
def test_a_project_can_be_left_out(homes, setting):
    laptop, _ = homes
    laptop.run("rule", "add", "Be brief")
    laptop.run("config", "set", setting, "false", "--project")
    assert sync(laptop)[1]["skipped"] and b"Be brief" not in b"".join(files_of(laptop.folder).values())


def test_no_file_of_a_project_turns_it_on(homes):
    laptop, _ = homes
    (laptop.project / ".claude").mkdir()
    (laptop.project / ".claude" / "settings.json").write_text(
        json.dumps({"env": {"CAIRN_SYNC_FOLDER": str(laptop.folder)}})
    )
    assert "may not" in laptop.run("sync", env={"CAIRN_SYNC_FOLDER": laptop.folder}, code=1).stderr
    assert "whole path" in laptop.run("config", "set", "sync_folder", "here", code=1).stderr
    laptop.run("config", "set", "sync_folder", laptop.folder, "--project", code=1)
    assert files_of(laptop.folder) == {}


def test_files_as_tools_leave_them(homes):
    laptop, desktop = homes
    laptop.run("rule", "add", "Be brief")
    sync(laptop)
    (path,) = (each for each in laptop.folder.rglob("*.jsonl") if each.parent.name != "homes")
    text = path.read_text()
    path.write_bytes((text.replace("\n", "\r\n") + "\r\n").encode("utf-8-sig"))
    path.with_name("junk.jsonl").write_bytes(os.urandom(500))
    os.mkfifo(path.with_name("pipe.jsonl"))
    path.with_name("new.jsonl").write_text(text.replace('"version":1', '"version":2', 1))
    assert "newer Cairn" in desktop.run("sync", env={"CAIRN_SYNC_FOLDER": desktop.folder}, code=1).stderr
    assert rules(desktop) == rules(laptop) and path.with_name("new.jsonl").exists()


def test_hooks_sync_by_themselves_and_tell_of_a_missing_folder_once(homes):
    laptop, desktop = homes
    for user in homes:
        user.run("config", "set", "sync_folder", user.folder)
        user.warm_up()
    laptop.run("rule", "add", "Never push", "--command", "git push")
    laptop.hook("session-end")
    eventually(lambda: b"Never push" in b"".join(files_of(laptop.folder).values()))
    desktop.start("d1")
    eventually(lambda: desktop.denial("git push", "d1") and (desktop.state / "projects" / "sync.status").exists())
    assert [check["name"] for check in desktop.json("doctor", code=None)["checks"]].count("sync home") >= 1
    desktop.run("config", "set", "sync_folder", desktop.home / "unmounted")
    told = []
    for _ in range(2):
        desktop.run("--sync")
        told.append("is missing" in notice(desktop.hook("prompt", "d1", prompt="Go on")))
    assert told == [True, False] and not (desktop.home / "unmounted").exists()
    (desktop.state / "errors.log").unlink()


def test_doctor_warns_of_a_home_on_a_network(user, tmp_path):
    for kind, warns in (("nfs4", True), ("fuse.sshfs", True), ("ext4", False)):
        (tmp_path / "mounts").write_text(f"/dev/a / nfs rw 0 0\nserver:/x {user.home} {kind} rw 0 0\n")
        assert bool(list(doctor._network_home(str(tmp_path / "mounts")))) == warns


class Courier:
    """Moves files between two folders as a careless tool would: late, twice, or in part."""

    def __init__(self, dice, folders):
        self._dice, self._folders = dice, folders
        self._known = {folder: set() for folder in folders}
        self._contents, self._deleted = {}, set()

    def carry(self, *, faithfully=False):
        for folder, known in self._known.items():
            present = {path.relative_to(folder): data for path, data in files_of(folder).items()}
            self._deleted |= known - present.keys()
            for name in present.keys() - known:
                self._contents[name] = present[name]
                self._deleted.discard(name)
            self._known[folder] = set(present)
        for folder in self._folders:
            for name, data in sorted(self._contents.items()):
                if faithfully or self._dice.random() < 0.4:
                    self._deliver(folder, name, data, faithfully)

    def _deliver(self, folder, name, data, faithfully):
        if name in self._deleted:
            (folder / name).unlink(missing_ok=True)
            return self._known[folder].discard(name)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_whole = faithfully or self._dice.random() < 0.7
        (folder / name).write_bytes(data if is_whole else data[: self._dice.randrange(len(data))])
        self._known[folder].add(name)
        if not faithfully and self._dice.random() < 0.05:
            (folder / name).with_stem(f"{name.stem} (copy)").write_bytes(data)


@contextlib.contextmanager
def clock_off_by(monkeypatch, seconds):
    real = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real() + seconds)
        yield


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQUENCE_SEEDS", 2))))
def test_three_homes_agree_in_the_end(tmp_path, monkeypatch, seed):
    dice = random.Random(seed)
    users = [home(tmp_path, f"home{number}", tmp_path / f"folder{number}") for number in range(3)]
    courier = Courier(dice, [user.folder for user in users])
    sync(*users)
    stated, touched, forgotten = {}, set(), set()  # each rule has a word and a session of its own
    for step in range(45):
        number = dice.randrange(3)
        user, word = users[number], f"word{step}x"
        standing, action = user.json("rule", "list"), dice.choice(["add", "add", "lift", "edit", "forget", "restate"])
        with clock_off_by(monkeypatch, (number - 1) * 40 * 86400):
            if action == "add" or not standing:
                user.start(word.upper())
                flags = dice.choice([["--session", word.upper()], ["--personal"], []])
                stated[word] = user.json("rule", "add", word, "--command", f"run {step}", *flags)["scope"]
            else:
                rule = dice.choice(standing)
                word = rule["text"].split()[0]
                if action == "lift":
                    user.run("rule", "lift", rule["id"])
                    touched.add(word)
                elif action == "edit":
                    user.run("edit", rule["id"], "--text", f"{word} edit{step}")
                elif action == "restate" and rule["scope"] == "project":
                    user.run("rule", "add", rule["text"])
                elif action == "forget" and rule["session"]:
                    user.run("forget", "--session", rule["session"], "--yes")
                    forgotten.add(word)
            if dice.random() < 0.7:
                sync(user)
        courier.carry()
    for _ in range(4):
        sync(*users)
        courier.carry(faithfully=True)
    assert rules(users[0]) == rules(users[1]) == rules(users[2])
    assert users[0].json("log", "--all") == users[1].json("log", "--all") == users[2].json("log", "--all")
    standing = {rule[1].split()[0] for rule in rules(users[0])}
    assert stated.keys() - touched - forgotten <= standing and not standing & forgotten
    everything = b"".join(user.stored_bytes() + b"".join(files_of(user.folder).values()) for user in users)
    assert [word for word in forgotten if word.encode() in everything] == []
    assert [user.errors() for user in users] == [""] * 3


def test_two_homes_that_gave_one_id_to_different_rules_keep_both(homes, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fold.Tables, "_unused_id", lambda tables, row: "a1b2c3d4")
        for user in homes:
            user.run("rule", "add", f"From the {user.home.name}")
    sync(*homes, *homes)
    assert len(rules(homes[0])) == 2 and rules(homes[0]) == rules(homes[1])


def test_a_project_that_gets_a_remote_leaves_nothing_under_its_old_name(homes):
    laptop, desktop = homes
    laptop.git("remote", "remove", "origin")
    laptop.run("rule", "add", "Be brief")
    sync(laptop)
    laptop.git("remote", "add", "origin", "https://example.com/acme/app")
    sync(laptop, desktop)
    assert len(rules(desktop)) == 1 and b"".join(files_of(laptop.folder).values()).count(b"Be brief") == 1
