"""Puts together what a command printed, from the records of a rollout."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cairn.base.plumbing.jsondata import dig, load_any, text_at
from cairn.hosts.codex import output

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def by_command(job: str, first: Json, later: Iterator[Json]) -> str:
    """A job's output comes in pieces as the agent polls it, and whole when Codex reports its end."""
    pieces = [_in(first.get("payload"))]
    polls = set()
    for record in later:
        payload = record.get("payload")
        end = dig(payload, "item") or payload
        if str(dig(end, "process_id")) == job and text_at(end, "aggregated_output"):
            return text_at(end, "aggregated_output")
        if str(dig(load_any(text_at(payload, "arguments")), "session_id")) == job:
            polls.add(text_at(payload, "call_id"))
        elif text_at(payload, "call_id") in polls:
            pieces.append(_in(payload))
    return "".join(pieces)


def _in(payload: object) -> str:
    if not text_at(payload, "type").endswith("_call_output"):
        return text_at(dig(payload, "item") or payload, "aggregated_output")
    parts = output.parts_of(dig(payload, "output"))
    if not "".join(parts[:1]).startswith("Script "):
        return output.of_call("\n".join(parts)).output
    results = output.printed_by_script(parts)  # in code mode, of all the script's commands
    return "\n".join([result.output for result in results] or parts[1:])
