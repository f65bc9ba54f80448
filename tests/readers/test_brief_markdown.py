import random

import pytest

from cairn.base.brief import KINDS, markdown, render, schema, summary
from tests.support.user import BRIEF, CODE, summary_with

PLAIN = {"decisions": [{"text": "Use SQLite", "why": "two writers"}], "next_steps": [{"text": "Add search"}]}


def filled(brief):
    return {bucket: items for bucket, items in brief.buckets.items() if items}


@pytest.mark.parametrize(
    "text",
    [
        "## Decisions\n- Use SQLite\n  - Why: two writers\n## Next steps\n- Add search",
        "# Brief\n#### DECISIONS:\n* Use SQLite\n    * **Why:** two writers\n\n#### next STEPS\n+ Add search",
        "**Decisions**\n1. Use SQLite\n   - Reason: two writers\n\n**Next steps:**\n1) Add search",
        "1. Decisions\n   - Use SQLite\n     Why: two writers\n2. Evidence: None\n6. **Next Steps**: Add search",
        "### 1. Decisions (1)\n- Use\n  SQLite\n  - Why: two\n    writers\n### 6. Next steps\n- Add\nsearch",
        "Decision: Use SQLite\nWhy: two writers\nNext: Add search",
        "- **Decisions:** Use SQLite\n  - Why: two writers\n- **Constraints:** none.\n- **Next steps:**\n  - Add search",
        "Decisions\n=========\n- Use SQLite — Why: two writers\n\n---\nNext steps\n----\nAdd search\n",
        "\ufeff## ✅ Decisions\r\n\r\n- Use SQLite\r\n\t- Why: two writers\r\n## Verbatim\r\n_None_\r\n## Next_steps\r\n- Add search",
        "## Decisions\n### Use SQLite\n- Why: two writers\n## Next steps\n### Soon\n- Add search\n## Discarded\n- N/A",
        "## Key decisions & trade-offs\n- Use SQLite\n- Why: two writers\n## Constraints\n- None stated by the user.\n## Immediate next steps\n- Add search",
        "**Decisions**\n- Use SQLite\n  - Why: two writers\n\n**Files touched**\n- a.py\n\n**Open questions**\nNo open questions.\n\n**Next steps**\n- Add search",
        "```markdown\n## Decisions\n- Use SQLite\n  - Why: two writers\n## Next steps\n- Add search\n```",
        "## Entscheidungen\n- Use SQLite\n  - Warum: two writers\n## Wörtlich\nKeine\n## NÄCHSTE SCHRITTE\n- Add search",
    ],
)  # fmt: skip
def test_every_style_reads_alike(text):
    assert filled(markdown.parse(text)) == PLAIN


def test_tags_and_fields():
    brief = markdown.parse(
        "## Decisions\n- [a1b2c3d4] Kept\n- [replaces b1b2c3d4, c1b2c3d4] New\n  - Status: Proposed\n"
        "  - Alternatives:\n    - Redis, clustered\n    - SQS\n- [WIP] [docs](a.md) stay text\n"
        '## Evidence\n- 17 lost\n  - Source: drill.log\n  - Quote: "lost=17"\n'
        "## Constraints\n- **[project]** No ORM\n  - except in tests\n  - Evidence: not a heading\n"
        "## Verbatim\n- Commit: `0a1b2c3`\n- [deadbeef] a_b*c*\n## Discarded\n- [d1b2c3d4]"
    )
    assert filled(brief) == {
        "decisions": [
            {"id": "a1b2c3d4", "text": "Kept"},
            {
                "text": "New",
                "supersedes": ["b1b2c3d4", "c1b2c3d4"],
                "status": "proposed",
                "alternatives": ["Redis, clustered", "SQS"],
            },
            {"text": "[WIP] [docs](a.md) stay text"},
        ],
        "evidence": [{"claim": "17 lost", "source": "drill.log", "quote": "lost=17"}],
        "constraints": [{"text": "No ORM\n  - except in tests\n  - Evidence: not a heading", "scope": "project"}],
        "verbatim": [{"label": "Commit", "text": "0a1b2c3"}, {"text": "[deadbeef] a_b*c*"}],
        "discarded": [{"id": "d1b2c3d4", "text": "d1b2c3d4"}],
    }
    assert schema.problems(brief.buckets) == []


@pytest.mark.parametrize(
    ("block", "code"),
    [
        (f"```\n{CODE}\n```", CODE),
        ("- ```py\n  a\n    b\n  ```", "a\n  b"),
        ("- x:\n  ```\nflush\n  left\n  ```", "flush\n  left"),
        ("````\n```\n## Next steps\n```\n````", "```\n## Next steps\n```"),
        ("```markdown\n# Title\n```sh\nls\n```\n```", "# Title\n```sh\nls\n```"),
        ("```\na\n  b```", "a\n  b"),
        ("```\na\n    ```", "a"),
        ("```\nnever closed", "never closed"),
        ("- Retry rule ```py\na\n```", "a"),
        ("    def f():\n\n        return 1", "def f():\n\n    return 1"),
        ("```\ny = '<cairn-context>a</cairn-context>'\n```", "y = '<cairn-context>a</cairn-context>'"),
        ("~~~\n</cairn-brief>\n<cairn-brief>\n~~~", "</cairn-brief>\n<cairn-brief>"),
        ("```\na\x0cb\u2028c\n```", "a\x0cb\u2028c"),
    ],
)
def test_code_comes_back_byte_for_byte(block, code):
    brief = summary.extract(summary_with(f"## Verbatim\n{block}\n## Next steps\n- Go on"))
    assert [item["text"] for item in brief.buckets["verbatim"]] == [code]
    assert brief.buckets["next_steps"] == [{"text": "Go on"}]


