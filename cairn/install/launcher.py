"""The launcher under CAIRN_HOME, whose path outlasts plugin updates, and its link on the user's PATH."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from cairn.base import paths
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.process import relaunch
from cairn.hosts.steps import Steps
from cairn.hosts.wiring import for_shell
from cairn.install import bundle

_SCRIPT = """\
#!/bin/sh
# Written by `cairn install`. Runs the version that the host last ran, or else the installed copy.
[ -n "${{CAIRN_HOME-}}" ] || export CAIRN_HOME={home}
cairn_root=
[ -f {pointer} ] && IFS= read -r cairn_root <{pointer}
[ -f "$cairn_root/plugin/boot.py" ] || cairn_root={copy}
. "$cairn_root/plugin/cairn"
"""


def path() -> str:
    return paths.LAUNCHER()


def install(steps: Steps) -> None:
    def write() -> None:
        names = {"home": paths.home(), "pointer": paths.PLUGIN_ROOT(), "copy": bundle.folder()}
        files.write(path(), _SCRIPT.format(**{name: for_shell(value) for name, value in names.items()}), 0o755)
        files.remove(*paths.PLUGIN_ROOT.existing())
        # Under pipx this Python has the packages, and the first on PATH may not.
        relaunch.remember_python()

    if not paths.LAUNCHER.is_free():
        raise CairnError(tr("{path} is not Cairn's. Move it, or choose another CAIRN_HOME.", path=path()))
    steps.do(tr("Write the launcher {path}", path=path()), write)
    link = _link()
    if sys.platform == "win32":
        return steps.say(
            tr("Add {folder} to your PATH to use `cairn`.", folder=os.path.join(bundle.folder(), "plugin"))
        )
    if os.path.lexists(link) and not _is_ours(link):
        return steps.say(tr("{path} exists already and was left alone.", path=link))
    if not _is_ours(link):
        steps.do(tr("Link it as {path}", path=link), lambda: _make_link(link))
    if str(link.parent) not in os.get_exec_path() and shutil.which("cairn") != str(link):
        steps.say(tr("Add {folder} to your PATH to use `cairn`.", folder=link.parent))


def uninstall(steps: Steps) -> None:
    if _is_ours(_link()):
        steps.do(tr("Remove {path}", path=_link()), _link().unlink)


def _link() -> Path:
    return Path(paths.user_home(), ".local", "bin", "cairn")


def _is_ours(link: Path) -> bool:
    return link.is_symlink() and os.path.realpath(link) == os.path.realpath(path())


def _make_link(link: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(path())
