"""Which project a clone belongs to. A folder without git counts as a clone that has no other."""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.text import digest
from cairn.base.project import git, records
from cairn.base.project.records import CLONE, FOLDER, INODE, SOURCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_MAX_WITNESSES = 12
_MAX_TENANTS = 500
_MAX_SESSIONS = 100


class Clone:
    """Making one only reads. `key` is git's common directory, or the folder without git; `root` is the checkout.

    `id` is the project that has its data. Where that data belongs in another, `destination` names it, and the clone
    keeps `id` until the data has been moved, so that its guards hold meanwhile.
    """

    def __init__(self, key: str, root: str) -> None:
        self.key = key
        self.root = root
        self.is_git = git.is_repository(key)
        self.mark = _repository_mark(key) if self.is_git else _folder_mark(key)
        self._stored = records.link(CLONE, self.mark)
        self._before = self._stored
        self.old_record = ""  # an earlier release's, until it is converted
        known = text_at(self._stored, "id")
        if not known:
            from cairn.base.project import conversion

            known, self.old_record = conversion.old_project(key, root)
        if not known:
            self._before = _predecessor(self)
            known = text_at(self._before, "id")
        self._last_source = text_at(self._before, "source")
        found = git.source_name(key, self.mark) if self.is_git else ""
        self.source = found or self._last_source or git.LOCAL + self.mark
        claim = records.link(SOURCE, self.source)
        owner = records.current_id(text_at(claim, "id"))
        # A new id is derived, so processes that race to register a project agree on it.
        fresh = text_at(claim, "next") or digest(self.source)
        self._is_claimed = bool(owner)
        self.is_new = not (known or owner)
        self.id = records.current_id(known) or owner or records.current_id(fresh)
        self.leaves_others = self._last_source not in ("", self.source) and owner != self.id and self._has_siblings()
        wanted = owner or (fresh if self.leaves_others else self.id)
        self.destination = "" if wanted == self.id else wanted

    @property
    def is_noted(self) -> bool:
        """Whether the links already say what was found."""
        if self.destination and not os.path.exists(paths.MOVES_DUE()):
            return False
        is_same = self._link().items() <= self._stored.items()
        return is_same and (self._is_claimed or self.leaves_others)

    @property
    def has_new_files(self) -> bool:
        return files.modified(self.root) > files.modified(records.link_path(FOLDER, self.root))

    @property
    def shares_its_path(self) -> bool:
        tenants = jsondata.objects_at(records.link(FOLDER, self.root), "tenants")
        return any(each.get("mark") != self.mark for each in tenants)

    def note(self, transcript: str = "") -> None:
        """Writes the links by which it is found again, and that the session with this transcript runs in it."""
        if not self._stored and self._is_nested():
            records.ask_for_moves()
        with records.lock():
            if records.link(CLONE, self.mark).get("id", self.id) not in (self.id, self._stored.get("id")):
                return  # its data has been moved since it was looked up
            if self.old_record:
                from cairn.base.project import conversion

                conversion.take_settings(self.old_record, self.id)
            if not self.leaves_others:
                self._claim_source()
            records.store_link(CLONE, self.mark, self._link())
            self._note_folder(transcript)
            if self._before and self._before.get("mark") != self.mark:
                records.store_link(CLONE, self._before["mark"], {**self._before, "key": "", "became": self.mark})
            if self.old_record:
                conversion.retire(self.old_record, self.id)
        if self.destination:
            records.ask_for_moves()
        self._stored = self._before = self._link()
        self._is_claimed = True
        self.old_record = ""

    def _is_nested(self) -> bool:
        """Whether `git init` has put a known folder into a repository, and this is either of the two."""
        if not self.is_git:
            return bool(git.checkout_of(self.key))
        if self.old_record:  # each old folder asks this of itself, which spares reading every link for each
            return False
        inside = (link for link in records.clones() if files.is_within(link["key"], self.root))
        return any(repository_around(link) for link in inside if link["id"] != self.id)

    def _link(self) -> Json:
        source = self._last_source if self.leaves_others else self.source
        link = {"mark": self.mark, "id": self.id, "key": self.key, "git": self.is_git, "source": source}
        return link if self.is_git else {**link, "inode": inode_of(self.key)}

    def _claim_source(self) -> None:
        """A later clone of the source that this one has left is another project."""
        if not records.link(SOURCE, self.source).get("id"):
            records.store_link(SOURCE, self.source, {"id": self.id})
        left = records.link(SOURCE, self._last_source) if self._last_source != self.source else {}
        if records.current_id(text_at(left, "id")) == self.id:
            records.store_link(SOURCE, self._last_source, {"next": os.urandom(8).hex()})

    def _note_folder(self, transcript: str) -> None:
        now = time.time()
        folder = records.link(FOLDER, self.root)
        tenants = jsondata.objects_at(folder, "tenants")
        if not tenants or tenants[-1].get("mark") != self.mark:
            arrived = min(_first_arrival(self.key, folder), now)
            tenants = [*tenants, {"mark": self.mark, "since": arrived}][-_MAX_TENANTS:]
        sessions = folder.get("sessions", {})
        if transcript:
            sessions.setdefault(digest(transcript), self.mark)
        inode = inode_of(self.root)
        noted = {
            "tenants": tenants,
            "sessions": dict([*sessions.items()][-_MAX_SESSIONS:]),
            "seen": now,
            "inode": inode,
            "files": _witnesses(self.root)[:_MAX_WITNESSES],
        }
        records.store_link(FOLDER, self.root, noted)
        if not self.is_git:
            records.store_link(INODE, inode, {"path": self.root})

    def was_here(self, moment: float) -> bool:
        """Whether it has come to its folder since that was last noted, and before that moment."""
        return _first_arrival(self.key, records.link(FOLDER, self.root)) <= moment

    def _has_siblings(self) -> bool:
        """Whether the project has another clone, which has not made the same change of remote."""
        return any(
            git.source_name(other["key"], other["mark"]) not in ("", self.source)
            for other in records.clones()
            if other["git"] and other["mark"] != self.mark
            if records.current_id(other["id"]) == self.id and is_still_there(other)
        )


