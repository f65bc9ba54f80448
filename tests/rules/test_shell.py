"""The shell parser, by example, by property, and against tree-sitter's on real commands."""

import random
import shlex

import pytest

from bench import sessions
from cairn.base.shell import parser, programs
from tests.conftest import shared

NOT_COMMANDS_TO_TREE_SITTER = ("export", "local", "unset", "declare", "readonly", "[")


def words_in(script):
    return [command.words for command in parser.parse(script) if command.words]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("A=1 a 'b c' \"d \\\" $e\" f\\ g 2>&1 >out", [["a", "b c", 'd " $e', "f g"]]),
        ("a && b || c; d & e |& f\ng \\\n h # i", [["a"], ["b"], ["c"], ["d"], ["e"], ["f"], ["g", "h"]]),
        ('a "$(b c)" `d` <(e) $((1 + 2)) ${f:-g h}', [["b", "c"], ["d"], ["e"], ["a", "$(b c)", "`d`", "<(e)", "$((1 + 2))", "${f:-g h}"]]),
        ("for x in $(a) b; do if c; then d; else e; fi; done", [["a"], ["c"], ["d"], ["e"]]),
        ("case $x in a|b) c;; (d) e;; esac; f", [["c"], ["e"], ["f"]]),
        ("a <<-'E' && b\nc\n\tE\nd", [["a"], ["b"], ["d"]]),
        ("a \"$(cat <<'E'\nit's b; c\nE\n)\" && d", [["cat"], ["a", "$(cat <<'E'\nit's b; c\nE\n)"], ["d"]]),
        ("f() { a; }; x=(b c); [[ d && e ]] && (g; h); echo done#1", [["a"], ["g"], ["h"], ["echo", "done#1"]]),
    ],
)  # fmt: skip
def test_the_commands_of_a_script(script, expected):
    assert words_in(script) == expected


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("env -u A B=1 sudo -u root timeout -s KILL 5 /usr/bin/git push", "git push"),
        ("command -v git", "command -v git"),
        ("xargs -n 1 nice -n 5 make", "make"),
    ],
)
def test_wrappers_are_looked_through(line, runs):
    assert programs.unwrapped(line.split()) == runs.split()


def test_quoted_words_come_back_and_no_text_breaks_the_parser():
    rng = random.Random(4)
    pieces = [*"ab \t\n'\"`$(){}<>|&;#\\=é", "$(", "<<E\n", "\nE\n", "case ", " in ", "for ", "[[ ", "((", "2>", "()"]
    for _ in range(2000):
        words = ["".join(rng.choices(pieces, k=rng.randint(0, 6))) for _ in range(rng.randint(1, 4))]
        assert words_in(shlex.join(["run", *words])) == [["run", *words]]
        assert all(command.source in "".join(words) for command in parser.parse("".join(words)))
    assert parser.parse("$(" * 50_000 + "a") and parser.parse("`" + "\\`" * 50_000)


def test_here_documents_come_back_whole():
    rng = random.Random(23)
    pieces = [*"a \t\n'\"`$()#\\", "<<F", "xE"]
    for _ in range(500):
        texts = ["".join(rng.choices(pieces, k=rng.randint(0, 12))) + "\n" for _ in range(2)]
        first, last = parser.parse("a <<E <<'F'\n{}E\n{}F\nb".format(*texts))
        assert [(each.text, each.expands) for each in first.redirections] == list(zip(texts, (True, False)))
        assert last.words == ["b"] and all(script in texts[0] for script in parser.substitutions(texts[0]))


@pytest.mark.bench
def test_real_commands_are_split_as_tree_sitter_splits_them():
    shared("sessions", "truth.py")
    tree_sitter, bash = pytest.importorskip("tree_sitter"), pytest.importorskip("tree_sitter_bash")
    truth, replay = sessions.script("truth"), sessions.script("replay")
    theirs = tree_sitter.Parser(tree_sitter.Language(bash.language()))

    def names(node):
        if node.type == "command":
            yield node.child_by_field_name("name").text.decode().strip("\"'\\")
        for child in node.children if node.type != "heredoc_body" else ():
            yield from names(child)

    scripts = {call.command for path in sessions.paths() for call in truth.read(replay.load(path)).calls}
    trees = {script: theirs.parse(script.encode()).root_node for script in scripts}
    expected = {script: sorted(names(tree)) for script, tree in trees.items() if not tree.has_error}
    found = {s: sorted(w[0] for w in words_in(s) if w[0] not in NOT_COMMANDS_TO_TREE_SITTER) for s in expected}
    assert len(expected) > 5000 and found == expected
