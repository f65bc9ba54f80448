"""What a guard matches."""

import random
import shlex
import subprocess

import pytest

from bench import guards
from cairn.base import project
from cairn.base.errors import CairnError
from cairn.core.rules import draft
from cairn.core.rules.act import Act
from cairn.core.rules.globs import Glob
from cairn.core.session.host import Call
from tests.conftest import shared
from tests.support.transcripts import Rollout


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
    "sh -e <<'E'\nls\ngit push\nE", "cat <<E | sudo bash\ngit push\nE", "bash <<< 'git push'", "echo 'git push' | sh",
    "cat <<E >notes\nIt's `git push`\nE", "cat <<E\n'$(git push)'\nE", "bash -euo pipefail -c 'git push'",
    "poetry run env A=1 npx --yes sh -c 'git push'", "some-tool exec prod -- git push", "git submodule foreach git push",
    "git push --dry-run && git push", "G=git; $G push",
]  # fmt: skip
NO_PUSHES = [
    "git stash push", 'echo "git push"', "echo git push", "git commit -m 'then git push'", "ls # git push",
    "cat <<E\ngit push\nE", "git commit -m \"$(cat <<'E'\nDon't (git push)\ngit push\nE\n)\"", "grep -r 'git push' .",
    "git log --grep push", "git -C push status", "gitk push", "git pushd", "git help push", "command -v git push",
    "sh -c 'echo git push'", "python -c 'git push'", "",
    "cat <<'E'\n$(git push)\nE", "cat <<\\E\n`git push`\nE", "cat <<E\n\\`git push\\`\nE", "python <<E\ngit push\nE",
    "bash a.sh <<E\ngit push\nE", "git push -n", "git push --help", "git --no-pager stash push", "cargo run -- git push",
]  # fmt: skip


def test_a_command_is_matched_as_it_is_parsed(user):
    assert [script for script in PUSHES + NO_PUSHES if act(user, script).breaks(["git push"], [])] == PUSHES


