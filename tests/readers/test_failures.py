"""Which lines of a failure are kept, and what makes two errors the same."""

import random

import pytest

from cairn.base.shell import causes, failures, signature
from tests.support.user import TOKEN

TSC = "src/a.ts(3,7): error TS2307: Cannot find module 'left-pad'."
GO = "internal/sync.go:4:2: undefined: errors"
CASES = {
    "a compiler": (f'$ tsc\n{TSC}\nerror: script "check" exited with code 2', [TSC]),
    "a build before tests": (f"# example/internal\n{GO}\nFAIL\texample/internal [build failed]\nFAIL", [GO]),
    "a task runner's labels": (f"[lint] {GO}\n[lint] \terrors.New(x)\n[lint] ERROR task failed", [GO]),
    "colours": (f"\x1b[31m{TSC}\x1b[0m\r\nmake: *** [all] Error 2", [TSC]),
    "one error in many places": (f"{GO}\nother.go:9:1: undefined: errors", [GO]),
    "a traceback": (
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    import yaml\nModuleNotFoundError: No module named 'yaml'",
        ["ModuleNotFoundError: No module named 'yaml'"],
    ),
    "pytest": (
        "    def test_a():\n>       assert f() == 2\nE       assert 1 == 2\nFAILED t/test_a.py::test_a - assert 1 == 2\n1 failed, 3 passed",
        ["E assert 1 == 2", "FAILED t/test_a.py::test_a - assert 1 == 2"],
    ),
    "a Go test": (
        "--- FAIL: TestPush (0.1s)\n    push_test.go:8: starting\n    push_test.go:9: got 1, want 2\nFAIL",
        ["--- FAIL: TestPush (0.1s)", "push_test.go:9: got 1, want 2"],
    ),
    "a report in two rows": (
        "src/a.ts:1:2 lint/style/noVar ━━━━━━\n\n  × Use let.\n\n  1 │ var a\ncheck ━━━━━\n  × Some errors were emitted",
        ["src/a.ts:1:2 lint/style/noVar: Use let."],
    ),
    "a place under its message": ("F401 `os` imported but unused\n --> a.py:1:8\n  |", ["a.py:1:8: F401 `os` imported but unused"]),
    "an error that a passing test logs": (
        f"error: No database\n    at <anonymous> (/a/b.test.ts:3:1)\nError: retrying\n 9 pass\n 0 fail\n{TSC}",
        [TSC],
    ),
    "npm": ("npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve\nnpm error", ["npm error ERESOLVE unable to resolve"]),
    "a caught exception": ("KeyError: 'a'\n\nDuring handling of the above exception, another:\ndb.errors.NoTable: users", ["db.errors.NoTable: users"]),
    "a fixture": ("E       fixture 'db' not found\nERROR t.py::test_a", ["E fixture 'db' not found", "ERROR t.py::test_a"]),
    "Maven": ("[ERROR] COMPILATION ERROR :\n[ERROR] /a/A.java:[3,2] package b does not exist\n[ERROR] -> [Help 1]", ["[ERROR] /a/A.java:[3,2] package b does not exist"]),
    "Gradle": ("FAILURE: Build failed with an exception.\n   > Could not find a:b:1.\nBUILD FAILED in 2s", ["> Could not find a:b:1."]),
    "a linker": ("a.c:(.text+0x1f): undefined reference to `f'\ncollect2: error: ld returned 1 exit status", ["a.c:(.text+0x1f): undefined reference to `f'"]),
    "a panic": ("thread 'a' panicked at a.rs:4:5:\nURL must be set\nerror: test failed, to rerun", ["thread 'a' panicked at a.rs:4:5: URL must be set"]),
    "jest": ("FAIL a.js\n ● Test suite failed to run\n\n  No module 'b'\nTest Suites: 1 failed", ["● Test suite failed to run: No module 'b'"]),
    "Ruby": ("a.rb:1:in `require': cannot load such file -- b (LoadError)\n\tfrom a.rb:1", ["a.rb:1:in `require': cannot load such file -- b (LoadError)"]),
    "only a verdict": ('Done\nerror: script "lint" exited with code 1', None),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    ("command", "code"), [("make", 2), ("make 2>&1 | tail", 0), ("sed -i s/a/b/ c; make; true", 0), ("make", None)]
)
def test_the_cause_is_kept(name, command, code):
    output, expected = CASES[name]
    found = failures.telling(command, code, output).split("\n")
    assert found == expected if expected else found != [""]


@pytest.mark.parametrize(
    "command", ["make", "cat build.log | tail", "cd a && git diff | head", "ls; sed -n 1,9p log", "rtk grep -r error . | head", "docker logs a | tail"]
)  # fmt: skip
def test_an_error_that_is_only_quoted_is_no_failure(command):
    assert failures.telling(command, 0, TSC) == ""


def test_an_unknown_failure_keeps_its_likeliest_line_without_secrets():
    assert failures.telling("deploy", 1, "Starting\nssh: permission denied\nBye") == "ssh: permission denied"
    assert TOKEN not in failures.telling("deploy", 1, f"error: {TOKEN} has expired")
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEowIBAAKCAQEAerror/Zx9\n" * 9 + "-----END RSA PRIVATE KEY-----"
    assert "MIIE" not in failures.telling("deploy", 1, key)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (TSC, "/home/a/lib/b.tsx(300,1): error TS2307: Cannot find module 'left-pad'.", True),
        (TSC, TSC.replace("left-pad", "@scope/pad"), False),
        ("a.c:1:9: fatal error: curl/curl.h: No such file", "a.c:1:9: fatal error: openssl/ssl.h: No such file", False),
        ("Error: cannot open '/tmp/a1/app.conf'", "Error: cannot open '/tmp/b/c/app.conf'", True),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:54321", "Error: connect ECONNREFUSED 10.0.0.2:41234", True),
        (TSC, TSC.replace("2307", "2306"), False),
        ("error: no '@a/b' from '/tmp/x-Qx71/a.ts'", "error: no '@a/b' from 'C:\\x\\b.ts'", True),
        ("Error: 9f3c2ab1 timed out after 30.5s at 0x7ffe12ab", "Error: 77aa0cd9e timed out after 2s at 0x10203040", True),
        ("zsh:1: command not found: go", "bash:12: command not found: go", True),
    ],
)  # fmt: skip
def test_signatures(one, other, is_same):
    assert (signature.of(one) == signature.of(other)) == is_same


def test_any_output_gives_a_few_short_lines():
    rng = random.Random(15)
    pieces = [row for output, _ in CASES.values() for row in output.split("\n")] + ["\n"] * 40 + ["\ud800", "\0", "×", "-->"]  # fmt: skip
    for _ in range(300):
        output = "".join(rng.choices(pieces, k=rng.randint(0, 40)))
        lines = failures.telling("a | b", rng.choice([0, 1, None]), output).encode().decode().split("\n")
        assert len(lines) <= causes.MAX_LINES and max(map(len, lines)) <= failures.MAX_CHARACTERS
