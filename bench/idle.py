"""What all of Claude Code's hooks around one tool call or prompt cost together, over a bare interpreter.

Each hook that the manifest's matcher admits is run as the host runs it, through `sh -c`.
"""

import gzip
import json
import random
import re
import statistics
import tempfile

from bench import fill, sessions
from bench.harness import BARE, ROOT, Home, Prose, ratios, seconds

HOOKS = json.loads((ROOT / "hooks" / "hooks.json").read_text("utf-8"))["hooks"]
OUTPUT_BYTES = 8000
ROUNDS = 200
SAMPLE = 1500
SESSION = "0b9c1c52-6f0e-4a57-9d3b-6a1f5d2e7c44"


def send(home, event, **fields):
    (entry,) = HOOKS[event]
    if re.search(entry.get("matcher", ""), fields.get("tool_name", "")):
        payload = home.payload(SESSION, hook_event_name=event, **fields)
        home.execute(["sh", "-c", entry["hooks"][0]["command"]], payload)


def call_tool(home, name, given, result, has_failed=False):
    send(home, "PreToolUse", tool_name=name, tool_input=given)
    if has_failed:
        send(home, "PostToolUseFailure", tool_name=name, tool_input=given, error=result)
    else:
        send(home, "PostToolUse", tool_name=name, tool_input=given, tool_response=result)


def started_home(root):
    home = Home(root)
    home.env["CLAUDE_PLUGIN_ROOT"] = str(ROOT)
    fill.decisions(home, 100)
    send(home, "SessionStart", source="startup")
    return home


def with_nothing_to_do(home):
    output = Prose("output").sentence(2000)[:OUTPUT_BYTES]
    actions = {
        "Read": lambda: call_tool(home, "Read", {"file_path": "a.py"}, {"file": {"content": output}}),
        "Bash": lambda: call_tool(home, "Bash", {"command": "make"}, {"stdout": output}),
        "Bash, with a pipe": lambda: call_tool(home, "Bash", {"command": "make | tail"}, {"stdout": output}),
        "A prompt": lambda: send(home, "UserPromptSubmit", prompt=output),
    }
    return ratios(home, actions, ROUNDS)[0]


def real_calls(path):
    """Each tool call of a Claude Code session, as `call_tool` takes it."""
    opened = {}
    for record in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        content = record.get("message", {}).get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                opened[block["id"]] = block["name"], block["input"]
            elif block.get("tool_use_id") in opened:
                result = record.get("toolUseResult") or block.get("content")
                yield *opened[block["tool_use_id"]], result, bool(block.get("is_error"))


def on_real_calls(home):
    """The mean cost by tool, with or without work to do."""
    calls = [call for path in sessions.paths("*/claude-*.jsonl.gz") for call in real_calls(path)]
    spans, bare = {}, []
    for call in random.Random(1).sample(calls, SAMPLE):
        bare.append(seconds(lambda: home.execute(BARE)))
        span = seconds(lambda call=call: call_tool(home, *call))
        for group in ("Any tool", call[0]):
            spans.setdefault(group, []).append(span)
    spans["Read and Bash"] = spans["Read"] + spans["Bash"]
    shown = ("Bash", "Edit", "Read and Bash", "Any tool")
    return {group: statistics.mean(spans[group]) / statistics.mean(bare) for group in shown}


def main():
    with tempfile.TemporaryDirectory() as root:
        home = started_home(root)
        idle = with_nothing_to_do(home)
        for name, ratio in {**idle, "Mean of Read and Bash": (idle["Read"] + idle["Bash"]) / 2}.items():
            print(f"{name}, {OUTPUT_BYTES} bytes: {ratio:.2f}×")
        sessions.require()
        print(f"\nThe mean over {SAMPLE} real calls, whether idle or not:")
        for name, ratio in on_real_calls(home).items():
            print(f"{name}: {ratio:.2f}×")
        home.assert_no_errors()


if __name__ == "__main__":
    main()
