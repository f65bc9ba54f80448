"""One events file, shared with cairn-mem."""

import json
import random
import re
import subprocess
import sys

import pytest

from cairn.stores.memory import events as event_lines
from tests.stores.test_memory import event, events, write_events
from tests.support.user import ROOT, TOKEN

LIMITS = {"title": 200, "body": 500, "why": 2000, "keywords": 200, "topic_key": 100, "source": 100}
LIMITS.update(anchor_path=500, anchor_hash=64)
THEIRS = {"keywords": "login sso", "source": "review", "pinned": 1, "later": {"votes": [1, "two", None], "ok": True}}


def assert_cairn_mem_reads(data):
    """Its rules for a file, as of its schema 6."""
    for line in data.decode("utf-8-sig").splitlines():
        record = json.loads(line)
        assert record["op"] in ("save", "archive") and re.fullmatch("[0-9a-f]{12}", record["id"])
        assert repr(record.get("pinned")) in ("None", "0", "1")
        if record["op"] == "save":
            assert record["kind"] in ("gotcha", "convention", "decision", "fact")
            assert isinstance(record["title"], str) and isinstance(record["body"], str)
        for key, limit in LIMITS.items():
            if (text := record.get(key)) is not None:
                forbidden = "[\0-\x08\x0b-\x1f\x7f]" if key in ("body", "why") else "[\0-\x1f\x7f]"
                assert isinstance(text, str) and len(text) <= limit and not re.search(forbidden, text), key
        assert not re.search(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)", (record.get("anchor_path") or "").replace("\\", "/"))


def last_save(user):
    records = map(json.loads, events(user).read_text("utf-8").splitlines())
    return [record for record in records if record["op"] == "save"][-1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("title", "A\ttab and a\nnewline"),
        ("body", "It prints \x1b[31m in red,\n\tand \r too"),
        ("why", "Bell \x07 and delete \x7f."),
        ("topic", "t" * 150),
        ("keywords", "one\ntwo"),
        ("anchor", "c:odd.py"),
    ],
)
def test_a_save_is_readable_there_and_whole_here(user, name, text):
    (user.project / "c:odd.py").write_text("x")
    saved = user.save("Title", f"--{name}", text)
    assert_cairn_mem_reads(events(user).read_bytes())
    user.run("rebuild")
    assert user.json("get", saved["id"])[name] == text
    assert not user.save("Title", f"--{name}", text)["created"]


def test_long_topics_stay_apart_and_replace_what_the_release_saved(user, released):
    old = user.save("Old", "--topic", "t" * 150 + "a", launcher=released)
    assert user.save("Other", "--topic", "t" * 150 + "b")["replaced"] is None
    other_topic = last_save(user)["topic_key"]
    assert user.save("New", "--topic", "t" * 150 + "a")["replaced"] == old["id"]
    assert last_save(user)["topic_key"] != other_topic
    assert user.found("new", launcher=released) == ["New"]


def test_a_hand_edit_beats_the_kept_original(user):
    saved = user.save("One\ttwo")
    events(user).write_text(events(user).read_text().replace("One two", "Three"))
    assert user.json("get", saved["id"])["title"] == "Three"


def test_a_promoted_decision_is_readable(user):
    user.handoff("## Decisions\n- Strip \x1b[0m from logs\n  - Why: They hold \x08 too")
    user.run("promote", user.entry("from logs")["id"])
    assert_cairn_mem_reads(events(user).read_bytes())


def change(user, how, note_id):
    if how == "unarchive":
        user.run("archive", note_id)
    arguments = {
        "confirm": ["check", "--confirm", note_id],
        "edit": ["edit", note_id, "--why", "Because"],
        "unarchive": ["unarchive", note_id],
        "pin": ["pin", note_id, "--remove"],
        "repeat": ["save", "--kind=fact", "--title=Note 1", "--body=Shared words", "--anchor=a.py"],
    }
    user.run(*arguments[how])


