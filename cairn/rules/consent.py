"""Checks that the user really said what an agent quotes."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass

from cairn import secrets
from cairn.errors import CairnError
from cairn.history import ingest
from cairn.history.event import STRIDE, Message, Via
from cairn.history.source import name_digest
from cairn.history.store import History
from cairn.i18n import tr
from cairn.ledger.entry import Entry
from cairn.session import history_sync, recent
from cairn.session.workspace import Workspace
from cairn.support import clock, files
from cairn.support.text import clip, digest, squeeze, stands_in
from cairn.system.database import IN_MEMORY

_LEAST = 8  # characters; a shorter quote must be a whole message, such as "yes"
_MAX_KEPT = 500
_MAX_BOOKMARKS = 10
_TICK = 0.2
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Said:
    """A quote, and the message that holds it."""

    words: str
    time: str
    transcript: str  # a digest of the file's name
    position: int
    record: str

    @property
    def place(self) -> str:
        return f"{self.transcript}:{self.position}"

    @property
    def message(self) -> str:
        """Names the message, also in a fork that has copied it."""
        return digest(f"{self.record} {self.time}" if self.record else self.place)


def find(workspace: Workspace, quote: str) -> list[Said]:
    """The user's own messages of this session that hold the quote, the newest first."""
    deadline = time.monotonic() + workspace.host.transcript_delay
    while not (found := _in_transcript(workspace, quote)) and quote and time.monotonic() < deadline:
        time.sleep(_TICK)
    return found


def _in_transcript(workspace: Workspace, quote: str) -> list[Said]:
    quote = secrets.redact(quote)
    wanted = _plain(quote)
    path = workspace.transcript
    if not wanted or not files.size_of(path):
        return []
    whose = workspace.host.introduction(path)
    if whose and whose.parent:  # a subagent's messages are another agent's words
        return []
    history = _history_of(workspace, path)
    transcript = history.at_path(path)
    events = history.thread(transcript, (Message.kind,)) if transcript else []
    found = []
    for message in reversed(events):
        if isinstance(message, Message) and not message.agent and _holds(message, wanted):
            name = name_digest(history.by_id(message.transcript).path)
            words = _sentence_with(quote, message)
            found.append(Said(words, message.time, name, message.position, message.record))
    return found


def to_weaken(workspace: Workspace, rules: list[Entry], quote: str) -> Said:
    """The message that lets an agent lift or pass the last of these guarded rules. Each must have such a message."""
    found = find(workspace, quote)
    return [_usable_for(rule, found, quote) for rule in rules][-1]


def _usable_for(rule: Entry, found: list[Said], quote: str) -> Said:
    """It must be later than the rule, and unused."""
    later = [said for said in found if _is_later(said, rule)]
    unused = [said for said in later if said.message not in rule.data.get("used_messages", ())]
    if unused:
        return unused[0]
    if later:
        cause = tr("That message has allowed its one call already.")
    elif found:
        cause = tr("That message is not later than the rule.")
    else:
        cause = not_found(quote)
    raise CairnError(
        tr(
            "Rule {id} stands ({text}). {cause} Ask the user, and quote their answer.",
            id=rule.id,
            text=clip(rule.text, 100),
            cause=cause,
        )
    )


def bookmarks(workspace: Workspace, said: Said | None) -> str:
    """Where each recent session's transcript stands as a rule is stated: at the quoted message, or else at its end."""
    places = [said.place] if said else []
    for session in recent.of_project(workspace.project)[:_MAX_BOOKMARKS]:
        end = files.size_of(session.transcript) * STRIDE - 1
        places.append(f"{name_digest(session.transcript)}:{end}")
    return " ".join(places)


def not_found(quote: str) -> str:
    if not quote.strip():
        return tr("No quote of the user's words was given (the rule tool's `quote`, or `--quote` in an agent's shell).")
    if len(_plain(quote)) < _LEAST:
        return tr("A quote this short must be the user's whole message.")
    return tr("The quote is in none of the user's own messages of this session. Copy a whole sentence exactly.")


def _history_of(workspace: Workspace, path: str) -> History:
    if workspace.settings["enabled"] and (history := workspace.history):
        history_sync.own(workspace, path, None)
        return history
    history = History(IN_MEMORY, 0)  # nothing may be recorded
    source = history_sync.source(workspace, path, workspace.session, workspace.host.name, workspace.project.worktree)
    ingest.read(history, source, None)
    return history


def _holds(message: Message, wanted: str) -> bool:
    parts = [message.text]
    if message.via == Via.ANSWER:  # each answer follows the agent's question, which is in brackets
        parts = [pair.rpartition(") ")[2] for pair in message.text.split("\n(") if ") " in pair]
    if len(wanted) < _LEAST:
        return wanted in map(_plain, parts)
    return any(stands_in(wanted, _plain(part)) for part in parts)


def _sentence_with(quote: str, message: Message) -> str:
    """So that "push anything" is never shown without the "do not" before it."""
    fitting = (sentence for sentence in _SENTENCE_END.split(message.text) if stands_in(_plain(quote), _plain(sentence)))
    sentence = squeeze(next(fitting, quote))
    return sentence if len(sentence) <= _MAX_KEPT else clip(quote, _MAX_KEPT)


def _plain(text: str) -> str:
    return squeeze(text).translate(_TYPOGRAPHY).casefold().strip("\"'.!… ")


def _is_later(said: Said, rule: Entry) -> bool:
    """By position where the rule has a bookmark in that transcript, since clocks can be wrong."""
    for bookmark in rule.data.get("said_at", "").split():
        transcript, _, position = bookmark.partition(":")
        if transcript == said.transcript:
            return not position.isdecimal() or said.position > int(position)  # an empty file's is -1
    return clock.parse_iso_or(said.time, 0) > clock.parse_iso_or(rule.data.get("said", ""), rule.ts)
