"""Both error rates on the lists in tests/support/secret_samples.py, and wrong redactions in the published sessions.

`--show` prints each redaction in the sessions with its fingerprint, so that a new one can be judged.
"""

import hashlib
import sys
from collections import Counter
from unittest import mock

from bench import sessions
from cairn import hosts
from cairn.base import secrets
from cairn.stores.database import IN_MEMORY
from cairn.stores.history import ingest
from cairn.stores.history.event import KINDS
from cairn.stores.history.source import Source
from cairn.stores.history.store import History
from tests.support.secret_samples import HARMLESS, SECRETS

# The fingerprints of the values in the sessions that are credentials, real or made up. Model-labelled.
RIGHT = {"1a5d44a2", "5757ff36", "376dc967", "ef9e4d94", "ab72e01d", "13d2c3ca", "b52b3ef2"}


def missed():
    return [text for text, value in SECRETS if value in secrets.redact(text.format(value))]


def refused():
    return [text for text in HARMLESS if secrets.find(text)]


def fingerprint(value):
    return hashlib.sha256(value.encode()).hexdigest()[:8]


def stored_texts(path):
    """What a first reading would store if nothing were redacted."""
    host = path.name.partition("-")[0]
    history = History(IN_MEMORY, 0)
    with mock.patch.object(secrets, "find", return_value=[]):
        ingest.read(history, Source(str(path), "s", host, hosts.named(host).reader), None)
    events = history.all_events(history.of_session("s"), tuple(KINDS))
    history.database.close()
    return [text for event in events for text in (event.text, getattr(event, "failure", ""))]


def in_sessions(paths, show=False):
    """Counts bytes, redactions and wrong ones. A redaction is wrong unless it has been judged right."""
    tally = Counter()
    for path in paths:
        for text in stored_texts(path):
            tally["bytes"] += len(text.encode())
            for start, end, kind in secrets.find(text):
                mark = fingerprint(text[start:end])
                tally["redactions"] += 1
                tally["wrong"] += mark not in RIGHT
                if show:
                    print(mark, kind, repr(text[max(0, start - 40) : start]), repr(text[start:end][:60]))
    return tally


def main():
    print(f"secrets missed: {len(missed())} of {len(SECRETS)}", *missed(), sep="\n    ")
    print(f"harmless texts refused: {len(refused())} of {len(HARMLESS)}", *refused(), sep="\n    ")
    if not sessions.paths():
        print("Skipped: there are no sessions in ../shared/sessions.")
        return
    tally = in_sessions(sessions.paths(), "--show" in sys.argv)
    megabytes = tally["bytes"] / 1e6
    print(f"stored text of the sessions: {megabytes:.1f} MB")
    for name in ("redactions", "wrong"):
        print(f"{name}: {tally[name]}, or {tally[name] / megabytes:.2f} per MB")


if __name__ == "__main__":
    main()
