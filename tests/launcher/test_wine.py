"""The loop on a Windows Python under Wine, which is not Windows."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.host
PYTHON = os.environ.get("CAIRN_TEST_WINDOWS_PYTHON")


def test_the_whole_loop():
    if not (PYTHON and shutil.which("wine")):
        pytest.skip("NOT TESTED: it needs Wine, and a python.exe in CAIRN_TEST_WINDOWS_PYTHON")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        env = {
            "HOME": root,
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "WINEPREFIX": f"{root}/wine",
            "WINEDEBUG": "-all",
        }
        env["WINEPATH"] = "Z:" + str(Path(PYTHON).parent / "Library" / "bin").replace("/", "\\")
        command = ["wine", PYTHON, "Z:" + str(Path(__file__).with_name("windows_loop.py")), "C:\\users"]
        try:
            done = subprocess.run(command, env=env, input=b"", capture_output=True, timeout=600)
        finally:
            for option in ("-k", "-w"):  # only the server of this prefix
                subprocess.run(["wineserver", option], env=env)
    assert done.stdout.count(b"passed:") == 5, (done.stdout + done.stderr).decode(errors="replace")
