"""The notes that a host keeps on a project by itself. Cairn reads them where they lie, and never writes them.

They are a folder of Markdown files, one fact in each, and an index with a link to each on a line.
"""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import clip, decode, digest
from cairn.core.session.host import WITH_MEMORY, Host
from cairn.core.session.workspace import Workspace

INDEX = "MEMORY.md"
_MOST_FILES, _MOST_BYTES, _MOST_LINES = 500, 50_000, 200


@record
class HostNote:
    id: str
    host: str  # its title
    path: str
    title: str
    text: str


def notes(workspace: Workspace) -> list[HostNote]:
    """The index counts as one, with those of its lines that are no links."""
    found = []
    for host, folder in _folders(workspace):
        for name in [name for name in files.names_in(folder) if name.lower().endswith(".md")][:_MOST_FILES]:
            path = os.path.join(folder, name)
            fields, text = _split(_read(path))
            if name == INDEX:
                text = "\n".join(line for line in text.split("\n") if not (_link(line)[1] or line.startswith("#")))
            title = fields.get("description") or fields.get("name") or name[:-3]
            found += [HostNote(_id_of(name), host.title, path, title, text.strip())] if text.strip() else []
    return found


def is_id(name: str) -> bool:
    return len(name) == 8 and name[0] == "m"


def indexes(workspace: Workspace) -> dict[str, list[str]]:
    """By its title, each other host's index as bullets. The calling host gives its agent its own."""
    found = {}
    for host, folder in _folders(workspace, but=workspace.host.name):
        lines = _read(os.path.join(folder, INDEX)).split("\n")[:_MOST_LINES]
        found[host.title] = [_bullet(line) for line in lines if line.strip(" -*")[:1] not in ("", "#")]
    return found


def _folders(workspace: Workspace, but: str = "") -> list[tuple[Host, str]]:
    hosts = [workspace.host_named(name) for name in WITH_MEMORY if name != but]
    return [(host, folder) for host in hosts if (folder := host.memory_folder(workspace.project))]


def _read(path: str) -> str:
    data = files.read_bytes(path, _MOST_BYTES) if os.path.isfile(path) else b""
    if not data:
        return ""
    from cairn.base import secrets

    return secrets.redact(decode(data, "replace").replace("\r\n", "\n"))


def _split(text: str) -> tuple[dict[str, str], str]:
    """The plain fields of its front matter, and the rest."""
    front, has_end, rest = text.lstrip().removeprefix("---\n").partition("\n---")
    if not (text.lstrip().startswith("---\n") and has_end):
        return {}, text
    pairs = (line.partition(":") for line in front.split("\n"))
    return {name.lower(): value.strip().strip("\"'") for name, _, value in pairs}, rest


def _link(line: str) -> tuple[str, str]:
    """The line with only the text of its first link to a note, and that note's file."""
    before, _, rest = line.partition("](")
    target, _, after = rest.partition(")")
    if "[" not in before or not target.lower().endswith(".md"):
        return line, ""
    return "".join(before.rsplit("[", 1)) + after, os.path.basename(target)


def _bullet(line: str) -> str:
    text, name = _link(line)
    return "- " + (f"[{_id_of(name)}] " if name else "") + clip(text.lstrip(" -*"), 200)


def _id_of(name: str) -> str:
    return "m" + digest(name)[-7:]
