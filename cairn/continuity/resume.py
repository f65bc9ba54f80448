"""A brief in full, with what stands beside it, for somebody who asked."""

from __future__ import annotations

from cairn import wrapper
from cairn.brief import render
from cairn.continuity import lookup, pending, wording
from cairn.continuity.workspace import Workspace
from cairn.errors import CairnError, attempt
from cairn.i18n import tr
from cairn.ledger import entry as holders
from cairn.ledger.entry import Entry

MAX_EARLIER_DECISIONS = 100


def resume(workspace: Workspace, brief_id: str = "") -> str:
    attempt("resume", lambda: pending.store_waiting(workspace))
    project = workspace.project
    brief = (
        lookup.entry(workspace, brief_id) if brief_id else workspace.ledger.last_brief(project.worktree, project.branch)
    )
    if brief and brief.kind != "brief":
        raise CairnError(tr("{id} is not a brief. It came with brief {brief}.", id=brief.id, brief=brief.brief))
    blocks = _brief(workspace, brief) if brief else []
    blocks += _earlier(workspace, brief)
    return wrapper.defuse("\n\n".join(blocks)) or tr("Nothing to resume: this project has no brief yet.")


def _brief(workspace: Workspace, brief: Entry) -> list[str]:
    """A current brief is shown as its entries stand now; any other as it was written."""
    is_plain = brief.data.get("form") != "brief"
    labels = [wording.origin(workspace, brief)]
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
        if brief.is_current or kind in wording.STANDING:
            title = titles[wording.BUCKET_OF[kind]]
            title = title if brief.is_current else tr("{bucket} that stand today", bucket=title)
            blocks += _section(title, [wording.bullet(entry) for entry in _of_chain(workspace, brief, kind)])
    return blocks


def _of_chain(workspace: Workspace, brief: Entry | None, kind: str) -> list[Entry]:
    names = [holders.chain(brief.session), holders.heir(brief.session)] if brief else []
    names += [holders.PROJECT] if kind == "constraint" else []
    return list({entry.id: entry for name in names for entry in workspace.ledger.held(name, kind)}.values())


def _earlier(workspace: Workspace, brief: Entry | None) -> list[str]:
    ledger, shown = workspace.ledger, {entry.id for entry in _of_chain(workspace, brief, "decision")}
    rows: list[str] = []
    for holder in (holders.on_branch(workspace.project.branch), holders.PROJECT):
        for entry in ledger.held(holder, "decision", MAX_EARLIER_DECISIONS + len(shown)):
            if entry.id not in shown and len(rows) < MAX_EARLIER_DECISIONS:
                shown.add(entry.id)
                remark = tr("branch {name}", name=entry.branch) if holder == holders.PROJECT else ""
                rows.append(wording.bullet(entry, remark))
    if more := ledger.count_held(holders.PROJECT, "decision") - len(shown):
        rows.append(tr("Left out: {counts}. See {commands}.", counts=more, commands=workspace.host.hint("log")))
    constraints = [] if brief else [wording.bullet(entry) for entry in _of_chain(workspace, None, "constraint")]
    return _section(tr("Constraints"), constraints) + _section(tr("Decisions of other sessions"), rows)


def _section(title: str, rows: list[str]) -> list[str]:
    return ["\n".join([f"## {title}", *rows])] if rows else []
