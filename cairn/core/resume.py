"""A task in full, across all its sessions, for somebody who asked."""

from __future__ import annotations

from cairn.base import errors, parts, wrapper
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.core import by_id
from cairn.core.capture import pending
from cairn.core.inject import budget, bullets, catching_up
from cairn.core.inject.budget import Item, Section
from cairn.core.inject.selection import Selection
from cairn.core.inject.standing_work import StandingWork
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import ending, finding
from cairn.core.tasks.catalogue import Catalogue, State, Task
from cairn.core.work import across_sessions, requests, sessions
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.tasks import INVITATION, Why

_UNBOUNDED = 10**9
_CARRIED_BYTES = 12_000


def resume(workspace: Workspace, name: str = "", *, adopt: bool = False) -> str:
    """With `adopt`, the calling session joins the task. Where several could be meant, they are listed instead."""
    meant = _find(workspace, name, asks_back=adopt and bool(workspace.session))
    if not (meant.task or meant.brief):
        return _choices(workspace, meant, name)
    account = _Account(workspace, meant, adopt=adopt)
    blocks = [
        _packed(workspace, account.opening, account.from_ledger, _UNBOUNDED),
        _packed(workspace, "# " + parts.WORK(), account.from_history, parts.WORK.share) if account.from_history else "",
    ]
    return wrapper.defuse("\n\n".join(filter(None, blocks)))


def where_it_stands(workspace: Workspace, task: Task) -> str:
    """What this machine's history says of it."""
    sections = _Account(workspace, finding.Meant(task), adopt=False).from_history
    return _packed(workspace, "", [each for each in sections if each.part is not parts.ELSEWHERE], _CARRIED_BYTES)


def the_one_task(workspace: Workspace, name: str) -> Task:
    meant = _find(workspace, name, asks_back=False)
    if not meant.task:
        raise CairnError(_choices(workspace, meant, name))
    return meant.task


def invitation(task: Task) -> str:
    """A first prompt at which the hook hands the task over, whether or not the model calls a tool."""
    return INVITATION + task.id


def accept_invitation(workspace: Workspace, task_id: str) -> str:
    """The injection for such a prompt. Nothing if the session has the task already."""
    own = workspace.tasks.member(workspace.session)
    if own.why == Why.RESUME and workspace.tasks.short_id_of(workspace.session) == task_id:
        return ""
    try:
        account = _Account(workspace, _find(workspace, task_id, asks_back=False), adopt=True, with_prose=False)
    except by_id.NotFoundError:
        return ""  # the model will call the tool, and be told
    opening = f"{account.opening}\n{parts.NO_NEED_TO_CALL()}"
    sections = account.from_ledger + account.from_history
    return budget.pack(opening, sections, workspace.settings["injection_bytes"], workspace.host)[0]


def _find(workspace: Workspace, name: str, *, asks_back: bool) -> finding.Meant:
    """The caller has its own session before it, so that counts only where there is nothing else to give."""
    errors.attempt("resume", lambda: pending.store_waiting(workspace))
    catalogue = Catalogue(workspace, with_caller=bool(workspace.ledger.brief_of_session(workspace.session))).read_up()
    if name.strip():
        return finding.by_name(workspace, catalogue, name)
    return finding.unnamed(workspace, catalogue) if asks_back else finding.newest(workspace, catalogue)


def _choices(workspace: Workspace, meant: finding.Meant, name: str) -> str:
    rules = Selection(workspace, in_full=True).constraints("")
    if meant.choices and not workspace.session and workspace.host.name == Host.name:
        opening = tr("No one task fits. Name one of these by its id.")
    elif meant.choices:
        opening = parts.WHICH_TASK(hint=workspace.host.hint("resume ID"))
    else:
        opening = tr("No task has these words.") if name.strip() else tr("Nothing to resume: this project has no task.")
    listed = Section(parts.TASKS, [Item("", f"- {task.line()}") for task in meant.choices])
    return _packed(workspace, opening, [listed] if meant.choices else [rules], _UNBOUNDED)


