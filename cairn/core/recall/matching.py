"""Which decisions and dead ends a prompt or an edit touches on."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from cairn.core.recall import names
from cairn.stores.ledger.entry import Entry

_RARE = 2  # a name is rare if no more sessions than this have used it in an entry
_RARE_IN_TALK = 3  # and the user in no more than this
# How many of an entry's words an edit must have, as a number and as a share.
_STATED = (1, 0.25)  # if the entry says that it is about the file
_INFERRED = (4, 0.7)  # if its session only edited the file


class Matcher:
    """`entries` are all that stand in the project. One matcher serves until they change."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries

    def for_prompt(self, prompt: str, sessions_saying: Callable[[str], int]) -> list[Entry]:
        """The best first. `sessions_saying` counts the sessions in which the user has said a name."""
        scores = _by_names(self._with_any_name, names.tokens_in(prompt), sessions_saying)
        return self._ranked(scores, prompt)

    def for_edit(
        self, paths: list[str], written: str, editors: set[str], sessions_saying: Callable[[str], int]
    ) -> list[Entry]:
        """`paths` are relative to the checkout. `editors` are the sessions that have edited one of them before."""
        scores = _by_names(self._with_identifier, names.tokens_in(written), sessions_saying)
        stated = {each for about, each in self._stated_files if any(_covers(about, path) for path in paths)}
        inferred = {each for each in self._entries if each.session in editors and not each.about}
        words = names.words_in(written) if stated or inferred else set()
        for entry in stated | inferred:
            own = names.words_in(entry.text)
            least, share = _STATED if entry in stated else _INFERRED
            if len(own & words) >= max(least, share * len(own)):
                scores[entry] += 1
        return self._ranked(scores, written)

    @cached_property
    def _with_identifier(self) -> dict[str, list[Entry]]:
        return self._by(names.identifiers_in)

    @cached_property
    def _with_any_name(self) -> dict[str, list[Entry]]:
        """People write a product's name in any letter case, so that counts only in a prompt."""
        return self._by(lambda text: names.identifiers_in(text) | names.proper_names_in(text))

    @cached_property
    def _stated_files(self) -> list[tuple[str, Entry]]:
        return [(about, entry) for entry in self._entries for about in files_of(entry)]

    def _by(self, names_in: Callable[[str], set[str]]) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self._entries:
            for name in names_in(entry.text):
                found.setdefault(name, []).append(entry)
        return found

    def _ranked(self, scores: Counter[Entry], text: str) -> list[Entry]:
        """A dead end goes first among equals, since trying one again costs most."""
        words = names.words_in(text) if scores else set()

        def worth(entry: Entry) -> tuple[int, bool, int]:
            return scores[entry], entry.kind == "discarded", len(names.words_in(entry.text) & words)

        return sorted((entry for entry in self._entries if entry in scores), key=worth, reverse=True)


def _by_names(known: dict[str, list[Entry]], used: set[str], sessions_saying: Callable[[str], int]) -> Counter[Entry]:
    """How many of its rare names each entry has among those used."""
    seldom = [name for name in known.keys() & used if len({entry.session for entry in known[name]}) <= _RARE]
    return Counter(entry for name in seldom if sessions_saying(name) <= _RARE_IN_TALK for entry in known[name])


def files_of(entry: Entry) -> list[str]:
    """Those that it says it is about, or else those that its text names."""
    return [path for about in entry.about for path in names.paths_in(about)[:1] or [about]] or [
        path for path in names.paths_in(entry.text) if "." in os.path.basename(path)
    ]


def has_lost_its_files(entry: Entry, root: str) -> bool:
    """Only by what it states. A bare name says nothing, since the file may be in any folder."""
    stated = files_of(entry) if entry.about else []
    return bool(stated) and not any(_may_exist(path, root, entry.worktree) for path in stated)


def _may_exist(path: str, root: str, stated_in: str) -> bool:
    path = path.removeprefix(stated_in + "/")
    return "*" in path or os.path.exists(os.path.join(root, path))


def _covers(about: str, path: str) -> bool:
    """Whether a stated file or folder is that file, or holds it. Either may be given by its last parts."""
    about = "/" + about.removeprefix("./").strip("/")
    return f"/{path}".endswith(about) or about.endswith(f"/{path}") or f"/{path}".startswith(about + "/")
