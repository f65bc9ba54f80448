"""What the results of Claude Code's tools mean, and its notices about work in the background."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import dig, objects_at, text_at
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import in_tag, number_after, word_after
from cairn.base.shell import POWERSHELL, commits, failures
from cairn.hosts.claude import memory
from cairn.hosts.claude.content import EDITING_TOOLS, SHELL_TOOLS, edited_path, text_of
from cairn.stores.history.event import (
    Command,
    Delegation,
    Edit,
    Event,
    JobEnd,
    Message,
    Plan,
    Report,
    ToDo,
    ToDoList,
    Via,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.base.plumbing.jsondata import Json
    from cairn.stores.history.reader import Reader

# These are known to run no command and to change no file.
_LOOKING = ("Read", "Grep", "Glob", "LS", "LSP", "Web", "Skill", "ToolSearch", "mcp__", "TaskList", "TaskGet")
NOTICES = ("<task-notification>", "<agent-notification>")
_NEVER_RAN = ("Permission ", "<tool_use_error>", "Claude requested permission", "This command requires", "PreToolUse")
_IN_BACKGROUND = ("Command running in background", "Command did not complete within", "Command was manually back")
_NOT_ENDED = ("", "running", "pending")


@record
class ToolResult:
    given: Json  # what was kept of the call's input
    output: str
    details: object  # the record's toolUseResult
    failed: bool


def kept_input(name: str, given: object) -> Json | None:
    """What the call's result will be read with. None for a tool whose result is of no interest."""
    if name in SHELL_TOOLS:
        return {"command": text_at(given, "command")[:6000]}
    if name in EDITING_TOOLS:
        return {"path": edited_path(given)}
    if name == "TodoWrite":
        return {"todos": [[text_at(t, "content"), text_at(t, "status")] for t in objects_at(given, "todos")]}
    if name in _READERS:
        keys = ("plan", "planFilePath", "subject", "status", "taskId", "task_id", "shell_id", "bash_id", "description")
        return {key: str(value) for key in keys if (value := dig(given, key))}
    return None


def may_act(name: str) -> bool:
    """Also true of a tool that is not known here."""
    return name not in _READERS and not name.startswith(_LOOKING)


def events(reader: Reader, name: str, result: ToolResult) -> list[Event]:
    if name in SHELL_TOOLS:
        return _command(result, POWERSHELL if name == "PowerShell" else "")
    if result.failed:
        return []
    if name in EDITING_TOOLS:
        path = result.given["path"]
        return [] if memory.is_note(path, text_at(reader.state, "root")) else [Edit(path)]
    return _READERS[name](reader, result)


def notice(reader: Reader, text: str) -> list[Event]:
    """A job has ended. The host writes this when it queues it, and again when it delivers it."""
    heading = text.partition("<result>")[0]
    job = in_tag("task-id", heading) or in_tag("agent-id", heading)
    status = in_tag("status", heading)
    if not job or status in _NOT_ENDED or not reader.is_news(text):
        return []
    code = number_after("exit code", in_tag("summary", heading)[-40:])
    return [_ended(job, status, code), *report(reader, job, in_tag("result", text))]


def report(reader: Reader, agent: str, text: str) -> list[Event]:
    return [Report(text, agent=agent)] if text.strip() and reader.is_news(text.strip()) else []


def _command(result: ToolResult, shell: str) -> list[Event]:
    command = Command(result.given["command"], folder=result.given.get("folder", ""), shell=shell)
    command.commit = commits.in_output(command.text, result.output)
    command.pull_request = commits.pull_request_in(command.text, result.output)
    first, _, rest = result.output.partition("\n")
    if not result.failed:
        command.job = text_at(result.details, "backgroundTaskId")
        if not command.job and first.startswith(_IN_BACKGROUND):
            command.job = word_after("ID:", first)
        if not command.job:
            command.stopped = dig(result.details, "interrupted") is True
            command.exit_code = None if command.stopped else 0
            command.failure = failures.telling(command.text, 0, result.output)
    elif first.startswith(_NEVER_RAN):
        return []
    elif "[Request interrupted by user" in result.output[:200]:
        command.stopped = True
    else:
        code = number_after("Exit code", first) if first.startswith("Exit code") else None
        command.exit_code = 1 if code is None else code
        command.failure = failures.telling(command.text, command.exit_code, result.output if code is None else rest)
    return [command]