class _Account:
    """Making it with `adopt` joins the calling session to the task."""

    def __init__(self, workspace: Workspace, meant: finding.Meant, *, adopt: bool, with_prose: bool = True) -> None:
        self._workspace = workspace
        self._task = task = meant.task
        self._brief = brief = meant.brief or (task.brief if task else None)
        self._author = workspace.ledger.author_of(brief) if brief else task.last.session if task else ""
        self._is_overtaken = False
        self.from_history: list[Section] = []
        errors.attempt("resume", self._read_history)
        self.from_history += _from_other_machines(task) if task else []
        is_joining = adopt and bool(workspace.session) and self._author != workspace.session
        joined = self._take_over() if is_joining else ""
        lines = ["# " + parts.TASK(id=task.id, title=task.title, facts=task.facts())] if task else []
        pick = Selection(workspace, brief=brief, in_full=True)
        self.from_ledger = self._standing(pick)
        if joined.startswith(parts.TAKEN_OVER()) and workspace.caller.is_known:
            errors.attempt("resume", lambda: workspace.caller.give(pick.kinds))
            errors.attempt("resume", lambda: catching_up.note_up_to_date(workspace))
        lines += [joined, parts.PRECEDENCE()]
        if brief:
            lines.append(_introduction(workspace, brief))
            if with_prose:
                lines.append(brief.prose if brief.is_current else brief.text)
            else:
                self.from_ledger.append(pick.prose(brief))
        self.opening = "\n\n".join(filter(None, lines))

    def _read_history(self) -> None:
        workspace, history = self._workspace, self._workspace.readable_history
        if not (history and (task := self._task)):
            return
        stay_for = workspace.tasks.stay_for
        stays = [(own, stay_for(each.session)) for each in task.sittings if (own := each.transcript or each.left)]
        if not stays:
            return
        has_left = self._author in workspace.tasks.stand_ins  # so what it said after its brief may be another task's
        transcripts = [each.transcript for each in task.sittings if each.transcript]
        since = sessions.since_brief(history, None if has_left else self._brief, transcripts)
        self._is_overtaken = since.work_went_on
        work = across_sessions.of_task(history, stays)
        standing = StandingWork(workspace, history, work, "", since.messages)
        self.from_history = [*standing.sections(), standing.last_words()]

    def _take_over(self) -> str:
        """Returns the line that tells the agent what came of it."""
        brief, tasks = self._brief, self._workspace.tasks
        if brief and not brief.is_current:
            return parts.NOT_TAKEN_OVER()
        guarded, news = self._workspace.guards(), []
        try:
            if self._task and self._task.state == State.DONE:
                ending.reopen(self._workspace, self._author)
                self._task.look_again()
                news.append(parts.REOPENED())
            tasks.join(
                self._workspace.session, self._author, Why.RESUME, brief.id if brief else "", apart=self._has_own_work()
            )
        except (CairnError, OSError) as error:
            return tr(
                "Cairn could not record that this session takes over the task, so restate its constraints in your "
                "next brief. {cause}",
                cause=error,
            )
        kept = {rule.id for rule in self._workspace.guards()}
        left = [parts.GUARD_LEFT(rule=bullets.rule_line(rule)) for rule in guarded if rule.id not in kept]
        return "\n".join([parts.TAKEN_OVER(), *news, *left])

    def _has_own_work(self) -> bool:
        """Whether the caller has done more than ask for this task."""
        workspace, history = self._workspace, self._workspace.readable_history
        own = history.of_session(workspace.session) if history else None
        asked = list(filter(requests.subject, history.first_requests(own, 8))) if history and own else []
        has_stated = any(rule.session == workspace.session for rule in workspace.rules())
        return len(asked) > 1 or bool(own and own.has_edits) or (has_stated and bool(asked))

    def _standing(self, pick: Selection) -> list[Section]:
        """A current brief is shown as its entries stand now. Any other as it was written, with what still stands."""
        latest = self._task.last.session if self._task else ""
        sections = [pick.constraints(self._author), pick.decisions(self._author, latest)]
        if not self._brief or self._brief.is_current:
            return sections + pick.items(self._author, is_overtaken=self._is_overtaken)
        return [Section(each.part, each.items, remark=f" ({tr('as they stand today')})") for each in sections]


def _from_other_machines(task: Task) -> list[Section]:
    """The last account of each. Their headings go one level down."""
    latest = {
        each.carried.machine: each.carried
        for each in sorted(task.sittings, key=lambda each: each.active)
        if each.carried
    }
    sections = []
    for work in sorted(latest.values(), key=lambda work: -work.active)[:2]:
        blocks = [f"### {block.strip()}" for block in f"\n{work.text}".split("\n## ") if block.strip()]
        sections.append(Section(parts.ELSEWHERE, [Item("", block) for block in blocks], name=clip(work.machine, 60)))
    return sections


def _introduction(workspace: Workspace, brief: Entry) -> str:
    labels = [bullets.origin(workspace, brief)]
    if not brief.is_current:
        labels.append(brief.status)
    if brief.form != "brief":
        labels.append(brief.form)
    if brief.validation != "valid":
        labels.append(brief.validation)
    return tr("Brief {id} ({origin}):", id=brief.id, origin=", ".join(labels))


def _packed(workspace: Workspace, opening: str, sections: list[Section], room: int) -> str:
    text, _ = budget.pack(opening, sections, room, workspace.host)
    return text.removeprefix(wrapper.OPEN).removesuffix(wrapper.CLOSE).strip()
