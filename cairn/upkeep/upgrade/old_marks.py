"""Version 0.1.0 kept the marks of all of a project's transcripts in one file."""

import os
from contextlib import closing

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.core.session import withheld
from cairn.stores.history.source import name_digest
from cairn.stores.history.store import History

_MOST_UNRECORDED = 100  # beyond so many, it dropped the oldest


def convert() -> None:
    for path in paths.OLD_WITHHELD.existing():
        project = os.path.basename(path).partition(".")[0]
        old = files.read_object(path)
        unrecorded = old.get("unrecorded", {})
        if len(unrecorded) >= _MOST_UNRECORDED:  # any part that it passed over may have had a mark
            unrecorded = {**_read_so_far(project), **unrecorded}
        for why, offsets in (("erased", old.get("erased", {})), ("unrecorded", unrecorded)):
            for name in offsets:
                withheld.note_up_to(project, name, why, int(jsondata.number_at(offsets, name) or 0))
        files.remove(path)


def _read_so_far(project: str) -> dict[str, int]:
    history = History(paths.HISTORY(project=project), 1)
    with closing(history.database):
        return {name_digest(each.path): each.progress.offset for each in history.with_files() if each.path}
