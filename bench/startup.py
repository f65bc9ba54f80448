"""Every start-up figure, as a ratio to a bare `python3 -I -S -c pass` in the same run, launcher included.

A size is that many decisions, from a tenth as many sessions, and that many memories.
Given a revision, each figure is followed by its change against that revision, measured in turns.
"""

import argparse
import itertools
import platform
import re
import statistics
import tempfile
from pathlib import Path

from bench import context, fill, sessions
from bench.harness import LAUNCHER, Home, Prose, launcher_at, ratios, seconds

SIZES = (100, 10_000, 100_000)
ROLLOUT_MB = (1, 500)
ROUNDS = 100
QUICK_ROUNDS = 30
REAL_PROJECTS = ("cli", "context-evaluator")
NOW, BEFORE = "new", "old"


def cases(home, seed="new"):
    """Each case makes the arguments and the input of one call, and has a pattern that the output must hold."""
    prose = Prose(seed)
    fresh = (f"{seed}-{n}" for n in itertools.count())
    usage = {"used_percentage": 21, "total_input_tokens": 42_000, "context_window_size": 200_000}
    codex = {"transcript_path": str(fill.rollout(home, "live", 1 << 20)), "turn_id": "1"}
    handshake = '{"id":1,"method":"initialize"}\n{"id":2,"method":"tools/list"}\n'
    return {
        "a hook that watches for the red zone, Codex": (
            lambda: (["hook", "prompt"], home.payload("live-codex", **codex)),
            "",
        ),
        "server start to tools/list": (lambda: (["mcp"], handshake), "inputSchema"),
        "search": (lambda: (["search", "oauth callback", "--limit", "5"], ""), r"memory |note \("),  # by revision
        "save": (
            lambda: (["save", "--kind", "fact", "--title", prose.sentence(6), "--body", prose.sentence(30)], ""),
            "Saved",
        ),
        "statusline": (lambda: (["statusline"], home.payload("live", context_window=usage)), "21%"),
        "hook session-start": (
            lambda: (["hook", "session-start"], home.payload(next(fresh), source="startup")),
            "<cairn-context>",
        ),
    }


def checked(home, make, expected):
    def action():
        arguments, stdin = make()
        output = home.run(*arguments, stdin=stdin)
        assert re.search(expected, output) if expected else not output, output

    return action


def filled_home(folder, size, launcher):
    home = Home(folder, launcher)
    fill.decisions(home, size)
    fill.memories(home, size)
    return home


def actions_in(homes, rollout_sizes):
    """The calls to time, by name and size, for one launcher's homes."""
    actions = {}
    for size, home in homes.items():
        home.run("rebuild")
        for name, (make, expected) in cases(home).items():
            actions[name, size] = checked(home, make, expected)
    smallest = homes[min(homes)]
    for megabytes in rollout_sizes:
        call = (["status", "--session", fill.rollout(smallest, f"{megabytes}mb", megabytes << 20)], "")
        actions["status", megabytes] = checked(smallest, lambda call=call: call, r"21% ctx · gpt-5\.5")
    return actions


def peaks_in(homes):
    peaks = {}
    for home in homes.values():
        for name, (make, _) in cases(home, "peak").items():
            arguments, stdin = make()
            peaks[name] = max(peaks.get(name, 0), home.peak_mb(*arguments, stdin=stdin))
    return peaks


def rebuild_seconds(home):
    return statistics.median(seconds(lambda: home.run("rebuild")) for _ in range(3))


def figure(measured, name, size):
    now = measured[name, size, NOW]
    before = measured.get((name, size, BEFORE))
    if before is None:
        return f"{now:.2f}×"
    return f"{now:.2f}× ({now / before - 1:+.0%})"


def compare(revision, sizes, rollout_sizes, rounds):
    with tempfile.TemporaryDirectory() as root:
        launchers = {NOW: LAUNCHER}
        if revision:
            launchers[BEFORE] = launcher_at(revision, root)
        homes, actions = {}, {}
        for side, launcher in launchers.items():
            homes[side] = {size: filled_home(Path(root, side, str(size)), size, launcher) for size in sizes}
            for key, action in actions_in(homes[side], rollout_sizes).items():
                actions[(*key, side)] = action
        measured, bare = ratios(homes[NOW][sizes[0]], actions, rounds)
        peaks = peaks_in(homes[NOW])
        rebuilds = [rebuild_seconds(home) for home in homes[NOW].values()]
        for by_size in homes.values():
            for home in by_size.values():
                home.assert_no_errors()
    print(f"Python {platform.python_version()}, {platform.system()}; a bare start takes {bare * 1000:.1f} ms\n")
    if revision:
        print(f"In brackets: the change against {revision}\n")
    print("| Call | " + " | ".join(f"{size:,}" for size in sizes) + " | Peak MB |\n|---|" + "---|" * (len(sizes) + 1))
    for name, peak in peaks.items():
        print(f"| {name} | " + " | ".join(figure(measured, name, size) for size in sizes) + f" | {peak:.0f} |")
    print("| rebuild | " + " | ".join(f"{rebuild / bare:.0f}×" for rebuild in rebuilds) + " | |")
    print("\nstatus: " + ", ".join(f"{figure(measured, 'status', mb)} on a {mb} MB rollout" for mb in rollout_sizes))
    print(f"descriptions of tools and skills: {context.description_bytes()} bytes")


def on_real_history(rounds):
    """The project has the published Claude Code sessions, and one rule."""
    sessions.require()
    with tempfile.TemporaryDirectory() as root:
        home = Home(root)
        home.run("import", *(sessions.FOLDER / project for project in REAL_PROJECTS))
        home.run("rule", "add", "Be brief")
        calls = cases(home)
        actions = {
            "statusline": checked(home, *calls["statusline"]),
            "hook session-start": checked(home, calls["hook session-start"][0], "<cairn-context>"),
        }
        measured, _ = ratios(home, actions, rounds)
        home.assert_no_errors()
    print("on real history: " + ", ".join(f"{name} {ratio:.2f}×" for name, ratio in measured.items()))


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python3 -m bench.startup", description=__doc__)
    parser.add_argument("revision", nargs="?", help="a revision to compare with; it must read today's ledger format")
    parser.add_argument("--quick", action="store_true", help="only the smallest size, in under a minute")
    options = parser.parse_args(arguments)
    if options.quick:
        compare(options.revision, SIZES[:1], ROLLOUT_MB[:1], QUICK_ROUNDS)
    else:
        compare(options.revision, SIZES, ROLLOUT_MB, ROUNDS)
        on_real_history(ROUNDS)


if __name__ == "__main__":
    main()
