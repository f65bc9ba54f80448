"""Which project a folder belongs to. Git's files are read directly, since starting git would slow every hook."""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.project import git, records
from cairn.base.project.clone import Clone, repository_around, tenant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_CONVERSION_SECONDS = 1.0  # for one process; the next goes on


class Project:
    """`key` is git's common directory, or the folder itself without git.

    `worktree` is the checkout in use. Without git it is the folder that has the memory, which may be above `key`.
    Clones of one remote have different keys and the same `id`.
    """

    def __init__(self, key: str, worktree: str, git_dir: str = "", known_id: str = "") -> None:
        self.key = key
        self.worktree = worktree
        self.git_dir = git_dir
        self._branch_names: dict[str, float] | None = None
        self.reached_from = ""  # a subfolder in which a command found this project, but a session would not yet
        self.clone = None if known_id else Clone(key, self.folder)  # None if it was not found through a folder
        self.id = self.clone.id if self.clone else known_id

    @property
    def settings(self) -> Json:
        old = records.settings_in(self.clone.old_record) if self.clone and self.clone.old_record else {}
        return {**old, **records.settings_in(self.record_path)}

    @property
    def record_path(self) -> str:
        """The file that has its settings."""
        return paths.PROJECT(key=self.id)

    @property
    def remote(self) -> str:
        """Its name on any machine, as in `github.com/acme/app`. Nothing if it has no remote on a network."""
        name = self.clone.source if self.clone else jsondata.text_at(records.of_project(self.id), "remote")
        return "" if name.startswith(git.LOCAL) else name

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
        roots = [self.worktree, jsondata.text_at(records.of_project(self.id), "root")]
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
        from cairn.base.project import branches

        return branches.current(self.git_dir) if self.git_dir else ""

    def branch_names(self) -> dict[str, float]:
        """The names under which this branch's work was recorded, each with the moment until which it counts."""
        from cairn.base.project import branches

        if self._branch_names is None:
            self._branch_names = branches.names(self.git_dir, self.key) if self.git_dir else {"": float("inf")}
        return self._branch_names

    def is_this_branch(self, name: str, moment: float) -> bool:
        """Whether what was recorded on branch `name` at that moment belongs to the branch in use."""
        return moment <= self.branch_names().get(name, -1.0)

    def deleted_branches(self, names: set[str]) -> set[str]:
        """Those of the names, under which work was recorded, that no branch has any more."""
        from cairn.base.project import branches, refs

        others = names - {"", branches.DETACHED, self.branch}
        return refs.missing_branches(self.key, others) if self.git_dir and others else set()

    def includes(self, folder: str, transcript: str = "") -> bool:
        """Whether a session in `folder` is one of this project's. Give its transcript if it may be a past one."""
        return files.is_absolute(folder) and owner_of(folder, files.modified(transcript), transcript)[0] == self.id

    def register(self) -> None:
        self._update()
        if self.reached_from:  # so that a session there finds what the command stores
            records.store_link(records.SUBFOLDER, self.reached_from, {"joined": True})

    def store_setting(self, key: str, value: object) -> None:
        """None removes the setting."""
        self._update(**{key: value})

    def unregister(self) -> None:
        """The id and the settings stay: erasing a project must not switch Cairn back on in it."""
        with records.lock():
            records.update(self.id, key=None, root=None, remote=None)

    def _main_checkout(self) -> str:
        """Nothing for a bare repository, nor after `--separate-git-dir`, where git does not note it."""
        if os.path.basename(self.key) == ".git":
            return os.path.dirname(self.key)
        if not self.git_dir:
            return self.key
        return git.submodule_checkout(self.key)

    def _update(self, **changes: object) -> None:
        if self.clone:
            self.clone.note()
            git.write_mark(self.key, self.clone.mark)
        with records.lock():
            settings = {key: value for key, value in {**self.settings, **changes}.items() if value is not None}
            place = {"key": self.key, "root": self.main_worktree, "remote": self.remote}
            keeps_place = not self.clone and "key" in records.of_project(self.id)  # its own folder may be gone
            records.update(self.id, settings=settings, **({} if keeps_place else place))


