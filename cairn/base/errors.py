"""Expected failures, and the log that hooks write instead of failing."""

from __future__ import annotations

import os
import time

from cairn.base import paths
from cairn.base.plumbing import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_LOG_BYTES = 128 << 10
NOTICE = ".notice"  # appended to the ledger's path

_unwritten_notices: list[str] = []  # kept in memory when the notice file cannot be written


class CairnError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""


class StoreError(CairnError):
    """A store is locked, full or out of reach."""


class LockedStoreError(StoreError):
    """Another process holds a store."""


class DamagedStoreError(StoreError):
    """A store was corrupt and is now rebuilt or out of the way, so a second attempt can succeed."""


def log_path() -> str:
    return paths.ERROR_LOG()


def log(where: str, error: BaseException | str) -> None:
    """Appends one redacted line. It never raises, because it is called while handling errors."""
    try:
        from cairn.base import secrets
        from cairn.base.plumbing import clock
        from cairn.base.plumbing.text import clip, printable

        what = printable(clip(secrets.redact(_describe(error)[:8000]), 600))
        path = log_path()
        files.make_parent(path)
        if files.size_of(path) > MAX_LOG_BYTES:
            os.replace(path, path + ".1")
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | files.BINARY, 0o600), "wb") as file:
            file.write(f"{clock.iso(time.time())} {clip(secrets.redact(where), 40)}: {what}\n".encode(errors="replace"))
    except Exception:
        pass


def leave_notice(ledger: str, text: str) -> None:
    """Logs a problem, and keeps it for the user."""
    log("ledger", text)
    keep_notice(ledger, text)


def keep_notice(ledger: str, text: str) -> None:
    """Stores a message beside the ledger until a hook or command can show it."""
    try:
        with open(os.open(ledger + NOTICE, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
            file.write(f"{text}\n".encode(errors="replace"))
    except OSError:
        _unwritten_notices.append(text)


def take_notices() -> list[str]:
    """Each notice goes to one caller only, who must show it."""
    path = paths.ledger() + NOTICE
    notices = _unwritten_notices[:]
    _unwritten_notices.clear()
    if content := files.read_bytes(path):
        try:
            os.unlink(path)
            notices += content.decode(errors="replace").splitlines()
        except OSError:
            pass  # another process has taken them, or one that may write will
    return list(dict.fromkeys(notices))


def attempt(where: str, step: Callable[[], object]) -> None:
    """Runs a step and logs its failure, so that the steps after it still run."""
    try:
        step()
    except Exception as error:
        log(where, error)


def _describe(error: BaseException | str) -> str:
    if isinstance(error, (str, CairnError)):
        return str(error)
    place = ""
    trace = error.__traceback__
    while trace:
        place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        trace = trace.tb_next
    return f"{type(error).__name__}{place}: {error}"
