"""Which branches are shared by all work, and whether work on another has come to its end."""

from __future__ import annotations

from cairn.base.project import branches, refs

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_ORIGIN = "refs/remotes/origin/"
_CREATED = "branch: Created from "
_OWN_WORK = ("commit", "cherry-pick")  # how the reflog begins the entry of a commit that was made here


class Branches:
    """One clone's. `common_dir` is git's common directory."""

    def __init__(self, common_dir: str) -> None:
        self._common_dir = common_dir
        self._merged: dict[str, list[str]] = {}
        self._renames: list[tuple[str, str, float]] | None = None
        self.defaults = {*_USUAL_DEFAULTS, refs.target(common_dir, _ORIGIN + "HEAD").removeprefix(_ORIGIN)} - {""}

    def is_topic(self, name: str) -> bool:
        """Whether it is a branch for one piece of work."""
        return name not in ("", branches.DETACHED, *self.defaults)

    def created(self, name: str) -> float:
        """When it was begun here, at the earliest. 0 if that is not known, or it only copies a remote's branch."""
        log = [*refs.log(self._common_dir, refs.BRANCHES + name)]
        if not log or not log[-1].message.startswith(_CREATED) or log[-1].message.endswith("/" + name):
            return 0
        return log[-1].time - (len(log) > 1)  # only the newest entry's time is known to less than a second

    def renamed(self, name: str) -> str:
        """What it is called now, if it was renamed while it was checked out. Otherwise the same name."""
        if self._renames is None:
            self._renames = branches.renames(self._common_dir, "HEAD")
        for old, new, _ in reversed(self._renames):
            name = new if old == name else name
        return name

    def last_commit(self, name: str) -> float:
        """When this clone last committed to it, or 0."""
        log = refs.log(self._common_dir, refs.BRANCHES + name)
        return next((entry.time for entry in log if entry.message.startswith(_OWN_WORK)), 0)

    def first_commit_id(self, name: str) -> str:
        """Of the commit that it began at."""
        return "".join(entry.commit for entry in [*refs.log(self._common_dir, refs.BRANCHES + name)][-1:])

    def was_merged(self, name: str, since: float) -> bool:
        """Into a default branch that has moved since that moment. One without a commit of its own never was."""
        committed = self.last_commit(name)
        targets = [prefix + default for default in self.defaults for prefix in (refs.BRANCHES, _ORIGIN)]
        moved = (ref for ref in targets if committed and self._last_move(ref) >= max(since, committed))
        return any(name in self._merged_into(ref) for ref in moved)

    def _last_move(self, ref: str) -> float:
        return next((entry.time for entry in refs.log(self._common_dir, ref)), 0)

    def _merged_into(self, ref: str) -> list[str]:
        if ref not in self._merged:
            listed = refs.ask_git(self._common_dir, "for-each-ref", "--format=%(refname:strip=2)", "--merged", ref)
            self._merged[ref] = (listed or "").split("\n")
        return self._merged[ref]
