"""Deletes what Cairn made under CAIRN_HOME, and nothing else."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from cairn.base import config, paths
from cairn.base.errors import CairnError
from cairn.base.plumbing import files
from cairn.stores.ledger import erasure


def remove_program() -> None:
    _remove_places([place for place in paths.PLACES if place.role == paths.PROGRAM])
    remove_bytecode()
    if paths.is_plugin_copy(paths.plugin_copy()):
        shutil.rmtree(paths.plugin_copy())
    for packages in Path(paths.runtime()).glob("*-3*/jsonschema"):
        shutil.rmtree(packages.parent)
    files.remove_empty_folders(paths.runtime(), up_to=paths.home())


def remove_data() -> None:
    erasure.erase_file(paths.ledger())
    _remove_places([place for place in paths.PLACES if place.role != paths.PROGRAM and place is not paths.CONFIG])
    if _holds_only_settings():
        _remove_places([paths.CONFIG])


def remove_bytecode() -> None:
    sys.dont_write_bytecode = True  # or the next import would begin the cache again
    for path in list(Path(paths.bytecode()).rglob(paths.BYTECODE)):
        files.remove(str(path))
        files.remove_empty_folders(str(path.parent), up_to=paths.home())


def _remove_places(places: list[paths.Place]) -> None:
    for place in places:
        for path in place.with_leftovers():
            files.remove(path)
            files.remove_empty_folders(os.path.dirname(path), up_to=paths.home())
        top = place.template.split("/")[0]
        if top != place.template:  # its files may have gone earlier
            for folder in [*Path(paths.home(), top).glob("[0-9a-f]" * 16), Path(paths.home(), top)]:
                files.remove_empty_folders(str(folder), up_to=paths.home())


def _holds_only_settings() -> bool:
    try:
        return config.read_file(paths.CONFIG()).keys() <= {*config.SETTINGS, "endpoints"}
    except CairnError:
        return False
