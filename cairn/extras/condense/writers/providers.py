"""Each provider's request and answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from cairn.base.i18n import tr
from cairn.base.plumbing.jsondata import dig, number_at, objects_at, text_at
from cairn.extras.condense.writer import Answer, FinalError


class Prompt(NamedTuple):
    model: str
    instructions: str
    text: str
    max_tokens: int


class Provider(ABC):
    default_url: str
    ecosystem: str

    @abstractmethod
    def address(self, base: str, model: str) -> str: ...

    @abstractmethod
    def headers(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def body(self, base: str, prompt: Prompt) -> dict[str, Any]: ...

    @abstractmethod
    def answer(self, reply: object) -> Answer: ...

    @abstractmethod
    def prompt_tokens(self, reply: object) -> int:
        """How many the server says that it read, cached ones included. 0 if it does not say."""


class Anthropic(Provider):
    default_url, ecosystem = "https://api.anthropic.com", "anthropic"

    def address(self, base: str, model: str) -> str:
        return base.removesuffix("/v1") + "/v1/messages"

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, base: str, prompt: Prompt) -> dict[str, Any]:
        messages = [{"role": "user", "content": prompt.text}]
        return {
            "model": prompt.model,
            "max_tokens": prompt.max_tokens,
            "system": prompt.instructions,
            "messages": messages,
        }

    def answer(self, reply: object) -> Answer:
        text = "".join(text_at(block, "text") for block in objects_at(reply, "content"))
        return _ended(
            text,
            text_at(reply, "stop_reason"),
            ("max_tokens", "model_context_window_exceeded", "pause_turn", "tool_use"),
            ("refusal",),
        )

    def prompt_tokens(self, reply: object) -> int:
        counts = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        return sum(int(number_at(reply, "usage", count) or 0) for count in counts)


class OpenAI(Provider):
    default_url, ecosystem = "https://api.openai.com/v1", "openai"

    def address(self, base: str, model: str) -> str:
        return base + ("" if urlsplit(base).path else "/v1") + "/chat/completions"

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def body(self, base: str, prompt: Prompt) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the older name, and many compatible servers ignore the newer.
        is_openai = urlsplit(base).hostname == "api.openai.com" or prompt.model.startswith(
            ("gpt-5", "gpt-6", "o1", "o3", "o4")
        )
        messages = [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.text}]
        return {
            "model": prompt.model,
            "messages": messages,
            "max_completion_tokens" if is_openai else "max_tokens": prompt.max_tokens,
        }

    def answer(self, reply: object) -> Answer:
        choice = next(iter(objects_at(reply, "choices")), None)
        ending = "refusal" if dig(choice, "message", "refusal") else text_at(choice, "finish_reason")
        return _ended(text_at(choice, "message", "content"), ending, ("length",), ("content_filter", "refusal"))

    def prompt_tokens(self, reply: object) -> int:
        return int(number_at(reply, "usage", "prompt_tokens") or 0)


class Gemini(Provider):
    default_url, ecosystem = "https://generativelanguage.googleapis.com/v1beta", "google"

    def address(self, base: str, model: str) -> str:
        version = "" if base.rpartition("/")[2].startswith("v1") else "/v1beta"
        return f"{base}{version}/models/{quote(model.removeprefix('models/'), safe='')}:generateContent"

    def headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def body(self, base: str, prompt: Prompt) -> dict[str, Any]:
        return {
            "systemInstruction": {"parts": [{"text": prompt.instructions}]},
            "contents": [{"role": "user", "parts": [{"text": prompt.text}]}],
            "generationConfig": {"maxOutputTokens": prompt.max_tokens},
        }

    def answer(self, reply: object) -> Answer:
        candidate = next(iter(objects_at(reply, "candidates")), None)
        text = "".join(
            text_at(part, "text") for part in objects_at(candidate, "content", "parts") if not part.get("thought")
        )
        ending = text_at(reply, "promptFeedback", "blockReason") or text_at(candidate, "finishReason") or "STOP"
        cut = ("MAX_TOKENS", "CONTINUATION")
        if ending not in ("STOP", *cut):
            raise _declined(ending)
        return Answer(text, ending in cut)

    def prompt_tokens(self, reply: object) -> int:
        return int(number_at(reply, "usageMetadata", "promptTokenCount") or 0)


def _declined(ending: str) -> FinalError:
    return FinalError(tr("The model declined to answer ({reason}).", reason=ending[:50]))


def _ended(text: str, ending: str, cut: tuple[str, ...], refused: tuple[str, ...]) -> Answer:
    if ending in refused:
        raise _declined(ending)
    return Answer(text, ending in cut)


PROVIDERS: dict[str, Provider] = {"anthropic": Anthropic(), "openai": OpenAI(), "gemini": Gemini()}
