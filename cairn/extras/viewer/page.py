"""Puts a project's data, the style and the script into one file that can load nothing else."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cairn.base import zone
from cairn.core.hooks import preview
from cairn.core.session.workspace import Workspace
from cairn.extras.viewer import entries, sessions, tasks, words

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("parts.js", "query.js", "markdown.js", "chart.js", "sessions.js", "cards.js", "tasks.js", "page.js")
_FRAME = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src '{style_hash}'; script-src '{script_hash}'">
<title>Cairn</title>
<style>{style}</style>
<body>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</html>
"""


def html(workspace: Workspace) -> str:
    style = (_ASSETS / "page.css").read_text("utf-8")
    script = "\n".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps(_data(workspace), separators=(",", ":"), default=vars)
    return _FRAME.format(
        language=workspace.settings["lang"],
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),  # so that no stored text can end the element
    )


def _data(workspace: Workspace) -> Json:
    all_tasks = tasks.of_project(workspace)
    shown, left_out = sessions.of_project(workspace)
    cards = entries.Cards(workspace)
    next_injection = preview.text(workspace, "start")
    return {
        "name": os.path.basename(workspace.project.main_worktree),
        "branch": workspace.project.branch,
        "written": time.time(),
        "tasks": all_tasks,
        "sessions": shown,
        "sessionsLeftOut": left_out,
        "next": [next_injection] if next_injection else [],
        "rules": cards.rules(),
        "decisions": cards.of_kind("decision"),
        "deadEnds": cards.of_kind("discarded"),
        "briefs": cards.briefs(),
        "notes": cards.notes(),
        "thresholds": zone.thresholds(),
        "words": words.every(),
    }


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
