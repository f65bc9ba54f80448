"""One piece of 1.4's wiring, and the kinds that are alike in every host."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import strings_in

_SERVER_SCRIPT = re.compile(r"dist[/\\]+server\.js")
# A few words from each skill's description, in its two wordings. The tools' names would not do: they are ours too.
_SKILL_WORDS = {
    "cairn": ("7-bucket brief before context degrades", "Use Cairn only on an explicit user request"),
    "cairn-handoff": ("Author a 7-bucket handoff brief", "Save a 7-bucket brief through Cairn"),
    "cairn-resume": ("Re-inject prior state from the Cairn ledger", "Restore Cairn context only when"),
    "cairn-help": ("table of Cairn's trigger phrases", "Explain Cairn commands only when"),
}


class OldLedger(NamedTuple):
    """Where a registration tells 1.4 to keep its ledger."""

    path: str
    is_another_projects: bool = False


@dataclass(frozen=True)
class Remnant:
    path: str
    what: str
    remove: Callable[[], object] | None  # None where only the user can take it out
    changes: tuple[str, ...] = ()  # the files to back up first
    ledgers: Sequence[OldLedger] = ()
    host: str = ""  # empty for the shell's

    def __str__(self) -> str:
        return f"{self.path}: {self.what}"


def in_text(path: str, what: str, cut: Callable[[str], str], ledgers: Sequence[OldLedger] = ()) -> Iterator[Remnant]:
    """A remnant, if `cut` finds something to take out of the file. That is read anew when it is removed."""
    text = files.read_exact(path)
    if cut(text) == text:
        return
    target = os.path.realpath(path)
    if os.access(target, os.W_OK) and os.access(os.path.dirname(target), os.W_OK):
        yield Remnant(path, what, partial(files.rewrite, target, cut), (target,), ledgers)
    else:
        yield Remnant(path, what, None, ledgers=ledgers)


def whole_file(path: str, what: str) -> Remnant:
    if not os.access(os.path.dirname(path), os.W_OK):
        return Remnant(path, what, None)
    return Remnant(path, what, partial(files.remove, path), (path,))


def skills(root: str) -> Iterator[Remnant]:
    for name, wordings in _SKILL_WORDS.items():
        folder = os.path.join(root, name)
        path = os.path.join(folder, "SKILL.md")
        text = files.read_exact(path)
        if not any(words in text for words in wordings):
            continue
        if os.path.islink(folder):
            yield whole_file(folder, tr("skill"))
        elif os.access(folder, os.W_OK) and not is_in_old_checkout(folder):
            yield Remnant(path, tr("skill"), partial(_remove_skill, path), (path,))
        else:
            yield Remnant(path, tr("skill"), None)


def is_old_server(command: str, arguments: Sequence[str]) -> bool:
    """After `npm link` it is plain `cairn`. Our own command is a server only as `cairn mcp`."""
    if any(map(_SERVER_SCRIPT.search, [command, *arguments])):
        return True
    program = PureWindowsPath(command).name  # splits at either kind of slash
    return program in ("cairn", "cairn.cmd") and "mcp" not in arguments


def is_old_plugin(folder: str) -> bool:
    if not folder:
        return False
    manifest = files.read_object(os.path.join(folder, ".claude-plugin", "plugin.json"))
    return manifest.get("name") == "cairn" and any(map(_SERVER_SCRIPT.search, strings_in(manifest)))


def is_in_old_checkout(folder: str) -> bool:
    real = Path(os.path.realpath(folder))
    return any(is_old_plugin(str(each)) for each in (real, *real.parents))


def _remove_skill(path: str) -> None:
    folder = os.path.dirname(path)
    files.remove(path)
    files.remove_empty_folders(folder, up_to=folder)
