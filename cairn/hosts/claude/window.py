"""The window that Claude Code compacts a session at."""

from __future__ import annotations

import os

from cairn.base import config, models, paths, project
from cairn.base.errors import CairnError
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import dig
from cairn.core.session.state import Session, path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_SMALLEST_CAP = 100_000
_STANDARD_SIZE = 200_000
_LARGE_MODEL_CAP = 400_000


def of_session(session: str, model: str, used: int) -> int | None:
    """The status line is told the window. Without one, it follows from the model's size and the host's settings."""
    shown = files.read_object(path_of(session, paths.SESSION_WINDOW))
    if shown and _is_same(model, shown["model"]):
        return int(shown["window"])
    known = Session(session)
    model, size = _model_and_size(model, known)
    if not size:
        return None
    window = min(size, _cap(model, known.started_in or known.folder) or size)
    if used > window:  # it was raised in a way that leaves no trace, such as --autocompact
        return None
    return window


def _model_and_size(model: str, known: Session) -> tuple[str, int | None]:
    """What a hook was told of this model comes before Cairn's own table."""
    size = models.profile(model).window
    if known.model_size and (not size or _is_same(model, known.model)):
        told = known.model or model  # unlike the transcript's, this name keeps its [1m]
        return told, known.model_size
    if size and os.environ.get("CLAUDE_CODE_DISABLE_1M_CONTEXT") == "1":
        size = min(size, _STANDARD_SIZE)
    return model, size


def _is_same(replied: str, told: str) -> bool:
    """Either name may be missing, as before the first reply."""
    return not replied or not told or models.base_name(replied) == models.base_name(told)


def _cap(model: str, started_in: str) -> int | None:
    chosen = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
    if chosen.isdecimal():
        return max(int(chosen), _SMALLEST_CAP)
    layers = settings_in(started_in)
    if _is_switched_off(layers):
        return None
    for layer in layers:
        for value in (_for_model(layer, model), layer.get("autoCompactWindow")):
            if value == "auto":
                return _default_cap(model)
            if isinstance(value, int) and value >= _SMALLEST_CAP:  # the host ignores any other value
                return value
    return _default_cap(model)


def _default_cap(model: str) -> int | None:
    """The host caps only those of its own models that are large without `[1m]`."""
    if "claude" not in model:
        return None
    native_size = models.profile(models.base_name(model)).window or 0
    if "[1m]" in model and native_size <= _STANDARD_SIZE:
        return None
    return _LARGE_MODEL_CAP


def _is_switched_off(layers: list[Json]) -> bool:
    if os.environ.get("DISABLE_AUTO_COMPACT") in ("1", "true"):
        return True
    for layer in layers:
        if "autoCompactEnabled" in layer:
            return layer["autoCompactEnabled"] is False
    return False


def _for_model(layer: Json, model: str) -> object:
    by_model = layer.get("modelSettings")
    if isinstance(by_model, dict):
        for name, settings in by_model.items():
            if models.base_name(name) == models.base_name(model):
                return dig(settings, "autoCompactWindow")
    return None


def settings_in(started_in: str) -> list[Json]:
    """The strongest first. The main checkout's local settings also hold in its subfolders and other worktrees."""
    layers = []
    if started_in:
        here = project.of_session(started_in)
        if here.git_dir:
            layers.append(os.path.join(here.main_worktree, ".claude", "settings.local.json"))
        layers.append(os.path.join(started_in, ".claude", "settings.local.json"))
        layers.append(os.path.join(started_in, ".claude", "settings.json"))
    layers.append(os.path.join(config_folder(), "settings.json"))
    return [_read(path) for path in layers]


def config_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(paths.user_home(), ".claude")


def _read(path: str) -> Json:
    try:
        return config.read_file(path)
    except CairnError:  # the host passes over a broken file too
        return {}
