"""Finds standing entries that a brief's new ones resemble, and may be meant to replace."""

from __future__ import annotations

from cairn.base.i18n import age_of, tr
from cairn.base.plumbing.text import clip
from cairn.core.session.workspace import Workspace
from cairn.stores.fulltext import query
from cairn.stores.ledger import holders
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.recorder import Recorded

_KINDS = ("decision", "constraint")
_MAX_NEW = 100
_MAX_STANDING = 200  # of one holder and kind
_MAX_TOLD = 10
_LEAST_LIKENESS = 0.5


def told(workspace: Workspace, recorded: Recorded) -> list[str]:
    """A sentence for each of the most similar pairs."""
    new_ids = [entry_id for entry_id in recorded.added if recorded.stated.get(entry_id) in _KINDS]
    new = [entry for entry in map(workspace.ledger.get, new_ids[:_MAX_NEW]) if entry]
    if not new:
        return []
    added = set(recorded.added)
    standing = [(entry, _words(entry)) for entry in _standing(workspace) if entry.id not in added]
    pairs = []
    for entry in new:
        words = _words(entry)
        pairs += [(_likeness(words, old_words), entry, old) for old, old_words in standing]
    alike = sorted((pair for pair in pairs if pair[0] >= _LEAST_LIKENESS), key=lambda pair: -pair[0])
    return [_sentence(entry, old) for _, entry, old in alike[:_MAX_TOLD]]


def _standing(workspace: Workspace) -> list[Entry]:
    ledger = workspace.ledger
    session = workspace.origin().session
    entries = []
    for kind in _KINDS:
        entries += ledger.of_task(session, kind, _MAX_STANDING) + ledger.held(holders.PROJECT, kind, _MAX_STANDING)
    return list({entry.id: entry for entry in entries}.values())


def _words(entry: Entry) -> set[str]:
    """Without numbers, since those are what most often changes."""
    return {word.whole for word in query.words_of(entry.text) if not word.whole[:1].isdigit()}


def _likeness(words: set[str], others: set[str]) -> float:
    return len(words & others) / max(1, len(words | others))


def _sentence(new: Entry, old: Entry) -> str:
    return tr(
        '"{new}" resembles [{id}] "{old}" ({age}), and both now stand. If it replaces that, hand off again with '
        "[replaces {id}] before it.",
        new=clip(new.text, 100),
        id=old.id,
        old=clip(old.text, 100),
        age=age_of(old.stated),
    )
