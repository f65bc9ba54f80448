"""Claude Code's own memory is read where it lies."""

import json

import pytest

from tests.support.transcripts import Rollout, Transcript
from tests.support.user import TOKEN

NOTE = f"""---
name: importer-limit
description: The importer's batch limit
metadata:
  type: project
---

The importer takes 5,000 rows at most. Its key is {TOKEN}.
"""
INDEX = "# Memory\n\n- [Importer limit](importer.md) — 5,000 rows a batch\n- Staging is called beluga\n"


def remember(folder, spelled=lambda text: text.encode()):
    folder.mkdir(parents=True)
    (folder / "importer.md").write_bytes(spelled(NOTE))
    (folder / "MEMORY.md").write_bytes(spelled(INDEX))
    return folder


@pytest.fixture
def memory(user):
    return remember(user.transcript_path("s1").parent / "memory")


def in_codex(user, session="c1", **place):
    return user.start(session, **Rollout(user, session).payload, **place)


def test_other_hosts_get_its_index_and_search_finds_its_notes(user, memory):
    before = {path: path.read_bytes() for path in memory.iterdir()}
    (hit,) = user.json("search", "importer rows")
    assert (hit["title"], hit["remark"]) == ("The importer's batch limit", "Claude Code's own memory")
    whole = user.run("get", hit["id"]).stdout
    assert "takes 5,000 rows" in whole and TOKEN not in whole and user.found("beluga")
    text = in_codex(user)
    assert "Claude Code's own notes" in text and f"- [{hit['id']}] Importer limit — 5,000 rows a batch" in text
    assert "Importer" not in user.start("s1") + user.start("c1", "resume", **Rollout(user).payload)
    assert "Change its file" in user.run("archive", hit["id"], code=1).stderr
    assert {path: path.read_bytes() for path in memory.iterdir()} == before


def test_a_long_index_keeps_to_its_share_and_a_worktree_shares_it(user, memory):
    (memory / "MEMORY.md").write_text("".join(f"- [Note {n}](n{n}.md) — about thing {n}\n" for n in range(300)))
    user.git("worktree", "add", "-q", user.home / "side")
    text = in_codex(user, cwd=user.home / "side")
    assert "Note 0" in text and "Left out" in text and len(text.encode()) < 1300


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_its_settings_move_it_and_switch_it_off(user, encoding):
    remember(user.home / "notes", lambda text: text.replace("\n", "\r\n").encode(encoding))
    settings = user.home / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"autoMemoryDirectory": "~/notes"}))
    assert user.found("importer") == ["The importer's batch limit"] and "beluga" in in_codex(user)
    settings.write_text(json.dumps({"autoMemoryDirectory": "~/notes", "autoMemoryEnabled": False}))
    assert user.found("importer") == [] and in_codex(user, "c2") == ""


def test_its_files_are_no_changed_files(user, memory):
    log = Transcript(user).typed("Remember the limit").edited("docs/memory/notes.md")
    for folder in (memory, remember(user.home / "notes")):
        log.used("Write", {"file_path": str(folder / "importer.md")})
    user.hook("stop")
    assert [edit.text for edit in user.events("edit")] == [str(user.project / "docs/memory/notes.md")]
