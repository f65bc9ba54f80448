"""The hosts. Each folder turns one host's formats into plain values; `NAMES` is the only list of them."""

from __future__ import annotations

import os

from cairn.base import i18n
from cairn.base.plumbing.text import well_formed
from cairn.core import whereabouts
from cairn.core.session.host import Host
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.upkeep import upgrade

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json
    from cairn.hosts.protocol import Adapter

NAMES = ("claude", "codex", "copilot", "opencode")


def adapter(name: str) -> Adapter:
    host: Adapter = __import__(f"cairn.hosts.{name}.adapter", fromlist=["HOST"]).HOST
    return host


def every() -> list[Adapter]:
    return [adapter(name) for name in NAMES]


def named(name: str) -> Host:
    return adapter(name) if name in NAMES else Host()


def sender_of(payload: Json) -> Adapter | None:
    """The host whose sign a payload has, or else the one whose plain shape it has. None for an unknown host."""
    for host in map(adapter, NAMES):  # one at a time, since loading an adapter takes time
        if host.sent(payload):
            return host
    return next((host for host in every() if host.might_have_sent(payload)), None)


def project_folder() -> str:
    """The folder that the calling session started in, if any host names it in the environment."""
    for host in every():
        if folder := host.project_folder():
            return folder
    return ""


def is_agents_shell() -> bool:
    return any(os.environ.get(host.session_variable) for host in every())


def workspace(folder: str = "", session: str = "") -> Workspace:
    """For a command. One that an agent runs belongs to that agent's session."""
    upgrade.for_command()
    host, session = _caller(session)
    found = Workspace(whereabouts.for_command(folder or os.getcwd()), host, well_formed(session), named)
    i18n.use(found.settings["lang"])
    return found


def _caller(session: str) -> tuple[Host, str]:
    if session and (ran_in := Session(session).host):
        return named(ran_in), session
    calling: list[tuple[Host, str]] = [(host, name) for host in every() if (name := host.session_in_shell())]
    if len(calling) > 1:  # one host was started in another's shell, and so later
        calling.sort(key=lambda each: Session(each[1]).told, reverse=True)
    host, name = calling[0] if calling else (Host(), "")
    return host, session or name
