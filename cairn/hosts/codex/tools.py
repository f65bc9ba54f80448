"""Commands, edits and the other tool calls in a rollout.

Codex may report one command three times: as a call with its output, as an event when it ends, and as a completed
item. Whichever comes first is used. In code mode the call is a script, and only newer threads have the items.
"""

from __future__ import annotations

import os

from cairn.base.plumbing.jsondata import dig, load_any, objects_at, strings_in, text_at
from cairn.base.shell import commits, failures, patch
from cairn.hosts.codex import output
from cairn.hosts.codex.output import CommandResult
from cairn.hosts.codex.rollout import path_of_uri
from cairn.stores.history.event import Command, Edit, Event, JobEnd, Message, Report, ToDo, ToDoList, Via
from cairn.stores.history.reader import Reader, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
_REPORTING = ("wait_agent", "close_agent", "wait")
# These are known to run no command and to change no file.
_LOOKING = ("view_image", "list_", "read_", "tool_", "spawn_", "send_", "resume_", "request_", "mcp__", "get_", "web")
_MAX_COMMAND = 6000


class Tools:
    """Keeps the `calls` whose output is yet to come, and the `jobs` that are running, in the reader's state."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._state = reader, reader.state

    def call(self, payload: Json) -> list[Event]:
        name = text_at(payload, "name") or "local_shell"
        given = payload.get("input") or payload.get("action") or load_any(text_at(payload, "arguments"))
        if name == "exec":
            from cairn.hosts.codex import script

            calls = script.calls_in(text_at(payload, "input"))
            steps = [step for name, given in calls if name != "apply_patch" and (step := self._step(name, given))]
            waiting = {"tool": "script", "steps": steps} if steps else None
        else:
            waiting = self._step(name, given)
        if waiting:
            self._reader.hold("calls", text_at(payload, "call_id"), waiting)
            acts = waiting["tool"] in ("command", "patch")
        else:
            acts = name != "exec" and not (name.startswith(_LOOKING) or payload.get("namespace"))
        self._reader.acting_calls += acts
        self._reader.note_turn(Turn.WORKING)
        return []

    def output(self, payload: Json) -> list[Event]:
        call_id = text_at(payload, "call_id")
        step = self._state.get("calls", {}).pop(call_id, None)
        if not step:
            return []
        parts = output.parts_of(payload.get("output"))
        if step["tool"] == "script":
            return self._script(step["steps"], parts)
        self._reader.hold("reported", call_id, True)
        return self._answered(step, "\n".join(parts))

    def command_ended(self, call_id: str, end: Json) -> list[Event]:
        """`end` is the event or the completed item."""
        script, process = script_of(end.get("command")), str(end.get("process_id") or "")
        if end.get("source") == "user_shell":
            return [Message("! " + script, via=Via.SHELL, by_person=True)] if self._state.get("items") else []
        result = CommandResult(text_at(end, "aggregated_output"), output.exit_code_in(end))
        if result.exit_code == -1:  # ended by Codex, or declined by the user
            result = CommandResult(stopped=end.get("status") != "declined")
        if process in self._state.get("jobs", ()):
            return self._job_ended(process, result)
        if self._state.get("reported", {}).pop(call_id, None) or end.get("source") == "unified_exec_interaction":
            return []
        self._state.get("calls", {}).pop(call_id, None)
        folder = text_at(end, "cwd")
        step = {"command": script, "folder": path_of_uri(folder) if folder.startswith("file:") else folder}
        return self._command(step, result)

    def patch_ended(self, call_id: str, end: Json) -> list[Event]:
        self._state.get("calls", {}).pop(call_id, None)
        changes = end.get("changes")
        applied = end.get("success") is not False and end.get("status") in ("completed", None)
        if not applied or not isinstance(changes, dict) or self._state.get("reported", {}).pop(call_id, None):
            return []
        names = [name for path, change in changes.items() for name in (path, text_at(change, "move_path"))]
        return [Edit(name) for name in names if name]

    def reports(self, statuses: object) -> list[Event]:
        """`statuses` has a status for each subagent."""
        found: list[Event] = []
        for agent, status in statuses.items() if isinstance(statuses, dict) else ():
            answer = text_at(status, "completed")
            if answer and self._reader.is_news(answer):
                found.append(Report(answer, agent=agent))
        return found

    def _step(self, name: str, given: object) -> Json | None:
        """What the call's output will be read with."""
        if name in _SHELLS:
            return self._shell_step(given)
        if name == "apply_patch":
            text = given if isinstance(given, str) else text_at(given, "input")
            return self._patch_step(text, self._folder())
        if name == "write_stdin":
            return {"tool": "poll", "process": str(dig(given, "session_id"))}
        if name == "update_plan":
            tasks = [ToDo(text_at(s, "step"), status=text_at(s, "status")) for s in objects_at(given, "plan")]
            return {"tool": "plan", "tasks": ToDoList.of(tasks).text} if isinstance(dig(given, "plan"), list) else None
        if name == "request_user_input":
            questions = {text_at(q, "id"): text_at(q, "question") for q in objects_at(given, "questions")}
            return {"tool": "question", "questions": questions}
        return {"tool": "subagent", "agent": text_at(given, "target")} if name in _REPORTING else None

    def _shell_step(self, given: object) -> Json:
        script = script_of(dig(given, "cmd") or dig(given, "command"))
        folder = os.path.join(self._folder(), text_at(given, "workdir") or text_at(given, "working_directory"))
        if script.startswith(("apply_patch", "applypatch")):
            return self._patch_step(script, folder)
        return {"tool": "command", "command": script[:_MAX_COMMAND], "folder": folder.rstrip("/") or folder}

    def _patch_step(self, text: str, folder: str) -> Json:
        return {"tool": "patch", "paths": [os.path.join(folder, path) for path in patch.paths_in(text)]}

    def _folder(self) -> str:
        return text_at(self._state, "folder") or text_at(self._state, "root")

    def _answered(self, step: Json, text: str) -> list[Event]:
        tool = step["tool"]
        if tool == "command":
            return self._command(step, output.of_call(text))
        if tool == "poll":
            gone = "Unknown process id" in text[:100]
            return self._job_ended(step["process"], CommandResult(stopped=True) if gone else output.of_call(text))
        if tool == "patch":
            return [Edit(path) for path in step["paths"] if "Success. Updated the following" in text[:300]]
        if tool == "plan":
            return [ToDoList(step["tasks"])] if text.startswith("Plan updated") else []
        answer = load_any(text)
        if tool == "question":
            return _answers(step["questions"], dig(answer, "answers"))
        return self.reports(dig(answer, "status") or {step["agent"] or "unknown": dig(answer, "previous_status")})

    def _command(self, step: Json, result: CommandResult) -> list[Event]:
        if result.exit_code is None and not (result.process or result.stopped):
            return []
        command = self._started(step)
        command.exit_code, command.job, command.stopped = result.exit_code, result.process, result.stopped
        if result.process:
            self._reader.hold("jobs", result.process, step["command"][:500])
        else:
            command.failure = failures.telling(command.text, result.exit_code, result.output)
            command.commit = commits.in_output(command.text, result.output)
            command.pull_request = commits.pull_request_in(command.text, result.output)
        return [command]

    def _started(self, step: Json) -> Command:
        elsewhere = self._state.get("root") and step["folder"] != self._state["root"]
        return Command(step["command"], folder=step["folder"] if elsewhere else "")

    def _job_ended(self, process: str, result: CommandResult) -> list[Event]:
        if result.exit_code is None and not result.stopped:
            return []
        command = self._state.get("jobs", {}).pop(process, "")
        failure = failures.telling(command, result.exit_code, result.output)
        return [JobEnd(job=process, exit_code=result.exit_code, failure=failure)]

    def _script(self, steps: list[Json], parts: list[str]) -> list[Event]:
        """A script prints what it likes, so a result is used only where it is plain which call it belongs to."""
        completed = not "".join(parts[:1]).startswith("Script failed")
        found: list[Event] = [ToDoList(step["tasks"]) for step in steps if step["tool"] == "plan" and completed]
        shells = [step for step in steps if step["tool"] in ("command", "poll")]
        results = output.printed_by_script(parts)
        if len(results) == len(shells):
            for step, result in zip(shells, results):
                found += self._printed(step, result)
        elif not self._state.get("items"):
            surely_run = shells if completed else shells[:1]
            found += self._without_exit_codes(surely_run, "\n".join(parts[1:]))
        return found

    def _printed(self, step: Json, result: CommandResult) -> list[Event]:
        if self._state.get("items") and not result.process:
            return []  # a completed item has told of it
        if step["tool"] == "poll":
            return self._job_ended(step["process"], result)
        return self._command(step, result)

    def _without_exit_codes(self, steps: list[Json], printed: str) -> list[Command]:
        commands = [self._started(step) for step in steps if step["tool"] == "command"]
        if len(commands) == 1:
            commands[0].failure = failures.telling(commands[0].text, None, printed)
        return commands


def script_of(command: object) -> str:
    """Without the shell that Codex wraps around it."""
    if isinstance(command, str):
        return command
    words = strings_in(command)
    return words[-1] if len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command") else " ".join(words)


def _answers(questions: Json, answers: object) -> list[Event]:
    given = [(question, ", ".join(strings_in(dig(answers, key)))) for key, question in questions.items()]
    lines = [f"({question}) {answer}" for question, answer in given if answer]
    return [Message("\n".join(lines), via=Via.ANSWER, by_person=True)]
