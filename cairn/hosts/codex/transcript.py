"""What a rollout's records mean. Completed items are read, because in code mode the calls are raw JavaScript."""

from __future__ import annotations

from cairn.history import failures
from cairn.history.event import Reader
from cairn.hosts.codex.rollout import is_headless, path_of_uri
from cairn.support.fastjson import dig, number_at, objects_at, strings_in, text_at
from cairn.support.text import digest, squeeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.history.event import Found
    from cairn.support.fastjson import Json

_SKIPPED = (b'"type":"response_item"', b'"type":"world_state"', b'"type":"token_usage_record"')
_OLDER = {"user_message": "user", "agent_message": "assistant"}  # rollouts from before completed items


class RolloutReader(Reader):
    def skips(self, line: bytes) -> bool:
        start = line[:120]
        return any(sign in start for sign in _SKIPPED)

    def identify(self, record: Json) -> str:
        return text_at(record, "payload", "item", "id") or text_at(record, "timestamp")

    def events(self, record: Json) -> list[Found]:
        kind, payload = record.get("type"), record.get("payload")
        if kind == "session_meta":
            self._introduce(payload)
        if kind == "compacted":
            history = [item for item in objects_at(payload, "replacement_history") if item.get("role") == "user"]
            kept = " ".join(digest(squeeze(_words(item))[:200]) for item in history[-500:])
            return [("compaction", "", kept, None), ("summary", text_at(payload, "message"), "", None)]
        what = text_at(payload, "type") if kind == "event_msg" else ""
        if what == "token_count":
            tokens = number_at(payload, "info", "last_token_usage", "total_tokens")
            return self.counted(int(tokens or 0), "", str(dig(payload, "info", "model_context_window"))[:12])
        if what == "thread_rolled_back":
            return [("rewind", "", "", int(number_at(payload, "num_turns") or 0))]
        if what in _OLDER and not self.state.get("items"):
            return [(_OLDER[what], text_at(payload, "message"), "", None)]
        return _item(dig(payload, "item"), self.state.get("root") or "") if what == "item_completed" else []

    def seen(self, record: Json) -> list[tuple[str, bool]]:
        item = dig(record, "payload", "item")
        kind = dig(item, "type")
        if not kind or kind == "HookPrompt" or dig(item, "server") == "cairn" or "cairn " in _script(item):
            return []
        texts = strings_in(item)
        if kind == "FileChange":  # the lines that a patch added, without their signs
            texts += ["\n".join(row[1:] for row in text.split("\n") if row[:1] in "+ ") for text in texts]
        return [(text, kind in ("AgentMessage", "Reasoning") or text == _script(item)) for text in texts]

    def _introduce(self, meta: object) -> None:
        self.state.update(root=text_at(meta, "cwd"), branch=text_at(meta, "git", "branch"))
        self.state.update(headless=is_headless(meta), items=dig(meta, "history_mode") == "paginated")
        if base := text_at(meta, "history_base", "thread_id"):  # a fork, or the rest of a session that was rewound
            self.state.setdefault(
                "base", [base[-36:], int(number_at(meta, "history_base", "end_byte_offset") or 1 << 50)]
            )


def _words(item: object) -> str:
    return "\n".join(filter(None, (text_at(part, "text") for part in objects_at(item, "content"))))


def _script(item: object) -> str:
    command = dig(item, "command")
    words = strings_in(command)
    return words[-1] if len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command") else " ".join(words)


def _item(item: object, root: str) -> list[Found]:
    kind = dig(item, "type")
    if kind in ("UserMessage", "AgentMessage"):
        return [("user" if kind == "UserMessage" else "assistant", _words(item), "", None)]
    if kind == "CommandExecution" and type(code := dig(item, "exit_code")) is int and abs(code) < 1 << 40:
        script, folder = _script(item), text_at(item, "cwd")
        folder = path_of_uri(folder) if folder.startswith("file:") else folder
        telling = failures.telling(script, code, text_at(item, "aggregated_output"))
        return [
            ("command", script if folder in ("", root) or not root else f'cd "{folder}" && {script}', telling, code)
        ]
    changes = dig(item, "changes")
    if kind == "FileChange" and dig(item, "status") in ("completed", None) and isinstance(changes, dict):
        return [("edit", text_at(change, "move_path") or path, "", None) for path, change in changes.items()]
    return []
