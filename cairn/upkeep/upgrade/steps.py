"""Runs the conversions that a home needs. Each can be repeated, so one that fails is tried again next time."""

from __future__ import annotations

from cairn.base import errors, paths
from cairn.base.plumbing import files
from cairn.upkeep.upgrade import old_files, old_ledger, old_marks, redaction, stamp


def run(patience: float) -> None:
    """`patience` is how many seconds to wait for another process that is doing it."""
    try:
        with files.Lock(paths.UPGRADED() + ".lock", patience):
            for step in stamp.pending():
                _STEPS[step]()
                stamp.note(step)
    except TimeoutError:
        pass
    except (errors.CairnError, OSError) as error:
        errors.log("upgrade", error)


def _convert() -> None:
    old_marks.convert()
    old_ledger.convert_all()
    old_files.convert()


_STEPS = {"format": _convert, "secrets": redaction.redact_home}
