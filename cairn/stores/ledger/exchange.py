"""The export format: a header line, then one line for each row of a project's ledger."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cairn.base import secrets
from cairn.base.brief import KINDS
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import jsondata
from cairn.stores.ledger import fold, transfer
from cairn.stores.ledger.backup import replay
from cairn.stores.ledger.store import Ledger

HEADER = {"format": "cairn-ledger", "version": 1}
_TEXTS = ("id", "kind", "target", "brief", "text", "worktree", "branch", "session", "host")
_LISTS = (
    "tools",
    "requires",
    "about",
    "alternatives",
    "supersedes",
    "originals",
    "problems",
    "commands",
    "paths",
    "allowed_for",
    "used_messages",
)


def export(ledger: Ledger) -> Iterator[str]:
    yield json.dumps(HEADER, separators=(",", ":"))
    for _, row in transfer.rows(ledger):
        yield json.dumps(fields_of(row), separators=(",", ":"))


def fields_of(row: fold.Row) -> dict[str, Any]:
    return {**{name: value for name, value in vars(row).items() if name != "origin"}, **vars(row.origin)}


def is_sound(record: Mapping[str, Any]) -> bool:
    return not _fault(record)


def is_export(beginning: str) -> bool:
    return HEADER["format"] in jsondata.load_object(beginning.lstrip().partition("\n")[0].encode()).values()


def read(lines: Iterable[str], name: str) -> list[fold.Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        record = jsondata.load_object(line.encode("utf-8", "replace"))
        if record.get("format") == HEADER["format"]:
            if record.get("version") != HEADER["version"]:
                raise CairnError(tr("{path} was written by a newer Cairn. Update this one.", path=name))
        elif line.strip():
            if fault := _fault(record):
                raise CairnError(
                    tr("{path}, line {n} lacks a valid {key}, so nothing was imported.", path=name, n=number, key=fault)
                )
            rows.append(_row(record))
    return rows


def readable(records: Iterable[Mapping[str, Any]]) -> list[fold.Row]:
    """Of what was salvaged from a damaged file, the rows that an export could hold."""
    return [_row(record) for record in records if not _fault(record)]


def _row(record: Mapping[str, Any]) -> fold.Row:
    return replay.row_of(secrets.redact_all({key: record[key] for key in (*_TEXTS, "data", "ts")}))


def _fault(record: Mapping[str, Any]) -> str:
    """The first key that is not as an export has it."""
    valid = {key: isinstance(record.get(key), str) for key in _TEXTS}
    valid["id"] = valid["id"] and record["id"].replace("-", "").isalnum() and record["id"].islower()
    valid["kind"] = record.get("kind") in (fold.MARKS if record.get("target") else ("brief", *KINDS.values()))
    moment = jsondata.number_at(record, "ts")
    valid["ts"] = moment is not None and moment < 1e11
    valid["data"] = isinstance(data := record.get("data"), dict) and all(map(_fits, data, data.values()))
    return next((key for key, good in valid.items() if not good), "")


def _fits(key: str, value: object) -> bool:
    if key in _LISTS:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    return isinstance(value, str)
