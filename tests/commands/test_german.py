import ast
import json
import os
import pty
import string
import subprocess

import pytest

from cairn.base import config, parts
from tests.support.user import BRIEF, CODE, LAUNCHER, ROOT, summary_with


def messages():
    found = dict.fromkeys(part.words for part in parts.ALL)
    for path in sorted((ROOT / "cairn").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr" and path.name != "parts.py":
                found[ast.literal_eval(node.args[0])] = None
    return list(found)


def placeholders(text):
    return sorted(field[1:] for field in string.Formatter().parse(text) if field[1])


@pytest.mark.parametrize("language", set(config.LANGUAGES) - {"en"})
def test_the_catalogue_has_every_message_and_no_other(language):
    catalogue = json.loads((ROOT / "cairn" / "base" / "locale" / f"{language}.json").read_text("utf-8"))
    assert set(catalogue) == set(messages())
    assert [english for english, said in catalogue.items() if placeholders(english) != placeholders(said)] == []


def test_the_loop_in_german(user):
    assert "Starter" in user.run("install", "--lang", "de").stdout
    request = user.hook("pre-compact")
    assert "## Nächste Schritte" in request and len(request.encode()) <= 2000
    assert "Cairn hat gesichert: 1 Entscheidung" in user.hook(
        "post-compact", compact_summary=summary_with(BRIEF), trigger="manual"
    )
    text = user.start("s2")
    assert "## Entscheidungen" in text and "Warum: Redis" in text and CODE in text
    assert "## Decisions\n- [" in user.start("s3", env={"CAIRN_LANG": "en"})
    assert "nichts mit der ID" in user.run("get", "nope", code=1).stderr
    assert user.json("log")[1]["kind"] == "decision"
    hello = json.loads(user.run("mcp", stdin='{"id": 1, "method": "initialize"}').stdout)["result"]["instructions"][
        :250
    ]
    assert all(phrase in hello for phrase in ("Cairn fortsetzen", "Cairn Übergabe", "Cairn Hilfe", "host_status"))
    before = user.json("log")[1:]
    user.handoff(user.run("resume").stdout)
    assert user.json("log")[:-1] == before


def test_an_interactive_install_asks_once(user):
    for asks in (True, False):
        ours, theirs = pty.openpty()
        os.write(ours, b"de\n")
        done = subprocess.run([LAUNCHER, "install"], stdin=theirs, env=user.env, cwd=user.project, capture_output=True)
        assert (b"Language/Sprache? [en]/de" in done.stderr) == asks
        os.close(ours)
        os.close(theirs)
    assert user.run("config", "get", "lang").stdout == "de\n"
