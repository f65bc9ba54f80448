"""A call matches rules: it is stopped, held once, put to the user, or let through because the user has allowed that."""

from __future__ import annotations

import time

from cairn.base import errors, secrets, wrapper
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing import clock
from cairn.base.plumbing.text import clip, printable
from cairn.core.session.host import Call, Reply
from cairn.core.session.workspace import Workspace
from cairn.stores.ledger.rules.rule import REMINDED, Mode, Rule
from cairn.stores.ledger.rules.tally import Tallies

_MAX_TOLD = 3  # of the rules that stop a call
_MAX_REMINDERS = 15


def decide(workspace: Workspace, call: Call, matched: dict[Rule, str]) -> Reply:
    """`matched` has, by rule, the part of its guard that the call matches."""
    reply, tallies = Reply(), Tallies(workspace.project.id)
    began = time.time()
    unmet = {rule: _unmet(workspace, call, rule, began) for rule in matched if rule.requires}
    rules = [rule for rule in matched if unmet.get(rule, True)]
    reminders = _reminders(workspace, call, [rule for rule in rules if rule.mode == Mode.REMIND])
    firm = [rule.id for rule in rules if rule.mode != Mode.REMIND]
    lacking = _without_allowance(tallies, firm, workspace.session, is_held=bool(reminders))
    in_the_way = [rule for rule in rules if rule.id in lacking]
    stopping = [rule for rule in in_the_way if rule.mode == Mode.STOP or not workspace.host.asks_user]
    if stopping or reminders:
        stopped = _reason(workspace, stopping, matched, unmet) if stopping else ""
        reply.denial = wrapper.defuse("\n".join(filter(None, [stopped, _reminder(reminders, unmet, bool(stopping))])))
    elif in_the_way:
        reply.question = printable(wrapper.defuse("\n".join(map(_question, in_the_way[:_MAX_REMINDERS]))))
    _count(workspace, call, tallies, stopping + reminders if reply.denial else in_the_way)
    return reply


def _unmet(workspace: Workspace, call: Call, rule: Rule, began: float) -> list[str]:
    """A history that cannot be read shows no pass."""
    from cairn.core.rules import requirements

    try:
        return requirements.unmet(workspace, call, rule, began)
    except (errors.CairnError, OSError) as error:
        errors.log(call.event, error)
        return rule.requires


def _reminders(workspace: Workspace, call: Call, rules: list[Rule]) -> list[Rule]:
    """All of them if one is new to the context. If that cannot be noted none, or the call would be held for ever."""
    news: list[bool] = []
    claim = workspace.caller.claim
    errors.attempt(call.event, lambda: news.extend([claim(call.agent, REMINDED + rule.id) for rule in rules]))
    return rules if any(news) else []


def _count(workspace: Workspace, call: Call, tallies: Tallies, rules: list[Rule]) -> None:
    is_kept = workspace.settings["history"] and not workspace.host.keeps_no_record(workspace.caller.transcript)
    text = ", ".join(call.edited) or call.command or call.tool
    kept = clip(secrets.redact(text[:4000]), 300) if is_kept and rules else ""
    errors.attempt(call.event, lambda: tallies.note_stop([rule.id for rule in rules], workspace.session, kept))


def _without_allowance(tallies: Tallies, rules: list[str], session: str, *, is_held: bool) -> list[str]:
    """A call that one rule stops does not use up another's allowance. One that cannot be used up allows nothing."""
    lacking = [rule for rule in rules if not tallies.of(rule).allowance_of(session)]
    if lacking or is_held:
        return lacking
    try:
        return tallies.use_allowances(rules, session)
    except OSError as error:
        errors.log("pre-tool", error)
        return rules


def _reminder(rules: list[Rule], unmet: dict[Rule, list[str]], is_stopped: bool) -> str:
    if not rules:
        return ""
    lines = [f"- [{rule.id}] {rule.text} {_needed(unmet.get(rule, []))}".rstrip() for rule in rules[:_MAX_REMINDERS]]
    if len(rules) > _MAX_REMINDERS:
        lines.append(
            tr("Left out: {counts}. See {commands}.", counts=len(rules) - len(lines), commands="`cairn rule list`")
        )
    if is_stopped:
        return "\n".join([tr("The user's other rules for this act:"), *lines])
    opening = tr("Cairn held this call once, and none of it ran. The user's rules for this act:")
    closing = tr(
        "Do what they ask, if you have not yet, and run the call again. It will go through. You need not ask the user."
    )
    return "\n".join([opening, *lines, closing])


def _question(rule: Rule) -> str:
    """For the user's dialog. Where nobody can answer, the host gives it to the agent."""
    return tr("Cairn: rule {id} needs the user's yes for this: {text}", id=rule.id, text=rule.text)


def _needed(checks: list[str]) -> str:
    if not checks:
        return ""
    return tr(
        "`{checks}` has not been seen to pass since the last edit. Run it by itself, with no pipe, or put it before "
        "this command with &&.",
        checks=" && ".join(checks),
    )


def _reason(workspace: Workspace, rules: list[Rule], matched: dict[Rule, str], unmet: dict[Rule, list[str]]) -> str:
    lines = [tr("Cairn stopped this call, and none of it ran.")]
    for rule in rules[:_MAX_TOLD]:
        text = clip(rule.text, 500)
        lines.append(tr("Rule {id} guards `{guard}`: {text}", id=rule.id, guard=matched[rule], text=text))
        lines += filter(None, [_whence(rule), _needed(unmet.get(rule, []))])
    inherited = (
        workspace.tasks.inherited_from(workspace.session, rule.stated_by) for rule in rules if rule.is_for_task
    )
    if task := next(filter(None, inherited), ""):
        lines.append(
            tr(
                "It was stated in another session, of task {id}. If that task is finished, the user can end it and "
                "its rules with `cairn task done {id}`.",
                id=task,
            )
        )
    way_on = tr(
        "Do the work in a way that keeps the rule, or ask the user. Do not work around the guard. If the user has "
        'agreed since, call {tool} with {{"action": "allow", "id": "{id}", "quote": "<their words>"}} and try again.',
        tool=workspace.host.tool("rule"),
        id=rules[0].id,
    )
    return "\n".join([*lines, way_on])


def _whence(rule: Rule) -> str:
    when = f"{age_of(rule.said_time)}, {clock.iso(rule.said_time)[:16].replace('T', ' ')} UTC"
    if rule.quote:
        return tr('The user said ({when}): "{words}"', when=when, words=rule.quote)
    return tr("The user set it with `cairn rule` ({when}).", when=when)
