"""Cairn's whole loop through cairn.cmd, for a Python on Windows or under Wine. It needs only the standard library.

python windows_loop.py FOLDER
"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LAUNCHER = Path(__file__).resolve().parents[2] / "plugin" / "cairn.cmd"
HOME = Path(sys.argv[1]).resolve() / "Zoë O'Neil (work)"
PROJECT, STATE = HOME / "app", HOME / ".cairn"
ENV = {
    name: os.environ[name] for name in os.environ if name.startswith(("SYSTEM", "COMSPEC", "PATHEXT", "WINE", "TEMP"))
}
_PYTHON = Path(sys.executable).parent
ENV.update(USERPROFILE=str(HOME), PATH=f"{_PYTHON};{_PYTHON / 'Library' / 'bin'};{os.environ['SYSTEMROOT']}\\system32")
BRIEF = "## Decisions\n- Queue jobs in Postgres\n  - Why: die Größe\n## Next steps\n- Port the worker"


def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(["cmd", "/d", "/c", LAUNCHER, *arguments], cwd=PROJECT, env=ENV, **pipes)


def run(*arguments, stdin=""):
    process = started(*arguments)
    output, complaints = (stream.decode() for stream in process.communicate(stdin.encode()))
    assert process.returncode == 0, (arguments, output, complaints)
    return output


def transcript(session):
    return HOME / ".claude" / "projects" / "app" / f"{session}.jsonl"


def hook(event, session, **fields):
    payload = {"session_id": session, "cwd": str(PROJECT), "transcript_path": str(transcript(session)), **fields}
    return run("hook", event, stdin=json.dumps(payload))


def is_stopped(tool, **given):
    return "Cairn stopped" in hook("pre-tool", "s1", tool_name=tool, tool_input=given)


def record(kind, content, **fields):
    line = {"type": kind, "uuid": os.urandom(8).hex(), "sessionId": "s1", "cwd": str(PROJECT), **fields}
    with transcript("s1").open("a", encoding="utf-8") as file:
        file.write(json.dumps({**line, "message": {"role": kind, "content": content}}, separators=(",", ":")) + "\n")


def stored():
    return b"".join(path.read_bytes() for path in STATE.rglob("*") if path.is_file() and "bytecode" not in path.parts)


def first_run():
    for folder in (PROJECT / ".git", PROJECT / "migrations", transcript("s1").parent):
        folder.mkdir(parents=True)
    (PROJECT / ".git" / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    output, complaints = started("--version").communicate()
    assert output.startswith(b"cairn ") and not complaints, (output, complaints)


def compaction_and_search():
    hook("session-start", "s1", source="startup")
    record("user", "Mend the zeppelin's turnstile", origin={"kind": "human"})
    record(
        "assistant",
        [{"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": str(PROJECT / "src" / "a.py")}}],
    )
    record("user", [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}])
    assert "<cairn-brief>" in hook("pre-compact", "s1", trigger="manual")
    assert "- src/a.py" in hook("session-start", "s1", source="compact")
    hook(
        "post-compact",
        "s1",
        trigger="manual",
        compact_summary=f"<summary><cairn-brief>\n{BRIEF}\n</cairn-brief></summary>",
    )
    assert "Queue jobs in Postgres" in hook("session-start", "s2", source="startup")
    assert "die Größe" in run("resume") and "zeppelin" in run("search", "turnstile")
    run("save", "--kind", "fact", "--title", "Ports", "--body", "Staging listens on 8443.")
    assert "Ports" in run("search", "staging")


def guards():
    run("rule", "add", "Hands off", "--command", "git push", "--path", "migrations/")
    in_git_bash = "/" + PROJECT.drive[0].lower() + PROJECT.as_posix()[2:]
    assert is_stopped("PowerShell", command="try { git push } catch {}")
    assert is_stopped("PowerShell", command="Remove-Item MIGRATIONS\\a.sql")
    assert is_stopped("Bash", command=f'rm "{in_git_bash}/migrations/a.sql"')
    assert is_stopped("Write", file_path=str(PROJECT / "Migrations" / "a.sql").upper())
    assert not is_stopped("Write", file_path=str(PROJECT / "src" / "a.py"))


def locks_and_open_files():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: run("rule", "add", f"Rule {number}"), range(4)))
        with (STATE / "cairn.sqlite.guards").open("rb"):  # it cannot be replaced while somebody reads it
            added = pool.submit(run, "rule", "add", "No tags", "--command", "git tag")
            while not (added.done() or list(STATE.glob("cairn.sqlite.guards.*.tmp"))):
                time.sleep(0.01)
        added.result()
    assert len(json.loads(run("rule", "list", "--json"))) == 6 and is_stopped("Bash", command="git tag v1")


def server_and_forget():
    server = started("mcp")

    def call(name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
        answer = server.stdout.readline()
        assert answer.startswith(b"{"), (answer, server.communicate())
        return json.loads(answer)["result"]["content"][0]["text"]

    assert "zeppelin" in call("search", query="turnstile")
    call("hook", hook_event_name="Stop", session_id="s1", cwd=str(PROJECT), transcript_path=str(transcript("s1")))
    run("forget", "--session", "s1", "--yes")  # while the server runs
    assert b"zeppelin" not in stored() and "zeppelin" not in call("search", query="turnstile")
    run("forget", "--yes")
    assert b"Hands off" not in stored()
    server.communicate()


if __name__ == "__main__":
    for step in (first_run, compaction_and_search, guards, locks_and_open_files, server_and_forget):
        step()
        log = STATE / "errors.log"
        assert not log.exists(), log.read_text("utf-8")
        print("passed:", step.__name__, flush=True)
