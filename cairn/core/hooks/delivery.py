"""Words what waits in a session's outbox, from the stores as they are now, and takes it out."""

from __future__ import annotations

from collections import Counter

from cairn.base import parts
from cairn.base.brief import KINDS
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip, printable
from cairn.core.inject import budget, bullets
from cairn.core.inject.budget import Item, Section
from cairn.core.session import earlier, outbox
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Entry
from cairn.stores.memory.note import Note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MAX_LINES = 20  # for the user


def to_agent(workspace: Workspace) -> str:
    """What does not fit waits for the next hook."""
    session = workspace.caller
    waiting = [item for item in session.outbox if item[0] in outbox.FOR_AGENT]
    worded = [Item(str(number), _for_agent(workspace, *item)) for number, item in enumerate(waiting)]
    items = [item for item in worded if item.forms[0]]
    part = parts.CORRECTIONS
    text, shown = budget.pack(part(), [Section(parts.CORRECTED, items)], part.share, workspace.host)
    done = [each for each, item in zip(waiting, worded) if item.key in shown or item not in items]
    if not (done and outbox.remove(session, done) and shown):
        return ""
    session.give(item[1] for item in done)
    return text


def to_user(workspace: Workspace) -> str:
    waiting = [item for item in workspace.caller.outbox if item[0] not in outbox.FOR_AGENT]
    text = worded_for_user(workspace, waiting)
    return text if waiting and outbox.remove(workspace.caller, waiting) else ""


def worded_for_user(workspace: Workspace, items: Sequence[Sequence[str]]) -> str:
    lines = [line for item in items if (line := _for_user(workspace, *item))]
    if len(lines) > _MAX_LINES:
        more = tr("Left out: {counts}. See {commands}.", counts=len(lines) - _MAX_LINES, commands="`cairn rule list`")
        lines[_MAX_LINES:] = [more]
    return printable("\n".join(lines))


def _for_agent(workspace: Workspace, kind: str, new_id: str, old_id: str = "") -> str:
    found = _entry_or_note(workspace, new_id)
    if not found:
        return ""
    if kind == outbox.MISCOPIED:
        slips = "; ".join(found.miscopies[:5]) if isinstance(found, Entry) else ""
        return "- " + tr("The brief miscopies a value. The session saw the one after the arrow: {slips}", slips=slips)
    if kind == outbox.RELEASED and any(rule.id == new_id for rule in workspace.rules()):
        return ""  # its task has been opened again since
    if kind == outbox.RELEASED or not (found.is_current if isinstance(found, Entry) else found.status == "current"):
        old = _entry_or_note(workspace, old_id) or found
        return "- " + tr("[{id}] no longer holds: {text}", id=old.id, text=_gist(old, 200))
    if kind == outbox.RESTORED:
        return "- " + tr("[{id}] holds again: {text}", id=new_id, text=_gist(found, 200))
    text = _gist(found, 500) + (f" {tr('Why')}: {clip(found.why, 500)}" if found.why else "")
    if isinstance(found, Entry) and found.kind in bullets.STANDING:
        text = f"({bullets.scope_of(found)}) {text}"
    return "- " + tr("[{old}] was corrected, and is now [{id}]: {text}", old=old_id, id=new_id, text=text)


def _for_user(workspace: Workspace, kind: str, subject: str, words: str = "") -> str:
    if kind == outbox.TEXT:
        return subject
    if kind == outbox.EARLIER:
        return earlier.notice(workspace)
    entry = workspace.ledger.get(subject)
    if not entry:
        return ""
    if kind == outbox.KEPT:
        kept = bullets.tally(_counts_in(workspace, entry)) or tr("the summary as it is")
        return tr("Cairn kept {what}.", what=kept)
    rule = bullets.rule_line(entry)
    sentences = {
        outbox.ADDED: tr("The agent added rule {rule}", rule=rule),
        outbox.UNCONFIRMED: tr("The agent noted an unconfirmed rule {rule}", rule=rule),
        outbox.LIFTED: tr("The agent lifted rule {rule}", rule=rule),
        outbox.ALLOWED: tr("The agent allowed one call past rule {rule}", rule=rule),
        outbox.EDITED: tr("The agent changed rule {rule}", rule=rule),
        outbox.WIDENED: tr('Now binding the whole project: "{text}"', text=clip(entry.text, 200)),
        outbox.GUARDING: bullets.stands_guard(entry.id),
        outbox.NOT_REVIVED: bullets.not_revived(entry.id),
    }
    said = " " + tr('(you said: "{words}")', words=words) if words else ""
    return f"Cairn: {sentences[kind]}{said}"


def _counts_in(workspace: Workspace, brief: Entry) -> Counter[str]:
    return Counter(entry.kind for entry in workspace.ledger.stated_with(brief) if entry.kind in KINDS.values())


def _gist(found: Entry | Note, limit: int) -> str:
    return clip(f"{found.title}: {found.body}" if isinstance(found, Note) else found.text, limit)


def _entry_or_note(workspace: Workspace, name: str) -> Entry | Note | None:
    from cairn.core import by_id

    try:
        return (workspace.ledger.get(name) or by_id.note(workspace, name)) if name else None
    except by_id.NotFoundError:
        return None
