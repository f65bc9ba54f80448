"""The tag around everything that Cairn injects. Stored text can neither close it nor pose as the host."""

from __future__ import annotations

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


def defuse(text: str) -> str:
    """Turns the `<` of a reserved tag into `‹`. Other markup is left byte for byte."""
    if "<" not in text:
        return text
    first, *rest = text.split("<")
    return first + "".join(("‹" if p.lstrip("/ \t\n")[:30].lower().startswith(_RESERVED) else "<") + p for p in rest)


def strip(text: str) -> str:
    """Removes earlier injections, so that they are never captured again."""
    opening = OPEN + "\n"  # as `wrap` writes it; text that only speaks of the tag stays
    if opening not in text:
        return text
    first, *rest = text.split(opening)
    return first + "".join(part.partition(CLOSE)[2] if CLOSE in part else opening + part for part in rest)
