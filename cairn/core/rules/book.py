"""Adds, lifts, allows and lists rules. Where `quote` is None the user acts in person; otherwise an agent does."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TypedDict

from cairn.base import errors
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock
from cairn.core import by_id
from cairn.core.inject.bullets import rule_line
from cairn.core.rules import consent
from cairn.core.rules.draft import RuleDraft
from cairn.core.session import outbox, state
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger import fold, recorder
from cairn.stores.ledger.entry import Entry, Scope
from cairn.stores.ledger.rules.rule import Authority, Mode, Rule
from cairn.stores.ledger.rules.tally import ANY_SESSION, Tallies

_WHENCE = ("by", "words", "said", "said_at")


class Description(TypedDict):
    """A rule as `--json` and the tool give it."""

    id: str
    text: str
    status: str
    scope: str
    session: str | None  # that stated it, for a task's
    commands: list[str]
    paths: list[str]
    tools: list[str]
    mode: str
    requires: list[str]
    overrides: str | None
    source: str  # a value of `Authority`
    quote: str | None
    time: str
    stops: int
    allowed: bool  # whether a call is about to be let through


class RuleChange(Description):
    message: str


def described(workspace: Workspace, rule: Rule) -> Description:
    tally = Tallies(workspace.project.id).of(rule.id)
    return Description(
        id=rule.id,
        text=rule.text,
        status=rule.status,
        scope=rule.scope,
        session=rule.session if rule.is_for_task else None,
        commands=rule.commands,
        paths=rule.paths,
        tools=rule.tools,
        mode=rule.mode,
        requires=rule.requires,
        overrides=rule.overrides or None,
        source=rule.source,
        quote=rule.quote or None,
        time=rule.said or clock.iso(rule.ts),
        stops=len(tally.stops),
        allowed=bool(tally.allowed_for),
    )


def add(workspace: Workspace, draft: RuleDraft, quote: str | None) -> RuleChange:
    if draft.overrides:
        draft.overrides = _overridden(workspace, draft, quote).id
    if quote is None:
        rule = store(workspace, draft, by=Authority.COMMAND)
        return outcome(workspace, rule, tr("Added rule {rule}", rule=rule_line(rule)))
    found = consent.find(workspace, quote)
    if not found:
        return _add_unconfirmed(workspace, draft, quote)
    rule = store(workspace, draft, by=Authority.QUOTE, said=found[0])
    tell(workspace, outbox.ADDED, rule)
    return outcome(workspace, rule, tr("Added rule {rule}", rule=rule_line(rule)))


def _overridden(workspace: Workspace, draft: RuleDraft, quote: str | None) -> Rule:
    rule = _standing(by_id.entry(workspace, draft.overrides))
    if not rule.is_personal or draft.scope == Scope.PERSONAL:
        raise CairnError(tr("Only a personal rule can be overridden, by a project's or a task's."))
    if quote is not None:
        consent.to_weaken(workspace, [rule], quote)
    return rule


def _add_unconfirmed(workspace: Workspace, draft: RuleDraft, quote: str) -> RuleChange:
    same = [rule for rule in workspace.rules() if _says_the_same(rule, draft)]
    if same:  # it must not turn a confirmed rule into an unconfirmed one
        rule = same[0]
        message = tr("Nothing was changed: {rule} stands already.", rule=rule_line(rule))
    else:
        rule = store(workspace, RuleDraft(draft.text, Scope.TASK), by=Authority.UNCONFIRMED)
        tell(workspace, outbox.UNCONFIRMED, rule)
        message = tr("Kept as {id}, an unconfirmed constraint of this task, with no guard.", id=rule.id)
    return outcome(workspace, rule, f"{message} {consent.not_found(quote)}")


def store(
    workspace: Workspace,
    draft: RuleDraft,
    *,
    by: str,
    said: consent.Said | None = None,
    memory: str = "",
    is_past: bool = False,
) -> Rule:
    """A rule that stands already in these words is stated again, and its guard can only grow.

    Where what was `said` `is_past`, no message that recent sessions have had since then can lift the rule.
    """
    if draft.scope == Scope.PROJECT and workspace.project.is_home:
        raise CairnError(tr("The home folder is no project, so a rule here can bind only one session."))
    data = {"scope": draft.scope, "by": by, "words": "", "said": clock.iso(time.time())}
    data["said_at"] = consent.transcript_positions(workspace, None if is_past else said)
    if said:
        data.update(words=said.words, said=said.time or data["said"])
    if memory:
        data["memory"] = memory
    workspace.project.register()
    ledger = workspace.ledger.personal if draft.scope == Scope.PERSONAL else workspace.ledger
    origin = recorder.origin_for(draft.scope, workspace.origin())
    with ledger.database:
        tables = fold.Tables(ledger.database, ledger.project)
        same = _restatable(workspace, draft, by)
        if same:
            tables.append(fold.Row("restate", origin, target=same.id, data=_news_for(same, draft, data)))
            Tallies(workspace.project.id).withdraw_allowances(same.id)
            rule_id = same.id
        else:
            rule_id = tables.append(fold.Row("constraint", origin, text=draft.text, data={**data, **draft.guard_data}))
    errors.attempt("rule", state.wake_all)  # a file's time tells the launcher too, unless the clock went back
    return _reread(workspace, rule_id)


def _restatable(workspace: Workspace, draft: RuleDraft, by: str) -> Rule | None:
    """A task's rule gets an entry of its own beside the project's, whose guard would bind every session.

    So does one that acts in another way, unless the user says so in person: it could weaken the one that stands.
    """
    is_personal = draft.scope == Scope.PERSONAL
    for rule in workspace.ledger.personal.rules() if is_personal else workspace.rules():
        fits_scope = rule.is_personal == is_personal and (rule.is_for_task or draft.scope != Scope.TASK)
        acts_alike = (rule.mode, rule.requires) == (draft.mode, draft.requires) or not (rule.guard and draft.guard_data)
        if fits_scope and _says_the_same(rule, draft) and (acts_alike or by == Authority.COMMAND):
            return rule
    return None


def _says_the_same(rule: Rule, other: Rule | RuleDraft) -> bool:
    return fold.comparable("constraint", rule.text, {}) == fold.comparable("constraint", other.text, {})


def _news_for(rule: Rule, draft: RuleDraft, data: dict[str, str]) -> dict[str, object]:
    """Nothing may weaken a guarded rule: not an exception, nor an older quote, which would make the rule older."""
    is_older_quote = rule.guard and data["said"] <= rule.said
    news: dict[str, object] = {name: data[name] for name in data if not (is_older_quote and name in _WHENCE)}
    may_except = data["by"] == Authority.COMMAND or not rule.paths
    paths = [path for path in draft.paths if may_except or not path.startswith("!")]
    for name, patterns in (("commands", draft.commands), ("paths", paths), ("tools", draft.tools)):
        if patterns:
            news[name] = list(dict.fromkeys([*rule.data.get(name, ()), *patterns]))
            news.update(mode=draft.mode, requires=draft.requires)
    if draft.overrides:
        news["overrides"] = draft.overrides
    return news


def lift(workspace: Workspace, entry: Entry, quote: str | None, *, how: str = "end") -> RuleChange:
    """`how` is the closing mark. The same rule, as another machine stated it, ends with it."""
    rule = _standing(entry)
    same = [rule, *(other for other in workspace.ledger.rules() if _are_twins(rule, other))]
    said = consent.to_weaken(workspace, same, quote) if quote is not None and rule.is_protected else None
    for each in same:
        _close(workspace, each, how)
    if quote is not None:
        tell(workspace, outbox.LIFTED, rule, said)
    return outcome(workspace, _reread(workspace, rule.id), tr("Lifted rule {rule}", rule=rule_line(rule)))


def _are_twins(rule: Rule, other: Rule) -> bool:
    ours, theirs = ((each.scope, set(each.guard), each.mode, each.requires, each.overrides) for each in (rule, other))
    return ours == theirs and _says_the_same(rule, other) and rule.id != other.id and not rule.is_for_task


def _close(workspace: Workspace, rule: Rule, how: str) -> None:
    readers = outbox.readers_of(workspace, rule.id)
    if how == "end":
        recorder.end(workspace.ledger, rule, workspace.origin())
    else:
        recorder.mark(workspace.ledger, how, rule, workspace.origin())
    if not _reread(workspace, rule.id).is_current:  # else another task has stated it too, and keeps it
        for session in readers:
            outbox.post(session, (outbox.CHANGED, rule.id))


def allow(workspace: Workspace, entry: Entry, quote: str | None) -> RuleChange:
    """An agent's allowance is for its own session."""
    rule = _standing(entry)
    if not rule.guard:
        raise CairnError(tr("Rule {id} names no command, path or tool, so it stops no call.", id=rule.id))
    if rule.mode == Mode.REMIND:
        raise CairnError(tr("Rule {id} only reminds, so the call goes through when it is run again.", id=rule.id))
    tallies = Tallies(workspace.project.id)
    if quote is None:
        tallies.allow(rule.id, ANY_SESSION)
    else:
        said = consent.to_weaken(workspace, [rule], quote)
        tallies.allow(rule.id, workspace.session, said.message)
        tell(workspace, outbox.ALLOWED, rule, said)
    return outcome(workspace, rule, tr("One call may pass rule {rule}", rule=rule_line(rule)))


def before_ending(workspace: Workspace, rules: list[Rule], quote: str) -> list[Sequence[str]]:
    """For an agent's command that erases or switches off these guarded rules. Returns the user's outbox items."""
    if not rules:
        return []
    said = consent.to_weaken(workspace, rules, quote)
    notice = tr("The agent erased or switched off rules that stop calls ({n}).", n=len(rules))
    return [(outbox.TEXT, f"Cairn: {notice} " + tr('(you said: "{words}")', words=said.words))]


def outcome(workspace: Workspace, rule: Rule, message: str) -> RuleChange:
    return RuleChange(**described(workspace, rule), message=message)


def tell(workspace: Workspace, what: str, rule: Rule, said: consent.Said | None = None) -> None:
    """The session's next hook shows the user what its agent did."""
    outbox.post(workspace.caller, (what, rule.id, said.words if said else ""))


def _standing(entry: Entry) -> Rule:
    if not isinstance(entry, Rule) or not entry.is_current:
        raise CairnError(tr("{id} is not a standing rule. `cairn rule list` shows them.", id=entry.id))
    return entry


def _reread(workspace: Workspace, rule_id: str) -> Rule:
    rule = workspace.ledger.get(rule_id)
    assert isinstance(rule, Rule)
    return rule
