"""What the history knows of one transcript file."""

from __future__ import annotations

import os

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.records import record
from cairn.stores.history import reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.database import Row


@record
class Progress:
    """How far the file has been read."""

    offset: int
    check: int  # of the bytes before the offset, to notice a file that was replaced
    gaps: list[list[int]]  # ranges before the offset that are yet to be read
    state: Json  # the reader's
    reader: int = 1  # the readers' version
    reread_until: int = 0  # before this offset, the events of an earlier version are yet to be replaced
    again: bool = False  # the file was replaced, so it may repeat what its predecessor had
    acting_calls: int = 0
    actions: int = 0  # the commands and edits that were found

    @property
    def is_outdated(self) -> bool:
        return self.reader < reader.VERSION

    @property
    def has_backlog(self) -> bool:
        return bool(self.gaps or self.reread_until or self.is_outdated)


class Transcript:
    COLUMNS = "id, path, name, session, host, worktree, branch, headless, edits, active, progress, parent"

    def __init__(self, row: Row) -> None:
        self.id: int = row[0]
        self.path: str = os.fsdecode(row[1] or b"")  # empty once another file has taken its place
        self.name: str = row[2]
        self.session: str = row[3]
        self.host: str = row[4]
        self.worktree: str = row[5]
        self.branch: str = row[6]
        self.headless = bool(row[7])
        self.has_edits = bool(row[8])
        self.active: float = row[9]
        self.stored_progress: str = row[10]
        self._progress: Progress | None = None
        self.parent: str = row[11]  # if it is a subagent's, the session that started it

    @property
    def progress(self) -> Progress:
        """Parsed on first use: a session's start lists many transcripts and reads one."""
        self._progress = self._progress or Progress(**jsondata.loads(self.stored_progress))
        return self._progress

    @property
    def root(self) -> str:
        """The folder that the session began in."""
        return jsondata.text_at(self.progress.state, "root")

    @property
    def turn(self) -> str:
        """Where its last turn stood: a value of `Turn`, or nothing if that is not known."""
        return jsondata.text_at(self.progress.state, "turn")

    @property
    def is_in_turn(self) -> bool:
        return self.turn == reader.Turn.WORKING

    @property
    def was_cut_off(self) -> bool:
        return self.turn == reader.Turn.CUT_OFF

    def relative(self, path: str) -> str:
        return relative(path, self.worktree, self.root)


def relative(path: str, *roots: str) -> str:
    """From the first of the roots that it is below. The path may be another system's."""
    for root in roots:
        if root and path.startswith(root) and path[len(root) : len(root) + 1] in ("/", "\\"):
            return path[len(root) + 1 :].replace("\\", "/")
    return path
