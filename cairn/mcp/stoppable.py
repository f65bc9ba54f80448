"""A model that is asked nothing more once the client has cancelled the call."""

from __future__ import annotations

from cairn.condense.writer import Answer, Writer
from cairn.mcp.job import Job


class Stoppable(Writer):
    def __init__(self, writer: Writer, job: Job) -> None:
        super().__init__(writer.model, writer.profile)
        self._writer = writer
        self._job = job

    def hide(self, text: str) -> str:
        return self._writer.hide(text)

    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        """One write can be several requests, because a writer tries again by itself."""
        try:
            return self._job.interruptibly(lambda: self._writer.write(instructions, text, max_tokens))
        finally:
            self.model = self._writer.model
            self.sent = self._writer.sent
