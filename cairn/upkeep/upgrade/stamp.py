"""The note, in the home, of which conversions it has had."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.plumbing import files, jsondata

# What a home that needs nothing has noted. `secrets` is a checksum of cairn/base/secrets, which a test keeps true.
CURRENT = {"format": 3, "secrets": 4208375638}


def pending() -> list[str]:
    """The keys of `CURRENT` that the home is behind in."""
    noted = files.read_object(paths.UPGRADED())
    behind = [step for step, version in CURRENT.items() if noted.get(step) != version]
    if behind and not noted and _is_new_home():
        note(*behind)
        return []
    return behind


def note(*steps: str) -> None:
    """Also makes the home private, since earlier releases and `mkdir` leave it readable by everybody."""
    done = {**files.read_object(paths.UPGRADED()), **{step: CURRENT[step] for step in steps}}
    try:
        files.write(paths.UPGRADED(), jsondata.dumps(done))
        if not os.path.samefile(paths.home(), paths.user_home()):
            os.chmod(paths.home(), 0o700)
    except OSError:
        pass  # a home that can only be read is used as it is


def _is_new_home() -> bool:
    places = (paths.PROJECT, paths.OLD_PROJECT, paths.OLD_WITHHELD, paths.HISTORY)
    return not (files.starting_with(paths.ledger()) or any(place.existing() for place in places))
