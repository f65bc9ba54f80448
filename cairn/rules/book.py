"""Adds, lifts, allows and lists rules. Where `quote` is None the user acts in person; otherwise an agent does."""

from __future__ import annotations

import time
from typing import TypedDict

from cairn import errors
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger import fold, holders, recorder
from cairn.ledger.entry import Entry
from cairn.rules import consent, stopping
from cairn.rules.draft import Draft
from cairn.session import state
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.text import clip

_WHENCE = ("by", "words", "said", "said_at")


class Rule(TypedDict):
    """A standing constraint as `--json` and the tool give it."""

    id: str
    text: str
    status: str
    scope: str
    session: str | None  # that stated it, for a task's
    commands: list[str]
    paths: list[str]
    source: str  # "command", "quote", "unconfirmed", "repository" or "brief"
    quote: str | None
    time: str
    stops: int
    allowed: bool  # whether a call is about to be let through


class Outcome(Rule):
    message: str


def described(rule: Entry) -> Rule:
    return Rule(
        id=rule.id,
        text=rule.text,
        status=rule.status,
        scope=rule.data.get("scope", "task"),
        session=rule.session if rule.is_task_constraint else None,
        commands=rule.data.get("commands", []),
        paths=rule.data.get("paths", []),
        source=rule.data.get("by", "brief"),
        quote=rule.data.get("words") or None,
        time=rule.data.get("said") or clock.iso(rule.ts),
        stops=stopping.stops_of(rule),
        allowed=bool(rule.data.get("allowed_for")),
    )


def standing(workspace: Workspace) -> list[Entry]:
    """Of every task and of the project, the oldest first."""
    return workspace.ledger.entries(current_only=True, kind="constraint")


def binding(workspace: Workspace) -> list[Entry]:
    """Those that bind the calling session."""
    names = holders.binding(workspace.origin().session, is_home=workspace.project.is_home)
    return list({rule.id: rule for name in names for rule in workspace.ledger.held(name, "constraint")}.values())


def add(workspace: Workspace, draft: Draft, quote: str | None) -> Outcome:
    if quote is None:
        rule = store(workspace, draft, by="command")
        return outcome(rule, tr("Added rule {rule}", rule=line(rule)))
    found = consent.find(workspace, quote)
    if not found:
        return _add_unconfirmed(workspace, draft, quote)
    rule = store(workspace, draft, by="quote", said=found[0])
    tell(workspace, tr("The agent added rule {rule}", rule=line(rule)))
    return outcome(rule, tr("Added rule {rule}", rule=line(rule)))


def _add_unconfirmed(workspace: Workspace, draft: Draft, quote: str) -> Outcome:
    same = [rule for rule in binding(workspace) if _says_the_same(rule, draft)]
    if same:  # it must not turn a confirmed rule into an unconfirmed one
        rule = same[0]
        message = tr("Nothing was changed: {rule} stands already.", rule=line(rule))
    else:
        rule = store(workspace, Draft(draft.text, "task", [], []), by="unconfirmed")
        tell(workspace, tr("The agent noted an unconfirmed rule {rule}", rule=line(rule)))
        message = tr("Kept as {id}, an unconfirmed constraint of this task, with no guard.", id=rule.id)
    return outcome(rule, f"{message} {consent.not_found(quote)}")


def store(workspace: Workspace, draft: Draft, *, by: str, said: consent.Said | None = None, memory: str = "") -> Entry:
    """A rule that stands already in these words is stated again, and its guard can only grow."""
    if draft.scope == "project" and workspace.project.is_home:
        raise CairnError(tr("The home folder is no project, so a rule here can bind only one session."))
    data = {"scope": draft.scope, "by": by, "words": "", "said": clock.iso(time.time())}
    data["said_at"] = consent.bookmarks(workspace, said)
    if said:
        data.update(words=said.words, said=said.time or data["said"])
    if memory:
        data["memory"] = memory
    workspace.project.register()
    ledger = workspace.ledger
    with ledger.database:
        tables = fold.Tables(ledger.database, ledger.project)
        same = _restatable(workspace, draft)
        if same:
            news = _news_for(same, draft, data)
            tables.append(fold.Row("restate", workspace.origin(), target=same.id, data=news))
            rule_id = same.id
        else:
            guard = {name: value for name, value in (("commands", draft.commands), ("paths", draft.paths)) if value}
            rule_id = tables.append(fold.Row("constraint", workspace.origin(), text=draft.text, data={**data, **guard}))
    errors.attempt("rule", state.wake_all)  # the ledger's time tells the launcher too, unless the clock went back
    return _reread(workspace, rule_id)