def of_session(folder: str) -> Project:
    """The project of a session that started in `folder`.

    Without git, the nearest `.cairn` folder above it counts. That Cairn merely knows a folder above it does not:
    one session in ~/Desktop must not make one project of everything there.
    """
    _convert_old_records()
    folder = os.path.realpath(folder)
    if checkout := git.checkout_of(folder):
        return _in_repository(folder, *checkout)
    if with_memory := _with_memory(folder):
        return with_memory
    for gone in git.upwards(folder):
        if os.path.isdir(gone):
            break
        if (last := tenant(gone)).get("git"):  # it was moved or removed, perhaps under a running session
            return Project(gone, gone, known_id=records.current_id(last["id"]))
    if _is_joined(folder):
        folder = _nearest_known(git.upwards(folder)) or folder
    return Project(folder, folder)


def owner_of(folder: str, moment: float, transcript: str = "") -> tuple[str, str]:
    """The project's id and the clone's mark at a moment when another repository may have had that path. 0 is now."""
    now = of_session(folder)
    then = tenant(now.folder, moment, transcript) if moment else {}
    if then and not (now.clone and (now.clone.mark == then["mark"] or now.clone.was_here(moment))):
        return records.current_id(then["id"]), then["mark"]
    return now.id, now.clone.mark if now.clone else ""


def of_command(folder: str) -> Project:
    """Like `of_session`. But a command may run anywhere below where its session started, so a known folder counts."""
    found = of_session(folder)
    if found.git_dir or _has_memory(found.worktree):
        return found
    known = _nearest_known(git.upwards(found.key))
    if not known or known == found.key:
        return found
    above = Project(known, known)
    above.reached_from = found.key
    return above


def registered() -> list[Project]:
    _convert_old_records()
    found = map(files.read_object, paths.PROJECT.existing())
    current = [each for each in found if "key" in each and "joined_to" not in each]
    return [Project(each["key"], each["root"], known_id=each["id"]) for each in current]


def _convert_old_records() -> None:
    """All of them, once, so that a new clone finds the data of an old one in which nobody has worked since."""
    if os.path.exists(paths.PROJECTS_CONVERTED()) or not os.path.isdir(os.path.dirname(paths.PROJECTS_CONVERTED())):
        return
    from cairn.base.project import conversion

    deadline = time.monotonic() + _CONVERSION_SECONDS
    try:
        for old in conversion.waiting():
            if time.monotonic() > deadline:
                return
            key, root = old["key"], old["root"]
            if git.is_repository(key):
                Clone(key, root).note()
            elif os.path.isdir(key):
                Clone(key, key).note()
            else:  # gone, or not mounted just now; the old record waits for its return
                with records.lock():
                    conversion.take_settings(conversion.path_of(key), old["id"])
        files.write(paths.PROJECTS_CONVERTED(), "")
    except OSError:
        pass  # in a read-only home, each old record is read where it is


def _in_repository(folder: str, key: str, worktree: str, git_dir: str) -> Project:
    """After `git init` above a known folder, that folder keeps its project until its data has joined the new one."""
    found = Project(key, worktree, git_dir)
    if found.clone and (not found.clone.is_noted or os.path.exists(paths.MOVES_DUE())):
        for below in git.upwards(folder):
            if below != worktree and files.is_within(below, worktree) and repository_around(last := tenant(below)):
                found.id = records.current_id(last["id"])
                break
    return found


def _is_joined(folder: str) -> bool:
    from cairn.base.project import conversion

    return bool(records.link(records.SUBFOLDER, folder) or conversion.record_of(folder).get("joined"))


def _is_top(folder: str) -> bool:
    return folder in (os.path.dirname(folder), os.path.realpath(paths.user_home()))


def _has_memory(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, ".cairn", "events.jsonl"))


def _with_memory(folder: str) -> Project | None:
    """A subfolder that was a project before keeps its own briefs, history and settings, and shares the memory."""
    passed: list[str] = []
    for parent in git.upwards(folder):
        if _has_memory(parent):
            return Project(_nearest_known(passed) or parent, parent)
        passed.append(parent)
    return None


def _nearest_known(folders: list[str]) -> str:
    from cairn.base.project import conversion

    for folder in folders:
        if (last := tenant(folder)).get("key") == folder:
            record = records.of_project(records.current_id(last["id"]))
        else:
            record = conversion.record_of(folder)
        if not record.get("converted") and ("key" in record or record.get("settings")):
            return folder
    return ""
