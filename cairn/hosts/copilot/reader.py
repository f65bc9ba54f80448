"""What the records of Copilot's events file mean."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import dig, number_at, objects_at, strings_in, text_at
from cairn.base.plumbing.text import squeeze, word_after
from cairn.base.shell import POWERSHELL, commits, failures
from cairn.hosts.copilot.output import TOO_LARGE, outcome
from cairn.hosts.copilot.transcript import is_of_conversation
from cairn.stores.history.event import (
    Command,
    Compaction,
    Delegation,
    Edit,
    Event,
    JobEnd,
    Message,
    Prose,
    Report,
    Rewind,
    Skill,
    Summary,
    Via,
    retained_name,
)
from cairn.stores.history.reader import Reader, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.plumbing.jsondata import Json

_BOOKKEEPING = (b'{"type":"hook.', b'{"type":"model.', b'{"type":"system.message', b'{"type":"assistant.turn_')
_SURELY_KEPT = 2000  # characters
_SHELLS = ("bash", "powershell")
_POLLS = ("read_bash", "read_powershell", "stop_bash", "stop_powershell")
_EDITING = ("create", "edit", "apply_patch")
_SUBJECTS = ("command", "path", "skill", "shellId", "name", "agent_id", "question", "message")  # of a tool's call
_ANSWERS = ("User responded:", "User selected:")
_AGENT_ENDS = ("agent_idle", "agent_completed")


class EventsReader(Reader):
    """Its state also has the tool `calls` whose results are yet to come, the id of the last `request`,
    and the digests of the first and the last one, which a compaction has `kept`. It keeps others only if they are few.
    """

    def skips(self, line: bytes) -> bool:
        return line.startswith(_BOOKKEEPING)

    def identify(self, record: Json) -> str:
        return text_at(record, "id")

    def is_inherited(self, record: Json) -> bool:
        data = record.get("data")
        return dig(data, "infoType") == "fork" and text_at(data, "message").startswith("Forked from")

    def events(self, record: Json) -> list[Event]:
        """Of a subagent, only its edits."""
        kind, data = text_at(record, "type"), record.get("data")
        if not isinstance(data, dict):
            return []
        agent = text_at(record, "agentId")
        if kind == "tool.execution_start":
            self._open_call(data)
        elif kind == "tool.execution_complete":
            found = self._result(data)
            return [Edit(event.text, agent=agent) for event in found if isinstance(event, Edit)] if agent else found
        elif kind == "system.notification" and text_at(data, "kind", "type") in _AGENT_ENDS:
            return [JobEnd(job=text_at(data, "kind", "agentId"))]
        elif not agent:
            return self._of_session(kind, data, record)
        return []

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        kind, data = record.get("type"), record.get("data")
        ours = self.state.setdefault("ours", [])
        if kind in ("user.message", "assistant.message"):
            return [(text_at(data, "content"), kind == "assistant.message")]
        if kind == "tool.execution_start":
            given = strings_in(dig(data, "arguments"))
            if text_at(data, "toolName").startswith("cairn-") or any("cairn " in text for text in given):
                ours.append(text_at(data, "toolCallId"))
                return []
            return [(text, text_at(data, "toolName") not in _EDITING) for text in given]
        if kind == "tool.execution_complete" and text_at(data, "toolCallId") not in ours:
            return [(text_at(data, "result", "content"), False)]
        return []

    def output_of(self, job: str, first: Json, later: Iterator[Json], transcript: str) -> str:
        """Each look at a job gives all of its output so far."""
        results = [text_at(first, "data", "result", "content")]
        for record in later:
            result = text_at(record, "data", "result", "content")
            if f"<shellId: {job} " in result[-100:]:
                results.append(result)
        output, _ = outcome(results[-1])
        return results[-1] if results[-1].startswith(TOO_LARGE) and not output else output

    def _of_session(self, kind: str, data: Json, record: Json) -> list[Event]:
        if kind == "user.message" and text_at(data, "source") in ("", "user"):
            return [self._request(data, record)]
        if kind == "session.info" and data.get("infoType") == "rewind":  # the file was cut back to here
            return [Rewind(follows=self.state.get("request", ""))]
        if kind == "assistant.message":
            self.note_turn(Turn.WORKING if data.get("toolRequests") else Turn.ANSWERED)
            return [Prose(text_at(data, "content"))]
        if kind == "session.task_complete":
            self.note_turn(Turn.ANSWERED)
            return [Prose(text_at(data, "summary"))]
        if kind == "session.usage_record" and is_of_conversation(record):
            tokens, window = (number_at(data, "usage", name) for name in ("inputTokens", "maxPromptTokens"))
            return self.counted(int(tokens or 0), text_at(data, "usage", "model"), str(int(window or 0) or ""))
        if kind == "session.compaction_complete" and data.get("success"):
            retained = " ".join(self.state.get("kept", ()))
            tokens = int(number_at(data, "preCompactionTokens") or 0)
            return [
                Compaction(text_at(data, "trigger"), retained=retained, tokens=tokens),
                Summary(text_at(data, "summaryContent")),
            ]
        if kind == "session.start":
            self.state.update(root=text_at(data, "context", "cwd"), branch=text_at(data, "context", "branch"))
            self.state.update(request=self.identify(record), kept=[])
        elif kind == "abort":
            self.note_turn(Turn.INTERRUPTED)
        elif kind == "session.error" and self.state.get("turn") == Turn.WORKING:
            self.note_turn(Turn.CUT_OFF)
        return []

    def _request(self, data: Json, record: Json) -> Message:
        self.begin_turn()
        text = text_at(data, "content")
        via = Via.QUEUED if data.get("delivery") == "steering" else Via.TYPED
        message = Message(text, via=via, follows=self.state.get("request", ""), by_person=True)
        self.state["request"] = self.identify(record)
        if "kept" in self.state:
            name = retained_name(text) if len(text) < _SURELY_KEPT else ""
            self.state["kept"] = [*self.state["kept"][:1], name]
        return message

    def _open_call(self, data: Json) -> None:
        name, given = text_at(data, "toolName"), data.get("arguments")
        if name in (*_SHELLS, *_POLLS, *_EDITING, "task", "read_agent", "skill", "ask_user"):
            subject = next(filter(None, (text_at(given, key) for key in _SUBJECTS)), "")
            if name == "task" and dig(given, "mode") == "background":
                subject = text_at(given, "description") or subject
            self.hold("calls", text_at(data, "toolCallId"), [name, subject[:6000]])
        self.acting_calls += name in (*_SHELLS, *_EDITING)

    def _result(self, data: Json) -> list[Event]:
        name, subject = self.state.get("calls", {}).pop(text_at(data, "toolCallId"), ("", ""))
        if not data.get("success"):  # it was refused, or never ran
            return []
        result = text_at(data, "result", "content")
        output, code = outcome(result)
        if name in _SHELLS:
            command = _command(subject, result, output, code)
            command.shell = POWERSHELL if name == "powershell" else ""
            return [command]
        if name in _POLLS and (code is not None or name.startswith("stop")):
            return [JobEnd(job=subject, exit_code=code, failure=failures.telling("", code, output))]
        if name in _EDITING:
            return [Edit(text_at(each, "path")) for each in objects_at(data, "fileEdits")] or [Edit(subject)]
        if name == "task" and result.startswith("Agent started in background"):
            return [Delegation(subject, job=word_after("agent_id:", result))]
        if name == "task":
            return [Report(result, agent=subject or "unknown")]
        if name == "read_agent" and word_after("status:", result.partition("\n")[0]) not in ("", "running"):
            answer = result.partition("\n\n")[2]
            answer = answer.rpartition("\n[Turn ")[2].partition("\n")[2] if answer.startswith("[Turn ") else answer
            return [JobEnd(job=subject), *([Report(answer, agent=subject)] if self.is_news(answer) else [])]
        if name == "ask_user" and result.startswith(_ANSWERS):
            answer = result.partition(":")[2].strip()
            return [Message(f"({squeeze(subject)}) {answer}", via=Via.ANSWER, by_person=True)]
        return [Skill(subject)] if name == "skill" else []


def _command(text: str, result: str, output: str, code: int | None) -> Command:
    if code is None:
        return Command(text, job=word_after("shellId: ", result[result.rfind("<") :]))
    return Command(
        text,
        exit_code=code,
        failure=failures.telling(text, code, output),
        commit=commits.in_output(text, output),
        pull_request=commits.pull_request_in(text, output),
    )
