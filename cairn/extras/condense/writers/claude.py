"""Claude Code as a writer of briefs."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import load_object, text_at
from cairn.base.plumbing.text import clip
from cairn.extras.condense.writer import Answer, WriterError
from cairn.extras.condense.writers import bridge

_BARE = ["--tools", "", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]


class ClaudeBridge(bridge.Bridge):
    program = "claude"

    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        strongest = ["--model", "opus"] if self.red else []
        # A prompt's @path makes the program attach that file, with no tool call; an invisible joiner prevents it.
        prompt = f"{instructions}\n\n<text>\n{text}\n</text>".replace("@", "@\u2060")
        done = self.run(["--print", "--output-format", "json", *_BARE, *strongest], prompt)
        result = load_object(done.stdout.encode())
        if isinstance(used := result.get("modelUsage"), dict):
            self.model = next(iter(used), self.model)
        if done.returncode or result.get("is_error") or "result" not in result:
            self.red = False  # the user's plan may not include that model
            raise WriterError(f"claude: {clip(text_at(result, 'result') or done.stderr or done.stdout, 300)}")
        # After a cut the program asks for the rest in a further turn, and prints only that.
        was_cut = result.get("stop_reason") == "max_tokens" or result.get("num_turns", 1) != 1
        return Answer(text_at(result, "result").replace("@\u2060", "@"), was_cut)


BRIDGE = ClaudeBridge
