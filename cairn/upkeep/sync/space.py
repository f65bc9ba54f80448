"""Exchanges one project, or the personal rules: what is new here goes out, and what holds of all comes in."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from cairn.base import errors, paths
from cairn.base.i18n import tr
from cairn.base.plumbing import clock, files, journal, jsondata
from cairn.base.plumbing.jsondata import strings_in
from cairn.base.plumbing.text import digest
from cairn.core import resume
from cairn.core.session import history_sync, outbox, recent, state
from cairn.core.session.host import Host
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import carried, titles
from cairn.core.tasks.catalogue import Catalogue, State, Task
from cairn.stores.ledger import erasure, exchange, fold, holders, seal, transfer
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.store import Ledger
from cairn.upkeep import erase
from cairn.upkeep.sync import records
from cairn.upkeep.sync.folder import Segment, SyncFolder, home_id, home_name
from cairn.upkeep.sync.records import FORGET, LINE, ROW, WORK, Envelope, Forgettings

_RECENT_TASKS, _RECENT = 10, 14 * clock.DAY
_MOST_CONSIDERED = 50  # tasks
_SMALL = 256 << 10  # bytes; a home's file of less goes into its next one
_MOST_SMALL = 8  # files in one space. More are joined, since homes that were thrown away leave theirs.
_QUICKLY_REBUILT = 3000  # rows


class Space:
    """Its state has the `forgettings` so far, and how each `known` record is numbered."""

    def __init__(self, workspace: Workspace, ledger: Ledger) -> None:
        self._workspace, self._ledger = workspace, ledger
        self._is_personal = ledger.project == holders.EVERY_PROJECT
        self._path, self._signature_path = (place(project=ledger.project) for place in (paths.SYNCED, paths.SYNCED_AT))

    @property
    def last_name(self) -> str:
        return jsondata.text_at(files.read_object(self._signature_path), "name")

    @property
    def former_names(self) -> list[str]:
        """From before a change of remote. A home that has not made it goes on using them."""
        return strings_in(files.read_object(self._signature_path).get("former"))

    @property
    def has_travelled(self) -> bool:
        return bool(self.last_name or self.former_names)

    def note_forgetting(self, body: dict[str, Any]) -> None:
        """Call it once what that names is erased here."""
        stored = files.read_object(self._path)
        kept = {row.id for _, row in transfer.rows(self._ledger)}
        known = {name: numbers for name, numbers in stored.get("known", {}).items() if name in kept or ":" in name}
        forgetting = Envelope(f"forget:{os.urandom(8).hex()}", FORGET, body)
        self._store({"known": known, "forgettings": [*stored.get("forgettings", ()), forgetting.as_json()]})

    def exchange(self, folder: SyncFolder, name: str, hosts: Sequence[Host]) -> tuple[int, int]:
        """Returns how many records were sent, and how many received. A project that gets a remote changes its name.

        Without a name, as for a project that is switched off, only what was forgotten is taken out of the folder.
        """
        last = self.last_name
        is_renamed = bool(name) and last not in ("", name)
        if is_renamed:
            self._exchange(folder, last, hosts)
        sent, received = self._exchange(folder, name, hosts) if name else (0, 0)
        if is_renamed:
            folder.write(last, [], folder.segments(last))
        for other in {last, *self.former_names} - {"", name}:
            sent += self._send_forgettings(folder, other, is_former=bool(name) or other != last)
        return sent, received

    def _send_forgettings(self, folder: SyncFolder, name: str, *, is_former: bool) -> int:
        stored = _envelopes(files.read_object(self._path).get("forgettings", ()))
        if not (forgettings := [each for each in stored if not is_former or each.body.get(records.IN_ANY_PROJECT)]):
            return 0
        segments = folder.segments(name)
        theirs = {each.path: _envelopes(each.records) for each in segments}
        arrived = [record for each in segments if each.is_whole for record in theirs[each.path]]
        return _send(folder, name, records.merged(forgettings + arrived), segments, theirs) if segments else 0

    def _exchange(self, folder: SyncFolder, name: str, hosts: Sequence[Host]) -> tuple[int, int]:
        if not self._is_personal:
            history_sync.catch_up(self._workspace)
        former = sorted({self.last_name, *self.former_names} - {"", name})
        signature = {
            "name": name,
            "former": former,
            "checksum": digest(str([self._state_here(), folder.listing(name)])),
        }
        if files.read_object(self._signature_path) == signature:
            return 0, 0
        segments = folder.segments(name)
        theirs = {each.path: [*filter(self._belongs, _envelopes(each.records))] for each in segments}
        arrived = [record for each in segments if each.is_whole for record in theirs[each.path]]
        self._give_way(arrived)
        own = self._own()
        merged = records.merged(own + arrived)
        self._take_in(own, merged, hosts)
        sent = _send(folder, name, merged, segments, theirs)
        # It is of the time before, so the next exchange looks again if anything has changed, by whomever.
        files.write(self._signature_path, jsondata.dumps(signature))
        had, kept = (
            {_key(record) for record in own},
            {each.session for each in carried.of_project(self._ledger.project)},
        )
        received = records.rows_in_force(merged) + [each for each in merged if each.kind in (LINE, FORGET)]
        received += [each for each in merged if each.kind == WORK and jsondata.text_at(each.body, "session") in kept]
        return sent, sum(_key(record) not in had for record in received)

    def _state_here(self) -> list[object]:
        project = self._ledger.project
        watched = [
            paths.ledger() + seal.SEAL,
            *(each(project=project) for each in (paths.TASKS, paths.HISTORY, paths.CARRIED)),
        ]
        return [[files.modified(path), files.size_of(path)] for path in [*watched, self._path]]

    def _belongs(self, record: Envelope) -> bool:
        """No project's files hold a personal rule, and nothing else is personal."""
        if record.kind != ROW:
            return record.kind == FORGET or not self._is_personal
        is_personal = record.body["data"].get("scope") == Scope.PERSONAL
        return is_personal == self._is_personal or (self._is_personal and bool(record.body["target"]))

    def _give_way(self, arrived: list[Envelope]) -> None:
        """Ids are short, so an entry that has not gone out yet may have that of another home's. It gets a new one."""
        known = files.read_object(self._path).get("known", {})
        times = {
            each.id: each.body["ts"]
            for each in arrived
            if each.kind == ROW and not each.version and each.id not in known
        }
        rows = (row for _, row in transfer.rows(self._ledger)) if times else ()
        if renamed := {
            row.id: fold.derived_id(row.id + row.text)
            for row in rows
            if times.get(row.id, row.origin.ts) != row.origin.ts
        }:
            transfer.rename(self._ledger, renamed)

    def _own(self) -> list[Envelope]:
        """All that this home has. What is new gets its numbers before anything is merged."""
        stored = files.read_object(self._path)
        known, found = stored.get("known", {}), _envelopes(stored.get("forgettings", ()))
        forgettings, last = Forgettings(found), max((numbers[0] for numbers in known.values()), default=0)
        statements: dict[str, list[str]] = {}
        for record in self._here():
            if numbers := known.get(record.id):
                record.order, record.version, checksum, record.after, record.seen = numbers
                if checksum != record.checksum:
                    record.version, record.after = record.version + 1, forgettings.about(record)
            else:
                record.order = last = last + 1
                record.after = forgettings.about(record)
                record.seen = list(statements.get(record.body["target"], ())) if record.is_lift else []
            if record.is_statement:
                statements.setdefault(record.body["target"], []).append(record.id)
            found.append(record)
        return found

    def _here(self) -> Iterator[Envelope]:
        yield from (Envelope(row.id, ROW, exchange.fields_of(row)) for _, row in transfer.rows(self._ledger))
        if not self._is_personal:
            yield from filter(None, map(_of_line, journal.read(paths.TASKS(project=self._ledger.project))))
            yield from (Envelope(f"work:{each['session']}", WORK, each) for each in self._work())

    def _work(self) -> list[dict[str, Any]]:
        """Where each recent task stands, beside what was carried before."""
        workspace = self._workspace
        found = {each.session: vars(each) for each in carried.of_project(workspace.project.id)}
        tasks = Catalogue(workspace).tasks(time.time() - _RECENT) if workspace.readable_history else iter(())
        for task in _worth_carrying(tasks):
            here = [each for each in task.sittings if each.transcript]
            last = max(here, key=lambda each: each.active, default=None)
            if last and found.get(last.session, {}).get("active") != last.active:
                sessions, text = [each.session for each in here], resume.where_it_stands(workspace, task)
                work = carried.Carried(
                    last.session,
                    sessions,
                    last.host,
                    last.branch,
                    last.active,
                    titles.of(workspace, here),  # another machine's words would outlast their forgetting
                    task.state,
                    text,
                    home_name(),
                )
                found[last.session] = vars(work)
        return list(found.values())

    def _take_in(self, own: list[Envelope], merged: list[Envelope], hosts: Sequence[Host]) -> None:
        had = {record.id for record in own}
        rules = {rule.id for rule in self._ledger.rules()}
        entries = {record.id for record in own if record.kind == ROW} - {record.id for record in merged}
        if forgettings := [each.body for each in merged if each.kind == FORGET and each.id not in had]:
            self._forget(forgettings, entries, hosts)
        has_changed = _bring_rows(
            self._ledger, [each for each in own if each.kind == ROW], records.rows_in_force(merged)
        )
        if not self._is_personal:
            _bring_lines(paths.TASKS(project=self._ledger.project), [each for each in merged if each.kind == LINE])
            carried.store(self._ledger.project, [each.body for each in merged if each.kind == WORK])
        known = {each.id: [each.order, each.version, each.checksum, each.after, each.seen] for each in merged}
        self._store({"known": known, "forgettings": [each.as_json() for each in merged if each.kind == FORGET]})
        if has_changed:
            self._tell_sessions(rules - {rule.id for rule in self._ledger.rules()})

    def _forget(self, forgettings: list[dict[str, Any]], entries: set[str], hosts: Sequence[Host]) -> None:
        """Erases what another home forgot, from every file but the ledger itself."""
        sessions = set(strings_in([each.get("sessions") for each in forgettings]))
        erase.forget_beside_ledger(self._workspace, hosts, sessions, entries, everywhere=self._is_personal)
        erasure.erase_beside(self._ledger, set(strings_in(forgettings)))
        for warning in erase.out_of_reach(self._workspace):
            errors.keep_notice(paths.ledger(), tr("Something was forgotten on another machine.") + f" {warning}")

    def _tell_sessions(self, ended: set[str]) -> None:
        """Rows may have come in before a session's bookmark, so it looks at all that it was not given."""
        state.wake_all()
        for workspace in self._workspace.of_every_project() if self._is_personal else [self._workspace]:
            for session in (state.Session(each.id) for each in recent.of_project(workspace.project)):
                if session.is_known and not session.ended:
                    session.update(bookmark="")
                    outbox.post(session, *((outbox.CHANGED, rule) for rule in ended.intersection(session.given)))

    def _store(self, content: dict[str, Any]) -> None:
        if content != files.read_object(self._path):
            files.write(self._path, jsondata.dumps(content), durable=True)


