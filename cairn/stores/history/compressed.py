"""Opens transcripts that a host or the user has compressed."""

from __future__ import annotations

import gzip
import importlib
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast

from cairn.base.errors import CairnError
from cairn.base.i18n import tr


@contextmanager
def unpacked(path: str) -> Iterator[BinaryIO]:
    """The content, in a file that has no name and so cannot be left behind."""
    with tempfile.TemporaryFile() as copy:
        with _stream(path) as stream:
            shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield cast(BinaryIO, copy)


def beginning(path: str, size: int) -> bytes:
    with _stream(path) as stream:
        return stream.read(size)


@contextmanager
def _stream(path: str) -> Iterator[IO[bytes]]:
    if path.endswith(".gz"):
        try:
            with gzip.open(path) as stream:
                yield cast(IO[bytes], stream)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise _damaged(error) from None
    elif sys.version_info >= (3, 14):
        zstd = importlib.import_module("compression.zstd")
        try:
            with zstd.open(path) as stream:
                yield stream
        except (zstd.ZstdError, EOFError) as error:
            raise _damaged(error) from None
    else:
        with _through_zstd(path) as output:
            yield output


@contextmanager
def _through_zstd(path: str) -> Iterator[IO[bytes]]:
    program = shutil.which("zstd")
    if not program:
        raise CairnError(tr("reading a .zst file needs the zstd program, or Python 3.14"))
    with (
        open(path, "rb") as file,
        subprocess.Popen([program, "-dcq"], stdin=file, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
    ):
        assert process.stdout and process.stderr
        yield process.stdout
        if process.stdout.read(1):  # the caller wanted only the beginning
            process.kill()
        elif process.wait():
            raise _damaged(process.stderr.read().decode(errors="replace").strip())


def _damaged(cause: object) -> CairnError:
    return CairnError(tr("it cannot be unpacked ({cause})", cause=cause))
