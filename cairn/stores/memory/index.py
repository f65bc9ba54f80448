"""cairn.db: the state that replaying the events gives, ready to be asked."""

from __future__ import annotations

import zlib

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import well_formed
from cairn.stores.database import Database
from cairn.stores.memory.note import ANCHOR_KEYS, RULE_FIELDS, RULE_TOPIC, Note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypedDict

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.fulltext.query import Word
    from cairn.stores.fulltext.table import Matches

    class State(TypedDict, total=False):
        """What an index knows of the events file. A new index has no keys."""

        identity: str  # the index's own inode and folder
        shared: bool  # whether git tracked the file
        signature: str  # the file's inode, size and times
        size: int  # how many bytes were replayed
        crc: int  # of those bytes
        lines: int
        whole: bool  # whether they end with a complete line of UTF-8
        newest: int  # the highest `ts`
        damage: list[tuple[int, str]]  # skipped lines: number and reason
        seq: int  # how many events were replayed
        count: int  # how many notes are current


MIGRATIONS = [
    [
        "CREATE TABLE progress (state TEXT)",
        """CREATE TABLE notes (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, status TEXT, kind TEXT, topic TEXT,
            anchor TEXT, fingerprint INTEGER, pinned INTEGER, record TEXT)""",
        "CREATE INDEX notes_by_kind ON notes (kind) WHERE status = 'current'",
        "CREATE INDEX notes_by_topic ON notes (topic) WHERE status = 'current' AND topic != ''",
        "CREATE INDEX notes_by_anchor ON notes (anchor) WHERE status = 'current' AND anchor != ''",
        "CREATE INDEX notes_by_content ON notes (fingerprint) WHERE status = 'current'",
        "CREATE INDEX notes_pinned ON notes (pinned) WHERE status = 'current' AND pinned = 1",
        "CREATE TABLE sketches (key INTEGER, note INTEGER, PRIMARY KEY (key, note)) WITHOUT ROWID",
    ]
]
NEAR = 0.6  # the share of their words that two notes have in common, to count as near repeats
_TEXTS = ("title", "body", "why", "topic_key", "keywords", "source")
_FLAT = ("id", "ts", "kind", "pinned", *ANCHOR_KEYS)
_GUARD = tuple(f"rule_{name}" for name in RULE_FIELDS)
_MAX_RULES = 200
_MAX_DEPTH = 50  # of another tool's value; a deeper one could exhaust the stack
_PUNCTUATION = bytes.maketrans(b".,;:!?()`'\"", b" " * 11)


