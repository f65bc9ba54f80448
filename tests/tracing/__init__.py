"""Branch coverage of the processes that the launcher starts.

They have no `site` and end with `os._exit`, and importing `coverage` would make each several times slower. So the
tests put a stand-in for `python3` on PATH, which runs boot.py under the small tracer in `traced_boot.py`.
"""

import os
import sys

# The part of PATH in which the launcher finds its Python. ./scripts/test sets the variable.
PYTHON_PATH = os.pathsep.join(filter(None, [os.environ.get("TRACED_PYTHON_FOLDER"), os.path.dirname(sys.executable)]))