def _answers(reader: Reader, result: ToolResult) -> list[Event]:
    answers = dig(result.details, "answers")
    if not isinstance(answers, dict):
        return []
    lines = [
        f"({question}) {answer} {text_at(result.details, 'annotations', question, 'notes')}".rstrip()
        for question, answer in answers.items()
    ]
    return [Message("\n".join(lines), via=Via.ANSWER, by_person=True)]


def _plan(reader: Reader, result: ToolResult) -> list[Event]:
    """The result has the plan as the user approved it, perhaps after editing it."""
    text = text_at(result.details, "plan") or result.given.get("plan", "")
    saved_to = result.output.partition("has been saved to: ")[2].partition("\n")[0]
    file = text_at(result.details, "filePath") or result.given.get("planFilePath") or saved_to
    return [Plan(text, approved=True, file=file)]


def _todos(reader: Reader, result: ToolResult) -> list[Event]:
    return [ToDoList.of([ToDo(text, status=status) for text, status in result.given["todos"]])]


def _task_created(reader: Reader, result: ToolResult) -> list[Event]:
    number = text_at(result.details, "task", "id") or word_after("#", result.output)
    subject = result.given.get("subject", "")
    reader.hold("tasks", number, subject)
    return [ToDo(subject, number=number, status="pending")]


def _task_updated(reader: Reader, result: ToolResult) -> list[Event]:
    number, status = result.given.get("taskId", ""), result.given.get("status", "")
    if dig(result.details, "success") is False or not (status or "subject" in result.given):
        return []
    subject = result.given.get("subject") or text_at(reader.state, "tasks", number)
    reader.hold("tasks", number, subject)
    return [ToDo(subject, number=number, status=status)]


def _subagent(reader: Reader, result: ToolResult) -> list[Event]:
    agent = text_at(result.details, "agentId") or word_after("agentId:", result.output) or "unknown"
    if text_at(result.details, "status") == "async_launched" or result.output.startswith("Async agent launched"):
        return [Delegation(result.given.get("description") or agent, job=agent)]
    answer = text_of(dig(result.details, "content")) or result.output.partition("\nagentId:")[0]
    return report(reader, agent, answer)


def _job_output(reader: Reader, result: ToolResult) -> list[Event]:
    heading, _, output = result.output.partition("<output>")
    job = result.given.get("task_id") or result.given.get("bash_id", "")
    status = in_tag("status", heading)
    if not job or status in _NOT_ENDED:
        return []
    output = output.removesuffix("</output>")
    if in_tag("task_type", heading) == "local_agent":
        # Older versions list the subagent's tool calls, one a line, before its answer.
        answer = output.rpartition("\n[Tool: ")[2].partition("\n")[2] if "\n[Tool: " in output else output
        return [JobEnd(job=job), *report(reader, job, answer)]
    end = _ended(job, status, number_after("<exit_code>", heading))
    end.failure = failures.telling("", end.exit_code, output)
    return [end]


def _job_stopped(reader: Reader, result: ToolResult) -> list[Event]:
    return [JobEnd(job=result.given.get("task_id") or result.given.get("shell_id", ""))]


def _ended(job: str, status: str, code: int | None) -> JobEnd:
    return JobEnd(job=job, exit_code={"completed": 0, "failed": 1}.get(status) if code is None else code)


_READERS: dict[str, Callable[[Reader, ToolResult], list[Event]]] = {
    "AskUserQuestion": _answers,
    "ExitPlanMode": _plan,
    "TodoWrite": _todos,
    "TaskCreate": _task_created,
    "TaskUpdate": _task_updated,
    "Task": _subagent,
    "Agent": _subagent,
    "TaskOutput": _job_output,
    "BashOutput": _job_output,
    "TaskStop": _job_stopped,
    "KillShell": _job_stopped,
}
