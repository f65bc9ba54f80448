"""One function for each tool: its checked arguments in, its result out.

Each imports what it needs, so that `search` and `save` do not wait for the other tools' modules.
"""

from __future__ import annotations

from cairn import hosts
from cairn.base import models, secrets, wrapper, zone
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, jsondata
from cairn.base.plumbing.jsondata import text_at
from cairn.core.session.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from cairn.base.brief import Brief
    from cairn.base.plumbing.jsondata import Json
    from cairn.extras.condense.writer import Writer
    from cairn.mcp.client import Client

_MOST_TASKS = 20
_DECISION_FIELDS = {"decision": "text", "rationale": "why"}
_EVIDENCE_FIELDS = {"sourceRef": "source", "verbatim": "quote"}


def handoff(workspace: Workspace, given: Json, client: Client) -> Json:
    from cairn.base.brief import Brief, explicit
    from cairn.core.capture.named_decisions import NamedDecisions

    has_mode = given.get("mode", "account") != "account"
    brief = Brief("") if has_mode else explicit.read(given["brief"])
    decisions = NamedDecisions(workspace, _renamed(given.get("decisions", []), _DECISION_FIELDS))
    decisions.note_brief(brief)
    explicit.extend(brief, "decisions", decisions.items())
    explicit.extend(brief, "evidence", _renamed(given.get("evidence", []), _EVIDENCE_FIELDS))
    raw = "\n".join(jsondata.strings_in(given["brief"]))
    if has_mode:
        result = condense(workspace, {"source": raw, **given}, client, beside=brief, on_written=decisions.note_brief)
    else:
        result = _store_own_brief(workspace, given, client, brief, raw)
    decisions.mark_stored()
    return result


def _renamed(items: list[Json], names: dict[str, str]) -> list[Json]:
    return [{names.get(key, key): value for key, value in item.items()} for item in items]


def _store_own_brief(workspace: Workspace, given: Json, client: Client, brief: Brief, raw: str) -> Json:
    from cairn.core.capture import handoff

    result = handoff.hand_off(
        workspace,
        brief,
        in_context=True,
        details={"who": given.get("who"), "model": text_at(given, "host", "modelId"), "zone": given.get("sourceZone")},
        required=secrets.outside_secrets(given.get("requiredVerbatim", ()), raw),
        exact=secrets.outside_secrets(given.get("exactSpans", ()), raw),
        before_storing=client.job.stop_if_cancelled,
    )
    if given.get("source"):
        result["warnings"].append(tr("The brief was stored, but not the source: only a condensing mode reads that."))
    return result


def condense(
    workspace: Workspace,
    given: Json,
    client: Client,
    beside: Brief | None = None,
    on_written: Callable[[Brief], None] = lambda brief: None,
) -> Json:
    from cairn.extras.condense import permission, pipeline, writers
    from cairn.extras.condense.writer import Caller
    from cairn.mcp.sampling import Sampling
    from cairn.upkeep import session_names

    def find_writer(source_bytes: int, red: bool) -> Writer:
        if given["mode"] == "sampling" and client.offers_sampling:
            return Sampling(client)
        caller = Caller(text_at(given, "host", "modelId"), text_at(given, "host", "provider"))
        writer = writers.find(workspace, given["mode"], given.get("endpointKey", ""), source_bytes, red, caller)
        writer.stop_if_cancelled = client.job.stop_if_cancelled
        return writer

    permission.require(workspace, given["mode"], hosts.every())  # before anything is read
    source = given.get("source")
    if source is None:
        if not workspace.session:
            raise CairnError(session_names.no_transcript())
        source = session_names.source_named(workspace, hosts.every(), workspace.session)
        workspace.session = source.session
    required, exact = given.get("requiredVerbatim", ()), given.get("exactSpans", ())
    order = pipeline.Order(
        given["mode"],
        source,
        required,
        exact,
        given.get("fidelityFloor", 1),
        given.get("expectedBriefTokens"),
        beside=beside,
        who=given.get("who", ""),
    )
    return pipeline.condense(workspace, order, find_writer, hosts.every(), client.job.stop_if_cancelled, on_written)


def resume(workspace: Workspace, given: Json) -> Json:
    from cairn.core import resume
    from cairn.lookup import paging

    start = paging.position(given.get("cursor", ""))
    page, cursor = paging.page(
        resume.resume(workspace, given.get("id", ""), adopt=True), start, workspace.host.page_bytes
    )
    return {"text": page, "nextCursor": cursor}


def search(workspace: Workspace, given: Json) -> Json:
    from cairn.lookup import search

    return {"hits": search.search(workspace, **given)}


def said(workspace: Workspace, given: Json) -> Json:
    from cairn.lookup import said

    return dict(said.page(workspace, given.get("cursor", ""), of_all_projects=given.get("allProjects", False)))


def get(workspace: Workspace, given: Json) -> Json:
    from cairn.core import by_id
    from cairn.lookup import command_output

    if given.get("output") or given.get("cursor"):
        return command_output.page(workspace, given["id"], given.get("cursor", ""))
    return by_id.get(workspace, given["id"])


def save(workspace: Workspace, given: Json) -> Json:
    from cairn.core import memories

    keywords = " ".join(given.get("keywords", ()))
    return memories.save(workspace, given["kind"], {**given, "keywords": keywords})


