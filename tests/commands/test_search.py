import random

import pytest

from cairn import hosts
from cairn.core import memories
from cairn.lookup import search
from cairn.stores.fulltext import stemmer, terms
from tests.support.transcripts import Transcript

LATER = "2026-01-07T10:00:00.000Z"

NOTES = [
    "Rotate the refreshToken daily", "See src/auth/login.py:12", "Größe des Cafés", "系统会记录用户的登录时间",
    "認証トークンを更新する", "Build with C++ only", "The pre-edit hook is NOT optional", "Retries are cached on github",
]  # fmt: skip


@pytest.fixture(params=["fts5", "no_such_module"])
def workspace(user, request, monkeypatch):
    monkeypatch.setattr(stemmer, "MODULE", request.param)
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
    needs_stems = {"rotating", "retry caching"}
    for title, spellings in zip(NOTES, queries):
        for query in set(spellings) - (set() if stemmer.is_available() else needs_stems):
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
        "gpu gpus", "menu menus",
    ],
)  # fmt: skip
def test_word_families_share_a_stem(family):
    assert len(set(terms.of_texts(family.split()))) == 1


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


@pytest.mark.parametrize(
    ("stored", "query"),
    [("Rechnungen", "Rechnung"), ("Rechnung", "Rechnungen"), ("очередь", "очереди"), ("очередями", "очередь")],
)
def test_a_word_is_found_by_its_beginning(workspace, stored, query):
    for title in (f"A {stored}", f"B {query}"):
        memories.save(workspace, "fact", {"title": title, "body": "-"})
    assert [hit["title"] for hit in search.search(workspace, query)] == [f"B {query}", f"A {stored}"]


def test_an_index_without_stems_is_rebuilt_where_there_are_some(user, monkeypatch):
    workspace = hosts.workspace(str(user.project))
    with monkeypatch.context() as patch:
        patch.setattr(stemmer, "MODULE", "no_such_module")
        memories.save(workspace, "fact", {"title": "Retry twice", "body": "-"})
    assert [hit["title"] for hit in search.search(workspace, "retries")] == ["Retry twice"]


def test_indexes_of_the_last_release_are_rebuilt(user, released):
    Transcript(user).typed("We configured the menus").compacted("A summary of the gpus")
    user.run("import", launcher=released)
    user.handoff("Decision: Configured by hand", launcher=released)
    user.save("Configured twice", launcher=released)
    assert len(user.found("configured", launcher=released)) == 3
    assert len(user.found("configuration")) == 3
    assert user.found("menu") == ["We configured the menus"] and user.found("gpu") == ["A summary of the gpus"]


def test_a_whole_identifier_outranks_its_parts(user):
    log = Transcript(user).said(
        "Get the file, get its type, get the context of the file type, and the type of context."
    )
    log.said("After a long look at the whole module and all of its callers, getContextFileType was mended.")
    log.said("The cloner calls git, and git calls the cloner, in ts.").said("I rewrote git-cloner.ts in the end.")
    user.run("import")
    assert "getContextFileType" in user.json("search", "getContextFileType")[0]["snippet"]
    assert user.found("why was git-cloner.ts written")[0] == "I rewrote git-cloner.ts in the end."


def test_the_users_words_come_first_if_the_question_asks_for_them(user):
    log = Transcript(user).typed("no banner on the login page please, it looks cheap and it hides the whole form")
    for number in range(6):
        log.said(f"Banner {number}: the login banner, as I said, is a banner on the login page.")
    user.run("import")
    assert user.json("search", "what did I say about the login banner?")[0]["kind"] == "user"
    assert user.json("search", "login banner")[0]["kind"] == "assistant"


def test_a_reversal_comes_before_what_it_reverses(user):
    Transcript(user).said("We use Redis for the queue, because a Redis queue is quick.")
    Transcript(user, "s2").add("assistant", "Jobs were lost, so the queue is no longer in Redis.", timestamp=LATER)
    user.run("import")
    assert user.found("why Redis for the queue")[0].startswith("Jobs were lost")


def test_an_error_finds_its_explanation(user):
    log = (
        Transcript(user).typed("Build it").ran("tsc", "src/a.ts(3,7): error TS2307: Cannot find module 'left-pad'.", 2)
    )
    log.said("The lock file is older than the manifest.").typed("And now?").said("Nothing else.")
    user.run("import")
    command, explanation = user.json("search", "lib/b.ts(90,1): error TS2307: Cannot find module 'left-pad'.")
    assert (
        explanation["title"] == "The lock file is older than the manifest." and command["id"] in explanation["remark"]
    )


def test_a_reason_that_came_with_a_restatement_is_found(user):
    user.handoff("## Decisions\n- Use Postgres")
    assert user.found("failover") == []
    user.handoff("## Decisions\n- Use Postgres\n  - Why: Redis lost jobs on failover")
    assert user.found("failover") == user.found("postgres") == ["Use Postgres"]


def test_filters_and_ages(user):
    log = Transcript(user, "old-session").typed("Drain the queue").ran("drain queue")
    for number in range(400):
        log.said(f"queue {number}")
    Transcript(user, "new-session").add("user", "Is the queue, which you worked on, empty?", timestamp=LATER)
    user.run("import")
    user.handoff("Decision: One queue", "new-session")
    user.save("The queue is shared", kind="gotcha")

    assert user.found("queue", "--kind", "command") == ["drain queue"]
    assert user.found("queue", "--kind", "Gotcha") == ["The queue is shared"]
    assert set(user.found("queue", "--session", "new")) == {"One queue", "Is the queue, which you worked on, empty?"}
    assert len(user.found("queue", "--since", "2026-01-06")) == 3
    assert {hit["age"] for hit in user.tool("search", {"query": "queue", "since": "2h"})["hits"]} == {"just now"}
    assert "[just now]" in user.run("search", "shared").stdout
    assert "days ago]" in user.run("search", "drain").stdout
    assert "Choose from user," in user.run("search", "queue", "--kind", "usr", code=1).stderr
    assert "like 2026-01-31" in user.run("search", "queue", "--since", "lately", code=1).stderr
