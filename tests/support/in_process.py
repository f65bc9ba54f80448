"""Runs the `cairn` command inside the test's own process, which is about ten times cheaper than starting it."""

import io
import os
import subprocess
import sys
from contextlib import ExitStack
from unittest import mock

from cairn import cli
from cairn.base import i18n


def run(arguments, stdin, cwd, env):
    """Like `subprocess.run`. Only one thread may call it, since it swaps the process's folder, variables and streams."""
    given = {"stdin": stdin, "stdout": b"", "stderr": b""}
    streams = {name: io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True) for name, data in given.items()}
    with ExitStack() as undo:
        undo.callback(os.chdir, os.getcwd())
        undo.enter_context(mock.patch.dict(os.environ, {name: str(value) for name, value in env.items()}, clear=True))
        undo.enter_context(mock.patch.multiple(sys, **streams))
        undo.callback(i18n.reset)
        os.chdir(cwd)
        i18n.reset()
        status = cli.main(arguments)
    printed = [streams[name].buffer.getvalue() for name in ("stdout", "stderr")]
    return subprocess.CompletedProcess(arguments, status, *printed)
