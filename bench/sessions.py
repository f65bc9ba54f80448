"""The published sessions beside the checkout, and the scripts that come with them."""

import importlib
import sys

from bench.harness import ROOT

FOLDER = ROOT.parent / "shared" / "sessions"


def require():
    """Ends the program, saying so, if the sessions are not there."""
    if not FOLDER.is_dir():
        print("Skipped: there are no sessions in ../shared/sessions.")
        sys.exit(0)


def projects():
    require()
    return sorted({path.parent for path in paths()})


def script(name):
    """`truth` or `replay`."""
    require()
    sys.dont_write_bytecode = True
    if str(FOLDER) not in sys.path:
        sys.path.append(str(FOLDER))
    return importlib.import_module(name)


def paths(pattern="*/*.jsonl.gz"):
    return sorted(FOLDER.glob(pattern))
