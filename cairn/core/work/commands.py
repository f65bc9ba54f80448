"""What a session's commands show: how the work is built, tested and run, and what is still broken."""

from __future__ import annotations

import os

from cairn.base.plumbing import files
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import stands_in
from cairn.base.shell import programs
from cairn.core.work import steps
from cairn.core.work.steps import Step
from cairn.stores.history.event import Command, Edit, Event

MAX_REPEATED, MAX_CHECKS, MAX_FAILURES, MAX_READ = 8, 3, 3, 5
RECENT_COMMANDS = 40  # what has not been run in so many commands has gone out of use
STALE_AFTER_EDITS = 20  # a failure that has not been run again by then says little about the code as it is
_CONFLICTING = ("merge", "rebase", "cherry-pick", "pull", "revert", "stash")
_CONCLUDING = ("commit", "reset", *_CONFLICTING)
_MISCALLED = ("not found", "no such file", "unknown ", "unrecognized ", "usage:", "missing script", "no module named")
_READERS = ("cat", "sed", "nl", "head", "tail")


@record
class Run:
    command: Command
    steps: list[Step]
    edits_before: int  # how many edits the session had made by then

    @property
    def failed(self) -> bool:
        """A search at the end of a pipe exits 1, silently, when it finds nothing."""
        found_nothing = self.command.exit_code == 1 and bool(self.steps) and self.steps[-1].is_filtered
        return bool(self.command.failure) or (bool(self.command.exit_code) and not found_nothing)

    @property
    def passed(self) -> bool:
        return not (self.failed or self.command.is_running or self.command.stopped)


@record
class Failure:
    command: Command
    suspects: list[Step]  # one of these failed; more than one if the output does not tell which
    edits_since: int


def runs_in(events: list[Event], root: str) -> list[Run]:
    runs, edits = [], 0
    for event in events:
        if isinstance(event, Command):
            runs.append(Run(event, steps.of_command(event, root), edits))
        edits += isinstance(event, Edit)
    return runs


def in_use(runs: list[Run]) -> list[Step]:
    """The steps that are run again and again, and the latest checks. Each has passed at least once."""
    counts: dict[tuple[str, str], int] = {}
    for run in runs:
        for step in run.steps:
            counts[step.key] = counts.get(step.key, 0) + 1
    candidates = _candidates(runs)
    repeated = sorted((step for step in candidates if counts[step.key] > 1), key=lambda step: -counts[step.key])
    checks = [step for step in candidates if step.purpose]
    last_of_each_purpose = {step.purpose: step for step in reversed(checks)}
    chosen = [*repeated[:MAX_REPEATED], *checks[:MAX_CHECKS], *last_of_each_purpose.values()]
    return list({step.key: step for step in chosen}.values())


def _candidates(runs: list[Run]) -> list[Step]:
    """The recent steps that may be offered, the last first."""
    has_passed = {step.key for run in runs if run.passed for step in run.steps}
    acting = [run for run in runs if not all(step.only_looks for step in run.steps)]
    latest: dict[tuple[str, str], Step] = {}
    for run in reversed(acting[-RECENT_COMMANDS:]):
        for step in reversed(run.steps):
            if step.key in has_passed and step.may_be_offered:
                # A formatter is given whichever files were just changed, so its last use stands for all.
                is_formatting_files = step.purpose == "format" and bool(_selectors(step))
                latest.setdefault((step.folder, step.words[0]) if is_formatting_files else step.key, step)
    return list(latest.values())


def failures(runs: list[Run], edits: int) -> list[Failure]:
    """Of checks, jobs and merges, the newest first. `edits` is how many the session has made in all."""
    standing: list[Failure] = []
    for run in runs:
        suspects = suspects_of(run) if run.failed else []
        passed = run.steps if run.passed else _before(suspects, run.steps)
        standing = _not_cleared(standing, passed)
        if suspects and _is_certain(run.command) and _is_worth_telling(run, suspects):
            standing = _not_cleared(standing, suspects)  # the newer failure takes their place
            standing.append(Failure(run.command, suspects, edits - run.edits_before))
    return [each for each in reversed(standing) if each.edits_since <= STALE_AFTER_EDITS][:MAX_FAILURES]


def worth_waiting_for(job: Command, root: str, *, is_old: bool) -> bool:
    """Not one that only looked, nor a check that `is_old` and so has surely ended unrecorded."""
    acting = [step for step in steps.of_command(job, root) if not step.only_looks or step.words[0] in ("tail", "sleep")]
    return bool(acting) and not (is_old and all(step.purpose for step in acting))


def removed_files(runs: list[Run]) -> set[str]:
    """Those that the session's commands deleted, and that are indeed gone."""
    removing = (step for run in runs if run.passed for step in run.steps if "rm" in step.words[:2])
    named = {os.path.normpath(os.path.join(step.folder, word)) for step in removing for word in step.words[1:]}
    return {path for path in named if not os.path.lexists(path)}


