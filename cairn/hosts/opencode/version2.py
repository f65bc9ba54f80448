"""Gives a message of OpenCode 2 the shapes of version 1, which has a row for each of its parts."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import dig, objects_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

IS_READ = "(type IN ('user', 'assistant', 'compaction') OR (type = 'synthetic' AND instr(data, '\"shellID\"')))"
_TOOLS = {"shell": "bash", "subagent": "task"}
_ERRORS = {"aborted": "MessageAbortedError", "provider.context-overflow": "ContextOverflowError"}


def as_older(kind: str, row: Json) -> tuple[Json, list[Json]]:
    """The message and its parts."""
    began = dig(row, "time", "created")
    message = {"role": "assistant", "time": {"created": began, "completed": began}, "modelID": dig(row, "model", "id")}
    if kind == "user":
        return {**message, "role": "user"}, [{"type": "text", "text": row.get("text"), "metadata": row.get("metadata")}]
    if kind == "synthetic":
        return message, [{"type": "job-end", "metadata": row.get("metadata"), "text": row.get("text")}]
    if kind == "compaction":
        message.update(summary=True, error=row.get("status") != "completed")
        summary = {"type": "text", "text": row.get("summary")}
        return message, [{"type": "compaction", "auto": row.get("reason") != "manual"}, summary]
    message.update(time=row.get("time"), tokens=row.get("tokens"))
    parts = [_tool(part) if part.get("type") == "tool" else part for part in objects_at(row, "content")]
    if cause := text_at(row, "error", "type"):
        return {**message, "error": {"name": _ERRORS.get(cause, cause)}}, parts
    return message, [*parts, {"type": "step-finish", "reason": row.get("finish"), "tokens": row.get("tokens")}]


def _tool(part: Json) -> Json:
    name, state = text_at(part, "name"), part.get("state")
    texts = [text_at(each, "text") for each in objects_at(state, "content")]
    output = "".join(texts[:1])  # what follows is the host's remark, or Cairn's
    metadata = dict(found) if isinstance(found := dig(state, "metadata"), dict) else {}
    if name == "subagent":
        answer = output.partition("\n")[2].rpartition("</subagent>")[0] if metadata.get("status") == "completed" else ""
        output, metadata["sessionId"] = f"<task_result>{answer}</task_result>", metadata.get("sessionID")
    if saved := "".join(texts)[-2000:].rpartition("full output saved to ")[2] * bool(metadata.get("truncated")):
        metadata["outputPath"] = saved.partition(".out]")[0] + ".out"
    given = {"name": text_at(state, "input", "id")} if name == "skill" else dig(state, "input")
    older = {"status": dig(state, "status"), "input": given, "output": output, "metadata": metadata}
    if text_at(state, "error", "type") == "permission.rejected":
        older["refusal"] = text_at(state, "error", "message")
    return {"type": "tool", "tool": _TOOLS.get(name, name), "state": older}