def _worth_carrying(tasks: Iterator[Task]) -> list[Task]:
    """One that is done takes the place of none that is unfinished."""
    watched = [task for task in islice(tasks, _MOST_CONSIDERED) if not task.is_headless]
    return sorted(watched, key=lambda task: task.state == State.DONE)[:_RECENT_TASKS]


def _envelopes(found: Iterable[dict[str, Any]]) -> list[Envelope]:
    return list(filter(None, map(records.read, found)))


def _key(record: Envelope) -> tuple[str, int, int, int]:
    return record.id, record.version, record.order, record.checksum


def _of_line(line: dict[str, Any]) -> Envelope | None:
    """Which branch a task has, and whom a session may continue, is each clone's own matter."""
    return Envelope(f"line:{digest(jsondata.dumps(line))}", LINE, line) if line.keys() & {"continues", "done"} else None


def _bring_rows(ledger: Ledger, own: list[Envelope], wanted: list[Envelope]) -> bool:
    """Returns whether any changed. A large ledger is only rebuilt if the order matters, since that takes seconds."""
    had = {(record.id, record.checksum) for record in own}
    new = [record for record in wanted if (record.id, record.checksum) not in had]
    expected = own + new
    if len(wanted) > _QUICKLY_REBUILT:
        expected, wanted_order = (
            sorted(each, key=lambda row: row.body["target"] or row.id) for each in (expected, wanted)
        )
    else:
        wanted_order = wanted
    if [record.id for record in expected] == [record.id for record in wanted_order]:
        if new:
            transfer.add(ledger, exchange.readable(record.body for record in new))
        return bool(new)
    rows = exchange.readable(record.body for record in wanted)
    with ledger.deleting():
        names = {record.id for record in own}
        transfer.replace(ledger, rows + [row for _, row in transfer.rows(ledger) if row.id not in names])
    return True


