"""Says each step of an install, and runs it unless this is a dry run."""

from __future__ import annotations

from collections.abc import Callable

from cairn.base.i18n import tr


class Steps:
    def __init__(self, say: Callable[[str], None], *, dry_run: bool) -> None:
        self.say = say
        self.dry_run = dry_run

    def do(self, description: str, action: Callable[[], object]) -> None:
        if self.dry_run:
            self.say(tr("Would: {step}", step=description))
        else:
            action()
            self.say(f"✓ {description}")
