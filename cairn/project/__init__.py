"""Which project a folder belongs to. Git's files are read directly: hooks start no subprocess."""

from __future__ import annotations

import os

from cairn import config, paths
from cairn.support import fastjson, files
from cairn.support.text import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json


class Project:
    """`key` is git's common directory, or the folder itself without git.

    `worktree` is the checkout in use. Without git it is the folder that has the memory, which may be above `key`.
    """

    def __init__(self, key: str, worktree: str, git_dir: str = "") -> None:
        self.key = key
        self.worktree = worktree
        self.git_dir = git_dir
        self._record = files.read_object(_record_path(key))
        self._branch_names: dict[str, float] | None = None
        self.reached_from = ""  # a subfolder in which a command found this project, but a session would not yet
        # The first id comes from the path, so processes that race to register a project agree on it.
        self.id = fastjson.text_at(self._record, "id") or digest(key)

    @property
    def settings(self) -> Json:
        if not self._record:
            damaged = files.read_bytes(_record_path(self.key))
            if damaged:
                return config.unreadable_settings(damaged)
        found = self._record.get("settings")
        return found if isinstance(found, dict) else {}

    @property
    def record_path(self) -> str:
        """The file that has its settings."""
        return _record_path(self.key)

    @property
    def folder(self) -> str:
        """A folder in which this project is found again."""
        return self.worktree if self.git_dir else self.key

    @property
    def main_worktree(self) -> str:
        return self._main_checkout() or self.worktree

    @property
    def lasting_folder(self) -> str:
        """One that outlives `git worktree remove`: the main checkout, or else git's own directory."""
        return self._main_checkout() or self.key

    @property
    def private_root(self) -> str:
        """Where a `.cairn` folder that git does not track belongs."""
        return self.lasting_folder if self.git_dir else self.worktree

    def stray_roots(self) -> list[str]:
        """The checkouts of a repository that has no main one. Earlier versions kept private memory in them."""
        if not self.git_dir or self._main_checkout():
            return []
        roots = [self.worktree, fastjson.text_at(self._record, "root")]
        linked = os.path.join(self.key, "worktrees")
        for name in files.names_in(linked):
            git_file = os.path.join(linked, name, files.first_line(os.path.join(linked, name, "gitdir")))
            roots.append(os.path.realpath(os.path.dirname(git_file)))
        with_memory = [root for root in dict.fromkeys(roots) if root != self.key and _has_memory(root)]
        return [root for root in with_memory if self.includes(root)]

    @property
    def is_home(self) -> bool:
        """Sessions in the home folder, or in `/`, have no common subject."""
        return _is_top(self.worktree)

    @property
    def branch(self) -> str:
        """What work is recorded under: `HEAD` when detached, and nothing without git."""
        from cairn.project import branches

        return branches.current(self.git_dir) if self.git_dir else ""

    def branch_names(self) -> dict[str, float]:
        """The names under which this branch's work was recorded, each with the moment until which it counts."""
        from cairn.project import branches

        if self._branch_names is None:
            self._branch_names = branches.names(self.git_dir, self.key) if self.git_dir else {"": float("inf")}
        return self._branch_names

    def is_this_branch(self, name: str, moment: float) -> bool:
        """Whether what was recorded on branch `name` at that moment belongs to the branch in use."""
        return moment <= self.branch_names().get(name, -1.0)

    def deleted_branches(self, names: set[str]) -> set[str]:
        """Those of the names, under which work was recorded, that no branch has any more."""
        from cairn.project import branches, refs

        others = names - {"", branches.DETACHED, self.branch}
        return refs.missing_branches(self.key, others) if self.git_dir and others else set()

    def includes(self, folder: str) -> bool:
        """Whether a session that started in `folder` was one of this project's."""
        return files.is_absolute(folder) and of_session(folder).key == self.key

    def register(self) -> None:
        if "key" not in self._record:
            self._update()
        if self.reached_from:  # so that a session there finds what the command stores
            path = _record_path(self.reached_from)
            files.write(path, fastjson.dumps({**files.read_object(path), "joined": True}), durable=True)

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

    def _main_checkout(self) -> str:
        """Nothing for a bare repository, nor after `--separate-git-dir`, where git does not note it."""
        if os.path.basename(self.key) == ".git":
            return os.path.dirname(self.key)
        if not self.git_dir:
            return self.key
        return _submodule_checkout(self.key)

    def _update(self, **changes: object) -> None:
        path = _record_path(self.key)
        with files.Lock(paths.SETTINGS_LOCK()):
            stored = files.read_object(path) or {"settings": self.settings}
            self._record = {"id": self.id, **stored, "key": self.key, "root": self.main_worktree}
            self._record.update(changes)
            files.write(path, fastjson.dumps(self._record), durable=True)
        self.id = self._record["id"]


