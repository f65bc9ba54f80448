import shutil

import pytest

from tests.support.user import BRIEF


def failures(user):
    return {check["name"]: check for check in user.json("doctor", code=None)["checks"] if check["fix"]}


@pytest.mark.launcher
def test_each_fault_comes_with_a_fix(unlucky, bare_python):
    unlucky.env["PATH"] = str(bare_python)
    unlucky.run("log")
    unlucky.run("hook", "prompt", stdin="{")
    (unlucky.state / "config.json").write_text('{"window": "big"}')
    (unlucky.state / "cairn.sqlite").write_bytes(b"garbage" * 1000)
    assert set(failures(unlucky)) == {"packages", "hosts", "settings", "ledger", "error log"}
    assert "✗ ledger" in unlucky.run("doctor", code=1).stdout
    assert (unlucky.state / "cairn.sqlite").read_bytes() == b"garbage" * 1000


def test_a_moved_project_is_relinked(user):
    """Cloning and deleting leaves nothing by which a repository without a remote could be known."""
    user.handoff(BRIEF)
    user.git("clone", old := user.project, new := user.home / "renamed")
    user.git("remote", "remove", "origin", cwd=new)
    shutil.rmtree(old)
    user.project = new
    user.handoff("## Decisions\n- After the move", "s2")
    assert f"--relink {old}" in failures(user)["moved project"]["fix"]
    user.run("doctor", "--relink", old)
    assert user.texts("decision") == ["Queue jobs in Postgres", "After the move"]
    assert "moved project" not in failures(user)
    assert user.json("log", cwd=user.repository("app")) == []


@pytest.mark.launcher
def test_purge_asks_first_and_spares_other_files(user):
    user.handoff(BRIEF)
    user.env["PATH"] = str(user.home)  # the launcher remembers its Python
    user.run("uninstall", "--purge", code=1)
    assert user.texts("decision")
    (user.state / "mine.txt").write_text("x")
    user.run("uninstall", "--purge", stdin="y\n")
    assert [path.name for path in user.state.iterdir()] == ["mine.txt"]
