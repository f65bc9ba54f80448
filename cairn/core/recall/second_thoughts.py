"""Finds the user's later words that go back on a decision, where no agent has recorded the change."""

from __future__ import annotations

import re

from cairn.base import errors
from cairn.base.plumbing.text import clip
from cairn.core.recall import names
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Entry

_MOST_MESSAGES = 500
_LONGEST_MESSAGE = 1500  # a longer one is mostly a paste
_LEAST_SHARED = 3  # words, where it has none of the decision's names
_GOING_BACK = re.compile(
    r"\b(drop|ditch|scrap|remove|delete|replace|rename|revert|undo|instead|rather|switch|no longer|any ?more|stop using"
    r"|get rid|move (away|off)|forget|never ?mind|after all|don'?t (use|want|need)|do not (use|want|need)|not use"
    r"|changed my mind|statt|nicht mehr|doch|entferne|ersetze)\b",
    re.IGNORECASE,
)


def goes_back(text: str) -> bool:
    """Whether it has a word with which people take something back."""
    return bool(_GOING_BACK.search(text))


def on(workspace: Workspace, entries: list[Entry]) -> dict[str, str]:
    """By id, the newest such sentence that the user has said since. It is only likely to be about the entry."""
    found: dict[str, str] = {}
    if entries and workspace.readable_history:
        errors.attempt("history", lambda: found.update(_search(workspace, entries)))
    return found


def _search(workspace: Workspace, entries: list[Entry]) -> dict[str, str]:
    from cairn.stores.history.documents import HistoryDocuments

    later = HistoryDocuments(workspace.stored_history).said_after(min(each.stated for each in entries), _MOST_MESSAGES)
    doubts = [
        (moment, sentence, names.tokens_in(sentence), names.words_in(sentence))
        for moment, text in later
        if len(text) <= _LONGEST_MESSAGE
        for sentence in _with_next_sentence(text)
    ]
    found = {}
    for entry in entries if doubts else ():
        own_names, own_words = names.identifiers_in(entry.text), names.words_in(entry.text)
        own_names |= names.proper_names_in(f"a {entry.text}") - {"use", "keep", "store", "make"}
        for moment, sentence, tokens, words in doubts:
            if moment > entry.stated and (own_names & tokens or len(own_words & words) >= _LEAST_SHARED):
                found[entry.id] = clip(sentence, 200)
                break
    return found


def _with_next_sentence(text: str) -> list[str]:
    """Each statement that takes something back, with the one after it, which often says what to do instead."""
    sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
    return [
        " ".join(sentences[at : at + 2])
        for at, sentence in enumerate(sentences)
        if goes_back(sentence) and not sentence.endswith("?")
    ]
