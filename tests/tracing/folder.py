"""The folder of one measurement: `bin` holds the stand-in for Python, and `arcs` what each process ran.

Usage: python3 -m tests.tracing.folder prepare|collect FOLDER
"""

import marshal
import shlex
import sys
from pathlib import Path

import coverage

STAND_IN = """\
#!/bin/sh
case "${{1-}} ${{2-}} ${{3-}}" in
"-I -S "*/boot.py) shift 2 && exec {python} -I -S {tracer} "$0" "$@" ;;
"-I -S -c") program=$4 && shift 4 && exec {python} -I -S -c "import sys; sys.executable = sys.argv.pop(); $program" "$@" "$0" ;;
esac
exec {python} "$@"
"""


def prepare(folder):
    (folder / "arcs").mkdir(parents=True)
    (folder / "bin").mkdir()
    tracer = Path(__file__).resolve().with_name("traced_boot.py")
    stand_in = folder / "bin" / "python3"
    stand_in.write_text(STAND_IN.format(python=shlex.quote(sys.executable), tracer=shlex.quote(str(tracer))))
    stand_in.chmod(0o755)


def collect(folder):
    """Writes the arcs as one more data file for `coverage combine`."""
    merged = {}
    for path in (folder / "arcs").glob("*.arcs"):
        for source, arcs in marshal.loads(path.read_bytes()).items():
            merged.setdefault(source, set()).update(arcs)
    data = coverage.CoverageData(str(folder / "data.launcher"))
    data.add_arcs(merged)
    data.write()


if __name__ == "__main__":
    {"prepare": prepare, "collect": collect}[sys.argv[1]](Path(sys.argv[2]))
