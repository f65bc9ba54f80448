"""The little that Cairn reads in Codex's configuration."""

from __future__ import annotations

import os
import sys

from cairn.base import errors, paths, project
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.jsondata import dig, text_at
from cairn.base.plumbing.text import decode
from cairn.base.process import packages
from cairn.core.session.state import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_LIMIT = "model_auto_compact_token_limit"


def folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.join(paths.user_home(), ".codex")


def path() -> str:
    return os.path.join(folder(), "config.toml")


def model() -> str:
    """The user's default, or nothing if that cannot be read."""
    try:
        return text_at(_user_settings(), "model")
    except CairnError:
        return ""


def compaction_limit(started_in: str, profile: str) -> int | None:
    """A lowered limit does not show in the rollout, and the nudge must come before it."""
    if not _mention_limit(_paths(started_in, profile)):
        return None
    user = _user_settings()
    layers = [_read(_project_path(parent)) for parent in _project_folders(started_in) if _is_trusted(parent, user)]
    if profile:
        layers.append(_read(_profile_path(profile)))
        layers.append(dig(user, "profiles", profile))
    for layer in [*layers, user]:
        limit = dig(layer, _LIMIT)
        if type(limit) is int and limit > 0:
            return limit
    return None


def cached_limit(session: str, started_in: str, profile: str) -> int | None:
    """For hooks: importing a TOML parser takes longer than a whole idle hook, so it runs only after a change."""
    layers = _paths(started_in, profile)
    if not _mention_limit(layers):
        return None
    watched = [*layers, packages.runtime_folder()]  # `cairn install` may bring the parser later
    stamp = repr([(name, files.modified(name), files.size_of(name)) for name in watched])
    cache_path = path_of(session, paths.SESSION_LIMIT)
    cache = files.read_object(cache_path)
    if cache.get("stamp") != stamp:
        cache = {"stamp": stamp}
        try:
            cache["limit"] = compaction_limit(started_in, profile)
        except CairnError as error:
            errors.log("codex", error)
        errors.attempt("codex", lambda: files.write(cache_path, jsondata.dumps(cache)))
    return cache.get("limit")


def _paths(started_in: str, profile: str) -> list[str]:
    layers = [path(), *map(_project_path, _project_folders(started_in))]
    if profile:
        layers.append(_profile_path(profile))
    return layers


def _mention_limit(layers: list[str]) -> bool:
    return any(_LIMIT in decode(files.read_bytes(name), "replace") for name in layers)


def _profile_path(profile: str) -> str:
    return os.path.join(folder(), profile + ".config.toml")


def _project_path(parent: str) -> str:
    return os.path.join(parent, ".codex", "config.toml")


def _project_folders(started_in: str) -> list[str]:
    """From the session's folder up to the root of its checkout. The nearer one's settings win."""
    if not files.is_absolute(started_in):
        return []
    folders = [os.path.realpath(started_in)]
    here = project.of_session(started_in)
    while here.git_dir and folders[-1] != here.worktree:
        folders.append(os.path.dirname(folders[-1]))
    return folders


def _is_trusted(parent: str, user: Json) -> bool:
    """Codex reads a project's settings only once the user trusts it."""
    listed = user.get("projects")
    if not isinstance(listed, dict):
        return False
    levels = {os.path.realpath(name): text_at(entry, "trust_level") for name, entry in listed.items()}
    here = project.of_session(parent)
    for candidate in (parent, here.worktree, here.main_worktree):
        if levels.get(candidate):
            return levels[candidate] == "trusted"
    return False


def _user_settings() -> Json:
    """Older versions of Codex choose a profile in this file, and keep it there as a table."""
    settings = _read(path())
    chosen = dig(settings, "profiles", text_at(settings, "profile"))
    if isinstance(chosen, dict):
        settings.update(chosen)
    return settings


def _read(name: str) -> Json:
    data = files.read_bytes(name)
    if not data:
        return {}
    if sys.version_info >= (3, 11):
        import tomllib as parser
    else:
        parser = packages.load("tomli")
        if parser is None:
            raise CairnError(tr("Reading {path} needs the package tomli. Run `cairn install`.", path=name))
    try:
        settings: Json = parser.loads(decode(data))
    except ValueError as error:
        raise CairnError(tr("{path} is not valid TOML ({error}). Correct it.", path=name, error=error)) from None
    return settings
