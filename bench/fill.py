"""Fills a home's stores to a given size."""

import json

from bench.harness import Prose
from cairn.base.brief import Brief
from cairn.stores.ledger import recorder
from cairn.stores.ledger.entry import Origin
from cairn.stores.ledger.store import Ledger
from cairn.stores.memory.note import KINDS


def decisions(home, count):
    """Ten from each session, with a constraint and a next step."""
    prose = Prose(count)
    ledger = Ledger(str(home.state / "cairn.sqlite"), home.project_id(), 15)
    with ledger.database:
        for session in range(count // 10):
            buckets = {
                "decisions": [{"text": prose.sentence(9), "why": prose.sentence(7)} for _ in range(10)],
                "constraints": [{"text": prose.sentence(8)}],
                "next_steps": [{"text": prose.sentence(8)}],
            }
            origin = Origin(str(home.project), "main", f"old-{session}", "claude")
            recorder.record(ledger, Brief(prose.sentence(20), buckets), origin, {}, strict=True)
    ledger.database.close()


def rollout(home, name, size):
    def line(kind, **payload):
        return json.dumps({"type": kind, "payload": payload}, separators=(",", ":")) + "\n"

    info = {"last_token_usage": {"total_tokens": 42_000}, "model_context_window": 200_000}
    step = line("response_item", type="function_call_output", output="x" * 4000)
    step += line("token_usage_record", model="gpt-5.5", usage={"total_tokens": 42_000})
    step += line("event_msg", type="token_count", info=info)
    path = home.root / ".codex" / "sessions" / f"rollout-{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.write(line("session_meta", id=name, cwd=str(home.project)) + line("turn_context", model="gpt-5.5"))
        file.writelines([step] * (size // len(step)))
    return path


def memories(home, count):
    """A fifth of them are anchored, to a hundred files of 10 kB."""
    prose = Prose(-count)
    home.run("init")
    for number in range(100):
        (home.project / f"file{number}.py").write_text(prose.sentence(1500))
    with (home.project / ".cairn" / "events.jsonl").open("w") as file:
        for number in range(count):
            event = {"op": "save", "id": f"{prose.random.getrandbits(48):012x}", "ts": number + 1}
            event.update(
                kind=KINDS[number % 4], title=prose.sentence(6), body=prose.sentence(30), why=prose.sentence(8)
            )
            if number % 5 == 0:
                event.update(anchor_path=f"file{number // 5 % 100}.py", anchor_hash="0" * 40)
            file.write(json.dumps(event) + "\n")
