"""One way to drive the real Copilot CLI and the real OpenCode, whose tools and commands differ."""

import contextlib

from tests.kit.mock_chat import Reply, ToolCall, request_text


class ChatHost:
    def __init__(self, host):
        self.host = host
        self.api = host.api
        self.user = host.user

    def last_request(self):
        return request_text(self.api.seen("main")[-1])

    def calling(self, name, /, **given):
        return Reply(tool_calls=[ToolCall(name, given)])

    def running(self, command):
        return self.calling("bash", command=command, description="Run it")

    def using(self, tool, **given):
        return self.calling(self.prefix + tool, **given)

    def turn(self, prompt, *replies, session=None):
        """Returns the session's id."""
        self.api.script(*replies)
        return self._ask(prompt, session)

    def compact(self, session, summary):
        self.api.script(Reply(summary), kind="compact")
        self._compact(session)

    def close(self):
        """Ends the host's process, if it has one between turns."""


class Copilot(ChatHost):
    name = "copilot"
    prefix = "cairn-"

    def writing(self, path):
        return self.calling("create", path=str(self.host.project / path), file_text="x")

    def delegating(self, prompt):
        return self.calling("task", description="Help", name="helper", prompt=prompt, agent_type="general-purpose")

    def loading_skill(self, name):
        return self.calling("skill", skill=name)

    def _ask(self, prompt, session):
        return self.host.ask(prompt, session)["sessionId"]

    def _compact(self, session):
        self.host.compact(session)


class OpenCode(ChatHost):
    name = "opencode"
    prefix = "cairn_"

    def __init__(self, host):
        super().__init__(host)
        self._process = contextlib.ExitStack()
        self._server = None

    def writing(self, path):
        return self.calling("write", filePath=str(self.host.project / path), content="x")

    def delegating(self, prompt):
        return self.calling("task", description="Help", prompt=prompt, subagent_type="general")

    def loading_skill(self, name):
        return self.calling("skill", name=name)

    def close(self):
        self._process.close()
        self._server = None

    def _ask(self, prompt, session):
        self._server = self._server or self._process.enter_context(self.host.serve())
        session = session or self._server.new_session()
        self._server.ask(session, prompt)
        return session

    def _compact(self, session):
        self._server.compact(session)
