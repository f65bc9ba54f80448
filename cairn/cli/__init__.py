"""The `cairn` command."""

from __future__ import annotations

import sys


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # These run many times a minute and must never exit 2, so they go past the argument parser.
    if arguments[:1] == ["hook"]:
        from cairn.hosts import hook

        return hook.run(arguments[1:])
    if arguments[:1] == ["statusline"]:
        from cairn.hosts.claude import statusline

        return statusline.run()
    if arguments == ["mcp"]:
        from cairn.mcp.server import Server

        return Server().serve()
    from cairn.cli import dispatch

    return dispatch.run(arguments)
