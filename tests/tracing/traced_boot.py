"""Runs boot.py, and notes each step from one of Cairn's lines to the next.

Usage: python3 -I -S traced_boot.py STAND_IN BOOT [ARGUMENT...]
"""

import _thread
import marshal
import os
import sys

MAX_STEPS = 500_000  # then tracing ends, so that it cannot push a hook over its time limit
ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

real_exit = os._exit
real_start_thread = _thread.start_new_thread
originals = {}
arcs = {}
steps = 0


def original_of(path):
    """The checkout's file that `path` is, or is an exact copy of, as in an installed plugin. Else ""."""
    original = os.path.join(ROOT, "cairn", path.rpartition("/cairn/")[2])
    if path == original:
        return original if "/cairn/" in path else ""
    try:
        with open(path, "rb") as copy, open(original, "rb") as source:
            return original if copy.read() == source.read() else ""
    except OSError:
        return ""


def on_call(frame, event, argument):
    """Arcs are as `coverage` has them: entering and leaving a function count as minus its first line."""
    if steps > MAX_STEPS:
        sys.settrace(None)
        return None
    code = frame.f_code
    if code.co_filename not in originals:
        originals[code.co_filename] = original_of(code.co_filename)
    original = originals[code.co_filename]
    if not original:
        return None
    seen = arcs.setdefault(original, set())
    outside = -code.co_firstlineno
    is_resumed = frame.f_trace is not None
    last = frame.f_lineno if is_resumed else outside

    def on_step(frame, event, argument):
        global steps
        nonlocal last
        steps += 1
        if event == "line":
            seen.add((last, frame.f_lineno))
            last = frame.f_lineno
        elif event == "return":
            seen.add((last, outside))
        if steps > MAX_STEPS:
            sys.settrace(None)
        return frame.f_trace

    return on_step


def start_thread(function, *arguments):
    def traced(*values, **named):
        sys.settrace(on_call)
        function(*values, **named)

    return real_start_thread(traced, *arguments)


def save():
    sys.settrace(None)
    path = os.path.join(os.path.dirname(sys.executable), os.pardir, "arcs", os.urandom(8).hex())
    try:
        with open(path + ".draft", "wb") as file:
            file.write(marshal.dumps(arcs))
        os.rename(path + ".draft", path + ".arcs")
    except OSError:
        pass  # a host's sandbox forbids it


def save_and_exit(status):
    save()
    real_exit(status)


def main():
    sys.executable = sys.argv[1]  # so that the Python that Cairn remembers and starts again is traced too
    del sys.argv[:2]
    os._exit = save_and_exit
    _thread.start_new_thread = start_thread
    with open(sys.argv[0], "rb") as file:
        boot = compile(file.read(), sys.argv[0], "exec")
    sys.settrace(on_call)
    try:
        exec(boot, {"__name__": "__main__", "__file__": sys.argv[0]})
    finally:
        save()


if __name__ == "__main__":
    main()
