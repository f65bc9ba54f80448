"""What a guard matches."""

import random
import subprocess

import pytest

from bench import guards
from cairn import project
from cairn.rules.act import Act
from cairn.rules.globs import Glob
from cairn.session.host import Call
from tests.conftest import shared


def act(user, script="", edited=(), folder=""):
    call = Call("pre-tool", "s1", str(user.project / folder), "")
    call.command, call.edited = script, list(edited)
    return Act(project.of_session(str(user.project)), call)


PUSHES = [
    "git push", "git -C x push", "git -c a.b=c --no-pager push -u origin main", "A=1 git push", "cd a && git push",
    "/usr/bin/git push", "for r in a b; do git push $r; done", "echo $(git push)", 'echo "`git push`"',
    "sh -c 'git push'", 'bash -lc "cd a; git push"', "env -u A git push", "sudo -u me git push", "timeout 5 git push",
    "make || (git push)", "if true; then git push; fi", "git 'push'", "\\git push", "git \\\n push", "eval 'git push'",
    "echo a | xargs git push", "find . -name .git -execdir git push \\;", "cat <<E\nx\nE\ngit push", "! git push &",
]  # fmt: skip
NO_PUSHES = [
    "git stash push", 'echo "git push"', "echo git push", "git commit -m 'then git push'", "ls # git push",
    "cat <<E\ngit push\nE", "git commit -m \"$(cat <<'E'\nDon't (git push)\ngit push\nE\n)\"", "grep -r 'git push' .",
    "git log --grep push", "git -C push status", "gitk push", "git pushd", "git help push", "command -v git push",
    "sh -c 'echo git push'", "python -c 'git push'", "",
]  # fmt: skip


def test_a_command_is_matched_as_it_is_parsed(user):
    assert [script for script in PUSHES + NO_PUSHES if act(user, script).breaks(["git push"], [])] == PUSHES


@pytest.mark.parametrize(
    ("guard", "stopped", "passed"),
    [
        ("git commit --amend", ["git commit -q --amend -m x"], ["git commit -m --amend", "git commit -- --amend"]),
        ("git push --force", ["git push origin --force", "git push -uf"], ["git push", "git push --force-with-lease"]),
        ("git push origin main", ["git push -u origin main"], ["git push origin topic"]),
        ("rm -rf", ["rm -fr a", "rm -r -f a", "rm -Rfv a", "rm --recursive -f a"], ["rm -f a", "rm -- -rf"]),
        ("find -delete", ["find . -delete"], ["find . -type l -name d -print -maxdepth 1"]),
        ("kubectl delete", ["kubectl -n prod delete pod a"], ["kubectl -n delete get pods"]),
        ("pytest -x", ["uv run --with a pytest -x", "python3 -m pytest -x"], ["uv add pytest -x", "uv run a -x"]),
        ("prisma migrate", ["npx -y prisma migrate dev", "pnpm exec prisma migrate"], ["npx prisma generate"]),
        ("make 'all docs'", ['make "all docs"'], ["make all docs"]),
        ("sudo", ["env sudo ls"], ["ls sudo"]),
        ("./deploy.sh", ["scripts/deploy.sh now", "bash deploy.sh"], ["cat deploy.sh", "bash -n deploy.sh"]),
    ],
)
def test_options_may_stand_anywhere(user, guard, stopped, passed):
    assert [script for script in stopped + passed if act(user, script).breaks([guard], [])] == stopped


