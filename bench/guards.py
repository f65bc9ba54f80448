"""Whether guards stop the right real commands, judged by tree-sitter's parse, and what 50 of them cost a call."""

import shlex
import tempfile
from pathlib import Path

from bench import fill, sessions
from bench.harness import Home, ratios
from cairn import project
from cairn.rules.act import Act
from cairn.session.host import Call

SUBCOMMANDS = ("push", "commit", "stash")
ROUNDS = 100
DECISIONS = 10_000
HARMLESS = "cd src && go test ./... 2>&1 | tee /tmp/test.log | tail -20 && sed -i s/old/new/ main.go && git status"


def commands_in(node, parse):
    """The words of each command in the tree, and in the scripts that it hands to a shell."""
    if node.type == "command":
        words = [child.text.decode() for child in node.named_children if child.type != "variable_assignment"]
        yield words
        for option, script in zip(words, words[1:]):
            if option in ("-c", "-lc") and {"sh", "bash", "zsh"} & set(words):
                yield from commands_in(parse(shlex.split(script)[0]), parse)
    for child in node.children if node.type != "heredoc_body" else ():
        yield from commands_in(child, parse)


def git_subcommand(words):
    """On purpose not Cairn's way: any unquoted word `git` counts, whatever runs it."""
    after = next((words[place + 1 :] for place, word in enumerate(words) if word.split("/")[-1] == "git"), [])
    while after and after[0].startswith("-"):
        after = after[2:] if after[0] in ("-C", "-c") else after[1:]
    return after[0] if after else ""


def on_real_commands():
    """How many commands there are and, for each guard, those that it should stop and those that it does."""
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))

    def parse(script):
        return parser.parse(script.encode()).root_node

    truth, replay = sessions.script("truth"), sessions.script("replay")
    scripts = {call.command for path in sessions.paths() for call in truth.read(replay.load(path)).calls} - {""}
    results = {f"git {name}": (set(), set()) for name in SUBCOMMANDS}
    here = project.of_session(".")
    for script in scripts:
        call = Call("pre-tool", "", ".", "")
        call.command = script
        act = Act(here, call)
        run = {f"git {git_subcommand(words)}" for words in commands_in(parse(script), parse)}
        for guard, (true, stopped) in results.items():
            if guard in run:
                true.add(script)
            if act.breaks([guard], []):
                stopped.add(script)
    return len(scripts), results


def cost():
    with tempfile.TemporaryDirectory() as root:
        unguarded, guarded = Home(Path(root, "none")), Home(Path(root, "fifty"))
        for home in (unguarded, guarded):
            fill.decisions(home, DECISIONS)
        for number in range(25):
            guarded.run("rule", "add", f"Command {number}", "--command", f"git task{number} --force")
            guarded.run("rule", "add", f"Path {number}", "--path", f"**/generated{number}/*.go")

        def check(home, tool, given, expected=""):
            def action():
                output = home.run("hook", "pre-tool", stdin=home.payload("live", tool_name=tool, tool_input=given))
                assert expected in output if expected else not output, output

            return action

        actions = {
            "No guard": check(unguarded, "Bash", {"command": HARMLESS}),
            "50 guards, a command": check(guarded, "Bash", {"command": HARMLESS}),
            "50 guards, an edit": check(guarded, "Edit", {"file_path": "src/server/main.go"}),
        }
        measured, _ = ratios(guarded, actions, ROUNDS)
        stop = {"50 guards, a stopped call": check(guarded, "Bash", {"command": "git task3 --force"}, "deny")}
        measured.update(ratios(guarded, stop, ROUNDS)[0])
        guarded.assert_no_errors()
    return measured


def main():
    for name, ratio in cost().items():
        print(f"{name}: {ratio:.2f}× a bare start")
    count, results = on_real_commands()
    print(f"\n{count} distinct real commands")
    for guard, (true, stopped) in results.items():
        print(f"{guard}: stopped {len(true & stopped)} of {len(true)}; false stops: {len(stopped - true)}")
        for script in sorted(true ^ stopped):
            print("    " + repr(script[:200]))


if __name__ == "__main__":
    main()
