"""What the page's script says. It fills in each `%s` itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cairn.i18n import tr
from cairn.reports import audit

if TYPE_CHECKING:
    from cairn.support.fastjson import Json


def every() -> Json:
    return {**_of_page(), **_of_sessions(), **_of_compactions()}


def _of_page() -> Json:
    return {
        "tabs": {
            "sessions": tr("Sessions"),
            "next": tr("Next session"),
            "rules": tr("Rules"),
            "decisions": tr("Decisions"),
            "deadEnds": tr("Dead ends"),
            "briefs": tr("Briefs"),
            "notes": tr("Notes"),
        },
        "empty": {
            "sessions": [tr("No session is on record. This reads the past ones:"), "cairn import"],
            "next": [
                tr("A new session would be given nothing. This shows what follows a /clear:"),
                "cairn preview --after clear",
            ],
            "rules": [
                tr("No rule stands. State one to your agent, or add it here:"),
                'cairn rule add "Never push" --command "git push"',
            ],
            "decisions": [tr('No decision is on record. They come with briefs: say "Cairn Handoff" in a session.')],
            "deadEnds": [tr("No brief has named an idea that was tried and dropped.")],
            "briefs": [tr('There is no brief yet. Say "Cairn Handoff" in a session.')],
            "notes": [
                tr("There is no note yet. Ask your agent to keep one, or save it here:"),
                'cairn save --kind fact --title "…" --body "…"',
            ],
        },
        "welcome": tr("Cairn knows nothing of this project yet"),
        "purpose": tr(
            "This page shows what Cairn keeps of your coding sessions: what was said and decided, how full each "
            "context got, what its compactions lost, and what the next session will be told."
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
        "tokens": tr("%s tokens"),
        "handoff": tr("Handoff"),
        "unknown": tr("unknown"),
        "beforeAndAfter": tr("%s tokens before, %s after"),
        "chart": tr("Tokens in the context over time, with long pauses shortened. Point at it, or use the arrow keys."),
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
