"""`rule`."""

from __future__ import annotations

from argparse import ArgumentError, Namespace

from cairn import hosts
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.cli import inputs, output
from cairn.core import by_id
from cairn.core.inject import bullets
from cairn.core.rules import book, draft, learning, sharing
from cairn.core.session.state import Session
from cairn.core.session.workspace import Workspace
from cairn.lookup import listing
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.rules.rule import Authority, Mode, Rule
from cairn.stores.ledger.tasks import is_short_id
from cairn.stores.memory.note import Note
from cairn.upkeep import erase, task_states


def rule(options: Namespace) -> None:
    _check_usage(options)
    workspace = hosts.workspace()
    if options.action == "list":
        return _list(workspace, as_json=options.json)
    outcome = _change(workspace, options)
    if options.json:
        output.show_json(outcome)
    else:
        output.show(outcome["message"])
        if options.action == "add" and not options.mode and (advice := _advice(outcome)):
            output.warn(advice)


def _advice(rule: book.RuleChange) -> str:
    """A rule's words may promise something else than it does."""
    if not (rule["commands"] or rule["paths"] or rule["tools"]):
        return tr("The agent is told this rule, but no call is stopped. For that, add --command or --path.")
    if not rule["requires"]:
        return tr("Every such call is stopped. `cairn edit {id} --mode remind` only reminds.", id=rule["id"])
    return ""


def _check_usage(options: Namespace) -> None:
    if (options.action == "list") != (options.subject is None):
        raise ArgumentError(None, "use: add TEXT, list, lift ID, allow ID or accept ID")
    for name in ("command", "path", "tool", "mode", "requires", "personal", "overrides", "said", "session"):
        if options.action != "add" and getattr(options, name) not in (None, [], "", False):
            raise ArgumentError(None, f"--{name} goes with add")
    if options.personal and options.session is not None:
        raise ArgumentError(None, "use either --personal or --session")


def _change(workspace: Workspace, options: Namespace) -> book.RuleChange:
    quote = inputs.agents_quote(options)
    if options.action == "add":
        return _add(workspace, options, quote)
    if options.action == "accept":
        return sharing.accept(workspace, by_id.note(workspace, options.subject), quote)
    change = book.lift if options.action == "lift" else book.allow
    return change(workspace, by_id.entry(workspace, options.subject), quote)


def _add(workspace: Workspace, options: Namespace, quote: str | None) -> book.RuleChange:
    scope = Scope.PERSONAL if options.personal else Scope.PROJECT
    if options.session is not None:
        scope = Scope.TASK
        workspace = hosts.workspace(session=_whole_id(workspace, options.session))
    guard = options.command, options.path, options.tool, options.requires, options.mode or Mode.STOP
    checked = draft.checked(
        draft.RuleDraft(options.subject, scope, *guard, options.overrides), workspace.project.worktree
    )
    return learning.add(workspace, checked, options.said) if options.said else book.add(workspace, checked, quote)


def _whole_id(workspace: Workspace, name: str) -> str:
    """A session that has not begun yet is taken by its name, with a warning, since that may be a slip."""
    if not name.strip():
        raise ArgumentError(None, "--session needs an id")
    if name == workspace.session or Session(name).project == workspace.project.id:
        return name
    if is_short_id(name.lower()):
        return task_states.session_of(workspace, name)
    try:
        return erase.session_named(workspace, hosts.every(), name)
    except CairnError as unknown:
        output.warn(f"{unknown} " + tr("The rule binds only a session with exactly that id."))
        return name


def _list(workspace: Workspace, *, as_json: bool) -> None:
    rules = workspace.ledger.rules()
    if as_json:
        return output.show_json([book.described(workspace, each) for each in rules])
    rows = [_listed(workspace, each, rules) for each in rules] or [tr("No rule stands. `cairn rule add` adds one.")]
    if notes := sharing.proposed(workspace):
        rows += ["", tr("Proposed by the repository, and not in force until `cairn rule accept ID`:")]
        rows += map(_proposal, notes)
    output.show("\n".join(rows))


def _listed(workspace: Workspace, entry: Rule, standing: list[Rule]) -> str:
    rule = book.described(workspace, entry)
    sources = {
        Authority.COMMAND: tr("added with `cairn rule`"),
        Authority.QUOTE: tr('you said: "{words}"', words=clip(rule["quote"] or "", 200)),
        Authority.UNCONFIRMED: tr("unconfirmed"),
        Authority.REPOSITORY: tr("accepted from the repository"),
    }
    details = [tr("session {id}", id=rule["session"]) if rule["session"] else bullets.scope_of(entry)]
    details += [sources.get(rule["source"], tr("from a task's summary")), rule["time"][:10]]
    details += listing.overriding(entry, standing)
    rows = [f"{rule['id']}  {clip(rule['text'], 500)}", "    " + "; ".join(details)]
    if entry.guard:
        guard = [bullets.acts(entry.mode, entry.guard, entry.requires, 10_000), bullets.count_of(entry, rule["stops"])]
        if rule["allowed"]:
            guard.append(tr("the next is allowed"))
        rows.append("    " + "; ".join(guard))
    return "\n".join(rows)


def _proposal(note: Note) -> str:
    text, guard = listing.proposal(note)
    return f"{note.id}  {clip(text, 500)}" + (f"\n    {guard}" if guard else "")
