"""Where Claude Code keeps its transcripts and plans, and whose a transcript is."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.jsondata import text_at
from cairn.core.session.host import Introduction
from cairn.stores.history import lines
from cairn.stores.history.source import plain_name


def folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(paths.user_home(), ".claude")


def everywhere() -> list[str]:
    root = os.path.join(folder(), "projects")
    folders = [os.path.join(root, name) for name in files.names_in(root)]
    return [os.path.join(top, name) for top in folders for name in files.names_in(top) if name.endswith(".jsonl")]


def of_subagents(path: str) -> list[str]:
    top = os.path.join(os.path.splitext(path)[0], "subagents")
    found = [os.path.join(below, name) for below, _, names in os.walk(top) for name in sorted(names)]
    return [path for path in found if path.endswith(".jsonl")]


def introduction(path: str) -> Introduction | None:
    for line in lines.at_beginning(path, 4 << 20):
        record = jsondata.load_object(line)
        if "payload" in record:  # a Codex rollout, which need not be searched to its end
            break
        if record.get("type") in ("user", "assistant", "attachment"):
            session = text_at(record, "sessionId") or os.path.splitext(plain_name(path))[0]
            return Introduction(session, text_at(record, "cwd"), parent=session if record.get("isSidechain") else "")
    return None


def plan_file(slug: str, plan: str) -> str:
    """The host names a plan's file after its session. Empty unless that file holds this very plan."""
    path = os.path.join(folder(), "plans", os.path.basename(slug) + ".md")
    if os.path.isfile(path) and files.read_bytes(path).decode(errors="replace").strip() == plan.strip():
        return path
    return ""
