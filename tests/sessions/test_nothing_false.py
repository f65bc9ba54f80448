"""After a compaction, a line is true or absent, and what the context holds is not said again."""

import pytest

from tests.support.transcripts import Transcript

FAILED = "Failed when last run"


@pytest.mark.parametrize(
    ("then", "is_told"),
    [
        (lambda log: log.ran("go test ./... 2>&1 | tail", "--- FAIL: TestPush (0.1s)\nFAIL"), True),
        (lambda log: log.ran("npm test 2>&1 | tail", "Error: connection refused, as expected\nDone"), False),
        (
            lambda log: log.ran("pytest tests/", "bash: pytest: command not found", 127).ran(
                "uv run pytest tests/a.py"
            ),
            False,
        ),
        (
            lambda log: log.used("Bash", {"command": "make test"}, "Permission to use Bash was denied", True),
            False,
        ),
    ],
    ids=["behind a pipe", "a passing test's log line", "then run another way", "never ran"],
)
def test_a_failure_is_given_only_where_it_is_certain(user, then, is_told):
    then(Transcript(user).typed("Go"))
    assert (FAILED in user.compact("s1", "Short.")) == is_told


def test_a_scratch_file_that_was_deleted_is_neither_listed_nor_tested(user):
    log = Transcript(user).typed("Go").edited("kept.py").edited("test_scratch.py")
    log.ran("pytest test_scratch.py").ran("pytest test_scratch.py").ran("rm test_scratch.py")
    text = user.compact("s1", "Short.")
    assert "kept.py" in text and "scratch.py" not in text


def test_held_messages_are_counted_unless_they_may_go_back_on_one_that_is_given(user):
    held = ["Now write the changelog entry", "Then open the docs folder", "Actually, leave the header as it was"]
    again = "Run the whole suite before each commit"
    Transcript(user).typed("Call the header X-Signature", again, *held, again, "Go on")
    text = user.compact("s1", f"<summary>{held}</summary>")
    assert "X-Signature\n- [Messages that you have already: 2]\n- Actually" in text and text.count(again) == 1
