"""Checks the JSON form of a brief against the published schema."""

from __future__ import annotations

import os

from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.text import clip
from cairn.base.process import packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Verdict(TypedDict, total=False):
        validation: str  # "valid", "invalid", or "unvalidated" where `jsonschema` is not installed
        problems: list[str]


PATH = os.path.join(os.path.dirname(__file__), "brief.schema.json")
MAX_PROBLEMS = 5


def verdict(document: object) -> Verdict:
    """The result of validation, as it is stored with a brief."""
    found = problems(document)
    if found is None:
        return {"validation": "unvalidated"}
    if found:
        return {"validation": "invalid", "problems": found}
    return {"validation": "valid"}


def problems(document: object) -> list[str] | None:
    """What is wrong, each naming its bucket and item. None where `jsonschema` is not installed."""
    jsonschema = packages.load("jsonschema")
    if jsonschema is None:
        return None
    found = []
    for error in jsonschema.Draft7Validator(files.read_object(PATH)).iter_errors(document):
        place = [tr("item {n}", n=step + 1) if isinstance(step, int) else step for step in error.absolute_path]
        what = tr("the text is empty") if error.validator == "pattern" else clip(error.message, 200)
        found.append(f"{', '.join(place)}: {what}" if place else what)
        if len(found) == MAX_PROBLEMS:
            break
    return found
