"""Cairn's modules as syntax trees, and what they import. Names leave out the leading `cairn.`."""

import ast

from tests.support.user import ROOT

PACKAGE = ROOT / "cairn"
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_text("utf-8"))
    for path in sorted(PACKAGE.rglob("*.py"))
}


def module_of(dotted):
    """The module that is, or defines, `cairn.a.b.c`."""
    parts = dotted.split(".")[1:]
    for length in range(len(parts), 0, -1):
        for candidate in (".".join(parts[:length]), ".".join([*parts[:length], "__init__"])):
            if candidate in MODULES:
                return candidate
    return "__init__"


def imported_names(tree):
    """Wherever the import stands: at the top, in a function or under TYPE_CHECKING."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports():
    """Pairs of an importer and the module that it imports."""
    return {
        (importer, module_of(name))
        for importer, tree in MODULES.items()
        for name in imported_names(tree)
        if name.split(".")[0] == "cairn"
    }
