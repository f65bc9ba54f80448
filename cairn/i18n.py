"""Everything that Cairn says goes through `tr`. A language is one file in locale/, keyed by the English text."""

from __future__ import annotations

import os

_catalogue: dict[str, str] | None = None


def use(language: str) -> None:
    global _catalogue
    _catalogue = {}
    if language != "en":
        from cairn.support import files

        _catalogue = files.read_object(os.path.join(os.path.dirname(__file__), "locale", f"{language}.json"))


def tr(english: str, /, **values: object) -> str:
    if _catalogue is None:
        from cairn import config

        use("en")  # reading the settings may itself have something to say
        use(config.Settings()["lang"])
    return (_catalogue or {}).get(english, english).format(**values)
