"""What a task is called: the user's title, the host's, the brief's, or else its first real request."""

from __future__ import annotations

import os

from cairn.base import paths, secrets, wrapper
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip, printable
from cairn.core.session.host import Titles
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Protocol

    from cairn.core.tasks.carried import Carried
    from cairn.stores.history.transcript import Transcript
    from cairn.stores.ledger.entry import Entry

    class Titled(Protocol):
        transcript: Transcript | None
        left: Transcript | None
        brief: Entry | None
        carried: Carried | None


LONGEST = 80
_LOOKED_AT = 5  # sessions at each end of a task


def of(workspace: Workspace, sittings: Sequence[Titled]) -> str:
    title = next(filter(None, _candidates(workspace, sittings)), "") or tr("Untitled")
    return printable(wrapper.defuse(clip(secrets.redact(title[:2000]), LONGEST)))


def of_host(workspace: Workspace, transcript: Transcript) -> Titles:
    """Read where the host keeps them. None if a part of the session is withheld, since they may tell of it."""
    from cairn.stores.history.source import name_digest

    if os.path.exists(paths.WITHHELD(project=workspace.project.id, key=name_digest(transcript.path))):
        return Titles()
    return workspace.host_named(transcript.host).titles(transcript.session, transcript.path)


def _candidates(workspace: Workspace, sittings: Sequence[Titled]) -> Iterator[str]:
    ends = [*sittings[:_LOOKED_AT], *sittings[_LOOKED_AT:][-_LOOKED_AT:]]
    transcripts = [transcript for each in ends if (transcript := each.transcript or each.left)]
    given = [of_host(workspace, transcript) for transcript in transcripts]
    yield from (each.by_user for each in reversed(given))
    yield from (each.carried.title for each in sittings[:1] if each.carried)
    requests = [_first_request(workspace, transcript) for transcript in transcripts]
    # Only that of the session in which the work was asked for: a later one's is often "Resume work".
    first = next((number for number, request in enumerate(requests) if request), 0)
    yield from (each.by_host for each in given[first : first + 1])
    briefs = [each.brief for each in reversed(sittings) if each.brief]
    yield from (brief.title for brief in briefs)
    yield from requests
    yield from (each.carried.title for each in sittings if each.carried)
    for brief in briefs[:1]:
        stated = workspace.ledger.stated_with(brief)
        yield from (entry.text for kind in ("next_step", "decision") for entry in stated if entry.kind == kind)
        yield from (line for line in brief.text.split("\n") if not line.startswith("#"))
    for transcript in transcripts[:1]:
        yield from (event.text for event in workspace.stored_history.first_requests(transcript, 1))


def _first_request(workspace: Workspace, transcript: Transcript) -> str:
    from cairn.core.work import requests

    return next(filter(None, map(requests.subject, workspace.stored_history.first_requests(transcript, 8))), "")
