"""What a rollout's records mean. Newer threads have completed items; older ones have events, also when resumed."""

from __future__ import annotations

import zlib

from cairn.base.plumbing.jsondata import dig, load_any, number_at, objects_at, strings_in, text_at
from cairn.base.plumbing.text import in_tag
from cairn.base.shell import POWERSHELL
from cairn.hosts.codex import rollout
from cairn.hosts.codex.tools import Tools, script_of
from cairn.stores.history.event import (
    Command,
    Compaction,
    Delegation,
    Event,
    Goal,
    JobEnd,
    Message,
    Plan,
    Prose,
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

_BOOKKEEPING = (b'"type":"world_state"', b'"type":"token_usage_record"')
_PAYLOAD_TYPE = b'"payload":{"type":"'
_WITHOUT_EVENTS = (b"reasoning", b"agent_reasoning", b"web_search", b"mcp_tool_call", b"collab_", b"additional_tools")
_OUTPUTS = (b"function_call_output", b"custom_tool_call_output")
_TAGGED = (b"<subagent_notification>", b"<skill>", b"<user_shell_command>")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_TURN_ENDS = {"task_complete": Turn.ANSWERED, "turn_aborted": Turn.INTERRUPTED}
_REQUEST_HEADINGS = ("\n## My request for Codex:", "\n## My request:")


class RolloutReader(Reader):
    """Its state also says whether the thread has `items`, and for a subagent's, which `agent` that is.

    `family` is the thread that its oldest records come from: its own, unless it is a fork in the older format.
    """

    LASTING = (*Reader.LASTING, "items", "silent_jobs", "agent", "family", "in_order")

    def __init__(self, state: Json) -> None:
        super().__init__(state)
        self._tools = Tools(self)

    def skips(self, line: bytes) -> bool:
        start = line[:120]
        return any(sign in start for sign in _BOOKKEEPING)

    def lacks_events(self, line: bytes) -> bool:
        kind = line.find(_PAYLOAD_TYPE, 0, 150) + len(_PAYLOAD_TYPE)
        if line.startswith(b'token_count"', kind):
            digits = line.partition(b'"last_token_usage"')[2].partition(b'"total_tokens":')[2][:12].partition(b"}")[0]
            return digits.isdigit() and not self.count_has_moved(int(digits))
        if line.startswith(_OUTPUTS, kind):
            return not self.awaits(line, b'"call_id":"')
        if line.startswith(b'message"', kind):
            return not any(tag in line for tag in _TAGGED)
        return line.startswith(_WITHOUT_EVENTS, kind) or (kind < len(_PAYLOAD_TYPE) and self.skips(line))

    def identify(self, record: Json) -> str:
        payload = record.get("payload")
        return text_at(payload, "item", "id") or text_at(payload, "call_id") or text_at(record, "timestamp")

    def fingerprint(self, record: Json) -> str:
        """A fork's copies have new times, and older messages have no id. They are known by their turn and text."""
        payload = record.get("payload")
        name = text_at(payload, "item", "id") or text_at(payload, "call_id")
        if not name:
            text = text_at(payload, "message") or text_at(payload, "goal", "objective") or _words(payload)
            checksum = zlib.crc32(text.encode(errors="replace"))
            name = f"{text_at(payload, 'type') or text_at(record, 'type')}-{checksum:x}"
        return f"{self.state.get('last_turn') or self.state.get('family')}/{name}"

    def is_inherited(self, record: Json) -> bool:
        """Ids begin with their time, so a copied turn's is lower than the fork's."""
        turn, thread = text_at(self.state, "last_turn"), text_at(self.state, "thread")
        return bool(self.state.get("in_order") and turn) and turn[:13] < thread[:13]

    def events(self, record: Json) -> list[Event]:
        payload = record.get("payload")
        if not isinstance(payload, dict):
            return []
        found = self._events(record.get("type"), payload)
        if text_at(self.state, "root")[1:2] == ":":  # on Windows, Codex runs PowerShell
            for command in (event for event in found if isinstance(event, Command)):
                command.shell = POWERSHELL
        agent = self.state.get("agent")
        if agent and not self.state.get("inherited"):
            for event in found:
                event.agent = event.agent or agent
        return found

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        payload = record.get("payload")
        if record.get("type") == "session_meta":
            self._introduce(payload)
        item = dig(payload, "item")
        return _seen_in_item(item) if item or self.state.get("items") else self._seen_in_older(payload)

    def output_of(self, job: str, first: Json, later: Iterator[Json], transcript: str) -> str:
        from cairn.hosts.codex import printed

        return printed.by_command(job, first, later)

    def _seen_in_older(self, payload: object) -> list[tuple[str, bool]]:
        kind, ours = text_at(payload, "type"), self.state.setdefault("ours", [])
        if kind in ("user_message", "agent_message"):
            return [(text_at(payload, "message"), kind == "agent_message")]
        if kind == "patch_apply_end":
            return [(text, False) for text in _with_added_lines(strings_in(dig(payload, "changes")))]
        if kind in _CALLS:
            given = text_at(payload, "input") or " ".join(strings_in(load_any(text_at(payload, "arguments"))))
            if "cairn" in text_at(payload, "namespace") + text_at(payload, "name") or "cairn " in given:
                ours.append(dig(payload, "call_id"))
                return []
            return [(given, text_at(payload, "name") != "apply_patch")]
        if kind.endswith("_call_output") and dig(payload, "call_id") not in ours:
            return [(text, False) for text in strings_in(dig(payload, "output"))]
        return []

    def _events(self, kind: object, payload: Json) -> list[Event]:
        if kind == "response_item":
            return self._response_item(text_at(payload, "type"), payload)
        if kind == "event_msg":
            return self._event(text_at(payload, "type"), payload)
        if kind == "compacted":
            return [Compaction(retained=_retained(payload)), Summary(text_at(payload, "message"))]
        if kind == "retained_context" and payload.get("type") == "verified_answer":
            return self._verified_answer(payload)
        if kind == "session_meta":
            self._introduce(payload)
        elif kind == "turn_context":
            self.state["folder"] = text_at(payload, "cwd")
        return []

    def _introduce(self, meta: object) -> None:
        self.state["family"] = text_at(meta, "id")[:36]
        if "root" in self.state:  # a fork in the older format copies its parent's records, this one too
            self.state["inherited"] = text_at(meta, "id") != self.state.get("agent")
            self.state["in_order"] = True
            return
        self.state.update(thread=text_at(meta, "id"), root=text_at(meta, "cwd"), branch=text_at(meta, "git", "branch"))
        self.state.update(headless=rollout.is_headless(meta), items=dig(meta, "history_mode") == "paginated")
        self.state["silent_jobs"] = not self.state["items"]
        if rollout.is_subagent(meta):
            self.state["agent"] = text_at(meta, "id")
        if base := text_at(meta, "history_base", "thread_id"):  # a fork, or the rest of a session that was rewound
            offset = int(number_at(meta, "history_base", "end_byte_offset") or 1 << 50)
            self.state.setdefault("base", [base[-36:], offset])

    def _response_item(self, kind: str, payload: Json) -> list[Event]:
        if kind in _CALLS:
            return self._tools.call(payload)
        if kind.endswith("_call_output"):
            return self._tools.output(payload)
        if kind == "message" and payload.get("role") == "user":
            return self._tagged(_words(payload).lstrip())
        if kind == "agent_message" and _words(payload).startswith("Message Type: FINAL_ANSWER"):
            author, answer = text_at(payload, "author"), _words(payload).partition("\nPayload:\n")[2]
            return [JobEnd(job=author), *self._tools.reports({author: {"completed": answer}})]
        self.acting_calls += kind.endswith("_call") and "search" not in kind
        return []

    def _tagged(self, text: str) -> list[Event]:
        """What Codex tells its model in the user's name."""
        if text.startswith("<subagent_notification>"):
            notice = load_any(in_tag("subagent_notification", text))
            agent = text_at(notice, "agent_path") or text_at(notice, "agent_id") or "unknown"
            return self._tools.reports({agent: dig(notice, "status")})
        if text.startswith("<skill>"):
            return [Skill(in_tag("name", text.partition("<path>")[0]))]
        if text.startswith("<user_shell_command>") and not self.state.get("items"):
            command = in_tag("command", text.partition("<result>")[0]).strip()
            return [Message("! " + command, via=Via.SHELL, by_person=True)]
        return []

    def _event(self, kind: str, payload: Json) -> list[Event]:
        if kind == "token_count":
            tokens = number_at(payload, "info", "last_token_usage", "total_tokens")
            return self.counted(int(tokens or 0), "", str(dig(payload, "info", "model_context_window"))[:12])
        if kind in ("user_message", "agent_message") and not self.state.get("items"):
            return self._said(kind == "user_message", text_at(payload, "message"), payload)
        if kind == "item_completed" and isinstance(item := payload.get("item"), dict):
            return self._item(item)
        if kind == "exec_command_end":
            return self._tools.command_ended(text_at(payload, "call_id"), payload)
        if kind == "patch_apply_end":
            return self._tools.patch_ended(text_at(payload, "call_id"), payload)
        return self._thread_event(kind, payload)

    def _thread_event(self, kind: str, payload: Json) -> list[Event]:
        if kind == "thread_rolled_back":
            return [Rewind(turns=int(number_at(payload, "num_turns") or 0))]
        if kind == "thread_goal_updated":
            goal = Goal(text_at(payload, "goal", "objective"), status=text_at(payload, "goal", "status"))
            return self.goal_if_changed(goal)
        if kind in _TURN_ENDS:
            self.note_turn(Turn.CUT_OFF if payload.get("error") else _TURN_ENDS[kind], is_over=True)
            self.state["turn_id"] = ""
        if kind == "task_started":
            self.state["turn_id"] = self.state["last_turn"] = text_at(payload, "turn_id")[:50]
        # Ids begin with their time, so a subagent's own turns are those that are younger than the subagent.
        if kind == "task_started" and text_at(payload, "turn_id")[:13] >= text_at(self.state, "agent")[:13]:
            self.state.pop("inherited", None)
        return []

    def _item(self, item: Json) -> list[Event]:
        kind = item.get("type")
        if kind in ("UserMessage", "AgentMessage"):
            return self._said(kind == "UserMessage", _words(item), item)
        if kind == "CommandExecution":
            return self._tools.command_ended(text_at(item, "id"), item)
        if kind == "FileChange":
            return self._tools.patch_ended(text_at(item, "id"), item)
        if kind == "SubAgentActivity" and (agent := text_at(item, "agent_path")):
            if item.get("kind") == "started":
                return [Delegation(agent.rpartition("/")[2], job=agent)]
            return [] if item.get("kind") == "interacted" else [JobEnd(job=agent)]
        return [Plan(text_at(item, "text"))] if kind == "Plan" else []

    def _said(self, by_user: bool, text: str, holder: Json) -> list[Event]:
        if not by_user:
            self.note_turn(Turn.WORKING if holder.get("phase") == "commentary" else Turn.ANSWERED)
            return [Prose(text)]
        # A second message between one turn's start and its end was typed while the agent worked.
        steers = self.state.get("turn_id") and self.state.get("turn_id") == self.state.get("asked_in")
        self.state["asked_in"] = self.state.get("turn_id")
        self.begin_turn()
        via = Via.QUEUED if steers else Via.TYPED
        by_person = not (self.state.get("agent") or self.is_inherited(holder))  # a copy's new time would renew it
        return [Message(_without_preamble(text), via=via, by_person=by_person)]

    def _verified_answer(self, payload: Json) -> list[Event]:
        self.state.get("calls", {}).pop(text_at(payload, "call_id"), None)  # its output says the same again
        answers = [(text_at(each, "question"), text_at(each, "answer")) for each in objects_at(payload, "questions")]
        lines = [f"({question.splitlines()[0] if question else ''}) {answer}" for question, answer in answers]
        return [Message("\n".join(lines), via=Via.ANSWER, by_person=True)]


def _without_preamble(text: str) -> str:
    """The IDE extension and the app put files, selections and pages first. The request follows the last heading."""
    if not text.lstrip().startswith(("#", "<")):
        return text
    return min((f"\n{text}".rpartition(heading)[2] for heading in _REQUEST_HEADINGS), key=len).lstrip()


def _words(item: object) -> str:
    return "\n".join(filter(None, (text_at(part, "text") for part in objects_at(item, "content"))))


def _retained(compacted: Json) -> str:
    messages = [item for item in objects_at(compacted, "replacement_history") if item.get("role") == "user"]
    return " ".join(retained_name(_without_preamble(_words(item))) for item in messages[-500:])


def _seen_in_item(item: object) -> list[tuple[str, bool]]:
    kind, script = dig(item, "type"), script_of(dig(item, "command"))
    if not kind or kind == "HookPrompt" or dig(item, "server") == "cairn" or "cairn " in script:
        return []
    texts = _with_added_lines(strings_in(item)) if kind == "FileChange" else strings_in(item)
    return [(text, kind in ("AgentMessage", "Reasoning") or text == script) for text in texts]


def _with_added_lines(diffs: list[str]) -> list[str]:
    """Also each diff's new side, without the signs."""
    return diffs + ["\n".join(row[1:] for row in diff.split("\n") if row[:1] in "+ ") for diff in diffs]