WRITES = [
    "echo x > db/migrations/2.sql", "echo x >>db/migrations/1.sql", "cat <<E > db/migrations/2.sql\nx\nE",
    "sed -i s/a/b/ db/migrations/1.sql", "sed -i.bak -e s/a/b/ db/*/1.sql", "perl -pi -e s/a/b/ db/migrations/1.sql",
    "echo | sudo tee -a db/migrations/1.sql", "mv db/migrations/1.sql /tmp", "mv a db/migrations", "cp a db/migrations/",
    "cp -t db/migrations a", "rm db/migrations/1.sql", "rm -rf db/migrations", "rm -rf db", "rm -rf ./*", "mv db old",
    "cd db && rm migrations/1.sql", "git rm db/migrations/1.sql", "echo x > link/1.sql", "sh -c '> $PWD/db/migrations/3'",
    "git -C db rm migrations/1.sql", "rm -r db/{migrations,b}", "pushd /tmp; popd; rm -r db", "find db/migrations -delete",
    'cd /tmp; cd -; cd link; cd "$(git rev-parse --show-toplevel)" && touch db/migrations/2.sql',
]  # fmt: skip
READS = [
    "cat db/migrations/1.sql", "sed -n 1p db/migrations/1.sql", "cp db/migrations/1.sql /tmp/a", "cp a db",
    "wc < db/migrations/1.sql > a", "ls db/migrations 2>&1", "echo '> db/migrations/1.sql'", "rm db/other",
    "(cd db); rm migrations/1.sql", "rm /elsewhere/db/migrations/1.sql", "git rm --cached db/migrations/1.sql",
    "sed -i s,db/migrations/a,b, a", "perl -Mstrict db/migrations/1.sql", "cd $OTHER && rm -r db", "touch db",
    "cd db/migrations && ls && cd - && touch a", "pushd db/migrations; popd; touch a", "touch -r db/migrations/1.sql a",
    "rsync -a . /tmp/b --exclude db/migrations", "perl -Ilib a db/migrations/1.sql", "find . -name '*.pyc' -delete",
    "git -C db/migrations log > a",
]  # fmt: skip


def test_a_path_is_guarded_against_writing_only(user):
    (folder := user.project / "db" / "migrations").mkdir(parents=True)
    (folder / "1.sql").touch()
    (user.project / "link").symlink_to(folder)
    assert [script for script in WRITES + READS if act(user, script).breaks([], ["db/migrations/"])] == WRITES
    assert act(user, edited=["migrations/2.sql"], folder="db").breaks([], ["migrations/"]) == "migrations/"
    assert not act(user, edited=["db/migrations/README"]).breaks([], ["migrations/", "!README"])


def test_a_path_is_guarded_in_every_worktree(user):
    user.git("commit", "--allow-empty", "-m", "First")
    for worktree in (user.project / ".claude" / "worktrees" / "w", user.home / "sibling"):
        user.git("worktree", "add", worktree)
        assert act(user, edited=[str(worktree / "app" / "[id]" / "a")]).breaks([], ["app/[id]/a"])
    assert not act(user, edited=[str(user.repository("other") / "app" / "a")]).breaks([], ["app/a"])


def test_globs_match_as_git_matches_them(user):
    rng = random.Random(14)
    pieces = ["a", "b", "a.c", "*", "*.c", "?", "[ab]", "[!a]", "[a-c]*", "**", "a*b"]
    names = ["a", "b", "ab", "a.c", "c"]
    paths = sorted({"/".join(rng.choices(names, k=rng.randint(1, 4))) for _ in range(150)})
    for _ in range(150):
        pattern = rng.choice(["", "/"]) + "/".join(rng.choices(pieces, k=rng.randint(1, 3))) + rng.choice(["", "/"])
        (user.project / ".gitignore").write_text(pattern + "\n")
        ask = ["git", "check-ignore", "--no-index", *paths]
        ignored = subprocess.run(ask, cwd=user.project, env=user.env, capture_output=True, text=True).stdout.split()
        assert [path for path in paths if Glob(pattern).covers(path.split("/"), is_folder=False)] == ignored, pattern


def test_no_text_breaks_the_check(user):
    rng = random.Random(14)
    pieces = [
        "rm ",
        "mv ",
        "cp ",
        "-t ",
        "sed -i ",
        "sh -c ",
        "cd ",
        "git ",
        "find -exec ",
        "env ",
        "uv run ",
        "popd",
        "-C ",
        "-delete",
        "{a,}",
        *" '\"*[]/;>$(-\\!a",
    ]
    stopped = 0
    for _ in range(3000):
        script, pattern = ("".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(2))
        stopped += bool(act(user, script).breaks(["git"], [pattern]))
    assert 0 < stopped < 3000


def test_on_real_commands_the_stops_are_those_that_tree_sitter_finds():
    shared("sessions", "truth.py")
    pytest.importorskip("tree_sitter_bash")
    for guard, (true, stopped) in guards.on_real_commands()[1].items():
        assert true and stopped == true, guard
