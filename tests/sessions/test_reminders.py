import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.transcripts import Rollout, Transcript
from tests.support.user import BRIEF, CODE


def test_codex_is_nudged_once_per_context_and_never_at_stop(user):
    rollout = Rollout(user).counted(139_000)
    assert user.hook("tool", "c1", **rollout.payload) == ""
    rollout.counted(141_000)
    assert user.hook("stop", "c1", **rollout.payload) == user.hook("tool", "c1", agent_id="a", **rollout.payload) == ""
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda _: user.context("tool", "c1", **rollout.payload), range(4)))
    assert ["mcp__cairn__handoff" in text for text in sorted(said)] == [False, False, False, True]
    rollout.compacted()
    user.hook("post-compact", "c1", **rollout.payload)
    user.start("c1", "compact", **rollout.payload)
    assert user.hook("prompt", "c1", **rollout.payload) == ""
    assert "75% full" in user.context("prompt", "c1", **rollout.counted(150_000).payload)


def test_the_nudge_comes_before_a_lowered_limit_and_not_after_a_handoff(user):
    rollout, other = Rollout(user).counted(40_000), Rollout(user, "c2").counted(40_000)
    (user.home / ".codex" / "config.toml").write_text("# mine\nmodel_auto_compact_token_limit = 50_000 # low\n[tui]\n")
    nudge = user.context("tool", "c1", **rollout.payload)
    assert "80% full" in nudge and "[replaces id]" in nudge and "[project]" in nudge
    user.tool("handoff", {"brief": BRIEF}, {"sessionId": "c2"})
    assert user.context("tool", "c2", **other.payload) == ""


def test_in_claude_code_the_nudge_is_a_setting(user):
    Transcript(user).said("Hi", 150_000)
    assert user.hook("prompt") == ""
    user.run("config", "set", "nudge", "on")
    assert "mcp__plugin_cairn_cairn__handoff" in user.context("prompt")


def test_the_injection_owed_after_a_codex_compaction_is_paid_once(user):
    payload = Rollout(user).payload
    user.start("c1", **payload)
    user.handoff(BRIEF, "c1")
    for sources in (["compact"], ["resume", "compact"], ["resume", "resume"]):
        assert user.hook("post-compact", "c1", **payload) == ""
        first, *later = [user.start("c1", source, **payload) for source in sources]
        assert CODE in first and "Port the worker" in first and not any(later)
    user.hook("post-compact", "c1", **payload)
    assert CODE in user.context("prompt", "c1", **payload) and user.hook("prompt", "c1", **payload) == ""


def test_hints_in_codex_name_tools(user):
    user.handoff("## Decisions\n" + "".join(f"- Decision number {n}, at some length\n" for n in range(400)))
    text = user.start("c1", **Rollout(user).payload)
    assert "mcp__cairn__resume" in text and "`cairn" not in text


def test_each_subagent_gets_the_constraints_once_per_context(user):
    user.handoff(BRIEF + "## Constraints\n" + "".join(f"- Rule number {n}\n" for n in range(100)))
    text = user.context("subagent-start", agent_id="a")
    assert "Don't commit yet" in text and "Postgres" not in text and len(text.encode()) <= 1000
    assert user.hook("subagent-start", agent_id="a") == user.hook("tool", agent_id="a") == ""
    assert user.context("subagent-start", agent_id="b") == text
    user.hook("post-compact", agent_id="a")
    assert [user.context("tool", agent_id="a") for _ in range(2)] == [text, ""]


def test_only_cairns_local_tools_are_approved(user):
    def decision(tool):
        reply = json.loads(user.hook("pre-tool", tool_name=tool, tool_input={"a": 1}) or "{}")
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    tools = ["mcp__plugin_cairn_cairn__handoff", "mcp__plugin_cairn_cairn__condense", "mcp__cairn__handoff", "Bash"]
    assert list(map(decision, tools)) == ["allow", None, None, None]
