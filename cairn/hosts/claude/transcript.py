"""Claude Code's transcripts: where they are, and what their records mean."""

from __future__ import annotations

import os

from cairn import config
from cairn.history import failures, lines
from cairn.history.event import Reader
from cairn.hosts.claude.adapter import EDITING_TOOLS, edited_path
from cairn.hosts.claude.usage import tokens_in
from cairn.support import fastjson, files
from cairn.support.fastjson import dig, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.event import Found
    from cairn.support.fastjson import Json

_NOT_TYPED = (
    *("<command-", "<local-command-", "<task-notification", "<system-reminder", "<bash-", "<ide_", "<teammate-"),
    *("<user-prompt-submit-hook", "[Request interrupted by user", "Caveat: The messages below"),
)
_NEVER_RAN = ("Permission ", "<tool_use_error>", "Claude requested permission", "This command requires", "PreToolUse")
_MAX_OPEN_CALLS = 100


def folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(config.user_home(), ".claude")


def everywhere() -> list[str]:
    root = os.path.join(folder(), "projects")
    folders = [os.path.join(root, name) for name in files.names_in(root)]
    return [os.path.join(top, name) for top in folders for name in files.names_in(top) if name.endswith(".jsonl")]


def introduction(path: str) -> tuple[str, str] | None:
    """The session's id and its first folder. None for a subagent's transcript, or another kind of file."""
    with open(path, "rb") as file:
        for *_, line in lines.between(file, 0, 4 << 20):
            record = fastjson.load_object(line)
            if record.get("type") in ("user", "assistant", "attachment") and not record.get("isSidechain"):
                session = text_at(record, "sessionId") or os.path.splitext(os.path.basename(path))[0]
                return session, text_at(record, "cwd")
    return None


