import json
import re

import pytest
import yaml

from bench import context
from cairn.cli.commands import COMMANDS
from cairn.core.hooks.dispatch import EVENTS
from cairn.hosts.protocol import TOOL_NAMES
from cairn.mcp import catalogue
from scripts import generate
from tests.support.user import ROOT

SKILLS = sorted((ROOT / "skills").glob("*/SKILL.md"))


def front_matter(path):
    return yaml.safe_load(path.read_text("utf-8").split("---\n")[1])


@pytest.mark.parametrize("path", SKILLS, ids=lambda path: path.parent.name)
def test_front_matter(path):
    matter = front_matter(path)
    assert matter["name"] == path.parent.name and matter["description"].startswith("Use when")


def test_every_tool_and_command_named_exists():
    text = "\n".join(path.read_text("utf-8") for path in [*SKILLS, *(ROOT / "integration").glob("*.md")])
    tools, commands = (
        set(re.findall(r"`(\w+)`\s+tool", text)),
        set(re.findall(r"(?:`|^|plugin/)cairn (\w+)", text, re.M)),
    )
    assert {"resume", "handoff"} <= tools <= set(catalogue.TOOLS)
    assert {"doctor"} <= commands <= set(COMMANDS)


def test_codex_sees_the_phrases_and_the_tool_names():
    opening = catalogue.instructions()[:250]
    assert all(
        word in opening
        for word in ["Cairn resume", "Cairn Handoff", "Cairn Help", *(t["name"] for t in catalogue.listed())]
    )


def test_generated_files_are_up_to_date():
    assert [path.name for path, text in generate.files().items() if path.read_text("utf-8") != text] == []


def test_descriptions_stay_small():
    assert context.description_bytes() <= 5900


def test_hooks_call_the_launcher():
    for path in (ROOT / "hooks").iterdir():
        for (entry,) in json.loads(path.read_text())["hooks"].values():
            if entry.get("hooks", [{}])[0].get("type") == "mcp_tool":
                continue
            command = entry.get("bash") or entry["hooks"][0]["command"]
            assert re.fullmatch(r'"[$A-Z_{}]+/plugin/cairn" hook (\S+)( \|\| cat >/dev/null)?', command)[1] in EVENTS


def test_the_adapters_know_every_tool():
    assert sorted(TOOL_NAMES) == sorted(catalogue.TOOLS)
