"""What a release stored must open in every later one. Never change a sample: add a folder for a new format."""

import json
import shutil

import pytest

from cairn.support.text import digest
from tests.user import CODE, ROOT


@pytest.fixture(params=sorted((ROOT / "tests" / "formats").iterdir()), ids=lambda folder: folder.name)
def frozen(request):
    return request.param


def holds_the_frozen_log(user, frozen):
    """A later version may say more of an entry, never less."""
    now = {entry["id"]: entry for entry in user.json("log", "--all")}
    return all(
        entry.items() <= now[entry["id"]].items() for entry in json.loads((frozen / "expected-log.json").read_text())
    )


def test_a_whole_home_opens(user, frozen):
    project = json.loads((frozen / "project.json").read_text())["id"]
    places = {
        "cairn.sqlite": user.state / "cairn.sqlite",
        "config.json": user.state / "config.json",
        "project.json": user.state / "projects" / f"{digest(str(user.project / '.git'))}.json",
        "history.sqlite": user.state / "history" / f"{project}.sqlite",
        "pending.json": user.state / "pending" / project / "1.json",
        "events.jsonl": user.project / ".cairn" / "events.jsonl",
    }
    for name, place in places.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(frozen / name, place)
    (user.project / "a.py").write_text("zero\none\ntwo\n")
    assert holds_the_frozen_log(user, frozen) and "Waited in a file" in user.texts("decision")
    assert "Keep the API" in user.start("s2", "compact") and CODE in user.texts("verbatim")
    assert user.run("config", "get", "window").stdout == "150000\n"
    assert [(hit["title"], hit["stale"]) for hit in user.json("search", "anchored gone")] == [("Anchored", False)]
    assert user.found("vendor") == ["Never touch vendor/."]
    restored = [fact["text"] for fact in user.json("audit")[0]["facts"] if fact["fate"] == "restored"]
    assert restored == ["Never touch vendor/.", "a.py", "make test"]


def test_an_export_opens(user, frozen):
    user.run("import", frozen / "export.jsonl")
    assert holds_the_frozen_log(user, frozen)


def test_a_projects_first_id_is_still_made_the_same_way():
    assert digest("/home/dev/project/.git") == "70c28366859886be"
