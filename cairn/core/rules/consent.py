"""Checks that the user really said what an agent quotes."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass

from cairn.base import secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, files
from cairn.base.plumbing.text import clip, digest, squeeze, stands_in
from cairn.core.session import history_sync, recent
from cairn.core.session.workspace import Workspace
from cairn.stores.history.event import STRIDE, Message, Via
from cairn.stores.history.source import name_digest
from cairn.stores.history.store import History
from cairn.stores.ledger.rules.rule import Rule
from cairn.stores.ledger.rules.tally import Tallies

_LEAST = 8  # characters; a shorter quote must be a whole message, such as "yes"
_MAX_KEPT = 500
_MAX_TRANSCRIPTS = 10
_TICK = 0.2
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# How a host opens text of its own: with a tag, a heading, or a label in brackets that is no link or attachment.
_FRAMED = re.compile(r"\s*(<[A-Za-z]|#+ |\[(?!Image|Pasted)[^\]\n]*\](?!\())")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w:.-]*)>")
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
        """Names the message. Rules store this name, so it must never change."""
        return digest(f"{self.record} {self.time}" if self.record else self.place)


def find(workspace: Workspace, quote: str) -> list[Said]:
    """The user's own messages of this session that hold the quote, the newest first."""
    deadline = time.monotonic() + workspace.host.transcript_delay
    while not (found := _in_transcript(workspace, quote)) and quote and time.monotonic() < deadline:
        time.sleep(_TICK)
    return found


def _in_transcript(workspace: Workspace, quote: str) -> list[Said]:
    path = workspace.transcript
    if not _plain(quote) or not files.size_of(path):
        return []
    whose = workspace.host.introduction(path)
    if whose and whose.parent:  # a subagent's messages are another agent's words
        return []
    history = history_sync.up_to_date(workspace, path)
    transcript = history.at_path(path)
    events = history.thread(transcript, (Message.kind,)) if transcript else []
    return among(history, [event for event in reversed(events) if isinstance(event, Message)], quote)


def among(history: History, messages: list[Message], quote: str) -> list[Said]:
    """Those of the messages in which the user has typed the quote."""
    quote = secrets.redact(quote)
    wanted, found = _plain(quote), []
    for message in messages if wanted else ():
        if _holds(message, wanted):
            first = history.event(message.first_seq)  # a fork's copy is no new permission
            if not (isinstance(first, Message) and first.by_person):
                first = message
            name = name_digest(history.by_id(first.transcript).path)
            found.append(Said(_sentence_with(quote, message), first.time, name, first.position, first.record))
    return found


def to_weaken(workspace: Workspace, rules: list[Rule], quote: str) -> Said:
    """The message that lets an agent lift or pass the last of these guarded rules. Each must have such a message."""
    found = find(workspace, quote)
    tallies = Tallies(workspace.project.id)
    return [_usable_for(rule, found, quote, tallies.of(rule.id).used_messages) for rule in rules][-1]


def _usable_for(rule: Rule, found: list[Said], quote: str, used: set[str]) -> Said:
    """It must be later than the rule, and unused."""
    later = [said for said in found if _is_later(said, rule)]
    unused = [said for said in later if said.message not in used]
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


def transcript_positions(workspace: Workspace, said: Said | None) -> str:
    """Where each recent session's transcript stands as a rule is stated: at the quoted message, or else at its end."""
    places = [said.place] if said else []
    for session in recent.of_project(workspace.project)[:_MAX_TRANSCRIPTS]:
        end = files.size_of(session.transcript) * STRIDE - 1
        places.append(f"{name_digest(session.transcript)}:{end}")
    return " ".join(places)


def not_found(quote: str) -> str:
    if not quote.strip():
        return tr("No quote of the user's words was given (the rule tool's `quote`, or `--quote` in an agent's shell).")
    if len(_plain(quote)) < _LEAST:
        return tr("A quote this short must be the user's whole message.")
    return tr("The quote is in none of the user's own messages of this session. Copy a whole sentence exactly.")


def typed_parts(message: Message) -> list[str]:
    """What a person is known to have typed in it.

    Hosts send their own text in the user's name, in ever new wrappers. So nothing counts that looks wrapped.
    """
    text = message.text
    if not message.by_person or message.agent or _FRAMED.match(text):
        return []
    if message.via == Via.ANSWER:  # each answer follows the agent's question, which is in brackets
        return [pair.rpartition(") ")[2] for pair in text.split("\n(") if ") " in pair]
    closings = list(_CLOSING_TAG.finditer(text))
    openings = [start for name in {tag[1] for tag in closings} if (start := text.find(f"<{name}")) >= 0]
    return [text[: min(openings)], text[closings[-1].end() :]] if openings else [text]


def _holds(message: Message, wanted: str) -> bool:
    parts = typed_parts(message)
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


def _is_later(said: Said, rule: Rule) -> bool:
    """By position where the rule has noted one in that transcript, since clocks can be wrong."""
    for place in rule.said_at:
        transcript, _, position = place.partition(":")
        if transcript == said.transcript:
            return not position.isdecimal() or said.position > int(position)  # an empty file's is -1
    return clock.parse_iso_or(said.time, 0) > rule.said_time
