"""Made-up sessions in the hosts' record shapes."""

import copy
import json
import uuid


class Log:
    def __init__(self, path):
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def write(self, record):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n")
        return self

    def records(self):
        return [json.loads(line) for line in self.path.read_bytes().splitlines()]


class Transcript(Log):
    """Claude Code's."""

    def __init__(self, user, session="s1", entrypoint="cli"):
        super().__init__(user.transcript_path(session))
        self.common = {"sessionId": session, "cwd": str(user.project), "gitBranch": "main", "entrypoint": entrypoint}
        self.last = str(uuid.uuid4())

    def add(self, kind, content=None, **fields):
        parent, self.last = self.last, str(uuid.uuid4())
        record = {"parentUuid": parent, "type": kind, "uuid": self.last, "timestamp": "2026-01-05T10:00:00.000Z"}
        message = {} if content is None else {"message": {"role": kind, "content": content}}
        return self.write({**record, **self.common, **message, **fields})

    def typed(self, *texts):
        for text in texts:
            self.add("user", text, origin={"kind": "human"})
        return self

    def said(self, text, tokens=1000, model="claude-sonnet-4-6"):
        message = {"model": model, "content": [{"type": "text", "text": text}], "usage": {"input_tokens": tokens}}
        return self.add("assistant", message=message)

    def used(self, name, given, output="", failed=False, comment=None, **fields):
        call = "toolu_" + uuid.uuid4().hex
        self.add("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.add("user", [result, *([{"type": "text", "text": comment}] if comment else [])], **fields)

    def refused(self):
        """By a usage limit."""
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": "You've hit your limit"}]}
        return self.add("assistant", message=message, isApiErrorMessage=True, error="rate_limit")

    def queue(self, operation, content=None, **fields):
        return self.write({"type": "queue-operation", "operation": operation, "content": content, **fields})

    def in_background(self, command, job):
        output = f"Command running in background with ID: {job}. Output is being written to: /tmp/{job}"
        return self.used("Bash", {"command": command}, output, toolUseResult={"backgroundTaskId": job})

    def notified(self, job, status, summary="", result=""):
        text = f"<task-notification>\n<task-id>{job}</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>"
        text += f"\n<result>{result}</result>\n</task-notification>"
        return self.queue("enqueue", text).queue("dequeue").add("user", text, origin={"kind": "task-notification"})

    def attached(self, text, sender="human"):
        """A message that arrived in the middle of a turn."""
        return self.add("attachment", attachment={"type": "queued_command", "prompt": text, "origin": {"kind": sender}})

    def fork(self, session):
        """It has the conversation's records, with their ids and times."""
        fork = copy.copy(self)
        fork.common = {**self.common, "sessionId": session}
        Log.__init__(fork, self.path.with_name(f"{session}.jsonl"))
        for record in self.records():
            if "uuid" in record:
                asked_in = {"requestSessionId": record["sessionId"]} if record["type"] == "assistant" else {}
                fork.write({**asked_in, **record, "sessionId": session})
        return fork

    def subagent(self, agent):
        """Its own transcript."""
        child = copy.copy(self)
        child.common = {**self.common, "isSidechain": True, "agentId": agent}
        Log.__init__(child, self.path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl")
        return child

    def ran(self, command, output="", code=0):
        return self.used("Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, bool(code))

    def edited(self, name):
        return self.used("Edit", {"file_path": f"{self.common['cwd']}/{name}"})

    def compacted(self, summary="Short.", tokens=150_000):
        self.add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto", "preTokens": tokens})
        return self.add("user", summary, isCompactSummary=True)


class Rollout(Log):
    """Codex's."""

    def __init__(self, user, session="c1", name=None, **meta):
        super().__init__(
            user.home / ".codex" / "sessions" / "2026" / "01" / "05" / f"rollout-t-{name or session}.jsonl"
        )
        self.add("session_meta", **{"id": session, "cwd": str(user.project), "source": "cli", **meta})
        self.add("event_msg", type="task_started", model_context_window=200_000)
        self.add("turn_context", model="gpt-5.5")
        self.payload = {"transcript_path": str(self.path)}

    def add(self, kind, **payload):
        return self.write({"timestamp": "2026-01-05T10:00:00.000Z", "type": kind, "payload": payload})

    def counted(self, tokens):
        info = {"last_token_usage": {"total_tokens": tokens}, "total_token_usage": {"total_tokens": 9_999_999}}
        return self.add("event_msg", type="token_count", info={**info, "model_context_window": 200_000})

    def item(self, kind, /, **fields):
        return self.add("event_msg", type="item_completed", item={"type": kind, "id": str(uuid.uuid4()), **fields})

    def typed(self, *texts):
        for text in texts:
            self.item("UserMessage", content=[{"type": "text", "text": text}])
        return self

    def event(self, kind, **fields):
        return self.add("event_msg", type=kind, **fields)

    def call(self, call_id, name, given):
        """A call as the model made it: of a function, or with text of a custom tool."""
        if isinstance(given, str):
            return self.add("response_item", type="custom_tool_call", name=name, input=given, call_id=call_id)
        return self.add("response_item", type="function_call", name=name, arguments=json.dumps(given), call_id=call_id)

    def output(self, call_id, *parts):
        output = parts[0] if len(parts) == 1 else [{"type": "input_text", "text": part} for part in parts]
        return self.add("response_item", type="function_call_output", call_id=call_id, output=output)

    def ran(self, command, output="", code=0):
        call = uuid.uuid4().hex
        self.call(call, "exec_command", {"cmd": command})
        return self.output(call, f"Wall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{output}")

    def compacted(self, *kept):
        history = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": t}]} for t in kept]
        return self.add("compacted", message="", replacement_history=history)
