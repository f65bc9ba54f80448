"""Where Claude Code keeps what a command printed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cairn.base.plumbing.jsondata import dig, text_at
from cairn.base.plumbing.text import in_tag
from cairn.hosts import saved_output
from cairn.hosts.claude.content import blocks_of, text_of

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def of_command(job: str, first: Json, later: Iterator[Json], transcript: str) -> str:
    """A job's output is in the transcript only if the agent fetched it. Each fetch has all of it so far."""
    output = _result_in(first)
    for fetched in map(_result_in, later):
        heading, _, printed = fetched.partition("<output>")
        if printed and in_tag("task_id", heading) == job:
            output = printed.removesuffix("</output>").strip("\n")
    return _saved_in_full(output, transcript) or output


def _result_in(record: Json) -> str:
    blocks = blocks_of(dig(record, "message", "content"))
    return "\n".join(text_of(block.get("content")) for block in blocks if text_at(block, "type") == "tool_result")


def _saved_in_full(preview: str, transcript: str) -> str:
    """A long output is kept in a file beside the transcript. No other folder is read, whatever the text says."""
    if not preview.startswith("<persisted-output>"):
        return ""
    named = preview.partition("saved to: ")[2].partition("\n")[0]
    path = os.path.join(os.path.splitext(transcript)[0], "tool-results", os.path.basename(named))
    return saved_output.read(path) if os.path.isfile(path) else ""
