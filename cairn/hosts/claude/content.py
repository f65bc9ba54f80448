"""The blocks and tags that Claude Code's messages are made of."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")


def blocks_of(content: object) -> list[Json]:
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}]


def text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join([text_at(block, "text") for block in blocks_of(content)])


def edited_path(tool_input: object) -> str:
    return text_at(tool_input, "file_path") or text_at(tool_input, "notebook_path")
