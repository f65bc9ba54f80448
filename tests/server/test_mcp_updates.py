"""The plugin's files change under a running server."""

import os
import shutil
import time

import pytest

from cairn.mcp import updates
from tests.support.mcp_client import Client
from tests.support.user import BRIEF, ROOT, User


def copy_plugin(target):
    for part in ("cairn", "plugin"):
        shutil.copytree(ROOT / part, target / part, ignore=shutil.ignore_patterns("__pycache__"))
    return target


def edit(plugin):
    path = plugin / "cairn" / "mcp" / "tools.py"
    before = path.stat()
    path.write_text("")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def swap(plugin):
    plugin.rename(plugin.with_name("old"))
    plugin.with_name("next").rename(plugin)


def delete_a_module(plugin):
    (plugin / "cairn" / "core" / "resume.py").unlink()


@pytest.fixture
def plugin(user):
    return copy_plugin(user.home / "plugin")


def start_in(plugin, user, **options):
    """As Codex does, in the plugin's folder."""
    env = {"CLAUDE_PROJECT_DIR": str(user.project), **options.pop("env", {})}
    client = Client(User(user.home, plugin, user.env), (plugin / "plugin" / "cairn", "mcp"), env, **options)
    client.result(client.request("ping"))
    return client


@pytest.mark.parametrize("was_used", [False, True])
@pytest.mark.parametrize("change", [edit, swap, delete_a_module, shutil.rmtree])
def test_the_server_asks_for_a_restart(user, plugin, change, was_used):
    (copy_plugin(user.home / "next") / "cairn" / "core" / "resume.py").write_text("")
    with start_in(plugin, user) as client:
        if was_used:
            client.content(client.call("search", {"query": "queue"}))
        change(plugin)
        assert "restart the host" in client.complaint(client.call("resume"))
        assert client.result(client.request("tools/list"))["tools"]
        client.close()


def test_a_change_during_a_call(unlucky):
    plugin = copy_plugin(unlucky.home / "plugin")
    options = {"env": {"CAIRN_ENABLE_MODES": "sampling"}, "capabilities": {"sampling": {}}}
    with start_in(plugin, unlucky, **options) as client:
        call = client.call("condense", {"mode": "sampling", "source": "We chose Postgres."})
        question = client.question()
        shutil.rmtree(plugin)
        client.send(id=question["id"], result={"content": {"type": "text", "text": "## Decisions\n- Postgres"}})
        assert "restart the host" in client.complaint(call)


def test_what_is_no_update(user, plugin):
    os.utime(plugin / "cairn" / "base" / "config.py", (4e9, 4e9))
    with start_in(plugin, user) as client:
        (plugin / ".in_use").touch()
        (plugin / "cairn" / "__pycache__").mkdir()
        assert client.content(client.call("handoff", {"brief": BRIEF}))["decisionsStored"] == 1


def test_bytecode_is_kept_at_home(user, plugin):
    def run():
        user.run("log", launcher=plugin / "plugin" / "cairn")
        return {path: path.stat().st_mtime_ns for path in user.home.rglob("*.pyc")}

    written = run()
    assert any(user.state / "bytecode" / plugin.relative_to("/") in path.parents for path in written)
    assert run() == written
    assert not list(plugin.rglob("__pycache__"))


def test_a_bytecode_cache_that_is_made_while_it_looks_is_no_update(tmp_path, monkeypatch):
    (package := tmp_path / "cairn").mkdir()
    (package / "a.py").touch()
    time.sleep(0.05)  # so that those are older than the start
    monkeypatch.setenv("CAIRN_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(updates, "_PACKAGE", str(package))
    program, listed = updates.Program(), updates._parts()
    monkeypatch.setattr(updates, "_parts", lambda: listed)
    (package / "__pycache__").mkdir()
    assert not program.has_changed()
    (package / "a.py").touch()
    assert program.has_changed()
