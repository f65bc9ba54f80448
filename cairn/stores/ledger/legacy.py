"""Reads the ledger of the TypeScript Cairn 1.4, without changing it."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from cairn.base import secrets
from cairn.base.brief import KINDS, markdown, text_key
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, jsondata
from cairn.stores.ledger import fold
from cairn.stores.ledger.entry import Origin

Record = dict[str, Any]
SESSION = "cairn-1.4"  # what was imported belongs to this session, or to "cairn-1.4:<brief>"
_BRIEF = "cairn:handoff-brief"
_DECISIONS = "decision_id, ts, who, decision, rationale, alternatives_json, status, supersedes, superseded_by"
_EVIDENCE = "evidence_id, decision_id, claim, source_ref, type, verbatim, ts"


def rows(path: str, here: Origin) -> list[fold.Row]:
    """Ids are made from the old ones, so reading the file again gives the same rows."""
    try:
        decisions, evidence = _tables(path)
    except sqlite3.DatabaseError as error:
        raise CairnError(tr("{path} is not a Cairn 1.4 ledger ({error}).", path=path, error=error)) from None
    conversion = _Conversion(here, decisions)
    for record in decisions:
        conversion.decision(record, evidence.get(record["decision_id"], []))
    for owner in evidence.keys() - {record["decision_id"] for record in decisions}:
        for item in evidence[owner]:
            conversion.evidence(item, conversion.origin(item), "")
    return conversion.entries + conversion.marks


def is_ledger(path: str) -> bool:
    """Asks SQLite, as after a killed server the tables may exist only in the write-ahead log."""
    if not Path(path).is_file():
        return False
    try:
        with closing(sqlite3.connect(_read_only(path), uri=True, timeout=15)) as connection:
            connection.execute(f"SELECT {_DECISIONS} FROM decisions LIMIT 1")
    except sqlite3.DatabaseError:
        return False
    return True


def copy_tables(path: str, target: str) -> None:
    try:
        with closing(sqlite3.connect(Path(target).as_uri(), uri=True, timeout=15)) as connection:
            connection.execute("ATTACH ? AS old", (_read_only(path),))
            for table in ("decisions", "evidence"):
                connection.execute(f"CREATE TABLE {table} AS SELECT * FROM old.{table}")
    except sqlite3.DatabaseError as error:
        raise CairnError(tr("{path} is not a Cairn 1.4 ledger ({error}).", path=path, error=error)) from None


def _read_only(path: str) -> str:
    # A WAL file that nobody has open can be read in a read-only folder only as immutable.
    mode = "mode=ro" if any(Path(path + ending).exists() for ending in ("-wal", "-journal")) else "immutable=1"
    return f"{Path(path).resolve().as_uri()}?{mode}"


def _tables(path: str) -> tuple[list[Record], dict[str, list[Record]]]:
    with closing(sqlite3.connect(_read_only(path), uri=True, timeout=15)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")

        def read(table: str, columns: str) -> list[Record]:
            found = connection.execute(f"SELECT {columns} FROM {table} ORDER BY ts, rowid")
            return [
                dict(zip(columns.split(", "), (secrets.redact(str(value or "")) for value in row))) for row in found
            ]

        evidence: dict[str, list[Record]] = {}
        for item in read("evidence", _EVIDENCE):
            evidence.setdefault(item["decision_id"], []).append(item)
        return read("decisions", _DECISIONS), evidence


class _Conversion:
    def __init__(self, here: Origin, decisions: list[Record]) -> None:
        self._here = here
        self._successors = {record["supersedes"]: record["decision_id"] for record in decisions}
        self.entries: list[fold.Row] = []
        self.marks: list[fold.Row] = []

    def origin(self, record: Record) -> Origin:
        """Each brief counts as a session of its own, as the old ledger does not say which session wrote what."""
        moment = clock.parse_iso_or(record["ts"], 0)
        session = SESSION
        if record.get("decision") == _BRIEF:
            session += ":" + entry_id(record["decision_id"])
        return Origin(self._here.worktree, self._here.branch, session, "cairn-1.4", moment)

    def decision(self, record: Record, evidence: list[Record]) -> None:
        old = record["decision_id"]
        origin = self.origin(record)
        first = len(self.entries)
        data = {
            "who": record["who"],
            "legacy_id": old,
            "supersedes": [entry_id(record["supersedes"])] if record["supersedes"] else [],
        }
        if record["decision"] == _BRIEF:
            self._brief(old, origin, record["rationale"], data)
        else:
            rejected = jsondata.strings_in(jsondata.load_any(record["alternatives_json"]))
            data.update(why=record["rationale"], alternatives=rejected, status=record["status"])
            self._add(old, "decision", origin, record["decision"], data)
        for item in evidence:
            self.evidence(item, origin, entry_id(old))
        if record["status"] == "superseded":
            successor = record["superseded_by"] or self._successors.get(old)
            for entry in self.entries[first:]:
                self._supersede(entry, origin, successor)

    def _brief(self, old: str, origin: Origin, text: str, data: Record) -> None:
        brief = markdown.parse(text)
        data = {**data, "form": brief.form, "notes": brief.prose, "validation": "unvalidated"}
        self._add(old, "brief", origin, brief.text, data)
        for bucket, items in brief.buckets.items():
            left_out = (text_key(bucket), "id", "supersedes")
            for number, item in enumerate(items):
                details = {key: value for key, value in item.items() if key not in left_out}
                self._add(
                    f"{old}/{bucket}/{number}", KINDS[bucket], origin, item[text_key(bucket)], details, entry_id(old)
                )

    def _supersede(self, entry: fold.Row, origin: Origin, successor: str | None) -> None:
        mark = fold.Row("supersede", origin, target=entry.id)
        mark.id = "mark-legacy-" + entry.id
        if successor:
            mark.data["superseded_by"] = entry_id(successor)
        self.marks.append(mark)

    def evidence(self, item: Record, origin: Origin, owner: str) -> None:
        data = {"source": item["source_ref"], "type": item["type"], "quote": item["verbatim"]}
        self._add("evidence/" + item["evidence_id"], "evidence", origin, item["claim"], data, owner)

    def _add(self, old: str, kind: str, origin: Origin, text: str, data: Record, brief: str = "") -> None:
        row = fold.Row(kind, origin, text=text, data={key: value for key, value in data.items() if value}, brief=brief)
        row.id = entry_id(old)
        self.entries.append(row)


def entry_id(old: str) -> str:
    """What an id of 1.4's becomes when it is imported."""
    return fold.derived_id("cairn-1.4/" + old)
