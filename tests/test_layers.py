"""Imports point one way, and the hot paths import nothing slow."""

import ast
import json
import subprocess
import sys

import pytest

from tests.user import BRIEF, ROOT

LAYERS = [
    {
        "support",
        "errors",
        "i18n",
        "config",
        "paths",
        "project",
        "secrets",
        "zone",
        "brief",
        "wrapper",
        "models",
        "fulltext",
        "__version__",
    },
    {"ledger", "memory", "history"},
    {"session", "lifecycle", "capture", "inject", "reports", "manage", "search", "condense"},
    {"cli", "hosts", "install", "mcp", "writers", "view", "api", "__main__"},
]
STORES = LAYERS[1]


def imports():
    for path in (ROOT / "cairn").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "cairn":
                for alias in node.names:
                    yield (
                        path.relative_to(ROOT / "cairn").with_suffix("").parts,
                        f"{node.module}.{alias.name}".split(".")[1:],
                    )


def layer_of(name):
    return next(number for number, layer in enumerate(LAYERS) if name in layer)


def test_imports_point_down():
    for importer, imported in imports():
        assert layer_of(imported[0]) <= layer_of(importer[0]), (importer, imported)
        assert importer[0] == imported[0] or not {importer[0], imported[0]} <= STORES, (importer, imported)


@pytest.mark.parametrize(
    ("arguments", "also_barred"),
    [(["statusline"], {"_sqlite3"}), (["hook", "prompt"], {"_sqlite3"}), (["hook", "session-start"], set())],
)
def test_hot_paths_stay_light(user, arguments, also_barred):
    user.handoff(BRIEF)
    user.start("s2")
    boot = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "plugin" / "boot.py", "known", user.state]
    payload = json.dumps({"session_id": "s2", "source": "startup"})
    done = subprocess.run(
        [*boot, *arguments], input=payload, cwd=user.project, env=user.env, capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cairn.config" in loaded
    assert not loaded & {"re", "json", "typing", "pathlib", "dataclasses", "argparse", "subprocess", *also_barred}
