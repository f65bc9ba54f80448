"""Which steps change the environment that a command runs in, and which could destroy something."""

from __future__ import annotations

import os

from cairn.base.shell import programs
from cairn.core.work.steps import Step, word_set

_PREPARING_PROGRAMS = word_set("touch mkdir chmod ln ssh-add ulimit direnv nvm pyenv rustup corepack")
_PREPARING_WORDS = word_set(
    """install add i ci sync tidy download get vendor trust use generate gen codegen setup init bootstrap configure
    start up login auth config submodule fetch venv"""
)
_GIT_PREPARING = ("config", "fetch", "submodule", "lfs", "init", "remote")
_GIT_DESTROYING = word_set(
    "reset clean checkout restore switch stash rebase rm gc prune filter-branch update-ref reflog"
)
_FORCING = word_set("--force -f -D --force-with-lease --hard --delete --mirror --prune --no-verify")
_DEPENDENCY_LOCKS = word_set(
    "yarn cargo poetry uv pdm gemfile bun composer flake pipfile mix podfile pubspec deno mise"
)
_SETTINGS_ENDINGS = (".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".mod", ".properties", "rc")


def prepares(step: Step) -> bool:
    """Whether it installs, starts, configures or generates something, or removes a stale lock."""
    if _removes_a_lock(step):
        return True
    if step.only_looks or step.purpose in ("test", "lint") or may_destroy(step):
        return False
    if subcommand := programs.git_subcommand(step.words):
        return subcommand in _GIT_PREPARING
    named = " ".join(step.words[:4]).replace(":", " ").replace("/", " ").replace(".", " ").split()
    return step.words[0] in _PREPARING_PROGRAMS or not _PREPARING_WORDS.isdisjoint(named)


def may_destroy(step: Step) -> bool:
    if subcommand := programs.git_subcommand(step.words):
        is_forced = not _FORCING.isdisjoint(step.words) or any(word.startswith(("+", ":")) for word in step.words)
        return subcommand in _GIT_DESTROYING or is_forced or "remove" in step.words
    deletes = step.words[0] == "gh" and "DELETE" in step.words
    return (
        deletes
        or step.text.startswith("sudo rm")
        or step.words[0] in ("dd", "shred", "pkill", "killall")
        or step.destroys
    )


def is_settings_file(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name.startswith((".env", "requirements", "dockerfile")) or name.endswith(_SETTINGS_ENDINGS)


def _removes_a_lock(step: Step) -> bool:
    """One file that only says that a program is running. A list of dependencies is not one."""
    names = [word for word in step.words[1:] if word != "-f"]
    if step.words[0] != "rm" or len(names) != 1 or "*" in names[0]:
        return False
    stem, ending = os.path.splitext(os.path.basename(names[0]).lower())
    return ending in (".lock", ".pid") and stem not in _DEPENDENCY_LOCKS
