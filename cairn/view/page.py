"""Puts a project's overview, the style and the script into one file that can load nothing else."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING

from cairn import zone
from cairn.brief import KINDS, render
from cairn.i18n import tr
from cairn.reports import audit

if TYPE_CHECKING:
    from cairn.support.fastjson import Json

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


def html(overview: Json, language: str) -> str:
    style, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("page.css", "page.js"))
    data = {**overview, "thresholds": zone.thresholds(), "words": _words()}
    return _FRAME.format(
        language=language,
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=json.dumps(data).replace("<", "\\u003c"),  # so that no stored text can end the element
    )


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _words() -> Json:
    return {
        "buckets": {KINDS[bucket]: title for bucket, title in render.headings().items()},
        "facts": audit.kind_names(),
        "fates": audit.fate_names(),
        "partial": tr("only in part"),
        "sessions": tr("Sessions"),
        "brief": tr("Current brief"),
        "decisions": tr("Decisions"),
        "memories": tr("Memories"),
        "filter": tr("Filter"),
        "more": tr("Show more"),
        "nothing": tr("Nothing found."),
        "why": tr("Why"),
        "alternatives": tr("Alternatives"),
        "supersedes": tr("Supersedes"),
        "evidence": tr("Evidence"),
        "requests": tr("requests"),
        "peak": tr("peak"),
        "compaction": tr("Compaction"),
        "handoff": tr("Handoff"),
        "chart": tr("Context fill over time, with long pauses shortened"),
        "uncounted": tr("This transcript has no token counts."),
        "encrypted": tr("The summary is encrypted, so only the messages that the host retained count as kept."),
    }
