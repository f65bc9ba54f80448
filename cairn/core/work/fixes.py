"""Finds how a project overcame an error before: the same command passed after a change of environment or invocation.

An error that was answered by editing code is left alone, since the same message from other code has another cause.
"""

from __future__ import annotations

from cairn.base.shell import causes, programs, signature
from cairn.core.work import commands, remedies, steps
from cairn.core.work.commands import Run
from cairn.core.work.steps import Step
from cairn.stores.history.documents import HistoryDocuments
from cairn.stores.history.event import Command, Edit, Event, Prose
from cairn.stores.history.store import History
from cairn.stores.history.transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_FAILURES = 12  # of one error, the newest are looked at
MAX_EVENTS = 40  # a pass that comes later may have other causes
MAX_FILES, MAX_COMMANDS = 4, 5  # more than that is other work
_DODGING = ("--no-verify", "HUSKY=0", "SKIP=", "|| true", "git stash")  # a pass after these proves nothing
_SLIPS = ("syntax error", "unexpected eof", "bad substitution", "parse error", "bad pattern", "usage:")  # of typing


class Fix:
    """What was said and done after an error's last appearance. Commands are lines to run from the project's root."""

    def __init__(self, line: str, failed: Command, transcript: Transcript) -> None:
        self.line = line  # of the present failure
        self.error = signature.of(line)
        self.failed = failed
        self.transcript = transcript
        self.explanation: list[str] = []  # what the agent said until it began to mend
        self.files: list[str] = []
        self.commands: list[str] = []
        self.failing: list[str] = []
        self.passing: list[str] = []
        self.is_new_way = False  # the same work was called for in another way

    @property
    def stored_line(self) -> str:
        """The error as it was then. Unlike `line`, it is redacted."""
        return next(line for line in self.failed.failure.split("\n") if signature.of(line) == self.error)

    @property
    def has_begun(self) -> bool:
        return bool(self.files or self.commands)


def find(history: History, failure: str, is_in_context: Callable[[Command], bool]) -> Fix | None:
    """The newest fix for one of the failure's lines, the first line first."""
    for line in filter(causes.is_specific, failure.split("\n")):
        if any(slip in line.lower() for slip in _SLIPS):
            continue
        error = signature.of(line)
        words = [word for word in error.split() if word.isascii() and word in line.lower()]
        longest_words = sorted(words, key=len)[-3:]
        alike = HistoryDocuments(history).failures_with(longest_words, 10 * MAX_FAILURES)
        met = [each for each in alike if error in _errors(each.failure)]
        met.sort(key=lambda command: command.time, reverse=True)
        for failed in [each for each in met if not is_in_context(each)][:MAX_FAILURES]:
            fix = Fix(line, failed, history.by_id(failed.transcript))
            if _Episode(fix).follow_to_pass(history) and _is_about_the_error(fix, failure) and _carries_over(fix):
                return fix
    return None


def _errors(failure: str) -> list[str]:
    return [signature.of(line) for line in failure.split("\n")]


