"""A brief in full, with what stands beside it, for somebody who asked."""

from __future__ import annotations

import time

from cairn import wrapper
from cairn.brief import render
from cairn.capture import pending
from cairn.errors import CairnError, attempt
from cairn.i18n import tr
from cairn.inject import budget, bullets, trail
from cairn.ledger import holders
from cairn.ledger.entry import Entry
from cairn.reports import lookup
from cairn.session import history_sync
from cairn.session.workspace import Workspace
from cairn.support import clock

MAX_EARLIER_DECISIONS = 100
TRAIL_BYTES = 16_000


def resume(workspace: Workspace, brief_id: str = "") -> str:
    attempt("resume", lambda: pending.store_waiting(workspace))
    brief = lookup.entry(workspace, brief_id) if brief_id else workspace.last_brief()
    if brief and brief.kind != "brief":
        raise CairnError(tr("{id} is not a brief. It came with brief {brief}.", id=brief.id, brief=brief.brief))
    blocks = _brief(workspace, brief) if brief else []
    blocks += _earlier(workspace, brief)
    history_sync.catch_up(workspace)
    attempt("resume", lambda: blocks.extend(_trail(workspace, brief, asked_for=bool(brief_id))))
    return wrapper.defuse("\n\n".join(blocks)) or tr("Nothing to resume: this project has no brief yet.")


def _brief(workspace: Workspace, brief: Entry) -> list[str]:
    """A current brief is shown as its entries stand now; any other as it was written."""
    is_plain = brief.data.get("form") != "brief"
    labels = [bullets.origin(workspace, brief)]
    labels += [brief.status] if not brief.is_current else []
    labels += [brief.data["form"]] if is_plain else []
    labels += [brief.data["validation"]] if brief.data.get("validation", "valid") != "valid" else []
    blocks = ["# " + tr("Brief {id} ({origin}):", id=brief.id, origin=", ".join(labels)).rstrip(":")]
    if is_plain or not brief.is_current:
        blocks.append(brief.text)
    elif notes := brief.data.get("notes"):
        blocks.append(notes)
    titles = render.headings()
    for kind in ("constraint", "decision", "next_step", "open_question", "verbatim", "discarded", "evidence"):
        if brief.is_current or kind in bullets.STANDING:
            title = titles[bullets.BUCKET_OF[kind]]
            title = title if brief.is_current else tr("{bucket} that stand today", bucket=title)
            blocks += _section(title, [bullets.bullet(entry) for entry in _of_chain(workspace, brief, kind)])
    return blocks


def _of_chain(workspace: Workspace, brief: Entry | None, kind: str) -> list[Entry]:
    names = [holders.chain(brief.session), holders.heir(brief.session)] if brief else []
    names += [holders.PROJECT] if kind == "constraint" else []
    return list({entry.id: entry for name in names for entry in workspace.ledger.held(name, kind)}.values())


def _earlier(workspace: Workspace, brief: Entry | None) -> list[str]:
    ledger, shown = workspace.ledger, {entry.id for entry in _of_chain(workspace, brief, "decision")}
    rows: list[str] = []
    for holder in (*map(holders.on_branch, workspace.project.branch_names()), holders.PROJECT):
        for entry in ledger.held(holder, "decision", MAX_EARLIER_DECISIONS + len(shown)):
            if entry.id not in shown and len(rows) < MAX_EARLIER_DECISIONS:
                shown.add(entry.id)
                remark = tr("branch {name}", name=entry.branch) if holder == holders.PROJECT else ""
                rows.append(bullets.bullet(entry, remark))
    if more := ledger.count_held(holders.PROJECT, "decision") - len(shown):
        rows.append(tr("Left out: {counts}. See {commands}.", counts=more, commands=workspace.host.hint("log")))
    constraints = [] if brief else [bullets.bullet(entry) for entry in _of_chain(workspace, None, "constraint")]
    return _section(tr("Constraints"), constraints) + _section(tr("Decisions of other sessions"), rows)


def _trail(workspace: Workspace, brief: Entry | None, *, asked_for: bool) -> list[str]:
    """The brief's session's and, if work went on in a later session that left no brief, that one's too."""
    if not (history := workspace.history):
        return []
    found = [history.of_session(brief.session)] if brief else []
    if not asked_for:
        headless = workspace.host.is_headless(workspace.transcript)
        last = trail.to_continue(workspace, history, "", headless=headless, days=float("inf"))
        if not last and not workspace.session:  # somebody at a shell may well mean their headless run
            last = trail.to_continue(workspace, history, "", headless=True, days=float("inf"))
        if last and (not brief or (last.session != brief.session and _may_precede(brief, last.active))):
            found.append(last)
    blocks = []
    for transcript in filter(None, found):
        title = "# " + tr("Trail of session {id} ({age})", id=transcript.session, age=clock.age(transcript.active))
        text, _ = budget.pack(title, trail.full(workspace, history, transcript, None), TRAIL_BYTES)
        blocks.append(text.removeprefix(wrapper.OPEN).removesuffix(wrapper.CLOSE).strip())
    return blocks


def _may_precede(brief: Entry, moment: float) -> bool:
    """A time in the future comes from a wrong clock, and says nothing."""
    return brief.stated < moment or brief.stated > time.time()


def _section(title: str, rows: list[str]) -> list[str]:
    return ["\n".join([f"## {title}", *rows])] if rows else []