def _bring_lines(path: str, wanted: list[Envelope]) -> None:
    """Hooks append to the journal without a lock, so it is rewritten only where the order differs."""
    lines = journal.read(path)
    own = list(dict.fromkeys(record.id for record in filter(None, map(_of_line, lines))))
    names = [record.id for record in wanted]
    if own == names[: len(own)]:
        return journal.append(path, [record.body for record in wanted[len(own) :]])
    others = [line for line in lines if not (record := _of_line(line)) or record.id not in names]
    journal.rewrite(path, [record.body for record in wanted] + others)


def _send(
    folder: SyncFolder, name: str, merged: list[Envelope], segments: list[Segment], theirs: dict[str, list[Envelope]]
) -> int:
    """Writes what the folder lacks, and replaces the files that hold forgotten text. Returns how much it lacked."""
    holding, forgettings = {record.id: record for record in merged}, Forgettings(merged)

    def is_outdated(record: Envelope) -> bool:
        is_changed = record.id not in holding or holding[record.id].checksum != record.checksum
        return forgettings.erase(record) or (record.kind == ROW and is_changed)

    whole = [each for each in segments if each.is_whole]
    there = {_key(record) for each in whole for record in theirs[each.path]}
    lacking = [record for record in merged if _key(record) not in there]
    small = [each for each in whole if each.size < _SMALL]
    replaced = [each for each in whole if any(map(is_outdated, theirs[each.path]))]
    outdated = {each.checksum for each in replaced}
    for part in (each for each in segments if not each.is_whole):  # its last line cannot be read, and may be the one
        is_own = part.home == home_id() and any(record.kind == FORGET for record in merged)
        if is_own or part.checksum in outdated or any(map(forgettings.erase, theirs[part.path])):
            replaced.append(part)
    if lacking or replaced or len(small) > _MOST_SMALL:
        replaced += [each for each in small if each.home == home_id() or len(small) > _MOST_SMALL]
        gone = {each.path for each in replaced}
        staying = {_key(record) for each in whole if each.path not in gone for record in theirs[each.path]}
        folder.write(name, [record.as_json() for record in merged if _key(record) not in staying], replaced)
    return len(lacking)