class _Episode:
    """Fills in a fix from the events after its failure."""

    def __init__(self, fix: Fix) -> None:
        self._fix = fix
        self._root = fix.transcript.root
        self._waiting = commands.suspects_of(_run_of(fix.failed, self._root))  # the steps that have yet to pass
        self._has_next_error = False  # from then on, what is done is about that one
        fix.failing = [_line(step, self._root) for step in self._waiting]

    def follow_to_pass(self, history: History) -> bool:
        """False if the error came again first, or if no pass is on record."""
        if not self._waiting:
            return False
        for event in history.after(self._fix.failed, (Prose.kind, Edit.kind, Command.kind), MAX_EVENTS):
            if isinstance(event, Edit) and not (self._has_next_error or remedies.is_settings_file(event.text)):
                return False
            if not isinstance(event, Command):
                self._note_words_or_edit(event)
                continue
            if self._fix.error in _errors(event.failure) or any(sign in event.text for sign in _DODGING):
                return False
            run = _run_of(event, self._root)
            # What may have mended it must not be offered, and what else ran proves nothing.
            if not self._has_next_error and any(
                remedies.may_destroy(each) and not remedies.prepares(each) for each in run.steps
            ):
                return False
            self._note_run(run)
            if not self._waiting:
                return True
        return False

    def _note_words_or_edit(self, event: Event) -> None:
        fix = self._fix
        if self._has_next_error:
            return
        if isinstance(event, Edit):
            fix.files = list(dict.fromkeys([*fix.files, fix.transcript.relative(event.text)]))
        elif not (fix.has_begun and fix.explanation):
            fix.explanation.append(event.text)

    def _note_run(self, run: Run) -> None:
        fix = self._fix
        repeated = [step for step in run.steps if any(_repeats(step, failed) for failed in self._waiting)]
        if run.failed and repeated:
            self._has_next_error = True
        if not run.passed:
            return
        fix.passing += [_line(step, self._root) for step in repeated]
        fix.is_new_way |= any(_is_called_otherwise(step, failed) for step in repeated for failed in self._waiting)
        self._waiting = [failed for failed in self._waiting if not any(_repeats(step, failed) for step in repeated)]
        if not self._has_next_error:
            mending = [
                _line(step, self._root) for step in run.steps if step not in repeated and remedies.prepares(step)
            ]
            fix.commands = list(dict.fromkeys(fix.commands + mending))


def _line(step: Step, root: str) -> str:
    """What a commit said, and which files were staged, is of no use next time."""
    subcommand, line = programs.git_subcommand(step.words), step.line(root)
    if subcommand not in ("commit", "add"):
        return line
    options = [word for word in step.words if word in ("--no-gpg-sign", "--allow-empty", "--no-edit")]
    return " ".join([f"{line} ".partition(f" {subcommand} ")[0], subcommand, *options])


def _run_of(command: Command, root: str) -> Run:
    return Run(command, steps.of_command(command, root), edits_before=0)


def _is_called_otherwise(later: Step, failed: Step) -> bool:
    """With another variable, wrapper, program or option. Other operands make it other work."""
    if later.line("") == failed.line("") or not _repeats(later, failed):
        return False
    if programs.git_subcommand(failed.words) in ("commit", "add"):  # its message and its files always differ
        return _line(later, "") != _line(failed, "")
    return later.folder != failed.folder or _plain_operands(failed) <= set(later.words)


def _plain_operands(step: Step) -> set[str]:
    """Without the values of options, and addresses, which are part of how it is called."""
    words = step.words
    return {
        word for before, word in zip(words, words[1:]) if not (word[:1] == "-" or before[:2] == "--" or "://" in word)
    }


def _repeats(later: Step, failed: Step) -> bool:
    if subcommand := programs.git_subcommand(failed.words):
        return programs.git_subcommand(later.words) == subcommand
    if failed.purpose:
        return later.purpose == failed.purpose and not commands.is_narrower(later, failed)
    is_same_program = later.words[0].rstrip("3") == failed.words[0].rstrip("3")  # python, or python3
    return is_same_program and programs.operands(later.words)[:2] == programs.operands(failed.words)[:2]


def _is_about_the_error(fix: Fix, failure: str) -> bool:
    """Whether what was done can be put down to this error, rather than to chance or to another error."""
    if not (fix.has_begun or fix.is_new_way) or len(fix.files) > MAX_FILES or len(fix.commands) > MAX_COMMANDS:
        return False
    then = _errors(fix.failed.failure)
    return then[0] == fix.error or set(then) <= set(_errors(failure))


def _carries_over(fix: Fix) -> bool:
    """A changed setting alone answers only an error that names something."""
    return not fix.files or bool(fix.commands) or not signature.is_stock(fix.line)
