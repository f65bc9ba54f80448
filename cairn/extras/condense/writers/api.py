"""A model behind an HTTP API."""

from __future__ import annotations

from cairn.base import models
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip
from cairn.core.session.workspace import Workspace
from cairn.extras.condense import choice
from cairn.extras.condense.writer import Answer, Caller, CutPromptError, Writer, WriterError
from cairn.extras.condense.writers import cut_prompt, endpoints, http_client
from cairn.extras.condense.writers.providers import PROVIDERS, Prompt


class Api(Writer):
    def __init__(self, endpoint: endpoints.Endpoint, seconds: int) -> None:
        super().__init__(endpoint.model, models.profile(endpoint.model))
        self.endpoint = endpoint
        self._seconds = seconds
        self._provider = PROVIDERS[endpoint.provider]
        self.profile.ecosystem = self.profile.ecosystem or self._provider.ecosystem

    def write(self, instructions: str, text: str, max_tokens: int) -> Answer:
        provider, base, key = self._provider, self.endpoint.url, self.endpoint.key()
        body = provider.body(base, Prompt(self.model, instructions, text, max_tokens))
        try:
            reply = http_client.post(
                provider.address(base, self.model), provider.headers(key), body, self._seconds, self
            )
            answer = provider.answer(reply)
        except WriterError as error:
            raise type(error)(clip(self.hide(str(error)), 400)) from None
        tokens_read = provider.prompt_tokens(reply)
        if cut_prompt.was_cut(text, tokens_read):
            raise CutPromptError(tokens_read)
        return answer._replace(text=self.hide(answer.text))

    def hide(self, text: str) -> str:
        key = self.endpoint.key()
        return text.replace(key, "[redacted: api-key]") if len(key) >= 8 else text  # a local server's may be "none"


def find(workspace: Workspace, name: str, source_bytes: int, *, red: bool, caller: Caller | None) -> Api:
    specified = endpoints.specifications(workspace.settings)
    if not specified:
        raise CairnError(tr("No endpoint is set up. Set CAIRN_ENDPOINT_<NAME>=provider|baseUrl|apiKeyEnv|model."))
    if name and name.lower() not in specified:
        raise CairnError(
            tr("There is no endpoint {name!r}. Choose from: {names}.", name=name, names=", ".join(specified))
        )
    wanted = [name.lower()] if name else list(specified)
    writers = {}
    for each in wanted:
        endpoint = endpoints.parse(each, *specified[each])
        if not endpoint.model:
            endpoint = endpoint._replace(model=_fallback_model(workspace, caller, endpoint.provider))
        writers[each] = Api(endpoint, workspace.settings["timeout"])
    chosen = choice.choose(writers, workspace.host.ecosystem, source_bytes, red=red)
    if not chosen.model:
        raise CairnError(
            tr(
                "The endpoint {name} names no model, and this session runs none of that provider's. "
                "Add one: provider|baseUrl|apiKeyEnv|model.",
                name=chosen.endpoint.name,
            )
        )
    chosen.endpoint.key()  # a missing key is the user's to fix, not a failed answer
    return chosen


def _fallback_model(workspace: Workspace, caller: Caller | None, provider: str) -> str:
    """The session's, or else the one that the call names. Empty if neither is this provider's."""
    candidates = [Caller(workspace.usage().model, "")]
    if caller:
        candidates.append(caller)
    for candidate in candidates:
        if candidate.model and _ecosystem(workspace, candidate) == PROVIDERS[provider].ecosystem:
            return candidate.model.removesuffix("[1m]")  # only Claude Code understands that ending
    return ""


def _ecosystem(workspace: Workspace, caller: Caller) -> str:
    named = caller.provider.lower()
    if named in PROVIDERS:
        named = PROVIDERS[named].ecosystem
    return models.profile(caller.model).ecosystem or named or workspace.host.ecosystem