def _restatable(workspace: Workspace, draft: Draft) -> Entry | None:
    """A task's rule gets an entry of its own beside the project's, whose guard would bind every session."""
    same = [rule for rule in binding(workspace) if _says_the_same(rule, draft)]
    return next((rule for rule in same if rule.is_task_constraint or draft.scope == "project"), None)


def _says_the_same(rule: Entry, draft: Draft) -> bool:
    return fold.comparable("constraint", rule.text, {}) == fold.comparable("constraint", draft.text, {})


def _news_for(rule: Entry, draft: Draft, data: dict[str, str]) -> dict[str, object]:
    """Nothing may weaken a guarded rule: not an exception, nor an older quote, which would make the rule older."""
    is_older_quote = rule.is_guarded and data["said"] <= rule.data.get("said", "")
    news: dict[str, object] = {name: data[name] for name in data if not (is_older_quote and name in _WHENCE)}
    may_except = data["by"] == "command" or not rule.data.get("paths")
    paths = [path for path in draft.paths if may_except or not path.startswith("!")]
    for name, patterns in (("commands", draft.commands), ("paths", paths)):
        if patterns:
            news[name] = list(dict.fromkeys([*rule.data.get(name, ()), *patterns]))
    return {**news, "allowed_for": []}


def lift(workspace: Workspace, rule: Entry, quote: str | None, *, how: str = "end") -> Outcome:
    """`how` is the closing mark."""
    _require_standing(rule)
    said = None
    if quote is not None and rule.is_guarded:
        said = consent.to_weaken(workspace, [rule], quote)
    if how == "end":
        recorder.end(workspace.ledger, rule, workspace.origin())
    else:
        recorder.mark(workspace.ledger, how, rule, workspace.origin())
    if quote is not None:
        tell(workspace, tr("The agent lifted rule {rule}", rule=line(rule)), said)
    return outcome(_reread(workspace, rule.id), tr("Lifted rule {rule}", rule=line(rule)))


def allow(workspace: Workspace, rule: Entry, quote: str | None) -> Outcome:
    """An agent's allowance is for its own session."""
    _require_standing(rule)
    if not rule.is_guarded:
        raise CairnError(tr("Rule {id} has no guard, so it stops no call.", id=rule.id))
    whom = stopping.ANY_SESSION
    used = rule.data.get("used_messages", [])
    said = None
    if quote is not None:
        said = consent.to_weaken(workspace, [rule], quote)
        whom = workspace.session
        used = [*used, said.message]
    with workspace.ledger.database:
        allowed_for = sorted({*_reread(workspace, rule.id).data.get("allowed_for", ()), whom})
        recorder.mark(workspace.ledger, "amend", rule, workspace.origin(), allowed_for=allowed_for, used_messages=used)
    if said:
        tell(workspace, tr("The agent allowed one call past rule {rule}", rule=line(rule)), said)
    return outcome(_reread(workspace, rule.id), tr("One call may pass rule {rule}", rule=line(rule)))


def before_ending(workspace: Workspace, rules: list[Entry], quote: str) -> str:
    """For an agent's command that erases or switches off these guarded rules. Returns what the user is to be told."""
    if not rules:
        return ""
    said = consent.to_weaken(workspace, rules, quote)
    return tr("The agent erased or switched off guarded rules ({n}).", n=len(rules)) + _with_words(said)


def line(rule: Entry) -> str:
    """`a1b2c3d4 (one task; guards git push): Don't push`"""
    details = [tr("one task") if rule.is_task_constraint else tr("whole project")]
    if rule.is_guarded:
        details.append(tr("guards {patterns}", patterns=clip(", ".join(rule.guarded_patterns), 200)))
    return f"{rule.id} ({'; '.join(details)}): {clip(rule.text, 200)}"


def outcome(rule: Entry, message: str) -> Outcome:
    return Outcome(**described(rule), message=message)


def tell(workspace: Workspace, notice: str, said: consent.Said | None = None) -> None:
    """The session's next hook shows it to the user."""
    if said:
        notice += _with_words(said)
    if workspace.session and notice:
        errors.attempt("rule", lambda: State(workspace.session).leave_notice(f"Cairn: {notice}"))


def _with_words(said: consent.Said) -> str:
    return " " + tr('(you said: "{words}")', words=said.words)


def _require_standing(rule: Entry) -> None:
    if rule.kind != "constraint" or not rule.is_current:
        raise CairnError(tr("{id} is not a standing rule. `cairn rule list` shows them.", id=rule.id))


def _reread(workspace: Workspace, rule_id: str) -> Entry:
    rule = workspace.ledger.get(rule_id)
    assert rule
    return rule
