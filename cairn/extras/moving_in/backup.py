"""Copies the files that are about to change. They may hold keys, so only the user can read the copies."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from pathlib import Path

from cairn.base import paths
from cairn.base.plumbing import files
from cairn.stores.ledger import legacy


class Backup:
    """The copies of one run, with a list that says where each came from."""

    def __init__(self) -> None:
        self._name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        self._lines: list[str] = []
        self.list_path = paths.REPLACED_LIST(name=self._name)

    def keep(self, originals: Iterable[str]) -> None:
        for original in dict.fromkeys(originals):
            if os.path.isfile(original):
                copy = self._next_path(original)
                files.write(copy, Path(original).read_bytes().decode("utf-8", "surrogateescape"), durable=True)
                self._note(original, os.path.basename(copy))
            if os.path.islink(original):
                self._note(original, f"-> {os.readlink(original)}")

    def keep_ledger(self, original: str) -> None:
        """Only 1.4's tables: a copy of our own rows would be out of reach for `forget`."""
        copy = self._next_path(original)
        files.write(copy, "")
        legacy.copy_tables(original, copy)
        self._note(original, os.path.basename(copy))

    def _next_path(self, original: str) -> str:
        return paths.REPLACED_FILE(name=f"{self._name}-{len(self._lines) + 1}-{os.path.basename(original)}")

    def _note(self, original: str, kept_as: str) -> None:
        self._lines.append(f"{original}\t{kept_as}\n")
        files.write(self.list_path, "".join(self._lines), durable=True)
