"""Picks the lines of a command's output that name the cause of its failure."""

from __future__ import annotations

import re

from cairn.shell import signature

MAX_LINES = 5
_MAX_ROW = 2000

_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_TASK_LABEL = re.compile(r"\[[a-z][\w:.-]*\] ")  # task runners put it before each row of a task's output
# A compiler, a linter or a test runner says what is wrong, and where.
_DIAGNOSTIC = re.compile(
    r"""(?:vet:\ )?[^\s:]+\.\w+(?: :\d+:\d+:\ (?!note|warning)
                                | (?:\(\d+,\d+\):|:\d+:|:\d+:\d+\ -)\ (?:fatal\ )?error\b )
    | \d+:\d+\s+error\s | error\[E\d+\] | error\ TS\d+ | CONFLICT\ \( | panic:\ | thread\ '.*panicked\ at
    | ---\ FAIL:\ [^/]*$ | \(fail\)\ | FAILED\ \S+:: | ERROR\ \S+\.py | (?:FAIL|ERROR):\ test | not\ ok\ \d
    | ●\ .*› | FAIL\s+\S+\ > | E\s+(?:assert\ |\w+(?:Error|Exception)\b)""",
    re.VERBOSE,
)
# Any program says this, and so does a passing test that provokes an error.
_MESSAGE = re.compile(
    r"""(?:[\w./-]+:\ )?(?:error|Error|ERROR|fatal|FATAL): | (?:Uncaught\ )?[\w.]*(?:Error|Exception)(?:\ \[\w+\])?:\s
    | npm\ (?:error|ERR!)\ | (?:\S+\ ){1,4}command\ not\ found""",
    re.VERBOSE,
)
# These say only that something failed.
_VERDICT = re.compile(
    r"""FAIL\b(?!:|\s+\S+\ >) | g?make(?:\[\d+\])?:\ \*\*\*\ \[ | ERROR\ task\ failed | husky\ -\ .*failed
    | error:\ (?:script\ "|could\ not\ compile|aborting\ due|test\ failed,|Recipe\ |found\ \d+\ error)
    | exit\ status\ [1-9] | error\ Command\ failed | ELIFECYCLE | Traceback\ \( | ×\ Some\ \w+\ were\ emitted
    | npm\ (?:error|ERR!)(?:$|\ (?:path|command|errno|code|workspace|location|Lifecycle|A\ complete\ log)\b)""",
    re.VERBOSE,
)
# Most failures need none of the next four, so they are compiled on use.
_ALL_PASSED = r"0 fail$|ok\s+\S+\s+[\d(]|=* ?\d+ passed(?!.*(?:failed|error))|Tests:?\s+\d+ passed"
_HEADING = r"(?:at )?(\S+ [\w/]+(?: +FIXABLE)?) +━━"  # of a report whose message follows a cross
_GO_COMPLAINT = r"\S+_test\.go:\d+: .*(?:xpected|want|got|fail|error|should)"  # tests also log there
_FRAME_IN_TEST = r"at .*\.(?:test|spec)\.\w+:\d"
_CHATTER = ("--- PASS", "=== ", "ok ", "ok\t", "hint: ", "$ ")
_SIGNED = re.compile(r"[\w()/.:-]+(?: [\w/]+(?: FIXABLE)?)?: ")  # by a program, or with a place and a rule
# A test's name, a bare assertion and a mistyped path are the same for many causes.
_SAYS_LITTLE = re.compile(
    r"""---\ FAIL | \(fail\) | not\ ok | ● | FAIL\b | ERROR:\ test | FAILED\ (?!.*\ -\ .{20}) | \S+_test\.go:\d+:\s
    | (?:E\s+|FAILED\ .*\ -\ )?(?:assert\ |AssertionError) | thread\ ' | CONFLICT
    | \w*[Ee]rror:\ (?:expect\(|Expected\ value|Not\ equal|Should\ be|Received\ unexpected)
    | [Ee]rror:\ (?:usage|failed\ to\ push|could\ not\ apply) | .*(?:HTTP\ \d+|directory\ not\ found)
    | (?!\w+Error)[\w():]+:\ .*(?:[Nn]o\ such\ file\ or\ directory|no\ matches\ found|parse\ error|unmatched)""",
    re.VERBOSE,
)
_LIKELY = ("error", "failed", "fatal", "not found", "no such", "no match", "denied", "cannot", "exception", "invalid")


