"""A brief in full, with what stands beside it, for somebody who asked."""

from __future__ import annotations

import time

from cairn import errors, wrapper
from cairn.capture import pending
from cairn.errors import CairnError
from cairn.history.store import History
from cairn.history.transcript import Transcript
from cairn.i18n import tr
from cairn.inject import budget, bullets
from cairn.inject.budget import Section
from cairn.inject.past_work import PastWork
from cairn.inject.standing_work import WORDS_BYTES, StandingWork
from cairn.ledger import holders
from cairn.ledger.entry import Entry
from cairn.reports import lookup
from cairn.session import history_sync
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.work import sessions, state

MAX_EARLIER_DECISIONS = 100
WORK_BYTES = 20_000
_BUCKET_ORDER = ("constraint", "decision", "next_step", "open_question", "verbatim", "discarded", "evidence")


def resume(workspace: Workspace, brief_id: str = "") -> str:
    errors.attempt("resume", lambda: pending.store_waiting(workspace))
    brief = lookup.entry(workspace, brief_id) if brief_id else workspace.last_brief()
    if brief and brief.kind != "brief":
        raise CairnError(tr("{id} is not a brief. It came with brief {brief}.", id=brief.id, brief=brief.brief))
    history_sync.catch_up(workspace)
    work = _Work(workspace, brief, is_named=bool(brief_id))
    errors.attempt("resume", work.read)
    blocks = _brief(workspace, brief, work.overtakes_brief) if brief else []
    blocks += _earlier(workspace, brief) + work.blocks
    return wrapper.defuse("\n\n".join(blocks)) or tr("Nothing to resume: this project has no brief yet.")


class _Work:
    """Where the brief's session stands and, if work went on in a later one that left no brief, that one too."""

    def __init__(self, workspace: Workspace, brief: Entry | None, *, is_named: bool) -> None:
        self._workspace = workspace
        self._brief = brief
        self._is_named = is_named
        self.blocks: list[str] = []
        self.overtakes_brief = False

    def read(self) -> None:
        workspace, history = self._workspace, self._workspace.history
        if not history:
            return
        since = sessions.since_brief(workspace, history, self._brief, with_other_sessions=not self._is_named)
        self.overtakes_brief = since.work_went_on
        transcripts = self._transcripts(history)
        shown = {part.id for transcript in transcripts for part, _ in history.lineage(transcript)}
        between = [message for message in since.messages if message.transcript not in shown]
        for transcript in transcripts:
            work = state.of_session(history, transcript, with_commands=True)
            work.retained = set()  # the reader has none of it
            title = tr("Where session {id} stands ({age})", id=transcript.session, age=clock.age(transcript.active))
            self._add("# " + title, StandingWork(workspace, history, work, "", since.messages).sections())
        if between:
            words = PastWork(workspace, history, was_cleared=False).words_since_brief(between, WORDS_BYTES)
            self._add("# " + tr("Other sessions since the brief"), [words])

    def _transcripts(self, history: History) -> list[Transcript]:
        own = history.of_session(self._brief.session) if self._brief else None
        last = None if self._is_named else self._last_session(history)
        if last and self._brief and not _is_later(last, self._brief):
            last = None
        return [transcript for transcript in (own, last) if transcript]

    def _last_session(self, history: History) -> Transcript | None:
        workspace = self._workspace
        headless = workspace.host.is_headless(workspace.transcript)
        last = sessions.to_continue(workspace, history, "", headless=headless, days=float("inf"))
        if not last and not workspace.session:  # somebody at a shell may well mean their headless run
            last = sessions.to_continue(workspace, history, "", headless=True, days=float("inf"))
        return last

    def _add(self, title: str, sections: list[Section]) -> None:
        text, _ = budget.pack(title, sections, WORK_BYTES)
        self.blocks.append(text.removeprefix(wrapper.OPEN).removesuffix(wrapper.CLOSE).strip())


def _is_later(transcript: Transcript, brief: Entry) -> bool:
    """A brief's time in the future comes from a wrong clock, and says nothing."""
    return transcript.session != brief.session and (brief.stated < transcript.active or brief.stated > time.time())


def _brief(workspace: Workspace, brief: Entry, is_overtaken: bool) -> list[str]:
    """A current brief is shown as its entries stand now; any other as it was written."""
    blocks = ["# " + tr("Brief {id} ({origin}):", id=brief.id, origin=_labels(workspace, brief)).rstrip(":")]
    if brief.data.get("form") != "brief" or not brief.is_current:
        blocks.append(brief.text)
    elif notes := brief.data.get("notes"):
        blocks.append(notes)
    titles = bullets.headings(is_overtaken=is_overtaken)
    for kind in _BUCKET_ORDER:
        title = titles[bullets.BUCKET_OF[kind]]
        rows = [bullets.bullet(entry) for entry in _of_chain(workspace, brief, kind)]
        if brief.is_current:
            blocks += _section(title, rows)
        elif kind in bullets.STANDING:
            blocks += _section(tr("{bucket} that stand today", bucket=title), rows)
    return blocks


def _labels(workspace: Workspace, brief: Entry) -> str:
    labels = [bullets.origin(workspace, brief)]
    if not brief.is_current:
        labels.append(brief.status)
    if brief.data.get("form") != "brief":
        labels.append(brief.data["form"])
    if brief.data.get("validation", "valid") != "valid":
        labels.append(brief.data["validation"])
    return ", ".join(labels)


def _of_chain(workspace: Workspace, brief: Entry | None, kind: str) -> list[Entry]:
    names = [holders.chain(brief.session), holders.heir(brief.session)] if brief else []
    if kind == "constraint":
        names.append(holders.PROJECT)
    return list({entry.id: entry for name in names for entry in workspace.ledger.held(name, kind)}.values())


def _earlier(workspace: Workspace, brief: Entry | None) -> list[str]:
    constraints = [] if brief else [bullets.bullet(entry) for entry in _of_chain(workspace, None, "constraint")]
    decisions = _other_decisions(workspace, {entry.id for entry in _of_chain(workspace, brief, "decision")})
    return _section(tr("Constraints"), constraints) + _section(tr("Decisions of other sessions"), decisions)


def _other_decisions(workspace: Workspace, shown: set[str]) -> list[str]:
    rows: list[str] = []
    for holder in (*map(holders.on_branch, workspace.project.branch_names()), holders.PROJECT):
        for entry in workspace.ledger.held(holder, "decision", MAX_EARLIER_DECISIONS + len(shown)):
            if entry.id not in shown and len(rows) < MAX_EARLIER_DECISIONS:
                shown.add(entry.id)
                remark = tr("branch {name}", name=entry.branch) if holder == holders.PROJECT else ""
                rows.append(bullets.bullet(entry, remark))
    if more := workspace.ledger.count_held(holders.PROJECT, "decision") - len(shown):
        rows.append(tr("Left out: {counts}. See {commands}.", counts=more, commands=workspace.host.hint("log")))
    return rows


def _section(title: str, rows: list[str]) -> list[str]:
    return ["\n".join([f"## {title}", *rows])] if rows else []
