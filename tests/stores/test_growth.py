"""Work that must not grow faster than the data. It is counted here, and timed in bench/growth.py."""

import random
from argparse import Namespace
from types import SimpleNamespace

from cairn import hosts
from cairn.cli.handlers import stored_data
from cairn.extras.viewer import sessions
from cairn.lookup import audit, in_force
from cairn.stores.ledger import exchange
from cairn.stores.ledger.entry import Entry
from tests.support.transcripts import Transcript
from tests.support.user import summary_with


def test_audit_and_view_load_no_entry_for_each_compaction(user, monkeypatch):
    transcript = Transcript(user)
    for number in range(8):
        summary = summary_with(f"## Verbatim\n- PORT={number}")
        transcript.typed(f"Request number {number}")
        user.compact("s1", summary, preview=False)
        transcript.compacted(summary)
    loaded = []
    load = Entry.__init__
    monkeypatch.setattr(Entry, "__init__", lambda entry, row: loaded.append(row[3]) or load(entry, row))
    workspace = hosts.workspace(str(user.project))
    reports = audit.audit(workspace, hosts.every())
    assert len(reports) == 8 and loaded.count("PORT=0") == 1
    (session,), _ = sessions.of_project(workspace)
    assert len(session["compactions"]) == 8
    assert loaded.count("PORT=0") == 2
    workspace.close()


def test_what_is_in_force_at_moments_in_any_order():
    dice = random.Random(1)
    stated = in_force.InForce()
    entries = [SimpleNamespace(ts=ts, stated=ts + dice.randrange(9), is_current=ts % 7 == 0) for ts in range(50)]
    for entry in entries:
        stated.add(entry)
    for moment in [*range(60), *dice.choices(range(60), k=100)]:
        assert stated.at(moment) == [e for e in entries if e.ts < moment and (e.is_current or e.stated > moment)]


def test_export_writes_as_it_goes(user, monkeypatch, capsysbinary):
    def lines(ledger):
        yield "first"
        assert capsysbinary.readouterr().out == b"first\n"
        yield "second"

    monkeypatch.chdir(user.project)
    monkeypatch.setattr(exchange, "export", lines)
    stored_data.export(Namespace(markdown=False, personal=False))
    assert capsysbinary.readouterr().out == b"second\n"
