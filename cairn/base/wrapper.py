"""The tag around everything that Cairn injects. Stored text can neither close it nor pose as the host."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OPEN, CLOSE = "<cairn-context>", "</cairn-context>"
_RESERVED = (
    *("cairn-", "system-", "system_", "system>", "hook_prompt", "user-prompt-submit-hook", "task-notification"),
    *("local-command-", "command-name", "command-message", "command-args", "environment_context", "developer>"),
    *(
        "user_instructions",
        "skills_instructions",
        "permissions instructions",
        "function_results",
        "tool_result",
        "|im_",
    ),
)


def wrap(body: str) -> str:
    return f"{OPEN}\n{body}\n{CLOSE}"


def defuse(text: str, stand_in: str = "‹") -> str:
    """Replaces the `<` of a reserved tag. Other markup is left byte for byte."""
    if "<" not in text:
        return text
    first, *rest = text.split("<")
    return first + "".join((stand_in if _names_reserved_tag(part) else "<") + part for part in rest)


def defuse_all(value: Any) -> Any:
    """`defuse` for every string in a JSON value."""
    if isinstance(value, dict):
        return {defuse(key): defuse_all(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [defuse_all(item) for item in value]
    return defuse(value) if isinstance(value, str) else value


def _names_reserved_tag(text: str) -> bool:
    return text.lstrip("/ \t\r\n")[:30].lower().startswith(_RESERVED)


def strip(text: str) -> str:
    """Removes earlier injections, so that they are never captured again."""
    opening = OPEN + "\n"  # as `wrap` writes it; text that only speaks of the tag stays
    if opening not in text:
        return text
    first, *rest = text.split(opening)
    return first + "".join(part.partition(CLOSE)[2] if CLOSE in part else opening + part for part in rest)
