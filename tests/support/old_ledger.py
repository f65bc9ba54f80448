"""A made-up ledger in the format of Cairn 1.4."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone

TABLES = """
CREATE TABLE decisions (
    decision_id TEXT PRIMARY KEY, ts TEXT, who TEXT, decision TEXT, rationale TEXT,
    alternatives_json TEXT, status TEXT, supersedes TEXT, superseded_by TEXT
);
CREATE TABLE evidence (
    evidence_id TEXT PRIMARY KEY, decision_id TEXT, claim TEXT, source_ref TEXT, type TEXT, verbatim TEXT, ts TEXT
);
"""
BRIEF = "cairn:handoff-brief"
FIRST_BRIEF = "DECISIONS\n- Start with one worker.\nNEXT STEPS\n- Write the worker"
SECOND_BRIEF = """\
OPEN QUESTIONS
- Größe des Pools?
CONSTRAINTS
- Never edit migrations/ by hand.
VERBATIM
```sql
SELECT id FROM jobs
  FOR UPDATE SKIP LOCKED;
```
NEXT STEPS
- Port the worker
"""
# id, decision, rationale, alternatives, status, supersedes, superseded by
DECISIONS = [
    ("b1", BRIEF, FIRST_BRIEF, "[]", "superseded", None, "b2"),
    ("d1", "Queue jobs in Redis", "Already deployed", "[]", "superseded", None, None),
    ("d2", "Queue jobs in Postgres", "It survives a failover", '["Redis", "SQS"]', "accepted", "d1", None),
    ("d3", "Cap retries at five", "", "not JSON", "proposed", None, None),
    ("b2", BRIEF, SECOND_BRIEF, "[]", "accepted", "b1", None),
]
# id, decision, claim, source, type, quote
EVIDENCE = [
    ("e1", "b1", "One worker keeps up", "load.txt", "file", "400.2 jobs/s"),
    ("e2", "deleted", "Its decision is gone", "chat", "msg", None),
]


def minutes_ago(minutes):
    """A new session is given only a recent brief."""
    return (datetime.now(timezone.utc) - timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def write(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(TABLES)
        for minute, (name, *fields) in enumerate(DECISIONS):
            row = (name, minutes_ago(60 - minute), "a-model", *fields)
            connection.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        for fields in EVIDENCE:
            connection.execute("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?)", (*fields, minutes_ago(59)))
