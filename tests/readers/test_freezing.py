import random
import re

from cairn.base.brief.holds import Frozen
from cairn.extras.condense import parts

PIECES = [
    "a",
    "b",
    "ab",
    "1",
    "é",
    " ",
    "\n",
    "\r\n",
    "`",
    "\n```\n",
    "[[",
    "]]",
    "CAIRN-HOLD-",
    "[[CAIRN-HOLD-0]]",
    "cairn-hold-1",
    "\\1",
]


def cases(seed):
    """Sources that hold markers and their fragments, with spans that overlap and look like parts of markers."""
    rng = random.Random(seed)
    for _ in range(2000):
        source = "".join(rng.choices(PIECES, k=rng.randint(1, 30)))
        starts = [rng.randrange(len(source)) for _ in range(rng.randint(0, 4))]
        yield (
            rng,
            source,
            [source[at : at + rng.randint(1, 9)] for at in starts] + rng.sample(["HOLD", "0", "]]", "-"], 1),
        )


def test_restoring_gives_the_source_back_and_no_span_stays_exposed():
    for _, source, spans in cases(9):
        frozen = Frozen(source, spans)
        assert frozen.restore(frozen.text) == source
        exposed = re.split(r"\[\[CAIRN-HOLD-\d+\]\]", frozen.text)
        assert not any(span in piece for span in spans for piece in exposed)
        assert all(any(span in held for held in frozen.holds) for span in spans if span in source)


def test_a_model_may_drop_repeat_or_invent_markers():
    for rng, source, spans in cases(10):
        frozen = Frozen(source, spans)
        numbers = rng.choices(range(len(frozen.holds) + 1), k=3)
        answer = " ".join(f"[[CAIRN-HOLD-{number}]]" for number in numbers)
        restored = [[*frozen.holds, f"[[CAIRN-HOLD-{number}]]"][number] for number in numbers]
        assert frozen.restore(answer) == " ".join(restored) and frozen.used_in(answer) == set(numbers)


def test_code_is_frozen_unasked():
    frozen = Frozen("Run `make all`, then ``a`b``:\n~~~sh\nls `pwd`\n~~~\nDone")
    assert frozen.holds == ["`make all`", "``a`b``", "~~~sh\nls `pwd`\n~~~"]
    frozen = Frozen("```a``` and\n> ```\n> quoted\n> ```")
    assert frozen.holds == ["```a```", "> ```\n> quoted\n> ```"]
    assert frozen.restore(r"\[\[CAIRN-HOLD-0\]\] [[cairn-hold-0]") == "```a``` ```a```"


def test_parts_add_up_and_split_no_marker():
    rng = random.Random(11)
    for _ in range(500):
        text = "".join(
            rng.choices(["x" * 7, "用", "\n", " ", "[[CAIRN-HOLD-12]]"], [5, 5, rng.random(), rng.random(), 5], k=60)
        )
        pieces = parts.split(text, 70)
        assert "".join(pieces) == text and all(len(piece.encode()) <= 70 for piece in pieces)
        assert sum(piece.count("[[CAIRN-HOLD-12]]") for piece in pieces) == text.count("[[CAIRN-HOLD-12]]")
