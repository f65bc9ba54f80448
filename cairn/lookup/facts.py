"""The facts that a context held before a compaction, and where each stands afterwards."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from cairn.base.plumbing.text import squeeze, stands_in
from cairn.core.capture import opaque_tokens
from cairn.core.work import commands, state
from cairn.stores.history.event import Edit, Event, Message, Prose, retained_name
from cairn.stores.history.transcript import Transcript
from cairn.stores.ledger.entry import Entry

KINDS = ("message", "constraint", "file", "command", "value")
_LEAST_MESSAGE = 10  # characters; a shorter one, such as "ok", says nothing by itself
_BEGINNING = 200  # characters of a message that count as a part of it
_VALUE = re.compile(
    r"`([^`\n]{4,100})`|(https?://[^\s)>\]\"'`]{4,200}\w)|(#[0-9a-fA-F]{6}\b|\b[A-Z][A-Z_]{2,40}=[^\s`,;]{0,80}\w)"
)


class Verdict(TypedDict):
    kind: str
    text: str
    id: str
    host: bool | None  # None where the summary cannot be read
    cairn: bool
    partial: bool  # only its beginning is in the context
    fate: str


@dataclass
class Fact:
    kind: str
    text: str
    id: str
    signs: tuple[str, ...]  # it is present where one of these stands word for word
    message: str = ""  # the digest of the message that it is from


@dataclass
class Context:
    """What the agent had after the compaction."""

    summary: str
    injection: str
    retained: set[str]
    is_encrypted: bool


def verdicts(transcript: Transcript, events: list[Event], entries: list[Entry], context: Context) -> list[Verdict]:
    """Each fact once, under the first kind that it is found as."""
    facts: dict[str, Fact] = {}
    for fact in (*_of_ledger(entries), *_of_work(transcript, events), *_values(events)):
        facts.setdefault(_plain(fact.text), fact)
    summary, injection = squeeze(context.summary), squeeze(context.injection)
    ordered = sorted(facts.values(), key=lambda fact: KINDS.index(fact.kind))
    return [_judge(fact, summary, injection, context) for fact in ordered]


def _of_ledger(entries: list[Entry]) -> Iterator[Fact]:
    for entry in entries:
        yield Fact("value" if entry.kind == "verbatim" else "constraint", entry.text, entry.id, (_plain(entry.text),))


def _of_work(transcript: Transcript, events: list[Event]) -> Iterator[Fact]:
    work = state.of_events(transcript, events)
    for message in work.messages:
        if len(message.text) >= _LEAST_MESSAGE:
            yield Fact("message", message.text[:2000], message.id, (_plain(message.text),), _digest(message))
    names = Counter(map(os.path.basename, work.edited))
    for edit in (event for event in events if isinstance(event, Edit)):
        path, name = transcript.relative(edit.text), os.path.basename(edit.text)
        yield Fact("file", path, edit.id, (name if names[name] == 1 else path,))
    runs = commands.runs_in(events, transcript.root)
    last_run = {step.key: run.command.id for run in runs for step in run.steps}
    failures = commands.failures(runs, edits=sum(isinstance(event, Edit) for event in events))
    failing = [step for failure in failures for step in failure.suspects]
    for step in commands.in_use(runs) + failing:
        text = squeeze(step.text)
        signs = (text,) if " " in text else (f"`{text}`", f"- {text}", f"&& {text}")  # one word may be mere prose
        yield Fact("command", text, last_run[step.key], signs)


def _values(events: list[Event]) -> Iterator[Fact]:
    for event in events:
        if isinstance(event, Message):
            text = event.text[:8000]
            values = ["".join(groups) for groups in _VALUE.findall(text)] + opaque_tokens.opaque_in(text)
            yield from (Fact("value", value, event.id, (_plain(value),), _digest(event)) for value in values[:20])
        elif isinstance(event, Prose):
            yield from (Fact("value", token, event.id, (token,)) for token in opaque_tokens.opaque_in(event.text))


def _judge(fact: Fact, summary: str, injection: str, context: Context) -> Verdict:
    by_host = fact.message in context.retained or any(stands_in(sign, summary) for sign in fact.signs)
    by_cairn = any(stands_in(sign, injection) for sign in fact.signs)
    partial = False
    if fact.kind == "message" and not (by_host or by_cairn):
        beginning = fact.signs[0][:_BEGINNING]
        is_long = len(beginning) == _BEGINNING
        by_host = is_long and beginning in summary
        by_cairn = is_long and beginning in injection
        partial = by_host or by_cairn
    return Verdict(
        kind=fact.kind,
        text=fact.text,
        id=fact.id,
        host=None if context.is_encrypted and not by_host else by_host,
        cairn=by_cairn,
        partial=partial,
        fate=_fate(by_host, by_cairn),
    )


def _fate(by_host: bool, by_cairn: bool) -> str:
    if by_host:
        return "kept"
    return "restored" if by_cairn else "searchable"


def _plain(text: str) -> str:
    return squeeze(text).rstrip(".")


def _digest(message: Message) -> str:
    return retained_name(message.text[:4000])