def in_output(output: str, *, has_failed: bool) -> list[str]:
    """One line for each distinct cause. Unless the command `has_failed` for sure, only recognised ones."""
    rows = _rows(output)
    found = _recognised(rows)
    if not found and has_failed:
        found = _likely(rows)
    if not found:
        found = [row for row in rows if _VERDICT.match(row)][:1]
    distinct: dict[str, str] = {}
    for row in found:
        distinct.setdefault(signature.of(row) or row, row)
        if len(distinct) == MAX_LINES:
            break
    return list(distinct.values())


def is_specific(line: str) -> bool:
    """Whether a stored line says what is wrong, so that the same line means the same trouble."""
    if _VERDICT.match(line) or _SAYS_LITTLE.match(line) or len(signature.of(line).split()) < 2:
        return False
    return bool(_DIAGNOSTIC.match(line) or _MESSAGE.match(line) or _SIGNED.match(line))


def _rows(output: str) -> list[str]:
    if "\x1b" in output:
        output = re.sub(_COLOUR, "", output)
    rows = []
    for row in output.splitlines():
        label = _TASK_LABEL.match(row)
        rows.append(row[label.end() if label else 0 :].strip()[:_MAX_ROW])
    return [row for row in rows if row]


def _recognised(rows: list[str]) -> list[str]:
    """The diagnostics first, then other messages."""
    diagnostics: list[str] = []
    messages: list[str] = []
    has_failed_go_test = any(row.startswith("--- FAIL") for row in rows)
    for row, following in zip(rows, [*rows[1:], ""]):
        if _VERDICT.match(row):
            continue
        if _DIAGNOSTIC.match(row) or (has_failed_go_test and re.match(_GO_COMPLAINT, row)):
            diagnostics.append(row)
            if _elaborates(following, row):
                diagnostics.append(following)
        elif following.startswith(("×", "--> ")) and (report := _report(row, following)):
            diagnostics.append(report)
        elif _MESSAGE.match(row) and not _is_provoked(row, following):
            messages.append(row)
        elif messages and not diagnostics and re.match(_ALL_PASSED, row):
            messages.clear()
    return diagnostics + messages


def _elaborates(following: str, diagnostic: str) -> bool:
    return "error TS" in diagnostic and following.startswith(("Property '", "Type '", "Types of "))


def _is_provoked(message: str, following: str) -> bool:
    """An error that a test made itself, and that the code under test only logged."""
    is_plain = message.startswith(("error: ", "Error: ")) and not message.startswith("expect", len("error: "))
    return is_plain and following.startswith("at ") and bool(re.match(_FRAME_IN_TEST, following))


def _report(first: str, second: str) -> str:
    """Joins a diagnostic that has its place in one row and its message in another. Nothing if it is none."""
    if second.startswith("--> "):
        return "" if first.startswith(("warning", "note", "help")) else f"{second[4:]}: {first}"
    heading = re.match(_HEADING, first)
    return f"{heading[1]}: {second[1:].strip()}" if heading else ""


def _likely(rows: list[str]) -> list[str]:
    """The last rows that sound like an error, or else the last rows."""
    pairs = zip(rows, [*rows[1:], ""])
    rows = [row for row, following in pairs if not _is_provoked(row, following)]
    rows = [row for row in rows if not (_VERDICT.match(row) or row.startswith(_CHATTER))]
    likely = [row for row in rows if any(sign in row.lower() for sign in _LIKELY)]
    signed = [row for row in likely if _SIGNED.match(row)]
    return signed[-3:] or likely[-3:] or rows[-2:]
