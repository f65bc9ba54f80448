"""What waits for a session's next hook to pass on, to its agent or to its user.

An item is a kind and an id, and is worded on delivery, in `hooks/delivery.py`. So it says what is true by then,
and nothing of what has been forgotten meanwhile.
"""

from __future__ import annotations

from cairn.base import errors
from cairn.core.session import recent
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MAX_WAITING = 500

# For the agent
CHANGED = "changed"  # an entry or a note that was edited or ended, and the id that it had before
RESTORED = "restored"  # one that was taken out of the archive
MISCOPIED = "miscopied"  # an entry with a value that differs from what the session saw
RELEASED = "released"  # a rule of a task that is now done
FOR_AGENT = (RELEASED, CHANGED, RESTORED, MISCOPIED)
# For the user: what an agent did to a rule. After the id may come the user's words, from this very session.
ADDED, UNCONFIRMED, LIFTED, ALLOWED, EDITED = "added", "unconfirmed", "lifted", "allowed", "edited"
# For the user: what came of a brief. See `Recorded`.
KEPT, WIDENED, GUARDING, NOT_REVIVED = "kept", "widened", "guarding", "not revived"
EARLIER = "earlier"  # the project's earlier sessions have been counted
TEXT = "text"  # in place of an id, a sentence that quotes no entry


def post(session: Session, *items: Sequence[str]) -> None:
    """A failure is only logged, since what the items tell of has been done."""

    def store() -> None:
        with session:
            session.outbox = list(dict.fromkeys(map(tuple, [*session.outbox, *items])))[-_MAX_WAITING:]

    if items and session.id:
        errors.attempt("outbox", store)


def readers_of(workspace: Workspace, found_id: str) -> list[Session]:
    """The other recent sessions that know an entry or a note: they were given it, or their task stated it.

    Ask before changing it, since a closed entry is no task's.
    """
    ledger = workspace.ledger
    entry = ledger.get(found_id)
    authors = {entry.session, *ledger.sessions_holding(entry)} if entry else set()
    readers = []
    is_personal = entry is not None and ledger.keeping(entry) is not ledger
    projects = [each.project for each in workspace.of_every_project()] if is_personal else [workspace.project]
    for other in (other for project in projects for other in recent.of_project(project)):
        session = Session(other.id)
        known = [*session.given, *(item[1] for item in session.outbox)]
        is_tasks = any(member.session in authors for member in ledger.tasks.members(other.id))
        if other.id != workspace.session and (is_tasks or any(found_id in key.split(":") for key in known)):
            readers.append(session)
    return readers


def remove(session: Session, items: list[Sequence[str]]) -> bool:
    """False if a parallel hook has delivered them already."""
    delivered = set(map(tuple, items))
    with session:
        left = [item for item in session.outbox if tuple(item) not in delivered]
        were_waiting = len(left) < len(session.outbox)
        session.outbox = left
    return were_waiting
