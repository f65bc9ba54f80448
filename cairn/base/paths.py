"""Every file that Cairn keeps under CAIRN_HOME.

Uninstalling, forgetting, relinking and the privacy page all follow from `PLACES`. The folder may hold other things
too, so only a name that fits a place is ever deleted.
"""

from __future__ import annotations

import os

from cairn.base.plumbing import files

_DIGEST_FIELDS = ("{project}", "{key}")  # these stand for 16 hex digits; `{name}` stands for any text
# What SQLite and atomic writes leave beside a file.
_COMPANIONS = ("-journal", "-wal", "-shm", ".lock", ".corrupt-")

_homes: dict[tuple[str | None, str | None], str] = {}  # a hook asks twenty times

PROGRAM, SETTINGS, TEXT, STATE, MARKS = "program", "settings", "text", "state", "marks"


def user_home() -> str:
    return os.path.expanduser("~")


def home() -> str:
    named = os.environ.get("CAIRN_HOME"), os.environ.get("HOME")
    if named not in _homes or (named[0] or "~")[0] not in "~/":  # a relative one depends on the working folder
        _homes[named] = os.path.abspath(os.path.expanduser(named[0] or f"~{os.sep}.cairn"))
    return _homes[named]


def ledger() -> str:
    """The ledger looks after its own files, whose names begin with this."""
    return os.path.abspath(os.path.expanduser(os.environ.get("CAIRN_DB") or os.path.join(home(), "cairn.sqlite")))


class Place:
    """A file, or a kind of file. Call it with the values of its template's fields to get a path."""

    def __init__(self, template: str, role: str, begins: tuple[bytes, ...] = ()) -> None:
        """A file with a common name is Cairn's only if it is empty or `begins` with one of these."""
        self.template = template
        self.role = role
        self._begins = begins
        PLACES.append(self)

    def __call__(self, **fields: str) -> str:
        return os.path.join(home(), self.template.replace("/", os.sep).format(**fields))

    @property
    def is_per_project(self) -> bool:
        return "{project}" in self.template

    def is_free(self) -> bool:
        """False if something of the user's has this name."""
        return not os.path.lexists(self()) or self._is_ours(self())

    def existing(self, **fields: str) -> list[str]:
        """The files that fit, with any value for the fields that are not given."""
        return [path for path, ending in self._matches(fields) if not ending]

    def with_leftovers(self, **fields: str) -> list[str]:
        """Also their journals, locks, damaged copies and drafts."""
        return [path for path, _ in self._matches(fields)]

    def drafts(self) -> list[str]:
        """The temporary files of atomic writes that were interrupted."""
        return [path for path, ending in self._matches({}) if _is_draft(ending)]

    def _matches(self, fields: dict[str, str]) -> list[tuple[str, str]]:
        """Each file, and what follows the place's own name in its name."""
        template = self.template
        for name, value in fields.items():
            template = template.replace("{" + name + "}", value)
        *parents, pattern = template.split("/")
        folders = [home()]
        for parent in parents:
            folders = [path for top in folders for path, ending in _fitting(top, parent) if not ending]
        found = [match for folder in folders for match in _fitting(folder, pattern)]
        return [(path, ending) for path, ending in found if self._is_ours(path)]

    def _is_ours(self, path: str) -> bool:
        if os.path.islink(path) or not os.path.isfile(path):
            return False
        beginning = files.read_bytes(path, 200) if self._begins else b""
        return not beginning or beginning.startswith(self._begins)


def _fitting(folder: str, pattern: str) -> list[tuple[str, str]]:
    endings = ((name, _ending(name, pattern)) for name in files.names_in(folder))
    return [(os.path.join(folder, name), ending) for name, ending in endings if ending is not None]


def _ending(name: str, pattern: str) -> str | None:
    """None if the name does not fit."""
    for field in _DIGEST_FIELDS:
        if pattern.startswith(field):
            if len(name) < 16 or name[:16].strip("0123456789abcdef"):
                return None
            name = name[16:]
            pattern = pattern[len(field) :]
    before, has_field, after = pattern.partition("{name}")
    if not name.startswith(before):
        return None
    ending = name[len(before) :]
    if has_field:
        _, found, ending = ending.partition(after)
        if not found:
            return None
    if not ending or ending.startswith(_COMPANIONS) or _is_draft(ending):
        return ending
    return None


def _is_draft(ending: str) -> bool:
    return len(ending) == len(".01234567.tmp") and ending.endswith(".tmp")


PLACES: list[Place] = []
_PATH, _SCRIPT, _STAMP = (b"/", b"C:", b"D:"), (b"#!/bin/sh\n# Written by `cairn install`",), (b"19", b"20", b"21")

HISTORY = Place("history/{project}.sqlite", TEXT)
OPENING = Place("history/{project}/{key}.json", TEXT)
SEARCH_INDEX = Place("index/{project}.{name}.sqlite", TEXT)
VIEW = Place("index/{project}.view.html", TEXT)
TALLIES = Place("projects/{project}.stops", TEXT)
PENDING_BRIEF = Place("pending/{project}/{name}.json", TEXT)
SESSION = Place("sessions/{key}.json", TEXT)
CARRIED = Place("projects/{project}.carried", TEXT)
ERROR_LOG = Place("errors.log", TEXT, _STAMP)
OLDER_ERROR_LOG = Place("errors.log.1", TEXT, _STAMP)

