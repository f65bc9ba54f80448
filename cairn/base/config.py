"""Cairn's settings: a variable beats the project's value, which beats config.json."""

from __future__ import annotations

import json
import os

from cairn.base import i18n, paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cairn.base.plumbing.jsondata import Json

LANGUAGES = i18n.LANGUAGES
MODES = ("bridge", "sampling", "api")


def _switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "on", "yes", "1", "false", "off", "no", "0"):
        raise ValueError(tr("true or false"))
    return word in ("true", "on", "yes", "1")


def _between(low: int, high: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        digits = str(value).strip().replace("_", "").removesuffix(".0")
        if not (digits.isdecimal() and len(digits) < 12 and low <= int(digits) <= high):
            raise ValueError(tr("a whole number from {low} to {high}", low=low, high=high))
        return int(digits)

    return parse


def _language(value: object) -> str:
    if (word := str(value).strip().lower()) not in LANGUAGES:
        raise ValueError(tr("one of {choices}", choices=", ".join(LANGUAGES)))
    return word


def _modes(value: object) -> list[str]:
    if not isinstance(value, list):
        value = str(value).split(",")
    words = [str(word).strip().lower() for word in value]
    if not {*words} <= {*MODES, "account", ""}:
        raise ValueError(tr("a comma-separated choice of {choices}", choices=", ".join(MODES)))
    return [mode for mode in MODES if mode in words]


def _folder(value: object) -> str:
    """A relative one would follow the user into every repository."""
    if not os.path.isabs(path := os.path.expanduser(str(value).strip())):
        raise ValueError(tr("a folder's whole path"))
    return os.path.normpath(path)


class Setting:
    def __init__(self, variable: str, default: object, parse: Callable[[object], object], meaning: str) -> None:
        self.variable = variable
        self.default = default
        self.parse = parse
        self.meaning = meaning


SETTINGS = {
    "enabled": Setting("", True, _switch, "Whether hooks do anything. `CAIRN_OFF=1` also silences them."),
    "window": Setting("CAIRN_WINDOW", None, _between(1, 10**9), "Your own cap on the context window, in tokens."),
    "injection_bytes": Setting(
        "CAIRN_INJECTION_BYTES", 9000, _between(500, 9000), "The most that Cairn injects at once, 500 to 9000."
    ),
    "nudge": Setting(
        "CAIRN_NUDGE", None, _switch, "Ask the agent to hand off in the red zone. Unset: on in Codex and Copilot CLI."
    ),
    "history": Setting("CAIRN_HISTORY", True, _switch, "Whether transcripts are read into the project's history."),
    "retention_days": Setting(
        "CAIRN_RETENTION_DAYS",
        None,
        _between(1, 36_500),
        "Days that history is kept, from when Cairn read it. Unset: up to the size limit.",
    ),
    "sync_folder": Setting(
        "CAIRN_SYNC_FOLDER", None, _folder, "A folder through which your machines exchange rules and tasks."
    ),
    "sync": Setting("", True, _switch, "Whether a project is exchanged through that folder."),
    "lang": Setting(i18n.VARIABLE, "en", _language, "The language of messages and injections: `en` or `de`."),
    "modes": Setting("CAIRN_ENABLE_MODES", [], _modes, "Condensing modes that may send text to a model."),
    "bridge": Setting(
        "CAIRN_BRIDGE",
        None,
        lambda name: str(name).strip().lower(),
        "The program for the bridge mode. Unset: claude or codex, whichever is not calling.",
    ),
    "timeout": Setting("CAIRN_TIMEOUT", 180, _between(1, 3600), "Seconds that a condensing model has for one answer."),
}
# Used in place of a value that cannot be read, so that Cairn never deletes, records or sends more than the user chose.
_CAUTIOUS: dict[str, object] = {
    "enabled": False,
    "history": False,
    "retention_days": 36_500,
    "modes": [],
    "sync": False,
}
_OTHER_KEYS = ("endpoints",)
_UNREADABLE = "(unreadable)"

VARIABLES = {
    "CAIRN_HOME": "The folder of all state. `~/.cairn` by default.",
    "CAIRN_DB": "The ledger. `cairn.sqlite` in `CAIRN_HOME` by default.",
    "CAIRN_DIR": "The folder of project memory, in place of `.cairn`. A relative path starts at the project's root.",
    "CAIRN_OFF": "`1` silences every hook.",
    "CAIRN_CODEX_SESSION": "Pins `status`, `window` and `tab` to a session: its id, or part of its path.",
    "CAIRN_CODEX_SESSIONS": "The folder of Codex's rollouts. `sessions` in `CODEX_HOME` by default.",
    "CAIRN_ENDPOINT_<NAME>": "An endpoint for the api mode: `provider|baseUrl|apiKeyEnv|model`.",
    "CAIRN_API_KEY": "The key of an endpoint that stands in the config.",
}


def parse_setting(key: str, value: object) -> object:
    try:
        return setting(key).parse(value)
    except ValueError as expected:
        raise CairnError(
            tr("{key} must be {expected}, not {value!r}.", key=key, expected=expected, value=value)
        ) from None


def setting(key: str) -> Setting:
    if key not in SETTINGS:
        raise CairnError(tr("There is no setting {key!r}. Choose from: {keys}.", key=key, keys=", ".join(SETTINGS)))
    return SETTINGS[key]


def read_file(path: str) -> Json:
    """A JSON file that people edit by hand. One that is absent or blank is empty."""
    if os.path.lexists(path) and not (os.path.isfile(path) and os.access(path, os.R_OK)):
        raise CairnError(tr("{path} cannot be read. Check that it is a file, and its permissions.", path=path))
    try:
        text = decode(files.read_bytes(path))
        value = jsondata.loads(text) if text.strip() else {}
        if not isinstance(value, dict):
            raise ValueError(tr("it must hold one object"))
    except ValueError as error:
        raise CairnError(tr("{path} is not valid JSON ({error}). Correct it.", path=path, error=error)) from None
    return value


def store(key: str, value: object) -> None:
    """Writes a key to config.json; None removes it."""
    path = os.path.realpath(paths.CONFIG())
    with files.Lock(paths.SETTINGS_LOCK()):
        stored = {name: kept for name, kept in read_file(path).items() if _plain(name) != key}
        if value is not None:
            stored[key] = value
        files.write(path, json.dumps(stored, indent=2, ensure_ascii=False) + "\n", durable=True)


def unreadable_settings(content: bytes) -> Json:
    """The settings to use for a damaged file. They switch Cairn off only if the file may have done so."""
    may_switch_off = not content or "enabled" in decode(content, "replace").lower()
    return {key: _UNREADABLE for key in _CAUTIOUS if key != "enabled" or may_switch_off}


class Settings:
    """The values in force. A bad one is noted in `problems`, so that hooks go on."""

    def __init__(self, for_project: Json | None = None) -> None:
        self.problems: list[str] = []
        self._project = for_project or {}
        try:
            self.file = {_plain(key): value for key, value in read_file(paths.CONFIG()).items()}
        except CairnError as error:
            self.problems.append(str(error))
            content = files.read_bytes(paths.CONFIG()) if os.path.isfile(paths.CONFIG()) else b""
            self.file = {key: _CAUTIOUS[key] for key in unreadable_settings(content)}

    def __getitem__(self, key: str) -> Any:
        if key == "enabled" and is_switched_off():
            return False
        for value in (os.environ.get(setting(key).variable) or None, self._project.get(key), self.file.get(key)):
            if value is None:
                continue
            try:
                return parse_setting(key, value)
            except CairnError as error:
                self.problems.append(str(error))
                if key in _CAUTIOUS:
                    return _CAUTIOUS[key]
        return SETTINGS[key].default

    def all_problems(self) -> list[str]:
        for key in SETTINGS:
            _ = self[key]  # reading a setting notes its problem
        unknown = [key for key in self.file if key not in (*SETTINGS, *_OTHER_KEYS)]
        return list(dict.fromkeys([*self.problems, *map(_misspelt, unknown)]))


def _misspelt(key: str) -> str:
    import difflib

    problem = tr("There is no setting {key!r}, so it is ignored. Correct it in {path}.", key=key, path=paths.CONFIG())
    meant = difflib.get_close_matches(key, SETTINGS, 1)
    return f"{problem} {tr('Did you mean {name}?', name=meant[0])}" if meant else problem


def is_switched_off() -> bool:
    return os.environ.get("CAIRN_OFF", "").lower() in ("1", "true", "yes", "on")


def _plain(key: str) -> str:
    return key.strip().lower().replace("-", "_")
