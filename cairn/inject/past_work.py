"""An earlier session's work, as background for a session that may be about something else."""

from __future__ import annotations

from cairn.history.event import Message
from cairn.history.reader import Turn
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.i18n import age_of, tr
from cairn.inject import intentions
from cairn.inject.budget import Item, Rank, Section
from cairn.inject.words import Words
from cairn.session.workspace import Workspace
from cairn.support.text import clip, size, squeeze
from cairn.work import state
from cairn.work.state import Work

CLEARED_BYTES = 4000  # of the user's words, after /clear
NEW_SESSION_BYTES = 800
LATER_BYTES = 1500  # of the words since the brief, in a new session
_LEAST_BYTES = 600
_MAX_FILES = 6
_MAX_TASKS_IN_NEW_SESSION = 4


class PastWork:
    def __init__(self, workspace: Workspace, history: History, was_cleared: bool) -> None:
        self._workspace = workspace
        self._history = history
        self._was_cleared = was_cleared

    def sections(self, transcript: Transcript | None, since_brief: list[Message]) -> list[Section]:
        later = self.words_since_brief(since_brief, CLEARED_BYTES - _LEAST_BYTES if self._was_cleared else LATER_BYTES)
        if not transcript:
            return [later]
        work = state.of_session(self._history, transcript, with_commands=False)
        given = {message.seq for message in since_brief}
        room = CLEARED_BYTES if self._was_cleared else NEW_SESSION_BYTES
        room -= sum(size(item.forms[-1]) for item in later.items)
        title = tr(
            "The user's words in the last session ({age}; past, do not act on them)", age=age_of(transcript.active)
        )
        messages = [message for message in work.messages if message.seq not in given]
        rank = Rank.OWN_WORDS if self._was_cleared else Rank.PAST_WORK
        earlier = self._words(title, messages, max(room, _LEAST_BYTES), rank)
        return [earlier, later, *self._intentions(work), self._ending(work)]

    def words_since_brief(self, messages: list[Message], room: int) -> Section:
        title = tr("The user's words since the brief (they outrank it; past, do not act on them)")
        once_each = {message.identity: message for message in messages}
        return self._words(title, list(once_each.values()), room, Rank.LATER_WORDS)

    def _words(self, title: str, messages: list[Message], room: int, rank: float) -> Section:
        words = Words(self._history, messages, self._workspace.host.hint("search"), room, is_past=True)
        return Section(title, words.as_items(), rank, self._workspace.host.hint("resume"))

    def _intentions(self, work: Work) -> list[Section]:
        sections = intentions.sections(self._workspace, work, in_full=False)
        for section in sections:
            section.rank = Rank.PAST_WORK
            if not self._was_cleared:
                section.unread = len(section.items[_MAX_TASKS_IN_NEW_SESSION:])
                del section.items[_MAX_TASKS_IN_NEW_SESSION:]
        return sections

    def _ending(self, work: Work) -> Section:
        resume = self._workspace.host.hint("resume")
        lines = []
        if work.turn == Turn.INTERRUPTED:
            lines.append(tr("The user interrupted its last turn."))
        elif work.turn == Turn.WORKING:
            lines.append(tr("Its last turn had not ended."))
        if reply := state.last_reply(self._history, work):
            lines.append(tr("The agent's last words: {text}", text=clip(reply.text, 300 if self._was_cleared else 200)))
        if edited := work.edited:
            names = [squeeze(work.transcript.relative(path)) for path in edited[:_MAX_FILES]]
            more = f" (+{len(edited) - _MAX_FILES})" if len(edited) > _MAX_FILES else ""
            lines.append(tr("Files edited: {names}", names=", ".join(names) + more))
        lines.append(tr('"Cairn resume" has more ({hint}).', hint=resume))
        item = Item("", "\n".join(f"- {line}" for line in lines))
        return Section(tr("How the last session ended"), [item], Rank.PAST_WORK, resume)
