"""The hook commands for Windows, in PowerShell. A shell script stands in for cairn.cmd, which only Windows can run."""

import json
import re
import shutil

import pytest

from tests.support.user import BRIEF, LAUNCHER, ROOT


def hooks_in(name):
    entries = [entry for (entry,) in json.loads((ROOT / "hooks" / name).read_text())["hooks"].values()]
    return [entry.get("hooks", [entry])[0] for entry in entries]


@pytest.fixture
def powershell(user):
    program = shutil.which("pwsh") or pytest.skip("NOT TESTED: PowerShell (pwsh) is missing")
    root = user.home / "Zoë O'Neil $x (work)"
    (root / "plugin").mkdir(parents=True)
    (root / "plugin" / "cairn.cmd").write_text(f'#!/bin/sh\necho "$@"\nexec "{LAUNCHER}" "$@"\n')
    (root / "plugin" / "cairn.cmd").chmod(0o755)
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env = {"PLUGIN_ROOT": str(root), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", **quiet}

    def run(command, code=0):
        payload = json.dumps({"session_id": "s2", "cwd": str(user.project), "source": "startup"})
        return user.run("-NoProfile", "-Command", command, stdin=payload, env=env, launcher=program, code=code)

    return run


@pytest.mark.parametrize(("file", "key"), [("codex.json", "commandWindows"), ("copilot.json", "powershell")])
def test_each_command_runs_and_gets_the_payload(user, powershell, file, key):
    user.handoff(BRIEF)
    outputs = {}
    for hook in hooks_in(file):
        event = re.search(r" hook (\S+)", hook.get("bash") or hook["command"])[1]
        outputs[event] = powershell(hook[key]).stdout
        assert outputs[event].startswith(f"hook {event}\n")
    assert "Never edit migrations/" in outputs["session-start"]


def test_copilots_hook_succeeds_once_cairn_is_gone(user, powershell):
    """A hook that fails would deny the call."""
    next(user.home.glob("*/plugin/cairn.cmd")).unlink()
    (hook,) = [hook for hook in hooks_in("copilot.json") if "pre-tool" in hook["bash"]]
    assert powershell(hook["powershell"]).stdout == ""


def test_claude_code_is_told_to_use_bash_since_powershell_refuses_its_form(powershell):
    hooks = [hook for hook in hooks_in("hooks.json") if hook["type"] == "command"]
    assert {hook["shell"] for hook in hooks} == {"bash"}
    assert "Unexpected token" in powershell(hooks[0]["command"], code=1).stderr
