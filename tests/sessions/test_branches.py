"""A branch gets its own brief, whatever git does to it, and no other."""

import os
import random
import shutil
import subprocess
import time

import pytest

from cairn.base import project
from cairn.base.project import refs


@pytest.fixture(params=["files", "reftable", "reftable-sha256"])
def coder(user, request):
    """A user with three commits on main, in each of git's formats."""
    if request.param != "files":
        user.env["PATH"] = os.path.dirname(shutil.which("git")) + os.pathsep + user.env["PATH"]
        hashing = "sha256" if request.param.endswith("sha256") else "sha1"
        shutil.rmtree(user.project / ".git")
        command = ["git", "init", "-b", "main", "--ref-format=reftable", f"--object-format={hashing}"]
        if subprocess.run(command, cwd=user.project, env=user.env, capture_output=True).returncode:
            pytest.skip("reftable needs git 2.45")
    for number in range(3):
        user.git("commit", "--allow-empty", "-m", number)
    return user


def note(user, step, **options):
    user.handoff(f"## Next steps\n- Step {step}.\n## Decisions\n- Decided on {step}", step, **options)


def given(user, **options):
    """The briefs that a new session gets in full."""
    text = user.start(os.urandom(4).hex(), **options).partition("## Unfinished tasks")[0]
    return [row.partition("Step ")[2].rstrip(".") for row in text.split("\n") if row.startswith("- Step ")]


def experiment(user):
    note(user, "main")
    user.git("checkout", "-b", "try/it")
    user.git("commit", "--allow-empty", "-m", "Try")
    note(user, "experiment")


def test_main_never_gets_an_experiments_brief(coder):
    experiment(coder)
    assert given(coder) == ["experiment"]
    coder.git("checkout", "main")
    assert given(coder) == ["main"]
    coder.git("worktree", "add", other := coder.home / "other", "try/it")
    coder.git("pack-refs", "--all")
    assert (given(coder), given(coder, cwd=other)) == (["main"], ["experiment"])


def test_a_renamed_branch_keeps_its_brief_but_not_its_old_names_future(coder):
    experiment(coder)
    coder.git("branch", "-m", "second")
    coder.git("branch", "-m", "third")
    assert given(coder) == ["experiment"]
    assert "Decided on main" not in coder.start("s")
    time.sleep(1)  # git's log has whole seconds
    coder.git("checkout", "-b", "try/it")
    note(coder, "another")
    coder.git("checkout", "third")
    assert given(coder) == ["experiment"]
    assert "Step experiment" in str(coder.tool("decision_log"))
    note(coder, "newer")
    assert given(coder) == ["newer"]
    coder.git("checkout", "main")
    assert given(coder) == ["main"]


def test_a_copy_of_a_renamed_branch_is_another_branch(coder):
    experiment(coder)
    coder.git("branch", "-m", "second")
    coder.git("branch", "-c", "copy")
    coder.git("checkout", "copy")
    assert given(coder) == []


@pytest.mark.parametrize("detach", ["rebase", "bisect"])
def test_a_rebase_or_bisection_is_work_on_its_branch(coder, detach):
    experiment(coder)
    if detach == "rebase":
        coder.git("-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD~2")
    else:
        coder.git("bisect", "start", "HEAD", "HEAD~3")
    assert coder.git("branch", "--show-current") == ""
    assert given(coder) == ["experiment"]
    note(coder, "midway")
    coder.git(detach, "--abort" if detach == "rebase" else "reset")
    assert given(coder) == ["midway"]


def test_a_detached_head_sees_its_branch_but_is_not_seen_by_it(coder):
    experiment(coder)
    for _ in range(2):
        coder.git("checkout", coder.git("rev-parse", "HEAD~").strip())
        assert given(coder) == ["experiment"]
    coder.git("update-ref", "refs/remotes/origin/main", "main")
    for target in ("main", "origin/main~1"):
        coder.git("checkout", "try/it")
        coder.git("checkout", "--detach", target)
        assert given(coder) == ["main"]
    note(coder, "detached")
    assert given(coder) == ["detached"]
    coder.git("checkout", "main")
    assert given(coder) == ["main"]


def test_a_worktree_that_was_added_detached(coder):
    experiment(coder)
    coder.git("checkout", "main")
    coder.git("worktree", "add", "--detach", of_main := coder.home / "one")
    coder.git("worktree", "add", "--detach", of_other := coder.home / "two", "try/it")
    assert (given(coder, cwd=of_main), given(coder, cwd=of_other)) == (["main"], [])


def test_long_logs_are_read_as_git_reads_them(coder):
    chance, commits = random.Random(1), coder.git("rev-list", "HEAD").split()
    names = ["refs/heads/a", "refs/heads/ab", "refs/heads/zü"]
    for number in range(90):
        coder.git("update-ref", "-m", f"{number} " + "x" * 300, chance.choice(names), chance.choice(commits))
    coder.git("reflog", "delete", "ab@{2}")
    for name in ("HEAD", *names):
        read = [f"{entry.commit} {entry.message}" for entry in refs.log(str(coder.project / ".git"), name)]
        assert read == coder.git("reflog", "--format=%H %gs", name).splitlines()


def test_a_reftable_that_git_cannot_read_raises_nothing(user):
    (user.project / ".git" / "reftable").mkdir()
    (user.project / ".git" / "config").write_text("[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = new")
    assert list(project.of_session(str(user.project)).branch_names()) == ["HEAD"]
    assert refs.missing_branches(str(user.project / ".git"), {"main"}) == set()


def test_deleted_branches_are_known(coder):
    for name in ("a", "team/b"):
        coder.git("branch", name)
    coder.git("tag", "a")
    coder.git("tag", "c")
    assert refs.missing_branches(str(coder.project / ".git"), {"a", "team/b", "c"}) == {"c"}
