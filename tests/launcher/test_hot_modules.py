"""The hot calls load only the modules in hot_modules.txt, and only those use the start-up tricks."""

import ast
import json
import subprocess
import sys

import pytest

from tests.support.copilot_events import Events
from tests.support.opencode_store import Store
from tests.support.source_tree import MODULES, imported_names, module_of
from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, ROOT, TOKEN, summary_with

pytestmark = pytest.mark.launcher

LISTED = (ROOT / "tests" / "launcher" / "hot_modules.txt").read_text("utf-8").splitlines()
HOT = {row for row in LISTED if row and not row.startswith("#")}
SLOW = {"typing", "pathlib", "dataclasses", "argparse", "subprocess"}


def loaded_by(user, *arguments, **payload):
    """`-v` also names the modules that importlib loads, which `-X importtime` leaves out."""
    boot = [sys.executable, "-I", "-S", "-v", ROOT / "plugin" / "boot.py", "known", user.state]
    done = subprocess.run(
        [*boot, *arguments], input=json.dumps(payload), cwd=user.project, env=user.env, capture_output=True, text=True
    )
    assert done.returncode == 0, arguments
    loaded = {row.split("'")[1] for row in done.stderr.splitlines() if row.startswith("import '")}
    assert "cairn.cli" in loaded
    return loaded


def loaded_by_a_session(user, session, log, **signs):
    summary = summary_with(BRIEF)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(user.project / "a.py")}}
    hooks = [
        ("session-start", {"source": "startup"}),
        ("prompt", {"prompt": "Go on"}),
        ("pre-tool", edit),
        ("pre-tool", {"tool_name": "Bash", "tool_input": {"command": "git push"}}),
        ("tool", edit),
        ("tool", {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nerror: no rule here"}),
        ("subagent-start", {"agent_id": "a", "agent_type": "worker"}),
        ("stop", {}),
        ("pre-compact", {"trigger": "auto"}),
        ("subagent-stop", {"agent_id": "b", "agent_type": "", "last_assistant_message": summary}),
        ("session-start", {"source": "compact"}),
        ("post-compact", {"trigger": "auto", "compact_summary": summary}),
        ("session-start", {"source": "resume"}),
        ("session-end", {"reason": "clear"}),
    ]
    common = {"session_id": session, "cwd": str(user.project), "transcript_path": str(log.path), **signs}
    loaded = set()
    for event, fields in hooks:
        loaded |= loaded_by(user, "hook", event, **common, **fields)
    return loaded


def loaded_by_hot_calls(user):
    (user.project / "a.py").write_text("a\n")
    user.handoff(BRIEF, "earlier")
    user.run("rule", "add", "Never push", "--command", "git push", "--path", "db/")
    loaded = loaded_by(user, "save", "--kind", "fact", "--title", "Jobs", "--body", "In a queue", "--anchor", "a.py")
    claude = Transcript(user).typed(f"Never push. The password is in {TOKEN}").said("Yes", 150_000).edited("a.py")
    loaded |= loaded_by_a_session(user, "s1", claude.ran("make test", "error: x", 2).compacted())
    codex = Rollout(user).typed("Never push").ran("make test", "error: x", 2).counted(150_000).compacted()
    loaded |= loaded_by_a_session(user, "c1", codex)
    copilot = Events(user).add("user.message", content="Never push").used("bash", {"command": "make"})
    loaded |= loaded_by_a_session(user, "p1", copilot, timestamp="now")
    opencode = Store(user)
    opencode.typed("Never push")
    loaded |= loaded_by_a_session(user, "ses_1", opencode, host="opencode")
    loaded |= loaded_by(user, "statusline", session_id="s1", context_window={"used_percentage": 50})
    loaded |= loaded_by(user, "mcp", id=1, method="tools/list")
    call = {"name": "search", "arguments": {"query": "jobs"}}
    loaded |= loaded_by(user, "mcp", jsonrpc="2.0", id=1, method="tools/call", params=call)
    loaded |= loaded_by(user, "search", "jobs push")
    loaded |= loaded_by(user, "search", "a.py")
    return {module_of(name) for name in loaded if name.startswith("cairn.")}


def test_the_hot_calls_load_only_hot_modules(user):
    assert sorted(loaded_by_hot_calls(user) - HOT) == []


def test_every_hot_module_exists():
    assert sorted(HOT - MODULES.keys()) == []


def tricks_in(tree):
    found = {"cairn.base.plumbing.records.record"} & set(imported_names(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node) == "TYPE_CHECKING = False":
            found.add("TYPE_CHECKING = False")
        elif isinstance(node, ast.FunctionDef) and any(imported_names(node)):
            found.add(f"an import in {node.name}")
    return sorted(found)


def test_each_trick_is_recognised():
    source = "from cairn.base.plumbing.records import record\nTYPE_CHECKING = False\ndef f():\n import re"
    assert len(tricks_in(ast.parse(source))) == 3


def test_only_hot_modules_use_the_tricks():
    assert {module: tricks for module in MODULES.keys() - HOT if (tricks := tricks_in(MODULES[module]))} == {}


@pytest.mark.parametrize(
    ("arguments", "also_barred"),
    [(["statusline"], {"_sqlite3"}), (["hook", "prompt"], {"_sqlite3"}), (["hook", "session-start"], set())],
)
def test_hot_paths_stay_light(user, arguments, also_barred):
    user.handoff(BRIEF)
    user.start("s2")
    user.hook("prompt", "s2")  # the first hook after a write to the ledger looks for guards
    loaded = loaded_by(user, *arguments, session_id="s2", source="startup")
    assert "cairn.base.config" in loaded
    assert not loaded & (SLOW | also_barred)


def test_a_call_that_breaks_no_guard_opens_no_database(user):
    user.run("rule", "add", "Never push", "--command", "git push", "--path", "db/*.sql")
    call = {"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": "make > db/log"}}
    loaded_by(user, "hook", "pre-tool", **call)
    loaded = loaded_by(user, "hook", "pre-tool", **call)
    assert "cairn.core.rules.globs" in loaded and not loaded & (SLOW | {"_sqlite3"})


def test_no_private_module_of_python_is_used():
    imported = {name for tree in MODULES.values() for name in imported_names(tree)}
    assert [name for name in imported if name.startswith("_") and not name.startswith("__future__")] == []
