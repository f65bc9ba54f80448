"""Finds how a project overcame an error before: what came between that failure and the pass."""

from __future__ import annotations

from cairn.history.documents import Documents
from cairn.history.event import Command, Edit, Event, Prose
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.shell import causes, programs, signature
from cairn.support.text import stands_in
from cairn.work import commands, steps
from cairn.work.commands import Run
from cairn.work.steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_FAILURES = 12  # of one error, the newest are looked at
MAX_EVENTS = 40  # a pass that comes later may have other causes
MAX_FILES, MAX_COMMANDS = 4, 5  # more than that is other work
_DODGING = ("--no-verify", "HUSKY=0", "SKIP=", "|| true", "git stash")  # a pass after these proves nothing
_MENDING_NOTHING = ("status", "diff", "log", "show", "branch", "add")  # git's subcommands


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

    @property
    def stored_line(self) -> str:
        """The error as it was then. Unlike `line`, it is redacted."""
        return next(line for line in self.failed.failure.split("\n") if signature.of(line) == self.error)

    @property
    def has_begun(self) -> bool:
        return bool(self.files or self.commands)

    @property
    def is_new_way(self) -> bool:
        return not set(self.passing) <= set(self.failing)


def find(history: History, failure: str, is_in_context: Callable[[Command], bool]) -> Fix | None:
    """The newest fix for one of the failure's lines, the first line first."""
    for line in filter(causes.is_specific, failure.split("\n")):
        error = signature.of(line)
        longest_words = sorted(filter(str.isascii, error.split()), key=len)[-3:]
        alike = Documents(history).failures_with(longest_words, 10 * MAX_FAILURES)
        met = [each for each in alike if error in _errors(each.failure)]
        met.sort(key=lambda command: command.time, reverse=True)
        for failed in [each for each in met if not is_in_context(each)][:MAX_FAILURES]:
            fix = Fix(line, failed, history.by_id(failed.transcript))
            if _follow_to_pass(history, fix) and _is_about_the_error(fix, failure) and _carries_over(fix):
                return fix
    return None


def _errors(failure: str) -> list[str]:
    return [signature.of(line) for line in failure.split("\n")]


def _follow_to_pass(history: History, fix: Fix) -> bool:
    """Fills in the fix. False if the error came again first, or if no pass is on record."""
    root = fix.transcript.root
    waiting = commands.suspects_of(_run_of(fix.failed, root))
    fix.failing = [_line(step, root) for step in waiting]
    events = history.after(fix.failed, (Prose.kind, Edit.kind, Command.kind), MAX_EVENTS) if waiting else []
    is_gone = False  # once another error has taken its place, what is done is about that one
    for event in events:
        run = _run_of(event, root) if isinstance(event, Command) else None
        if run and (fix.error in _errors(run.command.failure) or any(sign in event.text for sign in _DODGING)):
            return False
        repeated = [step for step in run.steps if any(_repeats(step, each) for each in waiting)] if run else []
        if run and run.passed and repeated:
            fix.passing += [_line(step, root) for step in repeated]
            waiting = [failed for failed in waiting if not any(_repeats(step, failed) for step in repeated)]
        if not is_gone:
            _note(fix, event, [step for step in run.steps if step not in repeated] if run and run.passed else [])
        if not waiting:
            return True
        is_gone = is_gone or bool(run and run.failed and repeated)
    return False


def _note(fix: Fix, event: Event, other_steps: list[Step]) -> None:
    if isinstance(event, Edit):
        fix.files = list(dict.fromkeys([*fix.files, fix.transcript.relative(event.text)]))
    elif isinstance(event, Prose) and not (fix.has_begun and fix.explanation):
        fix.explanation.append(event.text)
    lines = [_line(step, fix.transcript.root) for step in other_steps if _may_mend(step)]
    fix.commands = list(dict.fromkeys(fix.commands + lines))


def _line(step: Step, root: str) -> str:
    """What a commit said, and which files were staged, is of no use next time."""
    subcommand = programs.git_subcommand(step.words)
    return f"git {subcommand}" if subcommand in ("commit", "add") else step.line(root)


def _run_of(command: Command, root: str) -> Run:
    return Run(command, steps.of_command(command, root), edits_before=0)


def _may_mend(step: Step) -> bool:
    return not (step.only_looks or step.purpose == "test" or programs.git_subcommand(step.words) in _MENDING_NOTHING)


def _repeats(later: Step, failed: Step) -> bool:
    if subcommand := programs.git_subcommand(failed.words):
        return programs.git_subcommand(later.words) == subcommand
    if failed.purpose:
        return later.purpose == failed.purpose and not commands.is_narrower(later, failed)
    return later.words[:2] == failed.words[:2]


def _is_about_the_error(fix: Fix, failure: str) -> bool:
    """Whether what was done can be put down to this error, rather than to chance or to another error."""
    if not (fix.has_begun or fix.is_new_way) or len(fix.files) > MAX_FILES or len(fix.commands) > MAX_COMMANDS:
        return False
    then = _errors(fix.failed.failure)
    return then[0] == fix.error or set(then) <= set(_errors(failure))


def _carries_over(fix: Fix) -> bool:
    """Edits that answered a stock message help again only if it is not about other code, and the agent spoke of it."""
    if not fix.files or not signature.is_stock(fix.line):
        return True
    if signature.has_place(fix.line):
        return False
    said = " ".join(fix.explanation).lower()
    return any(stands_in(word, said) for word in fix.error.split()[1:] if len(word) > 4)
