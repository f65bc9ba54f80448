"""The user's own messages, compactly and in pages, for a model that looks for what they had to say twice."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from typing import TypedDict

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import clip, clip_front, size, squeeze
from cairn.core.rules import consent, learning
from cairn.core.session.workspace import Workspace
from cairn.lookup import paging
from cairn.stores.history.event import Message, Via
from cairn.stores.history.store import History

_SHORTEST = 6  # bytes; "yes" states no rule, but four Chinese characters can
_LONGEST, _BEGINNING, _ENDING = 400, 240, 120
_CODE = re.compile(r"```.*?(```|$)", re.DOTALL)
_SHELLS_PAGE = 28_000  # Claude Code cuts a command's output at 30,000 characters
_CUT = " […] "


class SessionWords(TypedDict):
    session: str
    project: str
    date: str
    messages: list[str]


class SaidPage(TypedDict):
    sessions: list[SessionWords]
    total: int  # of the sessions on all pages
    nextCursor: str | None


def page(workspace: Workspace, cursor: str, *, of_all_projects: bool) -> SaidPage:
    """The newest session first. A long one goes on on the next page."""
    found = [
        session
        for each, history in learning.histories(workspace, of_all_projects=of_all_projects)
        for session in _sessions(history, os.path.basename(each.project.main_worktree))
    ]
    found.sort(key=lambda session: session["date"], reverse=True)
    lines = [(session, text) for session in found for text in session["messages"]]
    place, room = paging.position(cursor), min(workspace.host.page_bytes, _SHELLS_PAGE)
    shown: list[SessionWords] = []
    while place < len(lines) and room > 0:
        session, text = lines[place]
        if not shown or shown[-1]["session"] != session["session"]:
            shown.append({**session, "messages": []})
            room -= size(jsondata.dumps(shown[-1]))
        shown[-1]["messages"].append(text)
        room -= size(jsondata.dumps(text)) + 1
        place += 1
    return SaidPage(sessions=shown, total=len(found), nextCursor=str(place) if place < len(lines) else None)


def _sessions(history: History, project: str) -> list[SessionWords]:
    """A message that was sent in several sessions stands in the newest, with their number."""
    names = {transcript.id: transcript.session for transcript in history.transcripts()}
    saying: defaultdict[str, set[str]] = defaultdict(set)
    kept: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for message in learning.typed_messages(history):
        text, session = _compact(message), names[message.transcript]
        if size(text) >= _SHORTEST:
            if not saying[text.casefold()]:
                kept[session].insert(0, (message.time, text))
            saying[text.casefold()].add(session)

    def counted(text: str) -> str:
        count = len(saying[text.casefold()])
        return f"{text} [×{count}]" if count > 1 else text

    return [
        SessionWords(
            session=session, project=project, date=said[-1][0][:10], messages=[counted(text) for _, text in said]
        )
        for session, said in kept.items()
    ]


def _compact(message: Message) -> str:
    """Only words that can be quoted. What to do with a paste stands before it or after it."""
    if message.via == Via.SHELL:
        return ""
    text = squeeze(_CUT.join(_CODE.sub(_CUT, part) for part in consent.typed_parts(message) if part.strip()))
    return text if len(text) <= _LONGEST else clip(text, _BEGINNING)[:-1] + _CUT + clip_front(text, _ENDING)[1:]
