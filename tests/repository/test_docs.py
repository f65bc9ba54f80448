"""The commands in the docs run, and their links lead somewhere."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from cairn.base.brief import explicit
from tests.stores.test_sync import files_of, home
from tests.support.tasks import begin, commit, task_of
from tests.support.transcripts import Transcript
from tests.support.user import BRIEF, LAUNCHER, ROOT
from tests.support.waiting import eventually

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "integration" / "README.md"]
# These need a host, a registry or minutes. The named tests run them.
ELSEWHERE = {
    "codex plugin": "test_real_codex",
    "copilot plugin": "test_real_chat_hosts",
    "claude mcp add": "test_real_codex",
    "pipx install": "test_packaging",
    "./scripts/test": ".ci/run",
    ".venv/bin/python -m bench.": "test_benchmarks, test_work, test_guards and test_secrets",
    ".venv/bin/python -m scripts.generate": "test_plugin_files",
}
# What each command prints, by the start of its line. The longest start that fits counts, and "" stands for silence.
PRINTS = {
    "./plugin/cairn demo": "Cairn kept 1 decision, 1 next step",
    "./plugin/cairn install": "✓ Write the launcher",
    "cairn audit": "Compaction 1 of session s1",
    "cairn check": "Every anchor is unchanged.",
    "cairn config set enabled": "enabled = false",
    "cairn config set endpoints.local": "my-model",
    "cairn config set history": "history = false",
    "cairn config set modes": "modes = api",
    "cairn export --markdown": "Why: Redis lost jobs on failover",
    "cairn export >": "",
    "cairn forget --yes": "Erased all of",
    "cairn get h1": "Why does the oauth callback fail?",
    "cairn import ledger.jsonl": "items: 0.",
    "cairn init --share": "Commit that folder to share them.",
    "cairn archive": "Archived ",
    "cairn unarchive": "Unarchived ",
    "cairn preview": "Queue jobs in Postgres",
    "cairn rule add": "Added rule",
    "cairn rule list": "stops migrations/, *.lock; calls stopped: 0",
    "cairn said": "- Why does the oauth callback fail?",
    "cairn forget --personal": "Erased your personal rules.",
    "cairn search": "Why does the oauth callback fail?",
    "cairn uninstall --purge": "✓ Erase the data",
    "cairn view": ".view.html",
    'echo "We chose Postgres': "Saved the task",
}


def expected_of(line):
    starts = [start for start in PRINTS if line.startswith(start)]
    assert starts, f"PRINTS does not say what `{line}` prints"
    return PRINTS[max(starts, key=len)]


def blocks(page, language):
    return re.findall(rf"^(`{{3,4}}){language}\n(.*?)^\1$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_run(user, page):
    Transcript(user).typed("Why does the oauth callback fail?").ran("make", "Redirect refused").edited(
        "src/auth.py"
    ).compacted()
    user.start("s1")
    user.handoff(BRIEF)
    (user.project / "plugin").symlink_to(LAUNCHER.parent)
    (user.project / "src").mkdir()
    (user.project / "src" / "auth.py").write_text("line\n" * 60)
    lines = [
        line for _, block in blocks(page, "sh") for line in block.splitlines() if not line.startswith(tuple(ELSEWHERE))
    ]
    env = {**user.env, "PATH": f"{LAUNCHER.parent}:{user.env['PATH']}", "BROWSER": "true"}
    for line in lines:
        if "a1b2c3d4" in line:
            line = line.replace("a1b2c3d4", user.entry("Postgres")["id"])
        done = subprocess.run(["sh", "-ec", line], cwd=user.project, env=env, input="", capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)
        expected = expected_of(line)
        assert expected in done.stdout and bool(expected) == bool(done.stdout), (line, done.stdout)


def test_links_and_the_sample_brief():
    for page in PAGES:
        for name, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / (name or page.name)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if part else [""]
            assert target.exists() and part in [each.lower().replace(" ", "-") for each in headings], (page, name, part)
    assert all(explicit.read(blocks(ROOT / "docs" / "formats.md", "markdown")[0][1]).buckets.values())


def _without_what_varies(text):
    return re.sub(
        r"\b(t[0-9a-f]{6}|[0-9a-f]{8}|[0-9a-f]{12})\b|\d{4}-\d\d-\d\d|\d+ \w+ ago|just now", "…", text
    ).strip()


def shell(user, script):
    env = {**user.env, "PATH": f"{LAUNCHER.parent}:{user.home / 'bin'}:{user.env['PATH']}"}
    user.warm_up()
    done = subprocess.run(["sh", "-ec", script], cwd=user.project, env=env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.replace(str(user.home), "~")


def examples(block):
    """Each command, and what it is said to print."""
    return [example.partition("\n")[::2] for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_the_examples_show_real_output(user, page):
    """Ids and times differ from run to run."""
    decision = example_project(user)
    for _, block in blocks(page, "console"):
        for command, shown in examples(block):
            printed = shell(user, command.replace("a1b2c3d4", decision))
            assert _without_what_varies(printed) == _without_what_varies(shown), printed


def example_project(user):
    """Returns the id of its decision. Its `codex` does nothing."""
    for folder in (user.home / "Sync", user.home / "bin", user.project / "src"):
        folder.mkdir()
    (user.home / "bin" / "codex").symlink_to(shutil.which("true"))
    (user.project / "src" / "auth.py").write_text("CALLBACK = '/login/'\n")
    commit(user, "src/auth.py")
    log = begin(user, "s0", "Why does the oauth callback fail?")
    log.said("The provider wants a slash after the callback URL, so I am adding it.").edited("src/auth.py")
    user.hook("stop", "s0")
    user.run("task", "done", task_of(user, "s0")["id"])
    user.git("checkout", "-q", "-b", "queue")
    log = begin(user, "s1", "Move the job queue to Postgres")
    user.run("rule", "add", "Don't push yet", "--command", "git push", "--session", "s1")
    user.handoff("## Decisions\n- Queue jobs in Postgres\n  - Why: Redis lost jobs on failover")
    log.said("The table is in place. Next I will port the worker.").refused()
    user.hook("stop-failure")
    return user.entry("Queue jobs")["id"]


def test_the_recipe_for_a_dev_container(tmp_path):
    """A second home stands in for the container, and a link for its mount."""
    ((_, block),) = blocks(ROOT / "docs" / "machines.md", "json")
    recipe, laptop, container = json.loads(block), home(tmp_path, "laptop"), home(tmp_path, "container")
    mount = dict(part.split("=") for part in recipe["mounts"][0].split(","))
    shell(laptop, "mkdir ~/cairn-sync; cairn config set sync_folder ~/cairn-sync")
    shell(laptop, 'cairn rule add "Never push" --command "git push"; cairn sync')
    Path(f"{container.home}{mount['target']}").symlink_to(mount["source"].replace("${localEnv:HOME}", str(laptop.home)))
    container.env.update({name: f"{container.home}{value}" for name, value in recipe["containerEnv"].items()})
    container.launcher = LAUNCHER
    container.start("s1")
    eventually(lambda: container.denial("git push"))


def test_the_recipe_for_git(tmp_path):
    set_up, exchange = (block for _, block in blocks(ROOT / "docs" / "machines.md", "bash"))
    homes = [home(tmp_path, name) for name in ("laptop", "desktop")]
    homes[0].git("clone", "-q", "--bare", ".", tmp_path / "private.git")
    for number, user in enumerate(homes):
        shell(user, "git config --global user.name Test; git config --global user.email test@example.com")
        shell(user, set_up.replace("<your private repository>", str(tmp_path / "private.git")))
        user.run("rule", "add", f"Rule {number}", "--command", f"deploy {number}")
        user.handoff(f"Decision: The walrus is number {number}", f"s{number}")
    for user in homes * 2:
        shell(user, exchange)
    for number, user in enumerate(homes):  # each now replaces the other's file, unknown to the other
        user.run("forget", "--session", f"s{1 - number}", "--yes")
    for user in homes * 2:
        shell(user, exchange)
    for user in homes:
        assert sorted(rule["text"] for rule in user.json("rule", "list")) == ["Rule 0", "Rule 1"]
        assert b"walrus" not in user.stored_bytes() + b"".join(files_of(user.home / "cairn-sync/cairn-sync").values())
