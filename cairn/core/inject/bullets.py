"""How ledger entries read, for an agent and for a person."""

from __future__ import annotations

import time

from cairn.base import parts
from cairn.base.brief import KINDS, render, text_key
from cairn.base.i18n import age_of, tr
from cairn.base.plumbing.text import clip
from cairn.stores.ledger.entry import Entry, Scope
from cairn.stores.ledger.rules.rule import Authority, Mode, Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.core.session.workspace import Workspace

BUCKET_OF = {kind: bucket for bucket, kind in KINDS.items()}
STANDING = ("decision", "constraint")
_FRESH_SECONDS = 600


def bullet(entry: Entry, *remarks: str, with_guard: bool = True) -> str:
    """Only standing entries show their id: no later brief refers to the others."""
    bucket = BUCKET_OF[entry.kind]
    item = {**entry.data, text_key(bucket): entry.text, "status": entry.status, "supersedes": (), "about": ()}
    if entry.kind == "decision":
        item["scope"] = ""
    if entry.kind in STANDING:
        item["id"] = entry.id
    said = list(remarks)
    if entry.data.get("check") == "unverified":
        said.append(tr("unverified"))
    if isinstance(entry, Rule) and entry.source == Authority.UNCONFIRMED:
        said.append(tr("unconfirmed"))
    said.append(guard_of(entry) if with_guard else "")
    said += [tr("miscopied, the original follows: {slip}", slip=slip) for slip in entry.miscopies]
    return render.bullet(bucket, item, "; ".join(filter(None, said)))


def scope_of(entry: Entry) -> str:
    if entry.kind not in STANDING:
        return ""
    words = {Scope.TASK: tr("one task"), Scope.PROJECT: tr("whole project"), Scope.PERSONAL: tr("every project")}
    return words.get(entry.scope, entry.scope)


def guard_of(entry: Entry, limit: int = 200) -> str:
    if not isinstance(entry, Rule):
        return ""
    overrides = tr("overrides {id}", id=entry.overrides) if entry.overrides else ""
    return "; ".join(filter(None, [acts(entry.mode, entry.guard, entry.requires, limit), overrides]))


def acts(mode: str, guard: list[str], requires: list[str], limit: int = 200) -> str:
    """`reminds at git commit`"""
    if not guard:
        return ""
    patterns = clip(", ".join(guard), limit)
    words = {
        Mode.STOP: tr("stops {patterns}", patterns=patterns),
        Mode.REMIND: tr("reminds at {patterns}", patterns=patterns),
        Mode.ASK: tr("asks before {patterns}", patterns=patterns),
    }
    condition = " " + tr("until {checks} has passed", checks=clip(" && ".join(requires), limit)) if requires else ""
    return words[mode] + condition


def count_of(rule: Rule, calls: int) -> str:
    return tr("calls stopped: {n}", n=calls) if rule.mode == Mode.STOP else tr("calls held: {n}", n=calls)


def reach_of(rule: Entry) -> str:
    """`one task; stops git push`"""
    return "; ".join(filter(None, [scope_of(rule), guard_of(rule)]))


def rule_line(rule: Entry) -> str:
    """`a1b2c3d4 (one task; stops git push): Don't push`"""
    return f"{rule.id} ({reach_of(rule)}): {clip(rule.text, 200)}"


def stands_guard(rule_id: str) -> str:
    return tr(
        "Rule {id} is guarded or personal, so it stands. Only the rule tool lifts it, with the user's words.",
        id=rule_id,
    )


def not_revived(entry_id: str) -> str:
    return tr("{id} was corrected or archived, so its old text was not stored again.", id=entry_id)


def age(entry: Entry, brief: Entry | None = None) -> str:
    """Nothing for a fresh entry, nor for one of the `brief` whose age the reader is told anyway."""
    is_fresh = time.time() - entry.stated < _FRESH_SECONDS
    if is_fresh or (brief and entry.stated == brief.stated):
        return ""
    return age_of(entry.stated)


def with_doubt(line: str, later_words: str) -> str:
    """A decision's bullet, with what the user has said against it since."""
    return f"{line}\n  - {parts.DOUBT(words=later_words)}" if later_words else line


def origin(workspace: Workspace, brief: Entry) -> str:
    """`3 hours ago, Codex, branch main`"""
    facts = [age_of(brief.stated), workspace.host_named(brief.host).title]
    return ", ".join(facts + ([tr("branch {name}", name=brief.branch)] if brief.branch else []))


def tally(counts: dict[str, int]) -> str:
    """`2 decisions, 1 rule`"""
    names = {
        "decision": (tr("decision"), tr("decisions")),
        "constraint": (tr("rule"), tr("rules")),
        "next_step": (tr("next step"), tr("next steps")),
        "open_question": (tr("open question"), tr("open questions")),
        "verbatim": (tr("exact value"), tr("exact values")),
        "evidence": (tr("finding"), tr("findings")),
        "discarded": (tr("dead end"), tr("dead ends")),
    }
    return ", ".join(f"{counts[kind]} {words[counts[kind] != 1]}" for kind, words in names.items() if counts.get(kind))