def of_session(folder: str) -> Project:
    """The project of a session that started in `folder`.

    Without git, the nearest `.cairn` folder above it counts. That Cairn merely knows a folder above it does not:
    one session in ~/Desktop must not make one project of everything there.
    """
    folder = os.path.realpath(folder)
    if found := _repository(folder) or _with_memory(folder):
        return found
    if files.read_object(_record_path(folder)).get("joined"):
        folder = _nearest_known(_upwards(folder)) or folder
    return Project(folder, folder)


def of_command(folder: str) -> Project:
    """Like `of_session`. But a command may run anywhere below where its session started, so a known folder counts."""
    found = of_session(folder)
    if found.git_dir or _has_memory(found.worktree):
        return found
    known = _nearest_known(_upwards(found.key))
    if not known or known == found.key:
        return found
    above = Project(known, known)
    above.reached_from = found.key
    return above


def registered() -> list[Project]:
    records = [files.read_object(path) for path in paths.PROJECT.existing()]
    return [Project(record["key"], record["root"]) for record in records if "key" in record]


def _record_path(key: str) -> str:
    return paths.PROJECT(key=digest(key))


def _is_top(folder: str) -> bool:
    return folder in (os.path.dirname(folder), os.path.realpath(paths.user_home()))


def _upwards(folder: str) -> list[str]:
    """A dotfiles repository in the home folder must not swallow every folder below it."""
    home = os.path.realpath(paths.user_home())
    found = [folder]
    while folder != home:
        parent = os.path.dirname(folder)
        if parent in (home, os.path.dirname(parent)):  # the second is true of `/`
            break
        found.append(parent)
        folder = parent
    return found


def _has_memory(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, ".cairn", "events.jsonl"))


def _with_memory(folder: str) -> Project | None:
    """A subfolder that was a project before keeps its own briefs, history and settings, and shares the memory."""
    passed: list[str] = []
    for parent in _upwards(folder):
        if _has_memory(parent):
            return Project(_nearest_known(passed) or parent, parent)
        passed.append(parent)
    return None


def _nearest_known(folders: list[str]) -> str:
    for folder in folders:
        record = files.read_object(_record_path(folder))
        if "key" in record or record.get("settings"):
            return folder
    return ""


def _submodule_checkout(common_dir: str) -> str:
    """From `core.worktree`, which git moves to the second file once a sparse checkout is set up."""
    for name in ("config", "config.worktree"):
        for line in os.fsdecode(files.read_bytes(os.path.join(common_dir, name))).split("\n"):
            key, _, value = line.partition("=")
            if key.strip() == "worktree":
                checkout = os.path.realpath(os.path.join(common_dir, value.strip().strip('"')))
                return checkout if os.path.isdir(checkout) else ""
    return ""


def _repository(folder: str) -> Project | None:
    for worktree in _upwards(folder):
        git_dir = os.path.join(worktree, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.join(worktree, files.first_line(git_dir).partition("gitdir:")[2].strip())
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            common = os.path.join(git_dir, files.first_line(os.path.join(git_dir, "commondir")))
            return Project(os.path.realpath(common), worktree, git_dir)
    return None
