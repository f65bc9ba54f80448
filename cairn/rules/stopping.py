"""A call breaks a guard: it is let through once if the user has allowed that, and is otherwise stopped."""

from __future__ import annotations

from cairn import errors, secrets, wrapper
from cairn.i18n import age_of, tr
from cairn.ledger import recorder
from cairn.ledger.entry import Entry
from cairn.session.workspace import Workspace
from cairn.support import clock
from cairn.support.text import clip

ANY_SESSION = "*"
_MAX_TOLD = 3


def decide(workspace: Workspace, broken: dict[str, str], call: str) -> str:
    """`broken` has, by rule, the part of its guard that the call breaks. Returns why it is stopped, or nothing."""
    try:
        with workspace.ledger.database:  # so that two parallel calls cannot share one allowance
            rules = _rules(workspace, broken)
            in_the_way = _in_the_way(workspace, rules)
            _note(workspace, rules, in_the_way, call)
    except errors.StoreError as error:  # a ledger that can only be read still stops the call
        errors.log("pre-tool", error)
        in_the_way = _in_the_way(workspace, _rules(workspace, broken))
    return _reason(workspace, in_the_way, broken) if in_the_way else ""


def _rules(workspace: Workspace, broken: dict[str, str]) -> list[Entry]:
    return [rule for rule in map(workspace.ledger.get, broken) if rule and rule.is_current]


def _in_the_way(workspace: Workspace, rules: list[Entry]) -> list[Entry]:
    return [rule for rule in rules if not _allowance(workspace, rule)]


def _allowance(workspace: Workspace, rule: Entry) -> str:
    allowed_for = rule.data.get("allowed_for", ())
    return next((whom for whom in (workspace.session, ANY_SESSION) if whom in allowed_for), "")


def _note(workspace: Workspace, rules: list[Entry], in_the_way: list[Entry], call: str) -> None:
    """A call that one rule stops does not use up another's allowance."""
    origin = workspace.origin()
    stopped = clip(secrets.redact(call[:4000]), 300) if workspace.settings["history"] else ""
    for rule in in_the_way:
        recorder.mark(workspace.ledger, "amend", rule, origin, stops=str(stops_of(rule) + 1), stopped=stopped)
    if not in_the_way:
        for rule in rules:
            left = [whom for whom in rule.data["allowed_for"] if whom != _allowance(workspace, rule)]
            recorder.mark(workspace.ledger, "amend", rule, origin, allowed_for=left)


def stops_of(rule: Entry) -> int:
    count = rule.data.get("stops", "")  # as text, like all that an export holds
    return int(count) if count.isdecimal() else 0


def _reason(workspace: Workspace, rules: list[Entry], broken: dict[str, str]) -> str:
    lines = [tr("Cairn stopped this call, and none of it ran.")]
    for rule in rules[:_MAX_TOLD]:
        text = clip(rule.text, 500)
        lines.append(tr("Rule {id} guards `{guard}`: {text}", id=rule.id, guard=broken[rule.id], text=text))
        lines.append(_whence(rule))
    way_on = tr(
        "Do the work in a way that keeps the rule, or ask the user. Do not work around the guard. If the user has "
        'agreed since, call {tool} with {{"action": "allow", "id": "{id}", "quote": "<their words>"}} and try again.',
        tool=workspace.host.tool("rule"),
        id=rules[0].id,
    )
    return wrapper.defuse("\n".join([*lines, way_on]))


def _whence(rule: Entry) -> str:
    moment = clock.parse_iso_or(rule.data.get("said", ""), rule.ts)
    when = f"{age_of(moment)}, {clock.iso(moment)[:16].replace('T', ' ')} UTC"
    if words := rule.data.get("words"):
        return tr('The user said ({when}): "{words}"', when=when, words=words)
    return tr("The user set it with `cairn rule` ({when}).", when=when)
