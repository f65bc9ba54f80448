"""Rules from what the user has said in past sessions. A model proposes them, and Cairn only checks and counts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.base.shell import programs
from cairn.core.inject.bullets import rule_line
from cairn.core.rules import act, book, consent
from cairn.core.rules.draft import RuleDraft
from cairn.core.session import history_sync, outbox
from cairn.core.session.host import Call
from cairn.core.session.workspace import Workspace
from cairn.stores.history.documents import HistoryDocuments
from cairn.stores.history.event import Command, Edit, Message
from cairn.stores.history.store import History
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.rules.rule import Authority, Rule

MAX_QUOTES = 20


def histories(workspace: Workspace, *, of_all_projects: bool) -> Iterator[tuple[Workspace, History]]:
    """Each is up to date, and is closed when the next is asked for."""
    for each in workspace.of_every_project() if of_all_projects else [workspace]:
        with closing(each):
            history_sync.catch_up(each)
            if history := each.readable_history:
                yield each, history


def typed_messages(history: History) -> list[Message]:
    """The newest first."""
    return [event for event in HistoryDocuments(history).typed() if isinstance(event, Message)]


def add(workspace: Workspace, draft: RuleDraft, quotes: list[str]) -> book.RuleChange:
    """Each quote must be the user's own, in this project or, for a personal rule, in any."""
    if draft.overrides or len(quotes) > MAX_QUOTES:
        raise CairnError(tr("A rule from past words takes at most {n} quotes, and overrides none.", n=MAX_QUOTES))
    found: dict[str, list[consent.Said]] = {quote: [] for quote in quotes}
    for _, history in histories(workspace, of_all_projects=draft.scope == Scope.PERSONAL):
        messages = typed_messages(history)
        for quote, said in found.items():
            said += consent.among(history, messages, quote)
    if missing := [quote for quote in quotes if not found[quote]]:
        complaint = tr(
            "No rule was added. These are in none of the user's own messages: {quotes}. Copy them exactly.",
            quotes="; ".join(f'"{clip(quote, 100)}"' for quote in missing),
        )
        raise CairnError(complaint)
    rule = book.store(workspace, draft, by=Authority.QUOTE, said=found[quotes[0]][0], is_past=True)
    book.tell(workspace, outbox.ADDED, rule)
    message = tr("Every quote was found. Added rule {rule}", rule=rule_line(rule))
    return book.outcome(workspace, rule, "\n".join(filter(None, [message, _past_matches(workspace, rule)])))


def _past_matches(workspace: Workspace, rule: Rule) -> str:
    """The history does not have the calls of other servers' tools."""
    if not (rule.commands or rule.paths):
        return ""
    calls = sessions = total = 0
    for each, history in histories(workspace, of_all_projects=rule.is_personal):
        matching = _matching_sessions(each, history, rule)
        calls, sessions = calls + len(matching), sessions + len(set(matching))
        total += len({transcript.session for transcript in history.with_requests(0, -1)})
    return tr("Its act came up {calls} times, in {n} of {total} past sessions.", calls=calls, n=sessions, total=total)


def _matching_sessions(workspace: Workspace, history: History, rule: Rule) -> list[str]:
    """A session once for each call. Those that ran in another folder are judged as if they had run in this one."""
    documents, root = HistoryDocuments(history), workspace.project.worktree
    transcripts = {each.id: each for each in history.transcripts()}
    words = {""} if rule.paths else {programs.family(act.words_of(command)[0])[:6] for command in rule.commands}
    events = {event.seq: event for word in words for event in documents.acts(Command.kind, word)}
    found = []
    for event in [*events.values(), *(documents.acts(Edit.kind, "") if rule.paths else ())]:
        transcript, call = transcripts[event.transcript], Call("pre-tool", "", root, "")
        if isinstance(event, Edit):
            call.edited = [transcript.relative(event.text)]
        else:
            call.command, call.shell = event.text, event.shell if isinstance(event, Command) else ""
        if act.Act(workspace.project, call).matches(rule):
            found.append(transcript.parent or transcript.session)
    return found