@pytest.mark.parametrize("how", ["confirm", "edit", "unarchive", "pin", "repeat"])
def test_other_tools_keys_survive(user, how):
    (user.project / "a.py").write_text("x")
    write_events(user, event(1, anchor_path="a.py", anchor_hash="0" * 40, **THEIRS))
    change(user, how, "000000000001")
    record = last_save(user)
    assert record["ts"] > 1 and {key: record.get(key) for key in THEIRS} == {**THEIRS, "pinned": int(how != "pin")}


@pytest.mark.parametrize("how", ["confirm", "edit", "unarchive", "pin"])
def test_a_lax_line_is_never_copied_as_it_is(user, how):
    (user.project / "a.py").write_text("x")
    write_events(user, lax := event(1, id="n-1", kind="tip", title="A\tb", body=None, anchor_path="a.py", pinned=True))
    change(user, how, "n-1")
    assert_cairn_mem_reads(events(user).read_bytes()[len(lax) :])
    assert [(hit["kind"], hit["title"]) for hit in user.json("search", "a.py")] == [("tip", "A b")]


def test_rescued_notes_are_readable_and_whole(user):
    write_events(user, event(1, title="A\tb", **THEIRS))
    user.run("render")
    write_events(user, event(2))
    (user.project / ".cairn" / ".gitattributes").write_text("events.jsonl merge=union\n")
    user.run("render")
    rescued = (user.project / ".cairn" / "displaced.jsonl").read_bytes()
    assert_cairn_mem_reads(rescued)
    (record,) = event_lines.Parsed(rescued).events
    assert record["title"] == "A\tb" and record["later"] == THEIRS["later"]


def test_any_event_is_written_readably_and_read_back(tmp_path):
    rng = random.Random(5)
    pieces = [
        "a",
        "ü",
        "\t",
        "\n",
        "\r",
        "\x1b",
        "\0",
        "\x7f",
        "\x85",
        "\u2028",
        "../",
        "\\",
        "C:",
        "x" * 99,
        "y" * 999,
    ]
    written = []
    for number in range(300):
        record = json.loads(event(number, id=rng.choice([f"n{number}", f"{number:012x}"]), pinned=rng.choice([1, "1"])))
        record.update({key: "".join(rng.choices(pieces, k=rng.randint(1, 4))) for key in LIMITS})
        record[rng.choice(["keywords", "source", "body"])] = rng.choice([["a", "b"], 7, "plain"])
        written.append(record)
    (path := tmp_path / "events.jsonl").touch()
    event_lines.append(str(path), written)
    assert_cairn_mem_reads(path.read_bytes())
    assert event_lines.Parsed(path.read_bytes()).events == written


def test_an_unknown_key_spreads_no_secret_and_breaks_nothing(user):
    deep = event(2).replace("{", '{"deep":' + "[" * 600 + "]" * 600 + ",", 1)
    write_events(user, event(1, keywords=TOKEN, extra={"a": [TOKEN, "\ud800"]}, **{"\ud800": 1}), deep)
    before = events(user).read_bytes()
    for number in (1, 2):
        user.run("pin", f"{number:012x}")
    assert len(user.found("note")) == 2 and TOKEN.encode() not in user.stored_bytes().replace(before, b"")


@pytest.mark.parametrize("torn", [b'{"op":"save","title":"Gr\xc3', b'{"op":"sa', b"\0\0\0"])
def test_a_torn_last_line_is_set_aside(unlucky, torn):
    user = unlucky
    write_events(user, event(1))
    events(user).write_bytes(events(user).read_bytes() + torn)
    said = user.run("save", "--kind=fact", "--title=Note 2", "--body=B").stderr
    assert_cairn_mem_reads(events(user).read_bytes())
    assert "torn.txt" in said and (user.project / ".cairn" / "torn.txt").read_bytes() == torn + b"\n"
    assert sorted(user.found("note")) == ["Note 1", "Note 2"] and user.run("check", "--strict").stderr == ""


