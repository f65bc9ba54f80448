"""Capture at a compaction: ask for a brief inside the host's summary, then store what came."""

from __future__ import annotations

from cairn.base import errors, secrets, wrapper
from cairn.base.errors import attempt
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip, size
from cairn.core.capture import pending
from cairn.core.inject.selection import FETCH
from cairn.core.session import history_sync, outbox
from cairn.core.session.host import Call, Compacts, Reply
from cairn.core.session.state import Phase
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.entry import Entry, Origin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MAX_REQUEST_BYTES = 1999  # and the newline after it


def before(workspace: Workspace, call: Call) -> Reply:
    attempt(call.event, lambda: workspace.caller.enter(Phase.COMPACTING))
    attempt(call.event, lambda: history_sync.own(workspace, call.transcript, history_sync.AT_COMPACTION))
    if workspace.host.compacts != Compacts.STEERED or workspace.host.keeps_no_record(call.transcript):
        return Reply()
    standing: list[Entry] = []
    attempt(call.event, lambda: standing.extend(_standing(workspace)))
    return Reply(request(standing))


def catch_summary(workspace: Workspace, call: Call) -> None:
    """Keeps the summary, which Claude Code first reports as a nameless subagent's last message.

    Recaps arrive in the same way, so it takes the first such message after the request that has a summary's tags.
    """
    session = workspace.caller
    has_tags = "</summary>" in call.summary or "<cairn-brief>" in call.summary
    if has_tags and session.phase == Phase.COMPACTING and not session.summary:
        keep_summary(workspace, call.summary)


def keep_summary(workspace: Workspace, text: str) -> None:
    """For the injection, which is composed before the brief is stored."""
    from cairn.base.brief import summary

    if not workspace.host.keeps_no_record(workspace.caller.transcript):
        workspace.caller.update(summary=summary.kept_by_host(secrets.redact(text[:200_000])))


def detect_end(workspace: Workspace, call: Call) -> None:
    """Where no hook follows a compaction, each later one looks in the transcript for its end."""
    summary = workspace.host.summary_after(call.transcript, workspace.caller.phase_offset)
    if summary:
        workspace.caller.enter(Phase.WORKING, summary=secrets.redact(summary[:200_000]), due="compact")
    elif summary is not None:
        workspace.caller.enter(Phase.WORKING)


def after(workspace: Workspace, call: Call) -> Reply:
    session = workspace.caller
    if workspace.host.compacts != Compacts.STEERED:
        # The host may report the restart twice or not at all, so the next hook of any kind injects.
        session.enter(Phase.WORKING, due="compact")
        return Reply()
    is_kept = call.summary.strip() and not workspace.host.keeps_no_record(call.transcript)
    news = _keep(workspace, call) if is_kept else []
    attempt(call.event, lambda: session.enter(Phase.WORKING))
    from cairn.core.hooks import delivery

    notice = delivery.worded_for_user(workspace, news).replace("\nCairn: ", " ")
    if call.cause == "manual":  # the host shows this hook's output after a manual compaction only
        return Reply(notice=" ".join([notice, *errors.take_notices()]).strip())
    outbox.post(session, *news)
    return Reply(notice=notice)


def request(standing: list[Entry]) -> str:
    text = tr(
        'End the <summary> with a <cairn-brief>…</cairn-brief> block in Markdown: "Task:" and a title of at most ten '
        "words, then the headings ## Decisions, ## Evidence, ## Open questions, ## Constraints, ## Verbatim, "
        '## Next steps, ## Discarded. One bullet per item, "None" if there is none. Each item will be read alone, '
        'weeks later. Under decisions and discarded ideas nest "Why:", and "About:" with the files concerned; under '
        'evidence "Source:" and "Quote:". A constraint is an instruction of the user\'s that still limits how to work, '
        'not a wish, an opinion or a feature. State it as a whole sentence and nest "Quote:" with their words. Begin '
        "it with [project] only if they would want it obeyed in unrelated tasks too; most sessions have none. "
        "Verbatim holds ids, paths, values and fenced code, copied exactly."
    )
    if not standing:
        return text
    # After a manual compaction the model reads this text again, below the summary.
    text += "\n" + tr(
        "Begin an item with [id] to restate an entry below, or with [replaces id] to supersede it. List [id] under "
        "Discarded if it was lifted or dropped. Once the summary is written this list is out of date: what the "
        "summary lifts or replaces no longer holds. Before the summary, these stood:"
    )
    labels = {"constraint": tr("constraint"), "decision": tr("decision")}
    room = MAX_REQUEST_BYTES - size(text)
    for width in (200, 100, 60):
        rows = [wrapper.defuse(f"\n[{entry.id}] {labels[entry.kind]}: {clip(entry.text, width)}") for entry in standing]
        if size("".join(rows)) <= room:
            return text + "".join(rows)
    more = "\n" + tr("(More stood; leave those as they are.)")
    for row in rows:
        if size(text + row + more) <= MAX_REQUEST_BYTES:
            text += row
    return text + more


def _standing(workspace: Workspace) -> list[Entry]:
    """The rules that bind this session, its task's decisions, and the other decisions that it was given."""
    ledger = workspace.ledger
    given = [entry for entry in map(ledger.get, workspace.caller.given[:80]) if entry and entry.is_current]
    decisions = ledger.of_task(workspace.session, "decision", 40)
    decisions += [entry for entry in given if entry.kind == "decision"]
    return list({entry.id: entry for entry in [*workspace.rules()[:FETCH], *decisions]}.values())


def _keep(workspace: Workspace, call: Call) -> list[Sequence[str]]:
    """Stores the summary's brief, and returns the outbox's items that tell the user."""
    from cairn.base.brief import MAX_BYTES, MAX_ITEMS, summary
    from cairn.core.capture import intake, quotes

    session = workspace.caller
    text = secrets.redact(call.summary[-MAX_BYTES:])
    origin = workspace.origin()
    attempt(call.event, lambda: history_sync.note_compaction(workspace, summary=summary.kept_by_host(text)))
    try:
        brief = summary.extract(text)
        if not brief.text:
            return []
        details = {"trigger": clip(call.cause, 20) or "auto", **intake.validation(brief)}
        attempt(call.event, lambda: quotes.check(workspace, brief, call.transcript))
        recorded = intake.store(workspace, brief, origin, details, strict=False, is_summary=True)
    except Exception as error:
        return [(outbox.TEXT, _put_aside(workspace, text, origin, error))]
    except BaseException as interruption:
        from cairn.core.hooks import ledger_repair

        return [(outbox.TEXT, _put_aside(workspace, text, origin, ledger_repair.hand_over(workspace, interruption)))]
    attempt(call.event, lambda: intake.note_in_context(workspace, recorded))
    outbox.post(session, *((outbox.MISCOPIED, entry_id) for entry_id in recorded.miscopied[:20]))
    for warning in recorded.warnings[:3]:
        errors.log(call.event, warning)
    if brief.is_over_limit:
        notice = tr("The brief has more than {n} items, so Cairn kept it as a plain summary.", n=MAX_ITEMS)
        return [(outbox.TEXT, notice)]
    return [(outbox.KEPT, recorded.brief_id), *intake.news_of_rules(recorded)]


def _put_aside(workspace: Workspace, summary: str, origin: Origin, error: Exception) -> str:
    errors.log("post-compact", error)
    cause = clip(secrets.redact(str(error)), 200)
    try:
        pending.put_aside(workspace, summary, origin)
    except OSError:
        return tr("Cairn could not store the task's state; it is only in the summary. {cause}", cause=cause)
    return tr("Cairn could not store the task's state yet, and will try again. {cause}", cause=cause)
