"""A made-up session of Copilot CLI."""

import json
import uuid
from datetime import datetime, timezone

from tests.support.transcripts import Log


def _now():
    return datetime.now(timezone.utc).isoformat()


class Events(Log):
    def __init__(self, user, session="p1"):
        super().__init__(user.home / ".copilot" / "session-state" / session / "events.jsonl")
        self._user = user
        self._session = session
        self.add("session.start", sessionId=session, context={"cwd": str(user.project), "branch": "main"})

    def add(self, kind, agent=None, time="2026-01-05T10:00:00.000Z", **data):
        record = {"type": kind, "data": data, "id": str(uuid.uuid4()), "timestamp": time}
        return self.write({**record, **({"agentId": agent} if agent else {})})

    def used(self, name, given, result="", success=True, agent=None):
        call = uuid.uuid4().hex
        self.add("tool.execution_start", agent, toolCallId=call, toolName=name, arguments=given)
        return self.add("tool.execution_complete", agent, toolCallId=call, success=success, result={"content": result})

    def counted(self, tokens, agent=None):
        return self.add(
            "session.usage_record", agent, usage={"model": "m", "inputTokens": tokens, "maxPromptTokens": 1000}
        )

    def notified(self, topic, message):
        return self.add("session.info", time=_now(), infoType=topic, message=message)

    def rewound(self):
        return self.notified("rewind", "Rewound the conversation.")

    def fork(self, session):
        """It has a copy of all events but the first."""
        fork = Events(self._user, session)
        for line in self.path.read_text().splitlines()[1:]:
            fork.write(json.loads(line))
        return fork.notified("fork", f'Forked from "Work" ({self._session}) as "Work (fork)".')

    def opened_now(self):
        self.path.with_name("workspace.yaml").write_text(f"id: {self._session}\ncreated_at: {_now()}\n")
        return self

    def ended_now(self):
        return self.add("session.shutdown", time=_now())

    def hook(self, event, **fields):
        payload = {"session_id": self._session, "cwd": str(self._user.project), "timestamp": "now", **fields}
        return json.loads(self._user.run("hook", event, stdin=json.dumps(payload)).stdout or "{}")
