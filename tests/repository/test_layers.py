"""Imports point one way, SQL stays in the stores, and folders stay small."""

import ast
import re
from collections import Counter

from cairn.base import parts
from cairn.core.hooks import idle, mid_turn
from tests.support.source_tree import MODULES, imported_names, imports

# From the bottom up. Within a layer, no circle is allowed either.
LAYERS = [
    {"__init__", "base"},
    {"stores"},
    {"core"},
    {"lookup", "upkeep"},
    {"cli", "mcp", "api", "__main__", "hosts", "install", "extras"},
]
STORES = {"ledger", "memory", "history"}
MAY_HOLD_SQL = ("stores.", "hosts.opencode.database")
SQL = re.compile(
    r"\b(SELECT .+ FROM|(INSERT|REPLACE) (OR \w+ )?INTO|UPDATE \S+ SET|DELETE FROM|PRAGMA \w+"
    r"|(CREATE|DROP|ALTER) (\w+ )?(TABLE|INDEX))\b|^(SELECT|UPDATE|VACUUM)\b",
    re.DOTALL,
)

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
    between = {as_siblings(*pair) for pair in imports() if pair[0] != pair[1]}
    stores = {f"stores.{name}" for name in STORES}
    assert ("stores.ledger", "stores.database") in between
    assert [pair for pair in between if set(pair) <= stores] == []


def test_no_hook_needs_an_extra():
    assert {package_of(importer) for importer, imported in imports() if package_of(imported) == "extras"} == {
        "cli",
        "mcp",
        "install",
        "extras",
    }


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
        if module.startswith(MAY_HOLD_SQL):
            continue
        if {"sqlite3", "_sqlite3"} & set(map(package_of, imported_names(tree))):
            offenders.append(f"{module} imports sqlite3")
        if has_sql(tree):
            offenders.append(f"{module} holds SQL")
    assert offenders == []
    assert has_sql(MODULES["stores.ledger.store"])


def test_no_folder_is_crowded():
    sizes = Counter(module.rpartition(".")[0] for module in MODULES if not module.endswith("__init__"))
    assert {folder: size for folder, size in sizes.items() if size > MAX_MODULES} == {}


def test_no_two_classes_have_one_name():
    names = [node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef)]
    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_every_part_has_its_writer_and_wakes_the_launcher():
    times = {part.when for part in parts.ALL}
    assert times == set(mid_turn._IS_DUE) == set(idle._TESTS)
    assert set(mid_turn._WRITERS) == {part for part in parts.ALL if part.when != parts.When.START}
