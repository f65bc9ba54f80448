"""An earlier session's work, as background for a session that may be about something else."""

from __future__ import annotations

from cairn.base import parts
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing.text import clip, size, squeeze
from cairn.core.inject import intentions
from cairn.core.inject.budget import Item, Section
from cairn.core.inject.words import Words
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.core.work import requests, state
from cairn.core.work.state import Work
from cairn.stores.history.event import Message
from cairn.stores.history.reader import Turn
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Transcript

_LEAST_BYTES = 600
_MAX_FILES = 6
_MAX_TASKS_IN_NEW_SESSION = 4


class PastWork:
    def __init__(self, workspace: Workspace, history: History, was_cleared: bool) -> None:
        self._workspace = workspace
        self._history = history
        self._was_cleared = was_cleared

    def sections(self, transcript: Transcript | None, since_brief: list[Message]) -> list[Section]:
        later = self._words_since_brief(since_brief)
        if not transcript:
            return [later]
        work = state.of_session(self._history, transcript, with_commands=False)
        given = {message.seq for message in since_brief}
        part = parts.CLEARED_WORDS if self._was_cleared else parts.PAST_WORDS
        room = part.share - sum(size(item.forms[-1]) for item in later.items)
        messages = [
            message for message in work.messages if message.seq not in given and not requests.only_hands_over(message)
        ]
        earlier = Section(part, self._words(messages, max(room, _LEAST_BYTES)), age=age_of(transcript.active))
        return [earlier, later, *self._intentions(work), self._ending(work)]

    def first_request(self, earlier: list[Transcript]) -> Section:
        """Of the sessions before the one that is described. A short one is the task's title already."""
        asked = (event for each in earlier[:5] for event in self._history.first_requests(each, 8))
        first = next(filter(None, map(requests.subject, asked)), "")
        return Section(parts.FIRST_REQUEST, [Item("", f"- {clip(first, 250)}")] if len(first) > 80 else [])

    def _words_since_brief(self, messages: list[Message]) -> Section:
        part = parts.CLEARED_LATER_WORDS if self._was_cleared else parts.PAST_LATER_WORDS
        once_each = {message.first_seq: message for message in messages}
        return Section(part, self._words(list(once_each.values()), part.share))

    def _words(self, messages: list[Message], room: int) -> list[Item]:
        return Words(self._history, messages, self._workspace.host.hint("search"), room, is_past=True).as_items()

    def _intentions(self, work: Work) -> list[Section]:
        sections = intentions.sections(self._workspace, work, in_full=False)
        for section in sections:
            section.rank = parts.Rank.PAST_WORK
            if not self._was_cleared:
                section.unread = len(section.items[_MAX_TASKS_IN_NEW_SESSION:])
                del section.items[_MAX_TASKS_IN_NEW_SESSION:]
        return sections

    def _ending(self, work: Work) -> Section:
        resume = self._workspace.host.hint("resume")
        lines = []
        if work.turn == Turn.INTERRUPTED:
            lines.append(tr("The user interrupted its last turn."))
        elif work.turn == Turn.CUT_OFF:
            lines.append(tr("A limit or an API error cut its last turn off."))
        elif work.turn == Turn.WORKING:
            is_running = Session(work.transcript.session).is_open_at(work.transcript.active)
            lines.append(tr("It is in the middle of a turn.") if is_running else tr("Its last turn had not ended."))
        if reply := state.last_reply(self._history, work):
            lines.append(tr("The agent's last words: {text}", text=clip(reply.text, 300 if self._was_cleared else 200)))
        if edited := work.edited:
            names = [squeeze(work.transcript.relative(path)) for path in edited[:_MAX_FILES]]
            more = f" (+{len(edited) - _MAX_FILES})" if len(edited) > _MAX_FILES else ""
            lines.append(tr("Files edited: {names}", names=", ".join(names) + more))
        lines.append(tr('"Cairn resume" has more ({hint}).', hint=resume))
        item = Item("", "\n".join(f"- {line}" for line in lines))
        return Section(parts.ENDING, [item])
