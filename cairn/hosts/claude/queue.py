"""Messages that the user typed while the agent was working.

Older versions record them only as operations on a queue. Newer ones also repeat them in an attachment.
"""

from __future__ import annotations

from cairn.history.event import Event, Message, Via
from cairn.hosts.claude import words
from cairn.support.fastjson import text_at
from cairn.support.text import digest, squeeze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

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
        if _is_message(removed) and text_at(record, "reason") in ("", "absorbed_mid_turn"):
            state.setdefault("delivered", []).append(_name(removed))
            return [Message(removed, via=Via.QUEUED)]
    return []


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
