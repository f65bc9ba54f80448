"""Converts what earlier releases stored, once.

The stores' SQL migrations stay with their schemas. Two conversions need a project's folder, which may be on a disk
that is absent now, so they happen when it is next used: `project/conversion.py` and `memory/stranded.py`.
"""

from __future__ import annotations

from cairn.upkeep.upgrade import stamp

_HOOKS_PATIENCE = 3  # seconds


def for_command() -> None:
    if stamp.pending():
        from cairn.upkeep.upgrade import steps

        steps.run(patience=120)


def for_hook() -> bool:
    """Returns whether it is done. A large home takes longer than a hook may, so another process does the work."""
    if not stamp.pending():
        return True
    from cairn.base.process import relaunch
    from cairn.upkeep.upgrade import old_marks

    old_marks.convert()  # at once, or the hook might read what was erased
    relaunch.start_detached("--upgrade", quiet=True, patience=_HOOKS_PATIENCE)
    return not stamp.pending()
