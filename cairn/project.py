"""Which project a folder belongs to. Git's files are read directly: hooks start no subprocess."""

from __future__ import annotations

import os

from cairn import config
from cairn.support import fastjson, files
from cairn.support.text import digest, well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


class Project:
    """`key` is git's common directory, or the folder itself without git. `worktree` is the checkout in use."""

    def __init__(self, key: str, worktree: str, git_dir: str = "") -> None:
        self.key, self.worktree, self.git_dir = key, worktree, git_dir
        self._record = files.read_object(_record_path(key))
        # The first id comes from the path, so processes that race to register a project agree on it.
        self.id = fastjson.text_at(self._record, "id") or digest(key)

    @property
    def settings(self) -> Json:
        found = self._record.get("settings")
        return found if isinstance(found, dict) else {}

    @property
    def main_worktree(self) -> str:
        return os.path.dirname(self.key) if os.path.basename(self.key) == ".git" else self.worktree

    @property
    def is_home(self) -> bool:
        """Sessions in the home folder, or in `/`, have no common subject."""
        return _is_top(self.worktree)

    @property
    def branch(self) -> str:
        if not self.git_dir:
            return ""
        for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            _, found, branch = _first_line(os.path.join(self.git_dir, name)).partition("refs/heads/")
            if found:
                return well_formed(branch)
        return "HEAD"

    def includes(self, folder: str) -> bool:
        """Whether a session that started in `folder` was one of this project's."""
        return os.path.isabs(folder) and "\0" not in folder and of_session(folder).key == self.key

    def register(self) -> None:
        if "key" not in self._record:
            self._update()

    def store_setting(self, key: str, value: object) -> None:
        """None removes the setting."""
        self._update(settings={k: v for k, v in {**self.settings, key: value}.items() if v is not None})

    def adopt(self, old: Project) -> None:
        """Takes over the id, and so the data, of a project that has moved here."""
        self._update(id=old.id, settings={**old.settings, **self.settings})
        # Whatever is created at the old path later is another project.
        files.write(_record_path(old.key), fastjson.dumps({"id": os.urandom(8).hex()}), durable=True)

    def unregister(self) -> None:
        """Only the id and the settings stay: erasing a project must not switch Cairn back on in it."""
        kept = {"id": self.id, "settings": self.settings}
        files.write(_record_path(self.key), fastjson.dumps(kept), durable=True)

    def _update(self, **changes: object) -> None:
        path = _record_path(self.key)
        with files.Lock(config.home_path("config.lock")):
            self._record = {"id": self.id, **files.read_object(path), "key": self.key, "root": self.main_worktree}
            self._record.update(changes)
            files.write(path, fastjson.dumps(self._record), durable=True)
        self.id = self._record["id"]


def of_session(folder: str) -> Project:
    """The project of a session that started in `folder`."""
    folder = os.path.realpath(folder)
    return _repository(folder) or Project(folder, folder)


def of_command(folder: str) -> Project:
    """Like `of_session`, but without git a known project further up counts."""
    folder = os.path.realpath(folder)
    if found := _repository(folder):
        return found
    for parent in _upwards(folder):
        has_memory = os.path.isfile(os.path.join(parent, ".cairn", "events.jsonl"))
        if has_memory or "key" in files.read_object(_record_path(parent)):
            return Project(parent, parent)
    return Project(folder, folder)


def registered() -> list[Project]:
    folder = config.home_path("projects")
    records = [files.read_object(os.path.join(folder, n)) for n in files.names_in(folder) if n.endswith(".json")]
    return [Project(record["key"], record["root"]) for record in records if "key" in record]


def _record_path(key: str) -> str:
    return config.home_path("projects", digest(key) + ".json")


def _is_top(folder: str) -> bool:
    return folder in (os.path.dirname(folder), os.path.realpath(config.user_home()))


def _upwards(folder: str) -> list[str]:
    """A dotfiles repository in the home folder must not swallow every folder below it."""
    home, found = os.path.realpath(config.user_home()), [folder]
    while folder != home and (folder := os.path.dirname(folder)) not in (home, os.path.dirname(folder)):
        found.append(folder)
    return found


def _first_line(path: str) -> str:
    return os.fsdecode(files.read_bytes(path, 4096).partition(b"\n")[0].strip())


def _repository(folder: str) -> Project | None:
    for worktree in _upwards(folder):
        git_dir = os.path.join(worktree, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.join(worktree, _first_line(git_dir).partition("gitdir:")[2].strip())
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            common = os.path.join(git_dir, _first_line(os.path.join(git_dir, "commondir")))
            return Project(os.path.realpath(common), worktree, git_dir)
    return None
