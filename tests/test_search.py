import random

import pytest

from cairn import hosts, search
from cairn.fulltext import english, table
from cairn.manage import memories

NOTES = [
    "Rotate the refreshToken daily", "See src/auth/login.py:12", "Größe des Cafés", "系统会记录用户的登录时间",
    "認証トークンを更新する", "Build with C++ only", "The pre-edit hook is NOT optional", "Retries are cached on github",
]  # fmt: skip


@pytest.fixture(params=["fts5", "no_such_module"])
def workspace(user, request, monkeypatch):
    monkeypatch.setattr(table, "MODULE", request.param)
    workspace = hosts.workspace(str(user.project))
    for title in NOTES:
        memories.save(workspace, "fact", {"title": title, "body": "-"})
    return workspace


def test_stored_terms_are_found(workspace):
    queries = [
        ["refresh token", "refreshtoken", "REFRESH_TOKEN", "rotating"], ["src/auth/login.py:12", "login.py"],
        ["grosse cafe", "CAFE\u0301"], ["用户", "登录时间", "户"], ["認証", "トークン"], ["C++", "built"],
        ["pre-edit", "NOT"], ["retry caching", "GitHub"],
    ]  # fmt: skip
    for title, spellings in zip(NOTES, queries):
        for query in spellings:
            assert search.search(workspace, query)[0]["title"] == title, query


def test_no_query_is_an_error(workspace):
    rng = random.Random(4)
    pieces = [
        '"',
        "'",
        "*",
        "(",
        ")",
        " NOT ",
        " OR ",
        "NEAR(",
        "title:",
        "^",
        "-",
        "\0",
        "\ud800",
        "é",
        "用",
        "a",
        "²",
        "ǅ",
        "#",
        " ",
    ]
    for _ in range(150):
        hits = search.search(workspace, "".join(rng.choices(pieces, k=rng.randint(0, 6))) + " rotate")
        assert NOTES[0] in [hit["title"] for hit in hits]
    assert search.search(workspace, "") == search.search(workspace, "*") == []


@pytest.mark.parametrize(
    "family",
    [
        "migrate migrated migrating migration migrations", "cache caches cached caching", "retry retries retried",
        "run runs running ran", "configure configured configuration", "deploy deployed deployment deploys",
        "serialize serializer serialization", "embed embedding", "id ids", "alias aliases", "queue queues queued", "name names named naming", "index indexes indexed", "connect connection connected",
        "validate validation validator validating", "add adds added", "class classes", "fix fixes fixed",
    ],
)  # fmt: skip
def test_word_families_share_a_stem(family):
    assert len({english.stem(word) for word in family.split()}) == 1


def test_order_across_stores(user):
    user.handoff("## Decisions\n- OAuth callback on port 80")
    old = user.entry("port 80")["id"]
    user.handoff(f"## Decisions\n- [replaces {old}] Use port 443\n  - Why: the OAuth provider rejects a plain callback")
    user.save("Callback callback callback")
    user.save("Unrelated")
    hits = user.json("search", "the oauth callbacks")
    assert [(hit["source"], hit["title"]) for hit in hits] == [
        *(("ledger", "Use port 443"), ("memory", "Callback callback callback"), ("ledger", "OAuth callback on port 80"))
    ]
    assert user.found("callback", "--source", "memory", "--limit", "5") == ["Callback callback callback"]
    assert user.found("--force") == user.found() == []
    assert user.found("oauth", cwd=user.repository("other")) == []


def test_the_index_notices_another_ledger_and_its_own_damage(user):
    user.handoff("Decision: Alpha")
    assert user.found("alpha") == ["Alpha"]
    other = {"CAIRN_DB": str(user.home / "other.sqlite")}
    user.handoff("Decision: Beta", env=other)
    assert user.found("alpha beta", env=other) == ["Beta"]
    next((user.state / "index").iterdir()).write_bytes(b"garbage" * 1000)
    assert user.found("alpha beta") == ["Alpha"]
