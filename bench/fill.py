"""Fills a home's stores to a given size."""

from bench.harness import Prose
from cairn.brief import Brief
from cairn.ledger import recording
from cairn.ledger.entry import Origin
from cairn.ledger.store import Ledger
from cairn.support.text import digest


def decisions(home, count):
    """Ten from each session, with a constraint and a next step."""
    prose = Prose(count)
    ledger = Ledger(str(home.state / "cairn.sqlite"), digest(str(home.project / ".git")), 15)
    with ledger.database:
        for session in range(count // 10):
            buckets = {
                "decisions": [{"text": prose.sentence(9), "why": prose.sentence(7)} for _ in range(10)],
                "constraints": [{"text": prose.sentence(8)}],
                "next_steps": [{"text": prose.sentence(8)}],
            }
            origin = Origin(str(home.project), "main", f"old-{session}", "claude")
            recording.record(ledger, Brief(prose.sentence(20), buckets), origin, {}, strict=True)
    ledger.database.close()
