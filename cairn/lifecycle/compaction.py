"""Capture at a compaction: ask for a brief inside the host's summary, then store what came."""

from __future__ import annotations

from cairn import errors, secrets, wrapper
from cairn.capture import pending
from cairn.errors import attempt
from cairn.i18n import tr
from cairn.inject import bullets, compose
from cairn.inject.selection import FETCH
from cairn.ledger import holders
from cairn.ledger.entry import Entry, Origin
from cairn.session import history_sync
from cairn.session.host import Call, Reply
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support import files
from cairn.support.text import clip, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.support.fastjson import Json

MAX_REQUEST_BYTES = 1999  # and the newline after it


def before(workspace: Workspace, call: Call, state: State) -> Reply:
    attempt(call.event, lambda: state.compaction.begin(files.size_of(call.transcript)))
    attempt(call.event, lambda: history_sync.own(workspace, call.transcript, history_sync.AT_COMPACTION))
    if not workspace.host.takes_brief_request:
        return Reply()
    standing: list[Entry] = []
    attempt(call.event, lambda: standing.extend(_standing(workspace, state)))
    return Reply(request(standing))


def preview(call: Call, state: State) -> None:
    """Keeps the summary for the injection, which is composed before the brief is stored."""
    if state.compaction.is_running or "<summary>" in call.summary or "<cairn-brief>" in call.summary:
        from cairn.brief import summary

        state.compaction.keep_summary(summary.kept_by_host(secrets.redact(call.summary[:200_000])))


def notice_end(workspace: Workspace, call: Call, state: State) -> None:
    """Where no hook follows a compaction, each later one looks in the transcript for its end."""
    summary = workspace.host.summary_after(call.transcript, state.compaction.offset)
    if summary:
        state.compaction.keep_summary(secrets.redact(summary[:200_000]))
        state.compaction.end_with_injection_due()
    elif summary is not None:
        state.compaction.end("")


def after(workspace: Workspace, call: Call, state: State) -> Reply:
    if not workspace.host.announces_restart:
        # The host may report the restart twice or not at all, so the next hook of any kind injects.
        state.compaction.end_with_injection_due()
        return Reply()
    notice = ""
    if call.summary.strip():
        notice = _keep(workspace, call, state)
    # The host shows this hook's output after a manual compaction only; otherwise the next hook shows it.
    if call.cause == "manual":
        notice = " ".join([notice, *errors.take_notices()]).strip()
        for_next_hook = ""
    else:
        for_next_hook = notice
    attempt(call.event, lambda: state.compaction.end(for_next_hook))
    return Reply(notice=notice)


def request(standing: list[Entry]) -> str:
    text = tr(
        "End the <summary> with a <cairn-brief>…</cairn-brief> block in Markdown, with the headings ## Decisions, "
        "## Evidence, ## Open questions, ## Constraints, ## Verbatim, ## Next steps, ## Discarded. One bullet per "
        'item, "None" if there is none. Nest "Why:" under decisions and discarded ideas, "Source:" and "Quote:" '
        "under evidence. Constraints are what the user required or forbade, in the user's words. Begin a constraint "
        "or decision with [project] if it outlasts this task. Verbatim holds ids, paths, values and fenced code, "
        "copied exactly."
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


def _standing(workspace: Workspace, state: State) -> list[Entry]:
    """The constraints that bind this session, its own decisions, and the other decisions that it was given."""
    ledger = workspace.ledger
    constraints = [entry for holder in compose.binding(workspace) for entry in ledger.held(holder, "constraint", FETCH)]
    constraints.sort(key=lambda entry: not entry.is_task_constraint)
    given = [entry for entry in map(ledger.get, state.notes.get("given", [])[:80]) if entry and entry.is_current]
    decisions = ledger.held(holders.chain(workspace.session), "decision", 40)
    decisions += [entry for entry in given if entry.kind == "decision"]
    return list({entry.id: entry for entry in constraints + decisions}.values())


def _keep(workspace: Workspace, call: Call, state: State) -> str:
    """Stores the summary's brief, and returns the line that tells the user."""
    from cairn.brief import MAX_BYTES, MAX_ITEMS, summary
    from cairn.capture import intake, quotes

    text = secrets.redact(call.summary[-MAX_BYTES:])
    origin = workspace.origin()
    corrections: list[Json] = []
    attempt(call.event, lambda: history_sync.note_compaction(workspace, summary=summary.kept_by_host(text)))
    try:
        brief = summary.extract(text)
        if not brief.text:
            return ""
        details = {"trigger": clip(call.cause, 20) or "auto", **intake.validation(brief)}
        attempt(call.event, lambda: corrections.extend(quotes.check(workspace, brief, call.transcript)))
        recorded = intake.store(workspace, brief, origin, details, strict=False)
    except Exception as error:
        return _put_aside(workspace, text, origin, error)
    except BaseException as interruption:
        from cairn.manage import ledger_repair

        return _put_aside(workspace, text, origin, ledger_repair.hand_over(workspace, interruption))
    attempt("post-compact", lambda: intake.note_in_context(workspace, recorded))
    attempt(call.event, lambda: state.update(corrections=quotes.told(corrections) if corrections else ""))
    for warning in recorded.warnings[:3]:
        errors.log("post-compact", warning)
    if brief.is_over_limit:
        return tr("The brief has more than {n} items, so Cairn kept it as a plain summary.", n=MAX_ITEMS)
    kept = bullets.tally(recorded.counts) or tr("the summary (it held no brief)")
    return " ".join([tr("Cairn kept {what}.", what=kept), *intake.news_of_rules(recorded)])


def _put_aside(workspace: Workspace, summary: str, origin: Origin, error: Exception) -> str:
    errors.log("post-compact", error)
    cause = clip(secrets.redact(str(error)), 200)
    try:
        pending.put_aside(workspace, summary, origin)
    except OSError:
        return tr("Cairn could not store this brief; it is only in the summary. {cause}", cause=cause)
    return tr("Cairn could not store the brief yet, and will try again. {cause}", cause=cause)