class TranscriptReader(Reader):
    """Its state also has the tool `calls` whose results are yet to come, and the `forks` that requests followed."""

    def skips(self, line: bytes) -> bool:
        return line.startswith(b'{"type":"api-request')  # most of a transcript's bytes

    def lacks_events(self, line: bytes) -> bool:
        """The result of a tool that neither edits nor runs anything, unless the user refused it."""
        unawaited = not self.state.get("calls") and b'"type":"tool_result"' in line and b"the user said:" not in line
        return unawaited or self.skips(line)

    def identify(self, record: Json) -> str:
        return text_at(record, "uuid")

    def events(self, record: Json) -> list[Found]:
        kind, message = record.get("type"), record.get("message")
        if record.get("isSidechain"):
            return []
        if kind == "assistant" and isinstance(message, dict):
            return self._assistant(record, message)
        if kind == "user" and isinstance(message, dict):
            return self._user(record, message.get("content"))
        if kind == "attachment":
            return self._rewind(record.get("parentUuid")) or [("user", _queued(record), "", None)]
        if kind == "system" and record.get("subtype") == "compact_boundary":
            compaction = ("compaction", text_at(record, "compactMetadata", "trigger"), "", None)
            return [*self._rewind(record.get("logicalParentUuid")), compaction]
        return []

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        kind, content, found = record.get("type"), dig(record, "message", "content"), []
        if kind == "attachment" and not text_at(record, "attachment", "type").startswith("hook_"):
            return [(text, False) for text in fastjson.strings_in(record.get("attachment"))]
        if kind not in ("user", "assistant") or record.get("isCompactSummary") or record.get("repeatsCompactSummary"):
            return []
        ours = self.state.setdefault("ours", [])
        for block in _blocks(content):
            if _concerns_cairn(block):
                ours.append(block.get("id"))
            elif block.get("type") != "tool_result" or block.get("tool_use_id") not in ours:
                found += [(_text_of(block.get("content")), False), (text_at(block, "text"), kind == "assistant")]
                found += [
                    (text, block.get("name") not in EDITING_TOOLS) for text in fastjson.strings_in(block.get("input"))
                ]
        return found

    def _assistant(self, record: Json, message: Json) -> list[Found]:
        found: list[Found] = []
        self.state["linked"] = bool(record.get("parentUuid"))
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return found
        for block in _blocks(message.get("content")):
            if block.get("type") == "text":
                found.append(("assistant", text_at(block, "text"), "", None))
            elif block.get("type") == "tool_use":
                self._open_call(block)
        return found + self.counted(tokens_in(message), text_at(message, "model"))

    def _rewind(self, parent: object) -> list[Found]:
        """A record that follows what an earlier request followed takes that request's place."""
        return (
            [("rewind", "", parent, None)] if isinstance(parent, str) and parent in self.state.get("forks", ()) else []
        )

    def _open_call(self, block: Json) -> None:
        name, calls = block.get("name"), self.state.setdefault("calls", {})
        if name in EDITING_TOOLS:
            calls[text_at(block, "id")] = ["edit", edited_path(block.get("input"))]
        elif name in ("Bash", "PowerShell"):
            calls[text_at(block, "id")] = ["command", text_at(block, "input", "command")[:6000]]
        elif name == "AskUserQuestion":
            calls[text_at(block, "id")] = ["user", ""]
        if len(calls) > _MAX_OPEN_CALLS:
            del calls[next(iter(calls))]

    def _user(self, record: Json, content: object) -> list[Found]:
        if not self.state.get("root"):
            self.state["root"] = text_at(record, "cwd")
        if results := [self._result(block, record) for block in _blocks(content) if block.get("type") == "tool_result"]:
            return [event for event in results if event]
        if record.get("isCompactSummary"):
            return [("summary", _text_of(content), "", None)]
        origin = text_at(record, "origin", "kind")
        if record.get("isMeta") or origin not in ("", "human") or not (words := _typed(content, origin)):
            return []
        by_program = record.get("promptSource") == "sdk" or text_at(record, "entrypoint").startswith("sdk")
        self.state["headless"] = by_program and not origin and self.state.get("headless", True)
        self.state["branch"] = text_at(record, "gitBranch")
        forks, parent = self.state.get("forks", []), text_at(record, "parentUuid")[:100]
        parent = parent or ("start" if not forks or self.state.get("linked") else "")
        self.state["forks"] = [*forks[-19:], parent]
        return [("user", words, parent, None)]

    def _result(self, block: Json, record: Json) -> Found | None:
        kind, subject = self.state.get("calls", {}).pop(text_at(block, "tool_use_id"), ("", ""))
        if kind == "user" and isinstance(answers := dig(record, "toolUseResult", "answers"), dict):
            return kind, "\n".join(f"({question}) {answer}" for question, answer in answers.items()), "", None
        if not block.get("is_error"):
            detail = failures.telling(subject, 0, _text_of(block.get("content"))) if "|" in subject else ""
            return (kind, subject, detail, 0 if kind == "command" else None) if kind else None
        output = _text_of(block.get("content"))
        if output.startswith("The user doesn't want"):  # a refusal, perhaps with a correction in their own words
            return "user", output.partition("the user said:\n")[2], "", None
        first, _, rest = output.partition("\n")
        if kind != "command" or first.startswith(_NEVER_RAN):
            return None
        digits = first.removeprefix("Exit code ").strip()
        code, output = (int(digits), rest) if digits.isdecimal() and len(digits) < 10 else (1, output)
        return kind, subject, failures.telling(subject, code, output), code


def _concerns_cairn(call: Json) -> bool:
    """One of Cairn's tools or commands, or work on a brief's own file."""
    command, file_name = text_at(call, "input", "command"), os.path.basename(edited_path(call.get("input"))).lower()
    is_brief = ("brief" in file_name or "handoff" in file_name) and file_name.endswith(
        (".md", ".json", ".yaml", ".yml")
    )
    commands = ("handoff", "resume", "get", "log", "search", "audit")
    return is_brief or "cairn" in text_at(call, "name") or any(f"cairn {name}" in command for name in commands)


def _blocks(content: object) -> list[Json]:
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}]


def _text_of(content: object) -> str:
    return "\n".join([text_at(block, "text") for block in _blocks(content)])


def _typed(content: object, origin: str) -> str:
    if origin and isinstance(content, str) and content.startswith("<command-"):  # a skill, called with a request
        name, request = (
            content.partition(f"<command-{tag}>")[2].partition("</command-")[0] for tag in ("name", "args")
        )
        return f"{name} {request}" if request.strip() else ""
    texts = [text_at(block, "text") for block in _blocks(content)]
    texts = [text.rpartition("</system-reminder>")[2] if text.startswith("<system-") else text for text in texts]
    return "\n".join(text for text in texts if text and not text.lstrip().startswith(_NOT_TYPED))


def _queued(record: Json) -> str:
    """A message that was typed in the middle of a turn."""
    attachment = record.get("attachment")
    if dig(attachment, "type") != "queued_command" or text_at(attachment, "origin", "kind") not in ("", "human"):
        return ""
    return _typed(dig(attachment, "prompt"), "")
