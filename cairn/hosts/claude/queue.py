"""Messages that the user typed while the agent was working.

Older versions record them only as operations on a queue. Newer ones also write an attachment, before or after the
operation. Other agents' messages use the same queue, and only the attachment names the sender.
"""

from __future__ import annotations

from cairn.base.plumbing.jsondata import text_at
from cairn.base.plumbing.text import digest, squeeze
from cairn.hosts.claude import words
from cairn.stores.history.event import Event, Message, Via

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_MAX_QUEUED = 20


def operation(state: Json, record: Json) -> list[Event]:
    """`remove` hands a message to the running turn, `dequeue` makes it the next prompt, and `popAll` withdraws it."""
    what, text = record.get("operation"), words.typed(record.get("content")).strip()
    queue = state.setdefault("queue", [])
    if what == "enqueue" and _is_message(text):
        queue.append(text[:70_000])
        del queue[:-_MAX_QUEUED]
    elif what == "popAll":
        queue.clear()
    elif what == "remove":
        removed = text if record.get("content") else next(iter(queue), "")
        if removed in queue:
            queue.remove(removed)
        elif _name(removed) in state.get("attached", ()):
            state["attached"].remove(_name(removed))
            return []
        if _is_message(removed) and text_at(record, "reason") in ("", "absorbed_mid_turn"):
            state.setdefault("delivered", []).append(_name(removed))
            return [Message(removed, via=Via.QUEUED)]
    return []


def note_attached(state: Json, text: str) -> None:
    """The attachment stands for the message, so a `remove` that follows it adds nothing."""
    if text and is_first_arrival(state, text):
        state["attached"] = [*state.get("attached", ()), _name(text)][-_MAX_QUEUED:]


def is_first_arrival(state: Json, text: str) -> bool:
    """For a message in a record of its own: False if the queue has delivered it already."""
    delivered = state.get("delivered")
    if delivered and _name(text) in delivered:
        delivered.remove(_name(text))
        return False
    if queue := state.get("queue"):
        others = [queued for queued in queue if queued not in text]
        # A message that did not come through the queue shows that the host's queue is empty.
        state["queue"] = others if len(others) < len(queue) else []
    return True


def forget_deliveries(state: Json) -> None:
    """Once the agent has replied, the same words are a new message."""
    state.pop("delivered", None)


def _is_message(text: str) -> bool:
    """The host also queues its tasks' ids, and slash commands, which get a record of their own."""
    is_command = text.startswith("/") and "/" not in text.split()[0][1:]
    return bool(text) and not is_command and not text.startswith('{"task_id"')


def _name(text: str) -> str:
    return digest(squeeze(text)[:200])