@pytest.mark.parametrize(
    ("guard", "stopped", "passed"),
    [
        ("git commit --amend", ["git commit -q --amend -m x"], ["git commit -m --amend", "git commit -- --amend"]),
        ("git push --force", ["git push origin --force", "git push -uf"], ["git push", "git push --follow-tags"]),
        ("git push -f", ["git push --force-with-lease=a", "git push origin +main"], ["git push origin a+b"]),
        ("git push --force-with-lease", ["git push --force-with-lease"], ["git push origin"]),
        (
            "git push origin main",
            ["git push -u origin main", "git push origin a +HEAD:refs/heads/main"],
            ["git push origin main:a", "git push a main"],
        ),
        ("git branch -D", ["git branch -df a", "git branch --force --delete a"], ["git branch -d a"]),
        ("git commit --no-verify", ["git commit -anm x", "git commit -m --help -n"], ["git commit -m -n"]),
        ("git clean -n", ["git clean -nd"], ["git clean -f"]),
        ("npm install", ["npm i a", "npm --cache /c add a"], ["npm run i", "npm --silent run install", "pnpm i"]),
        ("npm run deploy", ["npm run deploy --dry-run"], ["npm run build deploy"]),
        ("pip install", ["pip3.12 install a", "python3 -Im pip install a"], ["uv pip install a", "pipx install a"]),
        ("python", ["python a.py"], ["python3 a.py"]),
        (
            "python manage.py flush",
            ["api/manage.py flush", "docker exec -it -e A=1 c python3 manage.py flush"],
            ["cat manage.py flush"],
        ),
        (
            "pytest",
            ["uv run python -m pytest", "uv run --unheard-of a pytest"],
            ["uv run --no-sync which pytest", "python a.py -m pytest"],
        ),
        ("make deploy", ["make ENV=prod deploy", "make -j 4 all deploy"], ["make -C deploy", "make -n deploy"]),
        ("docker compose down", ["docker-compose --profile a down"], ["docker compose logs down"]),
        ("rm", ["pnpm exec rm a"], ["pnpm rm a"]),
        ("test", ["test -f a"], ["bun test"]),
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
    "git restore db/migrations/1.sql", "git checkout db/migrations/1.sql", "git checkout a -- db/migrations",
    "npx prettier --write db/migrations", "uv run ruff format db/migrations/1.sql", "curl -sLo db/migrations/2.sql a",
    'for f in a db/*/*.sql; do rm "$f"; done', "D=db/migrations; echo > ${D}/2.sql", "rm $(ls db/migrations/*)",
    "grep -rl a db/migrations | xargs sed -i s/a/b/", "find db/migrations -name '*.sql' -exec rm {} +",
    "patch -p1 <<E\n--- a/db/migrations/1.sql\nE", "bash <<E\ncd db\nrm -r migrations\nE",
]  # fmt: skip
READS = [
    "cat db/migrations/1.sql", "sed -n 1p db/migrations/1.sql", "cp db/migrations/1.sql /tmp/a", "cp a db",
    "wc < db/migrations/1.sql > a", "ls db/migrations 2>&1", "echo '> db/migrations/1.sql'", "rm db/other",
    "(cd db); rm migrations/1.sql", "rm /elsewhere/db/migrations/1.sql", "git rm --cached db/migrations/1.sql",
    "sed -i s,db/migrations/a,b, a", "perl -Mstrict db/migrations/1.sql", "cd $OTHER && rm -r db", "touch db",
    "cd db/migrations && ls && cd - && touch a", "pushd db/migrations; popd; touch a", "touch -r db/migrations/1.sql a",
    "rsync -a . /tmp/b --exclude db/migrations", "perl -Ilib a db/migrations/1.sql", "find . -name '*.pyc' -delete",
    "git -C db/migrations log > a", "git restore --staged db/migrations/1.sql", "git checkout -b db/migrations/a",
    "git checkout db/migrations", "prettier --check db/migrations", "black --check db/migrations", "git rm -n -r db",
    "black . --exclude db/migrations", "prettier --write . '!db/migrations'", "find db/migrations -name '*.pyc' -delete",
    "rm -r db/migrations/__pycache__", "find db/migrations | xargs cat", "grep -l db/migrations a | xargs rm",
    "find db -name 1.sql | xargs -I{} cp {} /tmp", 'for f in db/*/*; do cp "$f" /tmp; done', "docker exec c rm -r db",
    "git apply --check <<E\n--- a/db/migrations/1.sql\nE", "find . -type d -empty | xargs rm -r",
]  # fmt: skip


def test_a_path_is_guarded_against_writing_only(user):
    (folder := user.project / "db" / "migrations").mkdir(parents=True)
    (folder / "1.sql").touch()
    (user.project / "link").symlink_to(folder)
    assert [script for script in WRITES + READS if act(user, script).breaks([], ["db/migrations/"])] == WRITES
    assert act(user, edited=["migrations/2.sql"], folder="db").breaks([], ["migrations/"]) == "migrations/"
    assert not act(user, edited=["db/migrations/README"]).breaks([], ["migrations/", "!README"])


def test_a_pattern_enters_a_tools_folder_only_if_it_names_it(user):
    for guard, script, is_stopped in [
        ("*.lock", "rm .git/index.lock", False),
        ("*.lock", "rm web/yarn.lock", True),
        (".git/*.lock", "rm .git/index.lock", True),
        ("migrations/", "rm -r node_modules/a/migrations", False),
        ("web/", "rm -r web/node_modules/a", True),
    ]:
        assert bool(act(user, script).breaks([], [guard])) == is_stopped, (guard, script)


def test_removing_a_folder_counts_if_it_holds_a_guarded_name(user):
    for folder in ("api/app/migrations", "web/node_modules/migrations"):
        (user.project / folder).mkdir(parents=True)
    assert [name for name in ("api", "web") if act(user, f"rm -r {name}").breaks([], ["migrations/"])] == ["api"]


def test_a_push_that_names_no_branch_sends_the_current_one(user):
    pushes = ["git push", "git push -u origin HEAD", "git push origin @", "git checkout -- a.py && git push"]
    pushes += ['git push origin "$(git branch --show-current)"', "git push origin $(git rev-parse --abbrev-ref HEAD)"]
    pushes += ["b=$(git branch --show-current); git push -u origin $b"]
    always = ["git checkout live && git merge a && git push", "git switch live; git push origin HEAD", "git push --all"]
    others = ["git push --tags", "git push origin a", "git switch -c a && git push", "git push fork"]
    others += ["git checkout -b a live && git push", "git switch -c a live; git push", "git checkout - && git push"]
    others += ["git switch live && gh pr checkout 12 && git push", "git switch live && cd ../w && git push"]
    pushes += ["git -C ../docs checkout live && git push", "git checkout -p live && git push"]
    (user.project / "a").touch()
    others += ["git switch a && git push"]
    for branch, stopped in (("live", pushes + always), ("topic", always)):
        user.git("checkout", "-b", branch)
        scripts = pushes + always + others
        assert [each for each in scripts if act(user, each).breaks(["git push origin live"], [])] == stopped


def test_launchers_in_any_order_hide_no_command_and_invent_none(user):
    rng = random.Random(23)
    prefixes = ["sudo -u a", "env A=1", "uv run", "uv run --x y", "npx -y", "timeout 5", "mise exec --", "pnpm exec"]
    forms = [lambda inner, prefix=prefix: f"{prefix} {inner}" for prefix in prefixes]
    forms += [lambda inner: f"bash -lc {shlex.quote(inner)}", lambda inner: f"sh <<< {shlex.quote(inner)}"]
    for _ in range(300):
        scripts = ["git push", "echo git push"]
        for form in rng.choices(forms, k=rng.randint(1, 4)):
            scripts = list(map(form, scripts))
        assert [script for script in scripts if act(user, script).breaks(["git push"], [])] == scripts[:1]


def test_a_shell_that_waits_for_typing_is_told_from_one_that_is_given_its_commands(user):
    waiting = ["bash", "cd a && /bin/zsh -il", "env A=1 sh", "exec $SHELL", "sudo -i", "bash -c bash", "poetry shell"]
    others = [
        "bash a.sh",
        "bash -lc ls",
        "ls | sh",
        "sh < a",
        "sh <<E\nls\nE",
        "bash --version",
        "which bash",
        "sudo -i ls",
    ]
    assert [script for script in waiting + others if act(user, script).opens_shell()] == waiting


def test_an_interactive_shell_is_stopped_only_in_codex_and_under_a_guard(user):
    codex = {"transcript_path": str(Rollout(user).typed("Fix the queue.").path), "turn_id": "1"}
    assert not user.denial("bash", "c1", **codex)
    user.run("rule", "add", "Never push", "--command", "git push")
    assert "Run each command directly" in user.denial("bash", "c1", **codex)
    assert not user.denial("bash build.sh", "c1", **codex) and not user.denial("bash") and not user.errors()


def test_a_pattern_that_cannot_match_is_refused(user):
    def refusal(commands=(), paths=()):
        try:
            draft.checked(draft.RuleDraft("A rule", "project", commands, paths), str(user.project))
        except CairnError as error:
            return str(error)
        return ""

    (user.project / "a,b").touch()
    for command in ("git push, git commit", "npm,yarn", "git push or git commit", "git push [remote]", '"git push"'):
        assert "would never match" in refusal(commands=[command]), command
    for path in ("web\\gen\\", "web\\*.js", "a/, b/", "*.js *.ts", "^src/.*$", "'a/'"):
        assert "would never match" in refusal(paths=[path]), path
    assert not refusal(
        ["cargo build --features a,b"], ["a,b", "*.{js,ts}", "My Files/", "a/\\[id\\]", "routes/$id.tsx"]
    )
    assert "web/gen/" in user.run("rule", "add", "Generated", "--path", "a\\b\\", code=1).stderr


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
        "rm ", "mv ", "cp ", "-t ", "sed -i ", "sh -c ", "cd ", "git ", "find -exec ", "env ", "uv run ", "popd", "-C ",
        "-delete", "{a,}", "sh ", "<<E\n", "for a in ", "a=", "| xargs ", "push ", "checkout ", "find ", "-name ", "-- ",
        "python ", "docker exec ", "yarn ", "$(ls ", *" '\"*[]/;>$()-\\!a`",
    ]  # fmt: skip
    stopped = 0
    for _ in range(3000):
        script, pattern = ("".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(2))
        call = act(user, script)
        stopped += bool(call.breaks(["git push a b", "git"], [pattern])) or call.opens_shell()
    assert 0 < stopped < 3000


def test_commands_that_are_hard_to_judge():
    count, wrong = guards.misjudged(shared("sessions", "hard-commands.jsonl"))
    assert count and wrong == []


@pytest.mark.bench
def test_on_real_commands_the_stops_are_those_that_tree_sitter_finds():
    shared("sessions", "truth.py")
    pytest.importorskip("tree_sitter_bash")
    for guard, (true, stopped) in guards.on_real_commands()[1].items():
        assert true and stopped == true, guard
