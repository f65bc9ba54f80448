"""The lines by which tools report errors. The first shape that fits a line decides what it is."""

from __future__ import annotations

import re

VERDICT = "verdict"  # says only that something failed
NAME = "name"  # says which test or file failed, which it may do for many causes
CAUSE = "cause"  # says what is wrong
HEADING = "heading"  # the cause is in the next line
MESSAGE = "message"  # any program may say it, and so may a test that passes


class Shape:
    """A line fits if it holds the `cue` and begins as the `pattern` says. Most patterns are thus never compiled."""

    def __init__(self, role: str, cue: str, pattern: str = "") -> None:
        self.role = role
        self.cue = cue
        self._pattern = pattern

    def begins(self, line: str) -> bool:
        return bool(re.match(self._pattern, line)) if self._pattern else line.startswith(self.cue)


_FILE = r"(?:vet: )?[^\s:]+\.\w+"

SHAPES = (
    # make, npm, yarn, bun, just, mise and husky
    Shape(VERDICT, ": *** [", r"g?make\b"),
    Shape(VERDICT, "npm ", r"npm (?:error|ERR!)(?:$| (?:path|command|errno|code|workspace|location|Lifecycle|A ))"),
    Shape(VERDICT, "ELIFECYCLE"),
    Shape(VERDICT, "error Command failed"),
    Shape(VERDICT, 'error: script "'),
    Shape(VERDICT, "error: Recipe "),
    Shape(VERDICT, "ERROR task failed"),
    Shape(VERDICT, "husky - ", r"husky - .*failed"),
    Shape(MESSAGE, "npm ", r"npm (?:error|ERR!) "),
    # Go
    Shape(NAME, "--- FAIL: ", r"--- FAIL: [^/]*$"),
    Shape(NAME, "_test.go:", r"\S+_test\.go:\d+: .*(?:xpected|want|got|fail|error|should)"),
    Shape(VERDICT, "exit status "),
    Shape(CAUSE, "panic: "),
    # Rust
    Shape(VERDICT, "error: could not compile"),
    Shape(VERDICT, "error: aborting due"),
    Shape(VERDICT, "error: test failed,"),
    Shape(CAUSE, "error[E"),
    Shape(HEADING, "' panicked at ", r"thread '.*:$"),
    # Python
    Shape(VERDICT, "Traceback ("),
    Shape(NAME, "FAILED ", r"FAILED \S+::"),
    Shape(NAME, "ERROR ", r"ERROR \S+\.py"),
    Shape(NAME, ": test", r"(?:FAIL|ERROR): test"),
    Shape(NAME, "E ", r"E\s+(?:assert |AssertionError)"),
    Shape(CAUSE, "E ", r"E\s+(?:[\w.]+(?:Error|Exception)\b|[\w.]+\.[A-Z]\w+: |fixture ')"),
    # JavaScript's test runners and linters
    Shape(HEADING, "● Test suite failed to run"),
    Shape(NAME, "● ", r"● .*›"),
    Shape(NAME, "(fail) "),
    Shape(NAME, "not ok ", r"not ok \d"),
    Shape(NAME, "FAIL ", r"FAIL\s+\S+ >"),
    Shape(VERDICT, "FAIL", r"FAIL\b"),
    Shape(VERDICT, "Test Suites: ", r".*failed"),
    Shape(VERDICT, "× Some ", r"× Some \w+ were emitted"),
    Shape(CAUSE, " error ", r"\d+:\d+\s+error\s"),
    Shape(CAUSE, "error TS"),
    # Maven, Gradle, Kotlin and Java
    Shape(CAUSE, "[ERROR] ", r"\[ERROR\] (?:\S+:\[\d|.*Could not (?:resolve|find))"),
    Shape(VERDICT, "[ERROR]"),
    Shape(VERDICT, "FAILURE: Build "),
    Shape(VERDICT, "BUILD FAILED"),
    Shape(CAUSE, "> Could not "),
    Shape(CAUSE, "e: file:"),
    Shape(MESSAGE, "Exception in thread "),
    Shape(MESSAGE, "Caused by: "),
    # C's linkers, and CMake
    Shape(VERDICT, "collect2: error: ld returned"),
    Shape(VERDICT, "error: linker command failed", r".*"),
    Shape(CAUSE, "undefined reference to", r".*"),
    Shape(HEADING, "Undefined symbols for "),
    Shape(HEADING, "CMake Error", r"CMake Error.*:$"),
    # Ruby, NuGet, Docker, PostgreSQL, git and the shell
    Shape(CAUSE, ".rb:", r"\S+\.rb:\d+:in .*\([\w:]+\)$"),
    Shape(CAUSE, " : error ", r"\S+ : error "),
    Shape(CAUSE, "Cannot connect to the Docker daemon"),
    Shape(CAUSE, "Error response from daemon: "),
    Shape(MESSAGE, ": ERROR: ", r"\S+: ERROR: "),
    Shape(NAME, "CONFLICT ("),
    Shape(MESSAGE, "not found", r"(?:\S+ ){1,4}command not found|sh: \d+: \S+: not found"),
    # Compilers and linters in general: a place, then a message
    Shape(CAUSE, ".", _FILE + r"(?::\d+:\d+: (?!note|warning)|(?:\(\d+,\d+\):|:\d+:|:\d+:\d+ -) (?:fatal )?error\b)"),
    # Programs and exceptions in general
    Shape(VERDICT, "error: found ", r"error: found \d+ error"),
    Shape(MESSAGE, ":", r"(?:[\w./-]+: )?(?:error|Error|ERROR|fatal|FATAL):"),
    Shape(MESSAGE, ": ", r"(?:Uncaught )?[\w.]*(?:Error|Exception)(?: \[\w+\])?: |[a-z]\w*(?:\.\w+)*\.[A-Z][a-z]\w+: "),
)


def present_in(output: str) -> list[Shape]:
    return [shape for shape in SHAPES if shape.cue in output]


def role_of(line: str, shapes: list[Shape]) -> str:
    for shape in shapes:
        if shape.cue in line and shape.begins(line):
            return shape.role
    return ""
