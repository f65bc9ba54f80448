"""The history as documents to search, and what a search asks of it besides."""

from __future__ import annotations

from cairn.history.event import SEARCHED, Command, Event, Summary
from cairn.history.schema import EVENT_COLUMNS, IS_EDIT, IS_FAILURE, IS_TURN, event_of
from cairn.history.store import History
from cairn.support.records import record


@record
class Surroundings:
    """The numbers of the turns around an event, the nearest first."""

    before: list[int]
    after: list[int]
    follows_question: bool


class Documents:
    def __init__(self, history: History) -> None:
        self._database = history.database

    def witness(self, row: int) -> str:
        return str(self._database.value("SELECT read FROM events WHERE seq = ?", row))

    def first_row(self) -> int:
        return self._database.value("SELECT min(seq) FROM events") or 0

    def documents_after(self, row: int, limit: int) -> list[tuple[int, str, str]]:
        sql = "SELECT seq, kind, text, detail FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        rows = self._database.rows(sql, row, limit)
        return [(seq, "", _body(kind, text, detail)) for seq, kind, text, detail in rows]

    def admitted(self, kind: str, since: str, session: str) -> set[int]:
        """The events that fit. An empty value fits all; `since` is ISO 8601, and `session` an id's beginning."""
        transcripts = "SELECT id FROM transcripts WHERE substr(session, 1, ?3) = ?4 OR substr(parent, 1, ?3) = ?4"
        sql = f"SELECT seq FROM events WHERE ?1 IN ('', kind) AND time >= ?2 AND transcript IN ({transcripts})"
        return {seq for (seq,) in self._database.stream(sql, kind, since, len(session), session)}

    def events(self, numbers: list[int]) -> list[Event]:
        sql = f"SELECT {EVENT_COLUMNS} FROM events WHERE seq IN ({_listed(numbers)}) ORDER BY seq"
        return list(map(event_of, self._database.rows(sql)))

    def surroundings(self, numbers: list[int], reach: int) -> dict[int, Surroundings]:
        turns = f"events INDEXED BY events_turns WHERE {IS_TURN} AND transcript = hit.transcript AND position"
        before, after = f"{turns} < hit.position ORDER BY position DESC", f"{turns} > hit.position ORDER BY position"
        sql = f"""SELECT seq,
            (SELECT group_concat(seq) FROM (SELECT seq FROM {before} LIMIT ?1)),
            (SELECT group_concat(seq) FROM (SELECT seq FROM {after} LIMIT ?1)),
            (SELECT instr(text, '?') FROM {before} LIMIT 1)
            FROM events hit WHERE seq IN ({_listed(numbers)})"""
        rows = self._database.rows(sql, reach)
        return {seq: Surroundings(_numbers(earlier), _numbers(later), bool(asks)) for seq, earlier, later, asks in rows}

    def failures_with(self, words: list[str], limit: int) -> list[Command]:
        """The last commands whose failure holds all of these words, which are in lower case."""
        holds = " AND instr(lower(detail), ?)" * len(words)
        sql = f"SELECT seq FROM events INDEXED BY events_failures WHERE {IS_FAILURE}{holds} ORDER BY seq DESC LIMIT ?"
        found = self.events([seq for (seq,) in self._database.rows(sql, *words, limit)])
        return [event for event in found if isinstance(event, Command)]

    def edits_named(self, ending: str) -> list[Event]:
        """The edits of files whose path ends like this."""
        sql = f"SELECT seq FROM events INDEXED BY events_edits WHERE {IS_EDIT} AND substr(text, -?) = ?"
        return self.events([seq for (seq,) in self._database.rows(sql, len(ending), ending)])


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers))


def _numbers(listed: str | None) -> list[int]:
    return list(map(int, listed.split(","))) if listed else []


def _body(kind: str, text: str, detail: str) -> str:
    if kind == Command.kind:
        return f"{text}\n{detail}"
    return text if kind in (*SEARCHED, Summary.kind) else ""
