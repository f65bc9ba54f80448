"""Claude Code's settings.json, in which Cairn sets only the status line."""

from __future__ import annotations

import json
import os
import re
import shlex
from typing import Any

from cairn.base import config, paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.text import decode
from cairn.hosts.claude.transcript import folder
from cairn.hosts.wiring import for_shell

_BOTH = """\
#!/bin/sh
# Written by `cairn install`: the status line that you had, with Cairn's zone after it.
payload=$(cat)
theirs=$(printf '%s\\n' "$payload" | sh -c {theirs})
printf '%s' "${{theirs:+$theirs · }}"
printf '%s\\n' "$payload" | {ours}
"""
_LEFT_BY_HOST = ("enabledPlugins", "extraKnownMarketplaces")


def path() -> str:
    """With symlinks resolved, so that a link into somebody's dotfiles stays a link."""
    return os.path.realpath(os.path.join(folder(), "settings.json"))


def read() -> dict[str, Any]:
    return config.read_file(path())


def has_status_line() -> bool:
    """Also where the user has built it into a longer command."""
    command = jsondata.text_at(read(), "statusLine", "command")
    return _alone() in command or for_shell(_script_path()) in command


def remember() -> None:
    """Notes how the file stood before the first install. The file may hold keys, so it is not copied."""
    if not os.path.exists(_record_path()):
        text = decode(files.read_bytes(path()))
        indent = re.search(r"\n([ \t]+)", text)
        before = {
            "existed": os.path.exists(path()),
            "keys": list(read()),
            "indent": indent[1] if indent else None,
            "newline": "\r\n" if "\r\n" in text else "\n",
            "ending": text[len(text.rstrip()) :],
        }
        files.write(_record_path(), json.dumps(before), durable=True)


def set_status_line() -> None:
    if has_status_line() and (os.path.exists(_script_path()) or _alone() in read()["statusLine"]["command"]):
        return
    settings, record = read(), files.read_object(_record_path())
    theirs = record.get("statusLine") if has_status_line() else _users_own(settings.get("statusLine"))
    files.write(_record_path(), json.dumps({**record, "statusLine": theirs}), durable=True)
    line = {"type": "command", "command": _alone()}
    # The same line by hand, or from another CAIRN_HOME, is replaced rather than shown twice.
    if (command := jsondata.text_at(theirs, "command")) and not re.search(r"cairn['\"]? statusline$", command):
        files.write(_script_path(), _BOTH.format(theirs=shlex.quote(command), ours=_alone()), 0o700)
        line = {**(theirs or {}), "command": for_shell(_script_path())}
    _write({**settings, "statusLine": line}, record)


def wrapped_command() -> str:
    """The status line that an earlier install found, and runs before Cairn's."""
    return jsondata.text_at(files.read_object(_record_path()), "statusLine", "command")


def drop_wrapped_command() -> None:
    """Neither `set_status_line` nor `restore` will bring it back."""
    record = files.read_object(_record_path())
    keys = [key for key in record.get("keys", ()) if key != "statusLine"]
    files.write(_record_path(), json.dumps({**record, "keys": keys, "statusLine": None}), durable=True)
    files.remove(_script_path())


def restore() -> None:
    """A status line that the user set since is theirs, and stays."""
    settings, record = read(), files.read_object(_record_path())
    if has_status_line():
        settings["statusLine"] = record.get("statusLine")
    _drop_empty_additions(settings, record)
    if record and not settings and not record["existed"]:
        files.remove(path())
    elif os.path.exists(path()) and (record or settings != read()):
        order = dict.fromkeys([*record.get("keys", ()), *settings])
        _write({key: settings[key] for key in order if key in settings}, record)
    files.remove(_record_path(), _script_path())


def _drop_empty_additions(settings: dict[str, Any], record: dict[str, Any]) -> None:
    for key in ("statusLine", *_LEFT_BY_HOST):
        if key in settings and not settings[key] and key not in record.get("keys", ()):
            del settings[key]


def _users_own(line: object) -> Any:
    """What an install under another CAIRN_HOME found there, if the line is that install's."""
    script = jsondata.text_at(line, "command").replace("'\"'\"'", "'").strip("'")
    record = os.path.join(os.path.dirname(script), os.pardir, "hosts", "claude.before.json")
    return files.read_object(record).get("statusLine", line) if script.endswith("/bin/statusline") else line


def _alone() -> str:
    return for_shell(paths.LAUNCHER()) + " statusline"


def _script_path() -> str:
    return paths.STATUS_LINE_SCRIPT()


def _record_path() -> str:
    return paths.SETTINGS_BEFORE(name="claude")


def _write(settings: dict[str, Any], record: dict[str, Any]) -> None:
    style = record if record.get("keys") else {"indent": 2, "newline": "\n", "ending": "\n"}
    text = json.dumps(settings, indent=style["indent"], ensure_ascii=False).replace("\n", style["newline"])
    mode = os.stat(path()).st_mode & 0o777 if os.path.exists(path()) else 0o600
    files.write(path(), text + style["ending"], mode, durable=True)
    os.chmod(path(), mode)