SESSION_WINDOW = Place("sessions/{key}.window", STATE)
SESSION_LIMIT = Place("sessions/{key}.limit", STATE)
IDLE = Place("idle/{name}.tests", STATE)  # the launcher knows this name too
CONTENTS = Place("contents/{name}.jsonl", STATE)
RECENT_SESSIONS = Place("projects/{project}.recent", STATE)
TASKS = Place("projects/{project}.tasks", STATE)
TOLD_HISTORY_FULL = Place("projects/{project}.full", STATE)
TOLD_PROPOSALS = Place("projects/{project}.proposals", STATE)
TOLD_OF_LEARNING = Place("projects/told-of-learning", STATE, (b"\0",))
LAST_SWEEP = Place("history/swept", STATE)
CLOCK = Place("history/clock.json", STATE, (b'{"trusted"',))
UPGRADED = Place("upgraded", STATE, (b"{",))
SYNC_STATUS = Place("projects/sync.status", STATE, (b"{",))
SYNC_LOCK = Place("projects/sync.lock", STATE, (b"\0",))
SYNC_ASKED = Place("projects/{project}.asked", STATE)
IMPORT_LOCK = Place("projects/import.lock", STATE, (b"\0",))
TAB = Place("tabs/{key}", STATE)
SESSIONS_LOCK = Place("sessions.lock", STATE, (b"\0",))
MOVES_LOCK = Place("projects/moves.lock", STATE, (b"\0",))
SETTINGS_LOCK = Place("config.lock", STATE, (b"\0",))

WITHHELD = Place("withheld/{project}/{key}.json", MARKS)
ERASED_LINES = Place("withheld/{project}/{key}.lines", MARKS)
WITHHELD_RECORDS = Place("withheld/{project}/{key}-{name}.records", MARKS)
EARLIER = Place("projects/{project}.earlier", MARKS)
SYNCED = Place("projects/{project}.synced", MARKS)
SYNCED_AT = Place("projects/{project}.signature", MARKS)
OLD_WITHHELD = Place("projects/{project}.unread", MARKS)  # as version 0.1.0 kept them

CONFIG = Place("config.json", SETTINGS)
PROJECT = Place("projects/{key}.settings.json", SETTINGS)
PROJECT_LINK = Place("projects/{key}.{name}.link", SETTINGS)
OLD_PROJECT = Place("projects/{key}.json", SETTINGS)  # as earlier releases kept it, named after its path
PROJECTS_CONVERTED = Place("projects/converted", SETTINGS, (b"\0",))
MOVES_DUE = Place("projects/moves-due", SETTINGS, (b"started",))
REPLACED_FILE = Place("replaced/{name}.before-cairn", SETTINGS)
REPLACED_LIST = Place("replaced/{name}.origins", SETTINGS)

LAUNCHER = Place("bin/cairn", PROGRAM, _SCRIPT)
STATUS_LINE_SCRIPT = Place("bin/statusline", PROGRAM, _SCRIPT)
PYTHON = Place("python", PROGRAM, _PATH)  # the launcher knows this name too, and the next
TOLD_NO_PYTHON = Place("told-no-python", PROGRAM)
PLUGIN_ROOT = Place("root", PROGRAM, _PATH)
LAST_HOOK = Place("hosts/{name}.last-hook", PROGRAM)
UNKNOWN_HOST = Place("hosts/unknown", PROGRAM)
SETTINGS_BEFORE = Place("hosts/{name}.before.json", PROGRAM)
SETUP_OFFERED = Place("hosts/setup-offered", PROGRAM)
SETUP_OFFERED_HEADLESS = Place("hosts/setup-offered-headless", PROGRAM)

OLD_GUARDS = Place("index/{project}.guards.json", TEXT)  # as version 0.2.0 kept them
# These can be made again, or are only of passing use, and may quote any session.
DISPOSABLE = (SEARCH_INDEX, VIEW, OPENING, CARRIED, ERROR_LOG, OLDER_ERROR_LOG)
BYTECODE = "*.*-3*.pyc"  # as in json.cpython-311.pyc
SESSION_FILES = (SESSION, SESSION_WINDOW, SESSION_LIMIT)


def user_models() -> str:
    """The user writes this one, so Cairn never deletes it."""
    return os.path.join(home(), "models.json")


def bytecode() -> str:
    """A folder that mirrors the paths of Python's sources and of Cairn's. Only the `BYTECODE` in it is Cairn's."""
    return os.path.join(home(), "bytecode")


def runtime() -> str:
    """A folder, with the fetched packages of each Python version in one below it."""
    return os.path.join(home(), "runtime")


def plugin_copy() -> str:
    """A folder. It has another name where the user's own has the first."""
    first = os.path.join(home(), "plugin")
    if os.path.lexists(first) and not is_plugin_copy(first):
        return os.path.join(home(), "cairn-plugin")
    return first


def is_plugin_copy(folder: str) -> bool:
    """A clone of Cairn's repository is not one."""
    has_package = os.path.isfile(os.path.join(folder, "cairn", "api.py"))
    return has_package and not os.path.islink(folder) and not os.path.exists(os.path.join(folder, "pyproject.toml"))