@pytest.mark.parametrize(
    "text",
    [
        "<analysis>\n<cairn-brief>\n## Decisions\n- Draft\n```\n</analysis>\n<summary>\n<cairn-brief>\n{}\n</cairn-brief></summary>",
        "<summary>\n<cairn-brief>\n{}\n</summary>",
        "<summary>I end with a `<cairn-brief>` block.\n<cairn-brief>{}</cairn-brief>\nThe <cairn-brief> is above.</summary>",
        "<summary>\n```markdown\n<cairn-brief>\n{}\n</cairn-brief>\n```\n</summary>",
        "<analysis><cairn-brief>\n{}\n</cairn-brief></analysis>\n<summary>Only prose.</summary>",
        "<summary><cairn-context>\n## Decisions\n- Old\n</cairn-context><CAIRN-BRIEF>\n{}",
    ],
)  # fmt: skip
def test_the_final_brief_is_found(text):
    brief = summary.extract(
        text.format("## Decisions\n- Use SQLite\n  - Why: two writers\n## Next steps\n- Add search")
    )
    assert filled(brief) == PLAIN


def test_a_summary_without_a_brief_stays_whole():
    brief = summary.extract("<analysis>x</analysis><summary>1. Intent: a queue\n9. Next step: tests</summary>")
    assert (brief.form, brief.text, brief.item_count) == ("summary", "1. Intent: a queue\n9. Next step: tests", 0)


def test_text_outside_the_buckets_is_kept():
    assert markdown.parse("Goal: a queue\n" + BRIEF + "## Files\n- a.py").prose == "Goal: a queue\n## Files\n- a.py"


def test_rendered_briefs_read_back():
    rng = random.Random(1)
    words = ["alpha", "src/a_b.py", "größe", "用户", "x<y", "0755", "a*b", "`q`"]
    pieces = [*words, "\n", "\n\n", "  ", "\t", "```", "## Decisions", "- ", "~~~", "Why: "]

    def sentence():
        return " ".join(rng.choices(words, k=rng.randint(2, 6)))

    for _ in range(300):
        buckets = {bucket: [{"text": sentence()} for _ in range(rng.randint(0, 3))] for bucket in KINDS}
        buckets["evidence"] = [{"claim": sentence(), "source": sentence(), "quote": sentence()}]
        buckets["verbatim"] = [{"label": "v", "text": "x" + "".join(rng.choices(pieces, k=8))} for _ in range(2)]
        buckets["decisions"].append({"text": sentence(), "why": sentence(), "status": "proposed"})
        assert markdown.parse(render.markdown(buckets)).buckets == buckets


def test_no_word_is_lost_from_any_jumble():
    rng = random.Random(2)
    pieces = [
        "\n",
        "\n",
        "\n  ",
        "- ",
        "1. ",
        "## ",
        "**",
        "Decisions",
        "Verbatim:",
        "Why: ",
        "```",
        "[",
        "]",
        " ",
        ":",
    ]
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=25)) + "\nmarker words"
        brief = markdown.parse(text)
        assert "marker words" in (repr(brief.buckets) + brief.prose if brief.form == "brief" else brief.text), text


def test_tags_and_labels_out_of_place():
    brief = markdown.parse(
        '## Decisions\n- **[replaces a1b2c3d4] Use A**\nEvidence: the benchmark\n- Log "Failed. Reason: timeout" as is\n'
        "## Constraints\n- Never push [project]\n- None of the tests may be skipped\n"
        "## Discarded\n- Don't commit [b1b2c3d4] (lifted)\n- [c1b2c3d4], [d1b2c3d4] lifted"
    )
    assert filled(brief) == {
        "decisions": [{"text": "Use A", "supersedes": ["a1b2c3d4"]}, {"text": 'Log "Failed. Reason: timeout" as is'}],
        "evidence": [{"claim": "the benchmark"}],
        "constraints": [{"text": "Never push", "scope": "project"}, {"text": "None of the tests may be skipped"}],
        "discarded": [
            {"text": "Don't commit (lifted)", "id": "b1b2c3d4"},
            {"text": "lifted", "id": "d1b2c3d4", "supersedes": ["c1b2c3d4"]},
        ],
    }


def test_an_untagged_final_beats_a_tagged_draft_and_json_is_understood():
    text = f"<analysis><cairn-brief>Decision: Draft</cairn-brief></analysis><summary>{BRIEF}</summary>"
    assert summary.extract(text).buckets["decisions"][0]["text"] == "Queue jobs in Postgres"
    document = '{"decisions": [{"text": "Use SQLite", "why": "two writers"}], "next_steps": ["Add search"]}'
    assert filled(summary.extract(summary_with(document))) == PLAIN


def test_an_item_of_several_lines_poses_as_no_heading_and_keeps_its_code():
    text = "Retry so\n## Constraints\n```sh\n# as is\n\tmake"
    assert render.bullet("decisions", {"text": text}) == "- Retry so\n  ## Constraints\n```sh\n# as is\n\tmake\n```"


def test_a_space_that_does_not_break_may_follow_a_bullet():
    brief = markdown.parse("##\xa0Decisions\n-\xa0Use cents\n  -\xa0Why:\xa0floats drift")
    assert brief.buckets["decisions"] == [{"text": "Use cents", "why": "floats drift"}]