def archive(workspace: Workspace, given: Json) -> Json:
    from cairn.core import by_id
    from cairn.upkeep import corrections

    found = by_id.correctable(workspace, given["id"])
    corrections.archive(workspace, found, quote="")
    return {"id": found.id, "status": "archived", "warning": corrections.replacement_warning(workspace, found)}


def decide(workspace: Workspace, given: Json) -> Json:
    from cairn.upkeep import one_decision

    why, replaces, quote = (given.get(name, "") for name in ("why", "replaces", "quote"))
    return one_decision.decide(workspace, given["text"], why, given.get("about", []), replaces, quote)


def task(workspace: Workspace, given: Json) -> Json:
    from cairn.upkeep import task_states

    if given["action"] == "list":
        return {"tasks": [each.as_json() for each in task_states.listed(workspace, with_done=False)[:_MOST_TASKS]]}
    if given["action"] == "done":
        return task_states.finish(workspace, given.get("id", ""), given.get("quote", ""))
    return task_states.reopen(workspace, given.get("id", ""))


def rule(workspace: Workspace, given: Json) -> Json:
    from cairn.core import by_id
    from cairn.core.rules import book, draft, learning

    action, quote = given["action"], given.get("quote", "")
    if action == "list":
        return {"rules": [book.described(workspace, each) for each in workspace.rules()]}
    if action == "add":
        fields = {name: value for name, value in given.items() if name not in ("action", "quote", "quotes", "id")}
        fields["requires"] = [given["requires"]] if given.get("requires") else []
        checked = draft.checked(draft.RuleDraft(**{"text": "", "scope": "task", **fields}), workspace.project.worktree)
        if quotes := given.get("quotes"):
            return dict(learning.add(workspace, checked, quotes))
        return dict(book.add(workspace, checked, quote))
    if not given.get("id"):
        raise CairnError(tr("{action} needs the rule's id. The action list shows them.", action=action))
    change = book.lift if action == "lift" else book.allow
    return dict(change(workspace, by_id.entry(workspace, given["id"]), quote))


def decision_log(workspace: Workspace, given: Json) -> Json:
    from cairn.lookup import decisions, paging

    status = given.get("status", "")
    view = given.get("view") or ("all" if status == "superseded" else "current")
    since, until = _moment(given, "since", 0), _moment(given, "until", float("inf"))
    entries = decisions.select(workspace, current=view == "current", status=status, since=since, until=until)
    evidence = workspace.ledger.by_brief("evidence") if given.get("withEvidence") else None
    rows: list[Json] = []
    room = workspace.host.page_bytes
    start = paging.position(given.get("cursor", ""))
    for entry in entries[start:]:
        row = decisions.described(entry, None if evidence is None else evidence.get(entry.brief or entry.id, []))
        room -= len(jsondata.dumps(wrapper.defuse_all(row)))
        if room < 0 and rows:
            break
        rows.append(row)
    cursor = str(start + len(rows)) if start + len(rows) < len(entries) else None
    return {"view": view, "count": len(rows), "total": len(entries), "decisions": rows, "nextCursor": cursor}


def context_status(workspace: Workspace, given: Json) -> Json:
    live, named = workspace.usage(), text_at(given, "host", "modelId")
    window = live.window if not named or live.model.startswith(named) else None
    usage = zone.Usage(given.get("usedTokens", live.used), window or models.profile(named).window or live.window)
    usage = usage.capped(given.get("surfaceCap"), given.get("userOverride"), workspace.settings["window"])
    noise = given.get("noiseFactor", 0)
    colour, (yellow, red) = zone.zone_of(usage.fraction, noise), zone.thresholds(noise)
    advice = {
        "green": tr("Carry on."),
        "yellow": tr("Hand off at the next natural break."),
        "red": tr("Hand off now, before the context is compacted."),
        "unknown": tr("Not measurable yet. Pass usedTokens and surfaceCap, or ask again after the next reply."),
    }
    return {
        "zone": colour,
        "window": usage.window,
        "usedTokens": usage.used,
        "usedPct": usage.fraction,
        "greenUntil": yellow,
        "yellowUntil": red,
        "greenUntilTokens": usage.tokens_at(yellow),
        "yellowUntilTokens": usage.tokens_at(red),
        "recommendation": advice[colour],
    }


def host_status(workspace: Workspace, given: Json) -> Json:
    from cairn.hosts.wiring import wirings

    found = [
        {"name": name, "installed": bool(wiring.path), "login": wiring.login() if wiring.path else "unknown"}
        for name, wiring in wirings().items()
    ]
    return {"hosts": found, "activeHost": workspace.host.name, "activeModel": workspace.usage().model or "unknown"}


def _moment(given: Json, name: str, default: float) -> float:
    if not (text := given.get(name, "").strip()):
        return default
    try:
        moment = clock.parse_iso(text)
    except ValueError:
        raise CairnError(tr("{name} must be a date or time like 2026-01-31T14:00:00Z.", name=name)) from None
    # Both ends are included, to the day or to the millisecond that is shown.
    return moment if name == "since" else moment + (clock.DAY if len(text) == 10 else 0.001)
