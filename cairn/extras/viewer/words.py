"""What the page's script says. It fills in each `%s` itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.base.i18n import tr
from cairn.lookup import audit

if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def every() -> Json:
    return {**_of_page(), **_of_sessions(), **_of_compactions()}


def _of_page() -> Json:
    return {
        "tabs": {
            "tasks": tr("Tasks"),
            "rules": tr("Rules"),
            "decisions": tr("Decisions"),
            "notes": tr("Notes"),
            "next": tr("Next session"),
        },
        "deadEnds": tr("Dead ends"),
        "standing": tr("Where it stands"),
        "earlierSummaries": tr("Earlier summaries (%s)"),
        "sessions": tr("Sessions"),
        "ofTask": tr("Task: %s"),
        "empty": {
            "tasks": [tr("No session is on record. This reads the past ones:"), "cairn import"],
            "next": [
                tr("A new session would be given nothing. This shows what follows a /clear:"),
                "cairn preview --after clear",
            ],
            "rules": [
                tr("No rule stands. State one to your agent, or add it here:"),
                'cairn rule add "Never push" --command "git push"',
            ],
            "decisions": [tr('No decision is on record. Ask your agent to record one, or say "Cairn Handoff".')],
            "notes": [
                tr("There is no note yet. Ask your agent to keep one, or save it here:"),
                'cairn save --kind fact --title "…" --body "…"',
            ],
        },
        "welcome": tr("Cairn knows nothing of this project yet"),
        "purpose": tr(
            "This page shows what Cairn keeps of your coding sessions: each task with its sessions, your rules, the "
            "decisions and notes, and what the next session will be told."
        ),
        "firstSteps": [
            [tr("Read this project's past sessions"), "cairn import"],
            [tr("Wire Cairn into your agents"), "cairn install"],
            [tr("Write this page again"), "cairn view"],
        ],
        "written": tr("Written %s"),
        "filter": tr("Search everything"),
        "nothing": tr("Nothing on this page has all of those words."),
        "more": tr("Show more (%s left)"),
        "whole": tr("Show all %s characters"),
        "copy": tr("Copy"),
        "copied": tr("Copied"),
        "stale": tr("Stale notes: %s. Their code has changed since they were saved."),
        "review": tr("Review them"),
        "items": tr("Items: %s"),
        "nextIntroduction": tr("A session that began when this page was written would be given these %s bytes."),
        "leftOut": tr("Older sessions that are left out, to keep this page quick: %s. `cairn search` covers them."),
    }


def _of_sessions() -> Json:
    return {
        "speakers": {
            "user": tr("You"),
            "assistant": tr("Agent"),
            "command": tr("Ran"),
            "edit": tr("Changed"),
            "plan": tr("Plan"),
            "report": tr("Subagent"),
            "goal": tr("Goal"),
            "compaction": tr("Compaction"),
            "summary": tr("Summary"),
        },
        "limits": tr(
            "Cairn keeps 2,000 characters of a command, 16,000 of a reply and 64,000 of a message. […] marks a cut."
        ),
        "conversation": tr("Conversation"),
        "tally": tr("messages: %s · commands: %s · edits: %s"),
        "earlier": tr("Show earlier (%s)"),
        "inConversation": tr("Open the conversation here"),
        "opening": tr("What the agent was given at the start"),
        "peak": tr("peak %s tokens"),
        "ofWindow": tr("%s% of %s"),
        "ofGuess": tr("%s% of a guessed window of %s"),
        "outgrown": tr("past the assumed window of %s, so the real one is unknown"),
        "noWindow": tr("the window is unknown"),
        "key": {
            "line": tr("Tokens in the context"),
            "green": tr("green zone"),
            "yellow": tr("yellow zone"),
            "red": tr("red zone"),
        },
        "tokens": tr("%s tokens"),
        "handoff": tr("Handoff"),
        "unknown": tr("unknown"),
        "beforeAndAfter": tr("%s tokens before, %s after"),
        "chart": tr("Point at the chart, or use the arrow keys. Long pauses are shortened."),
        "uncounted": tr("This transcript has no token counts."),
    }


def _of_compactions() -> Json:
    return {
        "facts": audit.kind_names(),
        "partial": tr("only its beginning"),
        "fates": {"searchable": tr("%s lost"), "restored": tr("%s given back"), "kept": tr("%s kept")},
        "fateHeadings": {
            "searchable": tr("Lost: the agent no longer had these word for word. Search still finds them."),
            "restored": tr("Given back: %s dropped these, and Cairn put them back."),
            "kept": tr("Kept: %s carried these over by itself."),
        },
        "given": tr("What Cairn gave the agent"),
        "notGiven": tr("Cairn gave the agent nothing here, or was not yet running."),
        "encrypted": tr("%s encrypts its summary, so some of what counts as lost may be in there."),
    }
