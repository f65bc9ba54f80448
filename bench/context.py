"""What Cairn adds to a session's context before it has anything to say."""

import json

from bench.harness import ROOT
from cairn.mcp import catalogue


def description_bytes():
    """Every tool's name, description and input schema, `condense` too; the server's instructions; each skill's."""
    tools = [[name, tool["description"], tool["inputSchema"]] for name, tool in catalogue.TOOLS.items()]
    skills = [path.read_text("utf-8").split("\n")[1:3] for path in (ROOT / "skills").glob("*/SKILL.md")]
    return len(
        json.dumps([tools, skills, catalogue.instructions()], separators=(",", ":"), ensure_ascii=False).encode()
    )
