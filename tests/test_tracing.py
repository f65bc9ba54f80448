"""The coverage report counts what the launcher's processes ran."""

import os

import coverage

from tests.tracing import folder
from tests.user import ROOT


def test_branches_and_threads_are_counted(user, tmp_path):
    folder.prepare(measurement := tmp_path / "measurement")
    user.env["PATH"] = f"{measurement / 'bin'}{os.pathsep}{user.env['PATH']}"
    user.hook("prompt")
    user.tool("search", {"query": "anything"})
    folder.collect(measurement)
    data = coverage.CoverageData(str(measurement / "data.launcher"))
    data.read()
    main = ROOT / "cairn" / "cli" / "__init__.py"
    rows = main.read_text("utf-8").splitlines()
    hook, statusline = (
        next(number for number, row in enumerate(rows, 1) if f'== ["{name}"]' in row) for name in ("hook", "statusline")
    )
    assert {(hook, hook + 1), (hook, statusline)} <= set(data.arcs(str(main)))
    assert (statusline, statusline + 1) not in data.arcs(str(main))
    assert data.arcs(str(ROOT / "cairn" / "mcp" / "tools.py")), "a tool call has a thread of its own"
