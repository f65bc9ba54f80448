"""`rule`."""

from __future__ import annotations

from argparse import ArgumentError, Namespace

from cairn import hosts
from cairn.cli import inputs, output
from cairn.errors import CairnError
from cairn.i18n import tr
from cairn.ledger.entry import Entry
from cairn.manage import erase
from cairn.memory.note import Note
from cairn.reports import lookup
from cairn.rules import book, draft, sharing
from cairn.session.state import State
from cairn.session.workspace import Workspace
from cairn.support.text import clip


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


def _check_usage(options: Namespace) -> None:
    if (options.action == "list") != (options.subject is None):
        raise ArgumentError(None, "use: add TEXT, list, lift ID, allow ID or accept ID")
    if options.action != "add" and (options.command or options.path or options.session is not None):
        raise ArgumentError(None, "--command, --path and --session go with add")


def _change(workspace: Workspace, options: Namespace) -> book.Outcome:
    quote = inputs.agents_quote(options)
    if options.action == "add":
        return _add(workspace, options, quote)
    if options.action == "accept":
        return sharing.accept(workspace, lookup.note(workspace, options.subject), quote)
    change = book.lift if options.action == "lift" else book.allow
    return change(workspace, lookup.entry(workspace, options.subject), quote)


def _add(workspace: Workspace, options: Namespace, quote: str | None) -> book.Outcome:
    scope = "project"
    if options.session is not None:
        scope = "task"
        workspace = hosts.workspace(session=_whole_id(workspace, options.session))
    checked = draft.checked(options.subject, scope, options.command, options.path, workspace.project.worktree)
    return book.add(workspace, checked, quote)


def _whole_id(workspace: Workspace, name: str) -> str:
    """A session that has not begun yet is taken by its name, with a warning, since that may be a slip."""
    if not name.strip():
        raise ArgumentError(None, "--session needs an id")
    if name == workspace.session or State(name).notes.get("project") == workspace.project.id:
        return name
    try:
        return erase.session_named(workspace, hosts.every(), name)
    except CairnError as unknown:
        output.warn(f"{unknown} " + tr("The rule binds only a session with exactly that id."))
        return name


def _list(workspace: Workspace, *, as_json: bool) -> None:
    rules = book.standing(workspace)
    if as_json:
        return output.show_json([book.described(each) for each in rules])
    rows = [_listed(each) for each in rules] or [tr("No rule stands. `cairn rule add` adds one.")]
    if notes := sharing.proposed(workspace):
        rows += ["", tr("Proposed by the repository, and not in force until `cairn rule accept ID`:")]
        rows += map(_proposal, notes)
    output.show("\n".join(rows))


def _listed(entry: Entry) -> str:
    rule = book.described(entry)
    sources = {
        "command": tr("added with `cairn rule`"),
        "quote": tr('you said: "{words}"', words=clip(rule["quote"] or "", 200)),
        "unconfirmed": tr("unconfirmed"),
        "repository": tr("accepted from the repository"),
    }
    details = [tr("session {id}", id=rule["session"]) if rule["session"] else tr("whole project")]
    details += [sources.get(rule["source"], tr("from a brief")), rule["time"][:10]]
    rows = [f"{rule['id']}  {clip(rule['text'], 500)}", "    " + "; ".join(details)]
    if entry.is_guarded:
        guard = [tr("guards {patterns}", patterns=", ".join(entry.guarded_patterns))]
        guard.append(tr("calls stopped: {n}", n=rule["stops"]))
        if rule["allowed"]:
            guard.append(tr("the next is allowed"))
        rows.append("    " + "; ".join(guard))
    return "\n".join(rows)


def _proposal(note: Note) -> str:
    row = f"{note.id}  {clip(note.body or note.title, 500)}"
    if patterns := note.rule_commands + note.rule_paths:
        row += "\n    " + tr("guards {patterns}", patterns=", ".join(clip(each, 200) for each in patterns))
    return row
