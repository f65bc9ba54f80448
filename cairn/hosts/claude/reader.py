"""What the records of Claude Code's transcripts mean."""

from __future__ import annotations

import os

from cairn.base.plumbing import jsondata
from cairn.base.plumbing.jsondata import dig, number_at, text_at
from cairn.hosts.claude import queue, tools, transcript, words
from cairn.hosts.claude.content import EDITING_TOOLS, blocks_of, edited_path, text_of
from cairn.hosts.claude.usage import tokens_in
from cairn.stores.history.event import Compaction, Edit, Event, Goal, Message, Prose, Rewind, Summary, Via
from cairn.stores.history.reader import Reader, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cairn.base.plumbing.jsondata import Json

_TYPE = b'"type":"'
_CALL_ID = b'"tool_use_id":"'
_BOOKKEEPING = (b"api-request", b"file-history-")  # most of a transcript's bytes
_EDITING_CALLS = tuple(f'"name":"{name}"'.encode() for name in EDITING_TOOLS)
_INTERACTIVE_ENTRYPOINTS = ("claude-vscode", "claude-jetbrains", "claude-desktop")  # these are built on the SDK too
_REWIND_POINTS = "forks"  # their key in the stored state
_MAX_REWIND_POINTS = 20


class TranscriptReader(Reader):
    """Its state also has the tool `calls` whose results are yet to come, and the records that a request followed, to
    which a rewind can go back.

    `names_senders` is true once a prompt has had an `origin`, which older versions and print mode do not write.
    """

    LASTING = (*Reader.LASTING, "names_senders")
    REWRITES = True  # at a second /compact, with their old ids and times

    def skips(self, line: bytes) -> bool:
        return line.startswith(_BOOKKEEPING, line.find(_TYPE, 0, 1000) + len(_TYPE))

    def lacks_events(self, line: bytes) -> bool:
        kind = line.find(_TYPE, 0, 1000) + len(_TYPE)
        if line.startswith(b'progress"', kind):
            if b'"agent_progress"' not in line:
                return True
            return not (self.awaits(line, _CALL_ID) or any(call in line for call in _EDITING_CALLS))
        if line.startswith(b'user"', kind) and b'"type":"tool_result"' in line and not self.awaits(line, _CALL_ID):
            return b'"text":"' not in line and b'"is_error":true' not in line  # neither a comment nor a refusal
        return line.startswith(_BOOKKEEPING, kind)

    def identify(self, record: Json) -> str:
        return text_at(record, "uuid")

    def is_inherited(self, record: Json) -> bool:
        """A copied reply names the session that asked for it."""
        return text_at(record, "requestSessionId") not in ("", text_at(record, "sessionId"))

    def events(self, record: Json) -> list[Event]:
        kind, message = record.get("type"), record.get("message")
        if record.get("isSidechain") and not self.state.get("as_session"):
            return self._subagent(record, text_at(record, "agentId"))
        if kind == "assistant" and isinstance(message, dict):
            return self._assistant(record, message)
        if kind == "user" and isinstance(message, dict):
            return self._user(record, message.get("content"))
        if kind == "attachment":
            return self._rewind(record.get("parentUuid")) + self._attachment(record.get("attachment"))
        if kind == "queue-operation":
            return self._notice(record.get("content")) + queue.operation(self.state, record)
        if kind == "progress":
            return self._subagent(dig(record, "data", "message"), text_at(record, "data", "agentId"))
        return self._system(record) if kind == "system" else []

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        kind = record.get("type")
        if kind == "attachment" and not text_at(record, "attachment", "type").startswith("hook_"):
            return [(text, False) for text in jsondata.strings_in(record.get("attachment"))]
        if kind == "queue-operation":
            return [(text_of(record.get("content")), False)]
        if kind not in ("user", "assistant") or record.get("isCompactSummary") or record.get("repeatsCompactSummary"):
            return []
        blocks = blocks_of(dig(record, "message", "content"))
        return [text for block in blocks for text in self._seen_in(block, by_model=kind == "assistant")]

    def output_of(self, job: str, first: Json, later: Iterator[Json], transcript: str) -> str:
        from cairn.hosts.claude import output

        return output.of_command(job, first, later, transcript)

    def _seen_in(self, block: Json, *, by_model: bool) -> list[tuple[str, bool]]:
        ours = self.state.setdefault("ours", [])
        if _concerns_cairn(block):
            ours.append(block.get("id"))
            return []
        if block.get("type") == "tool_result" and block.get("tool_use_id") in ours:
            return []
        inputs = [(text, block.get("name") not in EDITING_TOOLS) for text in jsondata.strings_in(block.get("input"))]
        return [(text_of(block.get("content")), False), (text_at(block, "text"), by_model), *inputs]

    def _assistant(self, record: Json, message: Json) -> list[Event]:
        self.state["linked"] = bool(record.get("parentUuid"))
        if record.get("isApiErrorMessage"):
            self.note_turn(Turn.CUT_OFF)
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return []
        if "delivered" in self.state:
            queue.forget_deliveries(self.state)
        found: list[Event] = []
        for block in blocks_of(message.get("content")):
            kind = block.get("type")
            if kind == "text":
                found.append(Prose(text_at(block, "text")))
                self.note_turn(Turn.WORKING if message.get("stop_reason") == "tool_use" else Turn.ANSWERED)
            elif kind == "tool_use":
                self._open_call(block, record)
                self.note_turn(Turn.WORKING)
        tokens = tokens_in(message)
        if self.count_has_moved(tokens):
            found += self.counted(tokens, text_at(message, "model"))
        return found

    def _open_call(self, block: Json, record: Json) -> None:
        name = text_at(block, "name")
        given = tools.kept_input(name, block.get("input"))
        if given is not None:
            folder = self.state["folder"] = text_at(record, "cwd")
            if folder != self.state.get("root"):
                given["folder"] = folder
            self.hold("calls", text_at(block, "id"), [name, given])
        if tools.may_act(name):
            self.acting_calls += 1

    def _user(self, record: Json, content: object) -> list[Event]:
        if not self.state.get("root"):
            self.state["root"] = text_at(record, "cwd")
        blocks = blocks_of(content)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if results:
            found = [event for block in results for event in self._result(block, record.get("toolUseResult"))]
            if len(blocks) > len(results):
                found.append(Message(words.typed(content), via=Via.APPROVAL, by_person=not record.get("isMeta")))
            return found
        if record.get("isCompactSummary"):
            return [Summary(text_of(content))]
        if record.get("isMeta") or text_at(record, "origin", "kind") not in ("", "human"):
            return self._notice(content)
        return self._notice(content) or self._prompt(record, content)

    def _prompt(self, record: Json, content: object) -> list[Event]:
        text, plan = text_of(content), text_at(record, "planContent")
        if text.startswith(words.INTERRUPTED) and self.state.get("turn") != Turn.PLANNED:
            self.note_turn(Turn.INTERRUPTED)
        if plan:
            self._begin_turn(record)
            return words.handed_over_plan(text, plan, transcript.plan_file(text_at(record, "slug"), plan))
        message = words.in_prompt(content, by_person=self._is_by_person(record))
        if not message or not queue.is_first_arrival(self.state, message.text):
            return []
        if message.via not in (Via.COMPACT, Via.SHELL):
            self._begin_turn(record)
            message.follows = self._note_fork(text_at(record, "parentUuid")[:100])
        if plan := words.plan_before_footer(text):
            return [message, *words.handed_over_plan(text, plan, "")]
        return [message]

    def _is_by_person(self, sent: object) -> bool:
        """For a prompt or a queued message. Print mode's prompt counts as the user's."""
        if origin := dig(sent, "origin"):
            self.state["names_senders"] = True
            return text_at(origin, "kind") == "human"
        if source := dig(sent, "promptSource"):
            return source in ("sdk", "typed")
        return not self.state.get("names_senders")

    def _begin_turn(self, record: Json) -> None:
        entrypoint = text_at(record, "entrypoint")
        through_sdk = record.get("promptSource") == "sdk" and not entrypoint.startswith(_INTERACTIVE_ENTRYPOINTS)
        by_program = (through_sdk or entrypoint.startswith("sdk")) and not record.get("origin")
        self.state["headless"] = by_program and self.state.get("headless", True)
        self.state["branch"] = text_at(record, "gitBranch")
        self.begin_turn()

    def _note_fork(self, parent: str) -> str:
        """Returns what the request follows. In a file whose records are linked, no parent means the very start."""
        points = self.state.setdefault(_REWIND_POINTS, [])
        if not parent and (not points or self.state.get("linked")):
            parent = "start"
        points.append(parent)
        del points[:-_MAX_REWIND_POINTS]
        return parent

    def _rewind(self, parent: object) -> list[Event]:
        """A record that follows what an earlier request followed takes that request's place."""
        return (
            [Rewind(follows=parent)] if isinstance(parent, str) and parent in self.state.get(_REWIND_POINTS, ()) else []
        )

    def _result(self, block: Json, details: object) -> list[Event]:
        name, given = self.state.get("calls", {}).pop(text_at(block, "tool_use_id"), ("", {}))
        failed = bool(block.get("is_error"))
        if not (name or failed):
            return []
        output = text_of(block.get("content"))
        if failed and output.startswith(words.REFUSED):
            said = words.on_refusal(output)
            if name == "ExitPlanMode" and not said[0].text:  # also how "clear context and carry it out" is recorded
                self.note_turn(Turn.PLANNED)
            return said
        return tools.events(self, name, tools.ToolResult(given, output, details, failed)) if name else []

    def _notice(self, content: object) -> list[Event]:
        text = text_of(content)
        return tools.notice(self, text) if text.startswith(tools.NOTICES) else []

    def _attachment(self, attachment: object) -> list[Event]:
        kind = dig(attachment, "type")
        if kind == "goal_status":
            goal = Goal(text_at(attachment, "condition"), status="complete" if dig(attachment, "met") else "active")
            return self.goal_if_changed(goal)
        if kind != "queued_command":
            return []
        prompt = dig(attachment, "prompt")
        text = words.typed(prompt)
        queue.note_attached(self.state, text)
        if text and text_at(attachment, "origin", "kind") in ("", "human") and not dig(attachment, "isMeta"):
            return [Message(text, via=Via.QUEUED, by_person=self._is_by_person(attachment))]
        return self._notice(prompt)

    def _system(self, record: Json) -> list[Event]:
        kind = record.get("subtype")
        if kind == "compact_boundary":
            tokens = int(number_at(record, "compactMetadata", "preTokens") or 0)
            compaction = Compaction(text_at(record, "compactMetadata", "trigger"), tokens=tokens)
            if compaction.text == "auto" and self.state.get("turn") == Turn.CUT_OFF:  # the prompt was too long
                self.note_turn(Turn.WORKING)
            if dig(record, "compactMetadata", "messagesSummarized") is not None:
                return [compaction]  # "Summarize from here" follows an earlier record too, but undoes nothing
            return [*self._rewind(record.get("logicalParentUuid")), compaction]
        if kind == "turn_duration" and self.state.get("turn") == Turn.ANSWERED:
            self.note_turn(Turn.ANSWERED, is_over=True)
        if kind == "local_command" and (message := words.in_prompt(record.get("content"), by_person=False)):
            return [message] if message.via != Via.TYPED else []
        return []

    def _subagent(self, record: object, agent: str) -> list[Event]:
        """Only its edits and its last answer. Its record is in a file of its own, or inside one of its parent's."""
        found: list[Event] = []
        agent = agent or "unknown"
        for block in blocks_of(dig(record, "message", "content")):
            kind = block.get("type")
            if kind == "tool_use" and block.get("name") in EDITING_TOOLS:
                self.hold("calls", text_at(block, "id"), [block["name"], {"path": edited_path(block.get("input"))}])
            elif kind == "tool_result":
                found += [event for event in self._result(block, None) if isinstance(event, Edit)]
            elif kind == "text" and dig(record, "message", "stop_reason") == "end_turn":
                found += tools.report(self, agent, text_at(block, "text"))
        for event in found:
            event.agent = agent
        return found


def _concerns_cairn(call: Json) -> bool:
    """One of Cairn's tools or commands, or work on a brief's own file."""
    command = text_at(call, "input", "command")
    stem, ending = os.path.splitext(os.path.basename(edited_path(call.get("input"))).lower())
    is_brief = ("brief" in stem or "handoff" in stem) and ending in (".md", ".json", ".yaml", ".yml")
    commands = ("handoff", "resume", "get", "log", "search", "audit")
    return is_brief or "cairn" in text_at(call, "name") or any(f"cairn {name}" in command for name in commands)
