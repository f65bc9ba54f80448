"""The launcher's way into the package. Python compiles this file at every start, so it stays tiny."""

import gc
import marshal
import os
import sys

origin, state, *arguments = sys.argv[1:]
root = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
if os.path.basename(root) == "_plugin":  # a wheel has the plugin's files inside the package
    root = os.path.dirname(os.path.dirname(root))
machinery = sys.modules["_frozen_importlib_external"]  # importlib.machinery, without the cost of importing it
cache = os.path.join(state, "bytecode", os.path.splitdrive(root)[1].lstrip(os.sep), "cairn", "")


class Loader(machinery.SourceFileLoader):  # type: ignore[name-defined, misc]
    """Keeps Cairn's bytecode under CAIRN_HOME, since hosts checksum the plugin's folder, and loads it in few steps."""

    def get_code(self, name: str) -> object:
        source = os.stat(self.path)
        stamp = machinery.MAGIC_NUMBER + b"%d %d\n" % (source.st_mtime_ns, source.st_size)
        path = f"{cache}{name}.{sys.implementation.cache_tag}.pyc"
        try:
            kept = self.get_data(path)
            if kept.startswith(stamp):
                return marshal.loads(kept[len(stamp) :])
        except (OSError, EOFError, TypeError, ValueError):
            pass
        code = self.source_to_code(self.get_data(self.path), self.path)
        self.set_data(path, stamp + marshal.dumps(code))
        return code

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> object:
        if name.partition(".")[0] != "cairn":
            return None
        stem = root + os.sep + name.replace(".", os.sep)
        is_module = os.access(stem + ".py", os.F_OK)
        source = stem + (".py" if is_module else os.sep + "__init__.py")
        spec = type(sys.__spec__)(name, cls(name, source), origin=source)
        spec.has_location, spec.cached = True, ""
        spec.submodule_search_locations = None if is_module else [stem]
        return spec


gc.set_threshold(100_000)  # Cairn makes few cycles, and looking for them slows imports and parsing
sys.meta_path.insert(0, Loader)  # type: ignore[arg-type]

if origin == "found":
    from cairn.system import relaunch

    relaunch.remember_python()

from cairn.cli import main  # noqa: E402

status = main(arguments)
os._exit(status)  # everything is flushed and committed; tearing the interpreter down only takes time
