"""The history's tables, and how an event becomes a row and comes back."""

from __future__ import annotations

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import well_formed
from cairn.stores.history.event import KINDS, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.stores.database import Row

_VERSION_1 = [
    """CREATE TABLE transcripts (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, name TEXT, session TEXT,
        host TEXT, worktree TEXT, branch TEXT, headless INTEGER, edits INTEGER, active REAL, progress TEXT)""",
    "CREATE INDEX transcripts_by_session ON transcripts (session)",
    "CREATE INDEX transcripts_by_activity ON transcripts (active)",
    """CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, transcript INTEGER, position INTEGER, kind TEXT,
        text TEXT, detail TEXT, code INTEGER, record TEXT, time TEXT, read REAL, UNIQUE (transcript, position))""",
    # What Cairn gave back after a compaction that followed the event at `position`.
    """CREATE TABLE injections (transcript INTEGER, position INTEGER, text TEXT, summary TEXT, read REAL,
        PRIMARY KEY (transcript, position))""",
]
_VERSION_2 = [
    "ALTER TABLE transcripts ADD COLUMN parent TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX transcripts_by_parent ON transcripts (parent) WHERE parent != ''",
    "ALTER TABLE events ADD COLUMN job TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE events ADD COLUMN data TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX events_by_job ON events (transcript, job) WHERE job != ''",
    # Only a subagent's edits, which a hook reported, have neither a record nor a time.
    """UPDATE events SET data = '{"agent":"unknown"}' WHERE kind = 'edit' AND record = '' AND time = ''""",
]
# SQLite uses a partial index only for a query that repeats its condition.
IS_FAILURE = "kind = 'command' AND detail != ''"
IS_EDIT = "kind = 'edit'"
IS_TURN = "kind IN ('user', 'assistant')"
_VERSION_3 = [
    f"CREATE INDEX events_turns ON events (transcript, position, kind) WHERE {IS_TURN}",
    f"CREATE INDEX events_failures ON events (seq, kind, detail) WHERE {IS_FAILURE}",
    f"CREATE INDEX events_edits ON events (kind, text) WHERE {IS_EDIT}",
]
FINGERPRINT = "coalesce(fingerprint, record)"  # the column is NULL where the two are the same
_VERSION_4 = [
    "ALTER TABLE events ADD COLUMN fingerprint TEXT",
    "ALTER TABLE events ADD COLUMN original INTEGER",
    f"CREATE INDEX events_by_fingerprint ON events ({FINGERPRINT})",
]
MIGRATIONS = [_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4]

CONTENT_COLUMNS = "position, kind, text, detail, code, job, data, record, time, fingerprint"
EVENT_COLUMNS = "seq, transcript, original, " + CONTENT_COLUMNS
_KEYS = ("seq", "transcript", "original")
# The fields that a kind keeps in `detail` and in `code`. Those without a column of their own are JSON in `data`.
_DETAIL_AND_CODE = {
    "user": ("follows", ""),
    "command": ("failure", "exit_code"),
    "job_end": ("failure", "exit_code"),
    "compaction": ("retained", ""),
    "usage": ("window", "tokens"),
    "rewind": ("follows", "turns"),
}


def row_of(event: Event) -> Row:
    """The values of CONTENT_COLUMNS."""
    fields = vars(event).copy()
    take = fields.pop
    detail_field, code_field = _DETAIL_AND_CODE.get(event.kind, ("", ""))
    position, text, record, time = take("position"), take("text", ""), take("record", ""), take("time", "")
    detail, code, job = well_formed(take(detail_field, "")), take(code_field, None), well_formed(take("job", ""))
    fingerprint = take("fingerprint", record)
    data = ""
    if any(fields.values()):
        data = jsondata.dumps({name: value for name, value in fields.items() if value and name not in _KEYS})
    return (
        position,
        event.kind,
        text,
        detail,
        code,
        job,
        data,
        record,
        time,
        None if fingerprint == record else fingerprint,
    )


def event_of(row: Row) -> Event:
    """From the values of EVENT_COLUMNS."""
    seq, transcript, original, position, kind, text, detail, code, job, data, record, time, fingerprint = row
    fields = jsondata.loads(data) if data else {}
    for name, value in zip(_DETAIL_AND_CODE.get(kind, ()), (detail, code)):
        if name:
            fields[name] = value
    if job:
        fields["job"] = job
    fields.update(original=original or 0, fingerprint=record if fingerprint is None else fingerprint)
    return KINDS[kind](text, seq=seq, transcript=transcript, position=position, record=record, time=time, **fields)
