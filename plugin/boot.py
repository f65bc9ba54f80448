"""The launcher's way into the package. Python compiles this file at every start, so it stays tiny."""

import gc
import os
import sys

origin, state, *arguments = sys.argv[1:]
root = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
if os.path.basename(root) == "_plugin":  # a wheel has the plugin's files inside the package
    root = os.path.dirname(os.path.dirname(root))
machinery = sys.modules["_frozen_importlib_external"]  # importlib.machinery, without the cost of importing it


class Loader(machinery.SourceFileLoader):  # type: ignore[name-defined, misc]
    """Keeps Cairn's bytecode, and only Cairn's, under CAIRN_HOME: hosts checksum the plugin's folder."""

    def get_data(self, path: str) -> object:
        return super().get_data(path if path == self.path else self.in_cache(path))

    def set_data(self, path: str, data: bytes, **options: int) -> None:
        super().set_data(self.in_cache(path), data, **options)

    def in_cache(self, bytecode: str) -> str:
        """Not through sys.pycache_prefix, which all threads and all other modules share."""
        folder = os.path.splitdrive(os.path.dirname(self.path))[1].lstrip(os.sep)
        return os.path.join(state, "bytecode", folder, os.path.basename(bytecode))

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> object:
        if name.partition(".")[0] != "cairn":
            return None
        stem = os.path.join(root, *name.split("."))
        source = stem + ".py" if os.access(stem + ".py", os.F_OK) else os.path.join(stem, "__init__.py")
        return machinery.spec_from_file_location(name, source, loader=cls(name, source))


gc.set_threshold(100_000)  # Cairn makes few cycles, and looking for them slows imports and parsing
sys.meta_path.insert(0, Loader)  # type: ignore[arg-type]

if origin == "found":
    from cairn.system import relaunch

    relaunch.remember_python()

from cairn.cli import main  # noqa: E402

status = main(arguments)
os._exit(status)  # everything is flushed and committed; tearing the interpreter down only takes time