def files_read(runs: list[Run]) -> list[str]:
    """For a host whose agent reads through the shell. The last first."""
    found: dict[str, None] = {}
    for step in (step for run in reversed(runs) if run.passed for step in reversed(run.steps)):
        name = step.words[-1]
        is_file_name = "." in os.path.basename(name)[1:] and not any(sign in name for sign in " *$")
        if step.words[0] in _READERS and step.stands_alone and is_file_name and "-i" not in step.words:
            found[os.path.normpath(os.path.join(step.folder, name))] = None
        if len(found) == MAX_READ:
            break
    return list(found)


def suspects_of(run: Run) -> list[Step]:
    """The steps of a failed command that may be the one that failed."""
    acting = [step for step in run.steps if not step.only_looks]
    if len(acting) < 2:
        return acting
    from cairn.base.shell import signature  # compiling its patterns takes time

    # A file's name says nothing of the tool: a linter also complains of `cart_test.go`.
    said = "\n".join(map(signature.without_place, run.command.failure.split("\n"))).lower()
    named = [step for step in acting if any(sign in said for sign in _signs_of(step))]
    return named or acting


def _signs_of(step: Step) -> tuple[str, ...]:
    """What the output of its failure is likely to hold."""
    subcommand = programs.git_subcommand(step.words)
    if subcommand in _CONFLICTING:
        return ("conflict",)
    if subcommand:
        return (f"to {subcommand}",)
    if step.purpose == "test":
        return ("--- fail", "fail\t", "fail ", "assert", "test")
    return (step.purpose,) if step.purpose else ()


def _before(suspects: list[Step], all_steps: list[Step]) -> list[Step]:
    return all_steps[: all_steps.index(suspects[0])] if suspects else []


def _is_certain(command: Command) -> bool:
    """Without an exit code to show it, only a tool's own finding counts: a passing test may log an error too."""
    if command.stopped:
        return False
    from cairn.base.shell import error_shapes, signature

    shapes = error_shapes.present_in(command.failure)
    roles = {error_shapes.role_of(line, shapes) for line in command.failure.split("\n")}
    return (
        bool(command.exit_code or roles - {"", error_shapes.MESSAGE})
        or "CONFLICT" in command.failure
        or signature.has_place(command.failure)
    )


def _is_worth_telling(run: Run, suspects: list[Step]) -> bool:
    """A typo in a one-off command is not: the agent has put that right, or given it up."""
    if run.command.job or all(step.purpose for step in suspects):
        return True
    can_conflict = all(programs.git_subcommand(step.words) in _CONFLICTING for step in suspects)
    return can_conflict and "conflict" in run.command.failure.lower()


def _not_cleared(standing: list[Failure], later: list[Step]) -> list[Failure]:
    """Where it is not known which step failed, a pass of any of them leaves nothing that could be said for sure."""
    return [failure for failure in standing if not any(_clears(step, failure) for step in later)]


def _clears(later: Step, failure: Failure) -> bool:
    reran_failed_test = any(stands_in(name, failure.command.failure) for name in _test_names(later))
    # The check itself never ran, so any that does has put that right.
    was_miscalled = failure.command.exit_code in (126, 127) or any(
        sign in failure.command.failure.lower() for sign in _MISCALLED
    )
    if was_miscalled and later.purpose in {failed.purpose for failed in failure.suspects} - {""}:
        return True
    return reran_failed_test or any(_covers(later, failed) for failed in failure.suspects)


def _covers(later: Step, failed: Step) -> bool:
    """Whether the later step does all that the failed one did, as far as words can tell."""
    if not files.is_within(failed.folder, later.folder) and not files.is_within(later.folder, failed.folder):
        return False
    if programs.git_subcommand(failed.words):
        return programs.git_subcommand(later.words) in _CONCLUDING
    if not failed.purpose or not later.purpose:
        return later.words == failed.words
    if failed.purpose != later.purpose:
        return (failed.purpose, later.purpose) == ("build", "test")  # tests that run have been built
    return not is_narrower(later, failed)


def is_narrower(later: Step, failed: Step) -> bool:
    """Whether it picks files or tests that need not include the failed step's."""
    theirs = _selectors(failed)
    return any(not any(each.startswith(selector) for each in theirs) for selector in _selectors(later))


def _selectors(step: Step) -> list[str]:
    paths = [word for word in step.words[1:] if not word.startswith("-") and ("/" in word or "." in word)]
    return [*filter(None, (path.removeprefix("./").rstrip("./") for path in paths)), *_test_names(step)]


def _test_names(step: Step) -> list[str]:
    patterns = [name for flag, name in zip(step.words, step.words[1:]) if flag in ("-run", "-k", "-t", "--filter")]
    patterns += [word.rpartition("::")[2] for word in step.words if "::" in word]
    return [name.strip("^$") for pattern in patterns for name in pattern.split("|")] if step.purpose == "test" else []
