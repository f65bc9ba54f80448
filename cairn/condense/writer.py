"""What condensing needs of a model, however it is reached."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from cairn import models
from cairn.errors import CairnError


class WriterError(CairnError):
    """The model gave no usable answer."""


class RateLimitError(WriterError):
    """The provider asks to be left alone for longer than Cairn waits."""


class Answer(NamedTuple):
    text: str
    truncated: bool


class Writer(ABC):
    """`model` may become more exact once it has answered. `sent` says whether any text was handed over."""

    def __init__(self, model: str, profile: models.Profile) -> None:
        self.model = model
        self.profile = profile
        self.sent = False

    def hide(self, text: str) -> str:
        """Removes this writer's own key, which a source or a server may repeat in a form that no pattern knows."""
        return text

    @abstractmethod
    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        """Raises WriterError."""
