"""The launcher's way into the package. Python compiles this file at every start, so it stays small."""

import gc
import os
import sys

origin, state, *arguments = sys.argv[1:]
root = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
if os.path.basename(root) == "_plugin":  # a wheel has the plugin's files inside the package
    root = os.path.dirname(os.path.dirname(root))


def report(error: Exception) -> int:
    """Tells the user that Cairn cannot be loaded. Nothing of the package is used, since that is what is broken."""
    import json
    import time

    problem = f"Cairn cannot run on Python {sys.version.split()[0]} ({error!r}). Update or reinstall it."
    try:
        with open(os.path.join(state, "errors.log"), "a+", encoding="utf-8") as log:
            if log.tell() < 100_000:
                log.write(time.strftime("%Y-%m-%dT%H:%M:%S.000Z start: ", time.gmtime()) + problem + "\n")
    except OSError:
        pass
    if arguments[:1] not in (["hook"], ["statusline"]):
        print(problem, file=sys.stderr, flush=True)
        return 1
    sys.stdin.buffer.read()  # a host reports a hook that leaves its input unread
    if arguments[:1] == ["statusline"]:
        print(problem, flush=True)
    elif arguments[1:] == ["session-start"] and os.environ.get("CAIRN_OFF") != "1":
        print(json.dumps({"systemMessage": problem}), flush=True)
    return 0


gc.set_threshold(100_000)  # Cairn makes few cycles, and looking for them slows imports and parsing
try:
    os.makedirs(state, 0o700, exist_ok=True)  # Python would make it for the bytecode, readable by everybody
except OSError:
    pass
sys.pycache_prefix = os.path.join(state, "bytecode")  # hosts checksum the plugin's folder
sys.path.append(root)
try:
    from cairn.cli import main

    if origin == "found":
        from cairn.base.process import relaunch

        relaunch.remember_python()
    status = main(arguments)
except Exception as error:
    status = report(error)
os._exit(status)  # everything is flushed and committed; tearing the interpreter down only takes time
