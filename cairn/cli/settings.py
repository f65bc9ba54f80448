"""`config`."""

from __future__ import annotations

from argparse import Namespace

from cairn import config, hosts
from cairn.cli.dispatch import parser_of
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.support import fastjson, streams


def configure(options: Namespace) -> None:
    action, key = options.action or "get", options.key
    if (action != "get" and not key) or (action == "set") != (options.value is not None):
        parser_of("config").error("use: get [KEY], set KEY VALUE, or unset KEY")
    workspace = hosts.workspace()
    if key and key.startswith("endpoints."):
        if options.project and action != "get":
            raise CairnError(
                tr(
                    "Endpoints are shared by all projects, so nothing was changed. Leave out --project. "
                    "To keep this project from using them, run `cairn config set modes account --project`."
                )
            )
        return _endpoint(workspace.settings, action, key.partition(".")[2].lower(), options.value)
    if key:
        config.setting(key)
    if action != "get":
        value = config.parse_setting(key, options.value) if action == "set" else None
        (workspace.project.store_setting if options.project else config.store)(key, value)
        workspace = hosts.workspace()
    values = {name: _shown(workspace.settings[name]) for name in ([key] if key else config.SETTINGS)}
    bare = action == "get" and key
    streams.show(values[key] if bare else "\n".join(f"{name} = {value}" for name, value in values.items()))
    if workspace.settings.problems:
        raise CairnError(" ".join(dict.fromkeys(workspace.settings.problems)))


def _endpoint(settings: config.Settings, action: str, name: str, value: str | None) -> None:
    from cairn.writers import endpoints

    stored = endpoints.in_config(settings)
    if value is not None:
        endpoints.parse(name, value, True)
    if action != "get":
        stored = {each: text for each, text in {**stored, name: value}.items() if text}
        config.store("endpoints", stored or None)
    streams.show(_shown(stored.get(name)))


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ",".join(value)
    return value if isinstance(value, str) else "unset" if value is None else fastjson.dumps(value)
