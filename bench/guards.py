"""Whether guards stop the right real commands, judged by tree-sitter's parse."""

import json
import shlex
import subprocess
import tempfile
from pathlib import Path

from bench import sessions
from cairn.base import project
from cairn.core.rules.act import Act
from cairn.core.session.host import Call

SUBCOMMANDS = ("push", "commit", "stash")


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
    return after[0] if after and not {"--dry-run", "--help"} & set(after) else ""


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


def misjudged(path):
    """How many labelled commands the file has, and those that are judged otherwise, in a project that is on main."""
    cases = [json.loads(line) for line in Path(path).read_text().splitlines()]
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
        for folder in ("migrations", "db/migrations"):
            (root / folder).mkdir(parents=True)
            (root / folder / "0001.py").touch()

        def stops(guard, command):
            call = Call("pre-tool", "", str(root), "")
            call.command = command
            patterns = ([], [guard]) if guard.endswith("/") or "*" in guard else ([guard], [])
            return bool(Act(project.of_session(str(root)), call).breaks(*patterns))

        return len(cases), [case for case in cases if stops(case["guard"], case["command"]) != case["stop"]]


def main():
    count, results = on_real_commands()
    print(f"{count} distinct real commands")
    for guard, (true, stopped) in results.items():
        print(f"{guard}: stopped {len(true & stopped)} of {len(true)}; false stops: {len(stopped - true)}")
        for script in sorted(true ^ stopped):
            print("    " + repr(script[:200]))


if __name__ == "__main__":
    main()
