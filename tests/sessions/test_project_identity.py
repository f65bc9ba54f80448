"""A project is its repository, wherever that is: its rules, settings and history follow it, and only it."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cairn.base import project
from cairn.base.plumbing import files
from cairn.base.plumbing.text import digest
from cairn.base.process import relaunch
from cairn.base.project import git
from cairn.core import moved_projects
from tests.support.transcripts import Transcript

APP, TEMPLATE, OTHER = (f"https://example.com/acme/{name}.git" for name in ("app", "template", "other"))


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """What hooks in this process would start in the background. The next command does that work instead."""
    calls = []
    monkeypatch.setattr(relaunch, "start_detached", lambda *arguments, **_: calls.append(arguments))
    return calls


def clone(user, name, url):
    """All of them have one root commit, as repositories made from a template do."""
    if not (seed := user.home / "seed").exists():
        user.repository("seed")
    user.git("clone", seed, folder := user.home / name, cwd=user.home)
    user.git("remote", "set-url", "origin", url, cwd=folder)
    return folder


def plain(user, name):
    (folder := user.home / name).mkdir(parents=True)
    (folder / "notes.txt").write_text("Mine")
    return folder


def guard(user, folder, command):
    user.run("rule", "add", f"Never run {command}", "--command", command, cwd=folder)


def stopped(user, folder, session=None):
    """By hooks alone, and unless it is named in a session that has been nowhere else."""
    session = session or os.urandom(4).hex()
    return [command for command in ("deploy", "publish") if user.denial(command, session, cwd=folder)]


def talk(user, folder, session, words, hooks=True):
    user.project = folder
    if hooks:
        user.start(session)
    Transcript(user, session).typed(words).said("Done.")
    if hooks:
        user.hook("stop", session)
    time.sleep(0.02)  # files' times are coarse


def heard(user, folder, word):
    return word in json.dumps(user.json("search", word, cwd=folder))


def notice(user, folder):
    return json.loads(user.hook("session-start", "new", cwd=folder, source="startup") or "{}").get("systemMessage", "")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/acme/app",
        "https://me:hunter2@Example.com:8443/Acme/App.git/",
        "https://me:hun/ter@2@example.com/acme/app.git?token=hunter2",
        "ssh://git@example.com:22/acme/app.git",
        "git@example.com:acme/app.git",
        "example.com:/acme/app",
        "git://example.com/acme/app.git",
    ],
)
def test_spellings_of_a_remote(url):
    assert git.normalised(url) == "example.com/acme/app"


@pytest.mark.parametrize("url", ["/srv/app.git", "../app", "./a:b", "file:///srv/app.git"])
def test_a_folder_has_no_name_on_the_network(url):
    assert git.normalised(url) == ""


def test_clones_of_one_remote_are_one_project_and_a_templates_children_are_not(user, monkeypatch):
    guard(user, first := clone(user, "first", "https://me:hunter2@example.com/acme/app.git"), "deploy")
    second, other = clone(user, "second", "git@example.com:acme/app"), clone(user, "other", OTHER)
    user.git("remote", "rename", "origin", "upstream", cwd=second)
    assert (stopped(user, second), stopped(user, other)) == (["deploy"], [])
    assert b"hunter2" not in user.stored_bytes() and user.git("status", "--porcelain", "--ignored", cwd=first) == ""
    monkeypatch.setenv("CAIRN_HOME", str(user.state))
    assert {known.remote for known in project.registered()} == {"example.com/acme/app", "example.com/acme/other"}
    talk(user, first, "s1", "Mind the walrus")
    user.run("forget", "--project", "--yes", cwd=second)
    assert b"walrus" not in user.stored_bytes()


@pytest.mark.parametrize("move", [os.rename, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_repository_without_a_remote_is_followed(user, move):
    guard(user, old := user.project, "deploy")
    talk(user, old, "unseen", "Mind the walrus", hooks=False)
    move(old, new := user.home / "renamed")
    assert stopped(user, new) == ["deploy"]
    user.run("import", cwd=new)
    assert heard(user, new, "walrus")
    assert stopped(user, user.repository("app")) == [] and stopped(user, new) == ["deploy"]


def test_a_copy_beside_its_original_is_another_project(user):
    guard(user, user.project, "deploy")
    guard(user, copy := shutil.copytree(user.project, user.home / "copy"), "publish")
    assert (stopped(user, user.project), stopped(user, copy)) == (["deploy"], ["publish"])
    shutil.rmtree(user.project)
    assert stopped(user, copy) == ["publish"]


def test_data_stays_when_a_remote_comes_changes_and_goes(user):
    guard(user, user.project, "deploy")
    user.git("remote", "add", "origin", TEMPLATE)
    assert stopped(user, user.project) == ["deploy"]
    user.git("remote", "set-url", "origin", APP)
    assert stopped(user, user.project) == ["deploy"]
    assert stopped(user, clone(user, "next", TEMPLATE)) == []
    again = clone(user, "again", APP)
    assert stopped(user, again) == ["deploy"]
    shutil.rmtree(again)
    user.git("remote", "remove", "origin")
    assert stopped(user, user.project) == ["deploy"]


def start_afresh(user, folder):
    shutil.rmtree(folder / ".git")
    user.git("init", cwd=folder)


@pytest.mark.parametrize(
    "leave", [start_afresh, lambda user, cwd: user.git("config", "remote.origin.url", APP, cwd=cwd)]
)
def test_a_clone_that_leaves_a_template_takes_what_is_its_own(user, leave):
    mine, template = clone(user, "mine", TEMPLATE), clone(user, "template", TEMPLATE)
    (mine / "a.py").touch()
    guard(user, mine, "deploy"), guard(user, template, "publish")
    talk(user, mine, "s1", "Mind the walrus"), talk(user, template, "s2", "Mind the narwhal")
    leave(user, mine)
    assert "project of its own" in notice(user, mine) and "deploy" in stopped(user, mine)
    assert f"{mine} has another remote now" in user.run("import", cwd=template).stderr
    user.run("import", cwd=mine)
    assert (stopped(user, mine), stopped(user, template)) == (["deploy"], ["publish"])
    seen = [heard(user, folder, word) for folder in (mine, template) for word in ("walrus", "narwhal")]
    assert seen == [True, False, False, True]
    user.run("forget", "--project", "--yes", cwd=mine)
    assert b"walrus" not in user.stored_bytes() and b"deploy" not in user.stored_bytes()


def test_clones_that_follow_a_renamed_remote_one_by_one_come_together_again(user):
    first, second = clone(user, "first", OTHER), clone(user, "second", OTHER)
    guard(user, first, "deploy"), guard(user, second, "publish")
    for folder in (first, second):
        user.git("remote", "set-url", "origin", APP, cwd=folder)
        user.run("log", cwd=folder)
    assert stopped(user, first) == stopped(user, second) == ["deploy", "publish"]


def test_local_clones_worktrees_and_submodules(user):
    guard(user, user.project, "deploy")
    user.git("clone", user.project, local := user.home / "local")
    (local / ".git" / "cairn-id").write_text("0" * 16)  # the lowest mark, which must not name the others
    user.git("clone", "--bare", f"file://{user.project}", bare := user.home / "app.git")
    user.git("worktree", "add", linked := user.home / "linked", cwd=bare)
    user.git("-c", "protocol.file.allow=always", "submodule", "add", user.repository("library"), "lib")
    assert [stopped(user, each) for each in (local, linked, user.project / "lib")] == [["deploy"], ["deploy"], []]
    user.git("remote", "add", "origin", bare)  # now each is the other's remote
    user.run("log")
    assert stopped(user, user.project) == stopped(user, linked) == ["deploy"]
    shutil.rmtree(user.project), shutil.rmtree(bare)
    assert stopped(user, local) == ["deploy"]


@pytest.mark.parametrize("where", [".", ".."])
def test_git_init_in_or_above_a_known_folder(user, where):
    talk(user, folder := plain(user, "work/notes"), "s1", "Mind the walrus")
    guard(user, folder, "deploy")
    user.git("init", cwd=folder / where)
    assert stopped(user, folder, "s1") == stopped(user, folder, "s1") == ["deploy"]
    assert heard(user, folder / where, "walrus") and stopped(user, folder / where) == ["deploy"]
    user.run("forget", "--project", "--yes", cwd=folder / where)
    assert b"walrus" not in user.stored_bytes()


@pytest.mark.parametrize("names_its_start", [True, False])
def test_git_init_in_the_subfolder_where_a_session_runs(user, names_its_start):
    guard(user, user.project, "deploy")
    folder = plain(user, "app/tool")
    where = {"cwd": folder, "env": {"CLAUDE_PROJECT_DIR": str(folder)} if names_its_start else {}}
    user.start("s1", **where)
    user.git("init", cwd=folder)
    assert user.denial("deploy", "s1", **where) and stopped(user, folder) == []


def test_a_cleared_session_keeps_its_tasks_guard_through_a_join(user):
    guard(user, clone(user, "first", APP), "publish")
    user.start("s1")
    user.run("rule", "add", "Not yet", "--command", "deploy", "--session", "s1")
    user.clear("s1", "s2")
    user.git("remote", "add", "origin", APP)
    user.run("log")
    assert stopped(user, user.project, "s2") == ["deploy", "publish"] and stopped(user, user.project) == ["publish"]


def test_off_stays_off(user):
    user.run("config", "set", "enabled", "false", "--project", cwd=(folder := plain(user, "notes")))
    user.git("init", cwd=folder)
    talk(user, folder, "s1", "Mind the walrus")
    user.git("remote", "add", "origin", APP)
    talk(user, folder.rename(user.home / "renamed"), "s2", "Mind the walrus")
    talk(user, clone(user, "again", APP), "s3", "Mind the walrus")
    user.run("config", "set", "enabled", "true", "--project")
    user.run("import", code=None)
    assert b"walrus" not in user.stored_bytes()


def test_starting_git_afresh_keeps_a_running_sessions_guards(user):
    guard(user, user.project, "deploy")
    user.start("s1")
    time.sleep(0.02)
    (user.project / "a.py").touch()
    user.denial("rm -rf .git")
    shutil.rmtree(user.project / ".git")
    assert stopped(user, user.project, "s1") == ["deploy"]
    user.git("init")
    assert stopped(user, user.project, "s1") == stopped(user, user.project) == ["deploy"]


def test_a_renamed_folder_without_git_is_followed_or_the_user_is_told(user):
    guard(user, folder := plain(user, "notes"), "deploy")
    folder = folder.rename(user.home / "renamed")
    assert stopped(user, folder) == ["deploy"]
    assert stopped(user, plain(user, "notes")) == []
    elsewhere = shutil.copytree(folder, user.home / "disk" / "renamed")
    shutil.rmtree(folder)
    assert f"--relink {folder}" in notice(user, elsewhere) and stopped(user, elsewhere) == []
    user.run("doctor", "--relink", folder, cwd=elsewhere)
    assert stopped(user, elsewhere) == ["deploy"] and stopped(user, plain(user, "renamed")) == []


@pytest.mark.parametrize("has_remote", [True, False])
def test_two_repositories_in_turn_at_one_path(user, has_remote):
    def make(url):
        return clone(user, "workspace", url) if has_remote else user.repository("workspace")

    guard(user, path := make(APP), "deploy")
    talk(user, path, "s1", "Mind the walrus"), talk(user, path, "unseen1", "Mind the orca", hooks=False)
    first = path.rename(user.home / "first")
    talk(user, make(OTHER), "unseen2", "Mind the narwhal", hooks=False)
    assert "walrus" not in user.start("s2") and stopped(user, path) == []
    guard(user, path, "publish")
    Transcript(user, "s1").typed("Still at work in my own container")
    user.run("import")
    assert [heard(user, path, word) for word in ("walrus", "orca", "narwhal")] == [False, False, True]
    shutil.rmtree(path)
    first.rename(path)
    user.run("import")
    assert [heard(user, path, word) for word in ("walrus", "orca", "narwhal")] == [True, True, False]
    assert stopped(user, path) == ["deploy"]


def refuse_writes(monkeypatch, folder):
    """Modes would not stop root."""
    write = files.write

    def refusing(path, *arguments, **options):
        if files.is_within(path, str(folder)):
            raise PermissionError(13, "Permission denied", path)
        write(path, *arguments, **options)

    monkeypatch.setattr(files, "write", refusing)


def test_a_read_only_repository_is_followed_too(user, monkeypatch):
    refuse_writes(monkeypatch, user.project)
    guard(user, user.project, "deploy")
    assert not (user.project / ".git" / git.MARK_FILE).exists()
    assert stopped(user, user.project.rename(user.home / "renamed")) == ["deploy"]


def test_racing_hooks_agree_on_a_new_project(user):
    folders = [clone(user, name, APP) for name in ("first", "second")]
    user.warm_up()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: user.start(f"s{number}", cwd=folders[number % 2]), range(4)))
    assert len(list(user.state.glob("projects/*.settings.json"))) == 1


def as_an_earlier_release(user):
    """Rewrites the records of projects, which must be apart, as they were kept by path."""
    records = [json.loads(path.read_text()) for path in user.state.glob("projects/*.settings.json")]
    for pattern in ("*.settings.json", "*.link", "converted"):
        files.remove(*user.state.glob(f"projects/{pattern}"))
    for record in records:
        del record["remote"]
        files.remove(os.path.join(record["key"], git.MARK_FILE))
        (user.state / "projects" / f"{digest(record['key'])}.json").write_text(json.dumps(record))


@pytest.fixture
def old_clones(user):
    """Two clones of one remote, each with its own rule, setting, history and forgotten session."""
    first, second = clone(user, "first", APP), clone(user, "second", OTHER)
    for folder, command, word, setting in (
        (first, "deploy", "walrus", ("window", "100000")),
        (second, "publish", "narwhal", ("nudge", "false")),
    ):
        guard(user, folder, command)
        talk(user, folder, word, f"Mind the {word}"), talk(user, folder, f"gone-{word}", "Mind the orca")
        user.run("forget", "--session", f"gone-{word}", "--yes")
        user.run("config", "set", *setting, "--project")
        user.transcript_path(word).unlink()
    as_an_earlier_release(user)
    user.git("remote", "set-url", "origin", APP, cwd=second)
    return first, second


def assert_joined(user, folders):
    for folder in folders:
        user.run("import", cwd=folder, code=None)
        assert stopped(user, folder) == ["deploy", "publish"]
        assert [heard(user, folder, word) for word in ("walrus", "narwhal", "orca")] == [True, True, False]
        assert [user.run("config", "get", key, cwd=folder).stdout for key in ("window", "nudge")] == [
            "100000\n",
            "false\n",
        ]
    assert len(user.events("user")) == 2 and len(list(user.state.glob("history/*.sqlite"))) == 1
    assert len(user.sql("SELECT DISTINCT project FROM ledger_rows")) == 1


def test_old_clones_are_joined_and_no_hook_waits_for_it(user, old_clones, started):
    assert "deploy" in stopped(user, old_clones[0]) and "publish" in stopped(user, old_clones[1])
    assert started == [("--move-projects",)]
    assert_joined(user, [*old_clones, clone(user, "third", APP)])


def test_the_background_process_joins_them(user, old_clones):
    with ThreadPoolExecutor(1) as pool:  # so that the hook is a process
        pool.submit(user.start, "s1", cwd=clone(user, "third", APP)).result()
    deadline = time.time() + 60
    while (user.state / "projects" / "moves-due").exists() and time.time() < deadline:
        assert "deploy" in stopped(user, old_clones[0]) and "publish" in stopped(user, old_clones[1])
    assert stopped(user, old_clones[0]) == stopped(user, old_clones[1]) == ["deploy", "publish"]


@pytest.mark.parametrize("step", ["_copy", "_point_at_target", "_remove_all"])
def test_an_interrupted_join_keeps_the_guards_and_is_finished_later(user, old_clones, monkeypatch, step):
    with monkeypatch.context() as patch:
        patch.setattr(moved_projects._Move, step, lambda _: 1 / 0)
        user.run("log")
    (user.state / "errors.log").unlink()
    assert "deploy" in stopped(user, old_clones[0]) and "publish" in stopped(user, old_clones[1])
    assert_joined(user, old_clones)


def test_old_records_serve_in_a_read_only_home(user, old_clones, monkeypatch):
    refuse_writes(monkeypatch, user.state)
    assert [stopped(user, folder) for folder in old_clones] == [["deploy"], ["publish"]]
    assert user.run("config", "get", "window", cwd=old_clones[0]).stdout == "100000\n"
    files.remove(user.state / "errors.log")


def test_what_git_init_had_split_under_an_earlier_release_is_joined(user):
    guard(user, folder := plain(user, "notes"), "deploy")
    guard(user, user.project, "publish")
    as_an_earlier_release(user)
    old = user.state / "projects" / f"{digest(str(user.project / '.git'))}.json"
    record = {**json.loads(old.read_text()), "key": str(folder / ".git"), "root": str(folder)}
    old.rename(old.with_name(f"{digest(record['key'])}.json")).write_text(json.dumps(record))
    user.git("init", cwd=folder)
    user.run("log", cwd=folder)
    assert stopped(user, folder) == ["deploy", "publish"]
