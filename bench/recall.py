"""How often a question's right turn is among the top five hits, on conversations of the LoCoMo benchmark."""

import json
import os
import tempfile
from pathlib import Path

from bench.harness import Home, sample
from cairn import hosts, search


def imported(root, conversation):
    home = Home(root)
    for number, session in enumerate(conversation["sessions"]):
        with (home.root / f"{number}.jsonl").open("w") as file:
            for turn in session:
                message = {"role": turn["role"], "content": turn["text"]}
                record = {"type": turn["role"], "uuid": turn["id"], "sessionId": str(number), "message": message}
                file.write(json.dumps(record) + "\n")
    home.run("import", home.root)
    return home


def answered(home, questions):
    os.environ["CAIRN_HOME"] = str(home.state)
    workspace = hosts.workspace(str(home.project))
    tops = [{hit["record"] for hit in search.search(workspace, each["question"], 5)} for each in questions]
    return sum(not top.isdisjoint(each["evidence"]) for top, each in zip(tops, questions))


def main():
    conversations = [json.loads(line) for line in sample("recall.jsonl").read_text("utf-8").split("\n") if line]
    with tempfile.TemporaryDirectory() as root:
        homes = [imported(Path(root, str(number)), each) for number, each in enumerate(conversations)]
        scores = [
            (answered(home, each["questions"]), len(each["questions"])) for home, each in zip(homes, conversations)
        ]
    for name, (right, asked) in [*enumerate(scores, 1), ("all", map(sum, zip(*scores)))]:
        print(f"{name}: {right}/{asked} = {right / asked:.1%}")


if __name__ == "__main__":
    main()