def tenant(folder: str, moment: float = float("inf"), transcript: str = "") -> Json:
    """The link of the clone that was at that path then. The first one also counts for the time before it.

    Containers can have two at one path at once, so a session that a hook has seen goes by its transcript instead.
    """
    noted = records.link(FOLDER, folder)
    tenants = jsondata.objects_at(noted, "tenants")
    if not tenants:
        return {}
    arrived = [each for each in tenants if (jsondata.number_at(each, "since") or 0) <= moment] or tenants[:1]
    found = records.link(CLONE, text_at(noted, "sessions", digest(transcript)) or text_at(arrived[-1], "mark"))
    passed = set()
    while (successor := text_at(found, "became")) and successor not in passed:
        passed.add(successor)
        found = records.link(CLONE, successor)
    return found


def is_still_there(link: Json) -> bool:
    key = text_at(link, "key")
    if not link.get("git"):
        return os.path.isdir(key)
    return bool(key) and git.is_repository(key) and _repository_mark(key) == link["mark"]


def repository_around(link: Json) -> tuple[str, str, str] | None:
    """The checkout that a folder, which was known without git, has become part of."""
    key = text_at(link, "key")
    return git.checkout_of(key) if key and not link["git"] and link.get("inode") == inode_of(key) else None


def inode_of(folder: str) -> str:
    try:
        return str(os.stat(folder).st_ino)
    except OSError:
        return ""


def _first_arrival(key: str, folder: Json) -> float:
    """A repository that was made after the folder was last seen has been there since. Of others it is not known."""
    created = git.created(key)
    return created if created > folder.get("seen", 0) else float("inf")


def _repository_mark(common: str) -> str:
    """A copy of a repository has the original's mark, and is given another while the original is still there."""
    mark = git.mark(common)
    original = text_at(records.link(CLONE, mark), "key")
    if original in ("", common):
        return mark
    as_copy = digest(f"{mark} {common}")
    is_copy = git.is_repository(original) and git.mark(original) == mark and not os.path.samefile(original, common)
    return as_copy if is_copy or records.link(CLONE, as_copy) else mark


def _folder_mark(folder: str) -> str:
    """A folder without git is known by its path, unless what was last there has moved on or was a repository."""
    last = tenant(folder)
    if last and (last.get("key") == folder or not os.path.isdir(folder)) and not last.get("git"):
        return text_at(last, "mark")
    earlier = jsondata.objects_at(records.link(FOLDER, folder), "tenants")
    return digest(f"{folder} {earlier[-1:]}")


def _predecessor(clone: Clone) -> Json:
    """What an unknown clone was before: the same folder before `git init` or `rm -rf .git`, or under another name."""
    last = tenant(clone.root)
    if last.get("git"):
        if not is_still_there(last) and _has_files_of(clone.root, clone.root):
            return last
    elif last.get("key") == clone.root:
        is_same_folder = last.get("inode") == inode_of(clone.root)
        if is_same_folder or git.source_name(clone.key, clone.mark) == git.LOCAL + clone.mark:
            return last
    old_path = text_at(records.link(INODE, inode_of(clone.root)), "path")
    if old_path and not os.path.exists(old_path) and _has_files_of(clone.root, old_path):
        moved = tenant(old_path)
        return moved if moved.get("key") == old_path else {}
    return {}


def _has_files_of(folder: str, path: str) -> bool:
    """Whether it is the very folder that was seen at that path. Inodes are reused, so half its files must agree too."""
    seen = records.link(FOLDER, path)
    before = seen.get("files", ())
    return seen.get("inode") == inode_of(folder) and 0 < len(before) <= 2 * len({*before} & {*_witnesses(folder)})


def _witnesses(folder: str) -> list[str]:
    """Checksums of the name, inode and time of what is in a folder, the longest unchanged first."""
    found = []
    for name in files.names_in(folder)[:200]:
        try:
            status = os.lstat(os.path.join(folder, name))
        except OSError:
            continue
        if name != ".git":
            found.append((status.st_ctime_ns, digest(f"{name} {status.st_ino} {status.st_ctime_ns}")))
    return [checksum for _, checksum in sorted(found)]
