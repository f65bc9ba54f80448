"""Small files that several processes share: read leniently, replaced atomically, changed under a lock."""

from __future__ import annotations

import os
import sys
import time

from cairn.base.plumbing import jsondata

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.base.plumbing.jsondata import Json

BINARY = getattr(os, "O_BINARY", 0)
NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)


def read_bytes(path: str, limit: int = -1) -> bytes:
    """The file's content, or nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read(limit)
    except (OSError, ValueError):
        return b""


def distinct_name(path: str) -> str:
    """A transcript's name. One that is called like every other session's is known by its folder."""
    folder, name = os.path.split(path)
    return os.path.basename(folder) + ".jsonl" if name == "events.jsonl" else name


def read_object(path: str) -> Json:
    data = read_bytes(path)
    return jsondata.load_object(data) if data else {}


def first_line(path: str) -> str:
    return os.fsdecode(read_bytes(path, 4096).partition(b"\n")[0].strip())


def size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except (OSError, ValueError):
        return 0


def modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except (OSError, ValueError):
        return 0.0


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def starting_with(prefix: str) -> list[str]:
    folder, start = os.path.split(prefix)
    return [os.path.join(folder, name) for name in names_in(folder) if name.startswith(start)]


def make_parent(path: str) -> None:
    folder = os.path.dirname(path)
    if folder and not os.path.isdir(folder):
        make_parent(folder)  # makedirs alone would leave the upper folders readable by others
        os.makedirs(folder, 0o700, exist_ok=True)


def write(path: str, text: str, mode: int = 0o600, *, durable: bool = False, modified_ns: int = 0) -> None:
    """Readers see the old content or the new, never a part."""
    make_parent(path)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode), "wb") as file:
            file.write(text.encode("utf-8", "surrogateescape"))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if modified_ns:
            os.utime(draft, ns=(modified_ns, modified_ns))
        _replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def read_exact(path: str) -> str:
    """Writing the text back gives the same bytes."""
    return read_bytes(path).decode("utf-8", "surrogateescape")


def rewrite(path: str, change: Callable[[str], str]) -> None:
    """For somebody else's file: it keeps its mode, a link stays a link, and it is written only if it changes."""
    path = os.path.realpath(path)
    before = read_exact(path)
    after = change(before)
    if after == before:
        return
    mode = os.stat(path).st_mode & 0o777
    write(path, after, mode, durable=True)
    os.chmod(path, mode)  # the umask may have narrowed it


def _replace(draft: str, path: str) -> None:
    for _ in range(50 if sys.platform == "win32" else 0):  # Windows refuses while another process reads the file
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(0.01)
    os.replace(draft, path)


def remove(*paths: str) -> None:
    for path in paths:
        try:
            os.unlink(path)
        except (FileNotFoundError, NotADirectoryError):
            pass


def remove_empty_folders(folder: str, *, up_to: str) -> None:
    """This one and those above it, as long as each is empty. `up_to` is the last."""
    while is_within(folder, up_to):
        try:
            os.rmdir(folder)
        except FileNotFoundError:
            pass
        except OSError:
            return
        folder = os.path.dirname(folder)


def is_absolute(path: str) -> bool:
    """False also for text from a transcript that no system would take as a path."""
    try:
        return os.path.isabs(path) and b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


def native(path: str) -> str:
    """On Windows, Git Bash spells `C:/work` as `/c/work`."""
    has_drive = sys.platform == "win32" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/")
    return f"{path[1].upper()}:/{path[3:]}" if has_drive else path


def ignores_case(folder: str) -> bool:
    """Whether its file system does."""
    try:
        return folder != folder.swapcase() and os.path.samefile(folder, folder.swapcase())
    except OSError:
        return False


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def nearest_with(name: str, folder: str) -> str:
    """The folder, or the nearest above it, that holds that name. Nothing if none does."""
    while not os.path.lexists(os.path.join(folder, name)):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return folder


class Lock:
    """An exclusive lock between processes. The system frees it when its holder dies."""

    def __init__(self, path: str, patience: float = 2.0) -> None:
        self._path = path
        self._patience = patience

    def __enter__(self) -> None:
        make_parent(self._path)
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | NO_FOLLOW, 0o600)
        deadline = time.monotonic() + self._patience
        while not _try_lock(self._descriptor):
            if time.monotonic() > deadline:
                os.close(self._descriptor)
                raise TimeoutError(f"{self._path} is locked by another process")
            time.sleep(0.002)

    def __exit__(self, *exception: object) -> None:
        os.close(self._descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if not isinstance(error, (BlockingIOError, PermissionError)) and error.errno:  # Wine gives no number
            raise
        return False
    return True
