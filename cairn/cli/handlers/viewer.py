"""`view`."""

from __future__ import annotations

import os
import webbrowser
from argparse import Namespace
from pathlib import Path

from cairn import hosts
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.process import streams
from cairn.extras.viewer import page


def view(options: Namespace) -> None:
    workspace = hosts.workspace()
    path = os.path.abspath(options.out or workspace.view_path)
    text = page.html(workspace)
    if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/stdout, which must not be replaced
        Path(path).write_bytes(text.encode())
        return
    files.write(os.path.realpath(path), text)
    streams.show(tr("Wrote {path}", path=path))
    if not (options.out or webbrowser.open(Path(path).as_uri())):
        streams.show(tr("Open that file in a browser."))
