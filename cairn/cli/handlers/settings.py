"""`config`."""

from __future__ import annotations

import json
import os
from argparse import ArgumentError, Namespace

from cairn import hosts
from cairn.base import config
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.process import streams
from cairn.core.rules import book
from cairn.core.session import outbox
from cairn.core.session.workspace import Workspace
from cairn.extras.condense.writers import endpoints


def configure(options: Namespace) -> None:
    action = options.action or "get"
    key = options.key or ""
    lacks_key = action != "get" and not key
    if lacks_key or (action == "set") != (options.value is not None):
        raise ArgumentError(None, "use: get [KEY], set KEY VALUE, or unset KEY")
    if key.startswith("endpoints."):
        _endpoint(action, key.removeprefix("endpoints.").lower(), options)
    else:
        _setting(action, key, options)


def _setting(action: str, key: str, options: Namespace) -> None:
    workspace = hosts.workspace()
    if key:
        config.setting(key)  # refuses an unknown one
    if action != "get":
        _store(workspace, key, config.parse_setting(key, options.value) if action == "set" else None, options)
        workspace = hosts.workspace()
    settings = workspace.settings
    if not key:
        streams.show("\n".join(f"{name} = {_shown(settings[name])}" for name in config.SETTINGS))
    elif action == "get":
        streams.show(_shown(settings[key]))
    else:
        streams.show(f"{key} = {_shown(settings[key])}")
    if problems := settings.problems if key else settings.all_problems():
        raise CairnError(" ".join(dict.fromkeys(problems)))


def _store(workspace: Workspace, key: str, value: object, options: Namespace) -> None:
    if key == "enabled" and value is False and hosts.is_agents_shell():
        guarded = workspace.ledger.guarded(of_all_projects=not options.project)
        outbox.post(workspace.caller, *book.before_ending(workspace, guarded, options.quote))
    if key == "sync_folder" and options.project:
        raise CairnError(tr("All projects share one sync folder. To leave this one out, set `sync` to false."))
    if key == "sync_folder" and value:
        streams.warn(tr("That folder is not encrypted, and whoever can write to it can set your rules."))
        if os.path.isdir(os.path.expanduser(str(value))):
            streams.warn(tr("Sessions will exchange by themselves. `cairn sync`, in a project, does it now."))
        else:
            streams.warn(tr("The sync folder {path} is missing.", path=value))
    if options.project:
        workspace.project.store_setting(key, value)
    else:
        config.store(key, value)


def _endpoint(action: str, name: str, options: Namespace) -> None:
    stored = endpoints.in_config(hosts.workspace().settings)
    if options.project and action != "get":
        raise CairnError(
            tr(
                "Endpoints are shared by all projects, so nothing was changed. Leave out --project. "
                "To keep this project from using them, run `cairn config set modes account --project`."
            )
        )
    if action == "set":
        endpoints.parse(name, options.value, stored=True)  # refuses a malformed one
    if action != "get":
        stored[name] = options.value
        stored = {each: text for each, text in stored.items() if text}
        config.store("endpoints", stored or None)
    streams.show(_shown(stored.get(name)))


def _shown(value: object) -> str:
    if value is None:
        return "unset"
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join(value)
    return json.dumps(value, separators=(",", ":"))
