"""One piece of 1.4's wiring, and the kinds that are alike in every host."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cairn.i18n import tr
from cairn.support import files

SERVER_SCRIPT = re.compile(r"dist[/\\]+server\.js")
_SKILLS = ("cairn", "cairn-handoff", "cairn-resume", "cairn-help")
_SKILL_WORDS = re.compile(r"decision_log|context_status|7-bucket")


@dataclass(frozen=True)
class Remnant:
    path: str
    what: str
    remove: Callable[[], object] | None  # None where only the user can take it out
    changes: tuple[str, ...] = ()  # the files to back up first
    ledger: str = ""  # where it tells 1.4 to keep its ledger

    def __str__(self) -> str:
        return f"{self.path}: {self.what}"


def read(path: str) -> str:
    """Writing the text back gives the same bytes."""
    return files.read_bytes(path).decode("utf-8", "surrogateescape")


def in_text(path: str, what: str, cut: Callable[[str], str], ledger: str = "") -> Iterator[Remnant]:
    """A remnant, if `cut` finds something to take out of the file."""
    text = read(path)
    if cut(text) == text:
        return
    target = os.path.realpath(path)  # a link into somebody's dotfiles stays a link
    if os.access(target, os.W_OK) and os.access(os.path.dirname(target), os.W_OK):
        yield Remnant(path, what, partial(_rewrite, target, cut), (target,), ledger)
    else:
        yield Remnant(path, what, None, ledger=ledger)


def whole_file(path: str, what: str) -> Remnant:
    if not os.access(os.path.dirname(path), os.W_OK):
        return Remnant(path, what, None)
    return Remnant(path, what, partial(files.remove, path), (path,))


def fenced(path: str, what: str, *, begin: str, end: str, holding: str) -> Iterator[Remnant]:
    """A block between two marker lines. Other tools of this name use the same markers, so its content counts too."""
    inside = rf"(?:(?!{begin}|{end}).)*"
    opening = rf"{begin}(?={inside}(?:{holding}))"
    block = re.compile(rf"(?:^\r?\n)?{opening}{inside}{end}(?:\r?\n)?", re.DOTALL | re.MULTILINE)
    yield from in_text(path, what, partial(block.sub, ""))
    if re.search(opening, block.sub("", read(path)), re.DOTALL):
        yield Remnant(path, tr("a block without its end marker"), None)


def skills(root: str) -> Iterator[Remnant]:
    for name in _SKILLS:
        folder = os.path.join(root, name)
        path = os.path.join(folder, "SKILL.md")
        if not _SKILL_WORDS.search(read(path)):
            continue
        if os.path.islink(folder):
            yield whole_file(folder, tr("skill"))
        elif os.access(folder, os.W_OK):
            yield Remnant(path, tr("skill"), partial(_remove_skill, path), (path,))
        else:
            yield Remnant(path, tr("skill"), None)


def is_old_plugin(folder: str) -> bool:
    manifest = Path(folder, ".claude-plugin", "plugin.json")
    return bool(folder and SERVER_SCRIPT.search(read(str(manifest))))


def _rewrite(path: str, cut: Callable[[str], str]) -> None:
    """Reads the file anew, as an earlier step or a running host may have changed it."""
    mode = os.stat(path).st_mode & 0o777
    files.write(path, cut(read(path)), mode, durable=True)
    os.chmod(path, mode)


def _remove_skill(path: str) -> None:
    folder = os.path.dirname(path)
    files.remove(path)
    files.remove_empty_folders(folder, up_to=folder)
