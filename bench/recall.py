"""How often a right record is among the top five hits: for questions on real coding sessions, and for LoCoMo's.

Other question files can be named, each with its project: `python -m bench.recall FILE:PROJECT`.
"""

import gzip
import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench import sessions
from bench.harness import Home, ratios, sample
from cairn import hosts
from cairn.lookup import search

TOP = 5
ROUNDS = 20
TIMED_PROJECTS = ("cli", "context-evaluator")


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def top_hits(home, questions):
    os.environ["CAIRN_HOME"] = str(home.state)
    with closing(hosts.workspace(str(home.project))) as workspace:
        return [search.search(workspace, each["question"], TOP) for each in questions]


def calls_of_results(project):
    """A tool call and its result count as one record. Maps the result's uuid to the call's."""
    calls, found = {}, {}
    for path in sessions.paths(f"{project}/claude-*.jsonl.gz"):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            records = [json.loads(line) for line in file]
        for record in records:
            for block in sessions.script("truth").blocks(record.get("message", {}).get("content")):
                if block.get("type") == "tool_use":
                    calls[block["id"]] = record["uuid"]
                elif block.get("type") == "tool_result":
                    found[record["uuid"]] = calls.get(block["tool_use_id"])
    return found


def coding(root, path, project):
    questions = read_lines(path)
    home = Home(root)
    home.run("import", sessions.FOLDER / project)
    calls = calls_of_results(project)
    asked, right, right_session = Counter(), Counter(), 0
    for question, hits in zip(questions, top_hits(home, questions)):
        records = {name for hit in hits for name in (hit["record"], calls.get(hit["record"]))}
        asked.update([question["type"], "all"])
        if not records.isdisjoint(question["evidence"]):
            right.update([question["type"], "all"])
        right_session += any(hit["session"] in question["sessions"] for hit in hits)
    kinds = ", ".join(f"{kind} {right[kind]}/{asked[kind]}" for kind in asked if kind != "all")
    print(f"{Path(path).name}: {share(right['all'], asked['all'])} ({kinds})")
    print(f"  the right session: {share(right_session, asked['all'])}")


def locomo(root):
    right = asked = 0
    for number, conversation in enumerate(read_lines(sample("recall.jsonl"))):
        home = Home(Path(root, str(number)))
        write_conversation(home, conversation)
        home.run("import", home.root)
        questions = conversation["questions"]
        for question, hits in zip(questions, top_hits(home, questions)):
            right += any(hit["record"] in question["evidence"] for hit in hits)
        asked += len(questions)
    print(f"LoCoMo: {share(right, asked)}")


def write_conversation(home, conversation):
    for number, session in enumerate(conversation["sessions"]):
        with (home.root / f"{number}.jsonl").open("w") as file:
            for turn in session:
                message = {"role": turn["role"], "content": turn["text"]}
                record = {"type": turn["role"], "uuid": turn["id"], "sessionId": str(number), "message": message}
                file.write(json.dumps(record) + "\n")


def timing(root):
    """Every twelfth question, a path, and the hook after a command that failed with a known error."""
    home = Home(root)
    home.run("import", *(sessions.FOLDER / project for project in TIMED_PROJECTS))
    queries = [each["question"] for each in read_lines(sessions.FOLDER / "questions.jsonl")[::12]]
    actions = {query[:50]: lambda query=query: home.run("search", query) for query in [*queries, "engine.ts"]}
    subagents = iter(range(1000))  # a fix is given once in each context

    def fail():
        error = "Exit code 2\nerror: unrecognized subcommand 'bun'"
        call = {"tool_name": "Bash", "tool_input": {"command": "rtk bun run test"}, "error": error}
        assert "bun run test" in home.run(
            "hook", "tool", stdin=home.payload("s", agent_id=f"a{next(subagents)}", **call)
        )

    measured, _ = ratios(home, {**actions, "The hook that gives a fix": fail}, ROUNDS)
    count = sum(len(sessions.paths(f"{project}/*.jsonl.gz")) for project in TIMED_PROJECTS)
    print(f"Over a bare start, with {count} sessions:")
    for name, ratio in measured.items():
        print(f"  {ratio:.2f}×  {name}")


def share(part, whole):
    return f"{part}/{whole} = {part / whole:.1%}"


def main():
    sessions.require()
    named = [argument.rpartition(":")[::2] for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as root:
        for number, (path, project) in enumerate(named or [(sessions.FOLDER / "questions.jsonl", "context-evaluator")]):
            coding(Path(root, f"coding-{number}"), path, project)
        if not named:
            locomo(Path(root, "locomo"))
            timing(Path(root, "timing"))


if __name__ == "__main__":
    main()
