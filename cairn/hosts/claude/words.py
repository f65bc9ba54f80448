"""Tells the user's words from the text that Claude Code writes in their name."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.text import in_tag
from cairn.hosts.claude.content import blocks_of
from cairn.stores.history.event import Event, Message, Plan, Via

INTERRUPTED = "[Request interrupted by user"
REFUSED = "The user doesn't want"
_HOSTS_OWN = (
    *("<command-", "<local-command-", "<task-notification", "<agent-notification", "<system-reminder", "<bash-"),
    *("<ide_", "<teammate-", "<user-prompt-submit-hook", "<user-memory-input", INTERRUPTED),
    *("<agent-message", "<cross-session-message", "<channel ", "<channel>", "<ci-monitor-event"),
    *("Caveat: The messages below", "Operation stopped by hook", "Stop hook feedback:", "The user wants to clarify"),
)
# Their arguments set up the host, and say nothing about the work.
_SETTINGS_COMMANDS = frozenset(
    """/add-dir /advisor /agents /autocompact /cd /color /config /copy /effort /export /fast /hooks /ide /login /mcp
    /model /output-style /permissions /plugin /plugins /rename /resume /sandbox /theme /tui /voice""".split()  # noqa: SIM905
)
_PLAN_OPENING = "Implement the following plan:"
_PLAN_FOOTER = "\nIf you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "\nUser feedback on this plan:"


def typed(content: object) -> str:
    texts = [text_at(block, "text") for block in blocks_of(content)]
    texts = [text.rpartition("</system-reminder>")[2] if text.startswith("<system-") else text for text in texts]
    return "\n".join(text for text in texts if text and not text.lstrip().startswith(_HOSTS_OWN))


def in_prompt(content: object, *, by_person: bool) -> Message | None:
    """A message, a slash command or a `!` command. The host names the sender only of a message."""
    opening = content if isinstance(content, str) else text_at(next(iter(blocks_of(content)), None), "text")
    if opening.startswith("<command-"):
        return _slash_command(opening)
    if opening.startswith("<bash-input>"):
        return Message("! " + in_tag("bash-input", opening).strip(), via=Via.SHELL, by_person=True)
    words = typed(content)
    if words.startswith(_PLAN_OPENING):
        words, footer, _ = words.partition(_PLAN_FOOTER)
        by_person = by_person and not footer  # the agent wrote that plan
    return Message(words, by_person=by_person) if words else None


def on_refusal(output: str) -> list[Event]:
    said = output.partition("the user said:\n")[2].partition("\nNote: The user's next message")[0]
    return [Message(typed(said), via=Via.REFUSAL, by_person=True)]


def handed_over_plan(prompt: str, plan: str, file: str) -> list[Event]:
    """The host opens a fresh context with a plan that the user approved, and perhaps their comment on it."""
    comment = prompt.rpartition(plan.strip())[2].partition(_PLAN_FEEDBACK)[2]
    return [Plan(plan, approved=True, file=file, opens_turn=True), Message(comment, via=Via.APPROVAL, by_person=True)]


def plan_before_footer(prompt: str) -> str:
    """For versions that do not record the plan beside the prompt."""
    if not prompt.startswith(_PLAN_OPENING) or _PLAN_FOOTER not in prompt:
        return ""
    return prompt.removeprefix(_PLAN_OPENING).partition(_PLAN_FOOTER)[0]


def _slash_command(text: str) -> Message | None:
    name, arguments = in_tag("command-name", text).strip(), in_tag("command-args", text).strip()
    is_skill = text.startswith("<command-message>")  # the host's own commands begin with their name
    if name in _SETTINGS_COMMANDS or not (arguments or is_skill):
        return None
    return Message(f"{name} {arguments}", via=Via.COMPACT if name == "/compact" else Via.SLASH, by_person=True)
