"""Imports point one way, SQL stays in the stores, and folders stay small."""

import ast
import re
from collections import Counter

from tests.source_tree import MODULES, imported_names, imports

VALUES = {
    "__init__",
    "brief",
    "config",
    "errors",
    "fulltext",
    "i18n",
    "models",
    "paths",
    "project",
    "secrets",
    "shell",
    "support",
    "system",
    "wrapper",
    "zone",
}
STORES = {"ledger", "memory", "history"}
USE_CASES = {
    "session",
    "lifecycle",
    "capture",
    "inject",
    "work",
    "rules",
    "reports",
    "manage",
    "search",
    "condense",
    "corrections",
}
EDGES = {"cli", "hosts", "install", "mcp", "writers", "view", "api", "__main__"}
LAYERS = [VALUES, STORES, USE_CASES, EDGES]

STORE_PLUMBING = ("fulltext.", "system.database", "hosts.opencode.database")
SQL = re.compile(
    r"\b(SELECT .+ FROM|(INSERT|REPLACE) (OR \w+ )?INTO|UPDATE \S+ SET|DELETE FROM|PRAGMA \w+"
    r"|(CREATE|DROP|ALTER) (\w+ )?(TABLE|INDEX))\b|^(SELECT|UPDATE|VACUUM)\b",
    re.DOTALL,
)
QUOTES_SQL = {"cli.handlers.demo"}  # its made-up brief has a query as an exact value
MAX_MODULES = 16


def package_of(module):
    return module.split(".")[0]


def layer_of(module):
    numbers = [number for number, layer in enumerate(LAYERS) if package_of(module) in layer]
    assert numbers, f"{module} is in no layer"
    return numbers[0]


def test_imports_point_down():
    assert [pair for pair in sorted(imports()) if layer_of(pair[0]) < layer_of(pair[1])] == []


def test_no_store_imports_another():
    between = {(package_of(importer), package_of(imported)) for importer, imported in imports()}
    assert [(a, b) for a, b in between if a != b and {a, b} <= STORES] == []


def as_siblings(importer, imported):
    """The two names, cut after their first difference: `a.b.c` and `a.d.e` become `a.b` and `a.d`."""
    ours, theirs = importer.split("."), imported.split(".")
    length = next(number for number, (a, b) in enumerate(zip(ours, theirs), 1) if a != b)
    return ".".join(ours[:length]), ".".join(theirs[:length])


def circles(pairs):
    """The groups of modules or packages that import each other. Every circle shows among one folder's children."""
    arrows = {as_siblings(*pair) for pair in pairs if pair[0] != pair[1]}
    reach = {}
    for start, end in arrows:
        reach.setdefault(start, set()).add(end)
    for middle in reach:
        for reached in reach.values():
            if middle in reached:
                reached |= reach[middle]
    groups = {tuple(sorted(end for end in reach[start] if start in reach.get(end, ()))) for start in reach}
    return sorted(groups - {()})


def test_circles_are_found_between_modules_and_between_packages():
    assert circles([("p.a", "p.b"), ("p.b", "p.c"), ("p.c", "p.a"), ("p.c", "p.d")]) == [("p.a", "p.b", "p.c")]
    assert circles([("p.a", "q.a"), ("q.b", "p.b")]) == [("p", "q")]


def test_there_is_no_import_circle():
    assert circles(imports()) == []


def has_sql(tree):
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return any(map(SQL.search, texts))


def test_sql_stays_in_the_stores():
    offenders = []
    for module, tree in MODULES.items():
        if package_of(module) in STORES or module.startswith(STORE_PLUMBING):
            continue
        if {"sqlite3", "_sqlite3"} & set(map(package_of, imported_names(tree))):
            offenders.append(f"{module} imports sqlite3")
        if has_sql(tree) and module not in QUOTES_SQL:
            offenders.append(f"{module} holds SQL")
    assert offenders == []
    assert has_sql(MODULES["ledger.store"])


def test_no_folder_is_crowded():
    sizes = Counter(module.rpartition(".")[0] for module in MODULES if not module.endswith("__init__"))
    assert {folder: size for folder, size in sizes.items() if size > MAX_MODULES} == {}
