"""What a repository's own files say of it: where it is, which copy it is, and where it was cloned from."""

from __future__ import annotations

import os

from cairn.base import paths
from cairn.base.plumbing import files
from cairn.base.plumbing.text import digest, well_formed

MARK_FILE = "cairn-id"
LOCAL = "local:"  # begins the name of a repository that has no address on a network
_SECOND_ADDRESSES = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


def upwards(folder: str) -> list[str]:
    """The folder and those above it. A dotfiles repository in the home folder must not swallow all below it."""
    home = os.path.realpath(paths.user_home())
    found = [folder]
    while folder != home:
        parent = os.path.dirname(folder)
        if parent in (home, os.path.dirname(parent)):  # the second is true of `/`
            break
        found.append(parent)
        folder = parent
    return found


def checkout_of(folder: str) -> tuple[str, str, str] | None:
    """Git's common directory, the worktree and the worktree's own git directory."""
    for worktree in upwards(folder):
        if git_dir := _git_dir_in(worktree):
            return _common(git_dir), worktree, git_dir
    return None


def is_repository(folder: str) -> bool:
    """Whether the folder is itself a common directory."""
    return os.path.isfile(os.path.join(folder, "HEAD")) and os.path.isdir(os.path.join(folder, "objects"))


def mark(common: str) -> str:
    """Tells this clone from any other, wherever it is moved. Until it is written down, git's oldest file serves."""
    if written := files.first_line(os.path.join(common, MARK_FILE)):
        return well_formed(written)
    for oldest in ("description", "objects/info"):
        if os.path.exists(path := os.path.join(common, oldest)):
            status = os.stat(path)
            return digest(f"{status.st_ino} {status.st_mtime_ns}")
    return digest(common)


def write_mark(common: str, value: str) -> None:
    path = os.path.join(common, MARK_FILE)
    try:
        if is_repository(common) and files.first_line(path) != value:
            files.write(path, value + "\n", 0o644)
    except OSError:
        pass  # a read-only repository is known by its oldest file


def created(common: str) -> float:
    return files.modified(os.path.join(common, "description"))


def source_name(common: str, own_mark: str) -> str:
    """The name that all clones of one repository share. Nothing if it cannot be told just now.

    A clone of a folder has that folder's name, and a repository without a remote is named after its mark.
    """
    marks = {common: own_mark}
    while entries := _config(os.path.join(common, "config")):
        url = _origin(entries)
        if not url:
            return LOCAL + marks[common]
        if name := normalised(url):
            return name
        base = os.path.dirname(common) if os.path.basename(common) == ".git" else common
        folder = os.path.join(base, os.path.expanduser(url.removeprefix("file://")))
        common = _common(_git_dir_in(folder) or (folder if is_repository(folder) else folder + ".git"))
        if common in marks:  # each is the other's remote
            return LOCAL + min(
                [*marks.values()][[*marks].index(common) :]
            )  # not that of a clone which only leads there
        marks[common] = mark(common)
    return ""


def normalised(url: str) -> str:
    """As in `github.com/acme/app`: no scheme, user, password, port or query. Nothing for a folder."""
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme:
        host, _, path = rest.rpartition("@")[2].partition("/")
        host = host.partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    else:
        before, is_scp, _ = url.partition(":")
        if not is_scp or "/" in before or os.path.splitdrive(url)[0]:
            return ""
        host, _, path = url.rpartition("@")[2].partition(":")
    if scheme == "file":
        return ""
    host = host.lower().lstrip("[")
    path = path.partition("?")[0].partition("#")[0].lower().strip("/").removesuffix(".git").rstrip("/")
    return well_formed(f"{_SECOND_ADDRESSES.get(host, host)}/{path}")


def submodule_checkout(common: str) -> str:
    """From `core.worktree`, which git moves to the second file once a sparse checkout is set up."""
    for name in ("config", "config.worktree"):
        if value := _config(os.path.join(common, name)).get(("core", "", "worktree")):
            checkout = os.path.realpath(os.path.join(common, value))
            return checkout if os.path.isdir(checkout) else ""
    return ""


def _origin(entries: dict[tuple[str, str, str], str]) -> str:
    """The URL of `origin`, or else of the first remote that a branch follows."""
    followed = (value for (section, _, key), value in entries.items() if (section, key) == ("branch", "remote"))
    return next(filter(None, (entries.get(("remote", name, "url")) for name in ("origin", *followed))), "")


def _config(path: str) -> dict[tuple[str, str, str], str]:
    """The first value of each section, subsection and key."""
    entries: dict[tuple[str, str, str], str] = {}
    section = subsection = ""
    for line in map(str.strip, os.fsdecode(files.read_bytes(path)).split("\n")):
        if line.startswith("["):
            section, _, subsection = line[1:].partition("]")[0].partition(" ")
        elif "=" in line:
            key, _, value = map(str.strip, line.partition("="))
            value = value[1:].partition('"')[0] if value.startswith('"') else value.split("#")[0].split(";")[0].strip()
            name = (section.lower(), subsection.strip('" '), key.lower())
            entries.setdefault(name, value.replace("\\\\", "\\").replace("\0", ""))
    return entries


def _git_dir_in(worktree: str) -> str:
    git_dir = os.path.join(worktree, ".git")
    if os.path.isfile(git_dir):
        git_dir = os.path.join(worktree, files.first_line(git_dir).partition("gitdir:")[2].strip())
    return git_dir if os.path.isfile(os.path.join(git_dir, "HEAD")) else ""


def _common(git_dir: str) -> str:
    return os.path.realpath(os.path.join(git_dir, files.first_line(os.path.join(git_dir, "commondir"))))
