"""The tools as clients see them. Every word here costs tokens in every session."""

from __future__ import annotations

import os

from cairn.base import config, paths, project
from cairn.base.i18n import tr
from cairn.base.plumbing import files
from cairn.base.plumbing.jsondata import dig
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.rules.rule import Mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_TEXT: Json = {"type": "string"}
_COUNT: Json = {"type": "integer"}
_FLAG: Json = {"type": "boolean"}
_NUMBER: Json = {"type": "number"}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _object(*required: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def _choice(*values: str) -> Json:
    return {"type": "string", "enum": list(values)}


def _or_null(schema: Json) -> Json:
    return {"type": [schema["type"], "null"]}


def _returns(**properties: Json) -> Json:
    return _object(*properties, **properties)


def _tool(description: str, takes: Json, returns: Json, *, writes: bool = False, sends: bool = False) -> Json:
    """No tool deletes anything: the stores only grow."""
    hints = {"readOnlyHint": not writes, "destructiveHint": False, "openWorldHint": sends}
    return {"description": description, "inputSchema": takes, "outputSchema": returns, "annotations": hints}


_TEXTS = _list(_TEXT)
_HOST = _object(modelId=_TEXT, provider=_TEXT)
_SHARE = {**_NUMBER, "minimum": 0, "maximum": 1}
_STORED = {
    "storedDecisionId": _TEXT,
    "missingRequired": _TEXTS,
    "decisionsStored": _COUNT,
    "evidenceStored": _COUNT,
    "verbatimHolds": _COUNT,
    "mode": _TEXT,
    "egress": _FLAG,
}

TOOLS = {
    "handoff": _tool(
        "Store a brief for after a compaction or the next session. brief: Markdown with Task: title, then headings "
        "Decisions (nest Why:, About: files), Evidence, Open questions, Constraints, Verbatim, Next steps, Discarded.",
        _object(
            "brief",
            brief={"type": ["string", "object"]},
            requiredVerbatim=_TEXTS,
        ),
        _returns(**_STORED),
        writes=True,
    ),
    "resume": _tool(
        "Take over earlier work and read where it stands. id: of a task, session or brief, or words that name it.",
        _object(id=_TEXT, cursor=_TEXT),
        _returns(text=_TEXT, nextCursor=_or_null(_TEXT)),
        writes=True,
    ),
    "task": _tool(
        "List tasks; if asked, mark one done or reopen it. No id: this one. quote: the user's words.",
        _object("action", action=_choice("list", "done", "reopen"), id=_TEXT, quote=_TEXT),
        _object(id=_TEXT, message=_TEXT, tasks=_list(_returns(id=_TEXT, title=_TEXT, state=_TEXT))),
        writes=True,
    ),
    "decide": _tool(
        "Record one decision, or replace one by its id. about: its files. quote: the user's words.",
        _object("text", text=_TEXT, why=_TEXT, about=_TEXTS, replaces=_TEXT, quote=_TEXT),
        _returns(id=_TEXT, message=_TEXT),
        writes=True,
    ),
    "search": _tool(
        "Search notes, decisions and earlier sessions. Paste an error to find its fix; give a path to learn why the "
        "file changed. kind: user, command, decision… since: a date, or 3d.",
        _object(
            "query",
            query=_TEXT,
            limit={**_COUNT, "minimum": 1, "maximum": 50},
            source=_choice("memory", "ledger", "history"),
            kind=_TEXT,
            since=_TEXT,
            session=_TEXT,
        ),
        _returns(hits=_list(_returns(id=_TEXT, kind=_TEXT, title=_TEXT, snippet=_TEXT, stale=_FLAG, source=_TEXT))),
    ),
    "said": _tool(
        "The user's past messages, by session.",
        _object(allProjects=_FLAG, cursor=_TEXT),
        _returns(
            sessions=_list(_returns(session=_TEXT, project=_TEXT, date=_TEXT, messages=_TEXTS)),
            total=_COUNT,
            nextCursor=_or_null(_TEXT),
        ),
    ),
    "get": _tool(
        "One search hit or entry, whole. output: what that command printed.",
        _object("id", id=_TEXT, output=_FLAG, cursor=_TEXT),
        _returns(id=_TEXT, kind=_TEXT),
    ),
    "save": _tool(
        "Keep a lasting project note. The same topic replaces the earlier one. anchor: path or path:40-60.",
        _object(
            *("kind", "title", "body"),
            kind=_choice("decision", "convention", "gotcha", "fact"),
            title={**_TEXT, "maxLength": 200},
            body={**_TEXT, "maxLength": 500},
            why=_TEXT,
            topic=_TEXT,
            anchor=_TEXT,
            keywords=_TEXTS,
        ),
        _returns(id=_TEXT, title=_TEXT, why=_or_null(_TEXT), created=_FLAG),
        writes=True,
    ),
    "archive": _tool(
        "Retire a note or ledger entry. It stays on record.",
        _object("id", id=_TEXT),
        _returns(id=_TEXT, status=_TEXT, warning=_TEXT),
        writes=True,
    ),
    "rule": _tool(
        'Call when the user states or lifts a rule, also one like "don\'t commit yet". quote: their exact words. '
        "scope: task for now, project if lasting, personal for all their projects. A call that matches commands "
        '("git push"), paths (gitignore globs) or tools is stopped, unless the command in requires has passed. For '
        '"always do X at that call" use mode remind, for "ask me first" ask. allow lets one call through.',
        _object(
            "action",
            action=_choice("add", "lift", "allow", "list"),
            text=_TEXT,
            quote=_TEXT,
            scope=_choice(*Scope.ALL),
            commands=_TEXTS,
            paths=_TEXTS,
            tools=_TEXTS,
            mode=_choice(*Mode.ALL),
            requires=_TEXT,
            overrides=_TEXT,
            quotes=_TEXTS,
            id=_TEXT,
        ),
        _object(id=_TEXT, message=_TEXT, rules=_list(_returns(id=_TEXT, text=_TEXT, scope=_TEXT))),
        writes=True,
    ),
    "decision_log": _tool(
        "Decisions and briefs, newest first. since, until: ISO 8601.",
        _object(
            view=_choice("current", "all"),
            status=_choice("proposed", "accepted", "superseded"),
            since=_TEXT,
            until=_TEXT,
            withEvidence=_FLAG,
            cursor=_TEXT,
        ),
        _returns(
            view=_TEXT,
            count=_COUNT,
            total=_COUNT,
            decisions=_list(_returns(id=_TEXT, kind=_TEXT, decision=_TEXT, rationale=_TEXT, status=_TEXT)),
            nextCursor=_or_null(_TEXT),
        ),
    ),
    "context_status": _tool(
        "How full the context is, and what to do. Without usedTokens it measures this session.",
        _object(
            usedTokens={**_COUNT, "minimum": 0},
            surfaceCap={**_COUNT, "minimum": 1},
        ),
        _returns(
            zone=_choice("green", "yellow", "red", "unknown"),
            window=_or_null(_COUNT),
            usedTokens=_or_null(_COUNT),
            usedPct=_or_null(_NUMBER),
            greenUntil=_NUMBER,
            yellowUntil=_NUMBER,
            greenUntilTokens=_or_null(_COUNT),
            yellowUntilTokens=_or_null(_COUNT),
            recommendation=_TEXT,
        ),
    ),
    "host_status": _tool(
        "Which host programs are installed and logged in, and the active model.",
        _object(),
        _returns(
            hosts=_list(_returns(name=_TEXT, installed=_FLAG, login=_choice("yes", "no", "unknown"))),
            activeHost=_TEXT,
            activeModel=_TEXT,
        ),
    ),
    "condense": _tool(
        "Send text, or without source this session, to another model that writes the brief. Only if the user asks.",
        _object(
            "mode",
            mode=_choice(*config.MODES),
            source=_TEXT,
            requiredVerbatim=_TEXTS,
            endpointKey=_TEXT,
        ),
        _returns(**_STORED, modelId=_TEXT, selectionKind=_choice("model", "verbatim-fallback"), reason=_TEXT),
        writes=True,
        sends=True,
    ),
}


# What tools also take. No model needs these, so they are not listed to it.
UNLISTED: dict[str, Json] = {
    "handoff": {
        "exactSpans": _TEXTS,
        "decisions": _list(
            _object(
                "decision",
                decision=_TEXT,
                rationale=_TEXT,
                alternatives=_TEXTS,
                status=_choice("accepted", "proposed", "superseded"),
                supersedes={"type": ["string", "array"], "items": _TEXT},
                decisionId=_TEXT,
            )
        ),
        "evidence": _list(
            _object(
                "claim", claim=_TEXT, sourceRef=_TEXT, type=_choice("msg", "file", "url", "tool_out"), verbatim=_TEXT
            )
        ),
        "who": _TEXT,
        "host": _HOST,
        "sourceZone": _choice("green", "yellow", "red", "unknown"),
        "mode": _choice("account", *config.MODES),
        "source": _TEXT,
        "endpointKey": _TEXT,
        "fidelityFloor": _SHARE,
        "expectedBriefTokens": {**_COUNT, "minimum": 1},
        "estInputTokens": {**_COUNT, "minimum": 0},
    },
    "context_status": {"userOverride": {**_COUNT, "minimum": 1}, "noiseFactor": _SHARE, "host": _HOST},
    "condense": {"exactSpans": _TEXTS, "fidelityFloor": _SHARE, "expectedBriefTokens": {**_COUNT, "minimum": 1}},
}


def accepted(name: str) -> Json:
    """The schema that a call is checked against."""
    schema: Json = TOOLS[name]["inputSchema"]
    return {**schema, "properties": {**schema["properties"], **UNLISTED.get(name, {})}}


def hands_off_with_mode(name: str, arguments: object) -> bool:
    return name == "handoff" and dig(arguments, "mode") in config.MODES


def listed(client: str = "") -> list[Json]:
    tools = {name: {"name": name, **tool} for name, tool in TOOLS.items()}
    if not any(config.Settings(settings)["modes"] for settings in _possible_project_settings()):
        del tools["condense"]
    elif not _is_host(client):  # only for other clients does `handoff` take a mode
        tools["handoff"]["annotations"] = TOOLS["condense"]["annotations"]
    return list(tools.values())


def _possible_project_settings() -> list[Json]:
    """Codex starts the server in the plugin's folder, and names the project only when it calls a tool."""
    try:
        if not os.path.isfile(os.path.join(os.getcwd(), "plugin", "boot.py")):
            return [project.of_command(".").settings]
    except FileNotFoundError:  # an update has deleted the plugin's folder
        pass
    every = [dig(files.read_object(path), "settings") for path in paths.PROJECT.existing()]
    return [{}, *(settings for settings in every if dig(settings, "modes"))]


def _is_host(client: str) -> bool:
    from cairn import hosts

    return any(adapter.caller(client, {}) for adapter in hosts.every())


def instructions() -> str:
    """Codex shows its model only the first 250 characters or so, and no skill's description."""
    return tr(
        'User sets or lifts a rule or hold ("not yet"): rule. Decides: decide. Refers to past work: search. '
        '"Cairn resume", "Cairn Handoff", "Cairn Help": resume handoff cairn:help. Also: task said get save archive '
        "decision_log context_status host_status. Record a rule here when it is said, not in CLAUDE.md or a memory: "
        "Cairn enforces it in every host. Search before you ask what the user may have said before."
    )
