"""What the parts of an OpenCode session mean. A record is a line of its table of contents."""

from __future__ import annotations

import os

from cairn.base import wrapper
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import dig, number_at, objects_at, strings_in, text_at
from cairn.base.plumbing.text import digest, in_tag
from cairn.base.shell import commits, failures
from cairn.hosts import saved_output
from cairn.hosts.opencode import database
from cairn.hosts.opencode.tools import EDITING_TOOLS, edited_by
from cairn.stores.history.event import (
    Command,
    Compaction,
    Edit,
    Event,
    JobEnd,
    Message,
    Prose,
    Report,
    Rewind,
    Skill,
    Summary,
    ToDo,
    ToDoList,
    Via,
)
from cairn.stores.history.reader import Reader, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.plumbing.jsondata import Json

_HOSTS_REFUSALS = ("Permission denied", "The user ", "This non-interactive")


class PartsReader(Reader):
    """Its state also has a subagent's id as `agent`, the last `message` and its `request`, and a begun `compaction`."""

    LASTING = (*Reader.LASTING, "agent")

    def __init__(self, state: Json) -> None:
        super().__init__(state)
        self._database = database.SessionDatabase()

    def identify(self, record: Json) -> str:
        return text_at(record, "name")

    def is_inherited(self, record: Json) -> bool:
        """A copied reply was complete before any of its parts was made."""
        message = text_at(record, "message")
        completed = number_at(self._database.message(message), "time", "completed") if message else None
        return bool(completed and all(made > completed / 1000 for _, made in self._database.parts_of(message)))

    def events(self, record: Json) -> list[Event]:
        if "folder" in record:
            self.state["root"] = text_at(record, "folder")
            self.state["agent"] = text_at(record, "session") if record.get("top") else ""
            return []
        if "undone" in record:
            return [Rewind(follows=text_at(record, "undone"))]
        found = self._of_part(self._part(record), record)
        if record.get("role") == "interrupted":
            self.note_turn(Turn.INTERRUPTED)
        elif record.get("failed"):
            self.note_turn(Turn.CUT_OFF)
        for event in found:
            event.agent = event.agent or self.state.get("agent", "")
        return found

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        part = self._part(record)
        if record.get("role") == "summary" or part.get("synthetic") or text_at(part, "tool").startswith("cairn_"):
            return []
        given = strings_in(dig(part, "state", "input"))
        if any("cairn " in text for text in given):
            return []
        inputs = [(text, part.get("tool") not in EDITING_TOOLS) for text in given]
        output = wrapper.strip(text_at(part, "state", "output"))
        return [(text_at(part, "text"), record.get("role") != "user"), (output, False), *inputs]

    def output_of(self, job: str, first: Json, later: Iterator[Json], transcript: str) -> str:
        """A long output is in a file of the host's. No other folder is read, whatever the part says."""
        call = self._part(first).get("state")
        saved = os.path.realpath(text_at(call, "metadata", "outputPath"))
        folders = [os.path.realpath(os.path.join(database.folder(), name)) for name in ("tool-output", "shell")]
        if os.path.isfile(saved) and any(files.is_within(saved, folder) for folder in folders):
            return saved_output.read(saved)
        return wrapper.strip(text_at(call, "output"))

    def _part(self, record: Json) -> Json:
        return self._database.part(text_at(record, "part")) if "part" in record else {}

    def _of_part(self, part: Json, record: Json) -> list[Event]:
        kind, role = part.get("type"), text_at(record, "role")
        if kind == "text" and not (part.get("synthetic") or part.get("ignored")):
            return self._request(part, record) if role == "user" else self._reply(text_at(part, "text"), role)
        if kind == "tool":
            self.acting_calls += part.get("tool") in ("bash", *EDITING_TOOLS)
            is_done = text_at(part, "state", "status") == "completed"
            return self._tool(text_at(part, "tool"), part["state"]) if is_done else _refusal(part.get("state"))
        if kind == "job-end":
            code = number_at(part, "metadata", "exit")
            end = JobEnd(job=text_at(part, "metadata", "shellID"), exit_code=None if code is None else int(code))
            end.failure = failures.telling("", end.exit_code, text_at(part, "text"))
            return [end]
        if kind == "compaction":
            self.state["compaction"] = "auto" if part.get("auto") else "manual"  # it counts once it has a summary
        elif kind == "step-finish" and role != "summary":
            self.note_turn(Turn.WORKING if part.get("reason") == "tool-calls" else Turn.ANSWERED)
            return self.counted(database.tokens_in(part), text_at(record, "model"))
        return []

    def _request(self, part: Json, record: Json) -> list[Event]:
        """Of a slash command, only what was typed. The rest is a template's, and may quote files."""
        command = text_at(part, "metadata", "cairnCommand")
        text = command or text_at(part, "text")
        message = text_at(record, "message")
        is_first_part = self.state.get("message") != message
        is_replay = self.state.pop("may_replay", False) and digest(text) == self.state.get("request")
        self.state.update(message=message, request=digest(text))
        self.begin_turn()
        if is_replay or (command and not is_first_part):
            return []
        follows = message if is_first_part else ""  # an `undone` row finds the request by this
        return [
            Message(
                text, via=Via.SLASH if command else Via.TYPED, follows=follows, by_person=not self.state.get("agent")
            )
        ]

    def _reply(self, text: str, role: str) -> list[Event]:
        if role != "summary":
            self.state.pop("may_replay", None)
            return [Prose(text)]
        cause = self.state.pop("compaction", "")
        self.state["may_replay"] = cause == "auto"  # after an overflow, OpenCode sends the request again
        return [Compaction(cause), Summary(text)] if cause else [Summary(text)]

    def _tool(self, name: str, call: Json) -> list[Event]:
        given = call.get("input")
        if name == "bash":
            return [self._command(call)]
        if name in EDITING_TOOLS:
            return [Edit(os.path.join(self.state.get("root", ""), path)) for path in edited_by(given)]
        if name == "todowrite":
            todos = objects_at(given, "todos")
            return [ToDoList.of([ToDo(text_at(each, "content"), status=text_at(each, "status")) for each in todos])]
        if name == "task":
            answer = in_tag("task_result", text_at(call, "output"))
            return [Report(answer, agent=text_at(call, "metadata", "sessionId") or "unknown")]
        if name == "question":
            return [Message(_answers(given, dig(call, "metadata", "answers")), via=Via.ANSWER, by_person=True)]
        return [Skill(text_at(given, "name"))] if name == "skill" else []

    def _command(self, call: Json) -> Command:
        text, output = text_at(call, "input", "command"), wrapper.strip(text_at(call, "output"))
        code = number_at(call, "metadata", "exit")
        if text_at(call, "metadata", "status") == "running":
            return Command(text, job=text_at(call, "metadata", "shellID"))
        command = Command(text, exit_code=None if code is None else int(code), stopped=code is None)
        command.failure = failures.telling(text, command.exit_code, output)
        command.commit = commits.in_output(text, output)
        command.pull_request = commits.pull_request_in(text, output)
        if folder := text_at(call, "input", "workdir"):
            command.folder = os.path.normpath(os.path.join(self.state.get("root", ""), folder))
        return command


def _refusal(call: object) -> list[Event]:
    """What the user typed on refusing a call. Version 2 records a plugin's refusal alike, so there it is no consent."""
    if typed := text_at(call, "error").partition("with the following feedback: ")[2]:
        return [Message(typed, via=Via.REFUSAL, by_person=text_at(call, "error").startswith("The user rejected"))]
    typed = text_at(call, "refusal")
    return [Message(typed, via=Via.REFUSAL)] if typed and not typed.startswith(_HOSTS_REFUSALS) else []


def _answers(given: object, answers: object) -> str:
    pairs = zip(objects_at(given, "questions"), answers if isinstance(answers, list) else [])
    return "\n".join(f"({text_at(question, 'question')}) {', '.join(strings_in(answer))}" for question, answer in pairs)
