"""Replays a real session through the real hooks, compacting with an empty summary, and scores each injection."""

import json
import runpy
import tempfile
from pathlib import Path

from bench import fill
from bench.harness import Home, Prose, sample

MESSAGES_PER_CONTEXT = 25


def brief_of(size):
    prose, decisions, constraints = Prose(size), [], []
    while len(text := "\n".join(["## Decisions", *decisions, "## Constraints", *constraints])) < size - 100:
        decisions.append(f"- {prose.sentence(8)}\n  - Why: {prose.sentence(6)}")
        constraints.append(f"- {prose.sentence(8)}")
    return text


def replay(home, records, score, brief=""):
    """Yields each injection with its scores."""
    typed = [n for n, r in enumerate(records) if r["type"] == "user" and isinstance(r["message"]["content"], str)]
    transcript, start = home.root / "session.jsonl", 0

    def hook(event, **fields):
        return home.run("hook", event, stdin=home.payload("replay", transcript_path=str(transcript), **fields))

    def append(new):
        with transcript.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in new)

    hook("session-start", source="startup")
    if brief:
        home.run("handoff", "--session", "replay", stdin=brief)
    for cut in typed[MESSAGES_PER_CONTEXT::MESSAGES_PER_CONTEXT]:
        append(records[start:cut])
        hook("pre-compact", trigger="auto")
        text = json.loads(hook("session-start", source="compact"))["hookSpecificOutput"]["additionalContext"]
        hook("post-compact", trigger="auto", compact_summary="")
        append([{"type": "system", "subtype": "compact_boundary", "uuid": f"cut-{cut}"}])
        yield text, score(records[start:cut], records[cut:], text)
        start = cut
    home.assert_no_errors()


def measure(root):
    """For each setting: the injections' sizes, and (kept, wanted) of each kind of fact."""
    records = [json.loads(line) for line in sample("long-session.jsonl").read_text("utf-8").split("\n") if line]
    score, results = runpy.run_path(str(sample("hindsight.py")))["score"], {}
    settings = {"no brief": (0, 0), "4,000-byte brief": (4000, 0), "100 older decisions": (0, 100), "both": (4000, 100)}
    for number, (name, (size, older)) in enumerate(settings.items()):
        home = Home(Path(root, str(number)))
        fill.decisions(home, older)
        texts, scores = zip(*replay(home, records, score, brief_of(size) if size else ""))
        totals = {kind: tuple(map(sum, zip(*(each[kind] for each in scores)))) for kind in scores[0]}
        results[name] = [len(text.encode()) for text in texts], totals
    return results


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measured = measure(folder)
    print("| Setting | Bytes | " + " | ".join(measured["no brief"][1]) + " |\n|---|---|---|---|---|---|")
    for setting, (sizes, kinds) in measured.items():
        cells = [", ".join(map(str, sizes)), *(f"{kept}/{wanted}" for kept, wanted in kinds.values())]
        print(f"| {setting} | " + " | ".join(cells) + " |")
