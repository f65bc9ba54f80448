"""One way to drive the real Copilot CLI and the real OpenCode, whose tools and commands differ."""

import contextlib
import shlex
import subprocess
import tempfile
import time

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
        self.api.script(Reply(self.summary(summary)), kind="compact")
        self._compact(session)

    def summary(self, text):
        return text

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

    @contextlib.contextmanager
    def terminal(self):
        with tempfile.TemporaryDirectory() as folder:
            terminal = CopilotTerminal(self, f"{folder}/tmux")
            try:
                terminal.start()
                yield terminal
            finally:
                terminal.tmux("kill-server")

    def _ask(self, prompt, session):
        return self.host.ask(prompt, session)["sessionId"]

    def _compact(self, session):
        self.host.compact(session)


class CopilotTerminal:
    """The interactive client, in a tmux server of its own."""

    def __init__(self, copilot, socket):
        self._copilot = copilot
        self._socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-S", self._socket, "-f", "/dev/null", *arguments]
        return subprocess.run(command, env=self._copilot.host.env, capture_output=True, text=True).stdout

    def start(self):
        host = self._copilot.host
        self.tmux("new-session", "-d", "-x150", "-y45", "-c", host.project, shlex.join([host.binary, "--allow-all"]))
        self.wait_for("trust")
        self._settle()

    def turn(self, prompt, *replies):
        ending = f"Ended{len(self._copilot.api.seen())}x"
        self._copilot.api.script(*replies, Reply(ending))
        self._type(prompt)
        self.wait_for(ending)
        time.sleep(2)  # for the hook at its end

    def command(self, text):
        self._type(text)
        self._settle()

    def rewind(self):
        """Undoes the last turn."""
        self._type("/rewind")
        for key in ("Enter", "Enter", "C-u"):
            time.sleep(2)
            self.tmux("send-keys", key)
        time.sleep(4)  # until its events say so

    def _type(self, text):
        self.tmux("send-keys", "-l", text)
        time.sleep(1)
        self.tmux("send-keys", "Enter")

    def _settle(self):
        time.sleep(4)
        if "trust" in self._screen():
            self.tmux("send-keys", "Enter")
            time.sleep(3)

    def _screen(self):
        return self.tmux("capture-pane", "-p").lower()

    def wait_for(self, text):
        deadline = time.monotonic() + 60
        while text.lower() not in self._screen():
            assert time.monotonic() < deadline, self._screen()
            time.sleep(0.2)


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

    def call(self, path, **body):
        return self._server.call(path, body)

    def undo_first_request(self, session):
        first = self._server.call(f"/session/{session}/message")[0]
        self.call(f"/session/{session}/revert", messageID=first["info"]["id"])

    def run_command(self, session, name, text):
        self.call(f"/session/{session}/command", command=name, arguments=text)

    def refuse(self, session, words):
        """Answers the question that a turn in another thread is waiting on."""
        (asked,) = self._awaited("/permission")
        self.call(f"/permission/{asked['id']}/reply", reply="reject", message=words)

    def _awaited(self, path):
        deadline = time.monotonic() + 30
        while not (found := self._server.call(path)) and time.monotonic() < deadline:
            time.sleep(0.1)
        return found

    def close(self):
        self._process.close()
        self._server = None

    def _ask(self, prompt, session):
        self._server = self._server or self._process.enter_context(self.host.serve())
        if session:
            self._awaited("/session")  # those of version 1 are copied a moment after the server answers
        session = session or self._server.new_session()
        self._server.ask(session, prompt)
        return session

    def _compact(self, session):
        self._server.compact(session)


class OpenCode2(OpenCode):
    def running(self, command):
        return self.calling("shell", command=command)

    def writing(self, path):
        return self.calling("write", path=str(self.host.project / path), content="x")

    def delegating(self, prompt):
        return self.calling("subagent", description="Help", prompt=prompt, agent="general")

    def loading_skill(self, name):
        return self.calling("skill", id=name)

    def summary(self, text):
        return f"## Objective\n{text}"  # it refuses one without a heading of its own

    def undo_first_request(self, session):
        first = next(row for row in self.host.messages(session) if row["type"] == "user")
        self.call(f"/session/{session}/revert/stage", messageID=first["id"])

    def run_command(self, session, name, text):
        self.call(f"/session/{session}/command", name=name, text=text)
        self._server.wait(session)

    def refuse(self, session, words):
        (asked,) = self._awaited(f"/session/{session}/permission")
        self.call(f"/session/{session}/permission/{asked['id']}/reply", decision="reject", message=words)
