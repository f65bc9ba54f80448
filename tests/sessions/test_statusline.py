import json

import pytest

from cairn.base import zone
from cairn.hosts.claude.statusline import enforced_window
from tests.conftest import shared


def status(user, percent, tokens, size=200_000, **options):
    usage = None if percent is None else {"input_tokens": tokens}
    context = {"used_percentage": percent, "current_usage": usage, "context_window_size": size}
    payload = {"session_id": "s1", "model": {"id": "new", "display_name": "Opus 4.8"}, "context_window": context}
    return user.run("statusline", stdin=json.dumps(payload), **options).stdout.strip()


@pytest.mark.parametrize(
    ("percent", "tokens", "line"),
    [
        (0, 500, "🟢 0% ctx · Opus 4.8"),
        (39, 78_000, "🟢 39% ctx · Opus 4.8"),
        (40, 80_000, "🟡 40% ctx · Opus 4.8"),
        (69, 138_000, "🟡 69% ctx · Opus 4.8"),
        (70, 140_000, '🔴 70% ctx · Opus 4.8 · say "Cairn handoff" or /compact'),
        (None, 0, "⚪ ctx unknown · Opus 4.8"),
        (0, 0, "⚪ ctx unknown · Opus 4.8"),
    ],
)
def test_zones(user, percent, tokens, line):
    assert status(user, percent, tokens) == line


def test_the_smallest_window_applies(user):
    assert status(user, 25, 100_000, 1_000_000).startswith("🟢 25%")
    assert status(user, 25, 100_000, 1_000_000, env={"CAIRN_WINDOW": "200000"}).startswith("🟡 50%")
    assert status(user, 25, 100_000, 1_000_000, env={"CAIRN_WINDOW": "900000"}).startswith("🟢 25%")


@pytest.mark.parametrize("window", [200_000, 400_000, 1_000_000])
def test_the_enforced_window_is_recovered_from_a_rounded_percentage(window):
    for used in range(window // 10, window * 9 // 10, 7919):
        assert enforced_window(used, round(100 * used / window), 1_000_000) == window


def test_rounding_never_crosses_a_threshold():
    assert [zone.line(share, "")[:5] for share in (0.396, 0.699, 0.387)] == ["🟢 39%", "🟡 69%", "🟢 39%"]


def test_captured_payloads(user):
    folder = shared("hosts", "claude", "captured", "statusline")
    lights = {path.stem: user.run("statusline", stdin=path.read_bytes()).stdout[0] for path in folder.iterdir()}
    assert lights == {"fresh": "⚪", "mid-session": "🟡", "after-compaction": "⚪", "1m-model": "🟢"}
