"""Checks a call's arguments against the catalogue, and says how to correct them."""

from __future__ import annotations

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cairn.base.plumbing.jsondata import Json

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def checked(value: Any, spec: Json, name: str) -> Any:
    """The value as handlers want it: a null argument counts as absent, and 5.0 as 5."""
    allowed = spec["type"]
    if not isinstance(allowed, list):
        allowed = [allowed]
    if isinstance(value, float) and value.is_integer() and "integer" in allowed:
        value = int(value)
    kind = _TYPES.get(type(value))
    _check_type(kind, allowed, name)
    _check_range(value, spec, name)
    if kind == "array":
        return [checked(item, spec["items"], f"{name}[{number}]") for number, item in enumerate(value)]
    if kind == "object" and "properties" in spec:
        return _fields({key: item for key, item in value.items() if item is not None}, spec, name)
    return well_formed(value) if kind == "string" else value


def _check_type(kind: str | None, allowed: list[str], name: str) -> None:
    is_whole_number = kind == "integer" and allowed[0] == "number"
    if kind not in allowed and not is_whole_number:
        raise CairnError(tr("{name} must be of type {types}.", name=name, types=" | ".join(allowed)))


def _check_range(value: Any, spec: Json, name: str) -> None:
    if "enum" in spec and value not in spec["enum"]:
        raise CairnError(tr("{name} must be one of: {choices}.", name=name, choices=", ".join(spec["enum"])))
    top = spec.get("maximum", 10**12)
    if "minimum" in spec and not spec["minimum"] <= value <= top:
        raise CairnError(tr("{name} must be from {low} to {high}.", name=name, low=spec["minimum"], high=top))


def _fields(given: Json, spec: Json, name: str) -> Json:
    known = spec["properties"]
    for key in spec.get("required", ()):
        if key not in given:
            raise CairnError(tr("{name} needs {key}.", name=name, key=key))
    for key in given:
        if key not in known:
            raise CairnError(
                tr("{name} has no {key!r}. It takes: {keys}.", name=name, key=key[:50], keys=", ".join(known))
            )
    return {key: checked(item, known[key], f"{name}.{key}") for key, item in given.items()}
