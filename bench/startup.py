"""Every start-up figure, as a ratio to a bare `python3 -I -S -c pass` in the same run, launcher included.

A size is that many decisions, from a tenth as many sessions, and that many memories.
"""

import itertools
import platform
import statistics
import tempfile
from pathlib import Path

from bench import context, fill
from bench.harness import Home, Prose, ratios, seconds

SIZES = (100, 10_000, 100_000)
ROLLOUT_MB = (1, 500)
ROUNDS = 100


def cases(home):
    """Each case makes the arguments and the input of one call, and names what the output must hold."""
    prose = Prose("new")
    fresh = (f"new-{n}" for n in itertools.count())
    usage = {"used_percentage": 21, "total_input_tokens": 42_000, "context_window_size": 200_000}
    codex = {"transcript_path": str(fill.rollout(home, "live", 1 << 20)), "turn_id": "1"}
    handshake = '{"id":1,"method":"initialize"}\n{"id":2,"method":"tools/list"}\n'
    return {
        "idle hook, Claude Code": (lambda: (["hook", "tool"], home.payload("live", tool_name="Bash")), ""),
        "idle hook, Codex": (lambda: (["hook", "prompt"], home.payload("live-codex", **codex)), ""),
        "server start to tools/list": (lambda: (["mcp"], handshake), "inputSchema"),
        "search": (lambda: (["search", "oauth callback", "--limit", "5"], ""), "memory "),
        "save": (
            lambda: (["save", "--kind", "fact", "--title", prose.sentence(6), "--body", prose.sentence(30)], ""),
            "Saved",
        ),
        "statusline": (lambda: (["statusline"], home.payload("live", context_window=usage)), "21%"),
        "hook session-start": (
            lambda: (["hook", "session-start"], home.payload(next(fresh), source="startup")),
            "Decisions of other sessions",
        ),
    }


def checked(home, make, expected):
    def action():
        arguments, stdin = make()
        output = home.run(*arguments, stdin=stdin)
        assert expected in output if expected else not output, output

    return action


def main():
    with tempfile.TemporaryDirectory() as root:
        homes = {size: Home(Path(root, str(size))) for size in SIZES}
        actions, peaks, rebuilds = {}, {}, {}
        for size, home in homes.items():
            fill.decisions(home, size)
            fill.memories(home, size)
            rebuilds[size] = statistics.median(seconds(lambda home=home: home.run("rebuild")) for _ in range(3))
            for name, (make, expected) in cases(home).items():
                actions[name, size] = checked(home, make, expected)
                actions[name, size]()
                arguments, stdin = make()
                peaks[name] = max(peaks.get(name, 0), home.peak_mb(*arguments, stdin=stdin))
        for megabytes in ROLLOUT_MB:
            home = homes[SIZES[0]]
            call = (["status", "--session", fill.rollout(home, f"{megabytes}mb", megabytes << 20)], "")
            actions["status", megabytes] = checked(home, lambda call=call: call, "21% ctx · gpt-5.5")
        measured, bare = ratios(homes[SIZES[0]], actions, ROUNDS)
        for home in homes.values():
            home.assert_no_errors()
    print(f"Python {platform.python_version()}, {platform.system()}; a bare start takes {bare * 1000:.1f} ms\n")
    print("| Call | " + " | ".join(f"{size:,}" for size in SIZES) + " | Peak MB |\n|---|" + "---|" * (len(SIZES) + 1))
    for name, peak in peaks.items():
        print(f"| {name} | " + " | ".join(f"{measured[name, size]:.2f}×" for size in SIZES) + f" | {peak:.0f} |")
    print("| rebuild | " + " | ".join(f"{rebuilds[size] / bare:.0f}×" for size in SIZES) + " | |")
    print("\nstatus: " + ", ".join(f"{measured['status', mb]:.2f}× on a {mb} MB rollout" for mb in ROLLOUT_MB))
    print(f"descriptions of tools and skills: {context.description_bytes()} bytes")


if __name__ == "__main__":
    main()