def test_keywords_are_searched(user):
    write_events(user, event(1, **THEIRS))
    assert user.found("sso") == ["Note 1"] and user.json("get", "000000000001")["saved_by"] == "review"
    first = user.save("Ports", "--keywords", "firewall")
    assert user.found("firewall") == ["Ports"] and last_save(user)["keywords"] == "firewall"
    assert user.save("Ports", "--keywords", "socket")["replaced"] == first["id"]
    assert user.found("socket") == ["Ports"] and user.found("firewall") == []
    program = "from cairn import api; api.save('fact', 'Library', 'B', keywords='zebra')"
    env = {**user.env, "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", program], cwd=user.project, env=env, check=True)
    assert user.found("zebra") == ["Library"]


def test_pinned_notes_come_first(user):
    stale = event(2, anchor_path="gone.py")
    write_events(user, event(1, pinned=1), stale, *(event(n, kind="gotcha") for n in range(3, 100)))
    user.run("view", "--out", page := user.home / "page.html")
    assert re.findall(r'"title":"(Note \d+)', page.read_text("utf-8"))[:3] == ["Note 2", "Note 1", "Note 99"]
    for shown in (user.run("render").stdout, user.start("s1")):
        assert re.findall(r"Note \d+", shown)[:2] == ["Note 1", "Note 99"] and shown.count("Note 1 ") == 1


def test_pin_and_unpin(user):
    note = user.save("Plain")
    user.save("Pitfall", kind="gotcha")
    memory = user.project / ".cairn" / "MEMORY.md"
    for _ in range(2):
        assert user.run("pin", note["id"][:6]).stdout == f"Pinned {note['id']}.\n"
    assert (last_save(user)["id"], last_save(user)["pinned"]) == (note["id"], 1)
    assert len(events(user).read_text().splitlines()) == 3 and user.found("plain") == ["Plain"]
    assert re.findall("Plain|Pitfall", memory.read_text("utf-8")) == ["Plain", "Pitfall"]
    user.run("pin", note["id"], "--remove")
    assert re.findall("Plain|Pitfall", memory.read_text("utf-8")) == ["Pitfall", "Plain"]
    assert_cairn_mem_reads(events(user).read_bytes())
    user.run("archive", note["id"])
    assert "not a current note" in user.run("pin", note["id"], code=1).stderr


def test_pin_names_the_damage_that_hides_a_note(user):
    write_events(user, event(1, ts="soon"))
    assert "line 1 was skipped" in user.run("pin", "000000000001", code=1).stderr


@pytest.mark.parametrize("name", ["~/notes", "../notes"])
def test_cairn_dir(user, name):
    env = {"CAIRN_DIR": name}
    user.start("s0", env=env)
    assert not (user.home / "notes").exists()
    (below := user.project / "src").mkdir()
    user.save("Elsewhere", env=env, cwd=below)
    assert "Elsewhere" in (user.home / "notes" / "events.jsonl").read_text()
    assert user.found("elsewhere", env=env) == ["Elsewhere"] and "Elsewhere" in user.start("s1", env=env)
    assert not (user.project / ".cairn").exists() and user.found("elsewhere") == []


@pytest.mark.parametrize("log", [None, "", '{"level":"info"}\n'])
def test_cairn_dir_leaves_other_folders_alone(user, log):
    (folder := user.home / "documents").mkdir()
    (folder / "MEMORY.md").write_text("Mine")
    if log is not None:
        (folder / "events.jsonl").write_text(log)
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    user.start("s1", env={"CAIRN_DIR": str(folder)})
    for name in (folder, user.state, "."):
        assert "used for something else" in user.run("init", env={"CAIRN_DIR": str(name)}, code=1).stderr
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_search_says_when_it_takes_an_option_for_a_word(user):
    user.save("The --personal flag")
    done = user.run("search", "flag", "--personal", "--json")
    assert "no option --personal" in done.stderr and len(json.loads(done.stdout)) == 1
    assert user.run("search", "flag", "--", "--personal").stderr == ""
