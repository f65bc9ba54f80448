"""How long Claude Code waits for all hooks around one real tool call or prompt, over a bare interpreter.

50 rules and 500 decisions are in force. A command hook is run as the host runs it, through `sh -c`, and the others are
calls of one running server. Sessions are replayed whole, and calls for which no hook runs are not counted.
"""

import gzip
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from bench import fill, sessions
from bench.harness import BARE, LAUNCHER, ROOT, Home, seconds
from cairn.base.plumbing.jsondata import dig

HOOKS = json.loads((ROOT / "hooks" / "hooks.json").read_text("utf-8"))["hooks"]
SESSIONS = 30
# What the users of these sessions asked for again and again, and common prohibitions. Ten more rules have no act.
COMMANDS = """git commit, git commit, git commit --amend, git commit --no-verify, git push, git push --force,
    git push origin main, git reset --hard, git stash, git rebase, git clean, git tag, gh pr create, gh pr create,
    gh pr merge, gh issue create, gh release create, npm install, npm publish, bun add, go get, pip install,
    cargo add, rm -rf, sudo, docker system prune, terraform apply, kubectl delete, make deploy, prisma migrate"""
MODES = {"git commit": "remind", "gh pr create": "remind", "gh issue create": "remind", "git push": "ask"}
PATHS = ["migrations/", "*.lock", "go.sum", ".env", "vendor/", "dist/", "*.pb.go", ".github/workflows/"]
TOOLS = ["create_issue", "send_message"]


def arguments_of(event, payload):
    """What the host makes of a handler's input. Each value becomes a text."""
    values = {
        name: dig(payload, *place[2:-1].split(".")) for name, place in HOOKS[event][0]["hooks"][0]["input"].items()
    }
    return {
        name: value if isinstance(value, str) else json.dumps(value) if value else "" for name, value in values.items()
    }


class Host:
    def __init__(self, home):
        self.home = home
        self.session = ""
        self.server = subprocess.Popen(
            [LAUNCHER, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home.project, env=home.env
        )

    def send(self, event, **fields):
        """The seconds that it took, or None if the event has no hook."""
        (entry,) = HOOKS[event]
        if not re.search(entry.get("matcher", ""), fields.get("tool_name", "")):
            return None
        payload = json.loads(self.home.payload(self.session, hook_event_name=event, **fields))
        if command := entry["hooks"][0].get("command"):
            sent = json.dumps(payload, separators=(",", ":"), ensure_ascii=False)
            return seconds(lambda: self.home.execute(["sh", "-c", command], sent))
        params = {"name": "hook", "arguments": arguments_of(event, payload)}
        line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}) + "\n"
        return seconds(lambda: self._call(line.encode()))

    def _call(self, line):
        self.server.stdin.write(line)
        self.server.stdin.flush()
        assert b'"result"' in self.server.stdout.readline()

    def call_tool(self, name, given, result, has_failed):
        call = {"tool_name": name, "tool_input": given}
        before = self.send("PreToolUse", **call)
        outcome = {"error": result} if has_failed else {"tool_response": result}
        after = self.send("PostToolUseFailure" if has_failed else "PostToolUse", **call, **outcome)
        return None if before is None and after is None else (before or 0) + (after or 0)


def filled_home(root):
    home = Home(root)
    home.env["CLAUDE_PLUGIN_ROOT"] = str(ROOT)
    fill.decisions(home, 500)
    acts = [["--command", each, "--mode", MODES.get(each, "stop")] for each in map(str.strip, COMMANDS.split(","))]
    acts += [["--path", each] for each in PATHS] + [["--tool", each] for each in TOOLS] + [[]] * 10
    for number, flags in enumerate(acts):
        home.run("rule", "add", f"Rule {number}", *flags)
    time.sleep(1.1)  # some shells compare the dates of files in whole seconds
    return home


def replay(host, path, spans):
    """The session's transcript grows as it did, in the home's project."""
    text = gzip.decompress(path.read_bytes()).decode()
    text = text.replace(re.search(r'"cwd": ?"([^"\\]+)', text)[1], str(host.home.project))
    host.session, opened = path.name.partition(".")[0], {}
    host.send("SessionStart", source="startup")
    for line in filter(None, text.split("\n")):
        record = json.loads(line)
        content = dig(record, "message", "content")
        if record.get("type") == "user" and isinstance(content, str) and not content.startswith("<"):
            spans["A turn's end"].append(host.send("Stop"))
            spans["A prompt"].append(host.send("UserPromptSubmit", prompt=content))
        with (host.home.root / f"{host.session}.jsonl").open("a") as file:
            file.write(line + "\n")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                opened[block["id"]] = block["name"], block["input"]
            elif block.get("tool_use_id") in opened:
                name, given = opened[block["tool_use_id"]]
                if (folder := Path(given.get("file_path") or "/").parent).is_relative_to(host.home.project):
                    folder.mkdir(parents=True, exist_ok=True)
                result = record.get("toolUseResult") or block.get("content")
                if span := host.call_tool(name, given, result, bool(block.get("is_error"))):
                    spans[name if name in ("Bash", "Edit") else "Other tools"].append(span)
                    spans[None].append(seconds(lambda: host.home.execute(BARE)))


def main():
    sessions.require()
    spans = defaultdict(list)
    with tempfile.TemporaryDirectory() as root:
        host = Host(filled_home(root))
        with host.server:
            for path in random.Random(1).sample(sessions.paths("*/claude-*.jsonl.gz"), SESSIONS):
                replay(host, path, spans)
        host.home.assert_no_errors()
    bare = statistics.mean(spans.pop(None))
    spans["A tool call or a prompt"] = [span for name in spans if name != "A turn's end" for span in spans[name]]
    for name, found in spans.items():
        mean, median = statistics.mean(found) / bare, statistics.median(found) / bare
        print(f"{name}: {mean:.2f}× on average, median {median:.2f}×, of {len(found)}")
    print(f"A bare start: {bare * 1000:.1f} ms")


if __name__ == "__main__":
    main()
