"""What condensing needs of a model, however it is reached."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from cairn.base import models
from cairn.base.errors import CairnError
from cairn.base.i18n import tr


class WriterError(CairnError):
    """The model gave no usable answer."""


class FinalError(WriterError):
    """The request must not be sent again: it was refused, or has had all its attempts."""


class TokenLimitError(FinalError):
    """The server refused the request, perhaps for its number of tokens. A lower cap on the answer may pass."""


class CutPromptError(FinalError):
    """The server dropped part of the prompt, and answered from the rest."""

    def __init__(self, tokens_read: int) -> None:
        super().__init__(
            tr(
                "The server read only {n} tokens of the prompt. Raise its context length, "
                "or give the model's window in models.json.",
                n=tokens_read,
            )
        )
        self.tokens_read = tokens_read


class Caller(NamedTuple):
    """What a tool call says of the model that makes it. Either may be empty."""

    model: str
    provider: str


class Answer(NamedTuple):
    text: str
    truncated: bool


class Writer(ABC):
    """`model` may become more exact once it has answered. `sent` says whether any text was handed over."""

    def __init__(self, model: str, profile: models.Profile) -> None:
        self.model = model
        self.profile = profile
        self.sent = False
        # Raises once the caller has cancelled. A writer calls it before each request, and while it waits for one.
        self.stop_if_cancelled: Callable[[], None] = lambda: None

    def hide(self, text: str) -> str:
        """Removes this writer's own key, which a source or a server may repeat in a form that no pattern knows."""
        return text

    @abstractmethod
    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        """Raises WriterError."""
