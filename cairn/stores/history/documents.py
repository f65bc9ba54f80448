"""The history as documents to search, and what a search asks of it besides."""

from __future__ import annotations

from cairn.base.plumbing.records import record
from cairn.stores.history.event import SEARCHED, Command, Event, Summary
from cairn.stores.history.schema import EVENT_COLUMNS, IS_EDIT, IS_FAILURE, IS_TURN, event_of
from cairn.stores.history.store import History


@record
class Surroundings:
    """The numbers of the turns around an event, the nearest first."""

    before: list[int]
    after: list[int]
    follows_question: bool


class HistoryDocuments:
    def __init__(self, history: History) -> None:
        self._database = history.database

    def witness(self, row: int) -> str:
        return str(self._database.value("SELECT read FROM events WHERE seq = ?", row))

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

    def said_after(self, moment: float, limit: int) -> list[tuple[float, str]]:
        """The user's messages, each with the latest time at which it can have been said, the newest first.

        That is when it was read, or its file last written, since a host's own times may be off.
        """
        sql = f"""SELECT min(read, active), text FROM transcripts CROSS JOIN events INDEXED BY events_turns
            ON events.transcript = transcripts.id AND {IS_TURN}
            WHERE active > ?1 AND parent = '' AND kind = 'user' AND read > ?1 AND original IS NULL
            ORDER BY seq DESC LIMIT ?2"""
        return [(said, text) for said, text in self._database.rows(sql, moment, limit)]

    def typed(self) -> list[Event]:
        """The messages of every session, the newest first, without a subagent's orders and a fork's copies."""
        sql = f"""SELECT {EVENT_COLUMNS} FROM events INDEXED BY events_turns WHERE {IS_TURN} AND kind = 'user'
            AND original IS NULL AND transcript IN (SELECT id FROM transcripts WHERE parent = '')
            ORDER BY time DESC, seq DESC"""
        return list(map(event_of, self._database.rows(sql)))

    def acts(self, kind: str, word: str) -> list[Event]:
        """The commands or the edits that hold that word, without a fork's copies."""
        sql = f"SELECT {EVENT_COLUMNS} FROM events WHERE kind = ? AND original IS NULL AND instr(text, ?)"
        return list(map(event_of, self._database.rows(sql, kind, word)))

    def sessions_saying(self, name: str) -> int:
        """In how many of the last sessions the user has said it. `name` is in lower case."""
        latest = "SELECT id FROM transcripts WHERE parent = '' ORDER BY active DESC LIMIT 100"
        sql = f"""SELECT count(DISTINCT transcript) FROM events INDEXED BY events_turns WHERE {IS_TURN}
            AND transcript IN ({latest}) AND kind = 'user' AND length(text) < 2000 AND instr(lower(text), ?)"""
        return int(self._database.value(sql, name))

    def sessions_that_edited(self, ending: str) -> set[str]:
        edits = f"SELECT transcript FROM events INDEXED BY events_edits WHERE {IS_EDIT} AND substr(text, -?) = ?"
        rows = self._database.rows(f"SELECT session FROM transcripts WHERE id IN ({edits})", len(ending), ending)
        return {session for (session,) in rows}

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