class Index:
    """`state` says how much of the events file is in it. One that is not `searchable` is quicker to fill."""

    def __init__(self, database: Database, *, searchable: bool = True) -> None:
        self.database = database
        self._searchable = searchable
        stored = database.value("SELECT state FROM progress")
        self.state: State = {}
        if isinstance(stored, str):
            self.state = jsondata.load_object(stored.encode())  # type: ignore[assignment]

    def replay(self, events: list[Json], state: State) -> None:
        from cairn.base import secrets

        seq = self.state.get("seq", 0)
        count = self.state.get("count", 0)
        added: dict[int, Note] = {}
        gone: list[int] = []
        with self.database:
            for event in events:
                seq += 1
                # Somebody else's tool or hand may have put a secret in the file; it spreads no further.
                event.update({key: secrets.redact(event[key]) for key in _TEXTS if isinstance(event.get(key), str)})
                closed = self._close(event)
                for old in closed:
                    if old in added:
                        del added[old]
                    else:
                        gone.append(old)
                count -= len(closed)
                if event["op"] == "save":
                    added[seq] = self._insert(seq, event)
                    count += 1
            if self._searchable:
                self._index_text(added, gone)
            self.state = {**state, "seq": seq, "count": count}
            self.database.run("DELETE FROM progress")
            self.database.run("INSERT INTO progress VALUES (?)", jsondata.dumps(self.state))

    def starting_with(self, prefix: str) -> list[Note]:
        return self._select("id >= ? AND id < ? ORDER BY id LIMIT 10", prefix, prefix + "\uffff")

    def newest(self, limit: int) -> list[Iterator[Note]]:
        """Of each kind. A note is decoded only when it is asked for."""
        found: list[Iterator[Note]] = []
        kind = ""
        next_kind = "SELECT min(kind) FROM notes WHERE status = 'current' AND kind > ?"
        sql = "SELECT record FROM notes WHERE status = 'current' AND kind = ? ORDER BY seq DESC LIMIT ?"
        while len(found) < 12 and (kind := self.database.value(next_kind, kind)):
            found.append(Note(jsondata.loads(record)) for (record,) in self.database.rows(sql, kind, limit))
        return found

    def pinned(self, limit: int) -> list[Note]:
        return self._select("status = 'current' AND pinned = 1 ORDER BY seq DESC LIMIT ?", limit)

    def current(self) -> list[Note]:
        return self._select("status = 'current' ORDER BY seq DESC")

    def anchored(self, path: str = "") -> list[Note]:
        """To that file, or to any."""
        condition = "status = 'current' AND anchor != ''"
        if path:
            return self._select(f"{condition} AND anchor = ? ORDER BY pinned DESC, seq DESC", path)
        return self._select(condition)

    def on_topic(self, topic: str) -> list[Note]:
        return self._select("status = 'current' AND topic != '' AND topic = ?", topic)

    def rules(self) -> list[Note]:
        condition = "status = 'current' AND topic != '' AND topic >= ? AND topic < ? ORDER BY topic LIMIT ?"
        return [note for note in self._select(condition, RULE_TOPIC, RULE_TOPIC + "\uffff", _MAX_RULES) if note.is_rule]

    def same_as(self, note: Note) -> Note | None:
        alike = self._select("status = 'current' AND fingerprint = ?", _crc(note.content))
        return next((other for other in alike if other.content == note.content), None)

    def near(self, note: Note) -> list[Note]:
        """Looks at the newest notes and at those that share a sketch, so the cost does not grow with the file."""
        words = _words(note)
        others = self._select("status = 'current' ORDER BY seq DESC LIMIT 30")
        for key in _sketch(words):
            recent = "SELECT note FROM sketches WHERE key = ? ORDER BY note DESC LIMIT 10"
            others += self._select(f"+status = 'current' AND seq IN ({recent})", key)
        distinct = {other.id: other for other in others}.values()
        title = note.title.lower()
        return [other for other in distinct if _overlap_much(words, _words(other)) or other.title.lower() == title][:3]

    def match(
        self, words: list[Word], limit: int, admits: Callable[[Note], bool] | None
    ) -> tuple[Matches, dict[int, Note]]:
        from cairn.stores.fulltext.table import TermTable

        accepts = (lambda seq: any(map(admits, self._select("seq = ?", seq)))) if admits else None
        matches = TermTable(self.database).match(words, self.state["count"], limit, accepts)
        return matches, {seq: note for seq in matches.rows for note in self._select("seq = ?", seq)}

    def _close(self, event: Json) -> list[int]:
        """Ends the notes that this event archives or replaces."""
        sql = "SELECT seq FROM notes WHERE +status = 'current' AND id = ?"
        closed = self.database.rows(sql, well_formed(event["id"]))
        if event["op"] == "save" and (topic := jsondata.text_at(event, "topic_key")):
            closed += self.database.rows(
                "SELECT seq FROM notes WHERE status = 'current' AND topic != '' AND topic = ?", topic
            )
        status = "archived" if event["op"] == "archive" else "replaced"
        for (seq,) in closed:
            self.database.run("UPDATE notes SET status = ? WHERE seq = ?", status, seq)
        return list({seq for (seq,) in closed})

    def _insert(self, seq: int, event: Json) -> Note:
        note = Note(_record_of(event))
        self.database.run(
            "INSERT OR REPLACE INTO notes VALUES (?, ?, 'current', ?, ?, ?, ?, ?, ?)",
            *(seq, note.id, note.kind, note.topic, note.anchor, _crc(note.content), note.is_pinned),
            jsondata.dumps(note.record),
        )
        return note

    def _index_text(self, added: dict[int, Note], gone: list[int]) -> None:
        from cairn.stores.fulltext.table import TermTable

        table = TermTable(self.database)
        table.create()
        for seq in gone:
            table.remove(seq, seq)
        table.add([(seq, note.title, _searched_text(note)) for seq, note in added.items()])
        keys = sorted((key, seq) for seq, note in added.items() for key in _sketch(_words(note)))
        self.database.run_many("INSERT OR IGNORE INTO sketches VALUES (?, ?)", keys)

    def _select(self, condition: str, *parameters: object) -> list[Note]:
        found = self.database.rows(f"SELECT record, status FROM notes WHERE {condition}", *parameters)
        return [Note(jsondata.loads(record), status) for record, status in found]


def _record_of(event: Json) -> Json:
    """Other tools' keys are kept too, so that a note which is saved anew still has them."""
    from cairn.base import secrets

    record: Json = {}
    for key, value in event.items():
        if key in _GUARD:
            record[key] = [well_formed(secrets.redact(text)) for text in jsondata.strings_in(value)]
        elif isinstance(value, str) and key in _FLAT + _TEXTS:
            record[key] = well_formed(value)
        elif key in _FLAT:
            if _is_flat(value):
                record[key] = value
        elif value is None:
            record[key] = None
        elif key != "op" and _is_within_depth(value, _MAX_DEPTH):
            record[key] = secrets.redact_all(value)
    return record


def _searched_text(note: Note) -> str:
    return "\n".join([note.body, note.why, note.topic, note.keywords, note.anchor])


def _is_within_depth(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return True
    return depth > 0 and all(_is_within_depth(item, depth - 1) for item in value)


def _overlap_much(words: set[bytes], others: set[bytes]) -> bool:
    return len(words & others) >= NEAR * max(len(words | others), 1)


def _is_flat(value: object) -> bool:
    return not isinstance(value, (dict, list)) or (isinstance(value, list) and all(type(item) is int for item in value))


def _crc(text: str) -> int:
    return zlib.crc32(text.encode())


def _words(note: Note) -> set[bytes]:
    return set(f"{note.title} {note.body}".lower().encode().translate(_PUNCTUATION).split())


def _sketch(words: set[bytes]) -> list[int]:
    """Pairs of the four lowest word hashes. Two texts with most words in common nearly always share one."""
    lowest = sorted(map(zlib.crc32, [word for word in words if len(word) > 3]))[:4]
    return [first << 31 | second >> 1 for place, first in enumerate(lowest) for second in lowest[place + 1 :]]
