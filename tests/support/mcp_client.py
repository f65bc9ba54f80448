"""A client that keeps its MCP server running, and takes the answers in whatever order they come."""

import itertools
import json
import queue
import subprocess
import threading

from tests.support.user import LAUNCHER

PATIENCE = 30  # seconds for any one message; only a hang comes near it


class Client:
    def __init__(self, user, command=(LAUNCHER, "mcp"), env=None, capabilities=None):
        user.warm_up()
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=user.project, env={**user.env, **(env or {})}
        )
        self.answers = {}
        self._questions = []
        self._ids = itertools.count(1)
        self._lines = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.request("initialize", {"clientInfo": {"name": "test"}, "capabilities": capabilities or {}})

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self._reader.join()
        self.process.__exit__(*failure)

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params=None):
        """Returns the request's id, without waiting."""
        request_id = next(self._ids)
        self.send(id=request_id, method=method, params=params)
        return request_id

    def call(self, tool, arguments=None, meta=None):
        return self.request("tools/call", {"name": tool, "arguments": arguments or {}, "_meta": meta})

    def result(self, request_id):
        while request_id not in self.answers:
            self._take_message()
        return self.answers[request_id]["result"]

    def content(self, request_id):
        """The result of a tool call that must succeed."""
        result = self.result(request_id)
        assert not result.get("isError"), result
        return result["structuredContent"]

    def complaint(self, request_id):
        result = self.result(request_id)
        assert result.get("isError"), result
        return result["content"][0]["text"]

    def question(self):
        """The server's next request to us."""
        while not self._questions:
            self._take_message()
        return self._questions.pop(0)

    def close(self):
        """Closes the server's input, waits for its end and takes its last answers."""
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0
        self._reader.join()
        while not self._lines.empty():
            self._take_message()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)

    def _take_message(self):
        try:
            message = json.loads(self._lines.get(timeout=PATIENCE))
        except queue.Empty:
            raise AssertionError(f"the server said nothing for {PATIENCE} seconds") from None
        if "method" in message:
            self._questions.append(message)
        else:
            assert message["id"] not in self.answers, "a second answer"
            self.answers[message["id"]] = message
